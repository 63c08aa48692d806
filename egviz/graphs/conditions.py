"""Theorem 1: the four conditions that make a graph essential, each with a witness where it fails."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise

from egviz.bits import is_clique, lowest, members, reach, shortest_path, union
from egviz.errors import EgvizError
from egviz.graphs.chordal import chordless_cycle
from egviz.graphs.components import component_masks, ordered_components
from egviz.graphs.mixed import Edge, MixedGraph


@dataclass(frozen=True)
class Protection:
    """An induced subgraph that forces an arrow: its `configuration` (1 to 4), `edges` and `reason`.

    >>> egviz.protections(egviz.parse_graph("a -> b <- c"), "a", "b")[0].reason
    'Reversing it would destroy the immorality a → b ← c.'
    """

    configuration: int
    edges: tuple[Edge, ...]
    reason: str


def unprotected_tails(pa: Sequence[int], nb: Sequence[int], adj: Sequence[int], b: int) -> Iterator[int]:
    """Each a for which a → b lies in none of the four configurations."""
    parents = pa[b]
    for a in members(parents):
        if not (
            pa[a] & ~adj[b] & ~(1 << b)
            or parents & ~adj[a] & ~(1 << a)
            or any(pa[c] >> a & 1 for c in members(parents))
            or not is_clique(adj, nb[a] & parents)
        ):
            yield a


def protections(graph: MixedGraph, tail: str, head: str) -> list[Protection]:
    """Every configuration of a `graph` that strongly protects its arrow `tail` → `head`.

    >>> [found.configuration for found in egviz.protections(egviz.FIGURE_1["G1"], "d", "e")]
    [1, 1]
    """
    a, b = graph.index(tail), graph.index(head)
    arrow = Edge(tail, head, True)
    if not graph.pa[b] >> a & 1:
        raise EgvizError(f"The graph has no arrow {arrow}.")
    found = []

    def add(configuration: int, pairs: list[tuple[str, str]], reason: str) -> None:
        edges = [edge for pair in pairs if (edge := graph.edge(*pair))]
        found.append(Protection(configuration, (arrow, *edges), reason))

    for c in graph.names(graph.pa[a] & ~graph.adj[b] & ~(1 << b)):
        add(1, [(c, tail)], f"Reversing it would create the immorality {c} → {tail} ← {head}.")
    for c in graph.names(graph.pa[b] & ~graph.adj[a] & ~(1 << a)):
        add(2, [(c, head)], f"Reversing it would destroy the immorality {tail} → {head} ← {c}.")
    for c in graph.names(graph.ch[a] & graph.pa[b]):
        add(3, [(tail, c), (c, head)], f"Reversing it would close the cycle {tail} → {c} → {head} → {tail}.")
    for c, d in combinations(graph.names(graph.nb[a] & graph.pa[b]), 2):
        if graph.edge(c, d) is None:
            reason = f"Reversing it would force a cycle or the new immorality {c} → {tail} ← {d}."
            add(4, [(tail, c), (tail, d), (c, head), (d, head)], reason)
    return found


CONDITIONS = {1: "No semi-directed cycle", 2: "Chordal components", 3: "No flag", 4: "Arrows protected"}


@dataclass(frozen=True)
class Violation:
    """A broken `condition` (1 to 4) of Theorem 1, with the vertices and `edges` that show it.

    :param witness: A cycle in order, a flag a → b – c as (a, b, c), or an arrow as (tail, head).

    >>> egviz.violations(egviz.parse_graph("a -> b -- c"))[0].witness
    ('a', 'b', 'c')
    """

    condition: int
    witness: tuple[str, ...]
    edges: tuple[Edge, ...]

    def __str__(self) -> str:
        w = self.witness
        # A cycle has as many edges as vertices, so its walk returns to the start.
        walk = w[0] + "".join(
            f" {'→' if edge.directed else '–'} {w[(k + 1) % len(w)]}" for k, edge in enumerate(self.edges)
        )
        match self.condition:
            case 1:
                return (
                    f"{walk} is a semi-directed cycle: it returns to {w[0]} without going against an arrow."
                )
            case 2:
                return f"{walk} is a cycle of {len(w)} lines with no chord."
            case 3:
                return f"{walk} is a flag: an arrow meets a line, and {w[0]} and {w[2]} are not adjacent."
            case _:
                return f"{walk} is not strongly protected: nothing around it forces its direction."


def violations(graph: MixedGraph) -> list[Violation]:
    """What keeps a `graph` from being essential (Theorem 1), which is nothing iff it is.

    Every flag and unprotected arrow is listed, and one cycle for each part of the graph that has any.

    >>> print(*egviz.violations(egviz.parse_graph("a -> b")))
    a → b is not strongly protected: nothing around it forces its direction.
    """
    return list(each_violation(graph))


def each_violation(graph: MixedGraph) -> Iterator[Violation]:
    yield from _semi_directed_cycles(graph)
    for tau in component_masks(graph):
        if cycle := chordless_cycle(graph.nb, tau):
            yield _walk(graph, 2, cycle, closed=True)
    for b, parents in enumerate(graph.pa):
        for a in members(parents):
            for c in members(graph.nb[b] & ~graph.adj[a]):
                yield _walk(graph, 3, [a, b, c])
    for b in range(len(graph.nodes)):
        for a in unprotected_tails(graph.pa, graph.nb, graph.adj, b):
            yield _walk(graph, 4, [a, b])


def is_essential(graph: MixedGraph) -> bool:
    """Whether a `graph` meets the four conditions of Theorem 1.

    >>> [egviz.is_essential(egviz.parse_graph(text)) for text in ("a -> b", "a -> b <- c")]
    [False, True]
    """
    return _is_essential(graph)


@lru_cache(maxsize=1024)  # a click asks this of the same few graphs many times
def _is_essential(graph: MixedGraph) -> bool:
    return next(each_violation(graph), None) is None


def require_essential(graph: MixedGraph) -> None:
    if not is_essential(graph):
        raise EgvizError(f"The graph is not essential. {next(each_violation(graph))}")


def _semi_directed_cycles(graph: MixedGraph) -> Iterator[Violation]:
    if ordered_components(graph) is not None:
        return
    backward = [p | n for p, n in zip(graph.pa, graph.nb, strict=True)]
    left = graph.everything
    while left:
        strong = reach(backward, left & -left, reach(graph.forward, left & -left, left))
        left &= ~strong
        if heads := union(graph.ch, strong) & strong:
            b = lowest(heads)
            a = lowest(graph.pa[b] & strong)
            back = shortest_path(graph.forward, b, a) or []
            yield _walk(graph, 1, [a, *back[:-1]], closed=True)


def _walk(graph: MixedGraph, condition: int, vertices: list[int], closed: bool = False) -> Violation:
    names = tuple(graph.nodes[v] for v in vertices)
    steps = pairwise(names + names[:1] if closed else names)
    return Violation(condition, names, tuple(edge for a, b in steps if (edge := graph.edge(a, b))))
