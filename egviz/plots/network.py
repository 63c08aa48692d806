"""A graph as a pyvis network, for the canvas and for the interactive page."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from egviz.assets import asset
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.geometry import FONT_SIZE, RADIUS, ROUNDNESS, bends
from egviz.plots.layout import placed
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.palette import Stroke

if TYPE_CHECKING:
    from pyvis.network import Network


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
    nodes = [
        {
            "id": v,
            "label": name,
            "x": positions[name][0],
            "y": positions[name][1],
            **_rim(marks.nodes.get(name)),
        }
        for v, name in enumerate(graph.nodes)
    ]
    bent = bends((*graph.edges, *marks.ghosts), graph, positions)
    edges = [
        {
            "id": k,
            "from": graph.index(edge.a),
            "to": graph.index(edge.b),
            "arrows": {"to": {"enabled": edge.directed, "scaleFactor": 0.9}},
            "label": label,
            "smooth": bool(bent[k])
            and {"enabled": True, "type": "curvedCW" if bent[k] > 0 else "curvedCCW", "roundness": ROUNDNESS},
            **(
                {"color": stroke.colour, "width": stroke.width, "dashes": list(stroke.dashes) or False}
                if stroke
                else {}
            ),
        }
        for k, (edge, stroke, label) in enumerate(marks.strokes(graph))
    ]
    return {"nodes": nodes, "edges": edges}


def pyvis_network(graph: MixedGraph, positions: Positions, marks: Marks = PLAIN) -> "Network":
    # pyvis imports IPython, which takes longer than the whole first screen; the canvas needs only the data.
    from pyvis.network import Network

    network, data = Network(directed=True), network_data(graph, positions, marks)
    for node in data["nodes"]:
        network.add_node(node.pop("id"), **{"shape": "box", **node})
    for edge in data["edges"]:
        network.add_edge(edge.pop("from"), edge.pop("to"), **edge)
    network.options = OPTIONS
    return network


def _rim(stroke: Stroke | None) -> dict[str, Any]:
    return {"color": {"border": stroke.colour}, "borderWidth": stroke.width} if stroke else {}


def graph_page(graph: MixedGraph, positions: Positions | None = None) -> str:
    """The page, to be saved as UTF-8. Its reader can drag vertices, pan and zoom."""
    network = pyvis_network(graph, placed(graph, positions or {}))
    # pyvis's own template loads Bootstrap from the internet, and can put a name into the page as HTML.
    template = network.templateEnv.from_string(asset("plots/page.html"))
    return str(
        template.render(
            library=vis_library(),
            data={"nodes": network.nodes, "edges": network.edges},
            options=network.options,
            text=str(graph),
        )
    )
