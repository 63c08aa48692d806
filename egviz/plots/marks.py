"""What to emphasise in a picture of a graph. The canvas and every export draw from this."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from egviz.errors import counted
from egviz.graphs.components import component_masks
from egviz.graphs.conditions import Violation
from egviz.graphs.difference import difference
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.plots.palette import BLUE, GREEN, GREY, SLATE, STROKES, VERMILLION, Role, Stroke
from egviz.plots.values import Pair, dense, relative, strengths
from egviz.scores.subset import SubsetScore


class Key(NamedTuple):
    """An entry of a legend: an edge's stroke, or a vertex's colour."""

    words: str
    look: Stroke | str


@dataclass(frozen=True)
class Marks:
    """Strokes and labels by vertex or pair, `ghosts` that the graph lacks, and groups to shade.

    With `shaded` None, the chain components of two or more vertices are shaded. `fills` colour vertices, and
    `captions` stand beside them in place of their roles.
    """

    nodes: Mapping[str, Stroke] = field(default_factory=dict)
    edges: Mapping[Pair, Stroke] = field(default_factory=dict)
    labels: Mapping[Pair, str] = field(default_factory=dict)
    ghosts: tuple[Edge, ...] = ()
    shaded: tuple[tuple[str, ...], ...] | None = None
    fills: Mapping[str, str] = field(default_factory=dict)
    captions: Mapping[str, str] = field(default_factory=dict)
    legend: tuple[Key, ...] = ()

    def plus(self, role: Role, nodes: Iterable[str] = (), edges: Iterable[Iterable[object]] = ()) -> Self:
        """These marks with more vertices and edges (`Edge`s or pairs of names) drawn in a role."""
        pairs = (frozenset(map(str, tuple(edge)[:2])) for edge in edges)
        return replace(
            self,
            nodes={**self.nodes, **dict.fromkeys(nodes, STROKES[role])},
            edges={**self.edges, **dict.fromkeys(pairs, STROKES[role])},
        )

    def over(self, under: "Marks") -> Self:
        """These marks, with the strokes, labels and keys of those `under` them wherever they have none."""
        return replace(
            self,
            edges={**under.edges, **self.edges},
            labels={**under.labels, **self.labels},
            shaded=under.shaded if self.shaded is None else self.shaded,
            legend=under.legend + self.legend,
        )

    def rim(self, graph: MixedGraph, name: str) -> Stroke | None:
        return self.nodes.get(name, STROKES["unobserved"] if name in graph.roles.unobserved else None)

    def groups(self, graph: MixedGraph) -> tuple[tuple[str, ...], ...]:
        if self.shaded is not None:
            return self.shaded
        return tuple(graph.names(tau) for tau in component_masks(graph) if tau.bit_count() > 1)


PLAIN = Marks()
_MOST_WEIGHTS, _MOST_CHANCES = 16, 40
_LIKELY, _UNLIKELY = Stroke(BLUE, 4), Stroke(GREY, 2, (6, 6))


def weight_marks(weights: Mapping[Pair, float], what: str = "weight") -> Marks:
    """Edges as wide as their weights, dashed where those are negative, and labelled if they are few."""
    largest = max(map(abs, weights.values()), default=0) or 1
    signs = {"Positive": Stroke(GREEN, 3), "Negative": Stroke(VERMILLION, 3, (10, 7))}
    sign = {pair: "Negative" if w < 0 else "Positive" for pair, w in weights.items()}
    few, strokes = len(weights) <= _MOST_WEIGHTS, {}
    for pair, w in weights.items():
        # Among many edges, the weak ones fade as well.
        share = abs(w) / largest
        opacity = 1 if few else min(0.25 + 1.5 * share, 1)
        strokes[pair] = signs[sign[pair]]._replace(width=1 + 6 * share, opacity=opacity)
    digits = "z.2f" if 0.05 < largest < 100 else ".3g"
    labels = {pair: format(w, digits).replace("-", "−") for pair, w in weights.items() if few}
    keys = tuple(Key(f"{word} {what}", look) for word, look in signs.items() if word in sign.values())
    return Marks(edges=strokes, labels=labels, shaded=(), legend=keys)


def strength_marks(sizes: Mapping[Pair, float]) -> Marks:
    """Strong edges stand out, and the weak ones recede without vanishing."""

    def look(share: float) -> Stroke:
        return Stroke(SLATE, 1.2 + 3.3 * share**2, opacity=min(0.35 + share**2, 1))

    shares = relative(np.array(list(sizes.values()))).tolist()
    keys = Key("Strong dependence", look(1)), Key("Weak dependence", look(0.3))
    return Marks(edges=dict(zip(sizes, map(look, shares), strict=True)), shaded=(), legend=keys)


def dense_marks(graph: MixedGraph, score: SubsetScore | None) -> Marks:
    """The strengths by which a dense graph is laid out. Any other graph stays plain."""
    sizes = strengths(graph, score) if dense(graph) else None
    return strength_marks(sizes) if sizes else PLAIN


def probability_marks(chances: Mapping[Pair, float], what: str = "Probability") -> Marks:
    """The thicker the likelier, dashed up to a half, and labelled below 0.95 if they are few."""
    looks = {True: Key(f"{what} above 0.5", _LIKELY), False: Key(f"{what} up to 0.5", _UNLIKELY)}
    strokes = {
        pair: (_LIKELY if p > 0.5 else _UNLIKELY)._replace(width=1 + 4 * p) for pair, p in chances.items()
    }
    labels = {pair: f"{p:.2f}" for pair, p in chances.items() if p < 0.95 and len(chances) <= _MOST_CHANCES}
    keys = tuple(key for likely, key in looks.items() if likely in {p > 0.5 for p in chances.values()})
    return Marks(edges=strokes, labels=labels, shaded=(), legend=keys)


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
