"""Each size limit is documented, and is enforced before memory is allocated."""

import importlib
import pkgutil
import re
import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from support import ROOT

import agreelib as ag

N = 20_000  # a table of floats with this many rows and columns would take 3.2 GB
MAX_PEAK_BYTES = 40 * 2**20
rng = np.random.default_rng(0)
X, Y, STATUS = rng.random(N), rng.random(N), np.arange(N) % 2
NAMES = np.char.add("label ", np.arange(N).astype(str))
FRAME = pd.DataFrame({"x": X, "y": Y, "status": STATUS, "name": NAMES[np.arange(N) // 2]})
WIDE = rng.random((5, N))
MODEL = {"status": "status", "marker": "x", "n_resamples": 0}

OVERSIZED_CALLS = {
    "cohen": lambda: ag.cohen_kappa(X, Y),
    "cohen, text": lambda: ag.cohen_kappa(NAMES, NAMES[::-1]),
    "cohen, declared": lambda: ag.cohen_kappa(STATUS, STATUS, categories=range(N)),
    "kappa model": lambda: ag.kappa_model(X, Y),
    "fleiss": lambda: ag.fleiss_kappa(np.c_[X, Y], weights="quadratic"),
    "gwet": lambda: ag.gwet_ac(np.c_[X, Y]),
    "krippendorff": lambda: ag.krippendorff_alpha(np.c_[X, Y], level="nominal"),
    "counts": lambda: ag.ratings_from_table([[10**9, 5], [5, 10**9]]),
    "item analysis": lambda: ag.item_analysis(WIDE),
    "parallel model": lambda: ag.parallel_model(WIDE),
    "backward curve": lambda: ag.backward_reliability_curve(WIDE),
    "envelope": lambda: ag.backward_reliability_curve(WIDE[:, :101]).envelope(),
    "alonzo-pepe": lambda: ag.roc_regression(FRAME, method="alonzo-pepe", **MODEL),
    "levels": lambda: ag.adjusted_roc(FRAME, adjust=["name"], **MODEL),
    "levels, formula": lambda: ag.adjusted_roc(FRAME, adjust="y + name", **MODEL),
    "levels, C()": lambda: ag.adjusted_roc(FRAME.iloc[:4000], adjust="C(y)", **MODEL),
    "all pairs": lambda: ag.plot.all_pairs(X, Y),
    "pair grid": lambda: ag.plot.pair_grid(STATUS, X),
    "follow-up": lambda: ag.plot.follow_up(X, STATUS, risk=Y),
    "correlations": lambda: ag.plot.item_correlations(WIDE[:, :61]),
    "scree": lambda: ag.plot.scree(WIDE),
    "alpha if deleted": lambda: ag.plot.alpha_if_deleted(WIDE[:, :61]),
    "agreement table": lambda: ag.plot.agreement_table(np.ones((31, 31))),
    "forest": lambda: ag.plot.forest(dict.fromkeys(range(61), ag.auc(STATUS, X))),
    "curves": lambda: ag.plot.roc_by_covariate(ag.roc_regression(FRAME, **MODEL), FRAME),
}
LINEAR_MEMORY_CALLS = {
    "alpha, wide": lambda: ag.cronbach_alpha(WIDE),
    "icc, wide": lambda: ag.icc(WIDE, model="agreement"),
    "ordinal": lambda: ag.krippendorff_alpha(np.c_[X, Y], level="ordinal"),
    "interval": lambda: ag.krippendorff_alpha(np.c_[X, Y], level="interval"),
    "strata": lambda: ag.harrell_c(X, STATUS, risk=Y, strata=FRAME["name"]),
    "clusters": lambda: ag.auc(STATUS, X).clustered(FRAME["name"]),
    "pepe-cai": lambda: ag.roc_regression(FRAME, **MODEL),
}


@pytest.fixture(autouse=True)
def check_peak_memory():
    for module in ("agreelib.plot", "formulaic"):
        importlib.import_module(module)
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < MAX_PEAK_BYTES


@pytest.mark.parametrize("name", OVERSIZED_CALLS)
def test_input_over_a_limit_is_rejected(name):
    figures = plt.get_fignums()
    with pytest.raises(ValueError, match=r"limit|room for|at most|takes 1 to"):
        OVERSIZED_CALLS[name]()
    assert plt.get_fignums() == figures


@pytest.mark.parametrize("name", LINEAR_MEMORY_CALLS)
def test_measures_without_a_limit_use_linear_memory(name):
    assert "nan" not in repr(LINEAR_MEMORY_CALLS[name]()).split()


def test_every_limit_is_documented():
    text = (ROOT / "docs/limits.md").read_text(encoding="utf-8").split("## Limits on size")[1]
    modules = [m.name for m in pkgutil.walk_packages(ag.__path__, "agreelib.")]
    limits = {
        (module, name): value
        for module in modules
        if not module.endswith("__main__")
        for name, value in vars(importlib.import_module(module)).items()
        if re.fullmatch(r"_?MAX_(?!ITERATIONS|Z$)\w+", name)
        and not (module.startswith("agreelib.course") and name[0] == "_")  # sizes of displays
    }
    assert {name for name, value in limits.items() if f" {value:,} " not in text} == set()
