"""A graph as its user drew it: a DAG or partly directed, with vertices that may be unobserved.

Data can weigh only its `equivalence_class`. Questions of cause rest on its own arrows too.
"""

import math

from egviz.bits import members, reach, union
from egviz.errors import EgvizError
from egviz.graphs.conditions import each_violation, is_essential
from egviz.graphs.essential import completion, essential_graph, meek_closure, member_dag
from egviz.graphs.mixed import NO_ROLES, Edge, MixedGraph
from egviz.graphs.moves.move import Move


def unobserved(graph: MixedGraph) -> int:
    return graph.mask(graph.roles.unobserved)


def observed_names(graph: MixedGraph) -> tuple[str, ...]:
    return graph.names(graph.everything & ~unobserved(graph))


def observed_dag(graph: MixedGraph) -> MixedGraph:
    """A DAG on the observed vertices with none but the graph's independences, and no spare arrow.

    From the last vertex backwards, each gets as parents the others that it depends on, given all of those.
    """
    dag, hidden = member_dag(graph), unobserved(graph)
    if not hidden:
        return dag
    parents, left = list(dag.pa), dag.everything & ~hidden
    while left:
        ancestors, best = reach(dag.pa, left), (math.inf, 0, 0)
        for v in members(left & ~reach(dag.pa, union(dag.pa, left))):
            # Which vertex comes last decides whether any must be joined that are not in the graph.
            near, joined = _around(dag, v, hidden, ancestors)
            if (best := min(best, ((near & left & ~joined).bit_count(), v, near & left)))[0] == 0:
                break
        _, v, parents[v] = best
        left ^= 1 << v
    return MixedGraph(dag.nodes, tuple(parents), dag.nb).induced(observed_names(graph))


def _around(dag: MixedGraph, v: int, hidden: int, ancestors: int) -> tuple[int, int]:
    """What v reaches through unobserved vertices: in some ancestors' moral graph, and with no collider."""
    before, near = 0, 1 << v
    while (inner := near & (hidden | 1 << v)) != before:
        before, heads = inner, inner | union(dag.ch, inner) & ancestors
        near = heads | union(dag.pa, heads)
    causes = reach(dag.pa, 1 << v, hidden)
    return near & ~(1 << v), union(dag.pa, causes) | union(dag.ch, reach(dag.ch, causes, hidden))


def equivalence_class(graph: MixedGraph) -> MixedGraph:
    """The essential graph that is scored for a `graph`, which may be a DAG or partly directed.

    An unobserved vertex is left out, and the vertices that it makes dependent are joined.

    >>> print(egviz.equivalence_class(egviz.parse_graph("a -> b -> c; c <-> d")))
    a -- b; b -> c; d -> c
    """
    if not graph.roles.unobserved and is_essential(graph):
        return graph.with_roles(NO_ROLES)
    try:
        return essential_graph(observed_dag(graph))
    except EgvizError:
        raise EgvizError(
            f"The graph is not essential, and no DAG fits it. {next(each_violation(graph))}"
        ) from None


def class_if_any(graph: MixedGraph) -> MixedGraph | None:
    return equivalence_class(graph) if is_essential(graph) or completion(graph) else None


def as_implied(graph: MixedGraph) -> MixedGraph:
    """With every line directed that all of its DAGs direct alike: a maximally oriented PDAG."""
    equivalence_class(graph)  # refuses a graph that has no DAG
    return meek_closure(graph).with_roles(graph.roles)


def uncheckable(graph: MixedGraph, essential: MixedGraph) -> list[Edge]:
    """The arrows of a graph whose direction its class leaves open."""
    return [edge for edge in graph.edges if edge.directed and frozenset(edge[:2]) in essential.lines]


def carried(graph: MixedGraph, before: MixedGraph, after: MixedGraph) -> MixedGraph | None:
    """A graph of the class `before`, edited to be of the class `after`. None if an arrow must turn."""
    old, new = ({frozenset(edge[:2]): edge for edge in each.edges} for each in (before, after))
    edges = {frozenset(edge[:2]): edge for edge in graph.edges}
    edges = {pair: edge for pair, edge in edges.items() if pair in new or pair not in old}
    edges |= {
        pair: edge
        for pair, edge in new.items()
        if (not edges[pair].directed if pair in edges else pair not in old)
    }
    edited = MixedGraph.from_edges(graph.nodes, edges.values()).with_roles(graph.roles)
    if class_if_any(edited) != after:
        return None
    # A new line is directed where the arrows leave it no choice, so that a DAG tends to stay one.
    closed = meek_closure(edited)
    for pair in new.keys() - old.keys():
        edited = edited.with_edge(closed.edge(*pair) or new[pair])
    return edited


def apply_move(graph: MixedGraph, move: Move) -> MixedGraph:
    """A DAG or partly directed `graph` after a `move` of its class, with its arrows and its roles.

    >>> dag = egviz.parse_graph("B -> C; E")
    >>> print(egviz.apply_move(dag, egviz.ranked_moves(dag, egviz.BDeu("czech"))[0].move))
    B -- E; B -> C
    """
    if move.source != equivalence_class(graph):
        raise EgvizError("The move is not of this graph's class.")
    if (edited := carried(graph, move.source, move.result)) is None:
        raise EgvizError("That move would turn one of your arrows. Take the essential graph first.")
    return edited
