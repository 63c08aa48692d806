"""Exact search: every class on up to six variables, and the best by dynamic programming on up to twenty.

A class on a set of variables is a class on one fewer plus a sink and its parents. Classes are told apart by
their characteristic imsets (Studený, Hemmecke and Lindner, 2010): the sets that hold a vertex and only
parents of it. With six variables that is one 64-bit word. The union of a class's DAGs is its essential graph.

Every DAG has a sink. So the best DAG on a set is, for some member v, the best DAG on the rest together with
the best parents for v among the rest.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from egviz.bits import members, transpose
from egviz.data.table import Floats, Ints
from egviz.graphs.essential import essential_graph
from egviz.graphs.knowledge import Rules
from egviz.graphs.mixed import MixedGraph
from egviz.searches.ledger import Ledger

if TYPE_CHECKING:
    from egviz.families.essential.space import EssentialSpace


class LocalScores:
    """Arrays indexed by a bit set of parents."""

    def __init__(self, space: EssentialSpace, largest: int, tick: Callable[[int, float], object]) -> None:
        """Score the families of up to `largest` parents. `tick` hears of new subsets and the share done."""
        self.count = len(space.names)
        self.sets = np.arange(1 << self.count)
        self.sizes = np.bitwise_count(self.sets)
        self._penalties = space.score.edge_penalty * self.sizes.astype(np.float64)
        self._marginals, done = np.zeros(len(self.sets)), 0
        for stop in space.gains.marginals.fill(self._marginals, largest + 1):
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


class Posterior:
    """Every allowed class with its log score."""

    def __init__(self, space: EssentialSpace, tick: Callable[[], object] = lambda: None) -> None:
        self.names = space.names
        families = LocalScores(space, len(self.names), lambda *_: tick())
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


def _with_sink(rest: _Classes, subset: int, v: int, families: LocalScores, space: EssentialSpace) -> _Classes:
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


MAX_EXACT = 20
# How many partial graphs the listing of the runners-up may carry from one sink to the next.
BEAM = 1500


class _Partial(NamedTuple):
    """The families of the last few vertices of a DAG. `bound` is the best log score of any completion."""

    bound: float
    log_score: float
    families: tuple[tuple[int, int], ...]


class Optimum:
    """`best[A]` is the highest log score of a DAG on the set A."""

    def __init__(self, space: EssentialSpace, ledger: Ledger[MixedGraph], window: float) -> None:
        """Ready to list the classes whose log score is within `window` of the best."""
        self._space, self._ledger, self._window = space, ledger, window + space.gains.least
        ledger.stage = "Scoring every subset of the variables"
        self._families = LocalScores(space, space.rules.max_parents if space.rules else MAX_EXACT, self._tick)
        ledger.stage, ledger.fraction = "Finding the best order of the variables", None
        self._choices: list[tuple[Ints, Floats]] = []
        self.best = self._best_dags([self._best_parents(v) for v in range(len(space.names))])
        self._options: dict[tuple[int, int], list[tuple[float, int]]] = {}

    def _tick(self, subsets: int, fraction: float) -> None:
        self._ledger.fraction = fraction
        self._ledger.spend(int(min(subsets, self._ledger.remaining)))

    def _best_parents(self, v: int) -> Floats:
        """For each set, the best score of v with parents inside it."""
        families, sets = self._families, self._families.sets
        scores = np.where(families.comply(v, sets, self._space.rules), families.log_scores(v, sets), -np.inf)
        best = scores.copy()
        for u in range(families.count):
            halves = best.reshape(-1, 2, 1 << u)
            np.maximum(halves[:, 1], halves[:, 0], out=halves[:, 1])
        # Parents that a subset of themselves beats by more than the window are in no class that is listed.
        useful = np.flatnonzero((scores >= best - self._window) & (scores > -np.inf))
        useful = useful[np.argsort(-scores[useful], kind="stable")]
        self._choices.append((useful, scores[useful]))
        self._ledger.spend()
        return best

    def _best_dags(self, best_parents: list[Floats]) -> Floats:
        best = np.full(len(self._families.sets), -np.inf)
        best[0] = 0.0
        for size in range(len(best_parents)):
            layer = np.flatnonzero(self._families.sizes == size)
            for v, parents in enumerate(best_parents):
                rest = layer[layer >> v & 1 == 0]
                best[rest | 1 << v] = np.maximum(best[rest | 1 << v], best[rest] + parents[rest])
            self._ledger.spend()
        return best

    def keep_best(self) -> bool:
        """Peel sinks off the whole set in every way that can still end inside the window.

        Partial graphs that are equivalent are merged. True if the beam held them all, so that none is missed.
        """
        space, whole = self._space, True
        self._ledger.stage = "Listing the best models"
        layer = {(len(self.best) - 1, 0): _Partial(self.best.item(-1), 0.0, ())}
        for _ in space.names:
            floor = self.best.item(-1) - self._window
            following: dict[tuple[int, int], _Partial] = {}
            for (left, key), partial in layer.items():
                for v, parents, bound, score in self._sinks(left, partial.log_score, floor):
                    place = left ^ 1 << v, space.fingerprints.with_family(key, v, parents)
                    if place not in following:
                        following[place] = _Partial(bound, score, (*partial.families, (v, parents)))
                if len(following) > 2 * BEAM:
                    following, whole = _strongest(following), False
                    floor = min(kept.bound for kept in following.values()) + space.gains.least
                self._ledger.spend()
            layer, whole = _strongest(following), whole and len(following) < BEAM
        keys, found = [key for _, key in layer], list(layer.values())

        def model(i: int) -> MixedGraph:
            parents = tuple(parents for _, parents in sorted(found[i].families))
            return essential_graph(MixedGraph(space.names, parents, (0,) * len(parents)))

        self._ledger.keep_batch(np.array([partial.log_score for partial in found]), keys.__getitem__, model)
        return whole

    def _sinks(self, left: int, so_far: float, floor: float) -> Iterator[tuple[int, int, float, float]]:
        for v in members(left):
            rest = left ^ 1 << v
            if (v, rest) not in self._options:
                sets, scores = self._choices[v]
                inside = np.flatnonzero(sets & ~rest == 0)[:BEAM]
                inside = inside[scores[inside] + self.best[rest] >= self.best[left] - self._window]
                self._options[v, rest] = list(
                    zip(scores[inside].tolist(), sets[inside].tolist(), strict=True)
                )
            for score, parents in self._options[v, rest]:
                if (bound := so_far + score + self.best.item(rest)) < floor:
                    break
                yield v, parents, bound, so_far + score


def _strongest(partials: dict[tuple[int, int], _Partial]) -> dict[tuple[int, int], _Partial]:
    return dict(heapq.nlargest(BEAM, partials.items(), key=lambda item: item[1].bound))
