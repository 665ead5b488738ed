"""A sample, a call of every public measure on it, and helpers for the input rule tests."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from lifelines import CoxPHFitter

import agreelib as ag

ROW_COUNT = 40
GRADES = ["none", "mild", "moderate", "severe"]  # not in alphabetical order

# The columns of the sample, grouped by their role in a measure.
MOMENTS, RANKS, RATINGS, BINARY = ("x", "y", "z"), ("u", "v"), ("a", "b", "c"), ("p", "q")
NUMBERS = (*MOMENTS, *RANKS, "age", "time", "entry", "weight", "g")
LABELS = (*RATINGS, *BINARY, "status", "site")


def create_sample():
    rng = np.random.default_rng(7)
    theta = rng.standard_normal(ROW_COUNT)
    simulate_reading = lambda: theta + rng.standard_normal(ROW_COUNT)  # noqa: E731
    columns = {name: np.round(30 + 6 * simulate_reading()) for name in (*MOMENTS, *RANKS, "age")}
    columns |= {name: np.digitize(simulate_reading(), [-1, 0, 1]) for name in RATINGS}
    columns |= {name: simulate_reading() > 0 for name in (*BINARY, "status")}
    columns |= {
        "time": np.round(40 - 6 * simulate_reading()),
        "event": rng.random(ROW_COUNT) < 0.7,
        "entry": rng.integers(0, 15, ROW_COUNT),
        "weight": rng.integers(1, 4, ROW_COUNT),
        "site": np.arange(ROW_COUNT) % 2,
        "g": np.ones(ROW_COUNT),
    }
    return pd.DataFrame(columns, index=100 + 3 * np.arange(ROW_COUNT)).astype("int64")


@dataclass(frozen=True)
class Measure:
    """A measure's call, on a vector for each column or on one table, according to ``form``."""

    function: Callable
    columns: tuple
    form: str = "vectors"
    keeps_partial_rows: bool = False
    label: str = ""
    call: Callable | None = None

    def __call__(self, data, convert=lambda source: source, **options):
        parts = [data[name] for name in self.columns]
        if self.form != "vectors":
            parts = [data[list(self.columns)]]
        return (self.call or self.function)(*map(convert, parts), **options)

    def filter_columns(self, names):
        return [name for name in self.columns if name in names]

    @property
    def name(self):
        return self.function.__name__ + f"-{self.label}" * bool(self.label)


def create_measure(
    function, columns, form="vectors", *, partial=False, label="", call=None, **fixed
):
    def call_with_options(*parts, **options):
        return (call or function)(*parts, **fixed | options)

    return Measure(function, tuple(columns.split()), form, partial, label, call_with_options)


def wrap_survival(function, *names):
    def call(time, event, risk, *others, **options):
        return function(time, event, risk=risk, **dict(zip(names, others, strict=True)), **options)

    return call


def get_column_names(table):
    return table.column_names if isinstance(table, pa.Table) else list(table.columns)


def wrap_frame(function, *arguments):
    """Pass the table's column names as ``arguments``, in order."""

    def call(data, **options):
        names = dict(zip(arguments, get_column_names(data), strict=True))
        lists = {key: [names[key]] for key in ("adjust", "covariates") if key in names}
        return function(data, **names | lists | options)

    return call


@cache
def fit_cox_model(name):
    data = create_sample()[["time", "event", "age"]].rename(columns={"age": name})
    with warnings.catch_warnings(action="ignore"):
        return CoxPHFitter().fit(data, "time", "event")


def wrap_replicates(function):
    """Pass a table's first two columns as replicates of x, and its third as y."""

    def call(data, **options):
        table = nw.from_native(data)
        return function(table[:, :2].to_native(), table[:, 2].to_native(), **options)

    return call


def create_covariate_measure(function, columns, *arguments, **fixed):
    call = wrap_frame(function, "status", "marker", *arguments)
    return create_measure(function, columns, "frame", label="-".join(arguments), call=call, **fixed)


