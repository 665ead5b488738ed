"""Seeded data for every measure, in several shapes."""

from functools import cached_property

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from numpy.typing import NDArray

import agreelib as ag

SHAPES = ("continuous", "tied", "tied times", "sorted", "heavy-tailed")
ITEM_COUNT, RATER_COUNT, GRADE_COUNT = 10, 4, 5


class Sample:
    """Simulated subjects, whose variables are noisy functions of one latent score."""

    def __init__(self, n: int, shape: str = "continuous") -> None:
        self.n, self.shape = n, shape
        self._rng = np.random.default_rng([n, SHAPES.index(shape)])
        self._score = self._draw_noise()
        self.risk, self.second_risk = self._draw_reading(), self._draw_reading()
        lifetime = self._rng.exponential(size=n) * np.exp(-np.arcsinh(self._score))
        if shape == "heavy-tailed":
            lifetime **= 3
        censoring = self._rng.uniform(0, 3, n)
        self.time, self.event = np.minimum(lifetime, censoring), lifetime <= censoring
        self.status = self._score + self._draw_noise() > 0.7
        if shape.startswith("tied"):  # three years, in months or in days
            self.time = np.ceil(self.time * (12 if shape == "tied" else 365))
        if shape == "sorted":  # survival data by time, and diagnostic data by marker
            order = self.time.argsort()
            self.time, self.event, self._score = (
                values[order] for values in (self.time, self.event, self._score)
            )
            self.risk, self.second_risk = self.risk[order], self.second_risk[order]
            self.status, self.marker = self.status[self.risk.argsort()], np.sort(self.risk)
        else:
            self.marker = self.risk

    def _draw_noise(self) -> NDArray:
        is_heavy_tailed = self.shape == "heavy-tailed"
        return (
            self._rng.standard_cauchy(self.n)
            if is_heavy_tailed
            else self._rng.standard_normal(self.n)
        )

    def _draw_reading(self) -> NDArray:
        values = self._score + self._draw_noise()
        return values.round(1) if self.shape == "tied" else values

    def _draw_grade(self) -> NDArray:
        return np.digitize(self._draw_reading(), np.linspace(-1.5, 1.5, GRADE_COUNT - 1)) + 1

    @cached_property
    def items(self) -> pd.DataFrame:
        """A questionnaire, stored by column as from read_csv; integers if tied."""
        draw_item = self._draw_grade if self.shape == "tied" else self._draw_reading
        return pd.DataFrame({f"q{j + 1}": draw_item() for j in range(ITEM_COUNT)})

    @cached_property
    def answers(self) -> pd.DataFrame:
        return self.items > self.items.median()

    @cached_property
    def incomplete_items(self) -> pd.DataFrame:
        return self.items.mask(self._rng.random(self.items.shape) < 0.1)

    @cached_property
    def probability(self) -> NDArray:
        return 1 / (1 + np.exp(-np.arcsinh(self.risk)))

    @cached_property
    def long_readings(self) -> pd.DataFrame:
        """Two raters' two readings of each subject."""
        keys = np.indices((self.n, 2, 2)).reshape(3, -1)
        return pd.DataFrame({"value": self.readings.ravel(), "subject": keys[0], "rater": keys[1]})

    @cached_property
    def readings(self) -> NDArray:
        return np.column_stack([self._draw_reading() for _ in range(RATER_COUNT)])

    @cached_property
    def grades(self) -> NDArray:
        return np.column_stack([self._draw_grade() for _ in range(RATER_COUNT)])

    @cached_property
    def two_raters(self) -> tuple[NDArray, NDArray]:
        return self._draw_grade(), self._draw_grade()

    @cached_property
    def two_diagnoses(self) -> tuple[NDArray, NDArray]:
        return self._draw_reading() > 0, self._draw_reading() > 0

    @cached_property
    def group_ids(self) -> NDArray:
        """Ids of groups of about five, for strata and clusters."""
        return self._rng.integers(self.n // 5, size=self.n)

    @cached_property
    def event_type(self) -> NDArray:
        return self.event * (1 + self.status)

    @cached_property
    def weight(self) -> NDArray:
        return self._rng.uniform(0.5, 2, self.n)

    @cached_property
    def entry(self) -> NDArray:
        return self.time * self._rng.uniform(0, 0.9, self.n)

    @cached_property
    def cohort(self) -> pd.DataFrame:
        return pd.DataFrame({x: getattr(self, x) for x in ("time", "event", "risk", "second_risk")})

    @cached_property
    def cox(self) -> CoxPHFitter:
        """A model fitted to the first rows, because the fit is not timed."""
        return CoxPHFitter().fit(self.cohort.head(2000), "time", "event")

    @cached_property
    def study(self) -> pd.DataFrame:
        return ag.simulate.pepe_cai_design(self.n // 2, self.n // 2, rng=self._rng)
