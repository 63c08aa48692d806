"""Markov equivalence by Verma and Pearl's criterion, and the essential graph as a union of DAGs."""

from collections.abc import Sequence
from itertools import combinations

from egviz.graphs.classes import class_members
from egviz.graphs.conditions import protections, violations
from egviz.graphs.essential import completion, essential_graph
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.plots.marks import PLAIN, Marks, witness
from egviz.teaching.feedback import Feedback, Options
from egviz.teaching.independence import only_in


def immoralities(graph: MixedGraph) -> list[tuple[str, str, str]]:
    """Each a → c ← b with a and b not adjacent, as (a, c, b)."""
    return [
        (a, c, b)
        for c, parents in zip(graph.nodes, graph.pa, strict=True)
        for a, b in combinations(sorted(graph.names(parents)), 2)
        if graph.edge(a, b) is None
    ]


def union_of(dags: Sequence[MixedGraph]) -> MixedGraph:
    """Section 3's union of DAGs on one skeleton: an arrow where they all agree, and otherwise a line."""
    agreed = frozenset.intersection(*(dag.arrows for dag in dags))
    return MixedGraph.build(dags[0].nodes, agreed, dags[0].arrows - agreed)


def equivalent_dags(dag: MixedGraph) -> list[MixedGraph]:
    """The DAG's class, or nothing if it has a cycle."""
    graph = completion(dag)
    return [] if graph is None else list(class_members(graph))


def same_class(start: MixedGraph, dag: MixedGraph) -> Feedback:
    """Whether reversing arrows of `start` has stayed in its class, and if not, what changed."""
    if completion(dag) is None:
        cycle = violations(dag)[0]
        walk = " → ".join((*cycle.witness, cycle.witness[0]))
        return Feedback(False, f"{walk} is a cycle, so this is not a DAG.", witness(cycle))
    before, after = immoralities(start), immoralities(dag)
    changes = [("is new", i) for i in after if i not in before]
    changes += [("is gone", i) for i in before if i not in after]
    if not changes:
        return Feedback(True, "The skeleton and the immoralities are the same, and so are the independences.")
    what, (a, c, b) = changes[0]
    gained, lost = only_in(dag, start)[0], only_in(start, dag)[0]
    return Feedback(
        False,
        f"The immorality {a} → {c} ← {b} {what}. This DAG implies {gained}, which the first did not, "
        f"and no longer {lost}.",
        PLAIN.plus("witness", (c,), [(a, c), (b, c)]),
    )


def check_source(start: MixedGraph, dag: MixedGraph, vertex: str) -> Feedback:
    """Whether `dag` is equivalent to `start` and gives `vertex` no parents."""
    verdict = same_class(start, dag)
    if not verdict.right:
        return Feedback(False, f"You have left the class. {verdict.reason}", verdict.marks)
    if parents := dag.names(dag.pa[dag.index(vertex)]):
        return Feedback(False, f"This DAG is in the class, but {vertex} still has the parent {parents[0]}.")
    return Feedback(True, f"{verdict.reason} No data can tell whether {vertex} comes first or not.")


def why_directed(graph: MixedGraph, a: str, b: str) -> tuple[str, Marks]:
    """Why the edge between two vertices of an essential graph is the arrow or the line that it is."""
    edge = graph.edge(a, b)
    assert edge is not None
    marks = PLAIN.plus("selected", edges=[edge])
    if edge.directed:
        guard = min(protections(graph, edge.a, edge.b), key=lambda guard: guard.configuration != 2)
        return f"{edge} is an arrow of the essential graph. {guard.reason}", marks.plus(
            "support", edges=guard.edges[1:]
        )
    dags = list(class_members(graph))
    forward = sum((edge.a, edge.b) in dag.arrows for dag in dags)
    there, back = Edge(edge.a, edge.b, True), Edge(edge.b, edge.a, True)
    return (
        f"{edge} is a line of the essential graph: {there} is in {forward} of the class's {len(dags)} DAGs, "
        f"and {back} in {len(dags) - forward}.",
        marks,
    )


def forced_arrow_options(dag: MixedGraph) -> Options:
    """Which of a DAG's arrows stays an arrow of the union although it lies in no immorality?"""
    graph = essential_graph(dag)
    immoral = {(parent, c) for a, c, b in immoralities(dag) for parent in (a, b)}
    return {
        str(edge): Feedback(edge[:2] in graph.arrows - immoral, *why_directed(graph, edge.a, edge.b))
        for edge in dag.edges
    }
