"""Every essential graph on up to six variables.

A class on a set of variables is a class on one fewer plus a sink and its parents. Classes are told apart by
their characteristic imsets (Studený, Hemmecke and Lindner, 2010): the sets that hold a vertex and only
parents of it. With six variables that is one 64-bit word. The union of a class's DAGs is its essential graph.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from egviz.bits import members, transpose
from egviz.data.table import Floats, Ints
from egviz.families.essential.gains import Gains
from egviz.graphs.knowledge import Rules
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.searches.space import Enumeration, Tick


class LocalScores:
    """The score of every vertex with every set of parents, in arrays indexed by that set."""

    def __init__(self, gains: Gains, largest: int, tick: Callable[[int, float], object]) -> None:
        """Score the families of up to `largest` parents. `tick` hears of new subsets and the share done."""
        self.count = gains.marginals.count
        self.sets = np.arange(1 << self.count)
        self.sizes = np.bitwise_count(self.sets)
        self._penalties = gains.penalty * self.sizes.astype(np.float64)
        self._marginals, done = np.zeros(len(self.sets)), 0
        for stop in gains.marginals.fill(self._marginals, largest + 1):
            tick(int(np.sum(self.sizes[done:stop] <= largest + 1)), stop / len(self.sets))
            done = stop

    def log_scores(self, v: int, parents: NDArray[np.int64]) -> Floats:
        scores: Floats = (
            self._marginals[parents | 1 << v] - self._marginals[parents] - self._penalties[parents]
        )
        return scores

    def comply(self, v: int, parents: NDArray[np.int64], rules: Rules | None) -> NDArray[np.bool_]:
        fine: NDArray[np.bool_] = parents >> v & 1 == 0
        if rules:
            fine &= (parents & ~rules.may[v] == 0) & (~parents & rules.required[v] == 0)
            fine &= self.sizes[parents] <= min(rules.max_parents, self.count)
        return fine


MAX_ENUMERATED = 6


class _Classes(NamedTuple):
    imsets: NDArray[np.uint64]
    arcs: Ints
    """Bit 6v + u is set if u → v in some DAG of the class."""
    log_scores: Floats
    allowed: NDArray[np.bool_]


def every_class(
    names: tuple[str, ...], gains: Gains, rules: Rules | None, tick: Tick
) -> Enumeration[MixedGraph]:
    """Every allowed class with its log score."""
    families = LocalScores(gains, len(names), lambda *_: tick())
    classes = [_Classes(np.zeros(1, np.uint64), np.zeros(1, np.int64), np.zeros(1), np.ones(1, np.bool_))]
    for subset in range(1, len(families.sets)):
        ways = [_with_sink(classes[subset ^ 1 << v], subset, v, families, rules) for v in members(subset)]
        tick()
        classes.append(_merged(_Classes(*map(np.concatenate, zip(*ways, strict=True)))))
    arcs, log_scores = classes[-1].arcs[classes[-1].allowed], classes[-1].log_scores[classes[-1].allowed]

    def graph(i: int) -> MixedGraph:
        into = [int(arcs[i]) >> MAX_ENUMERATED * v & 63 for v in range(len(names))]
        both = list(zip(into, transpose(into), strict=True))
        return MixedGraph(names, tuple(a & ~b for a, b in both), tuple(a & b for a, b in both))

    def edges(weights: Floats) -> dict[Edge, float]:
        found: dict[Edge, float] = {}
        for (u, a), (v, b) in combinations(enumerate(names), 2):
            forms = (arcs >> MAX_ENUMERATED * v + u & 1) + 2 * (arcs >> MAX_ENUMERATED * u + v & 1)
            shares = np.bincount(forms, weights, 4)[1:].tolist()
            found |= dict(zip((Edge(a, b, True), Edge(b, a, True), Edge(a, b, False)), shares, strict=True))
        return found

    return Enumeration(log_scores, graph, None, edges)


def _with_sink(rest: _Classes, subset: int, v: int, families: LocalScores, rules: Rules | None) -> _Classes:
    parents = families.sets[families.sets & ~(subset ^ 1 << v) == 0]
    choices = parents.tolist()
    imsets = np.array([sum(1 << (q | 1 << v) for q in choices if not q & ~p) for p in choices], np.uint64)
    return _Classes(
        (rest.imsets[:, None] | imsets).ravel(),
        (rest.arcs[:, None] | parents << MAX_ENUMERATED * v).ravel(),
        (rest.log_scores[:, None] + families.log_scores(v, parents)).ravel(),
        (rest.allowed[:, None] & families.comply(v, parents, rules)).ravel(),
    )


def _merged(ways: _Classes) -> _Classes:
    order = np.argsort(ways.imsets)
    imsets = ways.imsets[order]
    starts = np.flatnonzero(np.r_[True, imsets[1:] != imsets[:-1]])
    return _Classes(
        imsets[starts],
        np.bitwise_or.reduceat(ways.arcs[order], starts),
        np.maximum.reduceat(ways.log_scores[order], starts),
        np.logical_or.reduceat(ways.allowed[order], starts),
    )
