"""The interval of an optimism-corrected estimate."""

import math
from dataclasses import dataclass

from .. import _inference

# The bootstrap removes too little optimism from a small sample. At 95%, the limit on the side of
# worse performance allows for a quarter more. The constant was chosen by simulation.
_ALLOWANCE_PER_Z = 1 / 8


@dataclass
class ShiftedInterval(_inference.IntervalMethod):
    """The apparent estimate's interval, moved to the corrected estimate.

    A measure with two finite bounds is shifted on the logit scale, because its variance shrinks
    near a bound, to which overfitting moves it.
    """

    name = "approximate, shifted by the optimism"
    apparent_interval: _inference.IntervalMethod
    apparent: float
    optimism: float
    scale: _inference.Scale

    def compute_limit(self, z: float) -> float:
        limit, low, high = self.apparent_interval.compute_limit(z), self.scale.low, self.scale.high
        corrected = self.apparent - self.optimism
        if math.isfinite(high - low):
            odds_ratio = (corrected - low) / (high - corrected)
            odds_ratio /= (self.apparent - low) / (high - self.apparent)
            below, above = odds_ratio * (limit - low), high - limit
            limit = low + (high - low) * below / (below + above)
        else:
            limit -= self.optimism
        if z * self.optimism < 0:
            limit -= abs(z) * _ALLOWANCE_PER_Z * self.optimism
        return min(max(limit, low), high)


def create_shifted_interval(
    apparent: _inference.Estimate, optimism: float
) -> _inference.IntervalMethod:
    """Return the interval for ``apparent - optimism``, or the reason that there is none."""
    method, scale = apparent.get_interval_method(), apparent.options.scale
    if isinstance(method, _inference.UnavailableInterval):
        return method
    if not all(scale.low < apparent.estimate - shift < scale.high for shift in (0, optimism)):
        return _inference.UnavailableInterval("the performance is at a bound of its range")
    return ShiftedInterval(method, apparent.estimate, optimism, scale)
