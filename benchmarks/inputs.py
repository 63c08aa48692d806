"""Seeded graphs and tables of several shapes and any size."""

import random
from collections.abc import Callable, Iterable
from itertools import combinations

import numpy as np
import pandas as pd

from egviz.bits import members, transpose
from egviz.graphs.essential import topological_order
from egviz.graphs.mixed import MixedGraph


def _graph(count: int, pairs: Iterable[tuple[int, int]], rng: random.Random, directed: bool) -> MixedGraph:
    """The vertices are numbered at random, so that their order tells nothing."""
    place, tails = rng.sample(range(count), count), [0] * count
    for a, b in pairs:
        tails[place[b]] |= 1 << place[a]
    names, none = tuple(f"v{v}" for v in range(count)), (0,) * count
    if directed:
        return MixedGraph(names, tuple(tails), none)
    return MixedGraph(names, none, tuple(a | b for a, b in zip(tails, transpose(tails), strict=True)))


def random_dag(count: int, seed: int = 0, most_parents: int = 3) -> MixedGraph:
    rng = random.Random(seed)
    pairs = [(a, b) for b in range(count) for a in rng.sample(range(b), min(b, rng.randint(0, most_parents)))]
    return _graph(count, pairs, rng, True)


def _grown(count: int, rng: random.Random) -> list[tuple[int, int]]:
    """Each vertex joins a part of an earlier clique."""
    cliques = [[0]]
    for v in range(1, count):
        clique = rng.choice(cliques[-20:])
        cliques.append([*rng.sample(clique, max(len(clique) - rng.choice((0, 0, 1, 2)), 1)), v])
    return [(a, clique[-1]) for clique in cliques for a in clique[:-1]]


def _intervals(count: int, rng: random.Random) -> list[tuple[int, int]]:
    ends = [sorted((rng.random(), rng.random())) for _ in range(count)]
    return [
        (a, b)
        for a, b in combinations(range(count), 2)
        if ends[a][0] < ends[b][1] and ends[b][0] < ends[a][1]
    ]


CHORDAL: dict[str, Callable[[int, random.Random], Iterable[tuple[int, int]]]] = {
    "grown": _grown,
    "tree": lambda count, rng: [(rng.randrange(v), v) for v in range(1, count)],
    "star": lambda count, _: [(0, v) for v in range(1, count)],
    "band": lambda count, _: [(a, b) for b in range(count) for a in range(max(b - 5, 0), b)],
    "intervals": _intervals,
    "nested": lambda count, rng: [(a, b) for b in range(count) if rng.random() < 0.5 for a in range(b)],
    "complete": lambda count, _: combinations(range(count), 2),
}


def chordal_graph(shape: str, count: int, seed: int = 0) -> MixedGraph:
    rng = random.Random(seed)
    return _graph(count, CHORDAL[shape](count, rng), rng, False)


def measured(dag: MixedGraph, rows: int, seed: int = 0) -> pd.DataFrame:
    """Linear Gaussian records."""
    rng, values = np.random.default_rng(seed), np.zeros((len(dag.nodes), rows))
    for v in topological_order(dag):
        parents = list(members(dag.pa[v]))
        slopes = rng.uniform(0.3, 0.8, len(parents)) * rng.choice([-1, 1], len(parents))
        values[v] = rng.normal(size=rows) + slopes @ values[parents]
    return pd.DataFrame(values.T.round(4), columns=list(dag.nodes))


def categorised(frame: pd.DataFrame, every: int = 1) -> pd.DataFrame:
    """Every so many columns cut into two or three named levels."""
    cuts = {
        name: pd.qcut(frame[name], 2 + k % 2, ["elm", "oak", "ash"][: 2 + k % 2]).astype(str)
        for k, name in enumerate(frame.columns[::every])
    }
    return frame.assign(**cuts)
