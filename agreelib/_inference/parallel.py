"""Run users' functions on joblib workers, with a progress bar.

joblib and tqdm are imported on first use, because most measures need neither.
"""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

_TASKS_PER_WORKER = 8  # in one call, for a backend that returns its results only at the end


def execute_tasks(
    tasks: Sequence[Callable[[], Any]], n_jobs: int | None, progress: bool
) -> Iterable[Any]:
    """Return an iterable of the tasks' results in order, under any joblib backend."""
    from tqdm import tqdm

    results = _generate_results(tasks, n_jobs)
    if not progress:
        return results
    return tqdm(results, total=len(tasks), unit="batch", file=sys.stdout, leave=False)


def has_rng_parameter(function: Callable[..., Any]) -> bool:
    """Return whether ``function`` has a parameter named ``rng``."""
    try:
        return "rng" in inspect.signature(function).parameters
    except ValueError:  # built-in functions, such as max, have no signature
        return False


def _generate_results(tasks: Sequence[Callable[[], Any]], n_jobs: int | None) -> Iterator[Any]:
    from joblib import Parallel, delayed, effective_n_jobs, wrap_non_picklable_objects
    from joblib.parallel import get_active_backend

    if get_active_backend()[0].supports_return_generator:
        yield from Parallel(n_jobs, return_as="generator")(delayed(task)() for task in tasks)
        return
    # The "multiprocessing" backend uses pickle, which rejects lambdas and notebook functions.
    calls = (delayed(wrap_non_picklable_objects(task))() for task in tasks)
    with Parallel(n_jobs) as parallel:
        for group in batched(calls, _TASKS_PER_WORKER * effective_n_jobs(n_jobs), strict=False):
            yield from parallel(group)
