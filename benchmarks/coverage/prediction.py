"""The measures for predicted probabilities."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import agreelib as ag
from agreelib._types import Floats
from agreelib.prediction.logistic import fit_logistic

from .case import Case, Rows

SIZES = (50, 200)
RiskModel = ag.simulate.RiskModel
MODELS = {
    "binary, calibrated": RiskModel(0.3),
    "binary, 14% events, too extreme": RiskModel(0.1, 1.0, shift=0.3, slope=0.6),
    "censored": RiskModel(0.4, shift=-0.3, dropout=0.7),
    "competing risks": RiskModel(0.25, dropout=0.5, competing=0.3),
}


def apply_measure(measure: Callable[..., Any], model: Any, sample: Any, **options: Any) -> Any:
    if not model.dropout:
        return measure(sample["outcome"], sample["probability"], **options)
    cause = 1 if model.competing else None
    outcome = {"time": sample["time"], "horizon": 1, "cause": cause}
    return measure(sample["event"], sample["probability"], **outcome, **options)


def create_case(name: str, condition: str, model: Any, fit: Any, truth: Any) -> Case:
    return Case(
        name, condition, lambda rows: model.transform_normals(rows(4)), fit, truth, sizes=SIZES
    )


def list_model_cases(condition: str, model: Any) -> list[Case]:
    """Each measure, and two paired differences, for one population."""
    score = partial(apply_measure, ag.brier_score, model)
    calibrate = partial(apply_measure, ag.calibration, model)
    F, rival = model.incidence, replace(model, shift=model.shift + 0.5)
    thresholds = [round(float(x), 2) for x in (F / 2, F, F + 0.2)]
    decide = partial(apply_measure, ag.net_benefit, model, thresholds=thresholds)
    benefits = {t: float(model.net_benefit(t)) for t in thresholds}
    low, middle = thresholds[:2]

    def shift_predictions(sample: Any) -> Any:
        return sample | {"probability": special.expit(special.logit(sample["probability"]) + 0.5)}

    def compare_benefits(sample: Any) -> dict[str, Any]:
        first, second = (
            decide(x, thresholds=[low, middle]) for x in (sample, shift_predictions(sample))
        )
        return {
            "against a rival": ag.compare(first[middle], second[middle], paired=True),
            "against treating all": ag.compare(first[low], first.treat_all[low], paired=True),
        }

    def evaluate_curve(sample: Any) -> dict[float, Any]:
        result = calibrate(sample)
        return {p: result.curve(p) for p in thresholds}

    gains = {
        "against a rival": benefits[middle] - float(rival.net_benefit(middle)),
        "against treating all": benefits[low] - (F - low) / (1 - low),
    }
    curve = {p: float(model.calibration_curve(p)) for p in thresholds}
    entries = [
        ("Brier score", lambda x: score(x), model.brier_score),
        ("Scaled Brier score", lambda x: score(x).scaled, 1 - model.brier_score / (F * (1 - F))),
        (
            "Difference of Brier scores",
            lambda x: ag.compare(score(x), score(shift_predictions(x)), paired=True),
            model.brier_score - rival.brier_score,
        ),
        ("Calibration", lambda x: calibrate(x), model.calibration),
        ("Calibration curve", evaluate_curve, curve),
        ("Net benefit", lambda x: decide(x), benefits),
        ("Difference of net benefits", compare_benefits, gains),
    ]
    return [create_case(name, condition, model, fit, truth) for name, fit, truth in entries]


def create_optimism_case(predictor_count: int, separation: float, prevalence: float) -> Case:
    """Logistic regression on normal predictors. The target is the fitted model's own true AUC.

    That target varies between samples, so it is subtracted from the estimate and its limits.
    """
    means = np.full(predictor_count, separation / np.sqrt(predictor_count))

    def draw(rows: Rows) -> Floats:
        z = rows(predictor_count + 1)
        status = z[:, 0] < special.ndtri(prevalence)
        return np.column_stack([status, z[:, 1:] + np.outer(status, means)])

    def fit_model(sample: Floats) -> Floats:
        ones = np.ones(len(sample))
        return fit_logistic([ones, *sample.T[1:]], sample[:, 0], ones)[0][1:]

    def evaluate(beta: Floats, sample: Floats) -> ag.Estimate:
        return ag.auc(sample[:, 0], sample[:, 1:] @ beta)

    def estimate_error(sample: Floats, rng: np.random.Generator) -> Any:
        beta = fit_model(sample)
        truth = special.ndtr(beta @ means / np.sqrt(2 * beta @ beta))
        result = ag.estimate_optimism(sample, fit_model, evaluate, n_resamples=30, rng=rng)
        row = {"estimate": result.estimate, "low": result.low, "high": result.high}
        return pd.DataFrame(row, index=[""]) - truth

    condition = f"{predictor_count} predictors, separation {separation}, {prevalence:.0%} cases"
    return Case(
        "Optimism-corrected AUC", condition, draw, estimate_error, 0.0, None, SIZES, run_divisor=2
    )


def list_cases() -> list[Case]:
    """Every prediction measure under every condition."""
    cases = [case for item in MODELS.items() for case in list_model_cases(*item)]
    clustered = [
        case.with_clusters(1, 2, 5)
        for case in cases
        if case.condition == "binary, calibrated"
        and case.measure in ("Brier score", "Scaled Brier score", "Calibration", "Net benefit")
    ]
    return [
        *cases,
        *clustered,
        create_optimism_case(6, 0.5, 0.3),
        create_optimism_case(6, 1.2, 0.3),
    ]
