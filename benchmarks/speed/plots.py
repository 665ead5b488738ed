"""Every plot, from the data to a PNG, on a small sample and on a large one."""

from collections.abc import Callable
from functools import partial
from io import BytesIO
from typing import Any

import matplotlib.pyplot as plt

import agreelib as ag
from agreelib import plot

from .measure_calls import LONG_COLUMNS, MODEL_OPTIONS, THRESHOLDS
from .report import Table, format_duration
from .samples import Sample
from .timing import time_calls

SMALL_SIZE, LARGE_SIZE = 200, 10**6
MAX_SIZES = {"all_pairs": 60, "pair_grid": 500, "follow_up": 50}  # these draw every subject or pair


def _run_study(sample: Sample) -> Any:
    design = partial(ag.simulate.parallel_items, k=5, reliability=0.3)
    return ag.simulate.study(design, {"alpha": ag.cronbach_alpha}, vary={"n": [20, 50]}, n_runs=20)


PLOTS: dict[str, Callable[[Sample], Any]] = {
    "spearman_brown": lambda sample: plot.spearman_brown(0.3),
    "alpha_if_deleted": lambda sample: plot.alpha_if_deleted(sample.items),
    "item_correlations": lambda sample: plot.item_correlations(sample.items),
    "scree": lambda sample: plot.scree(sample.items),
    "reliability_curve": lambda sample: plot.reliability_curve(
        ag.backward_reliability_curve(sample.items)
    ),
    "agreement_table": lambda sample: plot.agreement_table(
        ag.cohen_kappa(*sample.two_raters).table
    ),
    "kappa_likelihood": lambda sample: plot.kappa_likelihood(ag.kappa_model(*sample.two_diagnoses)),
    "bland_altman": lambda sample: plot.bland_altman(sample.risk, sample.second_risk),
    "identity": lambda sample: plot.identity(sample.risk, sample.second_risk),
    "all_pairs": lambda sample: plot.all_pairs(sample.time, sample.risk),
    "pair_grid": lambda sample: plot.pair_grid(sample.status, sample.marker),
    "cases_and_controls": lambda sample: plot.cases_and_controls(sample.status, sample.marker),
    "roc": lambda sample: plot.roc(ag.roc_curve(sample.status, sample.marker)),
    "forest": lambda sample: plot.forest(
        {x: ag.auc(sample.status, getattr(sample, x)) for x in ("risk", "second_risk")}
    ),
    "follow_up": lambda sample: plot.follow_up(sample.time, sample.event, risk=sample.risk),
    "censoring_curve": lambda sample: plot.censoring_curve(
        ag.ipcw_c(sample.time, sample.event, risk=sample.risk)
    ),
    "censoring_weights": lambda sample: plot.censoring_weights(
        ag.ipcw_c(sample.time, sample.event, risk=sample.risk)
    ),
    "concordance_by_horizon": lambda sample: plot.concordance_by_horizon(
        sample.time, sample.event, risk=sample.risk
    ),
    "case_among_controls": lambda sample: plot.case_among_controls(sample.marker, 1),
    "adjusted_roc": lambda sample: plot.adjusted_roc(
        ag.adjusted_roc(sample.study, **MODEL_OPTIONS, n_resamples=0)
    ),
    "roc_by_covariate": lambda sample: plot.roc_by_covariate(
        ag.roc_regression(sample.study, **MODEL_OPTIONS, covariates=["z1"], n_resamples=0),
        {"z1": [0, 1]},
    ),
    "loadings": lambda sample: plot.loadings(ag.mcdonald_omega(sample.items)),
    "item_curves": lambda sample: plot.item_curves(ag.rasch_model(sample.answers)),
    "person_item_map": lambda sample: plot.person_item_map(ag.rasch_model(sample.answers)),
    "variance_components": lambda sample: plot.variance_components(
        ag.variance_components(sample.long_readings, **LONG_COLUMNS)
    ),
    "method_regression": lambda sample: plot.method_regression(
        ag.deming_regression(sample.risk, sample.second_risk)
    ),
    "auc_by_horizon": lambda sample: plot.auc_by_horizon(
        sample.time, sample.event, risk=sample.risk
    ),
    "cumulative_incidence": lambda sample: plot.cumulative_incidence(sample.time, sample.event),
    "calibration": lambda sample: plot.calibration(
        ag.calibration(sample.status, sample.probability)
    ),
    "decision_curve": lambda sample: plot.decision_curve(
        ag.net_benefit(sample.status, sample.probability, thresholds=THRESHOLDS)
    ),
    "study": lambda sample: plot.study(_run_study(sample)),
}


def run_section(only: str) -> Table:
    plt.switch_backend("agg")
    plot.use_style()
    table, seconds = Table(["Plot", "200", "10⁶"]), {}
    samples = Sample(SMALL_SIZE), Sample(LARGE_SIZE)
    for name, draw in PLOTS.items():
        if only in name:
            plot_samples = (Sample(10), Sample(MAX_SIZES[name])) if name in MAX_SIZES else samples
            timings = time_calls(*(partial(_render_png, draw, x) for x in plot_samples), rounds=3)
            seconds[f"`{name}`"] = [x.seconds for x in timings]
            table.add_row(f"`{name}`", *(format_duration(x.seconds) for x in timings))
    for i, subject in enumerate(["a plot, from data to PNG, n = 200", "the same, n = 10⁶"]):
        values = {name: row[i] for name, row in seconds.items()}
        table.add_finding(subject, "–", table.summarize_values(values, format_duration))
    return table


def _render_png(draw: Callable[[Sample], Any], sample: Sample) -> None:
    draw(sample)
    plt.gcf().savefig(BytesIO(), format="png")
    plt.close()
