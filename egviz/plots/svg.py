"""A graph as a stand-alone SVG picture."""

import math
import unicodedata
from html import escape
from itertools import pairwise

from egviz.graphs.mixed import Edge, MixedGraph, Positions
from egviz.plots.layout import placed
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.palette import GREY, Stroke

RADIUS = 20
FONT_SIZE = 20
_MARGIN = 14
_MOST_FILLED_EDGES = 60

Point = tuple[float, float]


def half_width(name: str) -> float:
    """Half the width of the pill that holds a name."""
    ems = sum(1.0 if unicodedata.east_asian_width(c) in "WF" else 0.7 if c.isupper() else 0.56 for c in name)
    return max(RADIUS, ems * FONT_SIZE / 2 + 10)


def edge_ends(edge: Edge, positions: Positions) -> tuple[Point, Point]:
    """Where an edge leaves one pill and meets the other."""

    def rim(name: str, other: str) -> Point:
        (x, y), (ox, oy) = positions[name], positions[other]
        length = math.hypot(ox - x, oy - y) or 1
        dx, dy = (ox - x) / length, (oy - y) / length
        straight = half_width(name) - RADIUS
        if abs(dx) * RADIUS < abs(dy) * straight:
            reach = RADIUS / abs(dy)
        else:
            reach = straight * abs(dx) + math.sqrt(max(RADIUS**2 - (straight * dy) ** 2, 0))
        return x + dx * (reach + 1), y + dy * (reach + 1)

    return rim(edge.a, edge.b), rim(edge.b, edge.a)


def arrowhead(start: Point, end: Point, width: float) -> tuple[Point, Point, Point]:
    """The tip and the two back corners."""
    angle, size = math.atan2(end[1] - start[1], end[0] - start[0]), 13 + 1.5 * width
    left, right = (
        (end[0] - size * math.cos(angle + t), end[1] - size * math.sin(angle + t)) for t in (0.4, -0.4)
    )
    return end, left, right


def bounds(graph: MixedGraph, positions: Positions) -> tuple[float, float, float, float]:
    """The left, top, width and height of the picture."""
    xs = [positions[n][0] + side * half_width(n) for n in graph.nodes for side in (-1, 1)] or [0]
    ys = [positions[n][1] + side * RADIUS for n in graph.nodes for side in (-1, 1)] or [0]
    return (
        min(xs) - _MARGIN,
        min(ys) - _MARGIN,
        max(xs) - min(xs) + 2 * _MARGIN,
        max(ys) - min(ys) + 2 * _MARGIN,
    )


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


def graph_svg(
    graph: MixedGraph, positions: Positions | None = None, marks: Marks = PLAIN, ink: str = "currentColor"
) -> str:
    """The picture, on a transparent background. Vertices without a position are given one."""
    at = placed(graph, positions or {})
    left, top, width, height = bounds(graph, at)
    plain = Stroke(ink, 2)
    parts = [_shade(group, graph, at) for group in marks.groups(graph)]
    parts += [_edge(edge, at, stroke or plain, label, ink) for edge, stroke, label in marks.strokes(graph)]
    for name in graph.nodes:
        (x, y), half = at[name], half_width(name)
        parts.append(
            f'<rect x="{x - half:.1f}" y="{y - RADIUS:.1f}" width="{2 * half:.1f}" height="{2 * RADIUS}" '
            f'rx="{RADIUS}" fill="none" {_pen(marks.nodes.get(name, plain))}/>'
            + _text(name, (x, y), FONT_SIZE, ink)
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{left:.1f} {top:.1f} {width:.1f} {height:.1f}" '
        f'width="{width:.0f}" height="{height:.0f}" font-family="sans-serif" text-anchor="middle" role="img">'
        f"<title>{_xml(str(graph))}</title>{''.join(parts)}</svg>"
    )


def _xml(text: str) -> str:
    # XML has no way to write control characters.
    return escape("".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in text))


def _text(text: str, at: Point, size: int, ink: str) -> str:
    place = f'x="{at[0]:.1f}" y="{at[1] + 0.35 * size:.1f}"'
    return f'<text {place} font-size="{size}" fill="{ink}">{_xml(text)}</text>'


def _pen(stroke: Stroke) -> str:
    dashes = f' stroke-dasharray="{" ".join(map(str, stroke.dashes))}"' if stroke.dashes else ""
    return f'stroke="{stroke.colour}" stroke-width="{stroke.width:g}"{dashes}'


def _path(*points: Point) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)


def _edge(edge: Edge, at: Positions, stroke: Stroke, label: str, ink: str) -> str:
    start, end = edge_ends(edge, at)
    extras = _text(label, ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2 - 12), 15, ink) if label else ""
    if edge.directed:
        tip, left, right = arrowhead(start, end, stroke.width)
        extras += f'<path d="{_path(tip, left, right)}Z" fill="{stroke.colour}"/>'
        end = (left[0] + right[0]) / 2, (left[1] + right[1]) / 2
    return f'<path d="{_path(start, end)}" {_pen(stroke)}/>{extras}'


def _shade(group: tuple[str, ...], graph: MixedGraph, at: Positions) -> str:
    outlines = [_path(*(at[name] for name in patch)) for patch in patches(group, graph, at)]
    for name in group:
        (x, y), straight = at[name], half_width(name) - RADIUS
        outlines.append(_path((x - straight, y), (x + straight, y)))
    paths = "".join(f'<path d="{outline}Z"/>' for outline in outlines)
    pen = f'stroke="{GREY}" stroke-width="{2 * RADIUS + 20}" stroke-linejoin="round" stroke-linecap="round"'
    return f'<g opacity="0.17" fill="{GREY}" {pen}>{paths}</g>'
