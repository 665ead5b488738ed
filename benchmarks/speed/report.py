"""Result tables, and the sections of docs/speed.md that hold them."""

import math
import os
import platform
import statistics
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCUMENT_PATH = ROOT / "docs" / "speed.md"


@dataclass
class Table:
    """A section's results. Each row is printed as it is added.

    A section with ``findings`` saves only those, as its rows of the page's last table.
    """

    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    findings: list[tuple[str, str, str]] = field(default_factory=list)
    software: list[str] = field(default_factory=list)  # besides Python, NumPy and pandas
    miss_count: int = 0

    def __post_init__(self) -> None:
        if self.header:
            print(_format_row(self.header), flush=True)

    def add_row(self, *cells: str) -> None:
        self.rows.append(list(cells))
        print(_format_row(cells), flush=True)

    def add_note(self, text: str) -> None:
        self.notes.append(text)
        print(text, flush=True)

    def add_finding(self, subject: str, target: str, measured: str) -> None:
        self.findings.append((subject, target, measured))
        print(f"{subject} (target: {target}): {measured}", flush=True)

    def summarize_values(
        self,
        values: Mapping[str, float],
        format_value: Callable[[float], str],
        limit: float = math.inf,
        listed_count: int = 3,
    ) -> str:
        """Return the median, the number above ``limit``, and the largest values by name."""
        largest = sorted(values, key=values.__getitem__, reverse=True)[:listed_count]
        listed = (
            f"{name} {self.highlight_miss(format_value(values[name]), values[name] <= limit)}"
            for name in largest
        )
        text = f"median {format_value(statistics.median(values.values()))} of {len(values)}"
        if excess_count := sum(value > limit for value in values.values()):
            text += f", **{excess_count} above the target**"
        return f"{text}. Most: {'; '.join(listed)}"

    def highlight_miss(self, text: str, meets_target: bool) -> str:
        """Return ``text``, in bold and counted as a miss unless ``meets_target``."""
        self.miss_count += not meets_target
        return text if meets_target else f"**{text}**"

    def format_speedup(self, value: float, at_least: float) -> str:
        return self.highlight_miss(format_ratio(value), value >= at_least)


def format_ratio(ratio: float) -> str:
    return f"{ratio:.{0 if ratio >= 9.95 else 1}f}×"


def format_duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 1 else (1000 * seconds, "ms")
    return f"{value:.{0 if value >= 10 else 1 if value >= 1 else 2}f} {unit}"


def format_versions(*packages: str) -> list[str]:
    return [f"{package} {version(package)}" for package in packages]


def write_section(section: str, table: Table) -> None:
    """Replace the table of ``section``, or its rows in the table of findings."""
    marker = "findings" if table.findings else section
    start_marker, end_marker = f"<!-- {marker} -->", f"<!-- end of {marker} -->"
    before, rest = DOCUMENT_PATH.read_text("utf-8").split(start_marker)
    previous, after = rest.split(end_marker)
    header, rows = table.header, list(map(_format_row, table.rows))
    if table.findings:
        header = ["Section", "What is timed", "Target", "Measured"]
        rows = [x for x in previous.splitlines() if x.startswith("| `")]
        is_own = [x.startswith(f"| `{section}` |") for x in rows]
        index = is_own.index(True) if any(is_own) else len(rows)
        own_rows = [_format_row([f"`{section}`", *x]) for x in table.findings]
        rows[index : index + sum(is_own)] = own_rows
    lines = [_format_row(header), "|---" * len(header) + "|", *rows]
    software = [f"Python {platform.python_version()}", *format_versions("numpy", "pandas")]
    environment = f"*{_describe_hardware()}; {', '.join(software + table.software)}.*"
    paragraphs = [start_marker, "\n".join(lines), *table.notes, environment, end_marker]
    DOCUMENT_PATH.write_text(before + "\n\n".join(paragraphs) + after, "utf-8")


def _format_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _describe_hardware() -> str:
    path = Path("/proc/cpuinfo")
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    cpu_info = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    name = cpu_info.get("model name") or platform.processor() or platform.machine()
    # NumPy's sort, and so most of the ratios, depend on these instructions.
    flags = cpu_info.get("flags", "").split()
    simd = " with AVX-512" if "avx512f" in flags else " with AVX2" if "avx2" in flags else ""
    return f"{name}{simd}, {os.cpu_count()} cores, {platform.system()}"
