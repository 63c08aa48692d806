"""An equivalence class: its chain components and cliques, and counting, listing and drawing its DAGs.

Each chain component is directed on its own. Counting and sampling use Clique-Picking (Wienöbst, Bannach
and Liśkiewicz, 2021), which takes polynomial time.
"""

import random
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate
from math import factorial, prod
from typing import NamedTuple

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
    return prod(_CliquePicker(graph.nb, tau).count for tau in component_masks(graph))


def sample_members(graph: MixedGraph, count: int, seed: int = 0) -> list[MixedGraph]:
    """`count` independent uniform draws from the DAGs of an essential `graph`, fixed by the `seed`.

    >>> [str(dag) for dag in egviz.sample_members(egviz.parse_graph("a -- b"), 3)]
    ['a -> b', 'a -> b', 'a -> b']
    """
    require_essential(graph)
    pickers, rng = [_CliquePicker(graph.nb, tau) for tau in component_masks(graph)], random.Random(seed)
    return [_directed(graph, [v for picker in pickers for v in picker.order(rng)]) for _ in range(count)]


def class_members(graph: MixedGraph) -> Iterator[MixedGraph]:
    """Every DAG that an essential `graph` stands for, one at a time.

    >>> [str(dag) for dag in egviz.class_members(egviz.parse_graph("a -- b"))]
    ['a -> b', 'b -> a']
    """
    require_essential(graph)
    # Each entry has the order so far, the parts left to direct, and the first part's untried sources.
    parts = [tau for tau in component_masks(graph) if tau & tau - 1]
    stack = [(list[int](), parts, parts[0] if parts else 0)]
    while stack:
        order, parts, sources = stack.pop()
        if not parts:
            yield _directed(graph, order)
            continue
        # A connected chordal graph directed without immoralities has exactly one source.
        source = sources & -sources
        if sources != source:
            stack.append((order, parts, sources ^ source))
        parts = _undirected_after(graph.nb, parts[0], source) + parts[1:]
        stack.append(([*order, lowest(source)], parts, parts[0] if parts else 0))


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


class _Part(NamedTuple):
    """What stays undirected of some connected `cliques` of the tree, once the vertices `first` are placed."""

    cliques: int
    first: int


class _CliquePicker:
    """The orientations of one chain component, counted on its clique tree.

    Let a clique come first, and follow a link of the tree away from it. The cliques that are then reached
    by larger separators only stay undirected together. That part depends on the link alone, so there are
    at most two parts for each clique, and none has to be searched for.
    """

    def __init__(self, nb: Sequence[int], tau: int) -> None:
        self._cliques, self._separators = zip(*perfect_cliques(nb, tau), strict=True)
        # Link k leads down to clique k, and link -k back up from it.
        self._above, self._links = [0], [list[int]() for _ in self._cliques]
        for k, separator in enumerate(self._separators[1:], 1):
            self._above.append(next(j for j, clique in enumerate(self._cliques) if not separator & ~clique))
            self._links[self._above[k]].append(k)
            self._links[k].append(-k)
        self._beyond = {link: self._explored(link) for links in self._links for link in links}
        self._whole = _Part((1 << len(self._cliques)) - 1, 0)
        self._counts: dict[_Part, int] = {}
        self._orders = cache(self._orders_avoiding)
        for part in sorted({part for part, _ in self._beyond.values()}, key=lambda p: -p.first.bit_count()):
            self._counts[part] = sum(self._picks(part)[2])
        self._picks_of = cache(self._picks)
        self.count = sum(self._picks_of(self._whole)[2])

    def _explored(self, link: int) -> tuple[_Part, list[int]]:
        """The part that a link leads to, and the links that lead on from that."""
        first, found, exits, waiting = self._separators[abs(link)], 0, list[int](), [link]
        for entry in waiting:
            found |= 1 << (k := entry if entry > 0 else self._above[-entry])
            for onward in self._links[k]:
                if onward != -entry:
                    separator = self._separators[abs(onward)]
                    larger = separator & first == first and separator != first
                    (waiting if larger else exits).append(onward)
        return _Part(found, first), exits

    def _picks(self, part: _Part) -> tuple[list[int], list[tuple[int, ...]], list[int]]:
        """Each clique, the separators that must not start it, and the orientations that it starts."""
        inside, placed = list(members(part.cliques)), part.first.bit_count()
        ways: dict[int, int] = {}
        for link in (*inside[:0:-1], *(-k for k in inside[1:])):
            beyond, exits = self._beyond[link]
            ways[link] = prod(filter(None, map(ways.get, exits)), start=self._counts[beyond])
        forbidden: dict[int, tuple[int, ...]] = {inside[0]: ()}
        for k in inside[1:]:
            # The separators on the way from the root that lie inside a clique are nested.
            separator, kept = self._separators[k], forbidden[self._above[k]]
            while kept and (kept[-1] & separator != kept[-1] or kept[-1] == separator):
                kept = kept[:-1]
            forbidden[k] = (*kept, separator)
        counts = [
            prod(
                filter(None, map(ways.get, self._links[k])),
                start=self._orders(tuple(s.bit_count() - placed for s in (*forbidden[k], self._cliques[k]))),
            )
            for k in inside
        ]
        return inside, list(forbidden.values()), counts

    def _orders_avoiding(self, sizes: tuple[int, ...]) -> int:
        """For nested sets of these sizes: the orders of the last that start with none of the others."""
        starts = (_factorial(sizes[-1] - s) * self._orders(sizes[: k + 1]) for k, s in enumerate(sizes[:-1]))
        return _factorial(sizes[-1]) - sum(starts)

    def order(self, rng: random.Random) -> list[int]:
        order, waiting = [], [self._whole]
        while waiting:
            part = waiting.pop()
            inside, forbidden, counts = self._picks_of(part)
            pick = bisect(list(accumulate(counts)), rng.randrange(sum(counts)))
            start = list(members(self._cliques[inside[pick]] ^ part.first))
            prefixes = [separator ^ part.first for separator in forbidden[pick]]
            rng.shuffle(start)
            while any(mask_of(start[: prefix.bit_count()]) == prefix for prefix in prefixes):
                rng.shuffle(start)
            order += start
            links, parts, own = list(self._links[inside[pick]]), [], set(inside[1:])
            for link in links:
                if abs(link) in own:
                    beyond, exits = self._beyond[link]
                    parts.append(beyond)
                    links += exits
            waiting += reversed(parts)
        return order


_factorial = lru_cache(maxsize=2048)(factorial)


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