BOOTSTRAP = {"n_resamples": 10, "rng": 0}
MEASURES = [
    create_measure(ag.cronbach_alpha, "x y z", "table", partial=True),
    create_measure(ag.item_analysis, "x y z", "table", partial=True),
    create_measure(ag.parallel_model, "x y z", "table"),
    create_measure(ag.backward_reliability_curve, "x y z", "table", partial=True),
    create_measure(ag.cohen_kappa, "a b"),
    create_measure(ag.cohen_kappa, "a b", label="weighted", weights="quadratic"),
    create_measure(ag.kappa_model, "p q"),
    *(create_measure(f, "a b c", "table", partial=True) for f in (ag.fleiss_kappa, ag.gwet_ac)),
    *(
        create_measure(f, "a b c", "table", partial=True, label="weighted", weights="linear")
        for f in (ag.fleiss_kappa, ag.gwet_ac)
    ),
    *(
        create_measure(
            ag.krippendorff_alpha, columns, "table", partial=True, label=level, level=level
        )
        for level, columns in [("nominal", "a b c"), ("ordinal", "a b c"), ("interval", "x y z")]
    ),
    create_measure(ag.icc, "x y z", "table", partial=True, label="oneway", model="oneway"),
    create_measure(ag.icc, "x y z", "table", partial=True, label="agreement", model="agreement"),
    create_measure(
        ag.icc,
        "x y z",
        "table",
        partial=True,
        label="consistency",
        model="consistency",
        average=True,
    ),
    create_measure(ag.bland_altman, "x y"),
    create_measure(
        ag.bland_altman,
        "x y z",
        "frame",
        partial=True,
        label="replicates",
        call=wrap_replicates(ag.bland_altman),
    ),
    create_measure(ag.lin_ccc, "x y"),
    create_measure(ag.mean_squared_deviation, "x y"),
    create_measure(ag.total_deviation_index, "x y"),
    create_measure(ag.coverage_probability, "x y", tolerance=8),
    *(create_measure(f, "u v") for f in (ag.concordance, ag.kendall_tau, ag.somers_d)),
    *(create_measure(f, "status u") for f in (ag.auc, ag.roc_curve)),
    create_measure(ag.partial_auc, "status u", max_fpr=0.3),
    create_measure(ag.harrell_c, "time event u", call=wrap_survival(ag.harrell_c)),
    create_measure(
        ag.harrell_c,
        "time event u site weight entry",
        label="options",
        call=wrap_survival(ag.harrell_c, "strata", "sample_weight", "entry"),
    ),
    create_measure(ag.ipcw_c, "time event u", call=wrap_survival(ag.ipcw_c)),
    create_measure(
        ag.ipcw_c,
        "time event u g",
        label="known",
        call=wrap_survival(ag.ipcw_c, "censoring_survival"),
    ),
    create_measure(
        ag.gonen_heller,
        "age",
        "frame",
        call=lambda data: ag.gonen_heller(fit_cox_model(*get_column_names(data)), data),
    ),
    create_covariate_measure(ag.placement_values, "status u site", "by"),
    create_covariate_measure(ag.placement_values, "status x age", "adjust"),
    create_covariate_measure(ag.adjusted_roc, "status u site", "by", **BOOTSTRAP),
    create_covariate_measure(ag.adjusted_roc, "status x age", "adjust", **BOOTSTRAP),
    create_covariate_measure(
        ag.roc_regression, "status x age y", "adjust", "covariates", **BOOTSTRAP
    ),
    *(create_measure(f, "p q") for f in (ag.specific_agreement, ag.category_kappa)),
    create_measure(
        ag.diagnostic_accuracy,
        "status u",
        call=lambda *columns, **options: ag.diagnostic_accuracy(
            *columns, threshold=ag.youden_index(*columns, **options).threshold, **options
        ),
    ),
    create_measure(ag.youden_index, "status u"),
    create_measure(ag.sensitivity_at_specificity, "status u", specificity=0.7),
    create_measure(ag.measurement_error, "x y z", "table", partial=True),
    *(
        create_measure(
            f,
            columns,
            call=lambda time, event, *risk, f=f: f(
                time,
                event,
                **dict(zip(["risk"], risk, strict=False)),
                horizon=pd.Timedelta(40, "D")
                if "timedelta" in str(getattr(time, "dtype", ""))
                else 40,
            ),
        )
        for f, columns in [
            (ag.time_dependent_auc, "time event u"),
            (ag.cumulative_incidence, "time event"),
        ]
    ),
    create_measure(ag.mcdonald_omega, "x y z", "table", partial=True),
    create_measure(ag.brier_score, "status g"),
    create_measure(
        ag.net_benefit,
        "status g",
        call=lambda *parts, **options: ag.net_benefit(*parts, thresholds=0.3, **options)[0.3],
    ),
    create_measure(
        ag.deming_regression,
        "x y",
        call=lambda x, y, **options: ag.deming_regression(x, y, **options)["slope"],
    ),
    create_measure(
        ag.passing_bablok_regression,
        "x y",
        call=lambda x, y, **options: ag.passing_bablok_regression(x, y, **options)["slope"],
    ),
    create_measure(
        ag.bland_altman_regression,
        "x y",
        call=lambda x, y, **options: ag.bland_altman_regression(x, y, **options)["sd_slope"],
    ),
]
# These take no subject-level data.
FUNCTIONS_WITHOUT_DATA = {
    "compare",
    "summarize",
    "spearman_brown",
    "items_needed",
    "ratings_from_table",
}
FUNCTIONS_WITHOUT_DATA |= {
    "compute_sample_size",
    "pivot_ratings",
    "select_columns",
    "explore",
    "show_source",
}
FUNCTIONS_WITHOUT_DATA |= {"check_answer", "define_exercise", "show_progress"}
# The sample has no columns of the form that these take, so their own tests apply the input rules.
FUNCTIONS_WITH_OTHER_DATA = {
    "calibration",
    "estimate_optimism",
    "rasch_model",
    "variance_components",
}


