"""What the canvas is sent, wherever it runs: in the app, in a notebook or in a page of its own."""

from collections.abc import Mapping, Sequence
from typing import Any

from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.geometry import half_width, patches
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.network import OPTIONS, network_data
from egviz.plots.palette import TINTS

ALL_TOOLS = ("select", "line", "arrow", "vertex", "flip", "rename", "delete", "tidy")
UNDIRECTED_TOOLS = tuple(tool for tool in ALL_TOOLS if tool not in ("arrow", "flip"))


def canvas_data(
    graph: MixedGraph,
    positions: Positions,
    *,
    marks: Marks = PLAIN,
    selection: Sequence[str] = (),
    tools: Sequence[str] = ALL_TOOLS,
    hints: Mapping[str, str] | None = None,
    captions: Mapping[str, str] | None = None,
    tip: str = "Click an edge or two vertices. Drag a vertex to move it.",
    height: int = 400,
    text: str | None = None,
    placeholder: str = "",
    emphasis: float = 1,
) -> dict[str, Any]:
    """`hints` appear over vertices, and `captions` beside them in place of their roles.

    `tip` says what a click does, and any `text` gets a box that edits it.
    """
    shown = Marks().plus("selected", selection, [selection] if len(selection) == 2 else [])
    shown = Marks({**shown.nodes, **marks.nodes}, {**shown.edges, **marks.edges}, marks.labels, marks.ghosts)
    return network_data(graph, positions, shown) | {
        "options": OPTIONS,
        "patches": [patches(group, graph, positions) for group in marks.groups(graph)],
        "tints": TINTS,
        "widths": [round(half_width(name)) for name in graph.nodes],
        "selection": list(selection),
        "tools": list(tools),
        "hints": [(hints or {}).get(name, "") for name in graph.nodes],
        "captions": [(captions or {}).get(name) or graph.roles.of(name) for name in graph.nodes],
        "tip": tip,
        "text": text,
        "placeholder": placeholder,
        "height": height,
        "emphasis": emphasis,
    }
