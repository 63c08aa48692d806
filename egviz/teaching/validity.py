"""Questions on essential graphs: which DAGs are equivalent, and which condition a graph breaks."""

from collections.abc import Sequence
from itertools import combinations

from egviz.graphs.classes import class_members, class_size
from egviz.graphs.conditions import protections, violations
from egviz.graphs.essential import completion, essential_graph
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.plots.marks import PLAIN, Marks, witness
from egviz.teaching.feedback import ROMAN, Feedback, Options
from egviz.teaching.independence import only_in

ESSENTIAL = "None: it is essential"
_FAULTS = {1: "A semi-directed cycle", 2: "A chordless ring", 3: "A flag", 4: "An unprotected arrow"}
_MET = {
    1: "no walk along lines and arrows, using an arrow, returns to its start",
    2: "every cycle of four or more lines has a chord",
    3: "wherever an arrow meets a line, the two far ends are adjacent",
    4: "each arrow lies in one of the four protecting configurations",
}
_SHAPES = {
    1: "an arrow into {a} from a vertex not adjacent to {b}",
    2: "a second parent of {b} that is not adjacent to {a}",
    3: "a path of two arrows from {a} to {b}",
    4: "two parents of {b}, not adjacent to each other, both joined to {a} by lines",
}


def condition_options(graph: MixedGraph) -> Options:
    """Which of the faults that Theorem 1 forbids does the graph have, if any? Any that it has is right."""
    found = violations(graph)
    if found:
        truth, marks = f"{ROMAN[found[0].condition]} fails: {found[0]}", witness(found[0])
    else:
        truth, marks = f"The graph is essential, and its class has size {class_size(graph)}.", PLAIN
    options = {ESSENTIAL: Feedback(not found, truth, marks)}
    for k, name in _FAULTS.items():
        broken = next((violation for violation in found if violation.condition == k), None)
        options[f"{ROMAN[k]} {name}"] = (
            Feedback(True, str(broken), witness(broken))
            if broken
            else Feedback(False, f"{ROMAN[k]} holds: {_MET[k]}. {truth}", marks)
        )
    return options


def check_mended(start: MixedGraph, graph: MixedGraph) -> Feedback:
    """Whether `graph` is essential and has the adjacencies of `start`."""
    if changed := sorted(map(sorted, start.skeleton().lines ^ graph.skeleton().lines)):
        a, b = changed[0]
        return Feedback(False, f"You have {'joined' if graph.edge(a, b) else 'parted'} {a} and {b}.")
    return condition_options(graph)[ESSENTIAL]


def protection_options(graph: MixedGraph, tail: str, head: str) -> Options:
    """Which configuration protects the arrow tail → head? Any that does is right."""
    guards = {guard.configuration: guard for guard in protections(graph, tail, head)}
    marks = PLAIN.plus("selected", edges=[(tail, head)])
    return {
        f"Configuration {k}": (
            Feedback(True, guards[k].reason, marks.plus("support", edges=guards[k].edges[1:]))
            if k in guards
            else Feedback(False, f"That needs {shape.format(a=tail, b=head)}, and there is none.", marks)
        )
        for k, shape in _SHAPES.items()
    }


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
