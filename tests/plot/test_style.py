"""The helpers of plot.style."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest

from agreelib.plot import style


def render_pixels(figure):
    figure.canvas.draw()
    return np.array(figure.canvas.buffer_rgba())


@pytest.mark.parametrize("labels", [None, ["a", "b", "c"]])
@pytest.mark.parametrize("later_positions", [[0, 1, 2], [2, 0.5]])
def test_set_ticks_matches_matplotlib(labels, later_positions):
    actual, expected = (plt.subplots(figsize=(3, 2))[1] for _ in range(2))
    style.set_ticks(actual.xaxis, np.arange(3), labels)
    expected.set_xticks(np.arange(3), labels)
    for ax in (actual, expected):
        ax.set(xlim=(-1, 3), xticks=later_positions)
    assert np.array_equal(render_pixels(actual.figure), render_pixels(expected.figure))


def test_figure_with_set_ticks_can_be_pickled():
    ax = style.get_axes(None)
    style.set_ticks(ax.xaxis, [0, 1], ["a", "b"])
    restored = pickle.loads(pickle.dumps(ax))
    assert [label.get_text() for label in restored.get_xticklabels()] == ["a", "b"]
