"""Every measure at three sizes, and then its default interval, test and display."""

import math
from functools import partial
from typing import Any

from lifelines.utils import concordance_index

import agreelib as ag

from .measure_calls import MEASURES, Measure, compute_with_standard_error
from .report import Table, format_duration
from .samples import Sample
from .timing import time_call, time_calls

TARGET = 2  # times lifelines' C, at n = 200


def run_section(only: str) -> Table:
    header = ["Measure", "200", "10⁵", "10⁶", "Report, 200", "Report, 10⁶"]
    table, seconds = Table(header), {}
    small, medium, large = map(Sample, (200, 10**5, 10**6))
    for name, measure in MEASURES.items():
        if only in name:
            calls = [
                partial(compute_with_standard_error, measure, x) for x in (small, medium, large)
            ]
            timings = time_calls(calls[0], rounds=200) + time_calls(*calls[1:], rounds=5)
            seconds[name] = [x.seconds for x in timings]
            seconds[name] += [_time_report(measure, sample) for sample in (small, large)]
            table.add_row(name, *map(format_duration, seconds[name]))
    baseline = partial(concordance_index, small.time, -small.risk, small.event)
    limit = time_calls(baseline, rounds=200)[0].seconds / TARGET
    for subject, column, target in [
        ("a measure, n = 200", 0, f"{format_duration(limit)}, half of lifelines' C"),
        ("a measure, n = 10⁶", 2, "–"),
        ("its interval, test, display and `summarize`, n = 200", 3, "–"),
        ("the same, n = 10⁶", 4, "–"),
    ]:
        values = {name: row[column] for name, row in seconds.items()}
        summary = table.summarize_values(values, format_duration, math.inf if column else limit)
        table.add_finding(subject, target, summary)
    return table


def _time_report(measure: Measure, sample: Sample) -> float:
    """Time a new result in each round, because a result caches its interval."""
    return min(
        time_call(partial(_render_report, compute_with_standard_error(measure, sample))).seconds
        for _ in range(2)
    )


def _render_report(result: Any) -> None:
    repr(result)
    getattr(result, "_repr_html_", str)()
    if isinstance(result, ag.Estimate):
        ag.summarize({"result": result})
        if result.influence is not None:
            result.test(result.low)
