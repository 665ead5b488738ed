"""Several estimates together."""

import math
from collections.abc import Hashable, Iterator, Mapping, ValuesView
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from .. import _validation
from .._types import VectorLike
from .estimate import Estimate
from .formatting import Display, Displayable


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EstimateTable(Displayable, Mapping[Any, Estimate]):
    """The named estimates of one analysis: a read-only mapping, as in ``result["slope"]``.

    `summarize` and `agreelib.plot.forest` accept it.

    Attributes
    ----------
    description : str
        One line on the analysis.

    Examples
    --------
    >>> import agreelib as ag
    >>> pefr = ag.datasets.load("pefr")
    >>> limits = ag.bland_altman(pefr["wright"], pefr["mini_wright"])
    >>> {name: round(estimate) for name, estimate in limits.items()}
    {'bias': -2, 'lower': -78, 'upper': 74}
    """

    description: str
    estimates: Mapping[Any, Estimate]
    details: Mapping[str, str] = field(default_factory=dict)

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __getitem__(self, name: Hashable) -> Estimate:
        if name not in self.estimates:
            raise KeyError(f"{name!r} is not one of {_validation.format_values(list(self), 20)}")
        return self.estimates[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimates)

    def __len__(self) -> int:
        return len(self.estimates)

    @property
    def n(self) -> int:
        """The number of rows analysed."""
        return self._first.n

    @property
    def n_dropped(self) -> int:
        """The number of rows dropped for missing values."""
        return self._first.n_dropped

    def to_frame(
        self, confidence_level: float = 0.95, *, method: str | None = None
    ) -> pd.DataFrame:
        """A row for each estimate, as from `summarize`."""
        return summarize(self, confidence_level, method=method)

    def clustered(self, ids: VectorLike) -> Self:
        """The same analysis, with inference that allows rows with one id to be dependent."""
        clusters = self._first.clustered(ids).uncertainty.clusters
        return replace(self, estimates={k: x.with_clusters(clusters) for k, x in self.items()})

    def format_report(self, confidence_level: float = 0.95) -> str:
        """A sentence for each estimate, as from `Estimate.format_report`."""
        return " ".join(x.format_report(confidence_level) for x in self.values())

    @property
    def _first(self) -> Estimate:
        return next(iter(self.values()))

    def _create_display(self) -> Display:
        table = [("", "estimate", "SE", "95% interval", "method")]
        for name, x in self.items():
            cells = x.format_value(x.estimate), x.format_standard_error(), x.format_limits()
            table.append((str(name), *cells, x.get_interval_method().name))
        fields = {"n": self._first.format_sample_size(), **self.details}
        notes = dict.fromkeys(note for x in self.values() for note in x.notes)
        return Display(self.description, fields, list(notes), table)


def summarize(
    estimates: Any, confidence_level: float = 0.95, *, method: str | None = None
) -> pd.DataFrame:
    """Tabulate estimates, one to a row, for ``to_csv`` or ``to_latex(escape=True)``.

    Parameters
    ----------
    estimates : dict, list, Series, DataFrame or result
        Results of measures. A dict's keys, or the index of a Series such as
        ``groupby(...).apply`` returns, label the rows; otherwise the measures' names do. An
        `EstimateTable` gives a row for each of its estimates, and a DataFrame one for each cell.
    confidence_level, method
        As for `Estimate.confidence_interval`.

    Returns
    -------
    DataFrame
        With columns ``estimate``, ``standard_error``, ``low``, ``high``, ``n`` and ``n_dropped``.
        If any row is a difference, a last column ``pvalue`` has its two-sided test against 0.

    Examples
    --------
    >>> import agreelib as ag
    >>> bfi = ag.datasets.load("bfi")
    >>> ag.summarize({"neuroticism": ag.cronbach_alpha(bfi.loc[:, "n1":"n5"])}).round(3)
                 estimate  standard_error    low   high     n  n_dropped
    neuroticism     0.814           0.006  0.802  0.825  2800          0
    """
    index, results = flatten_estimates(estimates)
    rows = []
    for x in results:
        limits = x.confidence_interval(confidence_level, method=method)
        rows.append((x.estimate, x.standard_error, *limits, x.n, x.n_dropped))
    columns = ["estimate", "standard_error", "low", "high", "n", "n_dropped"]
    table = pd.DataFrame(rows, index, columns)
    if any(x.options.reports_pvalue for x in results):
        table["pvalue"] = [
            x.test(method=method).pvalue if x.options.reports_pvalue else math.nan for x in results
        ]
    return table


def flatten_estimates(estimates: Any) -> tuple[pd.Index, list[Estimate]]:
    """Return the labels and the estimates in any input of `summarize`."""
    if isinstance(estimates, Estimate):
        estimates = [estimates]
    if isinstance(estimates, pd.DataFrame):
        estimates = estimates.stack(list(range(estimates.columns.nlevels)), future_stack=True)
    if isinstance(estimates, pd.Series):
        index, values = estimates.index, list(estimates)
    elif isinstance(estimates, Mapping):
        index, values = pd.Index(list(estimates)), list(estimates.values())
    elif isinstance(estimates, list | tuple | ValuesView | Iterator):
        values = list(estimates)
        index = pd.Index([x.name if isinstance(x, Estimate) else i for i, x in enumerate(values)])
    else:
        raise TypeError(
            f"estimates must be a dict, list or Series of results, not {type(estimates).__name__}"
        )
    tables = [x if isinstance(x, EstimateTable) else {"": x} for x in values]
    results = [
        validate_estimate(f"estimates[{_validation.format_value(label)}]", x)
        for label, table in zip(index, tables, strict=True)
        for x in table.values()
    ]
    if any(isinstance(x, EstimateTable) for x in values):
        outer = index.repeat([len(table) for table in tables])
        levels = [outer.get_level_values(level) for level in range(outer.nlevels)]
        index = pd.MultiIndex.from_arrays([*levels, [name for x in tables for name in x]])
    return index, results


def validate_estimate(name: str, value: Any) -> Estimate:
    """Return ``value`` if it is an `Estimate`."""
    if not isinstance(value, Estimate):
        raise TypeError(
            f"{name} must be an Estimate, not {type(value).__name__}: pass a measure's result, "
            "or one estimate in it, such as .bias"
        )
    return value
