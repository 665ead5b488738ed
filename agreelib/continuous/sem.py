"""The standard error of measurement (SEM), and the changes that exceed it."""

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import scipy

from .. import _inference, _validation
from .._types import TableLike
from .anova import fit_one_way, fit_ratings, read_ratings
from .intraclass_forms import MODELS
from .mean_square_interval import MeanSquareTable, create_mean_square_estimate
from .rater_design import resolve_rater_design


def compute_measurement_error(var_raters: Any, var_error: Any, z: float) -> tuple[Any, Any]:
    """The SEM and the smallest detectable change; for consistency, var_raters is 0."""
    sem = np.sqrt(var_raters + var_error)
    return sem, z * np.sqrt(2) * sem


def measurement_error(
    ratings: TableLike,
    *,
    model: Literal["agreement", "consistency", "oneway"] = "agreement",
    coverage: float = 0.95,
    raters: Literal["fixed", "random"] | None = None,
    value: Hashable = None,
    subject: Hashable = None,
    rater: Hashable = None,
) -> _inference.EstimateTable:
    r"""The error of one rating, and the smallest detectable change, in the ratings' unit.

    .. math:: \text{SEM} = \sqrt{\sigma_\beta^2 + \sigma^2}, \qquad
        \text{SDC} = z\sqrt{2}\,\text{SEM}

    The variances are those of `icc`, which also describes the treatment of incomplete tables. If
    errors are normal, two ratings of an unchanged subject differ by less than the SDC with
    probability ``coverage``. The default interval is the wider of one from the influence values and
    the normal-theory MOVER interval. ``method="mover"`` gives that alone; where the raters'
    variance is not involved, it is the chi-square interval.

    Parameters
    ----------
    ratings : table
        A row for each subject, and a column for each rater or occasion.
    model : {"agreement", "consistency", "oneway"}
        As for `icc`. Consistency leaves out the raters' variance :math:`\sigma_\beta^2`, so a
        constant offset between columns is not error. The one-way model is for unordered readings.
    coverage : float
        The probability that sets z, which is 1.96 by default.
    raters : {"fixed", "random"}, optional
        As for `icc`: by default two raters are fixed, and more are random.
    value, subject, rater : optional
        For long data, with a row for each rating: the names of its columns. Only the one-way model
        can omit ``rater``.

    Returns
    -------
    EstimateTable
        ``"sem"``, ``"sdc"`` and ``"repeatability_coefficient"``. The last is z√2 times the pooled
        within-subject SD, whatever the model; on a complete table it equals the agreement SDC.

    References
    ----------
    de Vet HCW, Terwee CB, Knol DL, Bouter LM (2006). When to use agreement versus reliability
    measures. Journal of Clinical Epidemiology 59:1033–1039.

    Examples
    --------
    >>> import agreelib as ag
    >>> result = ag.measurement_error(ag.datasets.load("goniometer").filter(like="universal"))
    >>> round(result["sem"], 3), round(result["sdc"], 3)
    (0.858, 2.377)
    """
    _validation.validate_choice("model", model, tuple(MODELS))
    z = -float(
        scipy.special.ndtri((1 - _validation.validate_number("coverage", coverage, 0, 1)) / 2)
    )
    table = read_ratings(ratings, model, raters, value=value, subject=subject, rater=rater)
    rows, ms, influences, notes = fit_ratings(table, model)
    # Dividing by the largest mean square keeps all products in range, in any unit.
    size = max(ms.raters, ms.error) or 1.0
    unit = table.unit * math.sqrt(size)
    anova = MeanSquareTable(
        np.array([0, ms.raters, ms.error]) / size,
        np.array([ms.subject_df, ms.rater_df, ms.error_df], dtype=float),
        np.array([np.zeros(rows.n), influences[1], influences[2]]) / size,
        rows,
        None if model == "oneway" else resolve_rater_design(raters, ms.rater_df + 1),
    )
    # The raters' and the error's variance, as combinations of the mean squares.
    rater_q, error_q = np.array([0, 1, -1]) / ms.n * (model != "oneway"), np.array([0, 0, 1.0])
    model_q = rater_q * (model == "agreement")
    sem, sdc = compute_measurement_error(model_q @ anova.values, error_q @ anova.values, z)

    # The pooled variance estimates the sum of both, and is that sum on a complete table.
    within_q, within = rater_q + error_q, anova
    if notes:
        _, pooled, (_, _, pooled_influence, _), _ = fit_one_way(table)
        ratio = pooled.error / size / (within_q @ anova.values or 1)
        influence = np.tile(pooled_influence / size, (3, 1))  # the entries of within_q sum to 1
        within = replace(anova, values=anova.values * ratio, influence=influence)
    repeatability = compute_measurement_error(0, within_q @ within.values, z)[1]

    factor, percent = z * math.sqrt(2), f"{100 * coverage:g}%"
    quantities = {
        "sem": (anova, sem, model_q + error_q, 1, f"SEM ({model})"),
        "sdc": (anova, sdc, model_q + error_q, factor, f"{percent} SDC ({model})"),
        "repeatability_coefficient": (
            within,
            repeatability,
            within_q,
            factor,
            f"{percent} repeatability coefficient",
        ),
    }
    estimates = {
        key: create_mean_square_estimate(
            source, x, q * multiple**2, unit=unit, description=name, notes=notes
        )
        for key, (source, x, q, multiple, name) in quantities.items()
    }
    design = f"; {ms.rater_df + 1:g} {anova.raters} raters" if anova.raters else ""
    return _inference.EstimateTable(
        description=f"Measurement error: {MODELS[model][1]}{design}; {percent} coverage",
        estimates=estimates,
    )
