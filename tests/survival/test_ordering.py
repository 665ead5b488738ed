"""Large samples are sorted, hashed or left in order, and give the result of the plain path."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

import agreelib as ag
from agreelib import _blocks
from agreelib.survival import ordering

ROW_COUNT = ordering.MIN_SORTED_ROWS + 500
SHAPES = {
    "distinct": lambda x: x,
    "some ties": lambda x: x.round(2),
    "few values": lambda x: np.ceil(2 * x),
    "sorted": np.sort,
    "sorted with ties": lambda x: np.sort(x.round(2)),
    "reversed": lambda x: np.sort(x)[::-1],
}


def create_sample(shape):
    rng = np.random.default_rng(0)
    time = SHAPES[shape](rng.uniform(0, 3, ROW_COUNT))
    risk = rng.standard_normal(ROW_COUNT) - time
    data = pd.DataFrame({"time": time, "risk": risk if shape == "distinct" else risk.round(1)})
    data["event"], data["group"] = rng.integers(3, size=(2, ROW_COUNT))
    data.loc[::97, "risk"] = np.nan
    return data


@pytest.mark.parametrize("shape", SHAPES)
def test_ranks_preserve_order_and_ties(shape):
    values = create_sample(shape)["time"].to_numpy()
    layout, ranks = ordering.rank_rows(values)
    assert bool(layout.orders) == (shape in ("distinct", "some ties", "reversed"))
    assert_array_equal(rankdata(layout.to_subject_order(ranks)), rankdata(values))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("censoring", ["marginal", "strata", "cox", "known"])
@pytest.mark.parametrize("cause", [None, 1])
def test_sorted_path_equals_plain_path(monkeypatch, shape, censoring, cause):
    data = create_sample(shape)
    options = {
        "marginal": {},
        "strata": {"censoring": data["group"]},
        "cox": {"censoring": data[["risk", "group"]]},
        "known": {"censoring_survival": np.exp(-data["time"])},
    }[censoring]
    event = data["event"] if cause else data["event"] == 1
    options |= {"risk": data["risk"], "horizon": 1, "cause": cause}
    measures = [ag.ipcw_c] if censoring == "known" else [ag.ipcw_c, ag.time_dependent_auc]
    fits = [partial(measure, data["time"], event, **options) for measure in measures]
    clusters = np.arange(ROW_COUNT) // 50

    def list_values(result):
        values = [result.estimate, result.influence, result.weights, result.confidence_interval()]
        values.append(result.clustered(clusters).confidence_interval())
        if isinstance(result, ag.survival.IPCWConcordance):
            values += [result.joint.influence, result.pairs, result.time, result.largest_share]
            values += [] if result.censoring_curve is None else [result.censoring_curve]
        return values

    with monkeypatch.context() as patch:
        patch.setattr(_blocks, "BLOCK_SIZE", 2**15 if censoring == "cox" else 700)
        results = [list_values(pickle.loads(pickle.dumps(fit()))) for fit in fits]
    for module in (ordering, ag.survival.censoring):
        monkeypatch.setattr(module, "MIN_SORTED_ROWS", ROW_COUNT + 1)
    for values, fit in zip(results, fits, strict=True):
        for value, expected in zip(values, list_values(fit()), strict=True):
            assert_allclose(value, expected, rtol=1e-8, atol=1e-13)
