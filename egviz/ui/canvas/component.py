"""The canvas, and the ordinary widgets that make the same edits."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from egviz.assets import asset
from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.graphs.text import parse_drawing
from egviz.plots.geometry import patches
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.network import OPTIONS, network_data
from egviz.ui.session import bound, change_button, session, update, update_session, workspace
from egviz.workspace.edits import Edit, apply_edit
from egviz.workspace.state import Workspace

ALL_TOOLS = ("select", "line", "arrow", "vertex", "flip", "rename", "delete", "tidy")
UNDIRECTED_TOOLS = tuple(tool for tool in ALL_TOOLS if tool not in ("arrow", "flip"))


def canvas(
    graph: MixedGraph,
    positions: Positions,
    on_edit: Callable[[Edit], object],
    *,
    key: str,
    marks: Marks = PLAIN,
    selection: Sequence[str] = (),
    tools: Sequence[str] = ALL_TOOLS,
    hints: Mapping[str, str] | None = None,
    tip: str = "Click an edge or two vertices. Drag a vertex to move it.",
    height: int = 400,
) -> None:
    """Draw a graph and call `on_edit` once for each edit, in order.

    `hints` appear over vertices, and `tip` says what a click does.
    """
    mine = session()
    acknowledged = mine.kept.setdefault(f"canvas:{key}", {})

    def receive() -> None:
        # A trigger value is lost during a rerun, so the browser resends edits until they are confirmed.
        outbox = st.session_state[key].get("outbox")
        with mine.lock:
            for edit in outbox["edits"] if outbox else ():
                if edit["serial"] > acknowledged.get(outbox["client"], 0):
                    acknowledged[outbox["client"]] = edit["serial"]
                    on_edit(edit)

    shown = Marks().plus("selected", selection, [selection] if len(selection) == 2 else [])
    shown = Marks({**shown.nodes, **marks.nodes}, {**shown.edges, **marks.edges}, marks.labels, marks.ghosts)
    data = network_data(graph, positions, shown) | {
        "options": OPTIONS,
        "patches": [p for group in marks.groups(graph) for p in patches(group, graph, positions)],
        "selection": list(selection),
        "tools": list(tools),
        "hints": [(hints or {}).get(name, "") for name in graph.nodes],
        "acknowledged": list(acknowledged.items())[-8:],
        "tip": tip,
        "height": height,
        "emphasis": 1.3 if mine.projector else 1,
    }
    render = st.components.v2.component(
        "egviz_canvas", css=asset("ui/canvas/canvas.css"), js=asset("ui/canvas/canvas.js")
    )
    render(key=key, data=data, on_outbox_change=receive)


def workspace_canvas(
    graph: MixedGraph,
    marks: Marks,
    edited: Callable[[Workspace, Edit], Workspace] = apply_edit,
    key: str = "canvas",
    **options: Any,
) -> None:
    """The canvas on the visitor's own workspace. `graph` is its graph, or a preview of a change to it."""
    mine, now = session(), workspace()
    canvas(
        graph,
        now.positions,
        lambda edit: update_session(mine, lambda w: edited(w, edit)),
        key=key,
        marks=marks,
        selection=now.selection,
        hints=now.dataset.meanings if now.dataset else None,
        **options,
    )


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
    with suppress(EgvizError):  # the notice says what is wrong with such a text
        if text != str(graph) and workspace().unknown(parse_drawing(text)[0]):
            change_button("Draw it anyway, without data", lambda w: typed(w.with_data(None), text))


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
