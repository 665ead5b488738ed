"""Seeded inputs for every measure, and the values that a refactoring must not change.

After a deliberate change of results, record them again: python tests/snapshots/snapshot_cases.py
"""

import zlib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter

import agreelib as ag

SNAPSHOT_PATH = Path(__file__).with_name("results.npz")
SEED_COUNT = 6
METHODS = [None, "wald", "feldt", "f", "lin", "bland-altman", "ols", "normal", "random-raters"]


def draw_table(rng, column_count=4, *, grade_count=None, missing=0.0, row_count=None):
    row_count = row_count or rng.choice([14, 25, 48])
    values = rng.normal(size=(row_count, 1)) * rng.choice([1, 2, 6])
    values = values + rng.normal(size=(row_count, column_count)) + rng.normal(0, 0.3, column_count)
    if grade_count:
        cuts = np.quantile(values, np.linspace(0, 1, grade_count + 1)[1:-1])
        values = np.searchsorted(cuts, values).astype(float)
    values[rng.random(values.shape) < missing] = np.nan
    return values


def draw_columns(rng, **options):
    return draw_table(rng, 2, **options).T


def draw_predictions(rng):
    return ag.simulate.RiskModel().sample(60, rng=rng)[["outcome", "probability"]].to_numpy().T


def draw_diagnosis(rng, **options):
    severity, marker = draw_columns(rng, **options)
    return np.argsort(np.argsort(severity)) >= 0.6 * len(marker), marker


def draw_survival(rng, **options):
    log_time, marker = draw_columns(rng, **options)
    time = np.argsort(np.argsort(log_time)) // 2 + 1.0
    return {"time": time, "event": rng.random(len(time)) < 0.7, "risk": -marker}


