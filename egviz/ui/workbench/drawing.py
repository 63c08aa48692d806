"""The canvas with what it is showing: a preview, a witness, or the protection of an arrow."""

from collections.abc import Sequence

from egviz.graphs.conditions import Protection, Violation, protections
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import BlockedMove, Move
from egviz.plots.marks import PLAIN, Marks, differences, witness
from egviz.ui.canvas.component import workspace_canvas
from egviz.ui.canvas.controls import graph_text
from egviz.ui.validity import checklist
from egviz.ui.widgets import number, say, strong, term
from egviz.workspace.state import Workspace


def drawing_panel(now: Workspace, found: Sequence[Violation]) -> None:
    guards = _guards(now)
    workspace_canvas(*_picture(now, found, guards))
    checklist(found, explain=False)
    if now.preview:
        say(
            strong("Preview. "),
            "Thick green is added, dashed is removed, and orange is redirected.",
            style="note",
        )
    elif guards:
        say(strong(str(guards[0].edges[0])), " is ", term("strongly protected"), ", by the light blue edges.")
        for guard in guards[:3]:
            say(f"Configuration {guard.configuration}. {guard.reason}", style="note")
    graph_text(now.graph)
    if not found and (score := now.score):
        total = strong(number(score(now.graph), 4))
        say("This graph's log ", term("marginal likelihood"), " is ", total, " (exact).")
    if now.history.current.generators is not None:
        say("This is only the graph of the model on the Log-linear page.", style="note")
    if not found and (objection := now.objection(now.graph)):
        say(f"It breaks your background knowledge. {objection}", style="witness")


def _guards(now: Workspace) -> list[Protection]:
    edge = now.graph.edge(*now.selection) if len(now.selection) == 2 else None
    return protections(now.graph, edge.a, edge.b) if edge and edge.directed else []


def _picture(
    now: Workspace, found: Sequence[Violation], guards: Sequence[Protection]
) -> tuple[MixedGraph, Marks]:
    match now.preview:
        case Move(result=result):
            return result, differences(now.graph, result)
        case BlockedMove(attempt=attempt, violation=violation):
            return attempt, witness(violation, differences(now.graph, attempt))
    marks = PLAIN.plus("support", edges=[edge for guard in guards for edge in guard.edges[1:]])
    return now.graph, witness(found[0], marks) if found else marks
