"""The bootstrap of ROC regression, against a loop that refits with a general-purpose library."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from numpy.typing import NDArray
from scipy import optimize, special

import agreelib as ag

from .report import Table
from .timing import time_calls

GROUP_SIZE, RESAMPLE_COUNT = 100, 500
GRID = np.arange(1, GROUP_SIZE)  # the default range of false-positive rates, in controls
PROBITS = special.ndtri(GRID / GROUP_SIZE)

# From the cases' covariates, the controls above each case and a start, to (α₀, β₁, β₂, α₁).
Fit = Callable[[NDArray, NDArray, NDArray], NDArray]


def run_section(only: str) -> Table:
    table = Table(["Method", "Our fits a second", "Peer", "Its fits a second", "Target", "Ratio"])
    data = ag.simulate.pepe_cai_design(GROUP_SIZE, GROUP_SIZE, rng=1)
    model = {"status": "disease", "marker": "marker", "adjust": ["z2"], "covariates": ["z1", "z2"]}
    for method, peer, fit, peer_resample_count, target in (
        (
            "pepe-cai",
            "SciPy's L-BFGS",
            _fit_pseudo_likelihood,
            RESAMPLE_COUNT,
            30,
        ),
        ("alonzo-pepe", "statsmodels' GLM", _fit_binary_regression, 25, 10),
    ):
        if only not in method:
            continue
        options = {"continuity_correction": False, "n_resamples": RESAMPLE_COUNT, "rng": 1}
        ours, theirs = time_calls(
            partial(ag.roc_regression, data, method=method, **model, **options),
            partial(_run_bootstrap_loop, data, fit, peer_resample_count),
            budget=3,
        )
        coefficients = ours.result.coefficients[["intercept", "z1", "z2", "slope"]]
        if not np.allclose(coefficients, theirs.result, rtol=0, atol=1e-3):
            raise RuntimeError(f"{method} gives {coefficients}, but {peer} gives {theirs.result}")
        rate, peer_rate = (
            (RESAMPLE_COUNT + 1) / ours.seconds,
            (peer_resample_count + 1) / theirs.seconds,
        )
        ratio = table.format_speedup(rate / peer_rate, target)
        table.add_row(f"`{method}`", f"{rate:,.0f}", peer, f"{peer_rate:,.0f}", f"{target}×", ratio)
        subject = f"ROC regression's refits, `{method}`"
        table.add_finding(subject, f"{target}×", f"{rate:,.0f} a second: {ratio} {peer}")
    return table


def _run_bootstrap_loop(data: pd.DataFrame, fit: Fit, n_resamples: int) -> NDArray:
    """The sample's coefficients, after a refit to each resample that starts from them."""
    cases, controls = (data.query(f"disease == {x}")[["marker", "z1", "z2"]] for x in (1, 0))
    cases, controls = cases.to_numpy(), controls.to_numpy()
    estimate = fit(*_count_higher_controls(cases, controls), np.array([0.0, 0, 0, 1]))
    for i, j in np.random.default_rng(1).integers(GROUP_SIZE, size=(n_resamples, 2, GROUP_SIZE)):
        fit(*_count_higher_controls(cases[i], controls[j]), estimate)
    return estimate


def _count_higher_controls(cases: NDArray, controls: NDArray) -> tuple[NDArray, NDArray]:
    centred = controls[:, 2] - controls[:, 2].mean()
    adjust = np.array([1, 0, -(centred @ controls[:, 0]) / (centred @ centred)])
    above = GROUP_SIZE - np.sort(controls @ adjust).searchsorted(cases @ adjust)
    return np.column_stack([np.ones(GROUP_SIZE), cases[:, 1:]]), above


def _fit_pseudo_likelihood(z: NDArray, above: NDArray, start: NDArray) -> NDArray:
    x = np.column_stack([z, PROBITS.take(above - GRID[0], mode="clip")])
    is_below, is_above = above < GRID[0], above > GRID[-1]
    inside, censored = x[~(is_below | is_above)], np.vstack([x[is_below], -x[is_above]])

    def compute_loss(theta: NDArray) -> tuple[float, NDArray]:
        eta, tail = inside @ theta, censored @ theta
        log_p = special.log_ndtr(tail)
        gradient = eta @ inside - np.exp(-(tail**2) / 2 - log_p) @ censored / np.sqrt(2 * np.pi)
        gradient[-1] -= len(inside) / theta[-1]
        return eta @ eta / 2 - log_p.sum() - len(inside) * np.log(abs(theta[-1])), gradient

    return optimize.minimize(compute_loss, start, jac=True, method="L-BFGS-B").x


def _fit_binary_regression(z: NDArray, above: NDArray, start: NDArray) -> NDArray:
    x = np.column_stack([z.repeat(len(GRID), axis=0), np.tile(PROBITS, len(z))])
    detected = (above[:, None] <= GRID).ravel().astype(float)
    family = sm.families.Binomial(sm.families.links.Probit())
    return sm.GLM(detected, x, family).fit(start_params=start).params
