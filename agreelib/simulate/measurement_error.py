"""A reliability study with known variance components."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._types import Seed
from .._validation import validate_count, validate_number
from ..continuous import compute_rater_iccs


@dataclass(frozen=True, kw_only=True)
class RaterStudy:
    r"""Readings :math:`X_{ijl} = \theta_i + \beta_j + \gamma_{ij} + \varepsilon_{ijl}`, all normal.

    Parameters
    ----------
    subject, rater, interaction, residual : float
        The variances of the four independent terms. Only the last must be positive.

    Examples
    --------
    >>> import agreelib as ag
    >>> study = ag.simulate.RaterStudy(subject=16, rater=1, interaction=1, residual=2)
    >>> study.inter_rater_icc, study.intra_rater_icc, study.sem
    (0.8, 0.9, 2.0)
    >>> data = study.sample(30, 4, replicates=2, rng=1)
    >>> list(data), len(data)
    (['subject', 'rater', 'value'], 240)
    """

    subject: float = 16.0
    rater: float = 1.0
    interaction: float = 1.0
    residual: float = 2.0

    def __post_init__(self) -> None:
        for name in ("subject", "rater", "interaction"):
            validate_number(name, getattr(self, name), 0, math.inf, "[)")
        validate_number("residual", self.residual, 0)

    @property
    def inter_rater_icc(self) -> float:
        """The correlation of two readings of a subject by different raters."""
        return float(compute_rater_iccs(*self._variances)[0])

    @property
    def intra_rater_icc(self) -> float:
        """The correlation of two readings of a subject by the same rater."""
        return float(compute_rater_iccs(*self._variances)[1])

    @property
    def sem(self) -> float:
        """The standard error of measurement, for absolute agreement."""
        return math.sqrt(sum(self._variances[1:]))

    @property
    def _variances(self) -> tuple[float, float, float, float]:
        return self.subject, self.rater, self.interaction, self.residual

    def sample(
        self, n: int, k: int, *, replicates: int = 1, missing: float = 0.0, rng: Seed = None
    ) -> pd.DataFrame:
        """Draw n subjects and k raters, as long data. ``missing`` is a reading's chance of loss."""
        generator = np.random.default_rng(rng)
        shape = (
            validate_count("n", n),
            validate_count("k", k),
            validate_count("replicates", replicates),
        )
        probability = validate_number("missing", missing, 0, 1, "[)")
        term_shapes = (n, 1, 1), (k, 1), (n, k, 1), shape
        values = np.zeros(shape)
        for variance, term_shape in zip(self._variances, term_shapes, strict=True):
            values += math.sqrt(variance) * generator.standard_normal(term_shape)
        is_kept = generator.random(shape) >= probability
        subjects, raters, _ = np.nonzero(is_kept)
        return pd.DataFrame({"subject": subjects, "rater": raters, "value": values[is_kept]})
