"""Time the same data in each supported container and dtype."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

import agreelib as ag

from .report import Table, format_duration
from .samples import Sample
from .timing import time_calls

TEXT_LABELS = np.array(["absent", "mild", "moderate", "marked", "severe", "extreme"], dtype=object)
Converter = Callable[[NDArray], Any]


def _convert_to_nullable(values: NDArray) -> pd.Series:
    rng = np.random.default_rng(int(values[:100].sum() ** 2))
    return pd.Series(values).convert_dtypes().mask(rng.random(len(values)) < 0.02)


def _create_text_converter(dtype: str) -> Converter:
    return lambda codes: pd.Series(TEXT_LABELS[codes], dtype=dtype)


# For each input type: its converter of numbers, and its converter of labels.
CONVERTERS: dict[str, tuple[Converter | None, Converter]] = {
    "arrays": (np.asarray, np.asarray),
    "Series": (pd.Series, pd.Series),
    "lists": (np.ndarray.tolist, np.ndarray.tolist),
    "text labels": (None, _create_text_converter("object")),
    "Arrow text": (None, _create_text_converter("string[pyarrow]")),
    "Categoricals": (None, _create_text_converter("category")),
    "Polars": (pl.Series, pl.Series),
    "Polars text": (None, lambda codes: pl.Series(TEXT_LABELS[codes], dtype=pl.String)),
    "nullable, 2% missing": (_convert_to_nullable, _convert_to_nullable),
}


def run_section(only: str) -> Table:
    names = ["`cronbach_alpha`", "`cohen_kappa`", "`fleiss_kappa`", "`auc`", "`harrell_c`"]
    table, sample, seconds = Table(["Input", *names]), Sample(10**6), {}
    for kind, converters in CONVERTERS.items():
        if only in kind:
            row = [x and time_calls(x)[0].seconds for x in _create_calls(sample, *converters)]
            table.add_row(kind, *(format_duration(x) if x else "–" for x in row))
            seconds |= {f"{name} on {kind}": x for name, x in zip(names, row, strict=True) if x}
    subject = "five measures on 10⁶ rows of arrays, lists, pandas, Polars and text"
    table.add_finding(subject, "–", table.summarize_values(seconds, format_duration))
    return table


def _create_calls(
    sample: Sample, convert_numbers: Converter | None, convert_labels: Converter
) -> list[Callable[[], float] | None]:
    def create_call(
        measure: Callable[..., ag.Estimate], *data: Any, **options: Any
    ) -> Callable[[], float]:
        return lambda: measure(*data, **options).standard_error

    def create_table(columns: NDArray, convert: Converter) -> Any:
        if convert in (np.asarray, np.ndarray.tolist):
            return convert(columns)
        series = {f"c{j}": convert(column) for j, column in enumerate(columns.T)}
        return (pl if isinstance(series["c0"], pl.Series) else pd).DataFrame(series)

    status, positive = (
        convert_labels(sample.status.astype(int)),
        1 if convert_numbers else TEXT_LABELS[1],
    )
    harrell = partial(create_call, ag.harrell_c)
    return [
        convert_numbers
        and create_call(ag.cronbach_alpha, create_table(sample.items.to_numpy(), convert_numbers)),
        create_call(ag.cohen_kappa, *map(convert_labels, sample.two_raters)),
        create_call(ag.fleiss_kappa, create_table(sample.grades, convert_labels)),
        create_call(
            ag.auc, status, (convert_numbers or pd.Series)(sample.marker), positive=positive
        ),
        convert_numbers
        and harrell(
            convert_numbers(sample.time),
            convert_labels(sample.event),
            risk=convert_numbers(sample.risk),
        ),
    ]
