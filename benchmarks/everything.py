"""Every function, command and page at two sizes: python -m benchmarks.everything [WORD...] [--dry-run].

WORDs pick cases by their names, and then nothing is published. It exits 1 if anything lacks a case, or if
a case fails. The cases are in cases.py.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.capped import capped, load_everything
from benchmarks.cases import CASES, Inputs, uncovered
from benchmarks.report import markdown_table, publish

SECONDS, MEGABYTES, SHOWN = 30, 2_000, 15


def main(words: list[str]) -> int:
    if lacking := uncovered():
        raise SystemExit(f"benchmarks/cases.py has no case for {', '.join(lacking)}.")
    load_everything()
    rows, failed = [], False
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EGVIZ_DATA_DIR"] = folder
        sizes = [Inputs(times, Path(folder)) for times in (1, 10)]
        for name in (name for name in CASES if not words or any(word in name for word in words)):
            usual, large = found = [capped(partial(CASES[name], x), SECONDS, MEGABYTES) for x in sizes]
            times = [f"{each.seconds:.2f}" + " (failed)" * bool(each.fault) for each in found]
            rows.append((large.seconds, [name, *times, f"{large.megabytes:,.0f}"]))
            print(*rows[-1][1], usual.fault or large.fault, sep="\t", flush=True)
            failed |= bool(usual.fault or large.fault)
    if not words:
        rows.sort(reverse=True)
        rest = [f"The other {len(rows) - SHOWN}", "", f"at most {rows[SHOWN][0]:.2f}", ""]
        header = ["Case", "Usual size, CPU s", "Ten times, CPU s", "Peak MB"]
        publish("everything", markdown_table(header, [*(row for _, row in rows[:SHOWN]), rest]))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main([argument for argument in sys.argv[1:] if argument != "--dry-run"]))