def draw_covariates(rng):
    status, age = np.arange(120) % 2, rng.normal(size=120)
    marker = status * (1 + 0.3 * age) + 0.5 * age + rng.normal(size=120)
    data = pd.DataFrame({"d": status, "y": marker, "age": age, "id": np.arange(120) // 4})
    return data.assign(few=data["id"] % 3, many=data["id"] % 10)


def compute_harrell_with_options(rng):
    data = draw_survival(rng, row_count=48)
    options = {"strata": rng.integers(2, size=48), "sample_weight": rng.uniform(0.5, 2, 48)}
    return ag.harrell_c(**data, **options, entry=data["time"] * rng.uniform(0, 0.5, 48))


def compute_gonen_heller(rng):
    data = pd.DataFrame(draw_survival(rng, row_count=48)).assign(noise=rng.normal(size=48))
    data["risk"] += rng.normal(0, 3, 48)
    return ag.gonen_heller(CoxPHFitter().fit(data, "time", "event"), data)


def compute_difference(rng, measure, *, paired, **options):
    first = draw_table(rng, 3, **options).T
    second = first if paired else draw_table(rng, 3, **options).T
    return ag.compare(measure(first[0], first[1]), measure(second[0], second[2]), paired=paired)


def compute_area(severity, marker, **options):
    status = np.argsort(np.argsort(severity)) >= 0.6 * len(marker)
    return (ag.partial_auc if options else ag.auc)(status, marker, **options)


def compute_covariate_result(rng, /, measure, **options):
    return measure(draw_covariates(rng), status="d", marker="y", **options)


def create_cases():
    """Map each case's name to a function of a random generator."""
    cases = {}

    def add(measure, draw, draw_options=None, **options):
        def compute(rng):
            data = draw(rng, **(draw_options or {}))
            if draw is draw_survival:
                return measure(**data, **options)
            return measure(data, **options) if draw is draw_table else measure(*data, **options)

        cases[f"{measure.__name__} {draw.__name__} {draw_options} {options}"] = compute

    def draw_replicates(rng, y_count):
        table = draw_table(rng, 3 + y_count, missing=0.1)
        return table[:, :3], table[:, 3:]

    grades, incomplete = {"grade_count": 4}, {"grade_count": 4, "missing": 0.2}
    for measure in (ag.cronbach_alpha, ag.item_analysis, ag.parallel_model):
        add(measure, draw_table, {"missing": 0.02})
        add(measure, draw_table, grades, reverse=[1])
    add(ag.backward_reliability_curve, draw_table, {"column_count": 6})
    add(ag.kappa_model, draw_columns, {"grade_count": 2})
    for weights in (None, "linear", "quadratic"):
        add(ag.cohen_kappa, draw_columns, grades | {"missing": 0.03}, weights=weights)
        add(ag.fleiss_kappa, draw_table, incomplete, weights=weights)
        add(ag.gwet_ac, draw_table, incomplete, weights=weights)
    for level in ("nominal", "ordinal", "interval", "ratio"):
        add(ag.krippendorff_alpha, draw_table, incomplete, level=level)
    for level in ("ordinal", "interval"):
        add(ag.krippendorff_alpha, draw_table, {"missing": 0.2}, level=level)
    for model in ("oneway", "agreement", "consistency"):
        add(ag.icc, draw_table, {"missing": 0.03}, model=model)
        add(ag.icc, draw_table, {"column_count": 2}, model=model, average=True)
    add(ag.icc, draw_table, model="agreement", raters="fixed")
    add(ag.lin_ccc, draw_columns)
    for measure in (ag.bland_altman, ag.mean_squared_deviation, ag.total_deviation_index):
        add(measure, draw_columns, {"missing": 0.03})
        add(measure, draw_replicates, {"y_count": 3})
        add(measure, draw_replicates, {"y_count": 2})
    add(ag.coverage_probability, draw_columns, tolerance=2)
    for ties in ("half", "strict", "drop"):
        add(ag.concordance, draw_columns, grades, ties=ties)
        add(ag.harrell_c, draw_survival, grades, ties=ties)
    for draw_options in (None, grades):
        for measure in (ag.concordance, ag.somers_d, ag.kendall_tau):
            add(measure, draw_columns, draw_options)
        add(ag.kendall_tau, draw_columns, draw_options, variant="a")
        add(ag.roc_curve, draw_diagnosis, draw_options)
        add(ag.auc, draw_diagnosis, draw_options)
        add(ag.partial_auc, draw_diagnosis, draw_options, max_fpr=0.3)
        add(ag.ipcw_c, draw_survival, draw_options)
    add(ag.partial_auc, draw_diagnosis, max_fpr=0.2, standardize=True)
    add(ag.ipcw_c, draw_survival, horizon=5)
    cases["harrell_c with options"] = compute_harrell_with_options
    cases["gonen_heller"] = compute_gonen_heller
    for measure in (ag.specific_agreement, ag.category_kappa):
        add(measure, draw_columns, grades)
    add(ag.diagnostic_accuracy, draw_diagnosis, threshold=0.5)
    add(ag.diagnostic_accuracy, draw_diagnosis, threshold=0.5, prevalence=0.1)
    add(ag.youden_index, draw_diagnosis)
    add(ag.sensitivity_at_specificity, draw_diagnosis, specificity=0.7)
    add(ag.partial_auc, draw_diagnosis, min_fpr=0.1, max_fpr=0.4)
    add(ag.measurement_error, draw_table, {"missing": 0.1})
    add(ag.measurement_error, draw_table, model="consistency")
    add(ag.time_dependent_auc, draw_survival, horizon=1)
    add(ag.mcdonald_omega, draw_table)
    add(ag.mcdonald_omega, draw_table, {"missing": 0.1, "row_count": 100})
    add(ag.rasch_model, draw_table, {"grade_count": 2, "missing": 0.1, "row_count": 100})
    add(ag.brier_score, draw_predictions)
    add(ag.calibration, draw_predictions)
    add(ag.net_benefit, draw_predictions, thresholds=(0.2, 0.4))
    add(ag.deming_regression, draw_columns, error_variance_ratio=2.0)
    add(ag.passing_bablok_regression, draw_columns)
    add(ag.bland_altman_regression, draw_columns)

    compared = {
        "cohen_kappa": (ag.cohen_kappa, grades),
        "lin_ccc": (ag.lin_ccc, {}),
        "tdi": (ag.total_deviation_index, {}),
        "limit": (lambda x, y: ag.bland_altman(x, y).upper, {}),
        "slope": (lambda x, y: ag.bland_altman(x, y).proportional_bias, {}),
        "icc": (lambda x, y: ag.icc(np.c_[x, y], model="agreement", raters="random"), {}),
        "kendall_tau": (ag.kendall_tau, {}),
        "auc": (compute_area, {}),
        "partial_auc": (partial(compute_area, max_fpr=0.3), {}),
    }
    for name, (measure, options) in compared.items():
        for paired in (True, False):
            compute = partial(compute_difference, measure=measure, paired=paired, **options)
            cases[f"compare {name} paired={paired}"] = compute

    bootstrap = {"n_resamples": 30, "rng": 1}
    for measure, options in [
        (ag.placement_values, {"adjust": "age", "scale": "age"}),
        (ag.adjusted_roc, {"adjust": "age", "cluster": "id"} | bootstrap),
        (ag.adjusted_roc, {"by": "many"} | bootstrap),
        (ag.roc_regression, {"adjust": "age", "covariates": "age"} | bootstrap),
        (ag.roc_regression, {"adjust": "age", "method": "alonzo-pepe"} | bootstrap),
        (ag.roc_regression, {"by": "few", "covariates": "age"} | bootstrap),
        (ag.roc_regression, {"by": "many"} | bootstrap),
    ]:
        compute = partial(compute_covariate_result, measure=measure, **options)
        cases[f"{measure.__name__} {options}"] = compute
    return cases


def flatten_inference(result):
    yield result.estimate, result.standard_error, result.n, result.n_dropped
    for method in METHODS:
        try:
            limits = result.confidence_interval(method=method)
        except ValueError:  # the measure has no such method
            continue
        yield *limits, *result.confidence_interval(0.8, method=method)
    try:
        yield [result.test().statistic]
    except ValueError:  # the measure has no default null value
        return


def flatten_result(result):
    """Yield every number that a result exposes."""
    if isinstance(result, pd.DataFrame):
        yield result.select_dtypes("number").to_numpy(dtype=float).ravel()
    elif isinstance(result, pd.Series | np.ndarray | tuple | float | int):
        yield np.ravel(result)
    elif isinstance(result, ag.roc.ROCCurve):
        yield from (result.fpr, result.tpr)
    else:
        if isinstance(result, ag.EstimateTable):
            for name, estimate in result.items():
                if str(name) not in FIELDS.split() or not hasattr(result, name):
                    yield from flatten_result(estimate)
        if isinstance(result, ag.Estimate):
            yield from flatten_inference(result)
            if result.influence is not None:
                yield result.influence
                ids = np.arange(result.n + result.n_dropped) * 2 // 5
                yield from flatten_inference(result.clustered(ids))
        for name in FIELDS.split():
            if (field := getattr(result, name, None)) is not None and not callable(field):
                yield from flatten_result(field)
        if hasattr(result, "auc_summary"):
            yield from flatten_result(result.summary())
            yield from flatten_result(result.auc_summary({"age": [-1, 1]}))


FIELDS = """bias lower upper proportional_bias sd joint pairs observed chance prevalence table
precision accuracy subject_variance rater_variance error_variance reliability fpr tpr auc"""


def compute_snapshot(name, compute):
    values = []
    for seed in range(SEED_COUNT):
        try:
            values += flatten_result(
                compute(np.random.default_rng([seed, zlib.crc32(name.encode())]))
            )
        except ag.UndefinedError:
            values.append([np.nan])
    return np.concatenate(values, dtype=float)


if __name__ == "__main__":
    snapshots = {name: compute_snapshot(name, case) for name, case in create_cases().items()}
    np.savez_compressed(SNAPSHOT_PATH, **snapshots)
