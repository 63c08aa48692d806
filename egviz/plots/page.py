"""Making the most of a page. Graphviz shortens edges, but does not mind how much paper they take."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from egviz.data.table import Floats
from egviz.graphs.mixed import MixedGraph
from egviz.plots.crossings import ends_of, faults
from egviz.plots.geometry import RADIUS, near, spines
from egviz.plots.graphviz import Box, Points
from egviz.plots.routes import CLEAR

SCREEN = 800 + 520j  # what a screen shows at full size
PAGE = 936 + 1276j  # 17 cm by 23 cm less the margins, when names are 10 pt
LEGIBLE = 0.9  # of full size, or 9 pt. A figure that prints so large keeps its straight rows.
_APART, _JOINED = 18, 36  # the room between vertices, and between those with an arrowhead to show
_ELBOW = 50  # how much more they take under pressure, which drives them into the empty parts
_ADVANCE = 36  # of an arrow
_BEND = 0.1  # what a vertex in an edge's way costs, in crossings
_WORK = 20_000


def bounds(halves: Floats, points: Points) -> Box:
    low, high = (points.real - halves).min(), (points.real + halves).max()
    centre = complex(low + high, points.imag.min() + points.imag.max()) / 2
    return Box(centre, (high - low) / 2 + RADIUS, np.ptp(points.imag) / 2 + RADIUS)


def extent(graph: MixedGraph, points: Points) -> complex:
    """The width and height of its vertices."""
    return 2 * complex(*bounds(spines(graph.nodes), points)[1:])


def scale(graph: MixedGraph, points: Points, frame: complex) -> float:
    """How large it can be shown, up to full size."""
    size = extent(graph, points)
    return min(frame.real / size.real, frame.imag / size.imag, 1)


def printing_cost(graph: MixedGraph, points: Points) -> float:
    """Less for fewer crossings and bends, and for larger names."""
    return (faults(graph, points, _BEND) + 3) / scale(graph, points, PAGE)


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
        self.pairs = np.array(np.triu_indices(len(graph.nodes), 1))
        self.room = np.full((len(graph.nodes),) * 2, float(_APART))
        self.room[tuple(np.sort(self.ends).T)] = _JOINED

    def settled(self, points: Points, rounds: int = 0) -> Points:
        """No farther apart than they must be. In the end they mind only one another, as an edge can bend."""
        for _ in range(rounds):
            points = self._nudged(points)
        for _ in range(2):
            points = self._nudged(points, edges=False)
        return points

    def squeezed(self, points: Points, work: float) -> Points:
        """Pressed towards the page for as long as that gains more in size than it costs in crossings."""
        if scale(self.graph, points, PAGE) >= LEGIBLE:
            return points
        stages = self._pressed(points, int(min(64, work * _WORK / (len(points) + len(self.ends)))))
        sound = filter(self.sound, map(self.settled, stages))
        return min([points, *sound], key=partial(printing_cost, self.graph))

    def sound(self, points: Points) -> bool:
        """Whether an edge can pass between any two vertices, and the order holds."""
        u, v = self.pairs
        roomy = (_free(self._between(points, u, v)) > 0.7 * self.room[u, v]).all()
        return bool(roomy and (self._advances(points) > _ADVANCE / 2).all())

    def _pressed(self, points: Points, rounds: int) -> Iterator[Points]:
        """Every few rounds. The side that overflows most shrinks, while the other gives way."""
        for k in range(rounds):
            size = extent(self.graph, points)
            over = np.array([size.real / PAGE.real, size.imag / PAGE.imag])
            if over.max() * LEGIBLE <= 1:
                break
            across, down = np.where(over > 0.95 * over.max(), 0.985, 1.01)
            # Walls take up the slack at the rim, where shrinking alone would crush the middle.
            points = points - bounds(self.halves, points).at
            points = self._nudged(across * points.real + 1j * down * points.imag, 0.485 * over.max() * PAGE)
            if k % 4 == 3:
                yield points
        yield points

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

    def _nudged(self, points: Points, walls: complex = 0j, edges: bool = True) -> Points:
        """A few small steps, among only those that are near at the start."""
        u, v = self.pairs[:, _free(self._between(points, *self.pairs)) < _JOINED + _ELBOW]
        e, w = self._in_the_way(points) if edges else np.zeros((2, 0), np.intp)
        (a, b), room = self.ends[e].T, self.room[u, v]
        moved = np.concatenate([u, v, *self.order.T, w, a, b])
        # Neighbours in a row slip past each other, so that a long row folds into two. A chain stays straight.
        slip = 4j * (1 - 2 * ((u + v) % 2)) * (room == _APART)
        for _ in range(6):
            short = room - _free(between := self._between(points, u, v))
            parting = 0.5 * np.maximum(short, 0) + 0.02 * bool(walls) * np.maximum(short + _ELBOW, 0)
            parting = parting * _unit(between + 0.1 * (points[v] - points[u]).real + slip)
            ahead = 0.5 * np.maximum(_ADVANCE - self._advances(points), 0) * self.flow
            way = _unit(chord := points[b] - points[a])
            local = (points[w] - points[a]) * way.conj()
            share = local.real / np.maximum(np.abs(chord), 1)
            need = (CLEAR + 4 + self.halves[w] * np.abs(way.imag) - np.abs(local.imag)).clip(0, 12)
            aside = 0.5j * way * np.copysign(need * (np.abs(share - 0.5) < 0.5) * self.firm[e], local.imag)
            pushes = -parting, parting, -ahead, ahead, aside, (share - 1) * aside, -share * aside
            step = np.zeros(len(points), complex)
            np.add.at(step, moved, np.concatenate(pushes))
            if walls:
                across, down = walls.real - self.halves - RADIUS, walls.imag - RADIUS
                step += (points.real.clip(-across, across) + 1j * points.imag.clip(-down, down) - points) / 2
            points = points + step / np.maximum(np.abs(step) / 10, 1)
        return points

    def _in_the_way(self, points: Points) -> NDArray[np.intp]:
        """Edges, each above a vertex that is near it."""
        tails, heads = self.ends.T
        e, w = near(points[tails], points[heads], points, self.halves, CLEAR + 25)
        found: NDArray[np.intp] = np.array([e, w])[:, (tails[e] != w) & (heads[e] != w)]
        return found


def _free(between: Points) -> Floats:
    """The gap between two boxes, which is what Graphviz needs to route an edge through."""
    free: Floats = np.maximum(np.abs(between.real), np.abs(between.imag)) - 2 * RADIUS
    return free


def _unit(vectors: Points) -> Points:
    units: Points = vectors / np.maximum(np.abs(vectors), 1e-9)
    return units
