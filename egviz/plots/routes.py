"""Edges that go round the vertices in their way, wherever those have been put.

Most take one gentle arc. Graphviz winds the rest between the vertices. It takes seconds to route 200 vertices
at once, so it gets one edge and only the vertices that block it. No route depends on another edge, so an edit
leaves the others as they were.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from egviz.data.table import Floats
from egviz.graphs.mixed import Edge, MixedGraph, Positions
from egviz.plots.geometry import RADIUS, along, distances, from_spine, spines
from egviz.plots.graphviz import Box, Points, around, graphviz

MOST_VERTICES, MOST_EDGES = 500, 800
CLEAR = RADIUS + 5
_FARTHEST = 1e5  # Graphviz loses its way among larger coordinates
_ROUNDS = 12
_TRUE = 0.04  # how far, in pixels, a curve's chords may stray from it
# How far aside the two inner control points of an arc lie, the gentlest first.
_ASIDE = np.array([0, 12, 24, 38, 56, 80, 112, 156, 220])
_ARCS = np.array(
    sorted(
        {(k * a, side * k * b) for a in _ASIDE for b in _ASIDE for k in (1, -1) for side in (1, -1)},
        key=lambda arc: (abs(arc[0]) + abs(arc[1]) + 0.6 * abs(arc[0] - arc[1]), arc),
    )[1:]
)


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
        if not 1 < abs(self.centres[v] - self.centres[u]) < _FARTHEST:
            return self.centres[[u, v]]
        arc = self._arc(u, v)
        if (room := self._room(arc, u, v)) >= CLEAR - 1:
            return arc
        winding = self._winding(u, v)
        return winding if self._room(winding, u, v) > room else arc

    def _room(self, path: Points, u: int, v: int) -> float:
        found = distances(path[:-1], path[1:], self.centres, self.halves).min(axis=0)
        return float(np.delete(found, [u, v]).min(initial=np.inf))

    def _arc(self, u: int, v: int) -> Points:
        """The gentlest single curve that is clear, or else the one that is nearest to being so."""
        start, end = self.centres[[u, v]]
        length, chord = abs(end - start), end - start
        arcs = _ARCS[np.abs(_ARCS).max(axis=1) <= 30 + 0.4 * length]
        controls = start + chord * (np.arange(4) / 3 + 1j * np.pad(arcs, ((0, 0), (1, 1))) / length)
        away = distances(self.centres[[u]], self.centres[[v]], self.centres, self.halves)[0]
        away[[u, v]] = np.inf
        basis, best, most = _bezier(min(int(length / 12) + 2, 120)), controls[0], -np.inf
        # A longer edge passes farther out, so that two edges round one vertex stay two.
        wanted = CLEAR + 1 + min(length / 100, 8)
        for some in np.array_split(np.arange(len(arcs)), range(24, len(arcs), 48)):
            near = away < 0.75 * np.abs(arcs[some]).max() + wanted
            points = (controls[some, None] * basis).sum(axis=2)
            room = from_spine(points[..., None] - self.centres[near], self.halves[near]).min(axis=(1, 2))
            room = np.minimum(room, wanted)
            if room.max() > most:
                best, most = controls[some[room.argmax()]], room.max()
            if most >= CLEAR:
                break
        return np.append(start, _curve(best))

    def _winding(self, u: int, v: int) -> Points:
        path, avoided = self.centres[[u, v]], {u, v}
        start, end = path.tolist()
        for _ in range(_ROUNDS):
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
    pieces = [_curve(controls[k : k + 4] - centres[0]) for k in range(0, len(controls) - 3, 3)]
    return np.concatenate([[0], np.concatenate([*pieces, [end]])[:-2], [end]])


def _curve(controls: Points) -> Points:
    """A cubic Bézier curve after its first point, in as many chords as it takes to look smooth."""
    steps = math.ceil(math.sqrt(0.75 * np.abs(np.diff(controls, 2)).max() / _TRUE))
    points: Points = _bezier(max(steps, 2))[1:] @ controls
    return points


@lru_cache(maxsize=256)
def _bezier(steps: int) -> Floats:
    t = np.linspace(0, 1, steps + 1)[:, None]
    return np.hstack([k * t**i * (1 - t) ** (3 - i) for i, k in enumerate((1, 3, 3, 1))])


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
    shares, chord = np.linspace(0, 1, max(25, len(path))), path[-1] - path[0]
    aside = (14j if len(path) == 2 else 5j) * chord / (abs(chord) or 1)
    bowed: list[complex] = (along(np.array(path), shares) - aside * np.sin(np.pi * shares)).tolist()
    return bowed
