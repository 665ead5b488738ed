"""The cases for alpha on incomplete rows, omega and the Rasch model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special

import agreelib as ag
from agreelib._types import Floats

from .agreement import SKEWED, SYMMETRIC
from .case import Case
from .populations import Grades, Normals, Readings

SIZES = (35, 200)


@dataclass(frozen=True)
class RaschItems:
    """Yes/no items with evenly spaced difficulties, and abilities of SD 1.5."""

    k: int
    is_skewed: bool = False
    missing: float = 0.0

    @property
    def difficulties(self) -> Floats:
        return np.linspace(-1.5, 1.5, self.k)

    def __call__(self, normals: Normals) -> Floats:
        p = self._compute_probabilities(normals(1))
        responses = special.ndtr(normals(self.k)) < p
        return np.where(special.ndtr(normals(self.k)) < self.missing, np.nan, responses)

    def compute_separation(self) -> float:
        """The probability limit of the separation reliability, for complete rows."""
        z, weights = np.polynomial.hermite_e.hermegauss(61)
        distribution = np.zeros(self.k + 1)
        for weight, row in zip(weights, self._compute_probabilities(z[:, None]), strict=True):
            distribution += weight * np.poly(-row / (1 - row)) * np.prod(1 - row)

        def compute_residual(theta: float, score: int) -> float:
            return special.expit(theta - self.difficulties).sum() - score

        theta = [optimize.brentq(compute_residual, -20, 20, (r,)) for r in range(1, self.k)]
        p, weights = special.expit(np.subtract.outer(theta, self.difficulties)), distribution[1:-1]
        error_variance = np.average(1 / (p * (1 - p)).sum(axis=1), weights=weights)
        return 1 - error_variance / float(np.cov(theta, aweights=weights, ddof=0))

    def _compute_probabilities(self, z: Floats) -> Floats:
        theta = 1.5 * (-special.log_ndtr(-z) - 1 if self.is_skewed else z)
        return special.expit(np.minimum(theta, 15) - self.difficulties)


def draw_missing_at_random(normals: Normals) -> Floats:
    """Five parallel items, of which the last three are more often missing if the first is high."""
    items = Readings(5, 0.5)(normals)
    items[:, 2:][items[:, :1] + normals(3) > 1] = np.nan
    return items


def generate_alpha_cases() -> Iterator[Case]:
    def create_case(condition: str, draw: Any, truth: float, sizes: Any = SIZES) -> Case:
        name = "Cronbach's alpha, incomplete rows"
        return Case(name, condition, draw, ag.cronbach_alpha, truth, sizes=sizes, run_divisor=2)

    skewed = Grades([SKEWED] * 6, 0.7, 0.1)
    likert = create_case("skewed Likert, 6 items, 10% missing", skewed, skewed.alpha())
    yield from (likert, replace(likert.with_clusters(1, 2, 6), sizes=(35,)))
    yield create_case("normal, 5 items, missing at random", draw_missing_at_random, 5 / 6)
    many = Readings(10, 0.3, missing=0.15)
    yield create_case("normal, 10 items, 15% missing", many, 3 / 3.7, [30])
    longer = create_case("", draw_missing_at_random, 5 / 6, [100])
    shorter = replace(longer, fit=lambda x: ag.cronbach_alpha(x[:, :3]), truth=3 / 4)
    difference = longer.subtract(shorter, longer.measure, "5 and 3 items, missing at random")
    yield replace(difference, run_divisor=2)


def generate_omega_cases() -> Iterator[Case]:
    def create_case(condition: str, items: Grades | Readings, k: int | None = None) -> Case:
        if isinstance(items, Grades):
            truth = items.alpha()  # exchangeable items have omega = alpha
        else:
            true_variance = items.reliability * np.sum(items.slopes[:k]) ** 2
            truth = true_variance / (true_variance + (k or items.k) * (1 - items.reliability))
        fit = lambda x: ag.mcdonald_omega(x[:, :k])  # noqa: E731
        return Case("McDonald's omega", condition, items, fit, truth, sizes=SIZES)

    items = Readings(6, 0.4, slopes=(1.6, 1.3, 1, 1, 0.7, 0.4))
    normal = create_case("normal, 6 unequal loadings", items)
    yield from (normal, replace(normal.with_clusters(1, 2, 6), sizes=(35,)))
    yield create_case("normal, 3 items", items, 3)
    yield create_case("exponential true scores", replace(items, true_values="exponential"))
    yield create_case("skewed Likert, 6 items", Grades([SKEWED] * 6, 0.7))
    incomplete = create_case("Likert, 5 items, 10% missing", Grades([SYMMETRIC] * 5, 0.7, 0.1))
    yield replace(incomplete, run_divisor=2)
    difference = normal.subtract(create_case("", items, 3), normal.measure, "6 and 3 items")
    yield replace(difference, run_divisor=2)


def generate_rasch_cases() -> Iterator[Case]:
    def create_case(condition: str, items: RaschItems) -> Case:
        fit = lambda x: ag.rasch_model(x)[0]  # noqa: E731
        return Case("Rasch difficulty", condition, items, fit, -1.5, sizes=SIZES, run_divisor=2)

    def create_separation_case(condition: str, items: RaschItems) -> Case:
        return replace(
            create_case(condition, items),
            measure="Person separation reliability",
            fit=lambda x: ag.rasch_model(x).person_separation_reliability,
            truth=items.compute_separation(),
        )

    def check_fit(items: Floats) -> pd.DataFrame:
        passes = ag.rasch_model(items).test_goodness_of_fit().pvalue >= 0.05
        return pd.DataFrame({"estimate": 0, "low": 0, "high": 0 if passes else -1}, [""])

    for create in (create_case, create_separation_case):
        normal = create("10 items", RaschItems(10))
        yield from (normal, replace(normal.with_clusters(1, 2, 6), sizes=(35,)))
        yield create("6 items, skewed abilities", RaschItems(6, is_skewed=True))
    incomplete = create_case("10 items, 20% missing", RaschItems(10, missing=0.2))
    difference = incomplete.subtract(incomplete, incomplete.measure, "20% missing", size_ratio=1)
    yield from (incomplete, replace(difference, sizes=(100,), run_divisor=2))
    yield Case(
        "Andersen's test", "10 items", RaschItems(10), check_fit, 0, None, (100, 300), run_divisor=2
    )


def list_cases() -> list[Case]:
    return [*generate_alpha_cases(), *generate_omega_cases(), *generate_rasch_cases()]
