"""Tetrad's graph text, which causal-learn prints too."""

import re

from egviz.errors import EgvizError
from egviz.formats.graph_file import (
    GraphFile,
    excerpt,
    line_error,
    meaningless_edge,
    require_edge_count,
    require_names,
)
from egviz.graphs.mixed import Edge, MixedGraph

TITLE = "Tetrad text"
_HEADING = re.compile(r"^[^\S\n]*+graph[^\S\n]++(nodes|edges)[^\S\n]*+:", re.IGNORECASE | re.MULTILINE)
_EDGE = re.compile(r"(?:\d++\.\s*+)?(\S++)\s++([-<o]-[->o])\s++(\S++)")


def is_tetrad(text: str) -> bool:
    return bool(_HEADING.search(text))


def parse_tetrad(text: str) -> GraphFile:
    sections = _sections(text)
    if "nodes" not in sections or "edges" not in sections:
        raise EgvizError(f"{TITLE} needs the headings 'Graph Nodes:' and 'Graph Edges:'; is it cut short?")
    # Tetrad puts a latent variable in parentheses here, though not in its edges.
    words = (word for _, line in sections["nodes"] for word in re.findall(r"[^\s;,]+", line))
    nodes = dict.fromkeys(re.sub(r"^\((.+)\)$", r"\1", word) for word in words)
    require_edge_count(len(sections["edges"]))
    edges = []
    for number, line in sections["edges"]:
        match = _EDGE.match(line)
        if match is None:
            raise line_error(
                TITLE, number, f"expected an edge such as '1. A --> B' but found {excerpt(line)}"
            )
        a, mark, b = match.groups()
        if mark not in ("-->", "<--", "---"):
            raise line_error(
                TITLE, number, meaningless_edge(a, b, "bidirected" if mark == "<->" else "circle")
            )
        if unknown := [name for name in (a, b) if name not in nodes]:
            raise line_error(TITLE, number, f"{excerpt(unknown[0])} is not listed under 'Graph Nodes:'")
        edges.append(Edge(b, a, True) if mark == "<--" else Edge(a, b, mark == "-->"))
    return GraphFile(MixedGraph.from_edges(nodes, edges), TITLE)


def _sections(text: str) -> dict[str, list[tuple[int, str]]]:
    """The numbered lines under the two headings. A blank line ends a section."""
    sections: dict[str, list[tuple[int, str]]] = {}
    current, ended = "", False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if heading := _HEADING.match(line):
            current, ended, line = heading[1].lower(), False, line[heading.end() :].strip()
            if current in sections:
                raise line_error(TITLE, number, "a second graph begins; keep one in a file")
            sections[current] = []
        if not current:
            continue
        if not line:
            ended = ended or not heading
        elif not ended:
            sections[current].append((number, line))
        elif not sections[current] and (current == "nodes" or _EDGE.match(line)):
            sections[current], ended = [(number, line)], False
        elif current == "edges" and _EDGE.match(line):
            raise line_error(TITLE, number, "this edge follows a blank line, which ends the list of edges")
        else:
            current = ""
    return sections


def tetrad_text(graph: MixedGraph) -> str:
    rule = "its names have no spaces, commas or semicolons, and no parentheses around them"
    require_names(graph.nodes, r"[\s;,\x00]|^\(.+\)$", TITLE, rule)
    edges = [f"{k}. {a} {'-->' if arrow else '---'} {b}" for k, (a, b, arrow) in enumerate(graph.edges, 1)]
    return "\n".join(["Graph Nodes:", ";".join(graph.nodes), "", "Graph Edges:", *edges, ""])
