"""The canvas: vis-network in a Streamlit component that reports edits."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

from egviz.assets import asset
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.geometry import patches
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.network import OPTIONS, network_data
from egviz.ui.session import session, update_session, workspace
from egviz.workspace.edits import Edit, apply_edit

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
    graph: MixedGraph, marks: Marks = PLAIN, undirected: bool = False, height: int = 400
) -> None:
    """The canvas on the visitor's own workspace. `graph` is its graph, or a preview of a change to it."""
    mine, now = session(), workspace()
    canvas(
        graph,
        now.positions,
        lambda edit: update_session(mine, lambda w: apply_edit(w, edit, undirected)),
        key="canvas-undirected" if undirected else "canvas",
        marks=marks,
        selection=now.selection,
        tools=UNDIRECTED_TOOLS if undirected else ALL_TOOLS,
        hints=now.dataset.meanings if now.dataset else None,
        height=height,
    )
