"""Run chapter 16's study templates alone, on files other than the chapter's examples."""

import re
from unittest import mock

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
from support import ROOT

import agreelib as ag

NOTEBOOK = nbformat.read(ROOT / "notebooks/16_your_own_data.ipynb", as_version=4)
CELLS = [cell.source for cell in NOTEBOOK.cells if cell.cell_type == "code"]
LONG_FORMAT_EDIT = ('data = ag.select_columns(raw_data, [old, new], subject="id")\n# ', "")


@pytest.fixture
def run_template(tmp_path):
    def run(name, data, edits=(), **csv_options):
        """Return the namespace after the chapter's imports and the template's cells."""
        start = next(i for i, x in enumerate(CELLS) if x.lower().startswith(f"# {name}: edit"))
        end = next(i for i in range(start, len(CELLS)) if "ag.plot.show" in CELLS[i])
        settings = CELLS[start]
        for old, new in edits:
            assert old in settings
            settings = settings.replace(old, new)
        data.to_csv(tmp_path / f"{name}.csv", **csv_options)
        namespace = {"data_directory": tmp_path}
        with mock.patch.object(ag.plot, "use_style"), mock.patch.object(ag.plot, "show"):
            exec("\n".join([CELLS[0], settings, *CELLS[start + 1 : end + 1]]), namespace)
        return namespace

    yield run
    plt.close("all")


@pytest.fixture
def angles():
    data = ag.datasets.load("goniometer").reset_index().melt("id", value_name="angle")
    return data.assign(rater=data["variable"].str[:-2], attempt=data["variable"].str[-1])


@pytest.fixture
def risks():
    patients = ag.datasets.load("pbc")
    return patients.assign(p=1 - 0.8 ** (patients["bili"] ** 0.7))


VALIDATION_EDITS = [
    ('"rfs_time", "rfs_event"', '"time", "status"'),
    ('"extended", "basic"]', '"p"]'),
]


def test_questionnaire_with_two_items_reports_alpha_alone(run_template, capsys):
    edits = [('"c2", "c3", "c4", "c5"]', '"c2"]'), ('["c4", "c5"]', "[]")]
    run_template("questionnaire", ag.datasets.load("bfi").head(100), edits)
    assert re.search(r"alpha was .*\nOmega is undefined", capsys.readouterr().out)


def test_reliability_matches_shrout_and_fleiss(run_template):
    judges = ag.datasets.load("shrout_fleiss").rename_axis("id").rename(index={6: 999})
    data = judges.melt(var_name="rater", value_name="angle", ignore_index=False)
    results = run_template("reliability", data, sep=";")["results"]
    assert results["icc"].estimate == pytest.approx(0.29, abs=0.005)
    assert results["sem"].estimate == pytest.approx(judges.var(axis=1).mean() ** 0.5)


def test_reliability_treats_empty_cells_as_absent_rows(run_template, angles):
    data = angles.assign(rater=angles["variable"], angle=angles["angle"].iloc[:-7])
    blank, absent = (run_template("reliability", x)["results"] for x in (data, data.dropna()))
    assert blank["icc"].n == 29
    assert blank["icc"].estimate == absent["icc"].estimate


def test_reliability_requires_replicates_to_be_declared(run_template, angles):
    with pytest.raises(ValueError, match="replicate="):
        run_template("reliability", angles)
    edits = [("replicate = None", 'replicate = "attempt"')]
    results = run_template("reliability", angles, edits)["results"]
    first = ag.datasets.load("goniometer").filter(like="_1")
    assert results["intra_rater_icc"].estimate == pytest.approx(0.984, abs=0.0005)
    assert results["sem"].estimate == pytest.approx(first.var(axis=1).mean() ** 0.5)


def test_methods_subtracts_old_from_new_in_long_data(run_template, angles):
    data = angles.rename(columns={"rater": "method", "angle": "value"})
    edits = [LONG_FORMAT_EDIT, ("replicate=None", 'replicate="attempt"')]
    edits += [('"serum", "plasma"', '"universal", "lamoreux"')]
    results = run_template("methods", data, edits)["results"]
    means = data.groupby("method")["value"].mean()
    assert results["bias"].estimate == pytest.approx(means["lamoreux"] - means["universal"])
    assert results["bias at 1.2"].estimate < 0


def test_methods_rejects_levels_outside_the_readings(run_template):
    with pytest.raises(ValueError, match=r"levels=\[1\.2, 2\.0\]"):
        run_template(
            "methods", ag.datasets.load("pefr"), [('"serum", "plasma"', '"wright", "mini_wright"')]
        )


@pytest.mark.parametrize(
    ("result", "edits"),
    [
        ([9, 5, 140, 200, 150, 300, 139], [('"higher"  #', '"lower"  #')]),
        (list("+++----"), [("140", "1"), ("codes = {}", 'codes = {"-": 0, "+": 1}')]),
    ],
)
def test_accuracy_counts_low_or_text_results_as_positive(run_template, result, edits):
    data = pd.DataFrame({"diabetes": [1, 1, 0, 1, 0, 0, None], "glucose": result})
    accuracy = run_template("accuracy", data, edits, index_label="id")["accuracy"]
    assert accuracy["sensitivity"].estimate == pytest.approx(2 / 3)
    assert accuracy["specificity"].estimate == pytest.approx(2 / 3)


def test_validation_takes_a_binary_outcome(run_template, risks, capsys):
    data = risks.assign(status=risks["death"].map({0: "no", 1: "yes"}))
    edits = [*VALIDATION_EDITS, ('"time"', "None"), ("positive = 1", 'positive = "yes"')]
    brier_score = run_template("validation", data, edits)["results"]["p"]["brier_score"]
    assert brier_score.estimate == pytest.approx(np.mean((risks["death"] - risks["p"]) ** 2))
    assert f"and {risks['death'].sum()} the event." in capsys.readouterr().out


def test_validation_requires_competing_events_to_be_declared(run_template, risks, capsys):
    with pytest.raises(ValueError, match="cause="):
        run_template("validation", risks, VALIDATION_EDITS)
    run_template("validation", risks, [*VALIDATION_EDITS, ("cause = None", "cause = 2")])
    death_count = len(risks.query("status == 2 and time <= 1826"))
    assert f"and {death_count} the event by 1,826 days" in capsys.readouterr().out


def test_validation_prints_the_note_on_survival_probabilities(run_template, risks, capsys):
    data = risks.assign(status=risks["death"], p=1 - risks["p"])
    run_template("validation", data, VALIDATION_EDITS)
    assert "1 - probability" in capsys.readouterr().out
