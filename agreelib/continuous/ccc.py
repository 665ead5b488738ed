"""Lin's concordance correlation coefficient (CCC)."""

import math
from dataclasses import dataclass

from .. import _inference, _validation
from .._errors import UndefinedError
from .._moments import center_columns
from .._types import VectorLike
from .readings import read_pairs


def compute_ccc(bias: float, var_x: float, var_y: float, cov_xy: float) -> float:
    """Lin's ρ_c, from the mean of x - y and the second moments with divisor n."""
    return 2 * cov_xy / (var_x + var_y + bias**2)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ConcordanceCorrelation(_inference.Estimate):
    """Lin's coefficient, with its two factors.

    Attributes
    ----------
    precision : float
        Pearson's correlation: how close the points lie to some line. NaN if a method is constant.
    accuracy : float
        How close that line is to the line of identity, from 0 to 1.
    """

    precision: float
    accuracy: float


def lin_ccc(x: VectorLike, y: VectorLike) -> ConcordanceCorrelation:
    r"""Lin's concordance correlation coefficient: closeness to the line of identity.

    .. math:: \hat\rho_c = \frac{2 s_{xy}}{s_x^2 + s_y^2 + (\bar x - \bar y)^2}

    The moments have divisor n. This is one minus the mean squared deviation over its value for
    independent methods, so on category scores it equals kappa with quadratic weights.
    ``confidence_interval(method="lin")`` gives the normal-theory interval of R's ``epiR::epi.ccc``.
    The default is wider, but on strongly skewed readings of 20 subjects its 95% interval has a
    coverage of only about 91%.

    Parameters
    ----------
    x, y : array-like
        Each subject's reading by each method.

    Returns
    -------
    Estimate
        With the further fields ``precision`` and ``accuracy``, whose product it is.

    References
    ----------
    Lin LI (1989). A concordance correlation coefficient to evaluate reproducibility. Biometrics
    45:255–268.

    Examples
    --------
    >>> import agreelib as ag
    >>> pefr = ag.datasets.load("pefr")
    >>> ccc = ag.lin_ccc(pefr["wright"], pefr["mini_wright"])
    >>> f"{ccc:.4f} = {ccc.precision:.4f} × {ccc.accuracy:.4f}"
    '0.9427 = 0.9433 × 0.9994'
    """
    readings = read_pairs(x, y)
    n, bias = readings.rows.n, float((readings.x - readings.y).mean())
    u, v = center_columns(readings.x)[0], center_columns(readings.y)[0]
    var_x, var_y, cov_xy = float(u @ u) / n, float(v @ v) / n, float(u @ v) / n
    if not (var_x or var_y):
        raise UndefinedError(
            "x and y are both constant, so they have no correlation: report their difference"
            + _validation.format_dropped_rows(n, readings.rows.total)
        )
    ccc = min(max(compute_ccc(bias, var_x, var_y, cov_xy), -1), 1)

    denominator, sd_product = var_x + var_y + bias**2, math.sqrt(var_x) * math.sqrt(var_y)
    denominator_influence = u * u + v * v - var_x - var_y + 2 * bias * (u - v)
    influence = (2 * (u * v - cov_xy) - ccc * denominator_influence) / (n * denominator)
    accuracy = min(2 * sd_product / denominator, 1)
    r = min(max(cov_xy / sd_product, -1), 1) if sd_product else math.nan
    shift = 2 * bias**2 / denominator  # Lin's squared location shift, times the accuracy
    variance = (1 - r * r) * accuracy**2 * (1 - ccc**2) if sd_product else 0
    variance += ccc**2 * shift * (2 * (1 - ccc) - shift / 2)
    lin_error = math.sqrt(max(variance, 0) / (n - 2)) if n > 2 else math.inf
    scale = _inference.LogitScale(-1, 1)  # Fisher's z, which is infinite at ±1
    lin_scale = scale if abs(ccc) < 1 else _inference.Scale(ccc, ccc)
    lin = _inference.StudentInterval(ccc, lin_error, math.inf, lin_scale, "Lin")
    options = _inference.InferenceOptions(
        scale=scale,
        null=0.0,
        interval=_inference.InfluenceRule(skewed=True, union_with=lin),
        named_intervals={"lin": lin},
    )
    return _inference.create_estimate(
        ccc,
        influence,
        readings.rows,
        options,
        result_type=ConcordanceCorrelation,
        description="Lin's concordance correlation coefficient",
        details={"factors": f"precision {r:.3f}, accuracy {accuracy:.3f}"},
        notes=() if sd_product else ("One method is constant, so the CCC is 0 by construction.",),
        precision=r,
        accuracy=accuracy,
    )
