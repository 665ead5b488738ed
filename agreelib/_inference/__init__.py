"""Results, and the inference that all measures share.

A measure computes a value and its influence values, and returns `create_estimate`. Standard
errors, intervals, tests, clustering and `compare` are implemented here once.
"""

# ruff: noqa: F401
from .comparison import ResampledEstimate, compare
from .estimate import Estimate, create_estimate
from .formatting import (
    Display,
    Displayable,
    escape_html,
    format_count,
    format_number,
    format_sample_size,
)
from .intervals import (
    MAX_Z,
    BoundaryInterval,
    ClippedInterval,
    IntervalMethod,
    MoverInterval,
    Significance,
    StudentInterval,
    UnavailableInterval,
    UnionInterval,
    compute_f_quantile,
    compute_t_quantile,
)
from .joint_test import JointComparison
from .options import InferenceOptions, IntervalRule
from .proportion import (
    ProportionInterval,
    ProportionRule,
    compute_agresti_coull_limit,
    compute_cluster_df,
)
from .rules import InfluenceRule, WaldRule, create_influence_interval
from .scales import ArcsineScale, LogitScale, LogScale, ProbitScale, Scale
from .table import EstimateTable, flatten_estimates, summarize
from .uncertainty import Uncertainty
