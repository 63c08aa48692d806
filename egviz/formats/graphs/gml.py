"""GML, as networkx, igraph, DoWhy and yEd write it. networkx parses it."""

import re
from typing import Any

from egviz.errors import EgvizError
from egviz.formats.graph_file import GraphFile, excerpt
from egviz.formats.graphs.drawn import Connector, drawn_graph
from egviz.formats.graphs.links import Attributes

_START = re.compile(
    r'(?:\s++|#[^\n]*+|(?:Creator|Version)\s++(?:"[^"]*+"|[\d.]++))*+graph\s*+\[(?=\s*+(?:\]\s*+$|#|\w++[\s\["]++[^\s=\]]))'
)
_HEADS = {"none": ("none", "none"), "last": ("none", ">"), "first": ("<", "none"), "both": ("<", ">")}


def is_gml(text: str) -> bool:
    return bool(_START.match(text))


def parse_gml(text: str) -> GraphFile:
    import networkx as nx

    # A drawing may have two edges between a pair, which networkx allows only in a multigraph.
    if (start := _START.match(text)) and not re.search(r"\bmultigraph\s+1", text):
        text = f"{start[0]} multigraph 1 {text[start.end() :]}"
    try:
        graph = nx.parse_gml(text, label="id")
    except Exception as error:  # on damaged text networkx raises many kinds besides its own
        raise EgvizError(f"The GML is cut short or damaged: {excerpt(str(error), 100)}.") from None
    by_yed = bool(re.match(r'\s*Creator\s+"yFiles"', text))
    vertices = {str(v): _attributes(data) for v, data in graph.nodes(data=True) if not data.get("isGroup")}
    edges = []
    for a, b, data in graph.edges(data=True):
        style = _attributes(data)
        ends = (style.get("sourcearrow", "none"), style.get("targetarrow", "none")) if by_yed else None
        ends = _HEADS.get(style.get("arrow", ""), ends)
        # networkx forgets which end of an undirected edge was its source.
        if ends and ends[0] != ends[1] and not graph.is_directed():
            raise EgvizError("The GML draws arrows in an undirected graph; give it the line 'directed 1'.")
        dashed = style.get("style", "line") != "line"
        edges.append(Connector(str(a), str(b), graph.is_directed(), style.get("kind", ""), ends, dashed))
    return drawn_graph("GML", vertices, edges)


def _attributes(data: dict[str, Any]) -> Attributes:
    """An element's own values, with those of its `graphics`."""
    graphics = data.get("graphics")
    values = data | (graphics if isinstance(graphics, dict) else {})
    return {key.lower(): str(value) for key, value in values.items() if isinstance(value, str | int | float)}
