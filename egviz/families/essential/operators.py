"""A class that a search edits in place, and GES's operators on it: Insert, Delete and Turn."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from egviz.bits import connected_parts, listed, lowest, reach, union
from egviz.families.essential.gains import ParentGains
from egviz.graphs.chordal import perfect_order
from egviz.graphs.mixed import MixedGraph


def some_dag(graph: MixedGraph) -> list[int]:
    """The parents in one DAG of an essential graph's class."""
    parents = list(graph.pa)
    for v, earlier in perfect_order(graph.nb, union(graph.nb, graph.everything)):
        parents[v] |= earlier
    return parents


def parent_sets(pa: Sequence[int], nb: Sequence[int], y: int, most: int) -> list[int]:
    """The parents of y in the DAGs of the class, at most `most`: pa(y) and a complete set of neighbours."""
    sets = [pa[y]]
    for v in listed(nb[y]):
        # Those that lie among v's neighbours can take v too.
        outside = nb[y] & ~nb[v]
        for parents in sets.copy():
            if not parents & outside:
                sets.append(parents | 1 << v)
        if len(sets) >= most:
            return sets[:most]
    return sets


class Editable:
    """The bit sets of a MixedGraph, with `forward` for children and line neighbours, and one DAG's `parents`.

    Every operator of GES changes one arrow of some DAG in the class. So an edit first turns to that DAG, then
    changes the arrow, and then labels arrows as compelled or reversible again, downstream of the change only.
    """

    __slots__ = ("adj", "forward", "nb", "pa", "parents")

    def __init__(
        self,
        pa: Sequence[int],
        nb: Sequence[int],
        adj: Sequence[int],
        forward: Sequence[int],
        parents: Sequence[int],
    ) -> None:
        self.pa, self.nb, self.adj = list(pa), list(nb), list(adj)
        self.forward, self.parents = list(forward), list(parents)

    @classmethod
    def of(cls, graph: MixedGraph) -> Editable:
        return cls(graph.pa, graph.nb, graph.adj, graph.forward, some_dag(graph))

    def copy(self) -> Editable:
        return Editable(self.pa, self.nb, self.adj, self.forward, self.parents)

    def graph(self, names: tuple[str, ...]) -> MixedGraph:
        return MixedGraph(names, tuple(self.pa), tuple(self.nb))

    def toggle(self, x: int, y: int, parents: int) -> int:
        """Add or remove x → y in a DAG where y has these parents. Returns the vertices that changed."""
        if self.parents[y] != parents:
            self._direct(y, parents, y)
        self.parents[y] ^= 1 << x
        self.adj[x] ^= 1 << y
        self.adj[y] ^= 1 << x
        return self._relabel(1 << x | 1 << y)

    def turn(self, x: int, y: int, parents: int) -> int:
        """Turn y → x around in a DAG where y has these parents and x has as few as it then can."""
        if self.nb[y] >> x & 1:
            self._direct(y, parents, x)
        else:
            self._direct(y, parents, y)
            self._direct(x, self.pa[x], x)
        self.parents[x] ^= 1 << y
        self.parents[y] ^= 1 << x
        return self._relabel(1 << x | 1 << y)

    def _direct(self, y: int, parents: int, early: int) -> None:
        """Give y these parents, by maximum cardinality search from them that takes `early` when it can.

        Only their ancestors in the chain component need to be directed afresh.
        """
        nb, clique = self.nb, parents & self.nb[y]
        left = frontier = clique | 1 << y | 1 << early
        while frontier:
            v = lowest(frontier)
            new = self.parents[v] & nb[v] & ~left
            left |= new
            frontier ^= new | 1 << v
        first, done = [y, *listed(clique)], 0
        while left:
            v = (
                first.pop()
                if first
                else max(listed(left), key=lambda u: 2 * (nb[u] & done).bit_count() + (u == early))
            )
            self.parents[v] = self.pa[v] | nb[v] & done
            done |= 1 << v
            left ^= 1 << v

    def _relabel(self, ends: int) -> int:
        """Chickering's (1995) rule, repeated until nothing changes, which needs no topological order."""
        pa, nb, adj, parents = self.pa, self.nb, self.adj, self.parents
        waiting = touched = ends
        for v in listed(ends):
            waiting |= adj[v] & ~parents[v]
        before: dict[int, int] = {}
        while waiting:
            y = waiting.bit_length() - 1
            waiting ^= 1 << y
            compelled = parents[y]
            for x in listed(compelled):
                if compelled & ~parents[x] == 1 << x:  # x is the last parent, and in no immorality at y
                    if not pa[x] & ~compelled:
                        compelled = pa[x]
                    break
            if compelled != pa[y]:
                before.setdefault(y, pa[y])
                pa[y] = compelled
                waiting |= adj[y] & ~parents[y]
        for y, old in before.items():
            if old != pa[y]:
                touched |= old ^ pa[y] | 1 << y
        for v in listed(touched):
            self.forward[v] = lines = adj[v] & ~pa[v]
            for u in listed(lines):
                if pa[u] >> v & 1:
                    lines ^= 1 << u
            nb[v] = lines
        return touched

    def below(self, y: int, parents: int, sought: int) -> int:
        """y and what descends from it in some DAG where it has these parents, until all `sought` are met."""
        # This is `reach` unrolled, as searches spend more time here than in any other graph routine.
        forward, seen = self.forward, parents | 1 << y
        waiting = forward[y] & ~parents
        while waiting:
            seen |= waiting
            if seen & sought == sought:
                break
            v = waiting.bit_length() - 1
            waiting = waiting ^ 1 << v | forward[v] & ~seen
        return seen ^ parents

    def descendants(self) -> list[int]:
        """For each vertex, all that a semi-directed path leads to after first following an arrow from it."""
        nb, everything = self.nb, (1 << len(self.nb)) - 1
        children = [forward & ~lines for forward, lines in zip(self.forward, nb, strict=True)]
        found, reached = [0] * len(nb), [0] * len(nb)
        parts = [(part, union(children, part)) for part in connected_parts(nb, everything)]
        left = everything
        while left:  # each pass takes the chain components whose children are done
            for part, beyond in parts:
                if not beyond & left:
                    for v in listed(part):
                        found[v] = union(reached, children[v])
                    whole = part | union(found, part)
                    for v in listed(part):
                        reached[v] = whole
                    left ^= part
            parts = [entry for entry in parts if entry[0] & left]
        return found


