"""How often the classical tests reject a true independence: python -m benchmarks.level [--dry-run]."""

import time
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.report import markdown_table, publish
from egviz.data.table import Table
from egviz.graphs.separation import Independence
from egviz.scores.independence import ClassicalTest, g_squared_test
from egviz.scores.partial import additive_test

SAMPLES, LEVELS = 1_000, (0.05, 0.01)


class Shape(NamedTuple):
    """Level k has a share in proportion to k^-`skew`. If `measured`, the first given is a measurement."""

    a: int
    b: int
    given: tuple[int, ...]
    rows: int
    skew: float = 0.0
    measured: bool = False

    def __str__(self) -> str:
        given = f"{np.prod(self.given, dtype=int):,} strata"
        if self.measured:
            given = "a measurement" + f" and {len(self.given) - 1} categories" * (len(self.given) > 1)
        return f"{self.a} × {self.b}" + f", given {given}" * bool(self.given) + ", skewed" * bool(self.skew)

    def drawn(self, rng: Generator) -> Table:
        sizes = self.a, self.b, *self.given
        shares = [(w := np.arange(1.0, size + 1) ** -self.skew) / w.sum() for size in sizes]
        levels = {f"v{v}": list(map(str, range(size))) for v, size in enumerate(sizes)}
        if np.prod(sizes) < self.rows and not self.measured:
            counts = rng.multinomial(self.rows, np.prod(np.meshgrid(*shares, indexing="ij"), axis=0).ravel())
            return Table.from_codes(levels, np.indices(sizes).reshape(len(sizes), -1), counts)
        table = Table.from_codes(levels, np.array([rng.choice(len(p), self.rows, p=p) for p in shares]))
        return replace(table, measurements={"v2": rng.normal(size=self.rows)}) if self.measured else table

    def tested(self, rng: Generator) -> tuple[ClassicalTest, float]:
        """The test of a new sample, and its CPU seconds."""
        table = self.drawn(rng)
        statements, start = [Independence("v0", "v1", frozenset(table.names[2:]))], time.process_time()
        test = (additive_test if self.measured else g_squared_test)(table, statements)
        return test, time.process_time() - start


SHAPES = [
    Shape(2, 2, (), 200),
    Shape(5, 5, (5, 5, 5), 30_000),
    Shape(20, 20, (20,), 60_000),
    Shape(50, 50, (50,), 1_000_000),
    Shape(50, 50, (), 1_000_000),
    Shape(4, 4, (), 40),
    Shape(6, 6, (), 300, 2),
    Shape(20, 20, (20,), 60_000, 2),
    Shape(2, 2, (2,) * 8, 500),
    Shape(2, 2, (2,) * 8, 3_000, 3),
    Shape(3, 3, (3,) * 4, 200, 1),
    Shape(300, 300, (), 2_000, 1),
    Shape(900, 900, (), 3_000),
    Shape(3, 3, (2,), 60, measured=True),
    Shape(3, 3, (2, 5, 5, 5, 5), 80, 1, measured=True),
    Shape(8, 8, (2,), 600, measured=True),
    Shape(6, 6, (2,), 500, 2, measured=True),
    Shape(20, 20, (2,), 500, 2, measured=True),
]


def row(shape: Shape) -> list[str]:
    samples = SAMPLES // 2 if shape.rows * np.prod(shape.given) > 1e7 else SAMPLES
    rng = np.random.default_rng(shape.rows)
    tests, seconds = zip(*(shape.tested(rng) for _ in range(samples)), strict=True)
    methods = Counter(test.method.replace(":", ",").split(",")[0].split(" of ")[0] for test in tests)
    rejected = [f"{np.mean([test.p_value <= level for test in tests]):.1%}" for level in LEVELS]
    usual = methods.most_common(1)[0][0]
    return [
        str(shape),
        f"{shape.rows:,}",
        f"{samples:,}",
        usual,
        *rejected,
        f"{1e3 * np.median(seconds):.1f}",
    ]


def main() -> None:
    header = [
        "Levels",
        "Rows",
        "Samples",
        "Usual method",
        *(f"Rejects at {level:.0%}" for level in LEVELS),
        "CPU ms",
    ]
    publish("level", markdown_table(header, map(row, SHAPES)))


if __name__ == "__main__":
    main()
