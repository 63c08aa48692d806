"""A graph as a stand-alone SVG picture."""

import math
import unicodedata
from html import escape
from itertools import cycle

from egviz.graphs.mixed import Edge, MixedGraph, Positions
from egviz.plots.geometry import FONT_SIZE, RADIUS, Point, arrow, bounds, half_width, patches, route
from egviz.plots.layout import placed
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.palette import TINTS, Stroke


def graph_svg(
    graph: MixedGraph, positions: Positions | None = None, marks: Marks = PLAIN, ink: str = "currentColor"
) -> str:
    """A picture of a `graph` on a transparent background, placing the vertices that `positions` leaves out.

    :param marks, ink: What to emphasise, and the colour of the rest.

    >>> "<title>a -- b</title>" in egviz.graph_svg(egviz.parse_graph("a -- b"))
    True
    """
    at = placed(graph, positions or {})
    left, top, width, height = bounds(graph, at)
    plain = Stroke(ink, 2)
    parts = [_shade(group, tint, graph, at) for group, tint in zip(marks.groups(graph), cycle(TINTS))]
    for edge, bend, stroke, label in marks.strokes(graph, at):
        parts.append(_edge(edge, route(edge, at, bend), stroke or plain, label, ink))
    for name in graph.nodes:
        (x, y), half = at[name], half_width(name)
        parts.append(
            f'<rect x="{x - half:.1f}" y="{y - RADIUS:.1f}" width="{2 * half:.1f}" height="{2 * RADIUS}" '
            f'rx="{RADIUS}" fill="none" {_pen(marks.rim(graph, name) or plain)}/>'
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


def _edge(edge: Edge, points: list[Point], stroke: Stroke, label: str, ink: str) -> str:
    (ax, ay), (bx, by) = points[(len(points) - 1) // 2], points[len(points) // 2]
    # A label stands beside its edge: there is no background here to mask the line with.
    length = math.dist(points[0], points[-1]) or 1
    across, down = ((q - p) / length for p, q in zip(points[0], points[-1], strict=True))
    away = math.copysign(12 + 4.5 * len(label) * abs(down), across)
    beside = (ax + bx) / 2 + away * down, (ay + by) / 2 - away * across
    extras = _text(label, beside, 15, ink) if label else ""
    if edge.directed:
        points, head = arrow(points, stroke.width)
        extras += f'<path d="{_path(*head)}Z" fill="{stroke.colour}"/>'
    return f'<path d="{_path(*points)}" fill="none" {_pen(stroke)}/>{extras}'


def _shade(group: tuple[str, ...], tint: str, graph: MixedGraph, at: Positions) -> str:
    outlines = [_path(*(at[name] for name in patch)) for patch in patches(group, graph, at)]
    for name in group:
        (x, y), straight = at[name], half_width(name) - RADIUS
        outlines.append(_path((x - straight, y), (x + straight, y)))
    paths = "".join(f'<path d="{outline}Z"/>' for outline in outlines)
    pen = f'stroke="{tint}" stroke-width="{2 * RADIUS + 20}" stroke-linejoin="round" stroke-linecap="round"'
    return f'<g opacity="0.17" fill="{tint}" {pen}>{paths}</g>'
