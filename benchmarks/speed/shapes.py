"""Every measure on data of other shapes, and designs that are wide, sparse or finely divided."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import agreelib as ag

from .measure_calls import LONG_COLUMNS, MEASURES, MODEL_OPTIONS, compute_with_standard_error
from .report import Table, format_duration, format_ratio
from .samples import SHAPES, Sample
from .timing import time_calls

ROW_COUNT = 10**5


def run_section(only: str) -> Table:
    table, slowdowns = Table(["Measure", *SHAPES]), {}
    samples = [Sample(ROW_COUNT, shape) for shape in SHAPES]
    for name, measure in MEASURES.items():
        if only in name:
            calls = (partial(compute_with_standard_error, measure, x) for x in samples)
            seconds = [x.seconds for x in time_calls(*calls, rounds=4, budget=0.2)]
            table.add_row(name, *map(format_duration, seconds))
            slowdowns[f"{name}, {SHAPES[np.argmax(seconds)]},"] = max(seconds) / seconds[0]
    if slowdowns:
        subject = "a measure's slowest shape over continuous data, n = 10⁵"
        table.add_finding(subject, "–", table.summarize_values(slowdowns, format_ratio))
    by_design = {}
    for name, call in create_designs(samples[0]).items():
        if only in name:
            by_design[name] = time_calls(lambda call=call: repr(call()), rounds=2)[0].seconds
            table.add_row(name, format_duration(by_design[name]))
    if by_design:
        subject = "wide, sparse or finely divided designs of 10⁵ rows or cells, with the report"
        table.add_finding(subject, "–", table.summarize_values(by_design, format_duration))
    return table


def create_designs(sample: Sample) -> dict[str, Callable[[], Any]]:
    rng, n = np.random.default_rng(0), sample.n
    wide = rng.normal(size=(n // 200, 1)) + rng.normal(size=(n // 200, 200))
    incomplete = np.where(rng.random(wide.shape) < 0.1, np.nan, wide)
    subjects = np.arange(n) // 4
    raters = (
        rng.integers(200, size=n).take(subjects) + np.arange(n) % 4 * (1 + subjects % 49)
    ) % 200
    values = sample.risk.take(subjects) + rng.normal(size=n)
    sparse = pd.DataFrame({"value": values, "subject": subjects, "rater": raters})
    labels, text_ids = rng.integers(500, size=(2, n)), pd.Series(sample.group_ids).astype(str)
    survival = {"time": sample.time, "event": sample.event, "risk": sample.risk}
    study = sample.study.assign(centre=sample.group_ids % 500, set=np.arange(n) % (n // 4))
    return {
        "`cronbach_alpha`, 200 items,": partial(ag.cronbach_alpha, wide),
        "`cronbach_alpha`, 200 incomplete items,": partial(ag.cronbach_alpha, incomplete),
        "`cronbach_alpha`, numbers as text,": partial(
            ag.cronbach_alpha, sample.items.head(n // 10).round(1).astype(str)
        ),
        "`mcdonald_omega`, 200 items,": partial(ag.mcdonald_omega, wide),
        "`rasch_model`, 200 items,": partial(ag.rasch_model, wide > 0),
        "`icc`, 200 incomplete raters,": partial(ag.icc, incomplete, model="agreement"),
        "`icc`, 4 of 200 raters each,": partial(ag.icc, sparse, model="agreement", **LONG_COLUMNS),
        "`fleiss_kappa`, 200 raters,": partial(ag.fleiss_kappa, wide.round().astype(int)),
        "`cohen_kappa`, 500 categories,": partial(ag.cohen_kappa, *labels),
        "`krippendorff_alpha`, ratio,": partial(ag.krippendorff_alpha, np.exp(wide), level="ratio"),
        "`auc`, 20,000 text clusters,": lambda: ag.auc(sample.status, sample.risk).clustered(
            text_ids
        ),
        "`harrell_c`, 20,000 text strata,": partial(ag.harrell_c, **survival, strata=text_ids),
        "`harrell_c`, rounded risk,": partial(
            ag.harrell_c, **survival | {"risk": sample.risk.round(2)}
        ),
        "`ipcw_c`, 50 censoring strata,": partial(
            ag.ipcw_c, **survival, horizon=0.5, censoring=sample.group_ids % 50
        ),
        "`adjusted_roc`, matched sets,": partial(
            ag.adjusted_roc, study, **MODEL_OPTIONS | {"adjust": []}, by="set", n_resamples=0
        ),
        "`adjusted_roc`, 500 groups,": partial(
            ag.adjusted_roc, study, **MODEL_OPTIONS, by="centre", n_resamples=0
        ),
    }
