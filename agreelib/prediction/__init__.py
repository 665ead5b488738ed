"""The validation of predicted probabilities: Brier score, calibration, net benefit and optimism."""

# ruff: noqa: F401
from .brier import BrierScore, brier_score, compute_brier_score, compute_scaled_brier_score
from .calibration_model import Calibration, calibration, compute_calibration
from .decision_curve import NetBenefit, compute_net_benefit, net_benefit
from .optimism import CorrectedEstimate, compute_optimism, estimate_optimism
