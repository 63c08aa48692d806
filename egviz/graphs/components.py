"""The chain components of a mixed graph, as bit sets."""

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
