"""Questions on Theorem 1: which condition fails, what protects an arrow, and how to mend a graph."""

from egviz.graphs.classes import class_size
from egviz.graphs.conditions import protections, violations
from egviz.graphs.mixed import MixedGraph
from egviz.plots.marks import PLAIN, witness
from egviz.teaching.feedback import ROMAN, Feedback, Options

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
