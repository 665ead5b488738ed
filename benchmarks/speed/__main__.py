"""Time agreelib, print every timing, and write a summary into docs/speed.md.

A value that misses its target is in bold. The run fails if a peer's result differs from ours.
"""

import argparse
import os
import time
from importlib import import_module

from .report import write_section

SECTIONS = ("races", "studies", "bootstrap", "measures", "shapes", "inputs", "growth")
SECTIONS += ("plots", "chapters", "exercises", "grading", "start")
MODULE_BY_SECTION = {"races": "peer_comparison", "growth": "scaling", "start": "startup"}
OPTIONAL_SECTIONS = ("browser", "site")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    choices = f"any of {', '.join(SECTIONS)} (default: all), or {', '.join(OPTIONAL_SECTIONS)}"
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=choices)
    parser.add_argument(
        "--only", default="", metavar="TEXT", help="time the rows that name TEXT, and write nothing"
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - {*SECTIONS, *OPTIONAL_SECTIONS}:
        parser.error(f"there is no section {unknown.pop()!r}: name {choices}")
    # One thread for every library. These are read when NumPy and the peers are imported.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["POLARS_MAX_THREADS"] = "1"

    for name in options.sections or SECTIONS:
        start = time.perf_counter()
        print(f"\n## {name}", flush=True)
        module = import_module(f".{MODULE_BY_SECTION.get(name, name)}", __package__)
        table = module.run_section(options.only)
        print(f"{table.miss_count} values miss a target; {time.perf_counter() - start:.0f} s")
        if not options.only:
            write_section(name, table)


if __name__ == "__main__":
    main()
