"""Agreement on categories."""

# ruff: noqa: F401
from .cohen import cohen_kappa, compute_kappa
from .fleiss_gwet import compute_fleiss_kappa, compute_gwet_ac, fleiss_kappa, gwet_ac
from .kappa_model_mle import KappaModel, compute_kappa_model, kappa_model
from .krippendorff import compute_krippendorff_alpha, krippendorff_alpha
from .per_category import category_kappa, compute_specific_agreement, specific_agreement
from .ratings import require_pair
from .tables import ratings_from_table, read_square_table
