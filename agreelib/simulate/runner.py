"""Apply estimators to many samples from a known model, and measure their performance."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from .._errors import UndefinedError
from .._inference import Estimate
from .._inference.parallel import execute_tasks, has_rng_parameter
from .._types import Seed
from .._validation import format_value, validate_count
from .performance import Study

_VALUE_COLUMNS = ["estimate", "standard_error", "low", "high"]
_KEY_COLUMNS = ["estimator", "parameter", "interval"]
_RUNS_PER_TASK = 20
_Record = tuple[Any, ...]  # the keys, the run index, and the values


def study(
    design: Callable[..., Any],
    estimators: Mapping[str, Callable[[Any], Any]],
    *,
    truth: Any = math.nan,
    vary: Mapping[str, Sequence[Any]] | None = None,
    intervals: Sequence[str] = ("default",),
    confidence_level: float = 0.95,
    n_runs: int = 1000,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Study:
    """Apply estimators to many simulated samples.

    Every run has its own random stream, so a seed gives the same numbers for any number of
    workers. An estimate that raises `UndefinedError` is counted as failed; other errors stop the
    study.

    Parameters
    ----------
    design : callable
        Draws one sample when called as ``design(rng=generator, **setting)``.
    estimators : mapping
        From a name to a function of the sample. It returns an `Estimate`, a number, an
        `EstimateTable`, a Series or dict of parameters, or a DataFrame with a row for each
        parameter and any of the columns ``estimate``, ``standard_error``, ``low`` and ``high``. A
        function with an argument named ``rng`` is given a generator too.
    truth : float, mapping or callable
        The true value; or a mapping to it from the names of parameters or estimators; or a
        function of the setting that returns either.
    vary : mapping, optional
        From an argument of ``design`` to the values to try. Every combination is a setting.
    intervals : list of str
        The methods of `Estimate.confidence_interval` to assess, ``"default"`` among them. An
        empty list skips the intervals.
    confidence_level : float
        The level of those intervals.
    n_runs : int
        The number of samples at each setting.
    rng : int or Generator, optional
        The source of randomness.
    n_jobs : int, optional
        The number of joblib workers, or -1 for all. By default it is one, unless
        ``joblib.parallel_config`` says otherwise; that also chooses a backend, such as Dask.
    progress : bool
        Whether to show a progress bar.

    Returns
    -------
    Study
        The runs, and the performance measures over them.

    Examples
    --------
    >>> import agreelib as ag
    >>> def design(rng):
    ...     return ag.simulate.parallel_items(50, k=4, reliability=0.5, rng=rng)
    >>> result = ag.simulate.study(design, {"alpha": ag.cronbach_alpha}, truth=0.8, rng=1)
    >>> bool(abs(result.summary().loc["alpha", "coverage"] - 0.95) < 0.03)
    True
    """
    validate_count("n_runs", n_runs)
    if not isinstance(estimators, Mapping) or not estimators:
        raise TypeError("estimators must be a dict of functions, such as {'alpha': cronbach_alpha}")
    if isinstance(intervals, str):
        intervals = [intervals]
    vary = {name: _validate_levels(name, values) for name, values in (vary or {}).items()}
    if reserved_names := set(vary) & {"rng", *_KEY_COLUMNS, "run", *_VALUE_COLUMNS, "truth"}:
        raise ValueError(f"vary has the reserved names {sorted(reserved_names)}; rename them")
    settings = [dict(zip(vary, values, strict=True)) for values in product(*vary.values())]
    entropy = int(np.random.default_rng(rng).integers(2**63))
    simulation = _Simulation(design, estimators, tuple(intervals), confidence_level, entropy)
    schedule = [
        (setting_index, range(start, min(start + _RUNS_PER_TASK, n_runs)))
        for setting_index in range(len(settings))
        for start in range(0, n_runs, _RUNS_PER_TASK)
    ]
    truths = [truth(**setting) if callable(truth) else truth for setting in settings]
    tasks = [partial(simulation.execute_runs, settings[i], i, runs) for i, runs in schedule]
    batches = execute_tasks(tasks, n_jobs, progress)
    records: list[list[_Record]] = [[] for _ in settings]
    for batch, (setting_index, _) in zip(batches, schedule, strict=True):
        records[setting_index] += batch

    def create_table(records_by_setting: list[list[_Record]]) -> pd.DataFrame:
        rows = [
            (*settings[index].values(), *record, _get_true_value(truths[index], *record[:2]))
            for index, setting_records in enumerate(records_by_setting)
            for record in setting_records
        ]
        frame = pd.DataFrame(rows, columns=[*vary, *_KEY_COLUMNS, "run", *_VALUE_COLUMNS, "truth"])
        unused_columns = ["parameter"] * bool(frame["parameter"].eq("").all())
        return frame.drop(columns=unused_columns + ["interval"] * (len(intervals) < 2))

    placeholders = _create_placeholder_records(records, list(estimators))
    return Study(create_table(records), n_runs, create_table(placeholders))


def _validate_levels(name: str, values: Any) -> list[Any]:
    levels = list(values) if np.iterable(values) and not isinstance(values, str) else []
    is_hashable = all(map(pd.api.types.is_hashable, levels))
    if not levels or not is_hashable or len(set(levels)) < len(levels):
        raise ValueError(
            f"vary[{name!r}] must be a list of different numbers, strings or tuples, not "
            f"{format_value(values)}"
        )
    return levels


def _create_placeholder_records(
    records: list[list[_Record]], estimator_names: list[str]
) -> list[list[_Record]]:
    """For each setting, create a record of NaN for each key that the estimators should return."""
    keys_by_setting = [dict.fromkeys(record[:3] for record in group) for group in records]
    all_keys = dict.fromkeys(key for keys in keys_by_setting for key in keys)
    placeholders: list[list[_Record]] = [[] for _ in records]
    for name in estimator_names:
        estimator_keys = [key for key in all_keys if key[0] == name]
        if not estimator_keys:
            raise UndefinedError(f"estimator {name!r} was undefined in every run: check design")
        for rows, keys in zip(placeholders, keys_by_setting, strict=True):
            expected_keys = [key for key in keys if key[0] == name] or estimator_keys
            rows += [(*key, -1, *[math.nan] * len(_VALUE_COLUMNS)) for key in expected_keys]
    return placeholders


@dataclass(frozen=True)
class _Simulation:
    """The state that a worker needs to execute any run."""

    design: Callable[..., Any]
    estimators: Mapping[str, Callable[[Any], Any]]
    intervals: tuple[str, ...]
    confidence_level: float
    entropy: int

    def execute_runs(
        self, setting: dict[str, Any], setting_index: int, runs: range
    ) -> list[_Record]:
        records = []
        takes_rng = {name: has_rng_parameter(f) for name, f in self.estimators.items()}
        for run in runs:
            rng = np.random.default_rng([self.entropy, setting_index, run])
            sample = self.design(rng=rng, **setting)
            for name, estimator in self.estimators.items():
                try:
                    result = estimator(sample, **({"rng": rng} if takes_rng[name] else {}))
                except UndefinedError:
                    continue
                records += [(name, *key, run, *row) for key, row in self._extract_values(result)]
        return records

    def _extract_values(self, result: Any) -> Iterator[tuple[tuple[Any, str], Sequence[float]]]:
        """Yield an estimator's result as ((parameter, interval), values)."""
        if isinstance(result, pd.DataFrame):
            table = result.reindex(columns=_VALUE_COLUMNS).to_numpy(dtype=float).tolist()
            yield from zip(((name, "") for name in result.index), table, strict=True)
            return
        parameters = result if isinstance(result, Mapping | pd.Series) else {"": result}
        for parameter, x in parameters.items():
            if not isinstance(x, Estimate):
                value = math.nan if parameter != "" and pd.isna(x) else float(x)
                yield (parameter, ""), (value, math.nan, math.nan, math.nan)
            elif not self.intervals:
                yield (parameter, ""), (x.estimate, x.standard_error, math.nan, math.nan)
            else:
                for name in self.intervals:
                    method = None if name == "default" else name
                    limits = x.confidence_interval(self.confidence_level, method=method)
                    yield (parameter, name), (x.estimate, x.standard_error, *limits)


def _get_true_value(truth: Any, estimator: str, parameter: Any) -> float:
    if not isinstance(truth, Mapping | pd.Series):
        return float(truth)
    for key in (parameter, estimator):
        if key in truth:
            return float(truth[key])
    raise ValueError(f"truth has no entry for {parameter or estimator!r}: add one")
