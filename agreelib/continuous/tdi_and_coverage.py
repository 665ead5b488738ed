"""The total deviation index (TDI) and the coverage probability, each the other's inverse."""

import math
from typing import Any

import numpy as np
import scipy

from .. import _inference, _validation
from .._inference import Estimate, InferenceOptions, InfluenceRule, create_estimate
from .chi_square import ChiSquareInterval
from .differences import summarize_differences
from .readings import read_readings


def compute_coverage_probability(mean: float, sd: float, tolerance: float) -> float:
    """P(|d| ≤ tolerance) for a normal difference d."""
    bias = abs(mean)
    if sd == 0:
        return float(bias <= tolerance)
    return float(
        scipy.special.ndtr((tolerance - bias) / sd) - scipy.special.ndtr((-tolerance - bias) / sd)
    )


def compute_tdi(mean: float, sd: float, coverage: float) -> float:
    """The quantile of |d| for a normal d, whose (d/sd)² is noncentral chi-square with 1 df."""
    if abs(mean) >= 40 * sd:  # d has only one sign, so |d| is normal
        return abs(mean) + sd * float(scipy.special.ndtri(coverage))
    return sd * math.sqrt(scipy.special.chndtrix(coverage, 1, (mean / sd) ** 2))


def total_deviation_index(
    x: Any, y: Any, *, coverage: float = 0.9, linked: bool | None = None
) -> Estimate:
    r"""The distance within which two methods agree for a given proportion of subjects.

    It is the t that solves

    .. math:: \Phi\!\left(\frac{t - \bar d}{s_d}\right)
        - \Phi\!\left(\frac{-t - \bar d}{s_d}\right) = \text{coverage},

    exactly, where Lin's approximation is a multiple of the root of the MSD. The differences are
    taken to be normal; if they are not, the proportion within t can differ from ``coverage``.

    ``method="normal"`` gives the chi-square interval for normal differences.

    Parameters
    ----------
    x, y, linked
        As for `bland_altman`, which also defines the mean and standard deviation.
    coverage : float
        The proportion of subjects.

    Returns
    -------
    Estimate
        In the readings' unit.

    References
    ----------
    Lin LI (2000). Total deviation index for measuring individual agreement with applications in
    laboratory performance and bioequivalence. Statistics in Medicine 19:255–270.

    Examples
    --------
    >>> import agreelib as ag
    >>> pefr = ag.datasets.load("pefr")
    >>> f"{ag.total_deviation_index(pefr['wright'], pefr['mini_wright']):.1f}"
    '63.9'
    """
    coverage = _validation.validate_number("coverage", coverage, 0, 1)
    readings = read_readings(x, y, linked)
    d, unit = summarize_differences(readings), readings.unit
    tdi = compute_tdi(d.mean, d.sd, coverage)

    mean_derivative = sd_derivative = 0.0
    if d.sd:  # the TDI is homogeneous in mean and sd, so one derivative gives the other
        mean_derivative = math.tanh(tdi / d.sd * d.mean / d.sd)
        sd_derivative = (tdi - mean_derivative * d.mean) / d.sd
    influence = (mean_derivative * d.mean_influence + sd_derivative * d.sd_influence) * unit
    normal = None
    if normal_error := d.compute_normal_error(mean_derivative, sd_derivative):
        normal = ChiSquareInterval(tdi * unit, min(tdi / normal_error, 1e6) ** 2 / 2, 0.5)
    options = InferenceOptions(
        scale=_inference.LogScale(low=0),
        interval=InfluenceRule(union_with=normal),
        named_intervals={"normal": normal} if normal else {},
        prefers_mover=True,
    )
    description = f"Total deviation index: {100 * coverage:g}% of |x - y| lie below it, if normal"
    return create_estimate(tdi * unit, influence, readings.rows, options, description=description)


def coverage_probability(
    x: Any, y: Any, *, tolerance: float, linked: bool | None = None
) -> Estimate:
    r"""The probability that two methods agree to within a tolerance.

    .. math:: \widehat{\text{CP}} = \Phi\!\left(\frac{t - \bar d}{s_d}\right)
        - \Phi\!\left(\frac{-t - \bar d}{s_d}\right)

    This is the inverse of `total_deviation_index`, and likewise takes the differences to be
    normal: compare it with the observed proportion, ``(abs(x - y) <= tolerance).mean()``.

    ``method="normal"`` gives the normal-theory t interval on the probit scale.

    Parameters
    ----------
    x, y, linked
        As for `bland_altman`, which also defines the mean and standard deviation.
    tolerance : float
        The largest difference t that does not matter, in the readings' units.

    Returns
    -------
    Estimate
        Between 0 and 1.

    References
    ----------
    Lin LI, Hedayat AS, Sinha B, et al. (2002). Statistical methods in assessing agreement: models,
    issues and tools. Journal of the American Statistical Association 97:257–270.

    Examples
    --------
    >>> import agreelib as ag
    >>> pefr = ag.datasets.load("pefr")
    >>> f"{ag.coverage_probability(pefr['wright'], pefr['mini_wright'], tolerance=50):.3f}"
    '0.802'
    """
    tolerance = _validation.validate_number("tolerance", tolerance, 0)
    readings = read_readings(x, y, linked)
    d, t, n = summarize_differences(readings), tolerance / readings.unit, readings.rows.n
    probability = compute_coverage_probability(d.mean, d.sd, t)

    mean_derivative = sd_derivative = 0.0
    if d.sd:
        z = np.clip([(t - d.mean) / d.sd, (-t - d.mean) / d.sd], -40, 40)
        signed_density = np.exp(-(z**2) / 2) * [1, -1] / (math.sqrt(2 * math.pi) * d.sd)
        mean_derivative, sd_derivative = -float(signed_density.sum()), -float(signed_density @ z)
    influence = mean_derivative * d.mean_influence + sd_derivative * d.sd_influence
    scale = _inference.ProbitScale(0, 1)
    normal_error = d.compute_normal_error(mean_derivative, sd_derivative)
    normal = _inference.StudentInterval(probability, normal_error, n - 1, scale, "normal theory")
    options = InferenceOptions(
        scale=scale,
        interval=InfluenceRule(union_with=normal, trial_count=n),
        named_intervals={"normal": normal},
        prefers_mover=True,
    )
    description = f"Coverage probability: P(|x - y| ≤ {tolerance:g}), if normal"
    return create_estimate(probability, influence, readings.rows, options, description=description)
