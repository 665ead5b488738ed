"""The cases for the regressions of one method on another, and for limits that are not constant."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

import agreelib as ag
from agreelib._types import Floats

from .case import Case
from .populations import Normals

SIZES = (30, 100)
Z = 1.959963984540054


@dataclass(frozen=True)
class Assays:
    """y = 0.5 + slope × x for true values near 10. The error variances are in the ratio 1:slope."""

    slope: float = 1.1
    is_skewed: bool = False  # lognormal true values, with errors proportional to them
    outliers: float = 0.0  # the proportion of errors that are 6 times as large
    step: float = 0.0  # of rounding; the error SD of x is 0.5

    def __call__(self, normals: Normals) -> tuple[Floats, Floats]:
        z = normals(1)[:, 0]
        theta = 10 * np.exp(0.5 * z) if self.is_skewed else 10 + 3 * z
        errors = 0.5 * normals(2) * np.where(special.ndtr(normals(2)) < self.outliers, 6, 1)
        errors = errors.T * (theta / 10 if self.is_skewed else 1)
        readings = np.array([theta, 0.5 + self.slope * theta])
        readings += errors * [[1], [math.sqrt(self.slope)]]
        x, y = np.rint(readings / self.step) * self.step if self.step else readings
        return x, y


def generate_regression_cases(name: str, fit: Callable[..., Any], baseline: str) -> Iterator[Case]:
    def create_case(condition: str, population: Assays, level: float | None = None) -> Case:
        def estimate(xy: tuple[Floats, Floats]) -> ag.Estimate:
            result = fit(*xy, population.slope)
            return result["slope"] if level is None else result.predict_bias(level)

        if level is None:
            truth = population.slope
            return Case(f"{name} slope", condition, population, estimate, truth, baseline, SIZES)
        truth, label = 0.5 + (population.slope - 1) * level, f"at {level:g}, {condition}"
        return Case(f"{name} bias at a level", label, population, estimate, truth, sizes=SIZES)

    populations = {
        "normal": Assays(),
        "skewed, proportional errors": Assays(is_skewed=True),
        "5% outliers": Assays(outliers=0.05),
        "step of 2 error SDs": Assays(1.05, step=1),
    }
    for condition, population in populations.items():
        yield from (create_case(condition, population, level) for level in (None, 10))
    yield create_case("skewed, proportional errors", Assays(is_skewed=True), 0)
    yield create_case("step of 2 error SDs", Assays(1.05, step=1), 0)
    if name == "Passing–Bablok":
        yield create_case("step of 1 error SD", Assays(1.02, step=0.5))
        yield create_case("step of 0.2 error SDs", Assays(1.02, step=0.1))
        yield create_case("step of 1 error SD, 5% outliers", Assays(1.02, outliers=0.05, step=0.5))
    slope = create_case("normal", Assays())
    yield replace(slope.with_clusters(1, 2, 6), sizes=(30,))
    yield replace(create_case("normal", Assays(), 10).with_clusters(1, 2, 6), sizes=(30,))

    def draw_two_methods(normals: Normals) -> tuple[Floats, ...]:
        return tuple((10 + 3 * normals(1) + 0.5 * normals(3)).T)

    first, second = (
        replace(slope, draw=draw_two_methods, fit=lambda s, j=j: fit(s[0], s[j], 1)["slope"])
        for j in (1, 2)
    )
    yield replace(first.subtract(second, slope.measure, "difference"), sizes=(30,))


def generate_ratio_cases() -> Iterator[Case]:
    def draw(normals: Normals) -> tuple[Floats, Floats]:
        x, y = np.exp(normals(1) + 0.2 * normals(2)).T
        return 1.1 * x, y

    for key, multiplier, baseline in (("bias", 0, "wald"), ("upper", Z, "bland-altman")):
        truth = 1.1 * math.exp(multiplier * 0.2 * math.sqrt(2))
        fit = partial(lambda xy, key: ag.bland_altman(*xy, ratio=True)[key], key=key)
        case = Case("Ratio limits of agreement", key, draw, fit, truth, baseline, SIZES)
        yield case
    yield replace(case.with_clusters(1, 2, 6), sizes=(30,))
    yield replace(case.subtract(case, case.measure, "upper, difference", 1), sizes=(30,))


def generate_regression_limit_cases() -> Iterator[Case]:
    """The difference has mean 0.05m and SD 0.3 + 0.05m, at a mean m near 10."""

    def create_case(key: str, mean: float, is_skewed: bool) -> Case:
        def draw(normals: Normals) -> tuple[Floats, Floats]:
            z, error = normals(2).T
            m = 10 * np.exp(0.5 * z) if is_skewed else 2 + 16 * special.ndtr(z)
            d = 0.05 * m + (0.3 + 0.05 * m) * error
            return m + d / 2, m - d / 2

        def fit(xy: tuple[Floats, Floats]) -> ag.Estimate:
            result = ag.bland_altman_regression(*xy)
            return result[key] if key in result else result.predict_limits(mean)[key]

        multiplier = {"bias": 0, "upper": Z, "lower": -Z}.get(key)
        truth = 0.05 if multiplier is None else 0.05 * mean + multiplier * (0.3 + 0.05 * mean)
        label = key if multiplier is None else f"{key} at {mean:g}"
        condition = f"{label}, {'skewed' if is_skewed else 'uniform'} means"
        return Case("Regression limits of agreement", condition, draw, fit, truth, "normal", SIZES)

    yield from (create_case("upper", mean, False) for mean in (4, 10, 17))
    yield from (create_case(key, 20, True) for key in ("lower", "bias", "sd_slope"))
    yield replace(create_case("upper", 10, False).with_clusters(1, 2, 6), sizes=(30,))


def list_cases() -> Iterator[Case]:
    yield from generate_regression_cases(
        "Deming",
        lambda x, y, slope: ag.deming_regression(x, y, error_variance_ratio=1 / slope),
        "jackknife",
    )
    yield from generate_regression_cases(
        "Passing–Bablok", lambda x, y, _: ag.passing_bablok_regression(x, y), "passing-bablok"
    )
    yield from generate_ratio_cases()
    yield from generate_regression_limit_cases()
