"""Plots and explorers beside a student's cells, in a real kernel with the inline backend."""

import pytest
from live_kernel import count_images, run_cell, start_kernel

from agreelib.course._outputs import WIDGET_MIME_TYPE

EXPLORER = """
import agreelib as ag

@ag.explore(k=(0, 9))
def reciprocal(ax, k=2):
    import matplotlib.pyplot as plt
    plt.axhline(1 / k)
    ag.plot.spearman_brown(0.3)
    print("k is", k)
    return 1 / k
"""
GET_STATE = """
import matplotlib as mpl, matplotlib.pyplot as plt, numpy as np, pandas as pd

def get_state():
    figures = plt.get_fignums(), plt.get_fignums() and (plt.gcf(), plt.gca())
    return dict(mpl.rcParams), mpl.is_interactive(), mpl.get_backend(), figures
"""


@pytest.fixture(scope="module")
def kernel():
    with start_kernel(JPY_SESSION_NAME="test.ipynb") as client:
        run_cell(client, GET_STATE)
        yield client


@pytest.mark.parametrize(
    "first_cell",
    ["import agreelib as ag; ag.plot.spearman_brown(0.3)", EXPLORER],
    ids=["plot", "explorer"],
)
def test_later_plots_are_displayed_when_agreelib_loads_the_backend(first_cell):
    with start_kernel() as client:
        assert count_images(run_cell(client, first_cell)) == 1
        run_cell(client, GET_STATE)
        for source in ("ag.plot.spearman_brown(0.3)", "plt.plot([1])", "pd.Series([1]).hist()"):
            assert count_images(run_cell(client, source)) == 1
        run_cell(client, "assert mpl.rcParams['font.size'] == 10 and plt.get_fignums() == []")


def test_explorer_preserves_global_state_and_open_figures(kernel):
    setup = "plt.figure(7).gca(); plt.figure(1).gca(); plt.figure(4).gca(); before = get_state()\n"
    events = "for k in (3, 0, 4):\n    reciprocal.sliders['k'].value = k\n"
    outputs = run_cell(kernel, setup + EXPLORER + events + "assert get_state() == before")
    assert count_images(outputs) == 1 + 3


def test_static_outputs_follow_the_slider(kernel):
    outputs = run_cell(kernel, EXPLORER)
    initial_png = outputs[0].data["image/png"]
    assert run_cell(kernel, "reciprocal.sliders['k'].value = 4") == []
    assert outputs[0].data["image/png"] != initial_png
    assert outputs[1].data == {"text/plain": "Sliders: k = 4\nk is 4\n0.25"}
    assert [list(x.data) for x in outputs if WIDGET_MIME_TYPE in x.data] == [[WIDGET_MIME_TYPE]]

    run_cell(kernel, "reciprocal.sliders['k'].value = 0")
    assert count_images(outputs) == 0
    assert "ZeroDivisionError" in outputs[1].data["text/plain"]
    assert "line 6, in reciprocal: plt.axhline(1 / k)" in outputs[1].data["text/plain"]
    run_cell(kernel, "reciprocal.sliders['k'].value = 2")
    assert outputs[0].data["image/png"] == initial_png


@pytest.mark.parametrize(
    "statement", ["plt.show()", "ag.plot.show('text')", "pd.DataFrame([k, 1]).plot(); plt.show()"]
)
def test_show_inside_an_explorer_adds_no_output(kernel, statement):
    outputs = run_cell(kernel, EXPLORER.replace('print("k is", k)', statement))
    initial_png = outputs[0].data["image/png"]
    assert count_images(outputs) == 1
    assert run_cell(kernel, "reciprocal.sliders['k'].value = 4") == []
    assert outputs[0].data["image/png"] != initial_png
    assert outputs[1].data["text/plain"] == "Sliders: k = 4\n0.25"


def test_display_inside_an_explorer_follows_the_slider(kernel):
    outputs = run_cell(kernel, EXPLORER.replace('print("k is", k)', "display([k, k])"))
    run_cell(kernel, "reciprocal.sliders['k'].value = 4")
    assert outputs[1].data["text/plain"] == "Sliders: k = 4\n[4, 4]\n0.25"


def test_static_outputs_are_debounced_for_browser_events(kernel):
    outputs = run_cell(kernel, EXPLORER)
    source = """
import asyncio
from unittest.mock import patch
from agreelib.course import _outputs

get_ipython().parent_header["msg_type"] = "comm_msg"
with patch.object(_outputs, "display", wraps=_outputs.display) as display_mock:
    for k in (3, 4, 5):
        reciprocal.sliders["k"].value = k
    assert "k is 5" in reciprocal.caption.value and display_mock.call_count == 0
    await asyncio.sleep(2 * _outputs._UPDATE_DELAY)
    assert display_mock.call_count == 2
"""
    run_cell(kernel, source)
    assert outputs[1].data["text/plain"] == "Sliders: k = 5\nk is 5\n0.2"


def test_slider_event_on_another_thread_waits_for_the_running_cell(kernel):
    run_cell(kernel, EXPLORER)
    source = """
import threading
thread = threading.Thread(target=setattr, args=(reciprocal.sliders["k"], "value", 5))
thread.start()
thread.join(1)
assert thread.is_alive() and "k is 2" in reciprocal.headline
get_ipython().events.register("post_run_cell", lambda _: thread.join(120))
"""
    run_cell(kernel, source)
    run_cell(kernel, "assert 'k is 5' in reciprocal.headline")
