"""Reliability, agreement and concordance: the module behind the agreelib course."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import datasets
from ._errors import UndefinedError
from ._inference import Estimate, EstimateTable, compare, summarize
from ._validation.long_format import pivot_ratings
from ._validation.selection import select_columns
from .association import concordance, kendall_tau, somers_d
from .categorical import (
    category_kappa,
    cohen_kappa,
    fleiss_kappa,
    gwet_ac,
    kappa_model,
    krippendorff_alpha,
    ratings_from_table,
    specific_agreement,
)
from .continuous import (
    bland_altman,
    bland_altman_regression,
    coverage_probability,
    deming_regression,
    icc,
    lin_ccc,
    mean_squared_deviation,
    measurement_error,
    passing_bablok_regression,
    total_deviation_index,
    variance_components,
)
from .dimensionality import backward_reliability_curve, mcdonald_omega, parallel_model, rasch_model
from .placement import adjusted_roc, placement_values
from .prediction import brier_score, calibration, estimate_optimism, net_benefit
from .reliability import cronbach_alpha, item_analysis, items_needed, spearman_brown
from .roc import (
    auc,
    diagnostic_accuracy,
    partial_auc,
    roc_curve,
    sensitivity_at_specificity,
    youden_index,
)
from .roc_model import roc_regression
from .sample_size import compute_sample_size
from .survival import cumulative_incidence, gonen_heller, harrell_c, ipcw_c, time_dependent_auc

if TYPE_CHECKING:
    from . import plot, simulate
    from .course.checker import check_answer, show_progress
    from .course.exercise import define_exercise
    from .course.explorer import explore
    from .course.source import show_source

__version__ = "0.2.0"

__all__ = [
    "Estimate",
    "EstimateTable",
    "UndefinedError",
    "adjusted_roc",
    "auc",
    "backward_reliability_curve",
    "bland_altman",
    "bland_altman_regression",
    "brier_score",
    "calibration",
    "category_kappa",
    "check_answer",
    "cohen_kappa",
    "compare",
    "compute_sample_size",
    "concordance",
    "coverage_probability",
    "cronbach_alpha",
    "cumulative_incidence",
    "datasets",
    "define_exercise",
    "deming_regression",
    "diagnostic_accuracy",
    "estimate_optimism",
    "explore",
    "fleiss_kappa",
    "gonen_heller",
    "gwet_ac",
    "harrell_c",
    "icc",
    "ipcw_c",
    "item_analysis",
    "items_needed",
    "kappa_model",
    "kendall_tau",
    "krippendorff_alpha",
    "lin_ccc",
    "mcdonald_omega",
    "mean_squared_deviation",
    "measurement_error",
    "net_benefit",
    "parallel_model",
    "partial_auc",
    "passing_bablok_regression",
    "pivot_ratings",
    "placement_values",
    "plot",
    "rasch_model",
    "ratings_from_table",
    "roc_curve",
    "roc_regression",
    "select_columns",
    "sensitivity_at_specificity",
    "show_progress",
    "show_source",
    "simulate",
    "somers_d",
    "spearman_brown",
    "specific_agreement",
    "summarize",
    "time_dependent_auc",
    "total_deviation_index",
    "variance_components",
    "youden_index",
]


# These are imported on first use, because Matplotlib, ipywidgets and joblib are slow to import.
_COURSE_MODULES = {
    "check_answer": "checker",
    "define_exercise": "exercise",
    "explore": "explorer",
    "show_progress": "checker",
    "show_source": "source",
}


def __getattr__(name: str) -> Any:
    if name in ("plot", "simulate"):
        return import_module(f".{name}", __name__)
    if name in _COURSE_MODULES:
        return getattr(import_module(f".course.{_COURSE_MODULES[name]}", __name__), name)
    raise AttributeError(f"module 'agreelib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__  # what tab completion offers
