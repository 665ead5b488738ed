"""Derive the starter of an exercise from its solution cell."""

import ast
from typing import NamedTuple


class AnswerSources(NamedTuple):
    """The parts of a solution cell."""

    name: str  # of the variable or function that holds the answer
    starter: str
    check: str


def split_solution(solution: str) -> AnswerSources:
    """Return the parts of code that ends in ``ag.check_answer(id, name)``."""
    match ast.parse(solution).body:
        case [*statements, ast.Expr(ast.Call(args=[_, ast.Name(name)])) as check]:
            check_source = ast.get_source_segment(solution, check) or ""
        case _:
            raise ValueError("a solution cell must end in ag.check_answer(exercise_id, name)")
    for statement in statements:
        if isinstance(statement, ast.FunctionDef) and statement.name == name:
            if not ast.get_docstring(statement):
                raise ValueError(f"{name} requires a docstring, which the starter keeps")
            lines = solution.splitlines()[statement.lineno - 1 : statement.body[0].end_lineno]
            return AnswerSources(name, "\n".join([*lines, "    return ..."]), check_source)
    return AnswerSources(name, f"{name} = ...", check_source)