INSERT, DELETE, TURN = range(3)

Candidate = tuple[float, int, int, int]
"""The gain, x, parents and others of an Operator whose kind and y are known."""


class Operator(NamedTuple):
    """Add, remove or turn into x → y, in a DAG where y has `parents`. A turn leaves x with `others`."""

    gain: float
    tie_break: int
    kind: int
    x: int
    y: int
    parents: int
    others: int = 0

    def apply(self, state: Editable) -> int:
        return (state.turn if self.kind == TURN else state.toggle)(self.x, self.y, self.parents)


def insertions(
    state: Editable, y: int, families: list[ParentGains], free: int, only_best: bool
) -> tuple[list[Candidate], int]:
    """The insertions from `free` that gain, and vertices that hold the paths by which others are blocked.

    With `only_best`, an insertion is passed over if an earlier one gains more.
    """
    found, obstacle, least = [], 0, 0.0
    free &= ~state.adj[y]
    for parents, gains, improving in families:
        xs = improving & free
        if not xs or (least and max(map(gains.item, listed(xs))) < least):
            continue
        below = state.below(y, parents, xs)
        if xs & below:
            obstacle |= below
        for x in listed(xs & ~below):
            if (gain := gains.item(x)) >= least:
                found.append((gain, x, parents, 0))
                least = gain * only_best
    return found, obstacle


def insertion_bound(state: Editable, y: int, families: list[ParentGains], free: int) -> float:
    """The most that an insertion from `free` gains if no path blocks it, or 0."""
    bound = 0.0
    free &= ~state.adj[y]
    for _, gains, improving in families:
        if xs := improving & free:
            bound = max(bound, *map(gains.item, listed(xs)))
    return bound


def deletions(families: list[ParentGains], free: int) -> list[Candidate]:
    """The deletions that gain. None can be blocked."""
    found = []
    for parents, gains, improving in families:
        if xs := improving & free & parents:
            found += [(gains.item(x), x, parents, 0) for x in listed(xs)]
    return found


def turns(
    state: Editable,
    y: int,
    families: list[ParentGains],
    free: int,
    toggles: Callable[[int, int], ParentGains],
    least: float,
) -> list[Candidate]:
    """The turns of y → x that gain more than `least`, whether or not they are blocked."""
    pa, nb, found = state.pa, state.nb, []
    lines = nb[y]
    for x in listed(state.forward[y] & ~lines & free):
        loss = toggles(x, pa[x]).gains.item(y)
        for parents, gains, _ in families:
            if (gain := gains.item(x) + loss) > least:
                found.append((gain, x, parents, pa[x] ^ 1 << y))
    for x in listed(lines & free):
        # Turning a line leaves the class only if it makes an immorality with a parent of y.
        needed, known, loss = lines & ~nb[x] & ~(1 << x), -1, 0.0
        for parents, gains, _ in families if needed else ():
            if parents & needed and not parents >> x & 1:
                others = pa[x] | parents & nb[x]
                if others != known:
                    known, loss = others, toggles(x, others | 1 << y).gains.item(y)
                if (gain := gains.item(x) + loss) > least:
                    found.append((gain, x, parents, others))
    return found


def turn_obstacle(state: Editable, x: int, y: int, parents: int) -> int:
    """0 if turning y → x closes no cycle; otherwise vertices that hold a second path from y to x."""
    nb, forward = state.nb, state.forward
    if nb[y] >> x & 1:
        # Another neighbour of both must follow y. It precedes x if it also leads to a parent that x lacks.
        linked = reach(nb, parents & nb[y] & ~nb[x], nb[y] & ~(parents & nb[x]))
        return linked | 1 << y if linked >> x & 1 else 0
    within = ~(parents | nb[x] | 1 << y)
    seen = waiting = forward[y] & within & ~(1 << x)
    while waiting:
        if seen & state.pa[x]:
            return seen | 1 << x | 1 << y
        v = waiting.bit_length() - 1
        new = forward[v] & within & ~seen
        seen |= new
        waiting ^= new | 1 << v
    return 0
