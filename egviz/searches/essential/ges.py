"""Greedy equivalence search (Chickering, 2002), with Hauser and Bühlmann's (2012) turning phase."""

from egviz.errors import listing
from egviz.graphs.mixed import MixedGraph
from egviz.searches.essential.climber import Climber
from egviz.searches.essential.operators import DELETE, INSERT, TURN

PHASES = {INSERT: "forward", DELETE: "backward", TURN: "turning"}


def ges(climber: Climber, path: list[MixedGraph]) -> Climber:
    """Take the best step of each phase while one gains, and repeat the phases until none does.

    Each graph on the way is added to `path` at once, so a search that is stopped has the path so far.
    """
    steps = -1
    while len(path) > steps:
        steps = len(path)
        for kind, phase in PHASES.items():
            climber.ledger.stage = f"GES, {phase} phase"
            while operator := climber.best(kind):
                climber.spend()
                climber.apply(operator)
                path.append(climber.record())
    climber.spend()
    return climber


def step_label(before: MixedGraph, after: MixedGraph) -> str:
    """One step of a path in words.

    >>> step_label(MixedGraph.build("abc", lines=["ab"]), MixedGraph.build(arrows=["ab", "cb"]))
    'Forward: add c → b'
    """
    added = [edge for edge in after.edges if not before.edge(edge.a, edge.b)]
    removed = [edge for edge in before.edges if not after.edge(edge.a, edge.b)]
    if added or removed:
        return f"Forward: add {added[0]}" if added else f"Backward: remove {removed[0]}"
    redirected = [edge for edge in after.edges if before.edge(edge.a, edge.b) != edge]
    return f"Turning: now {listing(map(str, redirected), 3)}"
