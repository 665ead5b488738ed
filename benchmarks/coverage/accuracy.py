"""The cases for accuracy at a threshold, for joint tests, and for comparing adjusted AUCs."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import agreelib as ag
from agreelib._types import Floats

from .agreement import encode_test_result
from .case import Case, Rows
from .populations import CaseControl

SIZES = (50, 200)
PREVALENCE = 0.1  # for the predictive values of a case–control study
POPULATIONS = {
    "0.75": CaseControl([0.75]),
    "0.9, 20% cases, SD ratio 2": CaseControl([0.9], 2, 0.2),
    "0.9, 70% cases, SD ratio ½": CaseControl([0.9], 0.5, 0.7),
}


def create_accuracy_case(
    condition: str, population: CaseControl, key: str, column: int = 1, **options: Any
) -> Case:
    """One entry of `diagnostic_accuracy`, at a specificity of 0.85."""
    Se, Sp = float(population.models[column - 1].roc(0.15)), 0.85
    pi = options.get("prevalence", population.prevalence)
    truths = {
        "sensitivity": Se,
        "specificity": Sp,
        "ppv": pi * Se / (pi * Se + (1 - pi) * (1 - Sp)),
        "npv": (1 - pi) * Sp / ((1 - pi) * Sp + pi * (1 - Se)),
        "positive_likelihood_ratio": Se / (1 - Sp),
        "negative_likelihood_ratio": (1 - Se) / Sp,
    }

    def fit(x: Floats) -> ag.Estimate:
        threshold = float(special.ndtri(Sp))
        return ag.diagnostic_accuracy(x[:, 0], x[:, column], threshold=threshold, **options)[key]

    def draw_cohort(rows: Rows) -> Floats:
        """The number of cases is random, as a sample's own predictive values require."""
        is_case = rows(1)[:, 0] < special.ndtri(pi)
        shifted = population.models[0].separation + population.case_sd * (z := rows(1)[:, 0])
        return np.column_stack([is_case, np.where(is_case, shifted, z)])

    draw: Any = draw_cohort if key in ("ppv", "npv") and not options else population
    measure = "Likelihood ratios" if "ratio" in key or options else "Se, Sp, PPV and NPV"
    label = key.replace("_", " ") + (f" at prevalence {pi}" if options else "")
    return Case(measure, f"{label}, AUC {condition}", draw, fit, truths[key], sizes=SIZES)


def generate_accuracy_cases() -> Iterator[Case]:
    for index, (condition, x) in enumerate(POPULATIONS.items()):
        keys = ["sensitivity", "ppv", "npv", "positive_likelihood_ratio"]
        cases = [create_accuracy_case(condition, x, key) for key in keys]
        cases += [create_accuracy_case(condition, x, "negative_likelihood_ratio")]
        cases += [create_accuracy_case(condition, x, "ppv", prevalence=PREVALENCE)]
        yield from cases
        if index == 0:
            for case in (cases[0], cases[3]):
                yield replace(case.with_clusters(1, 2, 6), sizes=(20, 60))
                yield case.with_centres()
    for condition, x, key in [
        ("0.95 and 0.8, 20% cases", CaseControl([0.95, 0.8], 1, 0.2), "sensitivity"),
        ("both 0.8, close markers", CaseControl([0.8, 0.8], shared=0.95), "sensitivity"),
        ("0.8 and 0.7", CaseControl([0.8, 0.7]), "sensitivity"),
        ("0.8 and 0.7", CaseControl([0.8, 0.7]), "negative_likelihood_ratio"),
    ]:
        first, second = (create_accuracy_case(condition, x, key, j) for j in (1, 2))
        yield first.subtract(second, "Difference at a threshold", first.condition)


def create_youden_case(condition: str, population: CaseControl, column: int = 1) -> Case:
    fpr = special.ndtr(np.linspace(-8, 8, 16_001))
    J = max(float((population.models[column - 1].roc(fpr) - fpr).max()), 0)

    def fit(x: Floats) -> ag.Estimate:
        return ag.youden_index(x[:, 0], x[:, column])

    truth, label = round(J, 9), f"AUC {condition}"
    return Case("Youden's index", label, population, fit, truth, sizes=SIZES, is_null=truth == 0)


