"""The number of subjects that gives a confidence interval of a chosen width."""

import math
from typing import Literal

import scipy

from . import _validation

type Measure = Literal["kappa", "icc", "alpha", "auc", "limits_of_agreement"]

MAX_K = 1_000_000
_RANGES = {  # of the expected value
    "kappa": (0, 1, "[)"),
    "icc": (0, 1, "[)"),
    "alpha": (0, 1, "[)"),
    "auc": (1e-9, 1, "()"),
    "limits_of_agreement": (0, math.inf, "()"),
}


def compute_unit_variance(measure: Measure, theta: float, k: int, pi: float) -> float:
    """Return n times the large-sample variance of the estimate, at the true value θ."""
    match measure:
        case "kappa":  # Bloch and Kraemer
            rarity_term = theta * (2 - theta) / (2 * pi * (1 - pi))
            return (1 - theta) * ((1 - theta) * (1 - 2 * theta) + rarity_term)
        case "icc":
            return 2 * (1 - theta) ** 2 * (1 + (k - 1) * theta) ** 2 / (k * (k - 1))
        case "alpha":
            return 2 * k * (1 - theta) ** 2 / (k - 1)
        case "auc":  # the variance of a binormal placement value, in both groups
            owens_t = scipy.special.owens_t(scipy.special.ndtri(theta), 1 / math.sqrt(3))
            return (theta * (1 - theta) - 2 * owens_t) / (pi * (1 - pi))
        case "limits_of_agreement":  # the variance of the mean, and 1.96² times that of the SD
            return theta**2 * (1 + scipy.special.ndtri(0.975) ** 2 / 2)


def compute_sample_size(
    measure: Measure,
    *,
    width: float,
    expected: float,
    k: int = 2,
    prevalence: float = 0.5,
    confidence_level: float = 0.95,
) -> int:
    r"""The number of subjects for which the default interval has about the given mean width.

    .. math:: n = \left\lceil v\,(2z/\text{width})^2 + \text{allowance} \right\rceil

    Here v/n is the large-sample variance at the expected value. The allowance, fitted by
    simulation, covers the extra width of the default interval in small samples. About half of all
    studies of this size have a wider interval than planned. Skewed data, clusters and missing
    values need more subjects, and the agreement ICC with random raters needs more raters too.

    Parameters
    ----------
    measure : {"kappa", "icc", "alpha", "auc", "limits_of_agreement"}
        Cohen's kappa for two yes/no ratings; the consistency ICC of one rating; Cronbach's alpha;
        the AUC of a marker that is normal with one SD in both groups; or either 95% limit of
        agreement from single readings.
    width : float
        The upper confidence limit minus the lower: 0.2 for ± 0.1.
    expected : float
        The anticipated value of the measure; for limits of agreement, the SD of the differences.
    k : int
        The number of raters for ``"icc"``, or of items for ``"alpha"``.
    prevalence : float
        The proportion of positive ratings for ``"kappa"``, or of cases for ``"auc"``.
    confidence_level : float
        Between 0 and 1.

    Returns
    -------
    int
        The number of subjects in total, cases and controls together.

    References
    ----------
    Bonett DG (2002). Sample size requirements for estimating intraclass correlations with desired
    precision. Statistics in Medicine 21:1331–1335.

    Examples
    --------
    >>> import agreelib as ag
    >>> ag.compute_sample_size("icc", width=0.2, expected=0.8, k=3)
    49
    """
    _validation.validate_choice("measure", measure, _RANGES)
    theta = _validation.validate_number("expected", expected, *_RANGES[measure])
    width = _validation.validate_number("width", width, 0, _RANGES[measure][1])
    pi = _validation.validate_number("prevalence", prevalence, 1e-9, 1)
    level = _validation.validate_number("confidence_level", confidence_level, 0, 1)
    if _validation.validate_count("k", k, 2) != 2 and measure not in ("icc", "alpha"):
        raise ValueError(f"k={k} applies only to 'icc' and 'alpha', not to measure={measure!r}")
    if k > MAX_K:
        raise ValueError(f"k must be at most {MAX_K:,}, not {k}")
    if pi != 0.5 and measure not in ("kappa", "auc"):
        raise ValueError(
            f"prevalence={pi:g} applies only to 'kappa' and 'auc', not to measure={measure!r}"
        )
    if measure == "limits_of_agreement":  # only the ratio matters, and the squares could overflow
        theta, width = 1.0, width / theta
    if width < 1e-6:
        raise ValueError(f"width must be at least 1e-6 of the measure's scale, not {width:g}")
    z = -scipy.special.ndtri((1 - level) / 2)
    n = compute_unit_variance(measure, theta, k, pi) * (2 * z / width) ** 2
    return max(math.ceil(n + _compute_allowance(measure, n, theta, pi)), 3)


def _compute_allowance(measure: Measure, n: float, theta: float, pi: float) -> float:
    if measure == "auc":
        return 1 / (min(pi, 1 - pi) * min(theta, 1 - theta))
    return {"kappa": 0, "icc": 3 * theta}.get(measure, 3) * math.sqrt(n)
