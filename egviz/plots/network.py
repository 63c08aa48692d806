"""A graph as a pyvis network, for the canvas and for the interactive page."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from egviz.assets import asset
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.geometry import FONT_SIZE, RADIUS, ROUNDNESS
from egviz.plots.layout import placed
from egviz.plots.marks import PLAIN, Marks

OPTIONS: dict[str, Any] = {
    "physics": False,
    "nodes": {
        "shape": "box",
        "font": {"size": FONT_SIZE, "face": "sans-serif"},
        "margin": 10,
        "widthConstraint": {"minimum": 2 * RADIUS - 20},
        "shapeProperties": {"borderRadius": RADIUS},
        "borderWidth": 2,
        "chosen": False,
    },
    "edges": {"smooth": False, "width": 2, "chosen": False, "font": {"size": 16, "face": "sans-serif"}},
}


@cache
def vis_library() -> str:
    """The source of the vis-network that pyvis ships."""
    spec = find_spec("pyvis")
    assert spec and spec.origin
    return (Path(spec.origin).parent / "templates/lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")


def network_data(
    graph: MixedGraph, positions: Positions, marks: Marks = PLAIN
) -> dict[str, list[dict[str, Any]]]:
    """vis-network's nodes and edges. A vertex's id is its index, and only marked ones have a colour."""
    nodes: list[dict[str, Any]] = []
    for v, name in enumerate(graph.nodes):
        nodes.append({"id": v, "label": name, "x": positions[name][0], "y": positions[name][1]})
        if rim := marks.rim(graph, name):
            nodes[v].update(color={"border": rim.colour}, borderWidth=rim.width)
            nodes[v].update(shapeProperties={"borderDashes": list(rim.dashes) or False})
    edges: list[dict[str, Any]] = []
    for k, (edge, bend, stroke, label) in enumerate(marks.strokes(graph, positions)):
        curve = {"enabled": True, "type": "curvedCW" if bend > 0 else "curvedCCW", "roundness": ROUNDNESS}
        arrows = {"to": {"enabled": edge.directed, "scaleFactor": 0.9}}
        ends = {"from": graph.index(edge.a), "to": graph.index(edge.b)}
        edges.append({"id": k, **ends, "arrows": arrows, "label": label, "smooth": bool(bend) and curve})
        if stroke:
            edges[k].update(color=stroke.colour, width=stroke.width, dashes=list(stroke.dashes) or False)
    return {"nodes": nodes, "edges": edges}


def graph_page(graph: MixedGraph, positions: Positions | None = None) -> str:
    """A `graph` at any given `positions` as an HTML page, to be saved as UTF-8, that drags, pans and zooms.

    >>> egviz.graph_page(egviz.FIGURE_1["G"]).splitlines()[0]
    '<!doctype html>'
    """
    # pyvis imports IPython, which takes longer than the whole first screen; the canvas needs only the data.
    from pyvis.network import Network

    network, data = Network(directed=True), network_data(graph, placed(graph, positions or {}))
    for node in data["nodes"]:
        network.add_node(node.pop("id"), shape="box", **node)
    for edge in data["edges"]:
        network.add_edge(edge.pop("from"), edge.pop("to"), **edge)
    # pyvis's own template loads Bootstrap from the internet, and can put a name into the page as HTML.
    template = network.templateEnv.from_string(asset("plots/page.html"))
    drawn = {"nodes": network.nodes, "edges": network.edges}
    return str(template.render(library=vis_library(), data=drawn, options=OPTIONS, text=str(graph)))