def create_point_case(condition: str, population: CaseControl, u: float, column: int = 1) -> Case:
    """The sizes give the fewest controls that have an interval, and about three times as many."""

    def fit(x: Floats) -> ag.Estimate:
        return ag.sensitivity_at_specificity(x[:, 0], x[:, column], specificity=1 - u)

    n = math.ceil(math.ceil(math.log(0.025) / math.log(1 - u)) / (1 - population.prevalence))
    truth, label = float(population.models[column - 1].roc(u)), f"{1 - u:g}, AUC {condition}"
    return Case("Sensitivity at a specificity", label, population, fit, truth, sizes=(n, 3 * n))


def generate_curve_cases() -> Iterator[Case]:
    weak = {f"{area}": CaseControl([area]) for area in (0.5, 0.55, 0.6, 0.67)}
    yield from (create_youden_case(*item) for item in (POPULATIONS | weak).items())
    for u in (0.2, 0.1, 0.05):
        yield from (create_point_case(*item, u) for item in POPULATIONS.items())
    pair, name = CaseControl([0.85, 0.75]), "Difference at a threshold"
    for create_case, label in [
        (create_youden_case, "Youden's index"),
        (partial(create_point_case, u=0.1), "sensitivity at specificity 0.9"),
    ]:
        first, second = (create_case("0.85", pair, column=j) for j in (1, 2))
        yield replace(first.with_clusters(1, 2, 6), sizes=(30, 60))
        yield first.subtract(second, name, f"{label}, AUC 0.85 and 0.75")

    for condition, x in POPULATIONS.items():
        for start, end in [(0.05, 0.2), (0.2, 0.4)]:

            def fit(x: Floats, start: float = start, end: float = end) -> ag.Estimate:
                return ag.partial_auc(x[:, 0], x[:, 1], min_fpr=start, max_fpr=end)

            truth = x.models[0].partial_auc(end) - x.models[0].partial_auc(start)
            label = f"{condition}, {start} to {end}"
            yield Case("Partial AUC, two bounds", label, x, fit, truth, sizes=SIZES, run_divisor=2)


def generate_joint_cases() -> Iterator[Case]:
    """A sample "covers" if the test accepts the true hypothesis that all are equal."""

    def compute_sensitivity(status: Floats, marker: Floats) -> ag.Estimate:
        return ag.diagnostic_accuracy(status, marker, threshold=0.5)["sensitivity"]

    def fit(sample: tuple[list[Floats], Any], measure: Any) -> pd.DataFrame:
        tables, clusters = sample
        estimates = [measure(x[:, 0], marker) for x in tables for marker in x.T[1:]]
        result: Any = ag.compare(*estimates, paired=len(tables) == 1)
        result = result if clusters is None else result.clustered(clusters)
        return encode_test_result(not result.test().pvalue < 0.05)

    def draw(rows: Rows, x: CaseControl, ratios: Any = (1,), pattern: Any = None) -> Any:
        clusters = pattern and np.arange(rows.n).repeat(np.resize(pattern, rows.n))
        n = len(clusters) if pattern else rows.n
        return [x(Rows(n * ratio, rows.rng, clusters)) for ratio in ratios], clusters

    three = CaseControl([0.75] * 3)
    designs: list[tuple[str, CaseControl, dict[str, Any], Any]] = [
        ("3 AUCs of 0.75", three, {}, ag.auc),
        ("5 AUCs of 0.8, 20% cases", CaseControl([0.8] * 5, 2, 0.2), {}, ag.auc),
        ("3 sensitivities", three, {}, compute_sensitivity),
        ("3 AUCs of 0.75; clusters of 1–6", three, {"pattern": (1, 2, 6)}, ag.auc),
        ("3 AUCs of 0.75; clusters of 5–55", three, {"pattern": (5, 8, 12, 20, 55)}, ag.auc),
        ("4 AUCs of 0.9; unpaired 1:4", CaseControl([0.9]), {"ratios": (1, 1, 2, 4)}, ag.auc),
        ("3 AUCs of 0.75; unpaired", CaseControl([0.75]), {"ratios": (1, 1, 1)}, ag.auc),
    ]
    for condition, x, design, measure in designs:
        sizes = (10, 30) if "pattern" in design else SIZES
        draw_tables, fit_tables = partial(draw, x=x, **design), partial(fit, measure=measure)
        yield Case("Joint test", condition, draw_tables, fit_tables, 0, None, sizes, run_divisor=2)


