"""A map of a small space of graphs as SVG: one row for each number of edges, shaded by the posterior."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.drawing import described
from egviz.plots.geometry import RADIUS, Point, half_width
from egviz.plots.marks import Marks
from egviz.plots.palette import BLUE, GREEN, GREY, ORANGE, SKY, VERMILLION
from egviz.plots.svg import graph_svg

WIDTH = 860
_LEFT, _TOP = 62, 30
_MOST_PICTURED = 20
_MOST_IN_A_LINE = 30
_BOX = (116, 90)
# Pictures need a paler ground than dots.
_PICTURED_TINT = 0.55
# The least posterior probability of each band, with its label, and its dots' radius and depth of colour.
BANDS = (
    (0.1, "≥ 10%", 10.5, 1.0),
    (0.01, "≥ 1%", 8.5, 0.75),
    (1e-4, "≥ 10⁻⁴", 7.0, 0.5),
    (1e-12, "≥ 10⁻¹²", 5.5, 0.22),
    (0.0, "less", 4.0, 0.0),
)

Links = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Overlay:
    """What to draw over the map, by the graphs' numbers."""

    current: int | None = None
    trail: Sequence[int] = ()
    looked_at: Sequence[int] = ()
    """Neighbours of `current`, whose links are lit."""
    listed: Sequence[int] = ()
    waiting: Sequence[int] = ()
    lacking: Sequence[tuple[int, int]] = ()


def polygon(names: Sequence[str], size: float = 1.0) -> Positions:
    """A few vertices clockwise round a ring, so that every graph on them can share one layout."""
    sides = len(names)
    radius, start = size * (62 + 13 * max(sides - 3, 0)), -0.5 - (sides % 2 == 0) / sides
    angles = [math.pi * (start + 2 * k / sides) for k in range(sides)]
    # Long names need more room across than down.
    across = radius + 1.5 * (max(map(half_width, names), default=RADIUS) - RADIUS)
    return {
        name: (round(across * math.cos(angle)), round(radius * math.sin(angle)))
        for name, angle in zip(names, angles, strict=True)
    }


def thumbnail(graph: MixedGraph) -> str:
    return graph_svg(graph, polygon(graph.nodes), Marks(shaded=()))


@lru_cache(maxsize=16)
def places(depths: tuple[int, ...], links: Links, height: int) -> list[Point]:
    """Each graph in its row, near the mean position of its neighbours so that links stay short."""
    rows = [[k for k, depth in enumerate(depths) if depth == row] for row in range(max(depths) + 1)]
    share = {k: (i + 0.5) / len(row) for row in rows for i, k in enumerate(row)}
    for row in (rows + rows[::-1]) * 6:
        row.sort(key=lambda k: fmean(share[j] for j in links[k]))
        share |= {k: (i + 0.5) / len(row) for i, k in enumerate(row)}
    top = _BOX[1] / 2 + 16 if len(depths) <= _MOST_PICTURED else _TOP
    step = (height - 2 * top + 12) / max(depths)
    zigzag = {
        k: (i % 2 * 2 - 1) * 11 for row in rows if len(row) > _MOST_IN_A_LINE for i, k in enumerate(row)
    }
    return [
        (_LEFT + share[k] * (WIDTH - _LEFT - 8), top + depth * step + zigzag.get(k, 0))
        for k, depth in enumerate(depths)
    ]


def atlas_svg(
    graphs: Sequence[MixedGraph],
    at: Sequence[Point],
    links: Links,
    height: int,
    overlay: Overlay,
    posterior: Sequence[float] = (),
    optima: Sequence[int] = (),
) -> str:
    """Each graph is a group with a `data-graph` number. `optima` are starred, the first as the best."""
    pictured = len(graphs) <= _MOST_PICTURED
    paleness = _PICTURED_TINT if pictured else 1
    pairs = [(i, j) for i, near in enumerate(links) for j in near if i < j]
    looked = [] if overlay.current is None else [(overlay.current, j) for j in overlay.looked_at]
    walked = dict.fromkeys(zip(overlay.trail, overlay.trail[1:], strict=False))
    parts = [
        _lines(at, pairs, GREY, 1.5 if pictured else 0.6, f'opacity="{0.8 if pictured else 0.3}"'),
        _lines(at, overlay.lacking, VERMILLION, 2.5, 'stroke-dasharray="7 6"'),
        _lines(at, looked, SKY, 2.2),
        _lines(at, walked, ORANGE, 4, 'stroke-linecap="round"'),
    ]
    for depth in sorted({len(graph.edges) for graph in graphs}):
        y = fmean(y for graph, (_, y) in zip(graphs, at, strict=True) if len(graph.edges) == depth)
        parts.append(_label(f"{depth} edge{'s' * (depth != 1)}", 2, y))
    for k, (graph, (x, y)) in enumerate(zip(graphs, at, strict=True)):
        _, _, radius, depth_of_colour = next(b for b in BANDS if not posterior or posterior[k] >= b[0])
        size = (_BOX[0] / 2, _BOX[1] / 2) if pictured else (radius if posterior else 5.5,) * 2
        tint = depth_of_colour * paleness if posterior else 0
        drawn = _dot(x, y, *size, tint) + (_fitted(graph, x, y) if pictured else "")
        if pictured and posterior and posterior[k] >= 0.01:
            drawn += _label(
                f"{posterior[k]:.0%}" if posterior[k] < 0.995 else "99+%", x - size[0] + 7, y - size[1] + 14
            )
        if k in overlay.listed:
            dashes = 'stroke-dasharray="4 3"' if k in overlay.waiting else ""
            drawn += _pill(x, y, size[0] + 3, size[1] + 3, _ring(GREEN, 2.4) + dashes)
        if k == overlay.current:
            drawn += _pill(x, y, size[0] + 6, size[1] + 6, _ring(ORANGE, 4))
        if k in optima:
            sign = "★" if k == optima[0] else "▲"
            drawn += f'<text class="peak" x="{x:.0f}" y="{y - size[1] - 3:.0f}">{sign}</text>'
        # Lit links lie on top, where across a picture they would read as its edges.
        near = _lines(at, [(k, j) for j in links[k] if not pictured], BLUE, 2, 'class="near"')
        reach = _pill(x, y, max(size[0], 10), max(size[1], 10), 'fill="transparent"')
        parts.append(f'{near}<g data-graph="{k}">{drawn}{reach}</g>')
    parts += [_shades(paleness)] * bool(posterior) + [_key(overlay, bool(optima))]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img" '
        f'aria-label="A map of all {len(graphs)} essential graphs">{"".join(parts)}</svg>'
    )


