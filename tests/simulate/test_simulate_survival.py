"""The cohort's true values, against closed forms and its own samples."""

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, special, stats

import agreelib as ag
from agreelib.simulate import Cohort


@pytest.mark.parametrize("beta", [-4, -1, 0, 0.1, 1, 2.5, 4])
def test_proportional_hazards_have_a_closed_form(beta):
    expected, _ = integrate.quad(
        lambda d: 2 * special.expit(beta * d) * stats.norm.pdf(d, scale=2**0.5), 0, np.inf
    )
    assert Cohort(beta).concordance() == approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "cohort",
    [
        Cohort(1, follow_up=2),
        Cohort(2, lasts=0.3, dropout=1, correlation=0.9),
        Cohort(-1, lasts=1, follow_up=3, dropout=0.5, dropout_beta=1, correlation=-0.3),
    ],
)
@pytest.mark.parametrize("marker", ["risk", "rival"])
def test_true_values_match_a_large_sample(cohort, marker):
    d = cohort.sample(200_000, rng=1)
    for horizon in (0.2, 1.5, np.inf):
        full = ag.harrell_c(d.lifetime, np.ones(len(d)), risk=d[marker], horizon=horizon)
        observed = ag.harrell_c(d.time, d.event, risk=d[marker], horizon=horizon)
        for result, truth in [(full, cohort.concordance), (observed, cohort.harrell_limit)]:
            expected = truth(horizon, marker=marker)
            assert result.estimate == approx(expected, abs=4 * result.standard_error)
    assert 1 - d.event.mean() == approx(cohort.censored_share(), abs=0.004)
    early = d.lifetime < 0.2
    assert (d.event * early / d.censoring_survival).mean() == approx(early.mean(), rel=0.02)


def test_one_seed_gives_the_same_subjects_under_any_follow_up():
    a, b = Cohort().sample(50, rng=3), Cohort(follow_up=1, dropout=2).sample(50, rng=3)
    assert a.lifetime.equals(b.lifetime) and a.event.all() and not b.event.all()


@pytest.mark.parametrize("setting", [{"beta": 9}, {"follow_up": 0}, {"dropout": -1}])
def test_invalid_parameters_raise_value_error(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Cohort(**setting)


@pytest.mark.parametrize("lasts", [0.2, np.inf])
def test_true_values_with_competing_events_match_a_large_sample(lasts):
    options = {"lasts": lasts, "competing": 1.5, "competing_beta": -0.5}
    cohort = ag.simulate.Cohort(1.5, **options)
    sample = cohort.sample(100_000, rng=1)
    D = (sample["event"] == 1) & (sample["time"] <= 0.6)
    assert cohort.incidence(0.6) == pytest.approx(D.mean(), abs=0.005)
    for marker in ("risk", "rival"):
        expected = ag.auc(D, sample[marker]).estimate
        assert cohort.auc(0.6, marker=marker) == pytest.approx(expected, abs=0.005)
    expected = ag.harrell_c(sample["time"].where(D, 1), D, risk=sample["risk"]).estimate
    assert cohort.concordance(0.6) == pytest.approx(expected, abs=0.005)
    censored = ag.simulate.Cohort(1.5, dropout=1, **options)
    expected = (censored.sample(100_000, rng=1)["event"] == 0).mean()
    assert censored.censored_share() == pytest.approx(expected, abs=0.005)
