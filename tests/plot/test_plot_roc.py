"""The ROC plots show the measures' values."""

import numpy as np
import pytest
from plot_support import get_legend_texts
from pytest import approx

import agreelib as ag
from agreelib.simulate import Binormal

ASAH = ag.datasets.load("asah")
STATUS, S100B = ASAH["poor_outcome"], ASAH["s100b"]


def test_the_tiles_average_to_the_auc(ax):
    ag.plot.pair_grid(STATUS, S100B, ax=ax)
    assert ax.collections[0].get_array().mean() == approx(ag.auc(STATUS, S100B).estimate)


@pytest.mark.parametrize("max_fpr", [0.1, 1])
def test_the_shaded_region_is_the_partial_auc(ax, max_fpr):
    ag.plot.roc(ag.roc_curve(STATUS, ASAH["wfns"]), threshold=4, max_fpr=max_fpr, ax=ax)
    x, y = ax.patches[0].get_xy().T
    assert np.trapezoid(y, x) == approx(
        float(ag.partial_auc(STATUS, ASAH["wfns"], max_fpr=max_fpr))
    )
    assert ax.lines[-1].get_xydata()[1] == approx([12 / 72, 26 / 41])


def test_downsampling_preserves_the_area(ax):
    data = ag.simulate.Binormal(1).sample(50_000, 50_000, rng=1)
    status, marker = data["status"], data["marker"].clip(lower=0)  # a long straight segment
    ag.plot.roc(ag.roc_curve(status, marker), ax=ax)
    x, y = ax.lines[-1].get_data()
    assert len(x) < 4001
    assert np.trapezoid(y, x) == approx(ag.auc(status, marker).estimate, abs=1e-5)
    ax.clear()
    ag.plot.cases_and_controls(status, marker, ax=ax)
    assert sum(len(line.get_xdata()) for line in ax.lines) == 2000


def test_filled_dots_are_the_positive_subjects(ax):
    ag.plot.cases_and_controls(STATUS, ASAH["wfns"], threshold=4, ax=ax)
    assert [len(line.get_xdata()) for line in ax.lines[:4]] == [26, 15, 12, 60]


def test_labels_are_escaped(ax):
    curve = ag.roc_curve(STATUS, S100B)
    ag.plot.roc({r"$\oops$": curve, "_private": curve}, ax=ax)
    assert [text.split(":")[0] for text in get_legend_texts(ax)] == [r"\$\oops\$", " _private"]
    ag.plot.forest({r"$\oops$": ag.auc(STATUS, S100B)}, ax=ax)
    assert ax.get_yticklabels()[0].get_text() == r"\$\oops\$"


def test_legend_has_each_auc_and_its_interval(ax):
    adjusted = ag.adjusted_roc(ASAH, status="poor_outcome", marker="s100b", by="sex", rng=1)
    ag.plot.roc({"pooled": ag.roc_curve(STATUS, S100B), "adjusted": adjusted}, ax=ax)
    areas = {"pooled": ag.auc(STATUS, S100B), "adjusted": adjusted.auc}
    assert get_legend_texts(ax) == [
        f"{name}: AUC {x:.2f}\n(95% CI {x.low:.2f} to {x.high:.2f})" for name, x in areas.items()
    ]


def test_legend_omits_an_interval_that_does_not_exist(ax):
    ag.plot.roc(Binormal.with_auc(0.8).curve(), ax=ax)
    ag.plot.roc(ag.roc_curve([0, 0, 1], [1, 3, 2]), ax=ax)
    assert get_legend_texts(ax) == ["AUC 0.80", "AUC 0.50"]


def test_legend_is_optional(ax):
    assert ag.plot.roc(ag.roc_curve(STATUS, S100B), legend=False, ax=ax).get_legend() is None


def test_pair_grid_labels_each_block_of_tied_values(ax):
    ag.plot.pair_grid([0, 0, 0, 0, 1, 1], [1, 1, 1, 2, 2, 3], ax=ax)
    ticks = {label.get_text(): label.get_position()[0] for label in ax.get_xticklabels()}
    assert ticks == {"2": 1 / 8, "1": 5 / 8}
    assert get_legend_texts(ax) == ["ROC curve", "concordant", "tied", "discordant"]


def test_roc_rejects_an_estimate(ax):
    with pytest.raises(TypeError, match=r"curves.*roc_curve"):
        ag.plot.roc(ag.auc(STATUS, S100B), ax=ax)


@pytest.mark.parametrize("min_fpr", [0.1, 12 / 72])  # within a segment, and at a vertex
@pytest.mark.parametrize("marker", ["wfns", "s100b"])
def test_the_shaded_region_starts_at_min_fpr(ax, marker, min_fpr):
    bounds = {"min_fpr": min_fpr, "max_fpr": 0.3}
    ag.plot.roc(ag.roc_curve(STATUS, ASAH[marker]), **bounds, ax=ax)
    x, y = ax.patches[0].get_xy().T
    assert np.trapezoid(y, x) == approx(float(ag.partial_auc(STATUS, ASAH[marker], **bounds)))


@pytest.mark.parametrize("max_fpr", [None, 0.1])
def test_min_fpr_requires_a_larger_max_fpr(ax, max_fpr):
    with pytest.raises(ValueError, match=r"min_fpr.*0\.2"):
        ag.plot.roc(ag.roc_curve(STATUS, S100B), min_fpr=0.2, max_fpr=max_fpr, ax=ax)
