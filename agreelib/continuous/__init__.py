"""Agreement on a continuous scale."""

# ruff: noqa: F401
from .ccc import compute_ccc, lin_ccc
from .components import COMPONENTS, compute_rater_iccs, variance_components
from .deming import compute_deming_slope, deming_regression
from .intraclass import Intraclass, compute_icc, compute_variance_components, icc
from .limits_of_agreement import BlandAltman, bland_altman, compute_limits_of_agreement
from .method_regression import MethodRegression
from .msd import compute_msd, mean_squared_deviation
from .passing_bablok import compute_passing_bablok, passing_bablok_regression
from .readings import read_pairs
from .regression_limits import (
    BlandAltmanRegression,
    bland_altman_regression,
    compute_regression_limits,
)
from .sem import compute_measurement_error, measurement_error
from .tdi_and_coverage import (
    compute_coverage_probability,
    compute_tdi,
    coverage_probability,
    total_deviation_index,
)
