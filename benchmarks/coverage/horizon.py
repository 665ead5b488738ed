"""The cases for discrimination at a horizon, competing risks and dependent censoring."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy import special

import agreelib as ag
from agreelib._types import Floats
from agreelib.simulate import Cohort

from .case import Case
from .populations import Normals

MEASURES = {
    "Time-dependent AUC": (ag.time_dependent_auc, Cohort.auc),
    "Competing-risks C": (ag.ipcw_c, Cohort.concordance),
}


@dataclass(frozen=True)
class Design:
    """A `Cohort`, a horizon, and the censoring model of the analysis."""

    condition: str
    cohort: Cohort
    horizon: float
    censoring: Literal["strata", "Cox"] | None = None

    def __call__(self, normals: Normals) -> Floats:
        """Return the time, event code, risk and rival. With strata, dropout follows risk's sign."""
        cohort, z = self.cohort, normals(5)
        risk, (event, competing, dropout) = z[:, 0], -special.log_ndtr(z[:, 2:]).T
        covariate = np.sign(risk) if self.censoring == "strata" else risk
        with np.errstate(divide="ignore"):
            times = [
                dropout / (cohort.dropout * np.exp(cohort.dropout_beta * covariate)),
                event / np.exp(cohort.beta * risk),
                competing / (cohort.competing * np.exp(cohort.competing_beta * risk)),
            ]
        rival = 0.6 * risk + 0.8 * z[:, 1]
        return np.column_stack([np.min(times, axis=0), np.argmin(times, axis=0), risk, rival])

    def create_options(self, sample: Floats) -> dict[str, Any]:
        censoring = {None: None, "strata": sample[:, 2] > 0, "Cox": sample[:, 2:]}[self.censoring]
        cause = 1 if self.cohort.competing else None
        return {"horizon": self.horizon, "cause": cause, "censoring": censoring}

    def create_case(self, name: str, marker: Literal["risk", "rival"] = "risk") -> Case:
        """The case of one of ``MEASURES``. A censoring model is reported as its own measure."""
        (measure, compute_truth), column = MEASURES[name], 2 + (marker == "rival")

        def fit(s: Floats) -> ag.Estimate:
            return measure(s[:, 0], s[:, 1], risk=s[:, column], **self.create_options(s))

        truth = compute_truth(self.cohort, self.horizon, marker=marker)
        if self.censoring:
            name = f"{'IPCW C' if measure is ag.ipcw_c else name}, dependent censoring"
        sizes = (100, 300) if self.censoring else (50, 200)
        return Case(
            name, self.condition, self, fit, truth, sizes=sizes, is_null=not self.cohort.beta
        )

    def create_incidence_case(self) -> Case:
        def fit(s: Floats) -> ag.Estimate:
            return ag.cumulative_incidence(s[:, 0], s[:, 1], **self.create_options(s))

        truth = self.cohort.incidence(self.horizon)
        return Case("Cumulative incidence", self.condition, self, fit, truth, sizes=(50, 200))


def list_cases() -> Iterator[Case]:
    moderate = Design("moderate", Cohort(1, dropout=0.7, competing=0.5), 0.7)
    rare = Design("10% cases", Cohort(1, dropout=2, competing=3), 0.09)
    heavy = Design("22% followed to the horizon", Cohort(1, dropout=3, competing=0.5), 0.5)
    strong = Design("strong marker", Cohort(3, dropout=0.7, competing=0.5), 0.7)
    null = Design("unrelated", Cohort(0, dropout=0.7, competing=0.5), 0.7)
    shared = Design(
        "risk raises both hazards", replace(moderate.cohort, competing=2, competing_beta=1.2), 0.3
    )
    dependent = Cohort(1, dropout=0.8, dropout_beta=0.7)
    adjusted = [
        Design("strata", dependent, 0.5, "strata"),
        Design("Cox model", dependent, 0.5, "Cox"),
        Design("Cox model, heavy dropout", replace(dependent, dropout=2), 0.5, "Cox"),
        Design(
            "Cox model, competing events",
            replace(dependent, dropout_beta=-0.7, competing=0.5),
            0.5,
            "Cox",
        ),
    ]
    for name in MEASURES:
        designs = [moderate, rare, heavy, strong, null, shared, *adjusted]
        yield from (design.create_case(name) for design in designs)
        yield replace(moderate.create_case(name).with_clusters(1, 2, 6), sizes=(30,))
        for design in (moderate, adjusted[1]):
            first, second = design.create_case(name), design.create_case(name, "rival")
            difference = first.subtract(
                second, "Difference at a horizon", f"{first.measure}, {design.condition}"
            )
            yield replace(difference, sizes=difference.sizes[:1])
    yield from (design.create_incidence_case() for design in (moderate, rare, heavy, adjusted[1]))
