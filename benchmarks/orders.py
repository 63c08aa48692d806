"""`auto` beside FLOP and `exact`: python -m benchmarks.orders [--only flop|exact] [--seed N] [--dry-run].

FLOP is the package flopsearch. With --samples N, `exact` gets N tables of each kind and degree, and not ten.
"""

import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from itertools import product
from typing import NamedTuple, TypeVar

import numpy as np

from benchmarks.networks import option
from benchmarks.report import markdown_table, publish
from benchmarks.tables import counts_table, gaussian_table
from egviz.data.covariance import Covariance
from egviz.data.table import Floats
from egviz.families.search import search
from egviz.formats.data import read_table
from egviz.graphs.essential import essential_graph
from egviz.graphs.mixed import MixedGraph
from egviz.scores.wishart import Wishart

T = TypeVar("T")
ROWS = 1000
SETTINGS = [(25, 8, 20), (50, 4, 10), (50, 8, 10), (50, 16, 10), (100, 8, 5), (200, 4, 3), (500, 4, 1)]
"""The variables, their mean degree, and how many samples are drawn."""
TABLES = {"Counts": counts_table, "Measurements": gaussian_table}
DEGREES, SAMPLES = (2, 3, 4, 5, 6), 10


class Outcome(NamedTuple):
    seconds: float
    log_score: float
    errors: int


def timed(work: Callable[[], T]) -> tuple[float, T]:
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def linear_sample(size: int, degree: int, rng: np.random.Generator) -> tuple[Floats, MixedGraph]:
    """Standardised rows and their class. Weights have sizes 0.25 to 1, and noises variances 0.5 to 2."""
    square, shuffled = (size, size), rng.permutation(size)
    arrows = np.triu(rng.random(square) < degree / (size - 1), 1)[np.ix_(shuffled, shuffled)]
    weights = arrows * rng.uniform(0.25, 1, square) * rng.choice([-1, 1], square)
    noise = rng.normal(size=(ROWS, size)) * np.sqrt(rng.uniform(0.5, 2, size))
    values = noise @ np.linalg.inv(np.eye(size) - weights)
    return (values - values.mean(axis=0)) / values.std(axis=0), essential_graph(from_matrix(arrows))


def from_matrix(matrix: np.ndarray) -> MixedGraph:
    """FLOP's form: 1 for an arrow from the row to the column, and 2 for a line."""
    names = [f"x{v}" for v in range(len(matrix))]
    pairs = (np.argwhere(marked) for marked in (matrix == 1, np.triu(matrix) == 2))
    return MixedGraph.build(names, *([(names[a], names[b]) for a, b in each] for each in pairs))


def beside_flop(size: int, degree: int, seed: list[int]) -> tuple[Outcome, Outcome]:
    from flopsearch import flop

    values, truth = linear_sample(size, degree, np.random.default_rng(seed))

    def score() -> Wishart:
        return Wishart(Covariance(truth.nodes, np.cov(values.T), ROWS))

    def outcome(seconds: float, graph: MixedGraph) -> Outcome:
        wrong = {frozenset(edge[:2]) for edge in set(graph.edges) ^ set(truth.edges)}
        return Outcome(seconds, score().log_score(graph), len(wrong))

    seconds, matrix = timed(lambda: flop(values, 2.0, restarts=20))
    return outcome(*timed(lambda: search(score()).best.model)), outcome(seconds, from_matrix(matrix))


def flop_table(seed: int) -> str:
    rows = []
    for size, degree, samples in SETTINGS:
        found = np.array([beside_flop(size, degree, [seed, size, degree, k]) for k in range(samples)])
        (seconds, score, errors), (its_seconds, its_score, its_errors) = found.mean(axis=0)
        times = f"{seconds:.3g}", f"{its_seconds:.3g}", f"{seconds / its_seconds:.2f}"
        rows.append(
            [
                size,
                degree,
                samples,
                *times,
                f"{score - its_score:+z,.1f}",
                f"{errors:.1f}",
                f"{its_errors:.1f}",
            ]
        )
        print(*rows[-1], file=sys.stderr)
    header = ["Variables", "Degree", "Samples", "`auto` CPU s", "FLOP CPU s", "Ratio", "Score minus FLOP's"]
    table = markdown_table([*header, "`auto` errors", "FLOP errors"], rows)
    return f"flopsearch {version('flopsearch')}, seed {seed}.\n\n{table}"


def exact_table(seed: int) -> str:
    rows = []
    for kind, draw in TABLES.items():
        gaps, times = [], []
        for degree, k in product(DEGREES, range(int(option("--samples") or SAMPLES))):
            sample = 1000 * seed + SAMPLES * DEGREES.index(degree) + k
            table = read_table(draw(20, ROWS, sample, degree=degree).frame)
            runs = [
                timed(lambda method=method, table=table: search(table, method))
                for method in ("auto", "exact")
            ]
            gaps.append(runs[1][1].best.log_score - runs[0][1].best.log_score)
            times.append([seconds for seconds, _ in runs])
            print(kind, degree, f"{gaps[-1]:.2f}", *times[-1], file=sys.stderr)
        reached = f"{sum(gap < 1e-6 for gap in gaps)} of {len(gaps)}"
        rows.append([kind, reached, f"{max(gaps):z.1f}", *(f"{t:.3g}" for t in np.mean(times, axis=0))])
    header = ["Table", "`auto` finds the optimum", "Largest shortfall", "`auto` CPU s", "`exact` CPU s"]
    return f"Seed {seed}.\n\n{markdown_table(header, rows)}"


def main() -> None:
    seed = int(option("--seed") or 0)
    for draw in TABLES.values():  # so that no timing includes loading the kernels
        search(read_table(draw(20, ROWS, 0).frame))
    for section, figures in {"flop": flop_table, "exact": exact_table}.items():
        if option("--only") in (None, section):
            publish(section, figures(seed))


if __name__ == "__main__":
    main()
