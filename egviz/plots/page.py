"""Making the most of a page. Graphviz shortens edges, but does not mind how much paper they take."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from egviz.data.table import Floats
from egviz.graphs.mixed import MixedGraph
from egviz.plots.crossings import ends_of, faults
from egviz.plots.geometry import RADIUS, distances, spines
from egviz.plots.graphviz import Box, Points, around
from egviz.plots.routes import CLEAR

SCREEN = 800 + 520j  # what a screen shows at full size
PAGE = 936 + 1276j  # 17 cm by 23 cm less the margins, when names are 10 pt
_APART, _JOINED = 14, 38  # the room between vertices, and between those with an arrowhead to show
_ADVANCE = 36  # of an arrow
_SHRINK, _NUDGES = 0.97, 6


def extent(graph: MixedGraph, points: Points) -> complex:
    """The width and height of its vertices."""
    halves = spines(graph.nodes) + RADIUS
    width = (points.real + halves).max() - (points.real - halves).min()
    return complex(width, np.ptp(points.imag) + 2 * RADIUS)


def scale(graph: MixedGraph, points: Points, frame: complex) -> float:
    """How large it can be shown, up to full size."""
    size = extent(graph, points)
    return min(frame.real / size.real, frame.imag / size.imag, 1)


class Crowd:
    """Vertices that push one another away, and step aside from each edge as far as it is `firm`.

    Each pair in `order` keeps its second vertex ahead of its first, in the direction of the `flow`.
    """

    def __init__(
        self,
        graph: MixedGraph,
        order: Sequence[tuple[int, int]] = (),
        flow: complex = 1j,
        firm: Floats | float = 1,
    ) -> None:
        self.graph, self.flow, self.halves, self.ends = graph, flow, spines(graph.nodes), ends_of(graph)
        self.order, self.firm = np.array(order, np.intp).reshape(-1, 2), np.ones(len(self.ends)) * firm
        self.room = np.full((len(graph.nodes),) * 2, 2.0 * RADIUS + _APART)
        self.room[tuple(self.ends.T)] = self.room[tuple(self.ends.T[::-1])] = 2 * RADIUS + _JOINED

    def settled(self, points: Points, rounds: int) -> Points:
        for _ in range(rounds):
            points = self._nudged(points)
        return points

    def squeezed(self, points: Points, rounds: int) -> Points:
        """Pressed towards the page for as long as that gains more in size than it costs in crossings."""

        def stages(points: Points) -> Iterator[Points]:
            for k in range(rounds):
                size = extent(self.graph, points)
                over = np.array([size.real / PAGE.real, size.imag / PAGE.imag])
                if over.max() <= 1:
                    break
                across, down = np.where(over > 0.95 * over.max(), _SHRINK, 1 / _SHRINK**0.5)
                points = self._nudged(across * points.real + 1j * down * points.imag)
                if k % 4 == 3:
                    yield self.settled(points, 2)
            yield self.settled(points, 4)

        def cost(points: Points) -> float:
            return (faults(self.graph, points) + 2) / scale(self.graph, points, PAGE) ** 0.75

        return min([points, *filter(self.sound, stages(points))], key=cost)

    def sound(self, points: Points) -> bool:
        """Whether no two vertices come near to touching, and the order holds."""
        u, v = np.triu_indices(len(points), 1)
        free = np.abs(self._between(points, u, v)) - 2 * RADIUS
        roomy = (free > 0.6 * (self.room[u, v] - 2 * RADIUS)).all()
        return bool(roomy and (self._advances(points) > _ADVANCE / 2).all())

    def _between(self, points: Points, u: NDArray[np.intp], v: NDArray[np.intp]) -> Points:
        """The shortest way from the spine of each u to that of its v."""
        offsets = points[v] - points[u]
        across = np.maximum(np.abs(offsets.real) - self.halves[u] - self.halves[v], 0)
        between: Points = np.copysign(across, offsets.real) + 1j * offsets.imag
        return between

    def _advances(self, points: Points) -> Floats:
        first, second = self.order.T
        found: Floats = ((points[second] - points[first]) / self.flow).real
        return found - (self.halves[first] + self.halves[second]) * self.flow.real / 2

    def _nudged(self, points: Points) -> Points:
        """A few small steps, among only those that are near at the start."""
        (tails, heads), (first, second) = self.ends.T, self.order.T
        u, v = np.triu_indices(len(points), 1)
        close = np.abs(self._between(points, u, v)) < self.room[u, v] + 30
        u, v = u[close], v[close]
        e, w = np.nonzero(distances(points[tails], points[heads], points, self.halves) < CLEAR + 25)
        other = (tails[e] != w) & (heads[e] != w)
        e, w = e[other], w[other]
        a, b = tails[e], heads[e]
        moved = np.concatenate([u, v, first, second, w, a, b, tails, heads])
        for _ in range(_NUDGES):
            between = self._between(points, u, v)
            # Neighbours in a row slip past each other, so that a long row folds into two.
            way = between + 0.1 * (points[v] - points[u]).real + 4j * (1 - 2 * ((u + v) % 2))
            parting = 0.5 * np.maximum(self.room[u, v] - np.abs(between), 0) * _unit(way)
            ahead = 0.5 * np.maximum(_ADVANCE - self._advances(points), 0) * self.flow
            chord, offset = points[b] - points[a], points[w] - points[a]
            local = offset * _unit(chord).conj()
            share = local.real / np.maximum(np.abs(chord), 1)
            need = CLEAR + 4 + self.halves[w] * np.abs(_unit(chord).imag) - np.abs(local.imag)
            need = np.clip(need, 0, 12) * (np.abs(share - 0.5) < 0.5) * self.firm[e]
            aside = 0.3j * np.copysign(need, local.imag) * _unit(chord)
            taut = 0.15 * _unit(points[heads] - points[tails]) * self.firm
            pushes = -parting, parting, -ahead, ahead, aside, (share - 1) * aside, -share * aside, taut, -taut
            step = np.zeros(len(points), complex)
            np.add.at(step, moved, np.concatenate(pushes))
            points = points + step / np.maximum(np.abs(step) / 10, 1)
        return points


def _unit(vectors: Points) -> Points:
    units: Points = vectors / np.maximum(np.abs(vectors), 1e-9)
    return units
