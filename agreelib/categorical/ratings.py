"""Validate the ratings and the agreement weights of the chance-corrected coefficients."""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import _validation
from .._errors import UndefinedError
from .._types import Floats, VectorLike
from .._validation import RatingData, format_values
from .tables import is_default_axis, read_square_table


def read_two_raters(
    a: VectorLike, b: VectorLike, categories: Any = None, order_for: str | None = None
) -> RatingData:
    """Encode two raters on one list of categories, and keep the subjects that both rated."""
    columns = [_validation.read_labels("a", a), _validation.read_labels("b", b)]
    data = _validation.read_ratings("a and b", columns, categories, order_for)
    if data.is_complete and data.rows.total:
        return data
    data = select_rated_rows("a and b", data, 2)
    if data.scores is None or np.array_equal(data.scores, np.arange(len(data.scores))):
        return data
    # A score that occurs only in dropped rows must not set the range of the weights.
    low, high = min(x.min() for x in data.codes), max(x.max() for x in data.codes)
    return replace(data, scores=data.scores.clip(data.scores[low], data.scores[high]))


def select_rated_rows(name: str, data: RatingData, min_rating_count: int) -> RatingData:
    """Keep the rows with at least ``min_rating_count`` ratings."""
    if data.is_complete and data.rows.total:
        return data
    rating_counts = np.zeros(data.rows.total, dtype=np.int32)
    for codes in data.codes:
        rating_counts += codes >= 0
    require_pair(name, rating_counts)
    rows = data.rows.restrict_to(rating_counts >= min_rating_count)
    return replace(data, rows=rows, codes=[rows.select(codes) for codes in data.codes])


def require_pair(name: str, rating_counts: Any) -> None:
    """Raise unless a subject has at least two ratings."""
    if not (rating_counts > 1).any():
        raise UndefinedError(
            f"{name}: none of the {len(rating_counts)} subjects has two ratings. Check for an "
            "empty column. Each row is a subject; reshape long data with pivot_ratings"
        )


def resolve_categories(weights: Any, categories: Any) -> tuple[Any, str | None]:
    """Return the categories, which labelled weights can supply, and what requires their order."""
    if weights is None or np.isscalar(weights):
        _validation.validate_choice("weights", weights, (None, "linear", "quadratic"))
        return categories, None if weights is None else f"weights={weights!r}"
    if categories is None and not is_default_axis(axis := read_square_table("weights", weights)[1]):
        categories = axis
    return categories, "a matrix of weights"


def read_agreement_weights(weights: Any, data: RatingData) -> tuple[Floats, str]:
    """Return the matrix of agreement weights, and the suffix of the coefficient's name."""
    k = len(data.categories)
    if weights is None:
        return np.eye(k), ""
    if isinstance(weights, str):
        scores, power = rescale_scores(data.scores), 1 if weights == "linear" else 2
        return 1 - abs(scores[:, None] - scores) ** power, f" with {weights} weights"
    matrix, labels, _ = read_square_table("weights", weights)
    if len(matrix) != k:
        raise ValueError(
            f"weights has rows {format_values(labels)}, but the {k} categories are "
            f"{format_values(data.categories)}: give a row and a column for each, and list any "
            "that no rater used in categories=[…]"
        )
    if matrix.max() > 1 or (matrix.diagonal() != 1).any():
        raise ValueError(
            "weights must be agreement weights, from 0 to 1 with 1 on the diagonal, but its "
            f"diagonal is {format_values(matrix.diagonal())} and its largest entry "
            f"{matrix.max():g}: for disagreement weights d, pass 1 - d / d.max()"
        )
    if not is_default_axis(labels):
        column = _validation.read_labels("weights", labels.tolist())
        (codes,) = _validation.read_ratings("weights", [column], data.categories, "weights").codes
        matrix = matrix[np.ix_(codes.argsort(), codes.argsort())]
    return matrix, " with given weights"


def rescale_scores(scores: Any) -> Floats:
    """Map ``scores`` linearly onto [0, 1]."""
    if np.isinf(scores).any():
        raise ValueError("a rating is infinite, so it has no distance: correct it, or remove it")
    halves = scores / 2 - scores.min() / 2  # the difference of halves cannot overflow
    return halves / (halves.max() or 1)
