"""From a DAG or a partly directed graph to its essential graph, and back to one DAG."""

from collections.abc import Sequence

from egviz.bits import is_clique, lowest, members, transpose
from egviz.errors import EgvizError, listing
from egviz.graphs.conditions import each_violation
from egviz.graphs.mixed import MixedGraph


def essential_graph(graph: MixedGraph) -> MixedGraph:
    """D*, the union of all DAGs equivalent to a DAG D (section 3).

    :param graph: D, or a graph whose lines are first directed without adding a cycle or an immorality.

    >>> print(egviz.essential_graph(egviz.parse_graph("a -> b -> c")))
    a -- b; b -- c
    """
    return essential_from_order(graph.nodes, *_extension(graph))


def completion(graph: MixedGraph) -> MixedGraph | None:
    """The essential graph with the adjacencies and immoralities of `graph`, or None if there is none.

    >>> [egviz.completion(egviz.parse_graph(text)) for text in ("a -> b", "a -> b -> c -> a")]
    [parse_graph('a -- b'), None]
    """
    try:
        return essential_graph(graph)
    except EgvizError:
        return None


def member_dag(graph: MixedGraph) -> MixedGraph:
    """One DAG that keeps the arrows of `graph` and adds no immorality.

    >>> print(egviz.member_dag(egviz.parse_graph("a -- b -- c")))
    a -> b; b -> c
    """
    parents, _ = _extension(graph)
    return MixedGraph(graph.nodes, tuple(parents), (0,) * len(parents))


def topological_order(graph: MixedGraph) -> list[int]:
    """The vertices in an order that `member_dag(graph)` follows."""
    return _extension(graph)[1]


def essential_from_order(nodes: tuple[str, ...], parents: Sequence[int], order: Sequence[int]) -> MixedGraph:
    """Label a DAG's arrows as compelled or reversible, in a topological order (Chickering, 1995)."""
    rank = {v: k for k, v in enumerate(order)}
    compelled = [0] * len(nodes)
    for y in order:
        if parents[y]:
            x = max(members(parents[y]), key=rank.__getitem__)
            forced = compelled[x] & ~parents[y] or parents[y] & ~parents[x] & ~(1 << x)
            compelled[y] = parents[y] if forced else compelled[x]
    reversible = [p & ~c for p, c in zip(parents, compelled, strict=True)]
    lines = (up | down for up, down in zip(reversible, transpose(reversible), strict=True))
    return MixedGraph(nodes, tuple(compelled), tuple(lines))


def _extension(graph: MixedGraph) -> tuple[list[int], list[int]]:
    """The parents and a topological order of a consistent extension (Dor and Tarsi, 1992)."""
    pa, ch, nb, adj = graph.pa, graph.ch, graph.nb, graph.adj
    parents, order = list(pa), []
    left = waiting = graph.everything
    while waiting:
        v = waiting.bit_length() - 1
        waiting ^= 1 << v
        around = adj[v] & left
        if not ch[v] & left and all(around & ~adj[u] == 1 << u for u in members(nb[v] & left)):
            parents[v] = around
            order.append(v)
            left ^= 1 << v
            waiting |= around
    if left:
        stuck = graph.induced(graph.names(left))
        cause = next((str(v) for v in each_violation(stuck) if v.condition < 3), None)
        raise EgvizError(
            "No DAG has these arrows and immoralities. "
            + (cause or f"Directing the lines among {listing(stuck.nodes)} adds a cycle or an immorality.")
        )
    return parents, order[::-1]


def meek_closure(graph: MixedGraph) -> MixedGraph:
    """Direct every line of `graph` that its arrows force, by Meek's (1995) four rules, undoing no arrow.

    >>> print(egviz.meek_closure(egviz.parse_graph("a -> b -- c")))
    a -> b; b -> c
    """
    pa, nb, adj = list(graph.pa), list(graph.nb), graph.adj

    def forced(a: int, b: int) -> bool:
        return bool(
            pa[a] & ~adj[b]
            or any(pa[c] >> a & 1 for c in members(pa[b]))
            or not is_clique(adj, nb[a] & pa[b])
            or any(pa[c] & nb[a] & ~adj[b] & ~(1 << b) for c in members(pa[b] & adj[a]))
        )

    waiting = graph.everything
    while waiting:
        a = lowest(waiting)
        waiting ^= 1 << a
        for b in members(nb[a]):
            if forced(a, b):
                pa[b] |= 1 << a
                nb[a] ^= 1 << b
                nb[b] ^= 1 << a
                waiting |= adj[a] | adj[b]
    return MixedGraph(graph.nodes, tuple(pa), tuple(nb))
