"""Greedy equivalence search (Chickering, 2002), with Hauser and Bühlmann's (2012) turning phase."""

from __future__ import annotations

import copy

import numpy as np

from egviz.bits import listed, mask_of
from egviz.errors import listing
from egviz.families.essential.gains import ParentGains
from egviz.families.essential.operators import (
    DELETE,
    INSERT,
    TURN,
    Editable,
    Operator,
    deletions,
    insertion_bound,
    insertions,
    parent_sets,
    turn_obstacle,
    turns,
)
from egviz.families.essential.space import EssentialSpace
from egviz.graphs.mixed import MixedGraph
from egviz.searches.run import Run

# A vertex in a clique of k has 2^(k - 1) parent sets.
MAX_PARENT_SETS = 1024
# BDeu gives a variable that its parents determine a little for almost any further parent. With many such
# variables a climb would go on for hours, so the insertions that gain less than this are limited in number.
WEAK_GAIN = 1.0


class Climber:
    """A class with its log score, and for each kind of operator the best known one at each vertex."""

    def __init__(
        self, space: EssentialSpace, run: Run[MixedGraph], start: MixedGraph, weak_insertions: int
    ) -> None:
        self.space, self.run, self.gains, self.rules = space, run, space.gains, space.rules
        self.state = Editable.of(start)
        self.log_score = self.gains.of_dag(self.state.parents)
        self.key = space.fingerprints.of_dag(self.state.parents)
        self.everything = start.everything
        self.weak_insertions = weak_insertions
        """How many more weak insertions may be made."""
        self.notes: set[str] = set()
        """The limits that it met. Its copies share them."""
        self.barred: dict[int, int] = {}
        """For a vertex y, the x for which no operator on x → y is tried for now."""
        self._best: list[dict[int, Operator]] = [{}, {}, {}]
        self._stale = [self.everything] * 3
        # For a vertex where a path blocked a better operator: a set of vertices that holds the path.
        self._obstacles = [[0] * len(start.nodes) for _ in range(3)]
        self._families: list[list[ParentGains]] = [[]] * len(start.nodes)
        self._unspent = 0
        self._working, self._toggles_cost = 0.0, 2 * len(start.nodes) * self.gains.marginals.subset_cost
        self.record()
        run.spend(1)
        self.rank = self.gains.ranks(run.spend)

    def fork(self) -> Climber:
        """An independent copy."""
        twin = copy.copy(self)
        twin.state, twin._stale, twin._families = self.state.copy(), self._stale.copy(), self._families.copy()
        twin._best = [best.copy() for best in self._best]
        twin._obstacles = [obstacles.copy() for obstacles in self._obstacles]
        return twin

    def record(self) -> MixedGraph:
        """Enter the current graph in the run."""
        graph, key = self.state.graph(self.space.names), self.key
        if self.log_score > self.run.threshold:
            self.run.keep_batch(np.array([self.log_score]), lambda _: key, lambda _: graph)
        return graph

    def spend(self) -> None:
        models, self._unspent, self._working = self._unspent, 0, 0.0
        self.run.spend(int(min(models, self.run.remaining)))

    def best(self, kind: int) -> Operator | None:
        """The operator of this kind that gains most, if any gains."""
        known, stale = self._best[kind], self._stale[kind]
        self._stale[kind], fresh = 0, 0 if kind == INSERT else stale
        for y in listed(stale):
            if kind == INSERT:
                self._bound_insertions(y)
            else:
                self._refresh(kind, y)
        while known:
            operator = max(known.values())
            if kind == INSERT and operator.gain < WEAK_GAIN and self.weak_insertions <= 0:
                break
            if fresh >> operator.y & 1:
                return operator
            # It is only a bound, or a distant step may have blocked it since.
            self._refresh(kind, operator.y)
            fresh |= 1 << operator.y
        return None

    def apply(self, operator: Operator, thorough: bool = True) -> None:
        """Unless `thorough`, overlook the distant operators that this one unblocks."""
        state, fingerprints = self.state, self.space.fingerprints
        gain, _, kind, x, y, parents, others = operator
        old_pa, old_nb, old_forward = state.pa.copy(), state.nb.copy(), state.forward.copy()
        changed = operator.apply(state)
        self.log_score += gain
        self.weak_insertions -= kind == INSERT and 0 < gain < WEAK_GAIN
        self.key = fingerprints.after_toggle(self.key, x, y, parents)
        if kind == TURN:
            self.key = fingerprints.after_toggle(self.key, y, x, others | 1 << y)
        # Where the edge joins two of a vertex's line neighbours, it changes that vertex's parent sets.
        between = state.nb[x] & state.nb[y]
        changed |= between
        stale = self._stale
        stale[INSERT] |= changed
        stale[TURN] |= changed
        cut = changed if self.rules else 0
        for v in listed(changed):
            if old_pa[v] != state.pa[v]:
                stale[TURN] |= state.pa[v]
            if old_pa[v] != state.pa[v] or old_nb[v] != state.nb[v] or between >> v & 1 or self.rules:
                self._families[v] = []
                stale[DELETE] |= 1 << v
            if old_forward[v] & ~state.forward[v]:
                cut |= 1 << v
        if thorough and cut:
            for other, obstacles in enumerate(self._obstacles):
                self._stale[other] |= mask_of(v for v, path in enumerate(obstacles) if path & cut)

    def force_removal(self, a: int, b: int) -> None:
        """Remove the edge between a and b whatever it costs, if the knowledge permits. A line is a → b."""
        x, y = (b, a) if self.state.pa[a] >> b & 1 else (a, b)
        self._force(DELETE, x, y, self.state.pa[y] | 1 << x)

    def force_arrow(self, x: int, y: int) -> None:
        """Add x → y whatever it costs, if that makes no cycle and the knowledge permits."""
        state = self.state
        if not (state.adj[y] | state.below(y, state.pa[y], 1 << x)) >> x & 1:
            self._force(INSERT, x, y, state.pa[y])

    def _force(self, kind: int, x: int, y: int, parents: int) -> None:
        gain = self.gains.of_statement(x, y, parents & ~(1 << x))
        operator = Operator(gain if kind == INSERT else -gain, 0, kind, x, y, parents)
        if self.permits(operator):
            self.apply(operator, thorough=False)

    def in_order(self, vertices: int) -> list[int]:
        return sorted(listed(vertices), key=self.rank.__getitem__)

    def reconsider(self, vertices: int) -> None:
        self._stale = [stale | vertices for stale in self._stale]

    def permits(self, operator: Operator) -> bool:
        if self.rules is None:
            return True
        self._pace(1e-3)
        trial = self.state.copy()
        return self.rules.allow(trial.pa, trial.nb, operator.apply(trial))

    def _bound_insertions(self, y: int) -> None:
        """Looking for blocking paths is slow, so it waits until this bound beats every other operator."""
        families = self._families[y] or self._score_families(y)
        self._obstacles[INSERT][y] = 0
        if bound := insertion_bound(self.state, y, families, ~self.barred.get(y, 0)):
            self._best[INSERT][y] = Operator(bound, len(self.rank) ** 2, INSERT, y, y, 0)
        else:
            self._best[INSERT].pop(y, None)

    def _refresh(self, kind: int, y: int) -> None:
        state, families = self.state, self._families[y] or self._score_families(y)
        free, obstacle = ~self.barred.get(y, 0), 0
        if self.rules and kind != DELETE:
            free &= self.rules.may[y]
            families = [family for family in families if family.parents.bit_count() < self.rules.max_parents]
        if kind == DELETE:
            found = deletions(families, free)
        elif kind == TURN:
            found = turns(state, y, families, free, self._toggles, self.gains.least)
        else:
            found, obstacle = insertions(state, y, families, free, only_best=not self.rules)
        self._best[kind].pop(y, None)
        rank = self.rank
        if len(found) > 1:
            found.sort(key=lambda candidate: (candidate[0], rank[candidate[1]]), reverse=True)
        for gain, x, parents, others in found:
            if kind == TURN and (path := turn_obstacle(state, x, y, parents)):
                obstacle |= path
                continue
            operator = Operator(gain, rank[y] * len(rank) + rank[x], kind, x, y, parents, others)
            if self.permits(operator):
                self._best[kind][y] = operator
                break
            obstacle = self.everything
        self._obstacles[kind][y] = obstacle

    def _score_families(self, y: int) -> list[ParentGains]:
        pa, nb = self.state.pa, self.state.nb
        if nb[y]:
            if len(sets := parent_sets(pa, nb, y, MAX_PARENT_SETS + 1)) > MAX_PARENT_SETS:
                self.notes.add(
                    f"GES tried only {MAX_PARENT_SETS:,} of a variable's sets of parents, as its clique is "
                    "very large, so it may have missed a step. A cap on parents avoids that."
                )
            families = [self._toggles(y, parents) for parents in sets[:MAX_PARENT_SETS]]
        else:
            families = [self._toggles(y, pa[y])]
        self._families[y] = families
        self._unspent += len(families) * (len(pa) - 1)
        return families

    def _toggles(self, y: int, parents: int) -> ParentGains:
        found = self.gains.known.get((y, parents))
        if found is None:
            self._pace(self._toggles_cost)
            found = self.gains.toggles(y, parents)
        return found

    def _pace(self, seconds: float) -> None:
        """Let the run report or stop the search after about a tenth of a second's work."""
        self._working += seconds
        if self._working > 0.1:
            self.spend()


