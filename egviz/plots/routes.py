"""Edges that go round the vertices in their way, wherever those have been put.

Most take one gentle arc. Graphviz winds the rest between the vertices. It takes seconds to route 200 vertices
at once, so it gets one edge and only the vertices that block it. No route depends on another edge, so an edit
leaves the others as they were.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, product
from operator import itemgetter

import numpy as np

from egviz.data.table import Floats
from egviz.graphs.mixed import Edge, MixedGraph, Positions
from egviz.plots.geometry import RADIUS, along, distances, from_spine, near, spines
from egviz.plots.graphviz import Box, Points, around, graphviz

MOST_VERTICES, MOST_EDGES = 500, 800
CLEAR = RADIUS + 5
_FARTHEST = 1e5  # Graphviz loses its way among larger coordinates
_ROUNDS = 12
_TRUE = 0.04  # how far, in pixels, a curve's chords may stray from it
_AMPLE = CLEAR + 9


def _arcs(*aside: int) -> list[Floats]:
    """How far aside the two inner control points may lie, in three bands with the gentlest first."""
    pairs = sorted(product({side * each for each in aside for side in (1, -1)}, repeat=2))
    pairs.sort(key=lambda arc: abs(arc[0]) + abs(arc[1]) + 0.6 * abs(arc[0] - arc[1]))
    return np.split(np.array(pairs[1:], float), [32, 80])


_ARCS = _arcs(0, 12, 26, 44, 70, 110, 170)


def routable(graph: MixedGraph, edges: Sequence[Edge]) -> bool:
    return len(graph.nodes) <= MOST_VERTICES and len(edges) <= MOST_EDGES


def routes(edges: Sequence[Edge], graph: MixedGraph, at: Positions) -> list[list[complex]]:
    """Each edge's points from centre to centre: two if it is straight."""
    centres = tuple(complex(*at[name]) for name in graph.nodes)
    ends = [(graph.index(edge.a), graph.index(edge.b)) for edge in edges]
    if not routable(graph, edges):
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
            met, _ = near(lines[:, 0], lines[:, 1], self.centres, self.halves, CLEAR)
            for pair, line, blocked in zip(new, lines, np.bincount(met, minlength=len(new)) > 2, strict=True):
                self.known[pair] = (self._around(*pair) if blocked else line).tolist()
        return [self.known[pair] for pair in ends]

    def _around(self, u: int, v: int) -> Points:
        if u > v:  # so that turning an arrow keeps its course
            return self._around(v, u)[::-1]
        if not 1 < abs(self.centres[v] - self.centres[u]) < _FARTHEST:
            return self.centres[[u, v]]
        gentle, room = self._arc(u, v, 0, 1)
        if room >= CLEAR - 1:
            return gentle
        # A wide arc cuts across other edges, so it is the last resort.
        if self._met(winding := self._winding(u, v), RADIUS + 2) <= {u, v}:
            return winding
        return self._arc(u, v, 0, 1, 2)[0]

    def _met(self, path: Points, reach: float) -> set[int]:
        return set(near(path[:-1], path[1:], self.centres, self.halves, reach)[1].tolist())

    def _arc(self, u: int, v: int, *bands: int) -> tuple[Points, float]:
        """The gentlest single curve that is clear, or else the nearest to being so, and how clear it is."""
        line, best = self.centres[[u, v]], (np.zeros(0, complex), -math.inf)
        away = distances(line[:1], line[1:], self.centres, self.halves)[0]
        away[[u, v]] = np.inf
        for band in bands:
            close = away < 0.75 * np.abs(_ARCS[band]).max() + _AMPLE
            others = tuple((self.centres[close] - line[0]).tolist()), tuple(self.halves[close].tolist())
            best = max(best, _clearest(complex(line[1] - line[0]), band, *others), key=itemgetter(1))
            if best[1] >= CLEAR:
                break
        return line[0] + best[0], best[1]

    def _winding(self, u: int, v: int) -> Points:
        path, avoided = self.centres[[u, v]], {u, v}
        start, end = path.tolist()
        for _ in range(_ROUNDS):
            if not (met := self._met(path, CLEAR) - avoided):
                break
            avoided |= met
            others = sorted(avoided - {u, v})
            boxes = (Box(complex(self.centres[w]) - start, self.halves[w] + RADIUS, RADIUS) for w in others)
            path = start + _detour(end - start, tuple(boxes))
        return path


_scene = lru_cache(maxsize=64)(_Scene)


@lru_cache(maxsize=8192)
def _clearest(
    end: complex, band: int, centres: tuple[complex, ...], halves: tuple[float, ...]
) -> tuple[Points, float]:
    """Of a band of arcs from the origin, with its distance from the nearest vertex."""
    length, arcs = abs(end), _ARCS[band]
    arcs = arcs * min(1, (30 + 0.4 * length) / np.abs(arcs).max())
    controls = end * (np.arange(4) / 3 + 1j * np.pad(arcs, ((0, 0), (1, 1))) / length)
    basis, at, spans = _bezier(int(length / 12) + 2), np.array(centres, complex), np.array(halves)
    # A point of an arc is level with one of the chord, and can meet only the vertices that are too.
    level = np.abs(length * np.linspace(0, 1, len(basis))[:, None] - (at * length / end).real)
    steps, others = np.nonzero(level < spans + _AMPLE)
    offsets = np.einsum("ac,sc->as", controls, basis)[:, steps] - at[others]
    # A longer edge passes farther out, so that two edges round one vertex stay two.
    room = from_spine(offsets, spans[others]).min(axis=1, initial=min(CLEAR + 1 + length / 100, _AMPLE))
    return np.append(0, _curve(controls[room.argmax()])), float(room.max())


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
