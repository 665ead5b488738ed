"""The API reference is complete, and each of its examples runs when copied alone."""

import doctest
import inspect
import re
import tomllib

import pytest
from support import ROOT

import agreelib as ag

PUBLIC_OBJECTS = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (ag, ag.datasets, ag.plot, ag.simulate)
    for name in module.__all__
    if callable(getattr(module, name))
}


@pytest.mark.parametrize("name", PUBLIC_OBJECTS)
def test_example_runs_without_the_globals_of_its_module(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_examples(inspect.getdoc(PUBLIC_OBJECTS[name]))
    assert examples
    namespace = {"__name__": "__main__"}
    for example in examples:
        if example.exc_msg is None:
            exec(example.source, namespace)


@pytest.mark.parametrize("name", [k for k, x in PUBLIC_OBJECTS.items() if inspect.isfunction(x)])
def test_function_documents_what_it_returns(name):
    function = PUBLIC_OBJECTS[name]
    returns_none = re.search(r"\) -> None:\n", inspect.getsource(function).partition('"""')[0])
    assert returns_none or "\nReturns\n-------\n" in inspect.getdoc(function)


def test_the_reference_lists_every_top_level_name():
    pages = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/api/*.md"))
    assert set(ag.__all__) <= set(re.findall(r"^   (\w+)$", pages, re.M))


def test_search_terms_belong_to_public_names():
    terms = tomllib.loads((ROOT / "docs/api/search_terms.toml").read_text(encoding="utf-8"))
    assert set(terms) <= set(ag.__all__)
