"""Graph theory and BDeu transcribed from their definitions, sharing no algorithm with the library."""

import math
from collections import Counter, defaultdict
from functools import cache
from itertools import combinations, permutations, product

import numpy as np

from egviz import MixedGraph, Table

NAMES = "abcdefghijkl"


def mixed_graphs(n):
    """Every graph with no edge, a line or either arrow at each pair."""
    pairs = list(combinations(NAMES[:n], 2))
    for marks in product(" -><", repeat=len(pairs)):
        marked = list(zip(pairs, marks, strict=True))
        arrows = [pair if mark == ">" else pair[::-1] for pair, mark in marked if mark in "><"]
        yield MixedGraph.build(NAMES[:n], arrows, [pair for pair, mark in marked if mark == "-"])


def pattern(arrows):
    """The skeleton and immoralities, which identify a class (Verma and Pearl)."""
    skeleton = frozenset(map(frozenset, arrows))
    immoralities = frozenset(
        (frozenset((a, c)), b)
        for (a, b), (c, d) in combinations(arrows, 2)
        if b == d and {a, c} not in skeleton
    )
    return skeleton, immoralities


@cache
def classes(n):
    """Each essential graph, built as the union of its class, with the class's DAGs as sets of arrows."""
    dags = set()
    for order in permutations(NAMES[:n]):
        pairs = list(combinations(order, 2))
        dags.update(frozenset(chosen) for k in range(len(pairs) + 1) for chosen in combinations(pairs, k))
    by_pattern = defaultdict(list)
    for dag in sorted(dags, key=sorted):
        by_pattern[pattern(dag)].append(dag)
    found = {}
    for same in by_pattern.values():
        fixed = frozenset.intersection(*same)
        found[MixedGraph.build(NAMES[:n], fixed, same[0] - fixed)] = same
    return found


@cache
def inclusion_boundaries(n):
    """For each class, those with a DAG that is one of its own plus or minus an arc."""
    owner = {dag: graph for graph, dags in classes(n).items() for dag in dags}
    around = {graph: set() for graph in classes(n)}
    for dag, graph in owner.items():
        for arc in dag:
            around[graph].add(owner[dag - {arc}])
            around[owner[dag - {arc}]].add(graph)
    return around


def bdeu(table, arrows, ess=1.0):
    """Heckerman, Geiger and Chickering's formula, family by family."""
    total = 0.0
    for v, name in enumerate(table.names):
        parents = [table.names.index(a) for a, b in arrows if b == name]
        q, r = math.prod(table.sizes[p] for p in parents), table.sizes[v]
        cells, margins = Counter(), Counter()
        for record, weight in zip(table.codes.T.tolist(), table.weights.tolist(), strict=True):
            margins[tuple(record[p] for p in parents)] += weight
            cells[tuple(record[p] for p in [*parents, v])] += weight
        total += sum(math.lgamma(ess / q) - math.lgamma(ess / q + n) for n in margins.values())
        total += sum(math.lgamma(ess / q / r + n) - math.lgamma(ess / q / r) for n in cells.values())
    return total


def random_table(sizes, records=30, seed=0):
    rng = np.random.default_rng(seed)
    levels = {name: [str(k) for k in range(size)] for name, size in zip(NAMES, sizes, strict=False)}
    codes = np.array([rng.integers(size, size=records) for size in sizes])
    return Table.from_codes(levels, codes, rng.integers(1, 9, records))


def random_dag(n, density, seed):
    rng = np.random.default_rng(seed)
    pairs = combinations(rng.permutation(list(NAMES[:n])).tolist(), 2)
    return MixedGraph.build(NAMES[:n], [pair for pair in pairs if rng.random() < density])
