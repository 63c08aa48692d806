"""The best classes by dynamic programming over subsets (Silander and Myllymäki, 2006).

Every DAG has a sink. So the best DAG on a set is, for some member v, the best DAG on the rest together with
the best parents for v among the rest.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from egviz.bits import members
from egviz.data.table import Floats, Ints
from egviz.families.essential.enumeration import LocalScores
from egviz.families.essential.space import EssentialSpace
from egviz.graphs.essential import essential_graph
from egviz.graphs.mixed import MixedGraph
from egviz.searches.run import Run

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

    def __init__(self, space: EssentialSpace, run: Run[MixedGraph], window: float) -> None:
        """Ready to list the classes whose log score is within `window` of the best."""
        self._space, self._run, self._window = space, run, window + space.gains.least
        run.stage = "Scoring every subset of the variables"
        self._families = LocalScores(
            space.gains, space.rules.max_parents if space.rules else MAX_EXACT, self._tick
        )
        run.stage, run.fraction = "Finding the best order of the variables", None
        self._choices: list[tuple[Ints, Floats]] = []
        self.best = self._best_dags([self._best_parents(v) for v in range(len(space.names))])
        self._options: dict[tuple[int, int], list[tuple[float, int]]] = {}

    def _tick(self, subsets: int, fraction: float) -> None:
        self._run.fraction = fraction
        self._run.spend(int(min(subsets, self._run.remaining)))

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
        self._run.spend()
        return best

    def _best_dags(self, best_parents: list[Floats]) -> Floats:
        best = np.full(len(self._families.sets), -np.inf)
        best[0] = 0.0
        for size in range(len(best_parents)):
            layer = np.flatnonzero(self._families.sizes == size)
            for v, parents in enumerate(best_parents):
                rest = layer[layer >> v & 1 == 0]
                best[rest | 1 << v] = np.maximum(best[rest | 1 << v], best[rest] + parents[rest])
            self._run.spend()
        return best

    def keep_best(self) -> bool:
        """Peel sinks off the whole set in every way that can still end inside the window.

        Partial graphs that are equivalent are merged. True if the beam held them all, so that none is missed.
        """
        space, whole = self._space, True
        self._run.stage = "Listing the best models"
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
                self._run.spend()
            layer, whole = _strongest(following), whole and len(following) < BEAM
        keys, found = [key for _, key in layer], list(layer.values())

        def model(i: int) -> MixedGraph:
            parents = tuple(parents for _, parents in sorted(found[i].families))
            return essential_graph(MixedGraph(space.names, parents, (0,) * len(parents)))

        self._run.keep_batch(np.array([partial.log_score for partial in found]), keys.__getitem__, model)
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
