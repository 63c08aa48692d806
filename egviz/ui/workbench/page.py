"""The workbench: the canvas with what it is showing, beside the evidence for the step under discussion."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from egviz.families.search import compare
from egviz.graphs.conditions import Protection, Violation, is_essential, protections, violations
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import KINDS, BlockedMove, Move
from egviz.plots.marks import PLAIN, Marks, differences, witness
from egviz.scores.comparison import weigh_move
from egviz.scores.scoring import Scoring
from egviz.ui.canvas.component import graph_text, workspace_canvas
from egviz.ui.data_bar import data_bar, missing_data
from egviz.ui.evidence import apply_row, checklist, step_evidence, taken_row
from egviz.ui.session import session, workspace
from egviz.ui.widgets import Html, figure, say, say_answer, say_fault, say_note, scoring_note, strong, term
from egviz.ui.workbench.panels import class_panel, gallery, history_panel, moves_panel, repair_panel
from egviz.workspace.edits import shown_step, taken_from
from egviz.workspace.state import Workspace


def page() -> None:
    data_bar(history=True)
    now = workspace()
    found = violations(now.graph)
    left, middle, right = st.columns([45, 22, 33] if session().projector else [41, 25, 34], gap="medium")
    with left.container(gap="xsmall", key="drawing"):
        drawing_panel(now, found)
    offered: Move | None = None
    moves, history, members = middle.tabs(
        ["Moves", "History", "Class"], key="workbench-tabs", on_change="rerun"
    )
    if history.open:
        with history.container(gap="xsmall"):
            history_panel(now)
    elif found:
        with (moves if moves.open else members).container(gap="xsmall", key="repair"):
            repair_panel(now.graph, found)
    elif members.open:
        with members.container(gap="xsmall"):
            class_panel(now)
        with right:
            gallery(now)
        return
    else:
        with moves.container(gap="xsmall", key="moves"):
            offered = moves_panel(now, suggest=previous_graph(now) is None)
    with right.container(gap="xsmall", key="evidence"):
        step_panel(now, offered, essential=not found)


def drawing_panel(now: Workspace, found: Sequence[Violation]) -> None:
    guards = _guards(now)
    workspace_canvas(*_picture(now, found, guards))
    checklist(found, explain=False)
    if now.preview:
        say_note(strong("Preview. "), "Thick green is added, dashed is removed, and orange is redirected.")
    elif guards:
        say(strong(str(guards[0].edges[0])), " is ", term("strongly protected"), ", by the light blue edges.")
        for guard in guards[:3]:
            say_note(f"Configuration {guard.configuration}. {guard.reason}")
    graph_text(now.graph)
    if not found and (score := now.score):
        total = score.estimate(score(now.graph))
        say(
            "This graph's log ",
            term("marginal likelihood"),
            " is ",
            strong(figure(total)),
            f" ({total.accuracy}).",
        )
        scoring_note(session().memo("scoring", score, lambda: Scoring.of(score)), prior=False)
    if now.history.current.generators is not None:
        say_note("This is only the graph of the model on the Log-linear page.")
    if not found and (objection := now.objection(now.graph)):
        say_fault(f"It breaks your background knowledge. {objection}")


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


def step_panel(now: Workspace, offered: Move | None, essential: bool) -> None:
    chosen = now.preview or offered
    if isinstance(chosen, BlockedMove):
        say(_kind(chosen.kind), strong(chosen.description))
        say_answer("This move is blocked")
        say_fault(f"Afterwards, {chosen.violation}")
        say_note("Perlman's moves redirect nothing, so the edited graph must already be essential.")
    elif chosen:
        _on_offer(now, chosen)
    elif essential:
        _taken(now)
    if now.score is None:
        missing_data()


def _kind(kind: str) -> Html:
    return Html(f'<abbr title="{escape(KINDS[kind])}">{kind}</abbr> · ')


def _on_offer(now: Workspace, move: Move) -> None:
    def applied(w: Workspace) -> Workspace:
        # A double click must not apply the move to its own result.
        return taken_from(w, shown_step(w, undirected=False), w.apply(move)) if w.graph == move.source else w

    apply_row(str(move), applied, "apply", [_kind(move.kind)])
    if objection := now.objection(move.result):
        say_fault(f"It breaks your background knowledge. {objection}")
    score = now.score
    step_evidence(session().memo("step", (move, score), lambda: weigh_move(move, score)))


def previous_graph(now: Workspace) -> tuple[int, MixedGraph] | None:
    """The last essential graph and how many steps back it is, if it is another one on the same vertices."""
    for back, step in enumerate(now.history.past, 1):
        if is_essential(step.graph):
            comparable = set(step.graph.nodes) == set(now.graph.nodes) and step.graph != now.graph
            # A step to or from a hierarchical model has another Bayes factor than its graphs have.
            comparable &= step.generators is None and now.history.current.generators is None
            return (back, step.graph) if comparable else None
    return None


def _taken(now: Workspace) -> None:
    if (previous := previous_graph(now)) is None:
        say_answer("Choose a move to weigh it")
        say("Pick one under Moves, click an edge or two vertices, or draw on the canvas.")
        return
    (back, before), score, kind = previous, now.score, now.history.current.kind
    taken_row(now.history, [_kind(kind)] if kind in KINDS else [], back)
    step_evidence(
        session().memo("step", (before, now.graph, score), lambda: compare(before, now.graph, score))
    )
