"""The moves at the selection, or all legal moves, best first."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from egviz.errors import EgvizError, counted
from egviz.graphs.moves.move import KINDS, BlockedMove, Move
from egviz.graphs.moves.perlman import perlman_moves_at
from egviz.scores.comparison import RankedMove, ranked_moves
from egviz.ui.canvas.controls import selection_picker
from egviz.ui.move_list import MoveRow, move_list
from egviz.ui.session import session, update
from egviz.ui.widgets import plain, say, term
from egviz.workspace.state import Workspace

_PAGE = 6


def moves_panel(now: Workspace, suggest: bool) -> Move | None:
    """Returns the move to weigh until the user picks one: the selection's best or, to `suggest`, any best."""
    selection_picker()
    pair = (now.selection[0], now.selection[1]) if len(now.selection) == 2 else None
    score = now.score
    try:
        ranked = session().memo(
            f"moves-{bool(pair)}", (now.graph, score, pair), lambda: ranked_moves(now.graph, score, pair)
        )
    except EgvizError as error:
        say(str(error), style="note")
        return None
    if pair is None:
        return _everywhere(now, ranked, suggest)
    say(counted(len(ranked), "legal move"), *_order(now), style="note")
    offered = ranked[0].move if ranked else None
    _legal(now, ranked, offered)
    _blocked(now, perlman_moves_at(now.graph, *pair)[1])
    st.button(
        "Show all legal moves",
        type="tertiary",
        icon=":material/list:",
        on_click=update,
        args=(lambda w: w.select(()),),
    )
    return offered


def _order(now: Workspace) -> tuple[str, ...]:
    return (", by log ", term("Bayes factor"), ". Click to preview.") if now.score else (".",)


def _everywhere(now: Workspace, ranked: Sequence[RankedMove], suggest: bool) -> Move | None:
    kinds = st.multiselect(
        "Kinds of move",
        KINDS,
        format_func=lambda kind: f"{kind}: {KINDS[kind]}",
        placeholder="Filter by kind",
        label_visibility="collapsed",
        key="move-kinds",
        persist_state="page",
    )
    shown = [entry for entry in ranked if entry.move.kind in kinds] if kinds else ranked
    say(counted(len(shown), "legal move"), *_order(now), style="note")
    offered = shown[0].move if suggest and shown else None
    _legal(now, shown, offered)
    return offered


def _legal(now: Workspace, ranked: Sequence[RankedMove], offered: Move | None) -> None:
    def describe(entry: RankedMove) -> MoveRow:
        move = entry.move
        more = f" and {len(move.tests) - 1} more" if len(move.tests) > 1 else ""
        notes = [f"{move.kind} · {'asserts' if move.removes else 'drops'} {move.tests[0]}{more}"]
        if now.objection(move.result):
            notes.append("⚠ Breaks your knowledge")
        pick = partial(update, lambda w: w.previewing(move if w.graph == move.source else None))
        return MoveRow(str(move), entry.log_bayes_factor, move is (now.preview or offered), pick, notes=notes)

    move_list("move", ranked, describe, _PAGE, (now.graph, now.selection))


def _blocked(now: Workspace, blocked: Sequence[BlockedMove]) -> None:
    if not blocked:
        return
    say("Blocked. Click one to see why.", style="note")
    with st.container(gap="xxsmall", key="list-blocked"):
        for k, move in enumerate(blocked[:_PAGE]):
            st.button(
                f"{move.kind} · {plain(move.description)}",
                key=f"blocked-{k}",
                icon=":material/block:",
                type="primary" if move == now.preview else "secondary",
                width="stretch",
                wrap=True,
                on_click=update,
                args=(lambda w, move=move: w.previewing(move if w.graph == now.graph else None),),
            )
