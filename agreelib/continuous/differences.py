"""The mean and standard deviation of the difference between single readings by two methods."""

import math
from dataclasses import dataclass

from .._moments import center_columns, compute_mean_square
from .._types import Floats
from .readings import Readings


@dataclass(frozen=True)
class Differences:
    """The moments of x - y, in the unit of the `Readings`."""

    mean: float
    mean_influence: Floats
    sd: float
    sd_influence: Floats
    df: float  # of sd², if the differences are normal

    def compute_normal_error(self, mean_derivative: float, sd_derivative: float) -> float:
        """Return the standard error of a function of mean and sd, for normal differences."""
        mean_error = math.sqrt(self.mean_influence @ self.mean_influence)
        sd_error = self.sd / math.sqrt(2 * self.df)
        return math.hypot(mean_derivative * mean_error, sd_derivative * sd_error)


def summarize_differences(readings: Readings) -> Differences:
    """With replicates, the standard deviation is still that of single readings."""
    n = readings.rows.n
    deviations, mean = center_columns(differences := readings.x - readings.y, out=differences)
    variance, influence = compute_mean_square(deviations**2)
    variance, influence, df = add_replicate_variance(readings, variance, influence, n - 1)
    sd = math.sqrt(variance)
    deviations /= math.sqrt(n * (n - 1))  # so that the standard error of the mean is sd/√n
    influence /= 2 * sd or 1
    return Differences(float(mean), deviations, sd, influence, df)


def add_replicate_variance(
    readings: Readings, moment: float, influence: Floats, df: float
) -> tuple[float, Floats, float]:
    """Convert a second moment of x - y, its influence and its df from means to single readings.

    Averaging m readings removes a proportion 1 - 1/m of their within-subject variance.
    """
    terms = [(moment, df)]
    for component in readings.difference_components:
        term, term_influence = component.scale_within_variance(1 - 1 / component.counts)
        moment, influence = moment + term, influence + term_influence
        terms.append((term, component.df))
    if moment:
        df = 1 / sum((term / moment) ** 2 / term_df for term, term_df in terms)  # Satterthwaite
    return moment, influence, df
