"""The ROC curve, the areas under it, and accuracy at a threshold."""

# ruff: noqa: F401
from .accuracy import (
    ConfusionCounts,
    DiagnosticAccuracy,
    compute_likelihood_ratio,
    compute_proportion,
    diagnostic_accuracy,
)
from .area_under_curve import auc, compute_auc
from .curve import ROCCurve, compute_roc_curve, roc_curve
from .delong import Area, compute_delong_variance
from .fixed_specificity import compute_roc_point, compute_roc_slope, sensitivity_at_specificity
from .partial_area import compute_partial_auc, partial_auc
from .threshold_data import ThresholdEstimate
from .youden import compute_youden_index, youden_index
