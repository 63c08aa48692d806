"""The shapes in a picture of a graph, shared by the canvas and every export."""

import math
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from egviz.graphs.mixed import Edge, MixedGraph, Positions

RADIUS = 20
FONT_SIZE = 20
ROUNDNESS = 0.35  # of a bent edge, in vis-network's terms
_MARGIN = 14
_MOST_FILLED_EDGES = 60
_MOST_BENT_VERTICES = 150  # in a larger picture nearly every edge crosses something

Point = tuple[float, float]


def half_width(name: str) -> float:
    """Half the width of the pill that holds a name."""
    ems = sum(1.0 if unicodedata.east_asian_width(c) in "WF" else 0.7 if c.isupper() else 0.56 for c in name)
    return max(RADIUS, ems * FONT_SIZE / 2 + 10)


def bends(edges: Sequence[Edge], graph: MixedGraph, at: Positions) -> list[int]:
    """For each edge, 0 if it is straight, or 1 or -1 if it bows to the left or right of its direction.

    A straight edge through a third vertex would read as two edges, and two opposite arrows as one.
    """
    opposed = [int(edge.directed and (edge.b, edge.a) in graph.arrows) for edge in edges]
    if not edges or len(graph.nodes) > _MOST_BENT_VERTICES:
        return opposed
    start, end = (
        np.array([[complex(*at[name])] for name in ends])
        for ends in ([e.a for e in edges], [e.b for e in edges])
    )
    length = np.maximum(np.abs(end - start), 1e-6)
    # Each vertex as seen from each edge: along it, and across it.
    seen = (np.array([complex(*at[name]) for name in graph.nodes]) - start) * np.conj(end - start) / length
    straight = np.array([half_width(name) - RADIUS for name in graph.nodes])
    reach = RADIUS + straight * np.abs((end - start).imag) / length
    in_the_way = (np.abs(seen.imag) < reach) & (seen.real > RADIUS) & (seen.real < length - RADIUS)
    sides = np.where((seen.imag * in_the_way).sum(axis=1) >= 0, 1, -1) * in_the_way.any(axis=1)
    return [forced or side for forced, side in zip(opposed, sides.tolist(), strict=True)]


def control_point(start: Point, end: Point, bend: int) -> Point:
    """That of the quadratic curve which vis-network draws."""
    turn = np.exp(-0.5j * math.pi * ROUNDNESS * bend) * (1 + ROUNDNESS * abs(bend)) / 2
    point = complex(*start) + (complex(*end) - complex(*start)) * complex(turn)
    return point.real, point.imag


def route(edge: Edge, at: Positions, bend: int) -> list[Point]:
    """The points along an edge, from the rim of one pill to the rim of the other."""
    control = control_point(at[edge.a], at[edge.b], bend)
    ends = np.array([_rim(edge.a, at, control), control, _rim(edge.b, at, control)])
    t = np.linspace(0, 1, 13 if bend else 2)[:, None]
    return [(x, y) for x, y in (np.hstack([(1 - t) ** 2, 2 * t * (1 - t), t**2]) @ ends).tolist()]


def _rim(name: str, at: Positions, towards: Point) -> Point:
    x, y = at[name]
    length = math.dist(towards, (x, y)) or 1
    dx, dy = (towards[0] - x) / length, (towards[1] - y) / length
    straight = half_width(name) - RADIUS
    if abs(dx) * RADIUS < abs(dy) * straight:
        reach = RADIUS / abs(dy)
    else:
        reach = straight * abs(dx) + math.sqrt(max(RADIUS**2 - (straight * dy) ** 2, 0))
    return x + dx * (reach + 1), y + dy * (reach + 1)


def arrow(points: list[Point], width: float) -> tuple[list[Point], list[Point]]:
    """A route as the shaft, which stops short, and the three corners of the head."""
    (x, y), size = points[-1], 13 + 1.5 * width
    shaft = [points[0], *(point for point in points[1:] if math.dist(point, (x, y)) > size)]
    angle = math.atan2(y - shaft[-1][1], x - shaft[-1][0])
    left, base, right = (
        (x - k * math.cos(angle + t), y - k * math.sin(angle + t))
        for k, t in ((size, 0.4), (0.9 * size, 0), (size, -0.4))
    )
    return [*shaft, base], [(x, y), left, right]


def bounds(graph: MixedGraph, at: Positions) -> tuple[float, float, float, float]:
    """The left, top, width and height of the picture."""
    corners = [
        (at[name][0] + side * half_width(name), at[name][1] + side * RADIUS)
        for name in graph.nodes
        for side in (-1, 1)
    ]
    for edge, bend in zip(graph.edges, bends(graph.edges, graph, at), strict=True):
        corners += route(edge, at, bend) if bend else []
    xs, ys = zip(*corners or [(0.0, 0.0)], strict=True)
    width, height = max(xs) - min(xs), max(ys) - min(ys)
    return min(xs) - _MARGIN, min(ys) - _MARGIN, width + 2 * _MARGIN, height + 2 * _MARGIN


def patches(group: tuple[str, ...], graph: MixedGraph, at: Positions) -> list[tuple[str, ...]]:
    """What to shade for a group: its edges, and those of its triangles that cover no outsider."""
    inside = graph.mask(group)
    found: list[tuple[str, ...]] = [(e.a, e.b) for e in graph.edges if e.a in group and e.b in group]
    if len(found) <= _MOST_FILLED_EDGES:
        outsiders = [at[name] for name in graph.names(graph.everything & ~inside)]
        common = {(a, b): graph.adj[graph.index(a)] & graph.adj[graph.index(b)] & inside for a, b in found}
        triangles = {tuple(sorted((*edge, c))) for edge, third in common.items() for c in graph.names(third)}
        found += [t for t in sorted(triangles) if not any(_covers([at[n] for n in t], p) for p in outsiders)]
    return found or [group[:1]]


def _covers(triangle: list[Point], point: Point) -> bool:
    sides = pairwise([*triangle, triangle[0]])
    x, y = point
    return len({(bx - ax) * (y - ay) > (by - ay) * (x - ax) for (ax, ay), (bx, by) in sides}) == 1
