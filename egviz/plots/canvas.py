"""What the canvas is sent, wherever it runs: in the app, in a notebook or in a page of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.drawing import SMALL_SIZE, Drawing, described
from egviz.plots.geometry import FONT, FONT_SIZE, RADIUS, half_width
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.palette import FILL_OPACITY, TINTS, Stroke, translucent

OPTIONS: dict[str, Any] = {
    "physics": False,
    "nodes": {
        "shape": "box",
        "font": {"size": FONT_SIZE, "face": FONT},
        "margin": 10,
        "widthConstraint": {"minimum": 2 * RADIUS - 20},
        "shapeProperties": {"borderRadius": RADIUS},
        "borderWidth": 2,
        "chosen": False,
    },
    "edges": {"smooth": False, "width": 2, "chosen": False, "font": {"size": SMALL_SIZE, "face": FONT}},
}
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
    picked = Marks().plus("selected", selection, [selection] if len(selection) == 2 else [])
    marks = replace(
        marks,
        nodes={**picked.nodes, **marks.nodes},
        edges={**picked.edges, **marks.edges},
        captions={**marks.captions, **(captions or {})},
    )
    return drawing_data(described(graph, positions, marks)) | {
        "selection": list(selection),
        "tools": list(tools),
        "hints": [(hints or {}).get(name, "") for name in graph.nodes],
        "tip": tip,
        "text": text,
        "placeholder": placeholder,
        "height": height,
        "emphasis": emphasis,
    }


def drawing_data(drawing: Drawing) -> dict[str, Any]:
    """vis-network's nodes and edges, and what is painted around them. A vertex's id is its index."""
    graph, nodes, edges = drawing.graph, list[dict[str, Any]](), list[dict[str, Any]]()
    for v, (name, at, rim, fill) in enumerate(drawing.vertices):
        nodes.append({"id": v, "label": name, "x": at.real, "y": at.imag})
        if rim:
            nodes[v].update(color={"border": rim.colour}, borderWidth=rim.width)
            nodes[v].update(shapeProperties={"borderDashes": list(rim.dashes) or False})
        if fill:
            nodes[v].update(fill=fill)
    for k, (edge, path, stroke) in enumerate(drawing.links):
        arrows = {"to": {"enabled": edge.directed, "scaleFactor": 0.9}}
        ends = {"from": graph.index(edge.a), "to": graph.index(edge.b)}
        edges.append({"id": k, **ends, "arrows": arrows, "label": "", "smooth": False})
        if len(path) > 2:
            edges[k].update(route=[_pair(point) for point in path])
        if label := drawing.labels.get(k):
            edges[k].update(label=label.words, place=_pair(label.at - (path[0] + path[-1]) / 2))
        if stroke:
            edges[k].update(_look(stroke))
    captions = [drawing.captions.get(name) for name in graph.nodes]
    return {
        "nodes": nodes,
        "edges": edges,
        "options": OPTIONS,
        "patches": [shade.patches for shade in drawing.shades],
        "reaches": [shade.reach for shade in drawing.shades],
        "tints": TINTS,
        "fillOpacity": FILL_OPACITY,
        "widths": [round(half_width(name)) for name in graph.nodes],
        "captions": [caption and caption[0].words for caption in captions],
        "sides": [caption and _pair(caption[1]) for caption in captions],
        "legend": [
            {"words": words, **(_look(look) if isinstance(look, Stroke) else {"fill": look})}
            for words, look in drawing.keys
        ],
    }


def _pair(point: complex) -> list[float]:
    return [round(point.real, 1), round(point.imag, 1)]


def _look(stroke: Stroke) -> dict[str, Any]:
    colour = translucent(stroke.colour, round(stroke.opacity, 2)) if stroke.opacity < 1 else stroke.colour
    return {"color": colour, "width": stroke.width, "dashes": list(stroke.dashes) or False}
