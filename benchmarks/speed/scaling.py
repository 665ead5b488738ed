"""Time and peak memory as functions of n, up to ten million rows."""

from functools import partial
from itertools import pairwise

import numpy as np

from .measure_calls import MEASURES, PAIR_MEASURES, compute_with_standard_error
from .report import Table, format_duration, format_ratio
from .samples import Sample
from .timing import measure_peak_bytes, time_call, time_calls

SIZES = (10**5, 10**6, 10**7)
MAX_TIME_RATIO, MAX_BYTES_PER_ROW = 15, 150
MAX_REPEATED_SECONDS = 3


def run_section(only: str) -> Table:
    table = Table(["Measure", "Time at 10⁷", "10⁵ to 10⁶", "10⁶ to 10⁷", "Bytes a row, 10⁶", "10⁷"])
    samples, growth, bytes_per_row = list(map(Sample, SIZES)), {}, {}
    for name, measure in MEASURES.items():
        if only not in name:
            continue
        seconds, memory = [], []
        # Each size is timed on its own: a larger one in between would evict the CPU cache.
        for sample in samples:
            call = partial(compute_with_standard_error, measure, sample)
            if sample is samples[0]:
                call()
            for column in vars(samples[0]):  # create the data that the measure reads
                getattr(sample, column)
            memory.append(measure_peak_bytes(call) / sample.n)
            seconds.append(time_call(call).seconds)
            if seconds[-1] < MAX_REPEATED_SECONDS:
                seconds[-1] = min(seconds[-1], time_calls(call, rounds=5, budget=0.3)[0].seconds)
        ratios = [larger / smaller for smaller, larger in pairwise(seconds)]
        growth[name], bytes_per_row[name] = ratios[-1], memory[-1]
        cells = (*map(format_ratio, ratios), *(f"{x:.0f}" for x in memory[1:]))
        table.add_row(name, format_duration(seconds[-1]), *cells)
    summary = table.summarize_values(growth, format_ratio, MAX_TIME_RATIO, listed_count=5)
    table.add_finding("time at 10⁷ rows, over time at 10⁶", f"{MAX_TIME_RATIO}×", summary)
    table.add_finding("the same for one NumPy step", "–", _measure_numpy_growth(samples[1:]))
    for subject, is_pair, limit in [("pair", True, MAX_BYTES_PER_ROW), ("other", False, np.inf)]:
        values = {x: y for x, y in bytes_per_row.items() if (x in PAIR_MEASURES) == is_pair}
        if values:
            summary = table.summarize_values(values, "{:.0f}".format, limit, listed_count=2)
            target = f"{limit}" if is_pair else "–"
            table.add_finding(f"peak bytes a row at 10⁷, {subject} measures", target, summary)
    return table


def _measure_numpy_growth(samples: list[Sample]) -> str:
    """The growth of the steps that the measures consist of, which this machine's memory sets."""
    seconds = []
    for x, order in ((sample.risk, sample.time.argsort()) for sample in samples):
        steps = {
            "`np.sort(x)`": partial(np.sort, x),
            "`x.sum()`": x.sum,
            "`x + x`": partial(np.add, x, x),
            "`x[order]`": partial(x.take, order),
        }
        seconds.append([time_calls(step)[0].seconds for step in steps.values()])
    ratios = map(format_ratio, np.divide(seconds[1], seconds[0]))
    return "; ".join(map(" ".join, zip(steps, ratios, strict=True)))