PHASES = {INSERT: "forward", DELETE: "backward", TURN: "turning"}


def ges(climber: Climber, path: list[MixedGraph]) -> Climber:
    """Take the best step of each phase while one gains, and repeat the phases until none does.

    Each graph on the way is added to `path` at once, so a search that is stopped has the path so far.
    """
    steps = -1
    while len(path) > steps:
        steps = len(path)
        for kind, phase in PHASES.items():
            climber.run.stage = f"GES, {phase} phase"
            while operator := climber.best(kind):
                climber.spend()
                climber.apply(operator)
                path.append(climber.record())
    climber.spend()
    return climber


def step_label(before: MixedGraph, after: MixedGraph) -> str:
    """The step of GES from the graph `before` to the one `after`, in words.

    >>> egviz.step_label(*egviz.search("czech", "ges").path[:2])
    'Forward: add B – C'
    """
    added = [edge for edge in after.edges if not before.edge(edge.a, edge.b)]
    removed = [edge for edge in before.edges if not after.edge(edge.a, edge.b)]
    if added or removed:
        return f"Forward: add {added[0]}" if added else f"Backward: remove {removed[0]}"
    redirected = [edge for edge in after.edges if before.edge(edge.a, edge.b) != edge]
    return f"Turning: now {listing(map(str, redirected), 3)}"
