"""Models with known true values, and a runner for simulation studies."""

from .association import RivalMarkers
from .categorical import Raters
from .continuous import Assays, Methods
from .dimensionality import Questionnaire
from .item_response import binary_items
from .measurement_error import RaterStudy
from .performance import Study
from .placement import centres
from .prediction import RiskModel
from .reliability import parallel_items
from .roc import Binormal
from .roc_model import pepe_cai_design
from .runner import study
from .survival import Cohort

__all__ = [
    "Assays",
    "Binormal",
    "Cohort",
    "Methods",
    "Questionnaire",
    "RaterStudy",
    "Raters",
    "RiskModel",
    "RivalMarkers",
    "Study",
    "binary_items",
    "centres",
    "parallel_items",
    "pepe_cai_design",
    "study",
]
