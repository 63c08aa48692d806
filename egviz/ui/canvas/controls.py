"""Every action of the canvas as ordinary widgets, for the keyboard and for screen readers."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from egviz.graphs.mixed import MixedGraph
from egviz.ui.session import bound, session, update, workspace
from egviz.workspace.edits import Edit, apply_edit
from egviz.workspace.state import Workspace


def selection_picker() -> None:
    now = workspace()
    st.multiselect(
        "Selected vertices",
        now.graph.nodes,
        max_selections=2,
        placeholder="Pick an edge or two vertices",
        label_visibility="collapsed",
        **bound("selection", list(now.selection), Workspace.select),
    )


def graph_text(graph: MixedGraph, undirected: bool = False) -> None:
    """A box that mirrors the graph and edits it, beside a menu of the other edits."""

    def typed(now: Workspace, text: str) -> Workspace:
        return apply_edit(now, {"action": "text", "text": text}, undirected)

    with st.container(horizontal=True):
        text = st.text_area(
            "Graph as text",
            height=68,
            label_visibility="collapsed",
            placeholder="a -- b; b -- c" if undirected else "a -- b; b -> c; d",
            **bound("graph-text", str(graph), typed, typed=True),
        )
        edit_menu(graph, lambda now, edit: apply_edit(now, edit, undirected), undirected)
    if text != str(graph) and session().notice.startswith("The data has no variable"):
        st.button(
            "Draw it anyway, without data", on_click=update, args=(lambda w: typed(w.with_data(None), text),)
        )


def edit_menu(graph: MixedGraph, edited: Callable[[Workspace, Edit], Workspace], undirected: bool) -> None:
    menu = st.popover("Edit", icon=":material/edit:", key="edit-menu", on_change="rerun")
    # A menu is placed before its content arrives, so it needs its height to know to open upwards.
    with menu.container(height=330, width=480, border=False, gap="xsmall"):
        if menu.open:
            _edits(graph, edited, undirected)
        else:
            st.space()


def _edits(graph: MixedGraph, edited: Callable[[Workspace, Edit], Workspace], undirected: bool) -> None:
    def button(label: str, ready: object, **edit: Any) -> None:
        # The name is read at the click, which is also what commits a half-typed one.
        def apply() -> None:
            name = st.session_state["edit-name"]
            update(lambda now: edited(now, {"name": name, "to": name} | edit))

        st.button(label, disabled=not ready, on_click=apply)

    with st.container(horizontal=True):
        a = st.selectbox("Vertex", graph.nodes, key="edit-a", width=150)
        b = st.selectbox(
            "Other vertex",
            graph.nodes,
            min(1, len(graph.nodes) - 1) if graph.nodes else None,
            key="edit-b",
            width=150,
        )
    pair = a is not None and b is not None and a != b
    joined = pair and graph.edge(str(a), str(b))
    with st.container(horizontal=True):
        button("Draw line", pair, action="line", names=[a, b])
        if not undirected:
            button("Draw arrow", pair, action="arrow", names=[a, b])
            button("Flip edge", joined, action="flip", names=[a, b])
        button("Delete edge", joined, action="delete", names=[a, b])
    st.text_input("Name", key="edit-name", placeholder="For a new or renamed vertex")
    with st.container(horizontal=True):
        button("Add vertex", True, action="vertex")
        button("Rename vertex", a, action="rename", name=a)
        button("Delete vertex", a, action="delete", names=[a])
    with st.container(horizontal=True, vertical_alignment="center"):
        x, y = workspace().positions[a] if a else (0, 0)
        for label, dx, dy in (("←", -40, 0), ("↑", 0, -40), ("↓", 0, 40), ("→", 40, 0)):
            button(f"Move {label}", a, action="move", name=a, x=x + dx, y=y + dy)
    with st.container(horizontal=True):
        button("Tidy the layout", True, action="tidy")
        button("Delete every edge", graph.edges, action="clear")
