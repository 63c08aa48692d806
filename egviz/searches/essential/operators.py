"""The best Insert, Delete (Chickering, 2002) or Turn (Hauser and Bühlmann, 2012) at one vertex."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from egviz.bits import members, reach
from egviz.searches.essential.editable import Editable, parent_sets

INSERT, DELETE, TURN = range(3)
# A vertex in a clique of k has 2^(k - 1) parent sets.
MAX_PARENT_SETS = 1024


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


def tried_parent_sets(state: Editable, y: int) -> Iterator[int]:
    return islice(parent_sets(state.pa, state.nb, y), MAX_PARENT_SETS)


def turns(state: Editable, y: int, parents: int) -> Iterator[tuple[int, int]]:
    """Each child x of y, with its other parents, whose arrow leaves the class when it is turned around."""
    pa, nb = state.pa, state.nb
    for x in members(state.forward[y] & ~parents):
        if not nb[y] >> x & 1:
            yield x, pa[x] ^ 1 << y
        elif parents & nb[y] & ~nb[x]:
            yield x, pa[x] | parents & nb[x]


def turn_obstacle(state: Editable, x: int, y: int, parents: int) -> int:
    """0 if turning y → x closes no cycle; otherwise vertices that hold a second path from y to x."""
    nb, forward = state.nb, state.forward
    if nb[y] >> x & 1:
        # Another neighbour of both must follow y. It precedes x if it also leads to a parent that x lacks.
        linked = reach(nb, parents & nb[y] & ~nb[x], nb[y] & ~(parents & nb[x]))
        return linked | 1 << y if linked >> x & 1 else 0
    within = ~(parents | nb[x] | 1 << y)
    below = reach(forward, forward[y] & within & ~(1 << x), within)
    return below | 1 << y if below >> x & 1 else 0
