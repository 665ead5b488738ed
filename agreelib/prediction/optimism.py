"""The bootstrap correction of a model's apparent performance."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd

from .. import _inference, _validation
from .._errors import UndefinedError
from .._inference.parallel import execute_tasks, has_rng_parameter
from .._types import Floats, Ints, Seed, TableLike, VectorLike
from .resampling import apply_clusters, read_rows, take_rows
from .shifted_interval import create_shifted_interval

_RESAMPLES_PER_TASK = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CorrectedEstimate(_inference.Estimate):
    """Apparent performance minus the optimism. It has no influence values.

    Attributes
    ----------
    apparent : Estimate or float
        The performance of the model on the data that it was fitted to.
    optimism : float
        The mean of the first column of ``replicates`` minus that of the second.
    replicates : DataFrame
        The performance of each refitted model on its ``resample`` and on the ``original`` data.
    n_failed : int
        The number of resamples that were excluded because the fit or its evaluation failed.
    """

    apparent: Any
    optimism: float
    replicates: pd.DataFrame
    n_failed: int


def compute_optimism(on_resample: Floats, on_original: Floats) -> float:
    """Return the mean by which a refitted model scores higher on its own resample."""
    return float(np.mean(on_resample - on_original))


def estimate_optimism(
    data: TableLike,
    fit: Callable[..., Any],
    evaluate: Callable[[Any, Any], Any],
    *,
    cluster: VectorLike | str | None = None,
    n_resamples: int = 200,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Any:
    """Correct a model's performance for having been measured on the data that it was fitted to.

    The model is refitted to each bootstrap resample, and evaluated there and on ``data``. The mean
    difference is the optimism (Harrell, Lee and Mark 1996). The interval is approximate, and is
    for the performance of the fitted model on new subjects from the same population. The standard
    error is that of the apparent estimate.

    Parameters
    ----------
    data : DataFrame or array
        A row for each subject. A resample has the same type, and a default index.
    fit : callable
        ``fit(sample)`` returns a new model of any type. It must repeat every step that used the
        outcome, such as variable selection. If it has a parameter ``rng``, it is given a generator.
    evaluate : callable
        ``evaluate(model, sample)`` returns an `Estimate` or a number, or a mapping of them such as
        an `EstimateTable`. A number gets no interval.
    cluster : str or array-like, optional
        A column's name, or an id for each row. Whole clusters are then resampled.
    n_resamples : int
        A resample on which ``fit`` or ``evaluate`` raises an exception, or on which a value is not
        finite, is excluded and counted. If over half are, `UndefinedError` is raised.
    rng : int or Generator, optional
        The source of randomness. A seed gives the same result for any ``n_jobs``.
    n_jobs : int, optional
        The number of joblib workers, or -1 for all.
    progress : bool
        Whether to show a progress bar.

    Returns
    -------
    CorrectedEstimate
        Or an `EstimateTable` of them, if ``evaluate`` returns a mapping.

    Examples
    --------
    >>> import numpy as np
    >>> import agreelib as ag
    >>> pima = ag.datasets.load("pima").query("split == 'train'").assign(constant=1)
    >>> columns = ["constant", "glucose", "age", "bmi", "skinfold", "pedigree"]
    >>> result = ag.estimate_optimism(
    ...     pima,
    ...     fit=lambda sample: np.linalg.lstsq(sample[columns], sample["diabetes"])[0],
    ...     evaluate=lambda beta, sample: ag.auc(sample["diabetes"], sample[columns] @ beta),
    ...     rng=1,
    ... )
    >>> f"{result.apparent:.2f} - {result.optimism:.2f} = {result:.2f}; {result.n_failed} failed"
    '0.85 - 0.02 = 0.83; 0 failed'
    """
    for name, function in {"fit": fit, "evaluate": evaluate}.items():
        if not callable(function):
            raise TypeError(f"{name} must be a function, not {type(function).__name__}")
    _validation.validate_count("n_resamples", n_resamples, 2)
    _validation.validate_flag("progress", progress)
    rows, clusters = read_rows(data, cluster)
    entropy = int(np.random.default_rng(rng).integers(2**63))
    bootstrap = _Bootstrap(data, fit, evaluate, clusters, entropy)
    model = bootstrap.fit_model(np.arange(rows.n), np.random.default_rng(entropy))
    result = evaluate(model, copy.copy(data))  # evaluate may modify its argument
    apparent = _read_performance(result)
    batches = batched(range(1, n_resamples + 1), _RESAMPLES_PER_TASK, strict=False)
    tasks = [partial(bootstrap.evaluate_resamples, batch, list(apparent)) for batch in batches]
    outcomes = [x for batch in execute_tasks(tasks, n_jobs, progress) for x in batch]
    errors = [x for x in outcomes if isinstance(x, str)]
    notes = tuple(f"The first failure was {error}" for error in errors[:1])
    if 2 * len(errors) > n_resamples:
        raise UndefinedError(
            f"fit or evaluate failed on {len(errors)} of {n_resamples} resamples. {notes[0]}"
        )
    values = np.array([x for x in outcomes if not isinstance(x, str)])
    estimates = {}
    for index, (key, value) in enumerate(apparent.items()):
        if cluster is not None and isinstance(value, _inference.Estimate):
            value = apply_clusters(value, clusters, rows.index)
        estimates[key] = _create_result(key, value, values[..., index], rows, len(errors), notes)
    if not isinstance(result, Mapping):
        return estimates["performance"]
    return _inference.EstimateTable(
        description="Optimism-corrected performance",
        estimates=estimates,
        details={"resamples": _format_resample_count(len(values), len(errors))},
    )


@dataclass(frozen=True)
class _Bootstrap:
    """The state that a worker needs to evaluate any resample."""

    data: TableLike
    fit: Callable[..., Any]
    evaluate: Callable[[Any, Any], Any]
    clusters: Ints
    entropy: int

    def fit_model(self, indices: Ints, rng: np.random.Generator) -> Any:
        """Fit the model to a copy of these rows, which ``fit`` may modify."""
        options = {"rng": rng} if has_rng_parameter(self.fit) else {}
        return self.fit(take_rows(self.data, indices), **options)

    def evaluate_resamples(self, numbers: tuple[int, ...], keys: list[Any]) -> list[Any]:
        """Return each model's values on its resample and on the data, or an error message."""
        outcomes: list[Any] = []
        unit_count = int(self.clusters.max()) + 1
        for number in numbers:
            rng = np.random.default_rng([self.entropy, number])
            counts = np.bincount(rng.integers(unit_count, size=unit_count), minlength=unit_count)
            indices = np.arange(len(self.clusters)).repeat(counts[self.clusters])
            try:
                model = self.fit_model(indices, rng)
                samples = take_rows(self.data, indices), copy.copy(self.data)
                results = [_read_performance(self.evaluate(model, x)) for x in samples]
                outcomes.append([[float(result[key]) for key in keys] for result in results])
            except Exception as error:  # each library has its own type for a failed fit
                outcomes.append(f"{type(error).__name__}: {str(error)[:200]}")
        return outcomes


