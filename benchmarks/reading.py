"""The time and peak memory of reading long and wide CSV files, each in a fresh process."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.report import markdown_table, publish

_DISTINCT_ROWS = 20_000
# The peak comes from /proc, since getrusage would carry over that of the process that wrote the file.
_READ = """
import json, pathlib, re, sys, time
start = time.perf_counter()
import egviz
table = egviz.read_table(sys.argv[1])
seconds = time.perf_counter() - start
peak = int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) * 1024
print(json.dumps([table.reading.rows_used + table.reading.rows_dropped, len(table.names), seconds,
                  time.process_time(), peak]))
"""

Cells = Callable[[np.random.Generator, int], list[str]]


def words(*levels: str) -> Cells:
    return lambda rng, rows: rng.choice(levels, rows).tolist()


def decimals(rng: np.random.Generator, rows: int) -> list[str]:
    return [f"{value:.4f}" for value in rng.normal(size=rows)]


def gappy(rng: np.random.Generator, rows: int) -> list[str]:
    return rng.choice(["yes", "no", "Yes ", "NA"], rows, p=[0.49, 0.49, 0.019, 0.001]).tolist()


CASES: list[tuple[str, int, int, list[Cells]]] = [
    ("Integer codes", 1_000_000, 50, [words("0", "1", "2")]),
    ("Words", 1_000_000, 50, [words("never", "sometimes", "always")]),
    ("Measurements, four decimals", 1_000_000, 50, [decimals]),
    ("All three, with gaps and misspellings", 1_000_000, 50, [words("0", "1", "2"), gappy, decimals]),
    ("Genotypes", 300, 25_000, [words("0/0", "0/1", "1/1")]),
    ("Integer codes", 300, 25_000, [words("0", "1", "2")]),
    ("Measurements, four decimals", 300, 25_000, [decimals]),
]


def write(path: Path, rows: int, width: int, kinds: list[Cells]) -> None:
    """A long file repeats one block of rows, which is quicker to write and no quicker to read."""
    rng, distinct = np.random.default_rng(0), min(rows, _DISTINCT_ROWS)
    columns = [kinds[k % len(kinds)](rng, distinct) for k in range(width)]
    block = "".join(",".join(row) + "\n" for row in zip(*columns, strict=True))
    with path.open("w") as file:
        file.write(",".join(f"x{k}" for k in range(width)) + "\n")
        file.writelines([block] * (rows // distinct))


def main() -> None:
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for title, rows, width, kinds in CASES:
            write(path, rows, width, kinds)
            done = subprocess.run([sys.executable, "-c", _READ, path], stdout=subprocess.PIPE, check=True)
            *shape, seconds, cpu, peak = json.loads(done.stdout)
            assert shape == [rows, width], shape
            size = f"{path.stat().st_size / 1e6:.0f}"
            lines.append(
                (f"{rows:,} × {width:,}", title, size, f"{seconds:.1f}", f"{cpu:.1f}", f"{peak / 1e9:.2f}")
            )
    header = ("Rows × columns", "Cells", "File (MB)", "Seconds", "CPU seconds", "Peak memory (GB)")
    publish("reading", markdown_table(header, lines))


if __name__ == "__main__":
    main()
