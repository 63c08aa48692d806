"""Awkward tables under caps: python -m benchmarks.awkward [FIRST LAST [WORD]] [--dry-run].

FIRST and LAST are seeds, and WORD picks cases by their names. A table is left at its first fault, and
the exit status is then 1.
"""

import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.capped import capped, load_everything
from benchmarks.report import markdown_table, publish
from tests.awkward import cases

SECONDS, MEGABYTES, TABLES = 20, 2_000, 40


def main(first: str = "0", last: str = str(TABLES - 1), word: str = "") -> int:
    endings, longest, largest, seeds = Counter[str](), 0.0, 0.0, range(int(first), int(last) + 1)
    with tempfile.TemporaryDirectory() as folder:
        load_everything()
        for seed in seeds:
            words, found = cases(seed, Path(folder))
            for name, case in ((name, case) for name, case in found.items() if word in name):
                result, fault, seconds, megabytes = capped(lambda case=case: case, SECONDS, MEGABYTES)
                endings["Faults" if fault else "Results" if result else "Refusals"] += 1
                longest, largest = max(longest, seconds), max(largest, megabytes)
                if fault or seconds > SECONDS / 4:
                    print(
                        f"{seed} ({words}) {name}: {seconds:.1f} s, {megabytes:.0f} MB\n{fault}", flush=True
                    )
                if fault:
                    break
    kinds = "Results", "Refusals", "Faults"
    counts = (f"{count:,}" for count in (len(seeds), *(endings[kind] for kind in kinds)))
    header = ["Tables", *kinds, "Most CPU seconds", "Most MB"]
    (print if word else partial(publish, "awkward"))(
        markdown_table(header, [[*counts, f"{longest:.1f}", f"{largest:,.0f}"]])
    )
    return int(endings["Faults"] > 0)


if __name__ == "__main__":
    sys.exit(main(*(argument for argument in sys.argv[1:] if argument != "--dry-run")))
