"""Fixed and random raters: the two designs of inference about absolute agreement."""

import math

from .. import _validation
from .._inference import Estimate

RATER_DESIGNS = {"fixed": "these raters only", "random": "the raters' population"}
FIXED_CAVEAT = "The raters are fixed: inference does not allow for the sampling of raters."


def resolve_rater_design(raters: str | None, rater_count: float) -> str:
    """By default two raters are fixed, and more are random."""
    _validation.validate_choice("raters", raters, (None, *RATER_DESIGNS))
    return raters or ("fixed" if rater_count == 2 else "random")


def format_rater_intervals(result: Estimate) -> dict[str, str]:
    """Return the fields of the display that give the interval under each design."""
    if "fixed-raters" not in result.options.named_intervals or math.isnan(result.low):
        return {}
    return {
        f"raters={design!r}": f"{result.format_limits(method=f'{design}-raters')}, for {scope}"
        for design, scope in RATER_DESIGNS.items()
    }
