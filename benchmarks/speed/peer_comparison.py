"""Each measure against the other libraries that compute it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import fast_cindex
import hyper_corr
import krippendorff
import numpy as np
import pandas as pd
import pingouin
import scors
from lifelines.utils import concordance_index
from scipy import stats
from sklearn import metrics
from statsmodels.stats import inter_rater
from survival import core as rust

import agreelib as ag

from .r_session import RSession, open_r_session
from .report import Table, format_duration, format_ratio, format_versions
from .samples import SHAPES, Sample
from .timing import time_calls

SIZES = (10**5, 10**6)
LIBRARIES = "fast-cindex survival lifelines scors scikit-learn scipy hyper-corr pingouin"
LIBRARIES += " statsmodels krippendorff"


MAIN_MEASURES = ("`harrell_c`", "`ipcw_c`", "`auc`", "`kendall_tau`", "`cronbach_alpha`")
TARGET, MAIN_TARGET, PAIRED_TARGET = 2, 4, 8
TOLERANCE = 1e-9


class Peer(NamedTuple):
    """A call that returns the estimate, and the standard error if it has one."""

    name: str
    call: Callable[[], Any] | None


class Comparison(NamedTuple):
    name: str
    ours: Callable[[], ag.Estimate]
    peers: list[Peer]


def run_section(only: str) -> Table:
    table = Table(["Measure", "Our time", "Fastest peer", *map(str.capitalize, SHAPES)])
    # By measure, then by shape and size: our seconds, and each peer's multiple of them.
    results: dict[str, dict[tuple[str, int], tuple[float, dict[str, float]]]] = defaultdict(dict)
    with open_r_session("survival", "pROC") as session:
        table.software = format_versions(*LIBRARIES.split()) + (
            [session.evaluate("format_versions()")] if session else []
        )
        for sample in (Sample(n, shape) for shape in SHAPES for n in SIZES):
            print(f"  {sample.shape}, n = {sample.n:,}")
            if session:
                session.load_table(sample.cohort.assign(status=sample.status, marker=sample.marker))
            for comparison in generate_comparisons(sample, session):
                if only not in comparison.name or not any(x.call for x in comparison.peers):
                    continue
                ours, peer_seconds = _time_comparison(comparison)
                ratios = {name: seconds / ours for name, seconds in peer_seconds.items()}
                summary = ", ".join(f"{name} {format_ratio(x)}" for name, x in ratios.items())
                print(f"    {comparison.name} {format_duration(ours)}: {summary}", flush=True)
                results[comparison.name][sample.shape, sample.n] = ours, ratios
    slower_peers = []
    for measure, by_sample in results.items():
        seconds, ratios = by_sample[SHAPES[0], SIZES[-1]]
        fastest, *others = sorted(ratios, key=ratios.__getitem__)
        cells = defaultdict(list)
        for (shape, n), (_, cell) in by_sample.items():
            target = _get_target(measure, shape, n)
            cells[shape].append(table.format_speedup(min(cell.values()), target))
        row = (", ".join(cells[shape]) or "–" for shape in SHAPES)
        table.add_row(measure, format_duration(seconds), fastest, *row)
        if others:
            listed = ", ".join(f"{name} {format_ratio(ratios[name])}" for name in others)
            slower_peers.append(f"{measure}: {listed}")
    table.add_note(f"The other peers, on 10⁶ continuous rows. {'. '.join(slower_peers)}.")
    return table


def _get_target(measure: str, shape: str, n: int) -> float:
    if shape == SHAPES[0] and measure == "paired C":
        return PAIRED_TARGET
    is_main = shape == SHAPES[0] and n == SIZES[-1] and measure in MAIN_MEASURES
    return MAIN_TARGET if is_main else TARGET


def _time_comparison(comparison: Comparison) -> tuple[float, dict[str, float]]:
    peers = [peer for peer in comparison.peers if peer.call]
    ours, *peer_timings = time_calls(
        partial(_compute_estimate_and_error, comparison.ours), *(peer.call for peer in peers)
    )
    for peer, (_, result) in zip(peers, peer_timings, strict=True):
        result = np.atleast_1d(result)
        if not np.allclose(result, ours.result[: len(result)], rtol=0, atol=TOLERANCE):
            raise RuntimeError(
                f"{comparison.name} gives {ours.result}, but {peer.name} gives {result}"
            )
    return ours.seconds, {peer.name: x.seconds for peer, x in zip(peers, peer_timings, strict=True)}


def _compute_estimate_and_error(measure: Callable[[], ag.Estimate]) -> tuple[float, float]:
    result = measure()
    return result.estimate, result.standard_error


def generate_comparisons(sample: Sample, session: RSession | None) -> Iterator[Comparison]:
    yield from _generate_survival_comparisons(sample, session)
    yield from _generate_rank_comparisons(sample, session)
    if sample.shape != "tied times":
        yield from _generate_moment_comparisons(sample)
        yield from _generate_categorical_comparisons(sample)


def _generate_survival_comparisons(
    sample: Sample, session: RSession | None
) -> Iterator[Comparison]:
    """Convert the data to each peer's format outside the timed call."""
    follow_up, survival = (
        rust.SurvivalData(sample.time, sample.event.astype(np.int32)),
        -sample.risk,
    )
    one_marker = rust.CovariateMatrix(sample.risk, sample.n, 1)
    two_markers = rust.CovariateMatrix(
        np.column_stack([sample.risk, sample.second_risk]).ravel(), sample.n, 2
    )
    fit = partial(rust.concordancefit, follow_up, reverse=True, timefix=False)
    harrell = partial(ag.harrell_c, sample.time, sample.event)

    def fit_single() -> tuple[float, float]:
        result = fit(one_marker)
        return result.concordance[0], np.sqrt(result.var).item()

    def fit_paired() -> tuple[float, float]:
        result, contrast = fit(two_markers), np.array([1, -1])
        return contrast @ result.concordance, np.sqrt(contrast @ result.var @ contrast)

    peers = [
        Peer("fast-cindex", lambda: fast_cindex.cindex(sample.time, survival, sample.event)),
        Peer("survival (Rust)", fit_single),
        Peer("lifelines", lambda: concordance_index(sample.time, survival, sample.event)),
        Peer("R survival", session and partial(session.evaluate_numbers, "compute_harrell_c()")),
    ]
    yield Comparison("`harrell_c`", lambda: harrell(risk=sample.risk), peers)
    yield Comparison(
        "`ipcw_c`",
        lambda: ag.ipcw_c(sample.time, sample.event, risk=sample.risk),
        [Peer("survival (Rust)", lambda: fit(one_marker, timewt="n/G2").concordance)],
    )
    yield Comparison(
        "paired C",
        lambda: ag.compare(
            harrell(risk=sample.risk), harrell(risk=sample.second_risk), paired=True
        ),
        [Peer("survival (Rust)", fit_paired)],
    )