def extract_numbers(result):
    """Return the numeric fields of a result, except its row counts."""
    if isinstance(result, ag.Estimate):
        return np.array([result.estimate, result.standard_error, *result.confidence_interval()])
    if isinstance(result, ag.EstimateTable):
        return np.concatenate([extract_numbers(estimate) for estimate in result.values()])
    if isinstance(result, pd.Series | pd.DataFrame | np.ndarray | float):
        return np.array(result, dtype=float).ravel()
    if hasattr(result, "table"):
        return extract_numbers(result.table["alpha"])
    fields = ["bias", "lower", "upper", "reliability", "fpr", "tpr", "auc", "coefficients"]
    parts = [getattr(result, field) for field in fields if hasattr(result, field)]
    return np.concatenate([extract_numbers(part) for part in parts if not callable(part)])


def assert_results_equal(result, expected, rtol=1e-9):
    np.testing.assert_allclose(
        extract_numbers(result), extract_numbers(expected), rtol=rtol, atol=1e-12
    )


def assert_rejected(call, *substrings):
    with pytest.raises((ValueError, TypeError)) as error_info:
        call()
    assert not isinstance(error_info.value, ag.UndefinedError)
    assert [text for text in substrings if text not in str(error_info.value)] == [], str(
        error_info.value
    )


def replace_cell(data, name, position, value):
    data = data.astype({name: object if not isinstance(value, float) else float})
    data.loc[data.index[position], name] = value
    return data


def recode_columns(data, names, labels):
    return data.assign(**{name: data[name].map(dict(enumerate(labels))) for name in names})


def parametrize_measures(predicate=lambda measure: True):
    """Run a test on each measure that satisfies ``predicate``, with the sample as ``data``."""
    data = create_sample()
    cases = [pytest.param(x, data.copy(), id=x.name) for x in MEASURES if predicate(x)]
    return pytest.mark.parametrize(("measure", "data"), cases)


def uses_columns(*names):
    return lambda measure: bool(measure.filter_columns(names))


def needs_order(measure):
    return measure.label in ("weighted", "ordinal")


def is_regression_term(measure, name):
    """In a regression a Categorical declares a factor, so it is not the same as a number."""
    return measure.label.startswith("adjust") and name in ("age", "y")


NOMINAL = ("cohen_kappa", "fleiss_kappa", "gwet_ac")
