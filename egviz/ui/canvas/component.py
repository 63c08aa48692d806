"""The canvas, and the ordinary widgets that make the same edits."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from egviz.assets import asset
from egviz.families.essential.family import ESSENTIAL
from egviz.graphs.mixed import MixedGraph, Positions, Roles
from egviz.plots.geometry import half_width, patches
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.network import OPTIONS, network_data
from egviz.plots.palette import TINTS
from egviz.ui.session import bound, session, update, workspace
from egviz.ui.tab import WORKSPACE, receive, run_name
from egviz.workspace.edits import Edit, apply_edit
from egviz.workspace.state import Workspace

ALL_TOOLS = ("select", "line", "arrow", "vertex", "flip", "rename", "delete", "tidy")
UNDIRECTED_TOOLS = tuple(tool for tool in ALL_TOOLS if tool not in ("arrow", "flip"))


def canvas(
    graph: MixedGraph,
    positions: Positions,
    on_edit: Callable[[Edit], object] | None,
    *,
    key: str,
    marks: Marks = PLAIN,
    selection: Sequence[str] = (),
    tools: Sequence[str] = ALL_TOOLS,
    hints: Mapping[str, str] | None = None,
    captions: Mapping[str, str] | None = None,
    tip: str = "Click an edge or two vertices. Drag a vertex to move it.",
    height: int = 400,
    text: str | None = None,
    placeholder: str = "",
) -> None:
    """Draw a graph, and call `on_edit` once for each edit, in order. Without it, they edit the work itself.

    `hints` appear over vertices, `captions` stand under them in place of their roles, and `tip` says what a
    click does. Any `text` gets a box that edits it.
    """
    if on_edit:
        receive(key, on_edit)
    shown = Marks().plus("selected", selection, [selection] if len(selection) == 2 else [])
    shown = Marks({**shown.nodes, **marks.nodes}, {**shown.edges, **marks.edges}, marks.labels, marks.ghosts)
    data = network_data(graph, positions, shown) | {
        "options": OPTIONS,
        "patches": [patches(group, graph, positions) for group in marks.groups(graph)],
        "tints": TINTS,
        "widths": [round(half_width(name)) for name in graph.nodes],
        "selection": list(selection),
        "tools": list(tools),
        "hints": [(hints or {}).get(name, "") for name in graph.nodes],
        "captions": [(captions or {}).get(name) or graph.roles.of(name) for name in graph.nodes],
        "to": key if on_edit else WORKSPACE,
        "run": run_name(),
        "tip": tip,
        "text": text,
        "placeholder": placeholder,
        "height": height,
        "emphasis": 1.3 if session().projector else 1,
    }
    render = st.components.v2.component(
        "egviz_canvas", css=asset("ui/canvas/canvas.css"), js=asset("ui/canvas/canvas.js")
    )
    render(key=key, data=json.dumps(data))  # Streamlit would search a dict for data frames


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


def edit_menu() -> None:
    menu = st.popover("Edit", icon=":material/edit:", key="edit-menu", on_change="rerun", size="small")
    # A menu is placed before its content arrives, so it needs its height to know to open upwards.
    with menu.container(height=385, width=480, border=False, gap="xsmall"):
        if menu.open:
            _edits(workspace().graph, workspace().step.family is not ESSENTIAL)
        else:
            st.space()


def _edits(graph: MixedGraph, undirected: bool) -> None:
    def button(label: str, ready: object, **edit: Any) -> None:
        # The name is read at the click, which is also what commits a half-typed one.
        def apply() -> None:
            name = st.session_state["edit-name"]
            update(lambda now: apply_edit(now, {"name": name, "to": name} | edit))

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
    if not undirected:
        with st.container(horizontal=True):
            for role in Roles._fields:
                marked = a is not None and graph.roles.of(a) == role
                button(f"Not {role}" if marked else f"Mark {role}", a, action="mark", name=a, role=role)
    with st.container(horizontal=True, vertical_alignment="center"):
        x, y = workspace().positions[a] if a else (0, 0)
        for label, dx, dy in (("←", -40, 0), ("↑", 0, -40), ("↓", 0, 40), ("→", 40, 0)):
            button(f"Move {label}", a, action="move", name=a, x=x + dx, y=y + dy)
    with st.container(horizontal=True):
        button("Tidy the layout", True, action="tidy")
        button("Delete every edge", graph.edges, action="clear")
