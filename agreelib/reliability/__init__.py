"""The reliability of a sum of items."""

# ruff: noqa: F401
from .alpha import compute_alpha, compute_alpha_if_deleted, compute_alpha_or_nan, cronbach_alpha
from .em import MIN_EIGENVALUE, find_missing_patterns
from .item_statistics import item_analysis
from .items import ItemData, read_items
from .spearman_brown_formula import compute_spearman_brown, items_needed, spearman_brown
