"""The measures of the measurement and validation studies, against R's and Python's packages."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from typing import Any, NamedTuple

import dcurves
import numpy as np
import pandas as pd
import statsmodels.api as sm
from hazardous.metrics import concordance_index_incidence
from scipy.special import expit, logit
from sksurv import metrics
from sksurv.util import Surv

import agreelib as ag

from .measure_calls import THRESHOLDS
from .r_session import RSession, open_r_session
from .report import Table, format_duration, format_versions
from .samples import Sample
from .timing import time_calls

HORIZON, TOLERANCE = 1.0, 1e-3


class Task(NamedTuple):
    name: str
    row_count: int
    ours: Callable[[], ag.Estimate]
    peer_name: str
    peer: Callable[[], Any] | str  # text is a call in peers.R
    target: float
    r_data: pd.DataFrame | None = None


def run_section(only: str) -> Table:
    table = Table(["Task", "Rows", "Our time", "Peer", "Its time", "Target", "Ratio"])
    table.software = format_versions("scikit-survival", "statsmodels", "dcurves", "hazardous")
    with ExitStack() as stack:

        @cache
        def get_session(package: str) -> RSession | None:
            if session := stack.enter_context(open_r_session(package)):
                table.software.append(session.evaluate("format_versions()"))
            return session

        for task in (x for x in (*generate_r_tasks(), *generate_python_tasks()) if only in x.name):
            cells = task.name, f"{task.row_count:,}"
            if callable(peer := task.peer):
                pass
            elif session := get_session(task.peer_name):
                session.load_table(task.r_data)
                peer = partial(session.evaluate_numbers, peer)
            else:
                table.add_row(*cells, "–", task.peer_name, "not run", f"{task.target:g}×", "–")
                continue
            ours, theirs = time_calls(partial(_compute_estimate, task), peer)
            if not np.allclose(ours.result, theirs.result, rtol=0, atol=TOLERANCE):
                raise RuntimeError(f"{task.name} is {ours.result}, and the peer's {theirs.result}")
            table.add_row(
                *(*cells, format_duration(ours.seconds), task.peer_name),
                *(format_duration(theirs.seconds), f"{task.target:g}×"),
                table.format_speedup(theirs.seconds / ours.seconds, task.target),
            )
    return table


def _compute_estimate(task: Task) -> float:
    result = task.ours()
    getattr(result, "low" if "interval" in task.name else "standard_error")
    return result.estimate


def generate_r_tasks() -> Iterator[Task]:
    rng, sample = np.random.default_rng(0), Sample(n := 20_000)
    items = sample.items.mask(rng.random(sample.items.shape) < 0.1)
    ours = partial(ag.mcdonald_omega, items)
    yield Task("omega, 10 items, 10% missing", n, ours, "lavaan", "compute_omega()", 8, items)

    answers = ag.simulate.binary_items(n, np.linspace(-2, 2, 20), rng=rng)
    answers = pd.DataFrame(answers).add_prefix("q")
    ours, call = lambda: ag.rasch_model(answers)["q0"], "compute_first_difficulty()"
    yield Task("Rasch model, 20 items", n, ours, "psychotools", call, 10, answers)

    long = ag.simulate.RaterStudy().sample(n, 5, rng=rng).sample(frac=0.8, random_state=0)
    wide = ag.pivot_ratings(long, value="value", subject="subject", rater="rater")
    ours, call = partial(ag.icc, wide, model="agreement"), "compute_agreement_icc()"
    yield Task("ICC, 5 raters, 20% missing", n, ours, "lme4", call, 30, long)

    x, y = rng.uniform(10, 100, 5000) * [[1], [1.1]] + rng.normal(0, 3, (2, 5000))
    for name, measure, call, target in [
        ("Deming", ag.deming_regression, "compute_slope('Deming', 'jackknife')", 100),
        ("Passing–Bablok", ag.passing_bablok_regression, "compute_slope('PaBa', 'analytical')", 10),
    ]:
        ours, pairs = partial(_fit_slope, measure, x, y), pd.DataFrame({"x": x, "y": y})
        yield Task(f"{name}, with its interval", len(x), ours, "mcr", call, target, pairs)


def _fit_slope(measure: Callable[..., ag.EstimateTable], *arguments: Any) -> ag.Estimate:
    return measure(*arguments)["slope"]


def generate_python_tasks() -> Iterator[Task]:
    for n in (10**5, 10**6):
        yield from _generate_horizon_tasks(Sample(n))
    status, p = (sample := Sample(10**6)).status, expit(sample.risk - 1)
    data, design = pd.DataFrame({"status": 1 * status, "p": p}), sm.add_constant(logit(p))

    def fit_calibration() -> float:
        sm.Logit(status, design[:, 0], offset=design[:, 1]).fit(disp=False)
        return sm.Logit(status, design).fit(disp=False).params[1]

    def compute_decision_curve() -> float:
        curve = dcurves.dca(data, "status", ["p"], thresholds=THRESHOLDS)
        return curve.query("model == 'p'")["net_benefit"].iloc[0]

    ours = partial(_fit_slope, ag.calibration, status, p)
    yield Task("calibration", len(p), ours, "statsmodels", fit_calibration, 4)
    yield Task(
        "net benefit at 9 thresholds",
        len(p),
        lambda: ag.net_benefit(status, p, thresholds=THRESHOLDS)[THRESHOLDS[0]],
        *("dcurves", compute_decision_curve, 4),
    )

    cohort = ag.simulate.Cohort(1, dropout=0.7, competing=0.5).sample(n := 10**5, rng=1)
    time, event, risk = cohort["time"], cohort["event"], cohort["risk"].to_numpy()
    outcome, predictions = pd.DataFrame({"duration": time, "event": event}), np.c_[risk, risk]
    options = {"y_train": outcome, "time_grid": np.array([0, HORIZON]), "taus": HORIZON}
    yield Task(
        "competing-risks C",
        n,
        partial(ag.ipcw_c, time, event, risk=risk, horizon=HORIZON, cause=1),
        *("hazardous", partial(concordance_index_incidence, outcome, predictions, **options), 4),
    )


def _generate_horizon_tasks(sample: Sample) -> Iterator[Task]:
    time, event, risk, p = sample.time, sample.event, sample.risk, expit(sample.risk)
    y, survival = Surv.from_arrays(event, time), 1 - p
    yield Task(
        "time-dependent AUC",
        sample.n,
        partial(ag.time_dependent_auc, time, event, risk=risk, horizon=HORIZON),
        *("scikit-survival", lambda: metrics.cumulative_dynamic_auc(y, y, risk, [HORIZON])[0], 8),
    )
    yield Task(
        "Brier score at a horizon",
        sample.n,
        partial(ag.brier_score, event, p, time=time, horizon=HORIZON),
        *("scikit-survival", lambda: metrics.brier_score(y, y, survival, HORIZON)[1], 10),
    )