def draw_two_markers(
    rows: Rows,
    cases: int = 1,
    controls: int = 1,
    *,
    shift: float = 0,
    level_count: int = 1,
    age_effect: float = 1,
    log_sd_slope: float = 0,
    visits: int = 1,
    is_skewed: bool = False,
) -> pd.DataFrame:
    """Markers with separations 1.2 and 0.8, in n groups. Age is confounded with disease."""
    person = np.arange(rows.n * (cases + controls)).repeat(visits)
    centre, disease = person // (cases + controls), person % (cases + controls) < cases
    z = Rows(len(person), rows.rng, person if visits > 1 else None)(4)
    age, level = z[:, 0] + 0.7 * disease, centre % level_count
    errors = 0.8 * z[:, 1:2] + 0.6 * z[:, 2:] + np.outer(disease, [1.2, 0.8])
    errors = np.exp(errors / 2) if is_skewed else errors
    mean = np.outer(age_effect * age + level, [1, -0.5]) + shift * rows(2)[centre]
    first, second = (mean + errors * np.exp(log_sd_slope * age)[:, None]).T
    columns = {"disease": disease, "centre": centre, "person": person, "age": age}
    return pd.DataFrame(columns | {"level": pd.Categorical(level), "a": first, "b": second})


def generate_adjusted_cases() -> Iterator[Case]:
    """Here n is the number of cases or, with by=, of centres."""
    areas = special.ndtr(np.array([1.2, 0.8]) / math.sqrt(2))
    age, by = {"adjust": ["age"]}, {"by": "centre"}
    centres = {"shift": 1, "age_effect": 0}
    designs: list[tuple[str, dict[str, Any], dict[str, Any], tuple[int, ...]]] = [
        ("mean", {}, age, (30, 150)),
        ("mean, skewed errors", {"is_skewed": True}, age, (60,)),
        ("mean and SD", {"log_sd_slope": 0.3}, age | {"scale": ["age"]}, (60,)),
        ("mean, 8 levels", {"level_count": 8}, {"adjust": ["age", "level"]}, (80,)),
        ("mean; clusters of 3", {"visits": 3}, age | {"cluster": "person"}, (30,)),
        ("matched pairs", centres, by, (30,)),
        ("centres of 3 + 3", centres | {"cases": 3, "controls": 3}, by, (15,)),
        ("centres of 15 + 15, mean", {"shift": 1, "cases": 15, "controls": 15}, by | age, (4,)),
    ]

    def fit(data: pd.DataFrame, marker: str, **options: Any) -> ag.Estimate:
        return ag.adjusted_roc(data, status="disease", marker=marker, n_resamples=0, **options).auc

    for index, (condition, design, options, sizes) in enumerate(designs):
        first, second = (
            Case("", "", partial(draw_two_markers, **design), partial(fit, marker=x, **options), y)
            for x, y in zip("ab", areas, strict=True)
        )
        for size_ratio in (0, 2) if index in (0, 6) else (0,):
            case = first.subtract(second, "Difference of adjusted AUCs", condition, size_ratio)
            yield replace(case, sizes=sizes[: 1 if size_ratio else 2], run_divisor=2)


def list_cases() -> Iterator[Case]:
    yield from generate_accuracy_cases()
    yield from generate_curve_cases()
    yield from generate_joint_cases()
    yield from generate_adjusted_cases()
