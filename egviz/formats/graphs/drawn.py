"""What GraphML and GML share: vertices and edges with attributes, which yEd also draws."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from egviz.errors import EgvizError
from egviz.formats.graph_file import GraphFile, excerpt
from egviz.formats.graphs.links import (
    Attributes,
    Kind,
    Link,
    assembled,
    kind_drawn,
    kind_named,
    roles_in,
    vertex_names,
)
from egviz.graphs.text import parse_position


class Connector(NamedTuple):
    """An edge between two identifiers. `ends` are the shapes at its source and target, if it was drawn."""

    source: str
    target: str
    directed: bool
    word: str
    ends: tuple[str, str] | None
    dashed: bool

    @property
    def kind(self) -> Kind:
        named = kind_named(self.word)
        # An editor keeps our attribute `kind` while the user turns an arrow round.
        if self.ends and named in (None, "arrow"):
            drawn = kind_drawn(*self.ends, self.dashed)
            return "arc" if drawn == "arrow" and not named else drawn
        return named or ("arc" if self.directed else "line")


def drawn_graph(title: str, vertices: Mapping[str, Attributes], edges: Iterable[Connector]) -> GraphFile:
    """A vertex is named by the `text` drawn on it, or else its `name` or `label`."""
    labels = {v: at.get("text") or at.get("name") or at.get("label", "") for v, at in vertices.items()}
    names, note = vertex_names(labels)
    links = []
    for edge in edges:
        if unknown := [end for end in edge[:2] if end not in names]:
            raise EgvizError(f"{title}: an edge ends at {excerpt(str(unknown[0]))}, which is not a vertex.")
        links.append(Link(names[edge.source], names[edge.target], edge.kind))
    named = {names[v]: attributes for v, attributes in vertices.items()}
    places = {name: parse_position(at.get(c, "") for c in "xy") for name, at in named.items()}
    positions = {name: place for name, place in places.items() if place}
    return assembled(title, named, links, note, roles=roles_in(named), positions=positions)
