"""GES's operators at a vertex: Insert and Delete (Chickering, 2002), Turn (Hauser and Bühlmann, 2012)."""

from collections.abc import Callable
from typing import NamedTuple

from egviz.bits import listed, reach
from egviz.families.essential.editable import Editable
from egviz.families.essential.gains import ParentGains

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
