"""The normal-theory interval for a variance or a standard deviation."""

from dataclasses import dataclass

import scipy

from .._inference import IntervalMethod


@dataclass
class ChiSquareInterval(IntervalMethod):
    """For a variance (``power`` 1), or a standard deviation of either sign (``power`` ½)."""

    name = "chi-square"
    estimate: float
    df: float
    power: float

    def compute_limit(self, z: float) -> float:
        inverse = (
            scipy.special.gammaincinv
            if (z > 0) == (self.estimate > 0)
            else scipy.special.gammainccinv
        )
        quantile = 2 * float(inverse(self.df / 2, scipy.special.ndtr(-abs(z))))
        return self.estimate * (self.df / max(quantile, 1e-100)) ** self.power


def compute_margin(mean_square: float, df: float, z: float) -> float:
    """The distance to the chi-square limit at z, in [0, 1e30] so that its powers stay finite."""
    distance = ChiSquareInterval(mean_square, df, 1).compute_limit(z) - mean_square
    return min(max(distance if z > 0 else -distance, 0), 1e30)
