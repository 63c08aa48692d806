"""A graph's testable implications: what it claims about the data."""

from itertools import combinations

from egviz.bits import members
from egviz.graphs.essential import member_dag, topological_order
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.separation import Independence, d_connected


def implications(graph: MixedGraph) -> list[Independence]:
    """One statement for each missing edge, given a set from which no vertex can be left out.

    >>> print(*implications(MixedGraph.build("abc", lines=["ab", "bc"])))
    a ⫫ c | b
    """
    dag = member_dag(graph)
    rank = {v: k for k, v in enumerate(topological_order(dag))}
    found = []
    for a, b in combinations(range(len(dag.nodes)), 2):
        if dag.adj[a] >> b & 1:
            continue
        # The later vertex's parents separate the two. Among ancestors, one pass leaves a minimal set.
        given = dag.pa[max(a, b, key=rank.__getitem__)]
        for v in members(given):
            if not d_connected(dag, a, given ^ 1 << v) >> b & 1:
                given ^= 1 << v
        found.append(Independence(dag.nodes[a], dag.nodes[b], frozenset(dag.names(given))))
    return found
