"""An equivalence class: its chain components and cliques, and counting, listing and drawing its DAGs.

Each chain component is directed on its own. Counting and sampling use Clique-Picking (Wienöbst, Bannach
and Liśkiewicz, 2021), which takes polynomial time.
"""

import random
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import factorial, prod

from egviz.bits import connected_parts, lowest, mask_of, members, union
from egviz.graphs.chordal import perfect_cliques
from egviz.graphs.components import component_masks, ordered_components
from egviz.graphs.conditions import require_essential
from egviz.graphs.mixed import MixedGraph


def class_size(graph: MixedGraph) -> int:
    """How many DAGs an essential `graph` stands for, exactly.

    >>> egviz.class_size(egviz.parse_graph("a -- b -- c"))
    3
    """
    require_essential(graph)
    return prod(map(_CliquePicker(graph.nb).count, component_masks(graph)))


def sample_members(graph: MixedGraph, count: int, seed: int = 0) -> list[MixedGraph]:
    """`count` independent uniform draws from the DAGs of an essential `graph`, fixed by the `seed`.

    >>> [str(dag) for dag in egviz.sample_members(egviz.parse_graph("a -- b"), 3)]
    ['a -> b', 'a -> b', 'a -> b']
    """
    require_essential(graph)
    picker, rng, parts = _CliquePicker(graph.nb), random.Random(seed), component_masks(graph)
    return [_directed(graph, [v for tau in parts for v in picker.order(tau, rng)]) for _ in range(count)]


def class_members(graph: MixedGraph) -> Iterator[MixedGraph]:
    """Every DAG that an essential `graph` stands for, one at a time.

    >>> [str(dag) for dag in egviz.class_members(egviz.parse_graph("a -- b"))]
    ['a -> b', 'b -> a']
    """
    require_essential(graph)
    stack: list[tuple[list[int], list[int]]] = [([], component_masks(graph))]
    while stack:
        order, parts = stack.pop()
        if not parts:
            yield _directed(graph, order)
            continue
        # A connected chordal graph directed without immoralities has exactly one source.
        for source in reversed(list(members(parts[0]))):
            stack.append(([*order, source], _undirected_after(graph.nb, parts[0], 1 << source) + parts[1:]))


def _directed(graph: MixedGraph, order: Sequence[int]) -> MixedGraph:
    parents, earlier = list(graph.pa), 0
    for v in order:
        parents[v] |= graph.nb[v] & earlier
        earlier |= 1 << v
    return MixedGraph(graph.nodes, tuple(parents), (0,) * len(parents))


def _undirected_after(nb: Sequence[int], tau: int, clique: int) -> list[int]:
    """The parts of τ that stay undirected once `clique` comes first, by lexicographic search."""
    queue, placed = [block for block in (clique, tau ^ clique) if block], clique
    parts: list[int] = []
    while queue:
        if not queue[0] & placed:
            parts += connected_parts(nb, queue[0])
            placed |= queue[0]
        v = lowest(queue[0])
        queue[0] ^= 1 << v
        queue = [half for block in queue for half in (block & nb[v], block & ~nb[v]) if half]
    return parts


@dataclass(frozen=True)
class _Pick:
    """The orientations that start with `clique`, but with none of the `forbidden` prefixes."""

    clique: int
    forbidden: list[int]
    rest: list[int]
    count: int


class _CliquePicker:
    def __init__(self, nb: Sequence[int]) -> None:
        self._nb = nb
        self._picks: dict[int, list[_Pick]] = {}

    def count(self, tau: int) -> int:
        return sum(pick.count for pick in self._picks_of(tau))

    def order(self, tau: int, rng: random.Random) -> list[int]:
        picks, draw = self._picks_of(tau), rng.randrange(self.count(tau))
        pick = picks[bisect(list(accumulate(p.count for p in picks)), draw)]
        order = list(members(pick.clique))
        rng.shuffle(order)
        while any(mask_of(order[: prefix.bit_count()]) == prefix for prefix in pick.forbidden):
            rng.shuffle(order)
        return order + [v for part in pick.rest for v in self.order(part, rng)]

    def _picks_of(self, tau: int) -> list[_Pick]:
        if tau not in self._picks:
            picks: list[_Pick] = []
            for clique, separator in perfect_cliques(self._nb, tau):
                # The separators on the clique tree's path from the root that lie inside this clique.
                above = next((p.forbidden for p in picks if not separator & ~p.clique), [])
                inside = {prefix for prefix in (*above, separator) if prefix and not prefix & ~clique}
                forbidden = sorted(inside, key=int.bit_count)
                rest = _undirected_after(self._nb, tau, clique)
                orders = _orders_avoiding([s.bit_count() for s in (*forbidden, clique)])
                picks.append(_Pick(clique, forbidden, rest, orders * prod(map(self.count, rest))))
            self._picks[tau] = picks
        return self._picks[tau]


def _orders_avoiding(sizes: list[int]) -> int:
    """For nested sets of these sizes: the orders of the last that start with none of the others."""
    counts: list[int] = []
    for size in sizes:
        counts.append(
            factorial(size) - sum(factorial(size - s) * c for s, c in zip(sizes, counts, strict=False))
        )
    return counts[-1]


@dataclass(frozen=True)
class ChainComponent:
    """The `nodes` of a chain component τ, and its `parents`.

    :param cliques, separators: In a perfect order. `separators[i]` belongs to `cliques[i + 1]`.

    >>> egviz.chain_components(egviz.parse_graph("a -- b -- c"))[0].separators
    (('b',),)
    """

    nodes: tuple[str, ...]
    parents: tuple[str, ...]
    cliques: tuple[tuple[str, ...], ...]
    separators: tuple[tuple[str, ...], ...]


def chain_components(graph: MixedGraph) -> list[ChainComponent]:
    """The chain components of an essential `graph`, parents first.

    >>> [tau.nodes for tau in egviz.chain_components(egviz.FIGURE_1["G1"])]
    [('a', 'b', 'c'), ('d',), ('e',)]
    """
    require_essential(graph)
    found = []
    for tau in ordered_components(graph) or ():
        cliques, separators = zip(*perfect_cliques(graph.nb, tau), strict=True)
        found.append(
            ChainComponent(
                graph.names(tau),
                graph.names(union(graph.pa, tau)),
                tuple(map(graph.names, cliques)),
                tuple(map(graph.names, separators[1:])),
            )
        )
    return found
