"""The plots against the horizon draw the measures' values."""

import numpy as np
import pytest

import agreelib as ag

PBC = ag.datasets.load("pbc")
OUTCOME = PBC["time"], PBC["status"]


@pytest.mark.parametrize(
    ("plot", "measure"),
    [(ag.plot.auc_by_horizon, ag.time_dependent_auc), (ag.plot.concordance_by_horizon, ag.ipcw_c)],
)
@pytest.mark.parametrize("censoring", [None, PBC["sex"], PBC[["age"]]])
def test_curve_has_the_estimates(plot, measure, censoring):
    options = {"risk": PBC["chol"], "cause": 2, "censoring": censoring}
    ax = plot(*OUTCOME, horizons=[2000, 1, 1000], **options)
    expected = [(x, measure(*OUTCOME, horizon=x, **options).estimate) for x in (1000, 2000)]
    np.testing.assert_allclose(ax.lines[0].get_xydata(), expected)


def test_default_horizons_stop_where_a_stratum_ends():
    is_short = (PBC["time"] < 3000) & (PBC["status"] == 0)
    ax = ag.plot.auc_by_horizon(*OUTCOME, risk=PBC["bili"], cause=2, censoring=is_short)
    assert 2500 < ax.lines[0].get_xdata()[-1] < 3000


def test_horizon_beyond_follow_up_is_rejected():
    with pytest.raises(ag.UndefinedError, match="horizon=9,000"):
        ag.plot.auc_by_horizon(*OUTCOME, risk=PBC["bili"], cause=2, horizons=[1000, 9000])


def test_incidence_curve_has_the_estimates():
    x, y = ag.plot.cumulative_incidence(*OUTCOME, cause=2).lines[0].get_data()
    for horizon in (1000, 4795):
        expected = ag.cumulative_incidence(*OUTCOME, horizon=horizon, cause=2)
        assert y[x <= horizon][-1] == pytest.approx(expected.estimate)


@pytest.mark.parametrize("name", ["auc_by_horizon", "concordance_by_horizon"])
def test_an_error_names_the_censoring_stratum_by_its_label(ax, name):
    options = {"risk": [4, 3, 2, 1], "censoring": ["north", "south"] * 2, "horizons": [4]}
    with pytest.raises(ag.UndefinedError, match="stratum 'north'"):
        getattr(ag.plot, name)([1, 2, 3, 5], [1, 1, 0, 0], **options, ax=ax)
