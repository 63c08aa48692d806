"""GES's operators at a vertex: Insert and Delete (Chickering, 2002), Turn (Hauser and Bühlmann, 2012)."""

from collections.abc import Callable
from typing import NamedTuple

from egviz.bits import members, reach
from egviz.searches.essential.editable import Editable
from egviz.searches.essential.gains import Toggles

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


def insertions(state: Editable, y: int, families: list[Toggles], free: int) -> tuple[list[Candidate], int]:
    """The insertions from `free` that gain, and vertices that hold the paths by which others are blocked."""
    found, obstacle = [], 0
    free &= ~state.adj[y]
    for parents, gains, improving in families:
        if xs := improving & free:
            below = state.below(y, parents)
            if xs & below:
                obstacle |= below
                xs &= ~below
            if xs:
                found += [(gains.item(x), x, parents, 0) for x in members(xs)]
    return found, obstacle


def deletions(families: list[Toggles], free: int) -> list[Candidate]:
    """The deletions that gain. None can be blocked."""
    found = []
    for parents, gains, improving in families:
        if xs := improving & free & parents:
            found += [(gains.item(x), x, parents, 0) for x in members(xs)]
    return found


def turns(
    state: Editable,
    y: int,
    families: list[Toggles],
    free: int,
    toggles: Callable[[int, int], Toggles],
    least: float,
) -> list[Candidate]:
    """The turns of y → x that gain more than `least`, whether or not they are blocked."""
    pa, nb, found = state.pa, state.nb, []
    for x in members(state.forward[y] & free):
        line, known, loss = nb[y] >> x & 1, -1, 0.0
        # Turning a line leaves the class only if it makes an immorality with a parent of y.
        needed = nb[y] & ~nb[x] & ~(1 << x)
        for parents, gains, _ in families:
            if line and (parents >> x & 1 or not parents & needed):
                continue
            others = pa[x] | parents & nb[x] if line else pa[x] ^ 1 << y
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
    below = reach(forward, forward[y] & within & ~(1 << x), within)
    return below | 1 << y if below >> x & 1 else 0
