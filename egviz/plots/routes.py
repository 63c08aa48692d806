"""Edges that go round the vertices in their way, wherever those have been put.

Graphviz takes seconds to route 200 vertices at once, so it gets one edge and only the vertices that block it.
A route then depends on nothing else, and an edit leaves the others as they were.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from egviz.graphs.mixed import Edge, MixedGraph, Positions
from egviz.plots.geometry import RADIUS, along, distances, spines
from egviz.plots.graphviz import Box, Points, around, graphviz

MOST_VERTICES, MOST_EDGES = 500, 800
CLEAR = RADIUS + 5
_FARTHEST = 1e5  # Graphviz loses its way among larger coordinates
_ROUNDS = 12
_STEPS = np.linspace(0, 1, 9)[1:, None]
_BEZIER = np.hstack([k * _STEPS**i * (1 - _STEPS) ** (3 - i) for i, k in enumerate((1, 3, 3, 1))])


def routes(edges: Sequence[Edge], graph: MixedGraph, at: Positions) -> list[list[complex]]:
    """Each edge's points from centre to centre: two if it is straight."""
    centres = tuple(complex(*at[name]) for name in graph.nodes)
    ends = [(graph.index(edge.a), graph.index(edge.b)) for edge in edges]
    if len(centres) > MOST_VERTICES or len(edges) > MOST_EDGES:
        paths = [[centres[u], centres[v]] for u, v in ends]
    else:
        paths = _scene(graph.nodes, centres).paths(ends)
    # Two opposite arrows would read as one.
    return [
        _bowed(path) if edge.directed and (edge.b, edge.a) in graph.arrows else path
        for edge, path in zip(edges, paths, strict=True)
    ]


class _Scene:
    def __init__(self, names: tuple[str, ...], centres: tuple[complex, ...]) -> None:
        self.centres, self.halves = np.array(centres, complex), spines(names)
        self.known: dict[tuple[int, int], list[complex]] = {}

    def paths(self, ends: list[tuple[int, int]]) -> list[list[complex]]:
        if new := [pair for pair in ends if pair not in self.known]:
            lines = self.centres[np.array(new)]
            near = distances(lines[:, 0], lines[:, 1], self.centres, self.halves) < CLEAR
            for pair, line, blocked in zip(new, lines, near.sum(axis=1) > 2, strict=True):
                self.known[pair] = (self._around(*pair) if blocked else line).tolist()
        return [self.known[pair] for pair in ends]

    def _around(self, u: int, v: int) -> Points:
        if u > v:  # so that turning an arrow keeps its course
            return self._around(v, u)[::-1]
        path, avoided = self.centres[[u, v]], {u, v}
        start, end = path.tolist()
        for _ in range(_ROUNDS if abs(end - start) < _FARTHEST else 0):
            near = (distances(path[:-1], path[1:], self.centres, self.halves) < CLEAR).any(axis=0)
            if not (met := set(np.flatnonzero(near).tolist()) - avoided):
                break
            avoided |= met
            others = sorted(avoided - {u, v})
            boxes = (Box(complex(self.centres[w]) - start, self.halves[w] + RADIUS, RADIUS) for w in others)
            path = start + _detour(end - start, tuple(boxes))
        return path


_scene = lru_cache(maxsize=64)(_Scene)


@lru_cache(maxsize=8192)
def _detour(end: complex, obstacles: tuple[Box, ...]) -> Points:
    """From the origin."""
    ends = [Box(0j, 0.5, 0.5), Box(end, 0.5, 0.5)]
    boxes = [box for box in _apart(obstacles) if min(_gap(box, each) for each in ends) > 4]
    if not boxes or _gap(*ends) <= 4:
        return np.array([0, end])
    # A longer edge passes farther out, so that two edges round one vertex stay two.
    wanted = min(7 + abs(end) / 60, 24)
    margins = [
        min(wanted, *(_gap(box, other) / 2 - 1.5 for other in ends + boxes if other is not box))
        for box in boxes
    ]
    grown = [Box(box.at, box.across + m, box.down + m) for box, m in zip(boxes, margins, strict=True)]
    options = {"splines": "true", "esep": "+0", "notranslate": "true"}
    centres, (controls,) = graphviz("nop2", options, dict(enumerate(ends + grown)), [(0, 1, {})])
    pieces = [_BEZIER @ (controls[k : k + 4] - centres[0]) for k in range(0, len(controls) - 3, 3)]
    return np.concatenate([[0], np.concatenate([*pieces, [end]])[:-2], [end]])


def _gap(a: Box, b: Box) -> float:
    offset = a.at - b.at
    return max(abs(offset.real) - a.across - b.across, abs(offset.imag) - a.down - b.down)


def _apart(obstacles: Sequence[Box]) -> list[Box]:
    """With one box round any that leave no way between them. Graphviz gives up on boxes that touch."""
    boxes = list(obstacles)
    while close := next((pair for pair in combinations(boxes, 2) if _gap(*pair) < 8), None):
        boxes = [*(box for box in boxes if box not in close), around(close)]
    return boxes


def _bowed(path: list[complex]) -> list[complex]:
    shares, chord = np.linspace(0, 1, 25), path[-1] - path[0]
    aside = (14j if len(path) == 2 else 5j) * chord / (abs(chord) or 1)
    bowed: list[complex] = (along(np.array(path), shares) - aside * np.sin(np.pi * shares)).tolist()
    return bowed
