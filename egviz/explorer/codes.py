"""A drawing as a number. Each pair of vertices has a bit for either direction, and a line sets both."""

from functools import cache
from itertools import combinations, permutations

import numpy as np

from egviz.bits import members, transpose
from egviz.graphs.mixed import MixedGraph


@cache
def arcs(count: int) -> list[tuple[int, int]]:
    """The tail and the head that each bit stands for."""
    return [arc for a, b in combinations(range(count), 2) for arc in ((a, b), (b, a))]


def code_of(graph: MixedGraph) -> int:
    pa, nb = graph.pa, graph.nb
    return sum(((pa[b] | nb[b]) >> a & 1) << k for k, (a, b) in enumerate(arcs(len(pa))))


def graph_of(code: int, names: tuple[str, ...]) -> MixedGraph:
    into = [0] * len(names)
    for k in members(code):
        a, b = arcs(len(names))[k]
        into[b] |= 1 << a
    both = list(zip(into, transpose(into), strict=True))
    return MixedGraph(names, tuple(a & ~b for a, b in both), tuple(a & b for a, b in both))


def least_codes(count: int) -> list[int]:
    """The drawings that no relabelling of the vertices gives a smaller code.

    >>> [len(least_codes(count)) for count in (2, 3, 4)]
    [3, 16, 218]
    """
    bits = arcs(count)
    codes = np.arange(1 << len(bits))
    for to in permutations(range(count)):
        moved = sum((codes >> k & 1) << bits.index((to[a], to[b])) for k, (a, b) in enumerate(bits))
        codes = codes[codes <= moved]
    return [int(code) for code in codes]
