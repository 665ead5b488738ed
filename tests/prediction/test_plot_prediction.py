"""The calibration plot and the decision curve draw the measures' values."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import agreelib as ag

SAMPLE = ag.simulate.RiskModel(slope=0.6).sample(300, rng=1)
DATA = SAMPLE["outcome"], SAMPLE["probability"]


def get_line(ax, label):
    return next(line for line in ax.lines if line.get_label() == label).get_data()


def get_band_limits(ax, x):
    vertices = ax.collections[0].get_paths()[0].vertices
    return np.unique(vertices[vertices[:, 0] == x, 1])


def test_calibration_plot_has_the_curve_and_its_clustered_band():
    result = ag.calibration(*DATA).clustered(np.arange(300) // 10)
    ax = ag.plot.calibration({"$a$": result}, 0.9, ax=Figure().subplots())
    p, risk = get_line(ax, r"\$a\$")
    assert_allclose(risk, [result.curve(x).estimate for x in p])
    assert_allclose(get_band_limits(ax, p[9]), result.curve(p[9]).confidence_interval(0.9))


def test_decision_curve_is_sorted_and_has_both_default_strategies():
    result = ag.net_benefit(*DATA, thresholds=[0.4, 0.1, 0.2])
    ax = ag.plot.decision_curve(result, ax=Figure().subplots())
    assert_allclose(get_line(ax, "model")[1], [result[t].estimate for t in (0.1, 0.2, 0.4)])
    assert_allclose(get_line(ax, "treat all")[1][-1], result.treat_all[0.4].estimate)
    assert_allclose(get_line(ax, "treat none")[1], 0)
    assert_allclose(get_band_limits(ax, 0.2), result[0.2].confidence_interval())


def test_plots_reject_other_results():
    first = ag.net_benefit(*DATA, thresholds=0.2)
    with pytest.raises(TypeError, match=r"result.*NetBenefit"):
        ag.plot.calibration(first)
    second = ag.net_benefit(*(x[:100] for x in DATA), thresholds=0.2)
    with pytest.raises(ValueError, match="overall risks"):
        ag.plot.decision_curve({"a": first, "b": second})
