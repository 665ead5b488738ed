"""Validation of the arguments that all analyses of placement values share."""

from collections.abc import Hashable
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from .. import _validation
from .._pair_counting.sorting import sort_stably
from .._types import Array, Bools, Floats, Ints
from .design import Design, Terms, Variables, create_undefined_error, get_column
from .reference import Reference
from .sample import Sample

TERM_COUNT_THRESHOLD = 4  # of adjust and scale together; more can bias a bootstrap of few controls


def read_sample(
    data: pd.DataFrame,
    status: Hashable,
    marker: Hashable,
    adjust: Terms,
    scale: Terms,
    by: Hashable,
    positive: Any,
    ties: str,
    cluster: Hashable = None,
    covariates: Terms = None,
) -> Sample:
    """Validate the arguments, drop incomplete rows, and build the design matrices."""
    data = _validation.convert_mapping("data", data) if isinstance(data, dict) else data
    arguments = status, marker, adjust, scale, by, cluster, covariates
    data = _validation.convert_to_pandas(_drop_unused_columns(data, arguments))
    if not isinstance(data, pd.DataFrame):
        raise TypeError(f"data must be a DataFrame, not a {type(data).__name__}")
    _validation.validate_choice("ties", ties, ("half", "exclude"))
    terms = {"adjust": adjust, "scale": scale, "covariates": covariates}
    mean, log_sd, roc = (Design.parse_terms(*item, data) for item in terms.items())
    designs = [mean, log_sd] if log_sd.labels else [mean] if mean.labels else []
    disease = _validation.read_statuses(*get_column(data, status, "status"), positive)
    read_marker = _validation.read_numbers if designs else _validation.read_ranks
    markers = read_marker(*get_column(data, marker, "marker"))
    groups = None if by is None else _validation.read_groups(*get_column(data, by, "by"))
    cache: Variables = {}
    variables = [design.read_variables(data, cache) for design in designs]
    masks = [x.missing for x in (disease, markers, groups) if x and x.missing is not None]
    masks += map(pd.isna, cache.values())
    roc_variables = roc.read_variables(data, cache)
    masks += [pd.isna(x) & disease.values for x in roc_variables.values()]  # read from cases only
    is_used = ~reduce(np.logical_or, masks, np.zeros(len(data), bool))
    rows = _validation.Rows(len(data), data.index, None if is_used.all() else is_used)

    positions, n0, group = _sort_rows(is_used, disease.values, groups)
    n1, values = len(positions) - n0, markers.values.take(positions)
    if not (n1 and n0):
        message = f"{disease.name} has {n1} cases and {n0} controls: both are required"
        raise create_undefined_error(message, rows)
    clusters = None
    if cluster is not None:
        is_level = isinstance(cluster, Hashable) and cluster in data.index.names
        source = data.index.to_frame() if is_level and cluster not in data else data
        codes = _validation.read_clusters(*get_column(source, cluster, "cluster"), rows)
        clusters = _validation.renumber_codes(codes[np.cumsum(is_used)[positions] - 1])

    matrices = []
    for design, columns in zip(designs, variables, strict=True):
        _validate_levels(design.argument, columns, positions, n0, rows)
        matrices.append((design, design.fit_matrix(columns, positions)))
    counts, references = _create_references(values, n0, group, groups, matrices, rows)
    p = sum(x.shape[1] - 1 for _, x in matrices)
    has_high_leverage = p > TERM_COUNT_THRESHOLD and 4 * p / n0 > (1 / n1 + 1 / n0) ** 0.5
    parts = [f"{name} by {x}" for name, x in [("mean", mean), ("log-SD", log_sd)] if x.labels]
    parts += [] if by is None else [f"within each {by}"]
    description = "; ".join([*(parts or ["all controls pooled"]), f"ties: {ties}"])
    z = roc.fit_matrix(roc_variables, positions[n0:])
    subjects = rows, positions, values, group, counts, clusters, references, ties == "half"
    return Sample(*subjects, roc, z, description, by is not None or has_high_leverage)


def _drop_unused_columns(data: Any, arguments: tuple[Any, ...]) -> Any:
    """Reduce a Polars or Arrow table to the named columns, because converting text is slow.

    It is returned whole if an argument is a formula, or is invalid and its error lists the columns.
    """
    if isinstance(data, pd.DataFrame) or not hasattr(type(data), "__arrow_c_stream__"):
        return data
    import narwhals as nw  # deferred, because pandas input does not need it

    table = nw.from_native(data, pass_through=True)
    lists = (x if isinstance(x, list | tuple) else [x] for x in arguments if x is not None)
    labels = list(chain.from_iterable(lists))
    if isinstance(table, nw.DataFrame) and all(isinstance(x, str) for x in labels):
        selected = [name for name in table.columns if name in labels]
        return table[:, selected].to_native() if set(selected) == set(labels) else data
    return data


def _sort_rows(
    is_used: Bools, is_case: Bools, groups: _validation.Column | None
) -> tuple[Ints, int, Ints]:
    """Return the positions in the order of `Sample`, the number of controls, and the groups."""
    parts = [(is_used & mask).nonzero()[0] for mask in (~is_case, is_case)]
    if groups is not None:
        parts = [x[sort_stably(groups.values[x])[0]] for x in parts]
    positions = np.concatenate(parts)
    group = np.zeros(len(positions), np.intp) if groups is None else groups.values[positions]
    return positions, len(parts[0]), group


def _create_references(
    marker: Array,
    n0: int,
    group: Ints,
    groups: _validation.Column | None,
    designs: list[tuple[Design, Floats]],
    rows: _validation.Rows,
) -> tuple[Ints, list[Reference]]:
    """Return `Sample.control_counts` and `Sample.references`. The first `n0` rows are controls."""
    codes, references = np.arange(max(group[n0 - 1], group[-1]) + 2), []
    edges = np.array([group[:n0].searchsorted(codes), group[n0:].searchsorted(codes)])
    control_counts, case_counts = edges[:, 1:] - edges[:, :-1]
    # Without a model, the only groups to visit are those that raise an error.
    for code in (case_counts if designs else case_counts * (control_counts == 0)).nonzero()[0]:
        controls, cases = (slice(*x) for x in edges[:, code : code + 2].tolist())
        m = controls.stop - controls.start
        label = "" if groups is None else f" where {groups.name} is {groups.labels[code]!r}"
        if m == 0:
            raise create_undefined_error(_format_missing_controls(label), rows)
        indices = (
            np.s_[:] if groups is None else np.r_[controls, n0 + cases.start : n0 + cases.stop]
        )
        values, subjects = marker[indices] - marker[controls.start], f"controls{label}"
        values /= max(values[:m].max(), -values[:m].min()) or 1
        matrices = [d.orthogonalize_matrix(x[indices], m, subjects, rows)[0] for d, x in designs]
        references.append(Reference(controls, cases, values, *matrices))
    return control_counts * (case_counts > 0), references


def _validate_levels(
    argument: str, variables: Variables, positions: Ints, n0: int, rows: _validation.Rows
) -> None:
    """Require a control at each factor level that has a case."""
    for name, values in variables.items():
        if isinstance(values, pd.Categorical):
            codes = values.codes[positions]
            for code in np.unique(codes[n0:][~np.isin(codes[n0:], codes[:n0])]):
                level = _validation.format_value(values.categories[code])
                label = f" where {argument} column {name!r} is {level}"
                raise create_undefined_error(_format_missing_controls(label), rows)


def _format_missing_controls(label: str) -> str:
    return (
        f"there are cases but no controls{label}: merge that level with another, which changes "
        "the reference model, or drop it, which changes the population"
    )