def _read_performance(result: Any) -> dict[Any, Any]:
    """Return the finite values that ``evaluate`` gave, by name."""
    values = dict(result) if isinstance(result, Mapping) else {"performance": result}
    if not values:
        raise ValueError("evaluate returned an empty mapping: return at least one value")
    for key, value in values.items():
        if not isinstance(value, _inference.Estimate):
            _validation.validate_number(f"the {key} that evaluate returns", value)
        elif not math.isfinite(value.estimate):
            raise UndefinedError(f"evaluate returned {value.estimate} for {value.name}")
    return values


def _format_resample_count(used_count: int, failed_count: int) -> str:
    return f"{used_count + failed_count:,}, of which {failed_count:,} failed"


def _create_result(
    key: Any,
    apparent: Any,
    values: Floats,
    rows: _validation.Rows,
    failed_count: int,
    notes: tuple[str, ...],
) -> CorrectedEstimate:
    optimism = compute_optimism(*values.T)
    name, standard_error = str(key), math.nan
    options = _inference.InferenceOptions(
        interval=_inference.UnavailableInterval("evaluate returned a number, not an Estimate")
    )
    if isinstance(apparent, _inference.Estimate):
        name, standard_error, rows = apparent.name, apparent.standard_error, apparent.rows
        options = _inference.InferenceOptions(
            scale=apparent.options.scale,
            null=apparent.options.null,
            interval=create_shifted_interval(apparent, optimism),
        )
    error = np.subtract(*values.T).std(ddof=len(values) > 1) / math.sqrt(len(values))
    reason = "pass cluster= to estimate_optimism; to compare models, let evaluate call compare"
    return _inference.create_estimate(
        float(apparent) - optimism,
        _inference.Uncertainty(known_standard_error=standard_error, no_influence_reason=reason),
        rows,
        options,
        result_type=CorrectedEstimate,
        description=f"{name}, corrected for optimism: bootstrap with refitting",
        details={
            "apparent": _inference.format_number(float(apparent), error, 3),
            "optimism": f"{optimism:.3g} (Monte Carlo SE {error:.2g})",
            "resamples": _format_resample_count(len(values), failed_count),
        },
        notes=notes,
        apparent=apparent,
        optimism=optimism,
        replicates=pd.DataFrame(values, columns=["resample", "original"]),
        n_failed=failed_count,
    )
