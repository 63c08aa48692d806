"""Hill climbing over equivalence classes that, after a step, looks again only where the graph changed."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from egviz.bits import members, union
from egviz.graphs.mixed import MixedGraph
from egviz.searches.essential.editable import Editable
from egviz.searches.essential.operators import (
    DELETE,
    INSERT,
    TURN,
    Operator,
    tried_parent_sets,
    turn_obstacle,
    turns,
)
from egviz.searches.ledger import Ledger

if TYPE_CHECKING:
    from egviz.searches.essential.space import EssentialSpace


class Climber:
    """A class with its log score, and for each kind of operator the best known one at each vertex."""

    def __init__(self, space: EssentialSpace, ledger: Ledger[MixedGraph], start: MixedGraph) -> None:
        self.space, self.ledger, self.gains, self.rules = space, ledger, space.gains, space.rules
        self.state = Editable.of(start)
        self.log_score = self.gains.of_dag(self.state.parents)
        self.key = space.fingerprints.of_dag(self.state.parents)
        self.everything = start.everything
        self.barred: dict[int, int] = {}
        """For a vertex, those whose edge with it no operator may touch for now."""
        self._best: list[dict[int, Operator]] = [{}, {}, {}]
        self._stale = [self.everything] * 3
        # For a vertex where a path blocked a better operator: a set of vertices that holds the path.
        self._obstacles: list[dict[int, int]] = [{}, {}, {}]
        self._unspent = 0
        self._allowance = int(0.02 / (self.gains.marginals.subset_cost + 1e-5))
        self.record()
        ledger.spend(1)
        self.rank = self._ranks()

    def fork(self) -> Climber:
        """An independent copy."""
        self.spend()
        twin = copy.copy(self)
        twin.state, twin._stale = self.state.copy(), self._stale.copy()
        twin._best = [best.copy() for best in self._best]
        twin._obstacles = [obstacles.copy() for obstacles in self._obstacles]
        return twin

    def record(self) -> MixedGraph:
        """Enter the current graph in the ledger."""
        graph, key = self.state.graph(self.space.names), self.key
        if self.log_score > self.ledger.threshold:
            self.ledger.keep_batch(np.array([self.log_score]), lambda _: key, lambda _: graph)
        return graph

    def spend(self) -> None:
        models, self._unspent = self._unspent, 0
        self.ledger.spend(models)

    def best(self, kind: int) -> Operator | None:
        """The operator of this kind that gains most, if any gains."""
        known, fresh = self._best[kind], self._stale[kind]
        self._stale[kind] = 0
        for y in members(fresh):
            self._refresh(kind, y)
        while known:
            operator = max(known.values())
            if fresh >> operator.y & 1:
                return operator
            # A distant step may have blocked it since.
            self._refresh(kind, operator.y)
            fresh |= 1 << operator.y
        return None

    def apply(self, operator: Operator, thorough: bool = True) -> None:
        """Unless `thorough`, overlook the distant operators that this one unblocks."""
        state, fingerprints = self.state, self.space.fingerprints
        gain, _, kind, x, y, parents, others = operator
        before = state.forward.copy()
        changed = operator.apply(state)
        self.log_score += gain
        self.key = fingerprints.after_toggle(self.key, x, y, parents)
        if kind == TURN:
            self.key = fingerprints.after_toggle(self.key, y, x, others | 1 << y)
        self.reconsider(changed | state.nb[x] & state.nb[y])
        self._stale[TURN] |= union(state.pa, changed) | union(state.nb, changed)
        if self.rules:
            thorough, cut = True, changed
        else:
            cut = sum(1 << v for v in members(changed) if before[v] & ~state.forward[v])
        if thorough and cut:
            for other, obstacles in enumerate(self._obstacles):
                self._stale[other] |= sum(1 << v for v, path in obstacles.items() if path & cut)

    def reconsider(self, vertices: int) -> None:
        self._stale = [stale | vertices for stale in self._stale]

    def permits(self, operator: Operator) -> bool:
        if self.rules is None:
            return True
        trial = self.state.copy()
        return self.rules.allow(trial.pa, trial.nb, operator.apply(trial))

    def _refresh(self, kind: int, y: int) -> None:
        self._obstacles[kind].pop(y, None)
        best = None
        for parents in tried_parent_sets(self.state, y):
            floor = best.gain if best else self.gains.least
            for operator in self._candidates(kind, y, parents, floor):
                if best and operator < best:
                    break
                if self.permits(operator):
                    best = operator
                    break
                self._obstructed(kind, y, self.everything)
            if self._unspent > self._allowance:
                self.spend()
        if best:
            self._best[kind][y] = best
        else:
            self._best[kind].pop(y, None)

    def _candidates(self, kind: int, y: int, parents: int, floor: float) -> Iterator[Operator]:
        """The valid operators that gain at least `floor`, best first."""
        state, rank, rules = self.state, self.rank, self.rules
        gains, improving = self.gains.toggles(y, parents)
        free = ~self.barred.get(y, 0)
        if rules and kind != DELETE:
            free &= rules.may[y] if parents.bit_count() < rules.max_parents else 0
        tie = rank[y] * len(rank)
        if kind == TURN:
            found = []
            for x, others in turns(state, y, parents):
                self._unspent += 1
                gain = gains.item(x) + self.gains.toggles(x, others | 1 << y).gains.item(y)
                if gain >= floor and free >> x & 1:
                    found.append(Operator(gain, tie + rank[x], TURN, x, y, parents, others))
            for operator in sorted(found, reverse=True):
                if obstacle := turn_obstacle(state, operator.x, y, parents):
                    self._obstructed(kind, y, obstacle)
                else:
                    yield operator
            return
        if kind == DELETE:
            self._unspent += parents.bit_count()
            xs = improving & free & parents
        else:
            self._unspent += len(rank) - 1 - state.adj[y].bit_count()
            xs = improving & free & ~state.adj[y]
            if xs and xs & (below := state.below(y, parents)):
                self._obstructed(kind, y, below)
                xs &= ~below
        while xs:
            gain, _, x = max([(gains.item(x), rank[x], x) for x in members(xs)])
            if gain < floor:
                return
            yield Operator(gain, tie + rank[x], kind, x, y, parents)
            xs ^= 1 << x

    def _obstructed(self, kind: int, y: int, vertices: int) -> None:
        self._obstacles[kind][y] = self._obstacles[kind].get(y, 0) | vertices

    def _ranks(self) -> list[int]:
        """An order of the variables, for breaking ties, that comes from the data and not from its columns."""
        marginals, keys = self.gains.marginals, []
        for v, name in enumerate(self.space.names):
            pairs = marginals.around(1 << v)
            keys.append((marginals.around(0).item(v), math.fsum(pairs.tolist()), name))
            self.ledger.spend()
        place = {key: k for k, key in enumerate(sorted(keys))}
        return [place[key] for key in keys]
