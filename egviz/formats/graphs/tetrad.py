"""Tetrad's graph text, which causal-learn prints too."""

import re

from egviz.errors import EgvizError, listing
from egviz.formats.graph_file import GraphFile, excerpt, line_error, require_edge_count, require_names
from egviz.formats.graphs.links import Link, assembled, kind_named
from egviz.graphs.mixed import MixedGraph, Roles

TITLE = "Tetrad text"
_HEADING = re.compile(r"^[^\S\n]*+graph[^\S\n]++(nodes|edges)[^\S\n]*+:", re.IGNORECASE | re.MULTILINE)
_EDGE = re.compile(r"(?:\d++\.\s*+)?(\S++(?:\s++\S++){0,20}?)\s++([-<o]-[->o])\s++(\S++(?:\s++\S++){0,20})")
_WRAPPED = r"\(.+\)|\[.+\]"


def is_tetrad(text: str) -> bool:
    return bool(_HEADING.search(text))


def parse_tetrad(text: str) -> GraphFile:
    sections = _sections(text)
    if "nodes" not in sections or "edges" not in sections:
        raise EgvizError(f"{TITLE} needs the headings 'Graph Nodes:' and 'Graph Edges:'; is it cut short?")
    listed = "\n".join(line for _, line in sections["nodes"])
    # Old versions part the names by spaces. Where they are parted otherwise, a name may have some.
    words = map(str.split, re.split(r"[;,\n]" if re.search("[;,]", listed) else r"\s", listed))
    # Here, though not in the edges, a latent variable is in parentheses and a selection variable in brackets.
    nodes: dict[str, str] = {}
    for word in filter(None, map(" ".join, words)):
        name, bracket = (word[1:-1], word[0]) if re.fullmatch(_WRAPPED, word) else (word, "")
        nodes[name] = bracket
    require_edge_count(len(sections["edges"]))
    links = []
    for number, line in sections["edges"]:
        match = _EDGE.match(line)
        if match is None:
            raise line_error(
                TITLE, number, f"expected an edge such as '1. A --> B' but found {excerpt(line)}"
            )
        a, rest = " ".join(match[1].split()), match[3].split()
        # Remarks may follow the second name.
        beginnings = (" ".join(rest[:k]) for k in range(len(rest), 0, -1))
        b = next((name for name in beginnings if name in nodes), rest[0])
        if unknown := [name for name in (a, b) if name not in nodes]:
            raise line_error(TITLE, number, f"{excerpt(unknown[0])} is not listed under 'Graph Nodes:'")
        links.append(Link(a, b, kind_named(match[2]) or "circle", number))
    latent, selected = (tuple(name for name in nodes if nodes[name] == bracket) for bracket in "([")
    note = f"A selection variable is read as an ordinary vertex: {listing(selected, 4)}." * bool(selected)
    return assembled(TITLE, nodes, links, note, roles=Roles(unobserved=latent))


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
    rule = "its names have no spaces, commas or semicolons, and no brackets around them"
    require_names(graph.nodes, rf"[\s;,]|^(?:{_WRAPPED})$", TITLE, rule)
    latent = set(graph.roles.unobserved)
    nodes = (f"({name})" if name in latent else name for name in graph.nodes)
    edges = [f"{k}. {a} {'-->' if arrow else '---'} {b}" for k, (a, b, arrow) in enumerate(graph.edges, 1)]
    return "\n".join(["Graph Nodes:", ";".join(nodes), "", "Graph Edges:", *edges, ""])
