"""What a user of the library can ask of a figure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import TypedDict, Unpack

import numpy as np

from egviz.errors import EgvizError, listing
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.drawing import Drawing, described
from egviz.plots.layout import placed
from egviz.plots.marks import Key, Marks, probability_marks, strength_marks, weight_marks
from egviz.plots.palette import FILLS
from egviz.plots.values import EdgeValues, Pair, by_pair, edge_weights
from egviz.scores.subset import SubsetScore


class Choices(TypedDict, total=False):
    """As `graph_svg` describes them."""

    weights: EdgeValues | SubsetScore | None
    probabilities: EdgeValues | None
    groups: Mapping[str, Iterable[str]] | None
    threshold: float | None
    legend: bool


def chosen(
    graph: MixedGraph, positions: Positions | None, marks: Marks, **choices: Unpack[Choices]
) -> Drawing:
    """The `marks` prevail over those that the choices make."""
    if unknown := [name for name in choices if name not in Choices.__annotations__]:
        raise EgvizError(f"A figure has no choice {unknown[0]!r}; it has {listing(Choices.__annotations__)}.")
    given, probabilities = choices.get("weights"), choices.get("probabilities")
    weights = None if given is None else edge_weights(given, graph)
    chances = None if probabilities is None else by_pair(probabilities, graph, "probabilities")
    if weights is not None and chances is not None:
        raise EgvizError("An edge's width can show its weight or its probability, but not both.")
    if chances and not all(0 <= p <= 1 + 1e-9 for p in chances.values()):
        raise EgvizError("The probabilities must lie between 0 and 1.")
    values = chances if weights is None else weights
    if (threshold := choices.get("threshold")) is not None:
        graph, values = _above(graph, values, threshold)
    if values is not None:
        weighted = strength_marks if isinstance(given, SubsetScore) else weight_marks
        marks = marks.over(probability_marks(values) if weights is None else weighted(values))
    if (groups := choices.get("groups")) is not None:
        marks = _coloured(graph, marks, groups)
    if not choices.get("legend", True):
        marks = replace(marks, legend=())
    return described(graph, placed(graph, _checked(positions or {}), values), marks)


def _above(
    graph: MixedGraph, values: Mapping[Pair, float] | None, threshold: float
) -> tuple[MixedGraph, dict[Pair, float]]:
    if values is None or not (isinstance(threshold, Real) and threshold >= 0):
        raise EgvizError("A threshold is a number from 0 up, and needs weights or probabilities.")
    kept = {pair: value for pair, value in values.items() if abs(value) > threshold}
    edges = (edge for edge in graph.edges if frozenset(edge[:2]) in kept)
    return MixedGraph.from_edges(graph.nodes, edges).with_roles(graph.roles), kept


def _coloured(graph: MixedGraph, marks: Marks, groups: Mapping[str, Iterable[str]]) -> Marks:
    if not isinstance(groups, Mapping) or not all(
        isinstance(names, Iterable) and not isinstance(names, str) for names in groups.values()
    ):
        raise EgvizError("Give the groups as a dict from each group's title to a list of names.")
    if len(groups) > len(FILLS):
        raise EgvizError(f"Colours can tell {len(FILLS)} groups apart, not {len(groups):,}.")
    fills: dict[str, str] = {}
    for names, colour in zip(groups.values(), FILLS, strict=False):
        for name in graph.names(graph.mask(names)):
            if fills.setdefault(name, colour) != colour:
                raise EgvizError(f"{name} is in two groups, and can have only one colour.")
    keys = tuple(map(Key, map(str, groups), FILLS))
    return replace(marks, fills={**fills, **marks.fills}, legend=keys + marks.legend)


def _checked(positions: Positions) -> Positions:
    try:
        points = np.array(list(positions.values()) or [(0, 0)], float)
    except (AttributeError, TypeError, ValueError):
        points = np.zeros(0)
    if points.shape[1:] != (2,) or not (np.abs(points) < 1e12).all():
        raise EgvizError("Give the positions as a dict from each name to its x and y.")
    return positions
