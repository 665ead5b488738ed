"""Plots of the measures. Each function takes ``ax=`` and returns the Axes."""

from .association import all_pairs
from .categorical import agreement_table, kappa_likelihood
from .continuous import bland_altman, identity, method_regression
from .dimensionality import reliability_curve, scree
from .estimates import forest
from .horizon import auc_by_horizon, cumulative_incidence
from .item_models import item_curves, loadings, person_item_map
from .measurement_error import variance_components
from .placement import adjusted_roc, case_among_controls
from .prediction import calibration, decision_curve
from .reliability import alpha_if_deleted, item_correlations, spearman_brown
from .roc_curves import cases_and_controls, pair_grid, roc
from .roc_model import roc_by_covariate
from .runner import study
from .style import BLUE, GREEN, GREY, INK, ORANGE, PALE, PURPLE, SKY, YELLOW, show, use_style
from .survival import censoring_curve, censoring_weights, concordance_by_horizon, follow_up

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "INK",
    "ORANGE",
    "PALE",
    "PURPLE",
    "SKY",
    "YELLOW",
    "adjusted_roc",
    "agreement_table",
    "all_pairs",
    "alpha_if_deleted",
    "auc_by_horizon",
    "bland_altman",
    "calibration",
    "case_among_controls",
    "cases_and_controls",
    "censoring_curve",
    "censoring_weights",
    "concordance_by_horizon",
    "cumulative_incidence",
    "decision_curve",
    "follow_up",
    "forest",
    "identity",
    "item_correlations",
    "item_curves",
    "kappa_likelihood",
    "loadings",
    "method_regression",
    "pair_grid",
    "person_item_map",
    "reliability_curve",
    "roc",
    "roc_by_covariate",
    "scree",
    "show",
    "spearman_brown",
    "study",
    "use_style",
    "variance_components",
]
