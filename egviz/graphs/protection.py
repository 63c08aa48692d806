"""Strong protection: condition (iv) of Theorem 1."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from egviz.bits import is_clique, members
from egviz.errors import EgvizError
from egviz.graphs.mixed import Edge, MixedGraph


@dataclass(frozen=True)
class Protection:
    """An induced subgraph, of `configuration` 1 to 4, that forces an arrow's direction."""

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
    """Every configuration that strongly protects the arrow tail → head."""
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
