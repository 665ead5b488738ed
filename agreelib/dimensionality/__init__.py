"""Whether items measure one latent variable, and models in which they do."""

# ruff: noqa: F401
from .abilities import compute_rasch_probabilities, compute_separation_reliability
from .omega import Omega, compute_omega, mcdonald_omega
from .parallel import ParallelModel, compute_parallel_model, parallel_model
from .rasch import RaschModel, rasch_model
from .reliability_curve import ReliabilityCurve, backward_reliability_curve
