"""Making an undirected graph chordal by eliminating its vertices one at a time."""

from collections.abc import Sequence

from egviz.bits import members


def eliminate(nb: Sequence[int], avoided: Sequence[int] | None = None) -> tuple[list[int], tuple[int, ...]]:
    """The order, and the chordal graph that results from joining each vertex's remaining neighbours.

    The next vertex is the one that adds the fewest `avoided` edges, and then the fewest edges.

    >>> eliminate([0b1010, 0b0101, 0b1010, 0b0101])
    ([0, 1, 2, 3], (10, 13, 10, 7))
    """
    filled, left, order = list(nb), (1 << len(nb)) - 1, []

    def cost(v: int) -> tuple[int, int]:
        around = filled[v] & left
        added = {u: around & ~filled[u] & ~(1 << u) for u in members(around)}
        barred = sum((new & avoided[u]).bit_count() for u, new in added.items()) if avoided else 0
        return barred, sum(map(int.bit_count, added.values()))

    while left:
        order.append(v := min(members(left), key=cost))
        left ^= 1 << v
        for u in members(filled[v] & left):
            filled[u] |= filled[v] & left & ~(1 << u)
    return order, tuple(filled)
