"""GraphML, as networkx, igraph, Gephi and yEd write it."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from egviz.errors import EgvizError
from egviz.formats.graph_file import (
    GraphFile,
    arcs_as_edges,
    excerpt,
    meaningless_edge,
    require_edge_count,
    require_names,
)
from egviz.graphs.mixed import Edge, MixedGraph, Positions
from egviz.graphs.text import parse_position


def is_graphml(text: str) -> bool:
    return bool(re.match(r"\s*<(?:\?xml|!--|!DOCTYPE|graphml)", text))


def parse_graphml(text: str) -> GraphFile:
    root = _root(text)
    keys = {key.get("id"): key.get("attr.name", "").lower() for key in root.iterfind("{*}key")}

    def data(element: Element) -> dict[str, str]:
        return {keys.get(item.get("key"), ""): item.text or "" for item in element.iterfind("{*}data")}

    labels, places = {}, {}
    for node in root.iterfind(".//{*}node"):
        identifier, values = node.get("id", ""), data(node)
        if node.find("{*}graph") is None:  # A node that holds a graph is one of yEd's groups.
            drawn, box = node.findtext("*/*/{*}NodeLabel", ""), node.find("*/*/{*}Geometry")
            labels[identifier] = (values.get("name") or values.get("label") or drawn).strip()
            places[identifier] = parse_position((values if box is None else box).get(c, "") for c in "xy")

    undirected = root.find("{*}graph[@edgedefault='undirected']") is not None
    elements = root.findall(".//{*}edge")
    require_edge_count(len(elements))
    edges, arcs = [], []
    for edge in elements:
        a, b = edge.get("source", ""), edge.get("target", "")
        if unknown := [end for end in (a, b) if end not in labels]:
            raise EgvizError(f"GraphML: an edge ends at {excerpt(unknown[0])}, which is not a vertex.")
        kind = data(edge).get("kind", "").strip().lower()
        if kind in ("bidirected", "circle"):
            raise EgvizError(f"GraphML: {meaningless_edge(labels[a] or a, labels[b] or b, kind)}.")
        if kind in ("arrow", "directed", "line", "undirected"):
            edges.append(Edge(a, b, kind in ("arrow", "directed")))
        elif edge.get("directed", "false" if undirected else "true") in ("false", "0"):
            edges.append(Edge(a, b, False))
        else:
            arcs.append((a, b))

    paired = arcs_as_edges(arcs)
    numbered = all(re.fullmatch(r"(?:n?\d+(?:::)?)++", identifier) for identifier in labels)
    by_label = numbered and len(set(labels.values()) - {""}) == len(labels)
    names = labels if by_label else {identifier: identifier for identifier in labels}
    return GraphFile(
        MixedGraph.from_edges(labels, edges + paired).renamed(names),
        "GraphML",
        {names[identifier]: place for identifier, place in places.items() if place},
        "" if all(edge.directed for edge in paired) else "Two opposite edges are read as a line.",
    )


def _root(text: str) -> Element:
    if "<!ENTITY" in text:
        raise EgvizError("The XML declares entities, which GraphML does not need and egviz does not expand.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise EgvizError(f"The GraphML is cut short or damaged: {error}.") from None
    graphs = root.findall("{*}graph")
    if not root.tag.endswith("graphml") or len(graphs) != 1:
        raise EgvizError("The XML is not GraphML with exactly one graph.")
    if root.find(".//{*}hyperedge") is not None:
        raise EgvizError("The GraphML has a hyperedge, which has no meaning in an essential graph.")
    return root


def graphml_text(graph: MixedGraph, positions: Positions) -> str:
    """A directed graph, as networkx requires. Each edge has a `kind`, and a line runs both ways."""
    import networkx as nx

    unwritable = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    require_names(graph.nodes, unwritable, "GraphML", "XML forbids control characters")
    digraph = graph.to_networkx()
    for name in positions.keys() & graph.nodes:
        x, y = positions[name]
        digraph.nodes[name].update(x=float(x), y=float(y))
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *nx.generate_graphml(digraph), ""])
