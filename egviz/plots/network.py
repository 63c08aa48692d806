"""A graph as a pyvis network on a page of its own, drawn by the app's canvas."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Unpack

from egviz.assets import asset
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.canvas import canvas_data, drawing_data
from egviz.plots.choices import Choices, chosen
from egviz.plots.marks import PLAIN, Marks

_TIP = "Drag a vertex to move it, and the background to pan. Click, then scroll, to zoom."


@cache
def vis_library() -> str:
    """The source of the vis-network that pyvis ships."""
    spec = find_spec("pyvis")
    assert spec and spec.origin
    return (Path(spec.origin).parent / "templates/lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")


def graph_page(
    graph: MixedGraph, positions: Positions | None = None, marks: Marks = PLAIN, **choices: Unpack[Choices]
) -> str:
    """The picture of `graph_svg` as an HTML page, to be saved as UTF-8, that drags, pans and zooms.

    :param graph, positions, marks, choices: As for `graph_svg`.

    >>> egviz.graph_page(egviz.FIGURE_1["G"]).splitlines()[0]
    '<!doctype html>'
    """
    # pyvis imports IPython, which takes longer than the whole first screen; the canvas needs only the data.
    from pyvis.network import Network

    drawing, network = chosen(graph, positions, marks, **choices), Network(directed=True)
    data = canvas_data(MixedGraph.build(), {}, tools=("select",), tip=_TIP) | drawing_data(drawing)
    for node in data["nodes"]:
        network.add_node(node.pop("id"), shape="box", **node)
    for edge in data["edges"]:
        network.add_edge(edge.pop("from"), edge.pop("to"), **edge)
    # pyvis's own template loads Bootstrap from the internet, and can put a name into the page as HTML.
    template = network.templateEnv.from_string(asset("plots/page.html"))
    script, style = (asset(f"ui/canvas/canvas.{kind}") for kind in ("js", "css"))
    return str(
        template.render(
            library=vis_library(),
            script=script.replace("export default function", "function mount"),
            style=style,
            data=data | {"nodes": network.nodes, "edges": network.edges},
            text=str(drawing.graph),
        )
    )
