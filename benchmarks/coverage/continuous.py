"""The cases for agreement on a continuous scale."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy import special

import agreelib as ag
from agreelib._types import Floats

from .case import Case
from .populations import Normals, Readings


@dataclass(frozen=True)
class ReplicatedReadings:
    """Tables x = bias + slope × true value + error and y = true value + error."""

    replicate_count: int
    error_sd: tuple[float, float] = (0.4, 0.4)
    slope: float = 1.0
    bias: float = 0.3
    change_sd: float = 0.0  # of the true value between occasions; its SD between subjects is 1
    missing: float = 0.0

    def __call__(self, normals: Normals) -> tuple[Floats, Floats]:
        m = self.replicate_count
        true_values = normals(1) + self.change_sd * normals(m)
        x = self.bias + self.slope * true_values + self.error_sd[0] * normals(m)
        y = true_values + self.error_sd[1] * normals(m)
        for table in (x, y):
            table[special.ndtr(normals(m)) < self.missing] = np.nan
        return x, y

    @property
    def proportional_bias(self) -> float:
        return 2 * (self.slope - 1) / (self.slope + 1)


def create_icc_case(
    condition: str, x: Readings, model: str, average: bool = False, raters: Any = None
) -> Case:
    return Case(
        f"ICC, {raters} raters" if raters else "ICC, one-way and consistency",
        ("" if raters else f"{model}, ") + "average, " * average + condition,
        x,
        partial(ag.icc, model=model, average=average, raters=raters),
        x.icc(model, average),
        "f",
        is_null=x.reliability == 0,
    )


def generate_icc_cases() -> Iterator[Case]:
    create_case = create_icc_case
    normal = create_case("3 raters", Readings(3, 0.7), "consistency")
    yield from (normal, normal.with_clusters(1, 2, 6))
    yield create_case("2 raters, near 1", Readings(2, 0.97), "oneway")
    yield create_case("unrelated, 3 raters", Readings(3, 0), "oneway")
    yield create_case("4 raters, 30% missing", Readings(4, 0.6, missing=0.3), "oneway")
    yield create_case("4 raters, 30% missing", Readings(4, 0.6, missing=0.3), "oneway", True)
    yield create_case("t5 errors", Readings(2, 0.8, errors="t5"), "oneway")
    yield create_case("exponential true values", Readings(3, 0.7, "exponential"), "consistency")
    other = create_case("", Readings(3, 0.9), "consistency")
    yield normal.subtract(other, "Difference of alphas, ICCs or CCCs", "ICC, normal", size_ratio=1)


def compare_rater_subsets(case: Case, first: list[int], second: list[int], condition: str) -> Case:
    """The paired difference of two ICCs whose columns have the same true ICC."""
    a, b = (replace(case, fit=lambda x, j=j: case.fit(x[:, j])) for j in (first, second))
    return a.subtract(b, "Difference of agreement ICCs", condition)


def generate_fixed_rater_cases() -> Iterator[Case]:
    create_case = partial(create_icc_case, model="agreement", raters="fixed")
    three_raters = create_case("3 raters who differ", Readings(3, 0.9, offsets=(0, 0.3, 0.7)))
    yield from (three_raters, three_raters.with_clusters(1, 2, 6))
    yield create_case("3 raters alike", Readings(3, 0.7))
    yield create_case("2 raters who differ", Readings(2, 0.8, offsets=(0, 0.3)))
    yield create_case("2 raters far apart", Readings(2, 0.8, offsets=(0, 2.7)))
    yield create_case("2 raters, t5 errors", Readings(2, 0.9, errors="t5", offsets=(0, 0.1)))
    yield create_case("unrelated, 3 raters", Readings(3, 0, offsets=(0, 0.5, 1)))
    yield create_case("5 raters", Readings(5, 0.6, offsets=(0, 0, 0.3, 0.6, 1)), average=True)
    other = create_case("", Readings(3, 0.7))
    yield three_raters.subtract(
        other, "Difference of agreement ICCs", "3 fixed raters", size_ratio=1
    )
    six_raters = create_case("", Readings(6, 0.8, offsets=(0, 0.3, 0.7) * 2))
    yield compare_rater_subsets(six_raters, [0, 1, 2], [3, 4, 5], "3 fixed raters")


def generate_random_rater_cases() -> Iterator[Case]:
    create_case = partial(create_icc_case, model="agreement", raters="random")
    for k, ratio in [(2, 0.2), (2, 1), (3, 0.2), (3, 1), (6, 1), (12, 1)]:
        condition = f"{k} raters, variance {ratio:g} of the error's"
        yield (normal := create_case(condition, Readings(k, 0.8, rater_variance_ratio=ratio)))
        if k > 2 and ratio == 1:
            yield normal.with_clusters(1, 2, 6)
            yield normal.subtract(normal, "Difference of agreement ICCs", f"{k} random raters", 1)
    yield create_case("3 raters alike", Readings(3, 0.7))
    yield create_case("unrelated, 3 raters", Readings(3, 0, rater_variance_ratio=0.2))
    yield create_case("4 raters", Readings(4, 0.6, rater_variance_ratio=0.5), average=True)
    yield create_case("6 raters, t5 errors", Readings(6, 0.8, errors="t5", rater_variance_ratio=1))
    twenty_raters = create_case("", Readings(20, 0.8, rater_variance_ratio=1))
    for k in (3, 10):
        first, second = list(range(k)), list(range(k, 2 * k))
        yield compare_rater_subsets(twenty_raters, first, second, f"{k} random raters each")


def generate_replicate_cases() -> Iterator[Case]:
    truth = ag.simulate.Methods(shift=0.3, noise=0.4)
    measures: list[tuple[str, Any, float, str]] = [
        (
            "Limits of agreement",
            lambda x, y, linked: ag.bland_altman(x, y, linked=linked).lower,
            truth.limits()[0],
            "bland-altman",
        ),
        ("Mean squared deviation", ag.mean_squared_deviation, truth.msd, "normal"),
        (
            "Total deviation index",
            ag.total_deviation_index,
            truth.total_deviation_index(),
            "normal",
        ),
        (
            "Coverage probability",
            partial(ag.coverage_probability, tolerance=1),
            truth.coverage_probability(1),
            "normal",
        ),
    ]
    designs = [
        ("3 paired replicates", ReplicatedReadings(3, change_sd=0.6), None),
        (
            "3 paired replicates, 20% missing",
            ReplicatedReadings(3, change_sd=0.6, missing=0.2),
            None,
        ),
        ("3 unpaired replicates, 20% missing", ReplicatedReadings(3, missing=0.2), None),
        ("3 unpaired replicates, by name", ReplicatedReadings(3, missing=0.2), False),
    ]
    for (measure, fit, value, named_method), (condition, population, design) in product(
        measures, designs
    ):
        fit_tables = lambda xy, fit=fit, design=design: fit(*xy, linked=design)  # noqa: E731
        yield Case(measure, condition, population, fit_tables, value, named_method)


def create_slope_case(condition: str, population: ReplicatedReadings) -> Case:
    design = "single readings" if population.replicate_count == 1 else "replicates"
    return Case(
        f"Proportional bias, {design}",
        condition,
        population,
        lambda xy: ag.bland_altman(*xy).proportional_bias,
        population.proportional_bias,
        "ols",
        is_null=population.slope == 1,
    )


def generate_proportional_bias_cases() -> Iterator[Case]:
    for m in (1, 2):
        equal, unequal = ReplicatedReadings(m, (0.3, 0.3)), ReplicatedReadings(m, (0.1, 0.5))
        yield create_slope_case("equal noise", equal)
        yield create_slope_case("equal noise, ratio 1.2", replace(equal, slope=1.2))
        yield create_slope_case("unequal noise, ratio 1.2", replace(unequal, slope=1.2))
        yield create_slope_case("exact reference", replace(equal, error_sd=(0.5, 0)))
        yield (case := create_slope_case("unequal noise", unequal))
        yield case.with_clusters(1, 2, 6)
        swapped = replace(case, fit=lambda xy, case=case: case.fit(xy[::-1]))
        yield case.subtract(swapped, case.measure, "difference, opposite noise", size_ratio=1)
    changing = ReplicatedReadings(3, (0.1, 0.5), 1.2, change_sd=0.6, missing=0.2)
    yield create_slope_case("ratio 1.2, changing true values, 20% missing", changing)


def generate_two_method_cases() -> Iterator[Case]:
    methods = {
        "normal": Readings(2, 0.8),
        "normal, biased": Readings(2, 0.9, offsets=(0.4, 0), slopes=(1.15, 1)),
        "t5 errors": Readings(2, 0.8, errors="t5", offsets=(0.2, 0)),
        "exponential errors": Readings(2, 0.8, errors="exponential"),
        "skewed differences": Readings(2, 0.9, "exponential", slopes=(1.5, 1)),
    }
    fits = {
        "bias": ("Bias", lambda x, y: ag.bland_altman(x, y).bias, "wald"),
        "upper": ("Limits of agreement", lambda x, y: ag.bland_altman(x, y).upper, "bland-altman"),
        "ccc": ("Lin's CCC", ag.lin_ccc, "lin"),
        "msd": ("Mean squared deviation", ag.mean_squared_deviation, "normal"),
        "tdi": ("Total deviation index", ag.total_deviation_index, "normal"),
        "cp": ("Coverage probability", partial(ag.coverage_probability, tolerance=1), "normal"),
        "lower": ("Limits of agreement", lambda x, y: ag.bland_altman(x, y).lower, "bland-altman"),
    }

    def create_case(key: str, condition: str, x: Readings, other: int = 1) -> Case:
        measure, fit, named_method = fits[key]
        truth = x.compute_agreement(other)[key]
        label = f"{key}, {condition}" if key in ("lower", "upper") else condition
        fit_columns = lambda s: fit(s[:, 0], s[:, other])  # noqa: E731
        return Case(measure, label, x, fit_columns, truth, named_method, is_null=truth == 0)

    for key in list(fits)[:-1]:
        yield from (create_case(key, *method) for method in methods.items())
        yield create_case(key, "normal", methods["normal"]).with_clusters(1, 2, 6)
    yield from (
        create_case(key, "normal", methods["normal"]).with_centres() for key in ("bias", "ccc")
    )
    yield create_case("lower", "skewed differences", methods["skewed differences"])
    yield create_case("cp", "normal, near 1", Readings(2, 0.93))
    yield create_case("ccc", "normal, near 1", Readings(2, 0.99))
    yield create_case("ccc", "unrelated", Readings(2, 0))
    yield create_case("ccc", "exponential true values", Readings(2, 0.7, "exponential"))

    for condition, x in {
        "normal, equal": Readings(3, 0.8),
        "t5 errors, unequal": Readings(3, 0.9, errors="t5", offsets=(0, 0, 0.5)),
    }.items():
        name = "Difference of alphas, ICCs or CCCs"
        yield create_case("ccc", "", x).subtract(
            create_case("ccc", "", x, 2), name, f"CCC, {condition}"
        )
        for key in ("upper", "msd", "tdi", "cp"):
            name = "Difference of limits, MSDs, TDIs or CPs"
            yield create_case(key, "", x).subtract(
                create_case(key, "", x, 2), name, f"{key}, {condition}"
            )
    for key in ("upper", "msd", "tdi", "cp"):
        first, second = (create_case(key, "", methods[x]) for x in ("normal", "normal, biased"))
        yield first.subtract(second, name, f"{key}, normal", size_ratio=3)


def list_cases() -> Iterator[Case]:
    yield from generate_icc_cases()
    yield from generate_fixed_rater_cases()
    yield from generate_random_rater_cases()
    yield from generate_two_method_cases()
    yield from generate_replicate_cases()
    yield from generate_proportional_bias_cases()
