"""The cases for variance components, measurement error, and ICCs of incomplete tables."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import agreelib as ag
from agreelib._types import Floats

from .case import Case

SIZES = (30, 100)


@dataclass(frozen=True)
class CrossedReadings:
    """Subjects × raters × replicates. Fixed raters have evenly spaced effects of that variance."""

    k: int
    variances: tuple[float, float, float, float] = (4, 0.5, 0, 1)
    raters: str = "random"
    replicates: int = 1
    missing: float = 0.0
    skewed: bool = False  # every term but the raters' is gamma with shape 4, so skewness 1
    depends_on_first: bool = False  # readings are lost only after a first reading above 0

    def __call__(self, rows: Any) -> Floats:
        k, m, sds = self.k, self.replicates, np.sqrt(self.variances)

        def draw_term(*shape: int) -> Floats:
            z = rows(math.prod(shape)).reshape(-1, *shape)
            return (special.gammaincinv(4, special.ndtr(z)) - 4) / 2 if self.skewed else z

        effects = (np.arange(k) - (k - 1) / 2) / np.arange(k).std(ddof=1)
        if self.raters == "random":
            effects = rows.rng.standard_normal(k)
        x = sds[0] * draw_term(1, 1) + sds[1] * effects[:, None]
        x = x + sds[2] * draw_term(k, 1) + sds[3] * draw_term(k, m)
        is_lost = rows.rng.random(x.shape) < self.missing
        if self.depends_on_first:
            is_lost &= (x[:, :1, :1] > 0) & (np.arange(k) > 0)[:, None]
        x[is_lost] = np.nan
        return x if m > 1 else x[:, :, 0]


def create_icc_case(condition: str, x: CrossedReadings, model: str, average: bool = False) -> Case:
    subject, rater, _, error = x.variances
    error = (error + rater * (model == "agreement")) / (x.k if average else 1)
    return Case(
        "Incomplete ICC, " + (f"{x.raters} raters" if model == "agreement" else model),
        f"{x.k} raters, {condition}",
        x,
        partial(ag.icc, model=model, average=average, raters=x.raters),
        subject / (subject + error),
        "f",
        SIZES,
        is_null=subject == 0,
        run_divisor=2,
    )


def generate_icc_cases() -> Iterator[Case]:
    designs = [("consistency", "random"), ("agreement", "fixed"), ("agreement", "random")]
    for model, raters in designs:
        x = CrossedReadings(4, raters=raters, missing=0.25)
        yield (normal := create_icc_case("25% missing", x, model))
        yield create_icc_case("25% missing, skewed", replace(x, skewed=True), model)
        yield replace(normal.with_clusters(1, 2, 6), sizes=(30,))
        if model == "consistency":
            dependent = replace(x, missing=0.6, depends_on_first=True)
            yield create_icc_case("missing after a high first rating", dependent, model)
            unrelated = replace(x, variances=(0, 0.5, 0, 1))
            yield replace(create_icc_case("unrelated", unrelated, model), sizes=(30,))
            first, other = (replace(normal, fit=partial(fit_subset, j=j)) for j in (0, 1))
            first = replace(first, draw=replace(x, k=6), sizes=(30,))
            yield first.subtract(other, normal.measure, "difference, 3 raters each")
        else:
            sparse = replace(x, k=10, missing=0.7)
            yield replace(create_icc_case("70% missing, average", sparse, model, True), sizes=(60,))


def fit_subset(table: Floats, j: int) -> ag.Estimate:
    """The consistency ICC of alternate columns, on the rows in which both halves have a rating."""
    is_present = ~np.isnan(table)
    is_shared = is_present[:, ::2].any(axis=1) & is_present[:, 1::2].any(axis=1)
    return ag.icc(table[is_shared, j::2], model="consistency")


def fit_components(x: Floats, raters: Any) -> Any:
    subjects, columns, _ = np.indices(x.shape).reshape(3, -1)
    data = pd.DataFrame({"y": x.ravel(), "s": subjects, "r": columns})
    return ag.variance_components(data, value="y", subject="s", rater="r", raters=raters)


def generate_component_cases() -> Iterator[Case]:
    for raters, k in [("fixed", 2), ("random", 4)]:
        x = CrossedReadings(k, (4, 0.5, 0.5, 1), raters, replicates=2)
        conditions = {
            "normal": (x, SIZES),
            "skewed, 20% missing": (replace(x, skewed=True, missing=0.2), SIZES),
            "no interaction": (replace(x, variances=(4, 0.5, 0, 1)), (30,)),
        }
        for condition, (population, sizes) in conditions.items():
            truth = dict(zip(ag.continuous.COMPONENTS, population.variances, strict=True))
            iccs = ag.continuous.compute_rater_iccs(*population.variances)
            truth |= {"inter_rater_icc": iccs[0], "intra_rater_icc": iccs[1]}
            case = Case(
                f"Variance components, {raters} raters",
                f"{k} raters, {condition}",
                population,
                partial(fit_components, raters=raters),
                truth,
                "mover",
                sizes,
                run_divisor=2,
            )
            yield case
            if condition == "normal":
                yield replace(case.with_clusters(1, 2, 6), sizes=(30,))


def create_error_case(
    condition: str, x: CrossedReadings, model: str = "agreement", key: str = "sem"
) -> Case:
    variance = x.variances[3] + x.variances[1] * (model == "agreement")
    return Case(
        "Measurement error",
        f"{key}, {model}, {x.k} {x.raters} raters, {condition}",
        x,
        lambda table: ag.measurement_error(table, model=model, raters=x.raters)[key],
        math.sqrt(variance) * (1 if key == "sem" else special.ndtri(0.975) * math.sqrt(2)),
        "mover",
        SIZES,
        run_divisor=2 if x.missing else 1,
    )


def generate_error_cases() -> Iterator[Case]:
    pair, panel = CrossedReadings(2, raters="fixed"), CrossedReadings(4)
    for x, model in [(pair, "agreement"), (panel, "agreement"), (pair, "consistency")]:
        yield (normal := create_error_case("normal", x, model))
        yield create_error_case("skewed", replace(x, skewed=True), model)
        yield replace(normal.with_clusters(1, 2, 6), sizes=(30,))
    yield create_error_case("25% missing", replace(panel, missing=0.25))
    incomplete = replace(panel, raters="fixed", missing=0.25)
    yield create_error_case("25% missing", incomplete, key="repeatability_coefficient")
    first, second = (
        replace(normal, draw=panel, fit=lambda x, j=j, fit=normal.fit: fit(x[:, j::2]))
        for j in (0, 1)
    )
    yield first.subtract(second, normal.measure, "difference of consistency SEMs")


def list_cases() -> Iterator[Case]:
    yield from generate_icc_cases()
    yield from generate_component_cases()
    yield from generate_error_cases()
