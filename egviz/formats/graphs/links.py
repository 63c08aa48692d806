"""From the vertices and edges of any format to a graph: the rules for kinds of edge, names and roles."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from egviz.errors import EgvizError, listing
from egviz.formats.graph_file import GraphFile, line_error, require_edge_count
from egviz.graphs.mixed import NO_ROLES, Edge, MixedGraph, Positions, Roles

Kind = Literal["arrow", "back", "line", "arc", "bidirected", "two heads", "circle"]
"""An arc is an arrow unless its opposite is there too. Two heads are a bidirected edge or a line."""
Attributes = dict[str, str]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("arrow", "directed", "->", "-->", "→"), "arrow"),
    **dict.fromkeys(("<-", "<--", "←"), "back"),
    **dict.fromkeys(("line", "undirected", "-", "--", "---"), "line"),
    **dict.fromkeys(("bidirected", "<->", "<-->", "↔"), "bidirected"),
}
_REFUSED = {
    "circle": "is a circle edge, which has no meaning in an essential graph",
    "two heads": "has two heads; remove both for a line, or make it dashed for an unobserved common cause",
}
YES, NO = ("true", "yes", "1"), ("false", "no", "0")
ROLE_KEYS = ("role", "observed", "latent", *Roles._fields)


class Link(NamedTuple):
    """An edge as a file gives it, on this `line` if that is known."""

    a: str
    b: str
    kind: Kind
    line: int = 0


def kind_named(word: str) -> Kind | None:
    word = word.strip().lower()
    return "circle" if re.fullmatch("circle|[o@]-[->o@]|[-<]-[o@]", word) else _KINDS.get(word)


def kind_drawn(at_a: str, at_b: str, confounding: bool) -> Kind:
    """From the shapes at an edge's ends. Some draw a line with two heads, so `confounding` must be plain."""
    if re.search("dot|circle", at_a + at_b):
        return "circle"
    if at_a == "none":
        return "line" if at_b == "none" else "arrow"
    return "back" if at_b == "none" else "bidirected" if confounding else "two heads"


def vertex_names(labels: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """The name of each identifier, and a note. Labels name the vertices where those are only numbered."""
    own = {identifier: identifier for identifier in labels}
    if not all(re.fullmatch(r"(?:(?:n|node)?\d++(?:::)?)++", identifier) for identifier in labels):
        return own, ""
    names = {identifier: " ".join(label.split()) or identifier for identifier, label in labels.items()}
    if len(set(names.values())) < len(names):
        return own, "Two vertices have the same label, so all keep their numbers."
    return names, "The vertices are numbered, so their labels name them." * (names != own)


def roles_in(vertices: Mapping[str, Attributes]) -> Roles:
    """From `role=exposure` as we write it, a flag such as `latent=true`, or DoWhy's `observed=no`."""

    def role(attributes: Attributes) -> str:
        said = {key: attributes.get(key, "").strip().lower() for key in ROLE_KEYS}
        words = {said["role"], *(key for key in ROLE_KEYS if said[key] in YES)}
        if said["observed"] in NO or words & {"latent", "unobserved"}:
            return "unobserved"
        return min(words.intersection(Roles._fields), default="")

    found = {name: role(attributes) for name, attributes in vertices.items() if attributes}
    return Roles._make(tuple(name for name in found if found[name] == each) for each in Roles._fields)


def assembled(
    title: str,
    nodes: Iterable[str],
    links: Sequence[Link],
    *notes: str,
    roles: Roles = NO_ROLES,
    positions: Positions | None = None,
) -> GraphFile:
    require_edge_count(len(links))
    arcs = {link[:2] for link in links if link.kind == "arc"}
    edges, confounded, paired = [], [], False
    for a, b, kind, line in links:
        if kind in _REFUSED:
            problem = f"the edge between {a} and {b} {_REFUSED[kind]}"
            raise line_error(title, line, problem) if line else EgvizError(f"{title}: {problem}.")
        if kind == "bidirected":
            confounded.append((a, b))
        elif kind == "arc" and (b, a) in arcs:
            edges.append(Edge(a, b, False))
            paired = True
        else:
            edges.append(Edge(b, a, True) if kind == "back" else Edge(a, b, kind != "line"))
    graph = MixedGraph.from_edges(nodes, edges).with_roles(roles).confounded(confounded)
    said = [*notes, "Two opposite edges are read as a line." * paired, confounding_note(confounded)]
    return GraphFile(graph, title, positions or {}, " ".join(filter(None, said)))


def confounding_note(pairs: Sequence[tuple[str, str]]) -> str:
    edges = listing((f"{a} ↔ {b}" for a, b in pairs), 3)
    return f"A bidirected edge is read as an unobserved common cause: {edges}." * bool(pairs)
