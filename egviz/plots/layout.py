"""Where to put the vertices: stress majorisation, held so that every arrow points down the page."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from egviz.bits import members, union
from egviz.data.table import Floats
from egviz.graphs.components import ordered_components
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.geometry import RADIUS, half_width

SPACING = 120.0
_DROP = 0.6  # the least fall of an arrow, in edge lengths
_CLEARANCE = 0.7  # the least distance between vertices
_SQUEEZE = 0.8
_LARGEST_RELAXED = 150


def layout(graph: MixedGraph) -> Positions:
    """Readable positions, the same each time for one graph."""
    points = _unit_layout(graph.nodes, graph.pa, graph.nb)
    # Long names need more room across than down.
    across = max(SPACING, 10.0 * min(max(map(len, graph.nodes), default=0), 24) + 55)
    scaled = points * (across, SPACING)
    if graph.arrows and (height := np.ptp(scaled[:, 1])) > (width := max(np.ptp(scaled[:, 0]), across)):
        # A deep graph would be drawn small on a wide screen.
        scaled *= min(height / width, 2), _SQUEEZE
    if len(points) <= _LARGEST_RELAXED:
        _part_sideways(scaled, np.array([half_width(name) for name in graph.nodes]))
    return {name: (round(x), round(y)) for name, (x, y) in zip(graph.nodes, scaled.tolist(), strict=True)}


def _part_sideways(points: Floats, half_widths: Floats) -> None:
    """Push apart, in place, names that overlap. Heights stay, so arrows still point down."""
    level = np.abs(points[:, 1, None] - points[:, 1]) < 2.5 * RADIUS
    np.fill_diagonal(level, False)
    rank = np.argsort(np.argsort(points[:, 0]))
    side = np.sign(rank[:, None] - rank) * level
    for _ in range(40):
        overlap = half_widths[:, None] + half_widths + 2 * RADIUS - side * (points[:, 0, None] - points[:, 0])
        push = (side * np.maximum(overlap, 0)).sum(axis=1) / 2
        if not push.any():
            break
        points[:, 0] += push


def placed(graph: MixedGraph, known: Positions) -> Positions:
    """`known`, and a free spot near its neighbours for each vertex that has no position yet."""
    taken = {name: known[name] for name in graph.nodes if name in known}
    if len(taken) == len(graph.nodes):
        return known
    if len(taken) < len(graph.nodes) / 2 or len(graph.nodes) > 5 * _LARGEST_RELAXED:
        return {**known, **layout(graph)}
    spiral = _sunflower(4 * len(graph.nodes) + 20) * SPACING
    for v, name in enumerate(graph.nodes):
        if name not in taken:
            near = [taken[other] for other in graph.names(graph.adj[v]) if other in taken]
            spots = spiral + np.mean(near or list(taken.values()), axis=0)
            room = _distances(spots, np.array(list(taken.values()))).min(axis=1)
            x, y = spots[np.argmax(np.minimum(room, 0.9 * SPACING))].tolist()
            taken[name] = (round(x), round(y))
    return {**known, **taken}


@lru_cache(maxsize=256)
def _unit_layout(nodes: tuple[str, ...], pa: tuple[int, ...], nb: tuple[int, ...]) -> Floats:
    graph, count = MixedGraph(nodes, pa, nb), len(nodes)
    if not graph.edges:
        return _circle(count) if count <= 14 else _sunflower(count)
    if count > _LARGEST_RELAXED:
        return _rows(graph)
    rng, targets, falls = np.random.default_rng(0), _hops(graph), _falls(graph)
    tries = [_relaxed(rng.normal(size=(count, 2)), targets, falls) for _ in range(6 if count <= 50 else 1)]
    return min(tries, key=lambda p: _clutter(graph, p))


def _circle(count: int) -> Floats:
    angles = 2 * np.pi * np.arange(count) / max(count, 1) - np.pi / 2 - np.pi / max(count, 1)
    ring: Floats = np.column_stack([np.cos(angles), np.sin(angles)]) * max(0.8, count / 6.5)
    return ring


def _sunflower(count: int) -> Floats:
    """Evenly spread points, no three in a row, so that an edge drawn later seldom crosses a vertex."""
    k = np.arange(count)
    angles = k * np.pi * (3 - math.sqrt(5))
    spiral: Floats = 0.45 * np.sqrt(k + 0.5)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return spiral


def _falls(graph: MixedGraph) -> list[tuple[int, list[int]]]:
    """Each vertex with the parents it must lie below, parents first. A graph with a cycle gets none."""
    parts = ordered_components(graph) or []
    return [(v, list(members(graph.pa[v]))) for tau in parts for v in members(tau) if graph.pa[v]]


def _rows(graph: MixedGraph) -> Floats:
    """For big graphs: one band of rows for each depth."""
    depth = [0] * len(graph.nodes)
    for v, parents in _falls(graph):
        depth[v] = 1 + max(depth[p] for p in parents)
    width, points, slot, last = math.isqrt(len(depth)) + 1, np.zeros((len(depth), 2)), 0, 0
    for v in sorted(range(len(depth)), key=depth.__getitem__):
        if depth[v] != last:
            slot, last = -(-slot // width) * width, depth[v]
        points[v] = slot % width + slot // width % 2 / 2, slot // width
        slot += 1
    return points


def _hops(graph: MixedGraph) -> Floats:
    """Path lengths, with unconnected vertices a moderate distance apart."""
    hops = np.zeros((len(graph.nodes),) * 2)
    for v in range(len(graph.nodes)):
        seen, layer, step = 1 << v, graph.adj[v], 1
        while layer:
            hops[v, list(members(layer))] = step
            seen |= layer
            layer, step = union(graph.adj, layer) & ~seen, step + 1
    hops = hops**0.85  # long chains curl up a little, and so fill the page
    hops[hops == 0] = max(1.4, 0.6 * hops.max(), 0.35 * math.sqrt(len(hops)))
    return hops


def _distances(a: Floats, b: Floats) -> Floats:
    lengths: Floats = np.hypot(a[:, None, 0] - b[:, 0], a[:, None, 1] - b[:, 1])
    return lengths


def _relaxed(points: Floats, targets: Floats, falls: list[tuple[int, list[int]]]) -> Floats:
    for step in range(70):
        apart = np.maximum(_distances(points, points), 1e-6)
        weights = targets**-2.0 * np.where((apart < _CLEARANCE) & (step > 35), 12, 1)
        np.fill_diagonal(weights, 0)
        pull = weights * targets / apart
        points = (weights @ points + pull.sum(axis=1)[:, None] * points - pull @ points) / weights.sum(
            axis=1
        )[:, None]
        y = points[:, 1].tolist()
        for v, parents in falls:
            y[v] = max(y[v], max(y[p] for p in parents) + _DROP)
        points[:, 1] = y
    points = points - points.mean(axis=0)
    # With no arrows to respect, lie along the screen's longer side.
    turned: Floats = points if falls else points @ np.linalg.svd(points, full_matrices=False)[2].T
    return turned


def _clutter(graph: MixedGraph, points: Floats) -> float:
    """Crossings, and worse: an edge through a vertex, or two vertices on top of each other."""
    ends = np.array([(graph.index(edge.a), graph.index(edge.b)) for edge in graph.edges])
    start, along = points[ends[:, 0]], points[ends[:, 1]] - points[ends[:, 0]]
    offset = points - start[:, None]
    length = np.maximum(np.hypot(*along.T), 1e-6)[:, None]
    side = (along[:, :1] * offset[..., 1] - along[:, 1:] * offset[..., 0]) / length
    share = np.einsum("evk,ek->ev", offset, along) / length**2
    straddles: NDArray[np.bool_] = side[:, ends[:, 0]] * side[:, ends[:, 1]] < -1e-9
    grazed = (np.abs(side) < 0.2) & (share > 0.01) & (share < 0.99)
    crowded = _distances(points, points) < 0.5
    return float((straddles & straddles.T).sum() / 2 + 3 * grazed.sum() + 3 * crowded.sum())
