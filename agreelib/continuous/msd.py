"""The mean squared deviation (MSD) between two methods."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from .. import _inference
from .._inference import Estimate, IntervalMethod
from .._types import Floats
from .chi_square import ChiSquareInterval
from .differences import add_replicate_variance
from .readings import read_readings


def compute_msd(d: Floats) -> float:
    """The mean of the squared differences d = x - y."""
    return float(d @ d) / len(d)


def mean_squared_deviation(x: Any, y: Any, *, linked: bool | None = None) -> Estimate:
    r"""The mean squared difference between two methods: squared bias plus variance.

    .. math:: \widehat{\text{MSD}} = \frac1n \sum_i (x_i - y_i)^2

    ``method="normal"`` gives the chi-square interval for normal differences.

    Parameters
    ----------
    x, y, linked
        As for `bland_altman`. With replicates, the MSD is still that of single readings.

    Returns
    -------
    Estimate
        In the square of the readings' unit.

    References
    ----------
    Lin LI (2000). Total deviation index for measuring individual agreement with applications in
    laboratory performance and bioequivalence. Statistics in Medicine 19:255–270.

    Examples
    --------
    >>> import agreelib as ag
    >>> float(ag.mean_squared_deviation([10, 12, 15, 19], [11, 11, 17, 19]))
    1.5
    """
    readings = read_readings(x, y, linked, min_subjects=1)
    n, unit, d = readings.rows.n, readings.unit, readings.x - readings.y
    msd = compute_msd(d)

    bias_proportion = float(d.mean()) ** 2 / msd if msd else 0
    df = n / max(1 - bias_proportion**2, 1e-12)  # matches the variance of a noncentral chi-square
    msd, influence, df = add_replicate_variance(readings, msd, (d**2 - msd) / n, df)
    estimate = msd * unit * unit
    if msd and not 1e-300 < estimate < 1e300:
        raise ValueError(
            f"x and y differ by about {math.sqrt(msd) * unit:.0e}, whose square is outside the "
            "floating-point range: change their unit"
        )
    normal = ChiSquareInterval(estimate, df, 1)
    options = _inference.InferenceOptions(
        scale=_inference.LogScale(low=0),
        interval=partial(_create_msd_interval, normal=normal),
        named_intervals={"normal": normal},
    )
    description = "Mean squared deviation: the mean of (x - y)²"
    return _inference.create_estimate(
        estimate, influence * unit * unit, readings.rows, options, description=description
    )


def _create_msd_interval(result: Estimate, normal: IntervalMethod) -> IntervalMethod:
    """The skewness term allows for the squares' long tail; a reduced df would count it twice."""
    interval = _inference.InfluenceRule(skewed=True)(result)
    if isinstance(interval, _inference.StudentInterval) and result.uncertainty.clusters is None:
        return _inference.UnionInterval(replace(interval, df=result.n - 1), normal)
    return interval
