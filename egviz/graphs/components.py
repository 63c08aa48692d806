"""Chain components, and the moral graph that joins each one's parents."""

from graphlib import CycleError, TopologicalSorter

from egviz.bits import connected_parts, members, union
from egviz.graphs.mixed import MixedGraph


def component_masks(graph: MixedGraph) -> list[int]:
    """The sets of vertices that lines connect."""
    return list(connected_parts(graph.nb, graph.everything))


def ordered_components(graph: MixedGraph) -> list[int] | None:
    """The chain components, parents first, or None if this is not a chain graph."""
    parts = component_masks(graph)
    owner = {v: k for k, part in enumerate(parts) for v in members(part)}
    parents = {k: [owner[p] for p in members(union(graph.pa, part))] for k, part in enumerate(parts)}
    try:
        return [parts[k] for k in TopologicalSorter(parents).static_order()]
    except CycleError:
        return None


def moral_graph(graph: MixedGraph) -> MixedGraph:
    """Join the parents of each chain component of a `graph`, and drop all directions.

    >>> print(egviz.moral_graph(egviz.parse_graph("a -> b <- c")))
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
