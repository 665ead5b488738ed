"""Convert an estimate for log x - log y to one for x/y."""

import math
from dataclasses import dataclass

from .. import _inference
from .._inference import Estimate, IntervalMethod, UnavailableInterval


class ExponentialInterval(IntervalMethod):
    """The exponential of an interval for a logarithm."""

    def __init__(self, method: IntervalMethod) -> None:
        self.method, self.name = method, f"{method.name} on logarithms"

    def compute_limit(self, z: float) -> float:
        return _exponentiate(self.method.compute_limit(z))


@dataclass(frozen=True, eq=False)
class _ExponentialRule:
    logarithm: Estimate

    def __call__(self, result: Estimate) -> IntervalMethod:
        method = self.logarithm.with_clusters(result.uncertainty.clusters).get_interval_method()
        return method if isinstance(method, UnavailableInterval) else ExponentialInterval(method)


def exponentiate_estimate(logarithm: Estimate, description: str) -> Estimate:
    """Return exp(``logarithm``), with the exponential of each of its intervals."""
    value, options = _exponentiate(logarithm.estimate), logarithm.options
    options = _inference.InferenceOptions(
        scale=_inference.LogScale(low=0),
        null=None if options.null is None else math.exp(options.null),
        interval=_ExponentialRule(logarithm),
        named_intervals={
            name: ExponentialInterval(logarithm.get_interval_method(name))
            for name in options.named_intervals
        },
        prefers_mover=True,
    )
    influence = value * logarithm.uncertainty.require_influence("a ratio")
    return _inference.create_estimate(
        value, influence, logarithm.rows, options, description=description
    )


def _exponentiate(value: float) -> float:
    return math.inf if value > 709 else math.exp(value)