def _lines(
    at: Sequence[Point], pairs: Iterable[tuple[int, int]], colour: str, width: float, more: str = ""
) -> str:
    path = "".join(_link(at[i], at[j]) for i, j in pairs)
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width:g}" {more}/>' if path else ""


def _link(start: Point, end: Point) -> str:
    """A link that skips a row of pictures bows outwards, so as not to pass behind one."""
    (ax, ay), (bx, by) = start, end
    if abs(by - ay) < 2 * _BOX[1]:
        return f"M{ax:.0f} {ay:.0f}L{bx:.0f} {by:.0f}"
    bow = (ax + bx) / 2 + math.copysign(90, ax + bx - WIDTH - _LEFT)
    return f"M{ax:.0f} {ay:.0f}Q{bow:.0f} {(ay + by) / 2:.0f} {bx:.0f} {by:.0f}"


def _pill(x: float, y: float, across: float, down: float, paint: str) -> str:
    box = f'x="{x - across:.1f}" y="{y - down:.1f}" width="{2 * across:g}" height="{2 * down:g}"'
    return f'<rect {box} rx="{min(across, 17):g}" {paint}/>'


def _ring(colour: str, width: float) -> str:
    return f'fill="none" stroke="{colour}" stroke-width="{width:g}" '


def _dot(x: float, y: float, across: float, down: float, tint: float) -> str:
    fill = f"color-mix(in srgb,{BLUE} {tint:.0%},var(--paper,white))"
    return _pill(x, y, across, down, f'style="fill:{fill}" stroke="{BLUE if tint else GREY}"')


def _fitted(graph: MixedGraph, x: float, y: float) -> str:
    """The graph inside its box, with names cut as short as keeps them apart."""
    for cut in range(3, max(map(len, graph.nodes))):
        short = {name: name.strip()[:cut] for name in graph.nodes}
        if len(set(short.values())) == len(short):
            graph = graph.renamed(short)
            break
    _, _, width, height = described(graph, polygon(graph.nodes), Marks(shaded=())).bounds
    scale = min(_BOX[0] / width, _BOX[1] / height)
    corner = f"{x - scale * width / 2:.1f} {y - scale * height / 2:.1f}"
    return f'<g class="picture" transform="translate({corner}) scale({scale:.3f})">{thumbnail(graph)}</g>'


def _label(text: str, x: float, y: float) -> str:
    return f'<text class="label" x="{x:.0f}" y="{y + 4.5:.0f}">{text}</text>'


def _shades(paleness: float) -> str:
    """The legend of the posterior, beside the top row's single graph."""
    parts, x = [], 545.0
    for _, text, radius, tint in BANDS:
        parts += [_dot(x, 34, radius, radius, tint * paleness), _label(text, x + radius + 3, 34)]
        x += 2 * radius + 6.6 * len(text) + 13
    return _label("Posterior probability", 534, 11) + "".join(parts)


def _key(overlay: Overlay, peaks: bool) -> str:
    """The legend of the other marks, on the opposite side."""
    parts = [_label("★ best ▲ local optimum", 90, 11)] * peaks
    if overlay.listed:
        parts += [_pill(97, 34, 7, 7, _ring(GREEN, 2.4)), _label("listed, explored", 109, 34)]
        parts += [_pill(222, 34, 7, 7, _ring(GREEN, 2.4) + 'stroke-dasharray="4 3"')]
        parts += [_label("listed, unexplored", 234, 34)]
    elif overlay.lacking:
        parts += [_lines([(90, 34), (124, 34)], [(0, 1)], VERMILLION, 2.5, 'stroke-dasharray="7 6"')]
        parts += [_label("a neighbour by inclusion, but no move", 130, 34)]
    elif overlay.trail:
        parts += [_lines([(90, 34), (114, 34)], [(0, 1)], ORANGE, 4), _label("the path", 120, 34)]
    return "".join(parts)
