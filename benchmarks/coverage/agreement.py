"""The cases for reliability, and for agreement on categories."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import agreelib as ag

from .case import Case
from .populations import Grades, Readings, kappa

EVEN, RARE, VERY_RARE = (50, 50), (90, 10), (95, 5)
SYMMETRIC, SKEWED, FOUR = (10, 20, 40, 20, 10), (55, 22, 12, 7, 4), (40, 30, 20, 10)


def generate_alpha_cases() -> Iterator[Case]:
    def create_case(condition: str, items: Grades | Readings, k: int | None = None) -> Case:
        truth = items.alpha(k) if isinstance(items, Grades) else items.icc("consistency", True)
        fit = lambda x: ag.cronbach_alpha(x[:, :k])  # noqa: E731
        return Case("Cronbach's alpha", condition, items, fit, truth, "feldt", is_null=truth == 0)

    skewed = Grades([SKEWED] * 6, 0.7)
    likert = create_case("skewed Likert, 6 items", skewed)
    normal = create_case("normal, 4 items", Readings(4, 0.4))
    yield from (normal, likert, likert.with_clusters(1, 2, 6), normal.with_centres())
    yield create_case("unrelated items", Readings(4, 0))
    yield create_case("normal, 10 items, near 1", Readings(10, 0.8))
    yield create_case("symmetric Likert, 5 items, 5% missing", Grades([SYMMETRIC] * 5, 0.7, 0.05))
    yield create_case("yes/no, 10 items, 20% yes", Grades([(80, 20)] * 10, 0.7))
    yield create_case("t5 true scores", Readings(5, 0.5, "t5"))
    yield create_case("exponential true scores", Readings(5, 0.5, "exponential"))
    name = "Difference of alphas, ICCs or CCCs"
    yield likert.subtract(create_case("", skewed, 4), name, "alpha of 6 and 4 skewed items")
    yield likert.subtract(likert, name, "alpha, skewed Likert", size_ratio=1)
    yield normal.subtract(create_case("", Readings(4, 0.8)), name, "alpha, normal", size_ratio=3)


def encode_test_result(passes: bool) -> pd.DataFrame:
    """A check of a true model, as an interval that holds 0 when the model passes."""
    return pd.DataFrame({"estimate": 0, "low": 0, "high": 0 if passes else -1}, [""])


def generate_model_check_cases() -> Iterator[Case]:
    def fit(items: Any) -> pd.DataFrame:
        return encode_test_result(ag.parallel_model(items).goodness_of_fit.pvalue >= 0.05)

    def check_envelope(items: Any, rng: Any) -> pd.DataFrame:
        curve = ag.backward_reliability_curve(items)
        low, _, high = curve.envelope(rng=rng).loc[3]
        return encode_test_result(low <= curve.table.loc[3, "alpha"] <= high)

    for condition, items in {
        "normal, 4 items": Readings(4, 0.5),
        "normal, 10 items": Readings(10, 0.4),
        "symmetric Likert, 6 items": Grades([SYMMETRIC] * 6, 0.7),
        "skewed Likert, 6 items": Grades([SKEWED] * 6, 0.7),
    }.items():
        yield Case("Parallel model's fit test", condition, items, fit, 0, None)
        name, best = "Reliability curve's envelope", f"{condition}, best 3"
        yield Case(name, best, items, check_envelope, 0, None, sizes=(35, 300), run_divisor=4)


def _create_cohen_case(condition: str, raters: Grades, power: int = 0, other: int = 1) -> Case:
    weights = (None, "linear", "quadratic")[power]
    truth = kappa(raters.table(0, other), power)
    return Case(
        "Weighted kappa" if power else "Cohen's kappa",
        condition + (f", {weights}" if power else ""),
        raters,
        lambda x: ag.cohen_kappa(x[:, 0], x[:, other], weights=weights),
        truth,
        is_null=abs(truth) < 1e-9,
    )


def generate_two_rater_cases() -> Iterator[Case]:
    even = _create_cohen_case("prevalence 0.5", Grades([EVEN] * 2, 0.85))
    rare = _create_cohen_case("prevalence 0.1", Grades([RARE] * 2, 0.9))
    ordinal = _create_cohen_case("4 grades", Grades([FOUR] * 2, 0.9), 2)
    yield from (even, rare, even.with_clusters(1, 2, 6), rare.with_clusters(2), even.with_centres())
    yield replace(rare, condition="prevalence 0.1, near copies").with_clusters(6, within=0.9)
    yield _create_cohen_case("independent, prevalence 0.3", Grades([(70, 30)] * 2, 0))
    yield _create_cohen_case("prevalence 0.05", Grades([VERY_RARE] * 2, 0.8))
    yield _create_cohen_case("prevalence 0.3, near 1", Grades([(70, 30)] * 2, 0.995))
    yield _create_cohen_case("prevalences 0.2 and 0.4", Grades([(80, 20), (60, 40)], 0.85))
    yield _create_cohen_case("5 skewed categories", Grades([SKEWED] * 2, 0.9))
    yield from (ordinal, ordinal.with_clusters(4))
    yield _create_cohen_case("independent, 4 grades", Grades([FOUR] * 2, 0), 1)
    yield _create_cohen_case("5 skewed grades", Grades([SKEWED] * 2, 0.8), 2)
    yield _create_cohen_case("5 skewed grades", Grades([SKEWED] * 2, 0.9), 1)
    yield _create_cohen_case("3 grades, 2 of them rare", Grades([(85, 10, 5)] * 2, 0.85), 2)
    yield _create_cohen_case("41 grades", Grades([[1] * 41] * 2, 0.9), 2)
    yield _create_cohen_case("5 grades, near 1", Grades([SYMMETRIC] * 2, 0.985), 2)
    yield _create_cohen_case(
        "5 grades, near 1, 3% slips", Grades([SYMMETRIC] * 2, 0.985, slips=0.03), 2
    )

    for condition, raters in {
        "prevalence 0.3": Grades([(70, 30)] * 2, 0.85),
        "prevalence 0.1": Grades([RARE] * 2, 0.9),
        "independent": Grades([EVEN] * 2, 0),
    }.items():
        case = _create_cohen_case(condition, raters)
        yield replace(case, measure="Kappa model", fit=lambda x: ag.kappa_model(*x.T))

    name = "Difference of kappas"
    for condition, raters, power in [
        ("prevalence 0.1, equal", Grades([RARE] * 3, 0.9), 0),
        ("prevalence 0.5, unequal", Grades([EVEN] * 3, (0.97, 0.97, 0.7)), 0),
        ("quadratic, equal", Grades([FOUR] * 3, 0.9), 2),
    ]:
        paired = _create_cohen_case("", raters, power).subtract(
            _create_cohen_case("", raters, power, 2), name, condition
        )
        yield paired
    yield paired.with_clusters(1, 2, 6)
    yield even.subtract(even, name, "prevalence 0.5", size_ratio=1)
    yield rare.subtract(even, name, "prevalences 0.1 and 0.5", size_ratio=3)


def generate_category_cases() -> Iterator[Case]:
    def create_case(measure: Any, condition: str, raters: Grades, other: int = 1) -> Case:
        """For the last category, which is the rarest. A sample without it has no estimate."""
        table, last = raters.table(0, other), len(raters.margins[0]) - 1
        indicator = np.eye(2)[[0] * last + [1]]
        (_, one), (another, both) = table = indicator.T @ table @ indicator

        def fit(x: Any) -> ag.Estimate:
            if last not in (result := measure(x[:, 0], x[:, other])):
                raise ag.UndefinedError("the category does not occur")
            return result[last]

        if measure is ag.category_kappa:
            return Case("Kappa for a category", condition, raters, fit, kappa(table))
        truth = 2 * both / (2 * both + one + another)
        return Case("Specific agreement", condition, raters, fit, truth)

    for measure in (ag.specific_agreement, ag.category_kappa):
        usual = create_case(measure, "10% of 4 categories", Grades([FOUR] * 2, 0.9))
        yield from (usual, usual.with_clusters(1, 2, 6))
        yield create_case(measure, "prevalence 0.5, near 1", Grades([EVEN] * 2, 0.99))
        yield create_case(measure, "prevalences 0.2 and 0.4", Grades([(80, 20), (60, 40)], 0.7))
        raters = Grades([(70, 30)] * 3, (0.95, 0.95, 0.8))
        first, second = (create_case(measure, "", raters, other) for other in (1, 2))
        yield first.subtract(second, first.measure, "difference, prevalence 0.3")


def generate_many_rater_cases() -> Iterator[Case]:
    panels = {
        "4 raters, 4 categories": Grades([FOUR] * 4, 0.85),
        "3 raters, prevalence 0.1": Grades([RARE] * 3, 0.9),
        "6 raters, 5 skewed categories, 40% missing": Grades([SKEWED] * 6, 0.85, 0.4),
        "3 raters, near 1": Grades([(50, 30, 20)] * 3, 0.995),
        "8 raters, prevalence 0.1": Grades([RARE] * 8, 0.75),
        "4 independent raters": Grades([(1, 1, 1)] * 4, 0),
    }
    usual, rare, incomplete, high, eight, independent = panels

    def create_case(
        measure: str, condition: str, fit: Any, suffix: str = "", **options: Any
    ) -> Case:
        raters = panels[condition]
        truth = kappa(raters.table(), **{"chance": "pooled"} | options)
        fit = partial(fit, categories=range(len(raters.margins[0])))
        return Case(measure, condition + suffix, raters, fit, truth, is_null=abs(truth) < 1e-9)

    name = "Fleiss' kappa"
    yield from (create_case(name, panel, ag.fleiss_kappa) for panel in panels)
    yield create_case(
        name, incomplete, partial(ag.fleiss_kappa, weights="quadratic"), ", quadratic", power=2
    )
    yield create_case(name, usual, ag.fleiss_kappa).with_clusters(1, 2, 6)

    name = "Gwet's AC"
    yield from (
        create_case(name, x, ag.gwet_ac, chance="gwet")
        for x in (rare, incomplete, high, independent)
    )
    weighted = partial(ag.gwet_ac, weights="quadratic")
    yield create_case(name, usual, weighted, ", quadratic", chance="gwet", power=2)

    name = "Krippendorff's alpha"
    levels = {"nominal": {}, "ordinal": {"power": 2, "ranks": True}, "interval": {"power": 2}}
    for panel, level in [
        *((x, "nominal") for x in (rare, incomplete, eight, independent)),
        *((x, "ordinal") for x in (usual, high)),
        (incomplete, "interval"),
    ]:
        fit = partial(ag.krippendorff_alpha, level=level)
        yield create_case(name, panel, fit, f", {level}", **levels[level])
    for condition, x in {
        "3 normal readings, 20% missing, interval": Readings(3, 0.8, missing=0.2),
        "2 readings, exponential true values, interval": Readings(2, 0.7, "exponential"),
    }.items():
        yield Case(name, condition, x, partial(ag.krippendorff_alpha, level="interval"), x.icc(""))
    # On ranks, alpha tends to Spearman's correlation, which is known for normal readings.
    ranked, spearman = partial(ag.krippendorff_alpha, level="ordinal"), 6 / math.pi * math.asin(0.4)
    yield Case(name, "3 normal readings, ordinal", Readings(3, 0.8), ranked, spearman)


def list_cases() -> Iterator[Case]:
    for topic in (
        generate_alpha_cases,
        generate_model_check_cases,
        generate_two_rater_cases,
        generate_category_cases,
        generate_many_rater_cases,
    ):
        yield from topic()
