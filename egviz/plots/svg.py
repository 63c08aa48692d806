"""A graph as a stand-alone SVG picture."""

import unicodedata
from collections.abc import Iterable, Sequence
from html import escape
from typing import Unpack

from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.choices import Choices, chosen
from egviz.plots.drawing import Drawing, Link, Shade, Text
from egviz.plots.geometry import FONT, FONT_SIZE, arrow
from egviz.plots.graphviz import Box
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.palette import FILL_OPACITY, TINT_OPACITY, Stroke
from egviz.plots.values import dense
from egviz.scores.subset import SubsetScore


def graph_svg(
    graph: MixedGraph,
    positions: Positions | None = None,
    marks: Marks = PLAIN,
    ink: str = "currentColor",
    **choices: Unpack[Choices],
) -> str:
    """A picture of a `graph` on a transparent background, placing the vertices that `positions` leaves out.

    :param marks, ink: What to emphasise, and the colour of the rest.
    :param choices: Any of five keywords. `weights` or `probabilities` give each edge a number, as a dict by
        pair of names or a square DataFrame; `weights` may also be a score, for each edge's strength.
        `threshold` keeps the edges whose numbers exceed it in size.
        `groups` maps titles to lists of names, each in its own colour. `legend=False` leaves out the legend.

    >>> "Negative weight" in egviz.graph_svg(egviz.parse_graph("a -- b"), weights={("a", "b"): -0.4})
    True
    """
    return svg_text(chosen(graph, positions, marks, **choices), ink)


def notebook_svg(graph: MixedGraph, score: SubsetScore | None) -> str:
    """A dense graph shows the strengths of its edges, if it comes with the score that found it."""
    return graph_svg(graph, weights=score if dense(graph) else None)


def svg_text(drawing: Drawing, ink: str, paper: str | None = None, pixels: Sequence[float] = ()) -> str:
    left, top, width, height = drawing.bounds
    plain, size = Stroke(ink, 2), 'width="{:.0f}" height="{:.0f}"'.format(*pixels or (width, height))
    parts = [
        f'<rect x="{left - 1:.1f}" y="{top - 1:.1f}" width="200%" height="200%" fill="{paper}"/>'
    ] * bool(paper)
    parts += [_shade(drawing, shade) for shade in drawing.shades]
    parts += [_edge(link, link.stroke or plain) for link in drawing.links]
    for vertex in drawing.vertices:
        parts += [
            _pill(vertex.box, vertex.fill, vertex.rim or plain),
            _text(Text(*vertex[:2], FONT_SIZE), ink),
        ]
    parts += [_text(text, ink) for text in drawing.texts]
    for (_, look), (start, end), words in drawing.legend:
        if isinstance(look, Stroke):
            parts.append(f'<path d="{_path([start, end])}" {_pen(look)}/>')
        else:
            parts.append(_pill(Box((start + end) / 2, 14, 9), look, Stroke(ink, 1)))
        parts.append(_text(words, ink))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{left:.1f} {top:.1f} {width:.1f} {height:.1f}" '
        f'{size} font-family="{FONT}" text-anchor="middle" role="img">'
        f"<title>{xml_text(str(drawing.graph))}</title>{''.join(parts)}</svg>"
    )


def xml_text(text: str) -> str:
    # XML has no way to write control characters.
    return escape("".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in text))


def _text(text: Text, ink: str) -> str:
    place = f'x="{text.at.real:.1f}" y="{text.at.imag + 0.35 * text.size:.1f}"'
    return f'<text {place} font-size="{text.size:.3g}" fill="{ink}">{xml_text(text.words)}</text>'


def _pill(box: Box, fill: str | None, rim: Stroke) -> str:
    at, across, down = box
    inside = f'fill="{fill}" fill-opacity="{FILL_OPACITY}"' if fill else 'fill="none"'
    return (
        f'<rect x="{at.real - across:.1f}" y="{at.imag - down:.1f}" width="{2 * across:.1f}" '
        f'height="{2 * down:g}" rx="{down:g}" {inside} {_pen(rim)}/>'
    )


def _pen(stroke: Stroke) -> str:
    dashes = f' stroke-dasharray="{" ".join(map(str, stroke.dashes))}"' if stroke.dashes else ""
    return f'stroke="{stroke.colour}" stroke-width="{stroke.width:.3g}"{dashes}{_faint("stroke", stroke)}'


def _faint(part: str, stroke: Stroke) -> str:
    return f' {part}-opacity="{stroke.opacity:.2f}"' if stroke.opacity < 1 else ""


def _path(points: Iterable[complex]) -> str:
    return "M" + "L".join(f"{point.real:.1f} {point.imag:.1f}" for point in points)


def _edge(link: Link, stroke: Stroke) -> str:
    points, tip = link.visible, ""
    if link.edge.directed:
        points, head = arrow(points, stroke.width)
        tip = f'<path d="{_path(head)}Z" fill="{stroke.colour}"{_faint("fill", stroke)}/>'
    return f'<path class="edge" d="{_path(points)}" fill="none" {_pen(stroke)}/>{tip}'


def _shade(drawing: Drawing, shade: Shade) -> str:
    paths = "".join(
        f'<path d="{_path(points)}Z"/>' if closed else f'<path d="{_path(points)}" fill="none"/>'
        for points, closed in drawing.outlines(shade)
    )
    pen = f'{_pen(Stroke(shade.tint, 2 * shade.reach))} stroke-linejoin="round" stroke-linecap="round"'
    return f'<g opacity="{TINT_OPACITY}" fill="{shade.tint}" {pen}>{paths}</g>'
