"""The binormal model: a marker with a known ROC curve."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from .._types import Floats, Seed
from .._validation import (
    validate_count,
    validate_number,
    validate_range,
)
from ..roc import ROCCurve


@dataclass(frozen=True)
class Binormal:
    r"""A marker that is standard normal in controls, and normal in cases.

    .. math::

        \mathrm{ROC}(u) = \Phi\left(\frac{\mu + \Phi^{-1}(u)}{\sigma}\right), \qquad
        \mathrm{AUC} = \Phi\left(\frac{\mu}{\sqrt{1 + \sigma^2}}\right)

    Parameters
    ----------
    separation, spread : float
        The mean μ and the standard deviation σ of the cases.

    Examples
    --------
    >>> import agreelib as ag
    >>> model = ag.simulate.Binormal(1.5, spread=2)
    >>> sample = model.sample(50_000, 50_000, rng=1)
    >>> f"{model.auc:.2f}, estimated as {ag.auc(sample['status'], sample['marker']):.2f}"
    '0.75, estimated as 0.75'
    """

    separation: float
    spread: float = 1.0

    def __post_init__(self) -> None:
        validate_number("separation", self.separation)
        validate_number("spread", self.spread, 0)

    @classmethod
    def with_auc(cls, auc: float, spread: float = 1.0) -> Binormal:
        """The model whose separation gives this AUC."""
        z = float(scipy.special.ndtri(validate_number("auc", auc, 0, 1)))
        return cls(z * math.hypot(1, validate_number("spread", spread, 0)), spread)

    @property
    def auc(self) -> float:
        """The true area under the ROC curve."""
        return float(scipy.special.ndtr(self.separation / math.hypot(1, self.spread)))

    def roc(self, fpr: float | Floats) -> Floats:
        """The true-positive rate at each false-positive rate."""
        z = scipy.special.ndtri(validate_range("fpr", fpr, 0, 1, "[]"))
        return scipy.special.ndtr((self.separation + z) / self.spread)

    def partial_auc(self, max_fpr: float) -> float:
        """The true area under the curve up to a false-positive rate, unstandardised."""
        return float(
            scipy.integrate.quad(self.roc, 0, validate_number("max_fpr", max_fpr, 0, 1, "(]"))[0]
        )

    def curve(self) -> ROCCurve:
        """The true curve at a fine grid of thresholds, for `agreelib.plot.roc`."""
        z = np.linspace(-5, 5, 151)
        cutoffs = np.unique([-np.inf, *z, *(self.separation + self.spread * z), np.inf])[::-1]
        tpr = scipy.special.ndtr((self.separation - cutoffs) / self.spread)
        return ROCCurve(scipy.special.ndtr(-cutoffs), tpr, cutoffs)

    def sample(self, n_cases: int, n_controls: int, *, rng: Seed = None) -> pd.DataFrame:
        """Draw the columns ``status`` (1 for a case) and ``marker``."""
        sizes = [validate_count("n_cases", n_cases), validate_count("n_controls", n_controls)]
        status = np.repeat([1, 0], sizes)
        marker = np.random.default_rng(rng).standard_normal(len(status))
        marker[:n_cases] = self.separation + self.spread * marker[:n_cases]
        return pd.DataFrame({"status": status, "marker": marker}, copy=False)
