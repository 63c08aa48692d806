"""Canvas, moves and evidence side by side."""

import streamlit as st

from egviz.graphs.conditions import violations
from egviz.graphs.moves.move import Move
from egviz.ui.data_bar import data_bar
from egviz.ui.session import session, workspace
from egviz.ui.workbench.drawing import drawing_panel
from egviz.ui.workbench.moves import moves_panel
from egviz.ui.workbench.panels import class_panel, gallery, history_panel, repair_panel
from egviz.ui.workbench.step import previous_graph, step_panel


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
