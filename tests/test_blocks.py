"""Blockwise evaluation equals evaluation of the whole array."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from agreelib import _blocks


@pytest.mark.parametrize("row_count", [0, 1, 11, 12, 13, 100])
@pytest.mark.parametrize("column_count", [1, 5, 40])
def test_blocks_cover_each_row_once(row_count, column_count, monkeypatch):
    monkeypatch.setattr(_blocks, "BLOCK_SIZE", 12)
    table = np.random.default_rng(0).normal(size=(row_count, column_count))
    rows = np.arange(row_count)
    blocks = _blocks.split_rows(row_count, column_count)
    assert [i for block in blocks for i in range(block.start, block.stop)] == rows.tolist()
    for function in (lambda x, i: x.sum(1) + i, lambda x, i: x > i[:, None]):
        assert_array_equal(
            _blocks.map_blocks(function, table, rows), function(table, rows), strict=True
        )
