"""Discrimination with a censored outcome."""

# ruff: noqa: F401
from .censoring import CensoringModel, compute_reverse_kaplan_meier
from .censoring_option import Censoring, read_censoring
from .cumulative_dynamic_auc import TimeDependentAUC, compute_time_dependent_auc, time_dependent_auc
from .gonen_heller_k import compute_gonen_heller, gonen_heller
from .harrell import compute_harrell_c, harrell_c
from .horizon import HorizonOutcome, compute_horizon_weights, read_horizon_outcome
from .incidence import compute_cumulative_incidence, cumulative_incidence
from .ipcw import IPCWConcordance, compute_ipcw_c, compute_ipcw_weights, ipcw_c
from .survival_data import Horizon, SurvivalData, read_event_codes, read_survival_data
