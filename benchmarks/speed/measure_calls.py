"""A typical call of every measure, on a `Sample`."""

from collections.abc import Callable
from typing import Any

import agreelib as ag

from .samples import Sample

Measure = Callable[[Sample], Any]
MODEL_OPTIONS = {"status": "disease", "marker": "marker", "adjust": ["z2"]}
LONG_COLUMNS = {"value": "value", "subject": "subject", "rater": "rater"}
THRESHOLDS = [i / 10 for i in range(1, 10)]


def _compute_harrell_c(sample: Sample, **options: Any) -> ag.Estimate:
    return ag.harrell_c(sample.time, sample.event, risk=sample.risk, **options)


PAIR_MEASURES: dict[str, Measure] = {
    "`concordance`": lambda sample: ag.concordance(sample.time, sample.risk),
    "`kendall_tau`": lambda sample: ag.kendall_tau(sample.time, sample.risk),
    "`somers_d`": lambda sample: ag.somers_d(sample.time, sample.risk),
    "`auc`": lambda sample: ag.auc(sample.status, sample.marker),
    "`partial_auc`": lambda sample: ag.partial_auc(sample.status, sample.marker, max_fpr=0.2),
    "`harrell_c`": _compute_harrell_c,
    "`harrell_c`, strata of five": lambda sample: _compute_harrell_c(
        sample, strata=sample.group_ids
    ),
    "`harrell_c`, weights": lambda sample: _compute_harrell_c(sample, sample_weight=sample.weight),
    "`harrell_c`, delayed entry": lambda sample: _compute_harrell_c(sample, entry=sample.entry),
    "`ipcw_c`": lambda sample: ag.ipcw_c(sample.time, sample.event, risk=sample.risk),
    "`ipcw_c`, competing risks": lambda sample: ag.ipcw_c(
        sample.time, sample.event_type, risk=sample.risk, cause=1
    ),
    "`gonen_heller`": lambda sample: ag.gonen_heller(sample.cox, sample.cohort),
}
MEASURES: dict[str, Measure] = {
    "`cronbach_alpha`": lambda sample: ag.cronbach_alpha(sample.items),
    "`item_analysis`": lambda sample: ag.item_analysis(sample.items),
    "`parallel_model`": lambda sample: ag.parallel_model(sample.items),
    "`backward_reliability_curve`": lambda sample: ag.backward_reliability_curve(sample.items),
    "`cronbach_alpha`, 10% missing": lambda sample: ag.cronbach_alpha(sample.incomplete_items),
    "`mcdonald_omega`": lambda sample: ag.mcdonald_omega(sample.items),
    "`rasch_model`": lambda sample: ag.rasch_model(sample.answers),
    "`specific_agreement`": lambda sample: ag.specific_agreement(*sample.two_raters),
    "`category_kappa`": lambda sample: ag.category_kappa(*sample.two_raters),
    "`cohen_kappa`": lambda sample: ag.cohen_kappa(*sample.two_raters, weights="quadratic"),
    "`kappa_model`": lambda sample: ag.kappa_model(*sample.two_diagnoses),
    "`fleiss_kappa`": lambda sample: ag.fleiss_kappa(sample.grades),
    "`gwet_ac`": lambda sample: ag.gwet_ac(sample.grades),
    "`krippendorff_alpha`, ordinal": lambda sample: ag.krippendorff_alpha(
        sample.grades, level="ordinal"
    ),
    "`krippendorff_alpha`, interval": lambda sample: ag.krippendorff_alpha(
        sample.readings, level="interval"
    ),
    "`icc`": lambda sample: ag.icc(sample.readings, model="agreement"),
    "`bland_altman`": lambda sample: ag.bland_altman(sample.risk, sample.second_risk),
    "`variance_components`": lambda sample: ag.variance_components(
        sample.long_readings, **LONG_COLUMNS
    ),
    "`measurement_error`": lambda sample: ag.measurement_error(sample.readings),
    "`deming_regression`": lambda sample: ag.deming_regression(sample.risk, sample.second_risk),
    "`passing_bablok_regression`": lambda sample: ag.passing_bablok_regression(
        sample.risk, sample.second_risk
    ),
    "`lin_ccc`": lambda sample: ag.lin_ccc(sample.risk, sample.second_risk),
    "`mean_squared_deviation`": lambda sample: ag.mean_squared_deviation(
        sample.risk, sample.second_risk
    ),
    "`total_deviation_index`": lambda sample: ag.total_deviation_index(
        sample.risk, sample.second_risk
    ),
    "`coverage_probability`": lambda sample: ag.coverage_probability(
        sample.risk, sample.second_risk, tolerance=1
    ),
    "`roc_curve`": lambda sample: ag.roc_curve(sample.status, sample.marker),
    "`diagnostic_accuracy`": lambda sample: ag.diagnostic_accuracy(
        sample.status, sample.marker, threshold=0.5
    ),
    "`youden_index`": lambda sample: ag.youden_index(sample.status, sample.marker),
    "`time_dependent_auc`": lambda sample: ag.time_dependent_auc(
        sample.time, sample.event, risk=sample.risk, horizon=1
    ),
    "`brier_score`": lambda sample: ag.brier_score(sample.status, sample.probability),
    "`brier_score`, at a horizon": lambda sample: ag.brier_score(
        sample.event, sample.probability, time=sample.time, horizon=1
    ),
    "`calibration`": lambda sample: ag.calibration(sample.status, sample.probability),
    "`net_benefit`, 9 thresholds": lambda sample: ag.net_benefit(
        sample.status, sample.probability, thresholds=THRESHOLDS
    ),
    **PAIR_MEASURES,
    "`auc`, clustered": lambda sample: ag.auc(sample.status, sample.marker).clustered(
        sample.group_ids
    ),
    "`placement_values`": lambda sample: ag.placement_values(sample.study, **MODEL_OPTIONS),
    "`adjusted_roc`, no resamples": lambda sample: ag.adjusted_roc(
        sample.study, **MODEL_OPTIONS, n_resamples=0
    ),
    "`roc_regression`, no resamples": lambda sample: ag.roc_regression(
        sample.study, **MODEL_OPTIONS, covariates=["z1", "z2"], n_resamples=0
    ),
}


def compute_with_standard_error(measure: Measure, sample: Sample) -> Any:
    """Return the measure's result, after evaluating its lazy standard error."""
    result = measure(sample)
    for estimate in result.values() if isinstance(result, ag.EstimateTable) else [result]:
        getattr(estimate, "standard_error", None)
    return result
