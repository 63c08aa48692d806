"""Edge probabilities of essential graphs: against exact answers, and between two seeds on larger tables.

python -m benchmarks.posterior [exact] [seeds] [errors] [--networks FOLDER] [--dry-run]
"""

import sys
import time
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

import egviz
from benchmarks.networks import network, shuffled_sample
from benchmarks.report import markdown_table, publish
from egviz.families.essential.sampling.arrays import compile_kernels
from tests.brute_posterior import Answer, by_layers, errors, joined

KINDS = "counts", "measurements", "mixed"


def measurements(count: int, density: float, rows: int, seed: int, prefix: str = "x") -> pd.DataFrame:
    """From a random linear DAG with weights of size 0.25 to 1, in shuffled columns."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, count)) * np.sqrt(rng.uniform(0.5, 2, count))
    for v in range(count):
        weights = (rng.random(v) < density) * rng.uniform(0.25, 1, v) * rng.choice([-1, 1], v)
        values[:, v] += values[:, :v] @ weights
    return pd.DataFrame(values[:, rng.permutation(count)], columns=[f"{prefix}{v}" for v in range(count)])


def block(kind: str, count: int, density: float, rows: int, seed: int, prefix: str = "x") -> pd.DataFrame:
    """For counts every column is cut in two, and for a mixed table every other one."""
    frame = measurements(count, density, rows, seed, prefix)
    for name in {"counts": frame.columns, "mixed": frame.columns[::2], "measurements": []}[kind]:
        frame[name] = np.where(frame[name] > frame[name].median(), "yes", "no")
    return frame


def weighed(data: object, seed: int = 0, **choices: object) -> tuple[float, egviz.EdgeProbabilities]:
    """The CPU seconds include the search."""
    began = time.process_time()
    edges = egviz.search(data, seed=seed, workers=1, **{"edges": True} | choices).edges
    assert edges is not None
    return time.process_time() - began, edges


def in_blocks(frames: list[pd.DataFrame]) -> tuple[egviz.Table, egviz.Knowledge]:
    """No edge may join two blocks, so the posterior is the product of theirs."""
    apart = [(a, b) for one, other in combinations(frames, 2) for a in one for b in other]
    return egviz.read_table(pd.concat(frames, axis=1)), egviz.Knowledge(forbidden_adjacencies=apart)


def known(frame: pd.DataFrame, penalty: float | None, seed: int) -> Answer:
    table = egviz.read_table(frame)
    score = type(egviz.default_score(table))(table, edge_penalty=penalty)
    return joined([egviz.search(score).edges if len(table.names) <= 6 else by_layers(score, 50_000, seed)])


def exact() -> str:
    rows = []
    for kind in KINDS:
        for density, records in (0.3, 300), (0.8, 1000):
            frame, cells = block(kind, 10, density, records, 200), []
            answer = known(frame, 0.0, 0)
            for copies, asked in ("x", True), ("x", "chains"), ("xyz", True):
                # Each copy has its rows in another order, or its columns would be collinear with the others.
                shuffled = [frame.sample(frac=1, random_state=k, ignore_index=True) for k in range(3)]
                table, apart = in_blocks([shuffled[k].add_prefix(copy) for k, copy in enumerate(copies)])
                seconds, edges = weighed(table, 1, knowledge=apart, edges=asked, edge_penalty=0)
                whole = {(copy + a, copy + b): truth for copy in copies for (a, b), truth in answer.items()}
                remarks = ", by chains" * (edges.basis == "chains" and not cells)
                remarks += f", {len(edges.doubts)} in doubt" * bool(edges.doubts)
                cells.append(f"{max(errors(edges, whole))[0]:.3f} in {seconds:.1f} s{remarks}")
            rows.append((kind.capitalize(), density, f"{records:,}", *cells))
            print(rows[-1], file=sys.stderr)
    header = "Data", "Share of pairs joined", "Rows", "10 variables", "10, by chains", "30 variables"
    return markdown_table(header, rows)


def larger_tables() -> Iterator[tuple[str, object]]:
    for name in "child", "insurance", "alarm", "hepar2":
        yield name, shuffled_sample(network(name), 1000, 11)
    yield "nhefs", egviz.read_table("nhefs")
    yield "Linear, of degree 4", egviz.read_table(measurements(30, 4 / 29, 1000, 11))


def seeds() -> str:
    rows = []
    for name, data in larger_tables():
        (first, one), (second, other) = weighed(data, 1), weighed(data, 2)
        apart = max(
            abs(e.weight - b.between(e.a, e.b).weight)
            for a, b in ((one, other), (other, one))
            for e in a.edges
        )
        error, doubts = (
            max(one.standard_error, other.standard_error),
            f"{len(one.doubts)}, {len(other.doubts)}",
        )
        rows.append(
            (name, len(one.names), f"{first:.1f}, {second:.1f}", f"{apart:.3f}", f"{error:.3f}", doubts)
        )
        print(rows[-1], file=sys.stderr)
    header = "Table", "Variables", "CPU s", "Largest difference", "Largest standard error", "Edges in doubt"
    return markdown_table(header, rows)


def stated_errors() -> str:
    rows = []
    for label, blocks, count in ("8 variables, by draws", 1, 8), ("4 blocks of 6, by chains", 4, 6):
        found, doubts = [], 0
        for seed in range(25):
            kind, density = KINDS[seed % 3], (0.3, 0.6, 0.9)[seed // 3 % 3]
            records = (100, 1000)[seed % 2]
            frames = [
                block(kind, count, density, records, 1000 + 4 * seed + k, "wxyz"[k]) for k in range(blocks)
            ]
            table, apart = in_blocks(frames)
            _, edges = weighed(table, seed, knowledge=apart)
            penalty = egviz.default_score(table).edge_penalty
            found += errors(edges, joined(known(frame, penalty, seed) for frame in frames))
            doubts += len(edges.doubts)
            beyond = sum(off > 4 * stated + 0.01 for off, stated in found)
            print(label, seed + 1, len(found), doubts, max(found)[0], beyond, file=sys.stderr)
        rows.append((label, 25, f"{len(found):,}", doubts, f"{max(off for off, _ in found):.3f}", beyond))
        print(rows[-1], file=sys.stderr)
    header = "Kind", "Tables", "Pairs", "In doubt", "Largest error", "Off by over 4 standard errors + 0.01"
    return markdown_table(header, rows)


if __name__ == "__main__":
    compile_kernels(chains=False)
    compile_kernels(chains=True)
    weighed("rochdale")
    parts = {"exact": exact, "seeds": seeds, "errors": stated_errors}
    for key in [key for key in parts if key in sys.argv] or parts:
        publish(f"posterior-{key}", parts[key]())
