"""The exact posterior over every essential graph on up to six variables, uniform over classes.

A class on a set of variables is a class on one fewer plus a sink and its parents. Classes are told apart by
their characteristic imsets (Studený, Hemmecke and Lindner, 2010): the sets that hold a vertex and only
parents of it. With six variables that is one 64-bit word. The union of a class's DAGs is its essential graph.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from egviz.bits import members, transpose
from egviz.data.table import Floats, Ints
from egviz.graphs.mixed import MixedGraph
from egviz.searches.essential.families import Families

if TYPE_CHECKING:
    from egviz.searches.essential.space import EssentialSpace

MAX_ENUMERATED = 6


class _Classes(NamedTuple):
    imsets: NDArray[np.uint64]
    arcs: Ints
    """Bit 6v + u is set if u → v in some DAG of the class."""
    log_scores: Floats
    allowed: NDArray[np.bool_]


class Posterior:
    """Every allowed class with its log score."""

    def __init__(self, space: EssentialSpace, tick: Callable[[], object] = lambda: None) -> None:
        self.names = space.names
        families = Families(space, len(self.names), lambda *_: tick())
        classes = [_Classes(np.zeros(1, np.uint64), np.zeros(1, np.int64), np.zeros(1), np.ones(1, np.bool_))]
        for subset in range(1, len(families.sets)):
            ways = [_with_sink(classes[subset ^ 1 << v], subset, v, families, space) for v in members(subset)]
            tick()
            classes.append(_merged(_Classes(*map(np.concatenate, zip(*ways, strict=True)))))
        whole = classes[-1]
        self._arcs, self.log_scores = whole.arcs[whole.allowed], whole.log_scores[whole.allowed]
        self.log_evidence = float(self.log_scores.max() + np.log(self._weights().sum()))

    def graph(self, i: int) -> MixedGraph:
        into = [int(self._arcs[i]) >> MAX_ENUMERATED * v & 63 for v in range(len(self.names))]
        both = list(zip(into, transpose(into), strict=True))
        return MixedGraph(self.names, tuple(a & ~b for a, b in both), tuple(a & b for a, b in both))

    def edges(self) -> tuple[Floats, Floats]:
        """P(u and v are adjacent) and P(u → v)."""
        count, weights = len(self.names), self._weights()
        adjacent, arrows = np.zeros((count, count)), np.zeros((count, count))
        for v in range(count):
            for u in range(v):
                down, up = (self._arcs >> MAX_ENUMERATED * b + a & 1 for a, b in ((u, v), (v, u)))
                _, arrows[u, v], arrows[v, u], line = np.bincount(down + 2 * up, weights, 4) / weights.sum()
                adjacent[u, v] = adjacent[v, u] = arrows[u, v] + arrows[v, u] + line
        return adjacent, arrows

    def _weights(self) -> Floats:
        weights: Floats = np.exp(self.log_scores - self.log_scores.max())
        return weights


def _with_sink(rest: _Classes, subset: int, v: int, families: Families, space: EssentialSpace) -> _Classes:
    parents = families.sets[families.sets & ~(subset ^ 1 << v) == 0]
    choices = parents.tolist()
    imsets = np.array([sum(1 << (q | 1 << v) for q in choices if not q & ~p) for p in choices], np.uint64)
    return _Classes(
        (rest.imsets[:, None] | imsets).ravel(),
        (rest.arcs[:, None] | parents << MAX_ENUMERATED * v).ravel(),
        (rest.log_scores[:, None] + families.log_scores(v, parents)).ravel(),
        (rest.allowed[:, None] & families.comply(v, parents, space.rules)).ravel(),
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
