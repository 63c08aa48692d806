"""The step under discussion: the move on offer, a blocked one, or the one just taken."""

from html import escape

import streamlit as st

from egviz.graphs.conditions import is_essential
from egviz.moves.move import KINDS, BlockedMove, Move
from egviz.scores.comparison import compare, weigh_move
from egviz.ui.evidence import step_evidence
from egviz.ui.mismatch import missing_data
from egviz.ui.session import desk, update
from egviz.ui.widgets import Html, say, strong
from egviz.workspace.state import Workspace


def step_panel(now: Workspace, offered: Move | None, essential: bool) -> None:
    chosen = now.preview or offered
    if isinstance(chosen, BlockedMove):
        say(_kind(chosen.kind), " ", strong(chosen.description))
        say("This move is blocked", style="answer")
        say(f"Afterwards, {chosen.violation}", style="witness")
        say("Perlman's moves redirect nothing, so the edited graph must already be essential.", style="note")
    elif chosen:
        _on_offer(now, chosen)
    elif essential:
        _taken(now)
    if now.score is None:
        missing_data()


def _kind(kind: str) -> Html:
    return Html(f'<abbr title="{escape(KINDS[kind])}">{kind}</abbr> ·')


def _on_offer(now: Workspace, move: Move) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        say(_kind(move.kind), " ", strong(str(move)))
        # A double click must not apply the move to its own result.
        st.button(
            "Apply",
            key="apply",
            type="primary",
            on_click=update,
            args=(lambda w: w.apply(move) if w.graph == move.source else w,),
        )
    if objection := now.objection(move.result):
        say(f"It breaks your background knowledge. {objection}", style="witness")
    score = now.score
    step_evidence(desk().memo("step", (move, score), lambda: weigh_move(move, score)))


def _taken(now: Workspace) -> None:
    score, history = now.score, now.history
    back, before = next(
        ((k, s.graph) for k, s in enumerate(history.past, 1) if is_essential(s.graph)), (0, None)
    )
    if before is None or set(before.nodes) != set(now.graph.nodes) or before == now.graph:
        say("Choose a move to weigh it", style="answer")
        say("Pick one from the list, click an edge or two vertices, or draw on the canvas.")
    else:
        kind = (_kind(history.current.kind), " ") if history.current.kind in KINDS else ()
        since = f", against step {history.at - back}" if back > 1 else ""
        say(f"Step {history.at}, taken: ", *kind, strong(history.current.label), since)
        step_evidence(
            desk().memo("step", (before, now.graph, score), lambda: compare(before, now.graph, score))
        )
