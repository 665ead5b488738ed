"""The plot of variance components."""

import pytest
from pytest import approx

import agreelib as ag


@pytest.mark.parametrize("raters", ["fixed", "random"])
def test_bars_and_intervals_are_the_components(raters):
    data = ag.simulate.RaterStudy(rater=9).sample(40, 2, replicates=2, rng=1)
    result = ag.variance_components(
        data, value="value", subject="subject", rater="rater", raters=raters
    )
    ax = ag.plot.variance_components(result, 0.9)
    assert [bar.get_width() for bar in ax.patches] == approx(list(map(float, result.values()))[:4])
    assert list(ax.lines[0].get_xdata()) == approx(result["subject"].confidence_interval(0.9))
    assert any(line.get_marker() == ">" for line in ax.lines) == (raters == "random")


@pytest.mark.parametrize(("model", "bar_count"), [("oneway", 2), ("agreement", 3)])
def test_icc_has_bars_without_intervals(model, bar_count):
    result = ag.icc(ag.datasets.load("shrout_fleiss"), model=model)
    ax = ag.plot.variance_components(result)
    assert (len(ax.patches), len(ax.lines)) == (bar_count, 0)
    assert f"{result.estimate:.1%}" in ax.texts[0].get_text()


def test_other_results_raise():
    with pytest.raises(TypeError, match=r"result.*EstimateTable"):
        ag.plot.variance_components(ag.measurement_error(ag.datasets.load("shrout_fleiss")))
