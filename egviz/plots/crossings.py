"""Counting crossings, and removing some that `dot` leaves.

`dot` orders its rows for edges that wind between them. Ours run straight unless a vertex is in the way.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from egviz.bits import members
from egviz.graphs.mixed import MixedGraph
from egviz.plots.geometry import RADIUS, distances, near, spines
from egviz.plots.graphviz import Box, Points, around
from egviz.plots.routes import CLEAR

_DETOUR, _PIXEL = 0.6, 1 / 500  # what a blocked edge and length cost, in crossings
_SPOTS, _PASSES, _WORK = 32, 4, 80_000
_GAP, _STEP = 30, 70  # the least room between vertices, and the least advance of an arrow


def faults(graph: MixedGraph, points: Points, detour: float = _DETOUR) -> float:
    """Crossings of straight edges, and a little for each vertex in an edge's way."""
    start, end = points[ends_of(graph).T]
    met, _ = near(start, end, points, spines(graph.nodes), CLEAR)
    return float(_crossed(start, end, start, end).sum() / 2 + detour * (len(met) - 2 * len(start)))


def untangled(
    graph: MixedGraph, points: Points, clusters: Sequence[list[int]], flow: complex, level: bool, work: float
) -> Points:
    """Vertices take better empty spots in a row: if `level`, their own. None joins or leaves a cluster."""
    points, ends, halves = points.copy(), ends_of(graph), spines(graph.nodes)
    random, turned = np.random.default_rng(0), points / flow
    rows, sides = np.unique(turned.real), (turned.imag.min(), turned.imag.max())
    free = sorted(set(range(len(points))).difference(*clusters))
    fenced = [around(Box(points[v], halves[v] + RADIUS, RADIUS) for v in cluster) for cluster in clusters]

    def entangled() -> Iterator[int]:
        for _ in range(_PASSES):
            start, end = points[ends.T]
            counts = np.bincount(ends.ravel(), _crossed(start, end, start, end).sum(1).repeat(2), len(points))
            yield from sorted((v for v in free if counts[v]), key=lambda v: -counts[v])

    for v in islice(entangled(), int(work * min(_WORK // (len(ends) + 1), 250))):
        others, joined = np.arange(len(points)) != v, list(members(graph.adj[v]))
        start, end = points[ends[(ends != v).all(axis=1)].T]
        turned = points / flow
        first = turned.real[list(members(graph.pa[v]))].max(initial=-np.inf) + _STEP
        last = turned.real[list(members(graph.ch[v]))].min(initial=np.inf) - _STEP
        allowed = np.append(rows[(first <= rows) & (rows <= last) & (not level)], turned[v].real)
        aside = random.normal(random.choice(turned.imag[[v, *joined]], 3 * _SPOTS), 250).clip(*sides)
        spots = flow * (random.choice(allowed, len(aside)) + 1j * aside)
        for at, across, down in fenced:
            offsets = spots - at
            spots = spots[(np.abs(offsets.real) > across + halves[v]) | (np.abs(offsets.imag) > down)]
        apart = spots[:, None] - points[others]
        room = np.maximum(np.abs(apart.real) - halves[others] - halves[v], np.abs(apart.imag)).min(axis=1)
        spots = np.append(points[v], spots[room > 2 * RADIUS + _GAP][: min(_SPOTS, 200 // len(joined))])
        tails, heads = spots.repeat(len(joined)), np.tile(points[joined], len(spots))
        costs = _crossed(tails, heads, start, end).sum(axis=1) + _PIXEL * np.abs(heads - tails)
        costs = costs.reshape(len(spots), -1).sum(axis=1)
        if best := int(costs.argmin()):
            pair = spots[[0, best]]
            met = distances(
                pair.repeat(len(joined)), np.tile(points[joined], 2), points[others], halves[others]
            )
            blocked = (met < CLEAR).reshape(2, -1).sum(axis=1)
            blocked += (distances(start, end, pair, halves[[v]]) < CLEAR).sum(axis=0)
            points[v] = pair[np.argmin(costs[[0, best]] + _DETOUR * blocked)]
    return points


def ends_of(graph: MixedGraph) -> NDArray[np.intp]:
    return np.array([(graph.index(a), graph.index(b)) for a, b, _ in graph.edges], np.intp).reshape(-1, 2)


def _crossed(a: Points, b: Points, c: Points, d: Points) -> NDArray[np.bool_]:
    """Whether each segment ab (a row) crosses each cd (a column). Meeting at an end does not count."""
    ab, cd, ac = (b - a).conj()[:, None], (d - c).conj(), c - a[:, None]
    one, other, turn = (ab * ac).imag, (cd * ac).imag, (ab * cd.conj()).imag
    crossed: NDArray[np.bool_] = (one * (one + turn) < -1) & (other * (other + turn) < -1)
    return crossed
