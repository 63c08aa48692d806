"""The undirected graph that a mixed graph's distributions all obey."""

from egviz.bits import members, union
from egviz.graphs.components import component_masks
from egviz.graphs.mixed import MixedGraph


def moral_graph(graph: MixedGraph) -> MixedGraph:
    """Join the parents of each chain component, and drop all directions.

    >>> print(moral_graph(MixedGraph.build("abc", arrows=[("a", "c"), ("b", "c")])))
    a -- b; a -- c; b -- c
    """
    if not any(graph.pa):
        return graph
    joined = list(graph.adj)
    for tau in component_masks(graph):
        parents = union(graph.pa, tau)
        for v in members(parents):
            joined[v] |= parents & ~(1 << v)
    return MixedGraph(graph.nodes, (0,) * len(joined), tuple(joined))
