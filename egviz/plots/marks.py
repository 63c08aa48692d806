"""What to emphasise in a picture of a graph. The canvas and the SVG writer both draw from this."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from egviz.errors import counted
from egviz.graphs.components import component_masks
from egviz.graphs.conditions import Violation
from egviz.graphs.difference import difference
from egviz.graphs.mixed import Edge, MixedGraph, Positions
from egviz.plots.geometry import bends
from egviz.plots.palette import STROKES, Role, Stroke

Pair = frozenset[str]


@dataclass(frozen=True)
class Marks:
    """Strokes and labels by vertex or pair, `ghosts` that the graph lacks, and groups to shade.

    With `shaded` None, the chain components of two or more vertices are shaded.
    """

    nodes: Mapping[str, Stroke] = field(default_factory=dict)
    edges: Mapping[Pair, Stroke] = field(default_factory=dict)
    labels: Mapping[Pair, str] = field(default_factory=dict)
    ghosts: tuple[Edge, ...] = ()
    shaded: tuple[tuple[str, ...], ...] | None = None

    def plus(self, role: Role, nodes: Iterable[str] = (), edges: Iterable[Iterable[object]] = ()) -> Self:
        """These marks with more vertices and edges (`Edge`s or pairs of names) drawn in a role."""
        pairs = (frozenset(map(str, tuple(edge)[:2])) for edge in edges)
        return replace(
            self,
            nodes={**self.nodes, **dict.fromkeys(nodes, STROKES[role])},
            edges={**self.edges, **dict.fromkeys(pairs, STROKES[role])},
        )

    def strokes(self, graph: MixedGraph, at: Positions) -> Iterator[tuple[Edge, int, Stroke | None, str]]:
        """Each edge to draw, with its bend, its stroke if it is marked, and its label."""
        edges = (*graph.edges, *self.ghosts)
        for edge, bend in zip(edges, bends(edges, graph, at), strict=True):
            pair = frozenset((edge.a, edge.b))
            yield edge, bend, self.edges.get(pair), self.labels.get(pair, "")

    def rim(self, graph: MixedGraph, name: str) -> Stroke | None:
        return self.nodes.get(name, STROKES["unobserved"] if name in graph.roles.unobserved else None)

    def groups(self, graph: MixedGraph) -> tuple[tuple[str, ...], ...]:
        if self.shaded is not None:
            return self.shaded
        return tuple(graph.names(tau) for tau in component_masks(graph) if tau.bit_count() > 1)


PLAIN = Marks()


def differences(before: MixedGraph, after: MixedGraph) -> Marks:
    """Marks for a picture of `after`: new edges thick, removed ones dashed, redirected ones in orange."""
    added, removed, turned = difference(before, after)
    ghosts = tuple(edge for edge in removed if {edge.a, edge.b} <= set(after.nodes))
    marks = Marks(ghosts=ghosts).plus("removed", edges=ghosts)
    return marks.plus("added", edges=added).plus("changed", edges=turned)


def witness(violation: Violation, marks: Marks = PLAIN) -> Marks:
    return marks.plus("witness", violation.witness, violation.edges)


_MOST_NAMED = 2


def changes_in_words(before: MixedGraph, after: MixedGraph) -> str:
    """What to do to `before` to get `after`.

    >>> changes_in_words(MixedGraph.build("abc", lines=["ab"]), MixedGraph.build(arrows=["ab", "cb"]))
    'Add c → b. Redirect a – b.'
    """
    added, removed, now = difference(before, after)
    turned = tuple(before.edge(edge.a, edge.b) for edge in now)
    return " ".join(
        f"{verb} {', '.join(map(str, edges)) if len(edges) <= _MOST_NAMED else counted(len(edges), 'edge')}."
        for verb, edges in (("Add", added), ("Remove", removed), ("Redirect", turned))
        if edges
    )
