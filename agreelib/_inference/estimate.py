"""The result of every measure."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import scipy

from .. import _validation
from .._types import Floats, Ints, VectorLike
from .formatting import Display, Displayable, format_number, format_pvalue, format_sample_size
from .intervals import (
    ConfidenceInterval,
    IdentificationInterval,
    IntervalMethod,
    Significance,
    UnavailableInterval,
)
from .number import NumberLike
from .options import InferenceOptions
from .rules import WaldRule
from .uncertainty import Uncertainty


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimate(NumberLike, Displayable):
    r"""A measure's value, with its standard error, intervals and tests.

    Subject i's influence value :math:`\varphi_i` is the derivative of the estimate in that
    subject's weight, and the standard error is :math:`\sqrt{\sum_i \varphi_i^2}` (the
    infinitesimal jackknife). An estimate is immutable, and works where a number does.

    Attributes
    ----------
    estimate : float
        The value, which ``float(result)`` also gives.
    description : str
        One line: the measure's name, then its conventions.

    Examples
    --------
    >>> import agreelib as ag
    >>> result = ag.cronbach_alpha(ag.datasets.load("bfi")[["n1", "n2", "n3", "n4", "n5"]])
    >>> round(result, 3), round(result.low, 3), result > 0.8, result.n, result.n_dropped
    (0.814, 0.802, True, 2800, 0)
    """

    estimate: float
    description: str
    rows: _validation.Rows
    uncertainty: Uncertainty
    options: InferenceOptions
    # Further fields of the display. A function runs only when the estimate is displayed.
    details: Mapping[str, str] | Callable[[Any], Mapping[str, str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def influence(self) -> Floats | None:
        """The influence value of each analysed row; None if the measure has none."""
        if (values := self.uncertainty.influence) is not None:
            values.flags.writeable = False
        return values

    @property
    def standard_error(self) -> float:
        """The root of the sum of squared influence values, summed first within any clusters."""
        return self.uncertainty.standard_error

    @property
    def low(self) -> float:
        """The lower limit of the default 95% confidence interval."""
        return self._default_limits.low

    @property
    def high(self) -> float:
        """The upper limit of the default 95% confidence interval."""
        return self._default_limits.high

    @property
    def n(self) -> int:
        """The number of rows analysed."""
        return self.rows.n

    @property
    def n_dropped(self) -> int:
        """The number of rows dropped for missing values."""
        return self.rows.total - self.rows.n

    def confidence_interval(
        self, confidence_level: float = 0.95, *, method: str | None = None
    ) -> ConfidenceInterval:
        """The limits of a confidence interval, or NaN where no valid one exists.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.
        method : str, optional
            The default stays inside the measure's range, and is built to reach its nominal
            coverage. ``"wald"`` is available everywhere, and each measure lists its other methods.
        """
        level = _validation.validate_number("confidence_level", confidence_level, 0, 1)
        if method is None and level == 0.95:
            return self._default_limits
        return self.get_interval_method(method).compute_interval(level)

    def test(
        self,
        null: float | None = None,
        *,
        alternative: Literal["two-sided", "less", "greater"] = "two-sided",
        method: str | None = None,
    ) -> Significance:
        """Test a value of the measure, by inverting the interval of the same method.

        The statistic is the normal score that has the test's p-value. Except in the Wald test it
        is limited to ±37, where the p-value is about 1e-299.

        Parameters
        ----------
        null : float, optional
            By default the value that means no association, or 0 for a difference or a bias.
            Required where there is no such value.
        alternative : {"two-sided", "less", "greater"}
            Where the true value lies, relative to ``null``, if the null hypothesis is false.
        method : str, optional
            As for `confidence_interval`.
        """
        if self.options.no_test_reason:
            raise ValueError(self.options.no_test_reason)
        _validation.validate_choice("alternative", alternative, ("two-sided", "less", "greater"))
        null, scale = self.options.null if null is None else null, self.options.scale
        if null is None:
            raise ValueError(f"null is required: {self.name} has no value for 'no association'")
        value = _validation.validate_number("null", null, scale.low, scale.high, "[]")
        z = float(self.get_interval_method(method).compute_statistic(value))
        tail = {"less": z, "greater": -z, "two-sided": -abs(z)}[alternative]
        return Significance(
            z, float(scipy.special.ndtr(tail)) * (2 if alternative == "two-sided" else 1)
        )

    def clustered(self, ids: VectorLike) -> Self:
        """The same estimate, with inference that allows rows with one id to be dependent.

        Parameters
        ----------
        ids : array-like
            The cluster of each row that was passed to the measure, dropped rows included.
        """
        self.uncertainty.require_influence("clustered")
        return self.with_clusters(_validation.read_clusters("ids", ids, self.rows))

    def format_report(self, confidence_level: float = 0.95, *, method: str | None = None) -> str:
        """A sentence for a paper: the measure, estimate, interval, its method and the sample size.

        The parameters are those of `confidence_interval`.
        """
        limits = self.format_limits(confidence_level, method)
        parts = [f"{100 * confidence_level:g}% CI {limits}"]
        parts += [f"method: {self.get_interval_method(method).name}"]
        parts += self._format_test(method).values()
        parts += [f"n = {self.format_sample_size(show_dropped=False)}"]
        return f"{self.name} was {self.format_value(self.estimate)} ({'; '.join(parts)})."

    # The remaining members are for measures and plots, and are not in the user documentation.

    @property
    def name(self) -> str:
        return re.split("[:;] ", self.description)[0]

    @property
    def zero_tolerance(self) -> float:
        if self.options.zero_tolerance is not None:
            return self.options.zero_tolerance
        return 1e-12 * (1 if math.isfinite(self.options.scale.high) else abs(self.estimate))

    @property
    def is_degenerate(self) -> bool:
        # A standard error of 0 is no evidence about the uncertainty.
        is_interior = self.options.scale.low < self.estimate < self.options.scale.high
        return not is_interior or self.standard_error <= self.zero_tolerance

    def with_clusters(self, clusters: Ints | None) -> Self:
        if clusters is self.uncertainty.clusters:
            return self
        source = self.uncertainty.influence
        uncertainty = replace(self.uncertainty, influence_source=source, clusters=clusters)
        return replace(self, uncertainty=uncertainty)

    def get_interval_method(self, method: str | None = None) -> IntervalMethod:
        if method is None:
            return self._default_method
        choices = {"wald": WaldRule(), **self.options.named_intervals}
        if self.uncertainty.clusters is not None:
            choices = {name: rule for name, rule in choices.items() if callable(rule)}
        method = method.lower() if isinstance(method, str) else method
        if method not in list(choices) and method == self._default_method.name.lower():
            return self._default_method  # by the name that a report gives it
        _validation.validate_choice("method", method, (None, *choices))
        interval = rule(self) if callable(rule := choices[method]) else rule
        if not interval.compute_limit(1) - interval.compute_limit(-1) > 2 * self.zero_tolerance:
            return UnavailableInterval("the standard error is 0 or undefined")
        return interval

    def format_value(self, value: float) -> str:
        standard_error = 0.0 if self.is_degenerate else self.standard_error
        is_bounded = math.isfinite(self.options.scale.high)
        return format_number(value, standard_error, 3 if is_bounded else 0)

    def format_standard_error(self) -> str:
        if math.isnan(self.standard_error):
            return ""
        return "0" if self.is_degenerate else self.format_value(self.standard_error)

    def format_limits(self, confidence_level: float = 0.95, method: str | None = None) -> str:
        limits = self.confidence_interval(confidence_level, method=method)
        return "none" if math.isnan(limits.low) else " to ".join(map(self.format_value, limits))

    def format_sample_size(self, *, show_dropped: bool = True) -> str:
        clusters = self.uncertainty.clusters
        cluster_count = 0 if clusters is None else int(clusters.max()) + 1
        return format_sample_size(self.n, self.n_dropped * show_dropped, cluster_count)

    @cached_property
    def _default_limits(self) -> ConfidenceInterval:
        return self._default_method.compute_interval(0.95)

    @cached_property
    def _default_method(self) -> IntervalMethod:
        rule, bounds = self.options.interval, self.options.bounds
        if bounds is None:
            return rule(self) if callable(rule) else rule
        methods = [x.with_clusters(self.uncertainty.clusters).get_interval_method() for x in bounds]
        unavailable = [x for x in methods if isinstance(x, UnavailableInterval)]
        return unavailable[0] if unavailable else IdentificationInterval(*methods)

    def _format_test(self, method: str | None = None) -> dict[str, str]:
        pvalue = self.test(method=method).pvalue if self.options.reports_pvalue else math.nan
        return {} if math.isnan(pvalue) else {"two-sided test": format_pvalue(pvalue)}

    def _create_display(self) -> Display:
        error, caveat = self.format_standard_error(), self.options.influence_caveat
        fields = {
            "estimate": self.format_value(self.estimate) + (f" (SE {error})" if error else ""),
            "95% interval": f"{self.format_limits()} ({self._default_method.name})",
            **self._format_test(),
            "n": self.format_sample_size(),
            **(self.details(self) if callable(self.details) else self.details),
        }
        caveats = [caveat] if caveat and self.uncertainty.clusters is not None else []
        return Display(self.description, fields, [*self.notes, *caveats])


def create_estimate[Result: Estimate](
    value: float,
    influence: Floats | Uncertainty,
    rows: _validation.Rows,
    options: InferenceOptions,
    *,
    result_type: type[Result] = Estimate,  # type: ignore[assignment]
    **fields: Any,
) -> Result:
    """Create a measure's result.

    ``fields`` are ``description``, optionally ``details`` and ``notes``, and those that
    ``result_type`` adds.
    """
    uncertainty = influence if isinstance(influence, Uncertainty) else Uncertainty(influence)
    return result_type(
        estimate=float(value), rows=rows, uncertainty=uncertainty, options=options, **fields
    )
