"""Sets of vertices as integers: bit v is set when vertex v belongs."""

from collections.abc import Iterable, Iterator, Sequence

from egviz.cache import BoundedCache


def members(mask: int) -> Iterator[int]:
    """The vertices of a set, in increasing order."""
    while mask:
        low = mask & -mask
        yield low.bit_length() - 1
        mask ^= low


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def mask_of(vertices: Iterable[int]) -> int:
    mask = 0
    for v in vertices:
        mask |= 1 << v
    return mask


def union(sets: Sequence[int], mask: int) -> int:
    """The union of `sets[v]` over the vertices v of `mask`."""
    total = 0
    while mask:
        low = mask & -mask
        total |= sets[low.bit_length() - 1]
        mask ^= low
    return total


def reach(successors: Sequence[int], start: int, within: int = -1) -> int:
    """`start` and all that it leads to without leaving `within`."""
    seen = frontier = start
    while frontier:
        frontier = union(successors, frontier) & within & ~seen
        seen |= frontier
    return seen


def connected_parts(neighbours: Sequence[int], mask: int) -> Iterator[int]:
    """The connected components of the undirected graph induced on `mask`."""
    while mask:
        part = reach(neighbours, mask & -mask, mask)
        yield part
        mask ^= part


def shortest_path(successors: Sequence[int], start: int, end: int, within: int = -1) -> list[int] | None:
    """A shortest path from vertex `start` to vertex `end` inside `within`, if there is one."""
    layers, seen = [1 << start], 1 << start
    while not seen >> end & 1:
        layer = union(successors, layers[-1]) & within & ~seen
        if not layer:
            return None
        layers.append(layer)
        seen |= layer
    path = [end]
    for layer in reversed(layers[:-1]):
        path.append(next(v for v in members(layer) if successors[v] >> path[-1] & 1))
    return path[::-1]


def is_clique(adjacent: Sequence[int], mask: int) -> bool:
    return all(mask & ~adjacent[v] == 1 << v for v in members(mask))


def transpose(sets: Sequence[int]) -> list[int]:
    """Children from parents, or parents from children."""
    flipped = [0] * len(sets)
    for v, mask in enumerate(sets):
        for u in members(mask):
            flipped[u] |= 1 << v
    return flipped


listed = BoundedCache[int, tuple[int, ...]](200_000, lambda mask: tuple(members(mask)), len).__getitem__
"""`members` as a tuple. Searches walk over the same few sets, and one seen before costs no Python call."""
