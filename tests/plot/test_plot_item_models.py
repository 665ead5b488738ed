"""The plots of the one-factor and Rasch models draw the fitted values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from plot_support import get_legend_texts

import agreelib as ag

LABELS = ["$\\hard$", "_easy", "<b>"]
ITEMS = pd.DataFrame(ag.simulate.binary_items(300, [1, -1, 0], rng=1), columns=LABELS)


def test_loadings_are_drawn_by_sign(ax):
    items = ag.simulate.Questionnaire([0.8, -0.5, 0.6]).sample(20, exact=True, rng=1)
    assert ag.plot.loadings(ag.mcdonald_omega(items.set_axis(LABELS, axis=1)), ax=ax) is ax
    assert_allclose(ax.lines[0].get_xydata(), [[0.8, 0], [0.6, 2]])
    assert_allclose(ax.lines[1].get_xydata(), [[-0.5, 1]])


def test_each_curve_crosses_one_half_at_its_difficulty(ax):
    fit = ag.rasch_model(ITEMS)
    ag.plot.item_curves(fit, items=LABELS[:2], ax=ax)
    crossings = [np.interp(0.5, x.get_ydata(), x.get_xdata()) for x in ax.lines[:2]]
    assert_allclose(crossings, fit.difficulties.iloc[[1, 0]], atol=1e-4)
    assert get_legend_texts(ax) == [" _easy", r"\$\hard\$"]
    with pytest.raises(ValueError, match=r"items.*'x'"):
        ag.plot.item_curves(fit, items=["x"], ax=ax)


def test_the_map_counts_every_person(ax):
    fit, counts = ag.rasch_model(ITEMS), np.bincount(ITEMS.sum(axis=1))
    ag.plot.person_item_map(fit, ax=ax)
    assert_allclose(ax.patches[0].get_height() / ax.patches[1].get_height(), counts[1] / counts[2])
    assert f"{counts[0]} with a zero score, {counts[3]} with" in get_legend_texts(ax)[0]
    assert_allclose(ax.lines[-1].get_xdata(), np.sort(fit.difficulties))


@pytest.mark.parametrize("plot", [ag.plot.loadings, ag.plot.item_curves, ag.plot.person_item_map])
def test_a_table_in_place_of_a_fit_is_refused(plot):
    with pytest.raises(TypeError, match="DataFrame"):
        plot(ITEMS)
