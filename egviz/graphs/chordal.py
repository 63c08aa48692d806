"""Chordal graphs: recognising one, listing its cliques, and making one by elimination."""

from collections.abc import Iterator, Sequence

from egviz.bits import connected_parts, lowest, members, shortest_path, union


def perfect_order(nb: Sequence[int], within: int) -> Iterator[tuple[int, int]]:
    """Maximum cardinality search: each vertex with its earlier neighbours.

    The graph is chordal iff every set of earlier neighbours is complete (Tarjan and Yannakakis, 1984).
    """
    earlier = 0
    by_count = [within]  # by_count[k]: the unnumbered vertices with k numbered neighbours
    while earlier != within:
        while not by_count[-1]:
            by_count.pop()
        v = lowest(by_count[-1])
        yield v, nb[v] & earlier
        earlier |= 1 << v
        by_count[-1] ^= 1 << v
        by_count.append(0)
        for k in reversed(range(len(by_count) - 1)):
            by_count[k + 1] |= by_count[k] & nb[v]
            by_count[k] &= ~nb[v]


def is_chordal(nb: Sequence[int], within: int) -> bool:
    order: list[int] = []
    for v, earlier in perfect_order(nb, within):
        # The latest of them has passed this check, so only its links to the rest are in doubt.
        latest = next((u for u in reversed(order) if earlier >> u & 1), None) if earlier else None
        if latest is not None and earlier & ~nb[latest] != 1 << latest:
            return False
        order.append(v)
    return True


def perfect_cliques(nb: Sequence[int], within: int) -> list[tuple[int, int]]:
    """The cliques of a chordal graph in a perfect order, each with its separator (empty for the first)."""
    cliques: list[tuple[int, int]] = []
    for v, earlier in perfect_order(nb, within):
        if cliques and earlier == cliques[-1][0]:
            cliques[-1] = (earlier | 1 << v, cliques[-1][1])
        else:
            cliques.append((earlier | 1 << v, earlier))
    return cliques


def chordless_cycle(nb: Sequence[int], within: int) -> list[int] | None:
    """A cycle of four or more vertices with no chord, or None if the graph is chordal."""
    if is_chordal(nb, within):
        return None
    for v in members(within):
        # Such a cycle leaves v's neighbourhood and comes back at a vertex not adjacent to where it left.
        for outside in connected_parts(nb, within & ~nb[v] & ~(1 << v)):
            gates = union(nb, outside) & nb[v] & within
            for a in members(gates):
                if apart := gates & ~nb[a] & ~(1 << a):
                    b = lowest(apart)
                    return [v, *(shortest_path(nb, a, b, outside | 1 << b) or ())]
    raise AssertionError("a graph that is not chordal has a chordless cycle")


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
