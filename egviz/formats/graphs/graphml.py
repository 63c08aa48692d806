"""GraphML, as networkx, igraph, Gephi and yEd write it.

It is parsed here because networkx refuses mixed graphs, and passes over the heads that yEd draws.
"""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from egviz.errors import EgvizError
from egviz.formats.graph_file import GraphFile, marks, require_edge_count
from egviz.formats.graphs.drawn import Connector, drawn_graph
from egviz.formats.graphs.links import NO, ROLE_KEYS, Attributes
from egviz.graphs.mixed import MixedGraph, Positions


def is_graphml(text: str) -> bool:
    return bool(re.match(r"\s*<(?:\?xml|!--|!DOCTYPE|graphml)", text))


def parse_graphml(text: str) -> GraphFile:
    root = _root(text)
    keys = {key.get("id"): key.get("attr.name", "").lower() for key in root.iterfind("{*}key")}
    defaults = {tag: _defaults(root, tag) for tag in ("node", "edge")}

    def data(element: Element, tag: str) -> Attributes:
        own = {keys.get(item.get("key"), ""): item.text or "" for item in element.iterfind("{*}data")}
        return defaults[tag] | own

    vertices = {}
    for node in root.iterfind(".//{*}node"):
        if node.find("{*}graph") is None:  # A node that holds a graph is one of yEd's groups.
            texts = ((label.text or "").strip() for label in node.iterfind("*/*/{*}NodeLabel"))
            drawn = {**_style(node, "Geometry"), "text": next(filter(None, texts), "")}
            vertices[node.get("id", "")] = data(node, "node") | drawn

    require_edge_count(len(root.findall(".//{*}edge")))
    edges = []
    for graph in root.iterfind(".//{*}graph"):
        usual = "false" if graph.get("edgedefault") == "undirected" else "true"
        for edge in graph.iterfind("{*}edge"):
            heads = _style(edge, "Arrows")
            edges.append(
                Connector(
                    edge.get("source", ""),
                    edge.get("target", ""),
                    edge.get("directed", usual).lower() not in NO,
                    data(edge, "edge").get("kind", ""),
                    (heads.get("source", "none"), heads.get("target", "none")) if heads else None,
                    _style(edge, "LineStyle").get("type", "line") != "line",
                )
            )
    return drawn_graph("GraphML", vertices, edges)


def _defaults(root: Element, tag: str) -> Attributes:
    """Only those that matter, so that a file of many keys does not swell each element."""
    keys = (key for key in root.iterfind("{*}key[{*}default]") if key.get("for", "all") in (tag, "all"))
    found = {key.get("attr.name", "").lower(): key.findtext("{*}default", "") for key in keys}
    return {name: found[name] for name in ("kind", *ROLE_KEYS) if name in found}


def _style(element: Element, part: str) -> Attributes:
    """A part of yEd's drawing of a vertex or an edge."""
    found = element.find("*/*/{*}" + part)
    return {} if found is None else found.attrib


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

    digraph = graph.to_networkx()
    for name in positions.keys() & graph.nodes:
        x, y = positions[name]
        digraph.nodes[name].update(x=float(x), y=float(y))
    for role, names in marks(graph).items():
        digraph.add_nodes_from(names, role=role)
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *nx.generate_graphml(digraph), ""])