def _generate_rank_comparisons(sample: Sample, session: RSession | None) -> Iterator[Comparison]:
    peers = [
        Peer("scors", lambda: scors.roc_auc(sample.status, sample.marker)),
        Peer("scikit-learn", lambda: metrics.roc_auc_score(sample.status, sample.marker)),
    ]
    auc = partial(ag.auc, sample.status)
    yield Comparison("`auc`", lambda: auc(sample.marker), peers)
    yield Comparison(
        "paired AUC",
        lambda: ag.compare(auc(sample.marker), auc(sample.second_risk), paired=True),
        [Peer("R pROC", session and partial(session.evaluate_numbers, "compare_aucs()"))],
    )
    x, y = sample.time, sample.risk
    peers = [
        Peer("scipy", lambda: stats.kendalltau(x, y).statistic),
        Peer("hyper-corr", lambda: hyper_corr.kendalltau(x, y)[0]),
    ]
    yield Comparison("`kendall_tau`", lambda: ag.kendall_tau(x, y), peers)

    # Both peers' own Somers' D is quadratic, so time their tau, rescaled by the untied pairs.
    untied = [sample.n**2 - (np.unique(v, return_counts=True)[1] ** 2).sum() for v in (x, y)]
    rescale = np.sqrt(untied[1] / untied[0])
    peers = [
        Peer("scipy's τ", lambda: stats.kendalltau(x, y).statistic * rescale),
        Peer("hyper-corr's τ", lambda: hyper_corr.kendalltau(x, y)[0] * rescale),
    ]
    yield Comparison("`somers_d`", lambda: ag.somers_d(x, y), peers)


def _generate_moment_comparisons(sample: Sample) -> Iterator[Comparison]:
    yield Comparison(
        "`cronbach_alpha`",
        partial(ag.cronbach_alpha, sample.items),
        [Peer("pingouin", lambda: pingouin.cronbach_alpha(sample.items)[0])],
    )

    @cache
    def create_long_table() -> pd.DataFrame:
        return pd.DataFrame(sample.readings).melt(ignore_index=False).reset_index()

    def compute_icc() -> float:
        return pingouin.intraclass_corr(create_long_table(), "index", "variable", "value")[
            "ICC"
        ].iloc[1]

    yield Comparison(
        "`icc`",
        partial(ag.icc, sample.readings, model="agreement"),
        [Peer("pingouin", compute_icc)],
    )


def _generate_categorical_comparisons(sample: Sample) -> Iterator[Comparison]:
    def compute_fleiss_kappa() -> float:
        return inter_rater.fleiss_kappa(inter_rater.aggregate_raters(sample.grades)[0])

    def compute_nominal_alpha() -> float:
        return krippendorff.alpha(sample.grades.T, level_of_measurement="nominal")

    yield Comparison(
        "`cohen_kappa`",
        partial(ag.cohen_kappa, *sample.two_raters),
        [Peer("scikit-learn", partial(metrics.cohen_kappa_score, *sample.two_raters))],
    )
    yield Comparison(
        "`fleiss_kappa`",
        partial(ag.fleiss_kappa, sample.grades),
        [Peer("statsmodels", compute_fleiss_kappa)],
    )
    yield Comparison(
        "`krippendorff_alpha`",
        partial(ag.krippendorff_alpha, sample.grades, level="nominal"),
        [Peer("krippendorff", compute_nominal_alpha)],
    )
