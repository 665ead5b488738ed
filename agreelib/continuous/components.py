"""Variance components of a reliability study in which raters repeat their readings."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np

from .. import _inference, _validation
from .._errors import UndefinedError
from .._types import TableLike
from .anova import compute_expected_mean_squares, format_zero_variances
from .mean_square_interval import MeanSquareTable, create_mean_square_estimate
from .rater_design import resolve_rater_design
from .reml import fit_reml, validate_design_size
from .reml_deviance import Cells

COMPONENTS = ("subject", "rater", "interaction", "residual")


def compute_rater_iccs(
    subject: Any, rater: Any, interaction: Any, residual: Any
) -> tuple[Any, Any]:
    """The correlation of two readings of a subject: by different raters, and by the same rater."""
    total = subject + rater + interaction + residual
    return subject / total, (subject + rater + interaction) / total


def variance_components(
    data: TableLike,
    *,
    value: Hashable,
    subject: Hashable,
    rater: Hashable,
    raters: Literal["fixed", "random"] | None = None,
) -> _inference.EstimateTable:
    r"""Split the variance of replicated readings into four components, by REML.

    .. math:: X_{ijl} = \mu + \theta_i + \beta_j + \gamma_{ij} + \varepsilon_{ijl}

    Reading l of subject i by rater j is the sum of independent subject, rater, interaction and
    residual effects. Cells may be empty or of unequal size, if readings are missing at random. The
    estimates are those of R's ``lmer(y ~ (1|s) + (1|r) + (1|s:r))``, and none is negative.

    The default interval is the wider of one from the influence values and the normal-theory MOVER
    interval, which ``method="mover"`` gives alone.

    Parameters
    ----------
    data : table
        A row for each reading. Some rater must have read some subject more than once; otherwise
        use `icc`.
    value, subject, rater
        The names of the columns with the reading, the subject's id, and the rater or instrument.
    raters : {"fixed", "random"}, optional
        Whether inference is about these raters only or about their population, as in `icc`. The
        default is ``"fixed"`` for two raters and ``"random"`` for more.

    Returns
    -------
    EstimateTable
        The variances ``"subject"``, ``"rater"``, ``"interaction"`` and ``"residual"``;
        ``"inter_rater_icc"``, the subjects' proportion of their total; and ``"intra_rater_icc"``,
        the proportion that is not residual. ``n`` counts subjects.

    References
    ----------
    Eliasziw M, Young SL, Woodbury MG, Fryday-Field K (1994). Physical Therapy 74:777–788.

    Examples
    --------
    >>> import agreelib as ag
    >>> data = ag.datasets.load("goniometer").reset_index().melt("id", value_name="angle")
    >>> data["instrument"] = data["variable"].str[:-2]
    >>> result = ag.variance_components(data, value="angle", subject="id", rater="instrument")
    >>> [round(estimate, 3) for estimate in result.values()]
    [51.38, 0.915, 1.215, 0.856, 0.945, 0.984]
    """
    if rater is None:
        raise ValueError(
            "rater must name a column of data; without raters, use model='oneway' in icc"
        )
    long = _validation.read_long_table("data", data, value=value, subject=subject, rater=rater)
    rows, cells, labels, unit = _summarize_cells(
        long, f"data column {_validation.format_value(value)}"
    )
    design = resolve_rater_design(raters, len(labels))
    variances, influence = (x * unit * unit for x in fit_reml("data", cells, labels))
    if not 0 < variances.sum() < np.inf:
        raise UndefinedError(
            f"the readings in data have a total variance of {variances.sum():g}, so the ICCs are "
            "undefined: they must vary, in a unit whose square a float can hold"
        )

    expectation, df = compute_expected_mean_squares(cells.counts)
    table = MeanSquareTable(expectation @ variances, df, expectation @ influence, rows, design)
    q = np.linalg.inv(expectation)  # row j expresses variance j in the mean squares
    notes = format_zero_variances(dict(zip(COMPONENTS, variances, strict=True)))
    estimates = {
        name: create_mean_square_estimate(
            table, variances[j], q[j], description=f"{name.title()} variance", notes=notes
        )
        for j, name in enumerate(COMPONENTS)
    }
    for kind, rho, numerator in zip(
        ("inter", "intra"), compute_rater_iccs(*variances), (q[0], q[:3].sum(axis=0)), strict=True
    ):
        estimates[f"{kind}_rater_icc"] = create_mean_square_estimate(
            table,
            rho,
            numerator,
            q.sum(axis=0),
            description=f"{kind.title()}-rater ICC",
            notes=notes,
        )
    return _inference.EstimateTable(
        description=f"Variance components by REML, for {len(labels)} {design} raters",
        estimates=estimates,
        details={"readings": f"{cells.counts.sum():,}"},
    )


def _summarize_cells(
    long: _validation.LongTable, name: str
) -> tuple[_validation.Rows, Cells, list[Any], float]:
    """Return the subjects that have readings, their cells, the raters' labels and the unit."""
    column = _validation.read_numbers(name, long.values)
    select = _validation.select_complete_rows(column)[0].select
    values, subjects, raters = map(select, (column.values, long.subject_codes, long.rater_codes))
    has_subject = np.bincount(subjects, minlength=long.rows.total) > 0
    has_rater = np.bincount(raters, minlength=len(long.raters)) > 0
    k, n = int(has_rater.sum()), int(has_subject.sum())
    validate_design_size("data", n, k, len(values))
    subjects = (has_subject.cumsum() - 1)[subjects]
    codes = (has_rater.cumsum() - 1)[raters] * n + subjects
    counts = np.bincount(codes, minlength=k * n)
    if counts.max(initial=0) < 2:
        raise UndefinedError(
            "data has no replicates: no rater read a subject twice, so the interaction cannot be "
            "separated from the residual. Use icc or measurement_error, with the same arguments"
        )
    values = values - values.min()
    means = np.bincount(codes, values, k * n) / np.maximum(counts, 1)
    squares = np.bincount(subjects, (values - means[codes]) ** 2)
    within_df = np.maximum(counts - 1.0, 0).reshape(k, n).sum(axis=0)
    cells = Cells(means.reshape(k, n), counts.reshape(k, n), squares, within_df, np.ones(n))
    return long.rows.restrict_to(has_subject), cells, list(long.raters[has_rater]), column.unit
