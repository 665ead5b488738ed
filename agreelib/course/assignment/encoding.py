"""Convert an answer to JSON in the submission's process, and back in the grader's."""

from collections.abc import Mapping, ValuesView
from typing import Any

import numpy as np

MAX_VALUE_COUNT = 100_000


def encode_value(value: Any, depth: int = 0) -> dict[str, Any]:
    """Keep the numbers of ``value``; of any other object, keep the name of its type."""
    if value is ... or value is None:
        return {"kind": "placeholder" if value is ... else "none"}
    try:
        if isinstance(value, Mapping | ValuesView):
            value = list(value.values() if isinstance(value, Mapping) else value)
        array = np.asarray(value)
        if array.dtype.kind not in "USc" and array.size <= MAX_VALUE_COUNT:
            return {"kind": "numbers", "value": np.array(value, dtype=float).tolist()}
    except Exception:  # any object can be passed
        pass
    if isinstance(value, list | tuple) and not depth:
        return {"kind": "list", "value": [encode_value(x, depth + 1) for x in value[:100]]}
    return {"kind": "object", "value": type(value).__name__}


def decode_value(encoded: dict[str, Any]) -> Any:
    """Return a value that the checker treats as it would the original."""
    match encoded:
        case {"kind": "placeholder"}:
            return ...
        case {"kind": "none"}:
            return None
        case {"kind": "numbers", "value": value}:
            array = np.array(value, dtype=float)
            return array if array.ndim else float(array)
        case {"kind": "list", "value": list(items)}:
            return [decode_value(item) for item in items]
        case {"kind": "object", "value": str(type_name)}:
            return type(type_name[:80], (), {})()
    raise ValueError(f"invalid encoded value: {encoded!r:.80}")
