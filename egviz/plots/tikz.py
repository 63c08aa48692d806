"""A graph as a TikZ picture for a paper."""

import cmath
import math
from collections.abc import Iterable
from typing import Unpack

from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.choices import Choices, chosen
from egviz.plots.drawing import Drawing, Link, Text, Vertex
from egviz.plots.formulas import escape_latex
from egviz.plots.geometry import FONT_SIZE
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.palette import FILL_OPACITY, TINT_OPACITY, Stroke

_CENTIMETRES_PER_PIXEL = 1 / 60  # At this scale, 10 pt text is as large as the names on screen.
_LARGEST_CENTIMETRES = 400  # TeX has no length beyond 575 cm.


def graph_tikz(
    graph: MixedGraph, positions: Positions | None = None, marks: Marks = PLAIN, **choices: Unpack[Choices]
) -> str:
    """The picture of `graph_svg` as a `tikzpicture`, which needs TikZ and none of its libraries.

    :param graph, positions, marks, choices: As for `graph_svg`.

    >>> print(egviz.graph_tikz(egviz.parse_graph("a -> b")).splitlines()[-2].strip())
    \\draw[arrow] (v0) -- (v1);
    """
    drawing = chosen(graph, positions, marks, **choices)
    writer = _Writer(drawing)
    body = writer.commands()
    lines = [r"% Needs \usepackage{tikz}."]
    if any(ord(c) > 0x17F for line in body for c in line):
        lines.append("% Some names need XeLaTeX or LuaLaTeX, with a font that has their letters.")
    lines += [
        r"\begin{tikzpicture}[",
        "  vertex/.style={draw, rounded corners=3.3mm, minimum size=6.7mm, inner sep=1.5mm},",
        "  line/.style={semithick},",
        "  arrow/.style={semithick, -latex}]",
    ]
    colours = [rf"\definecolor{{eg{code}}}{{HTML}}{{{code}}}" for code in sorted(writer.colours)]
    return "\n".join([*lines, *(f"  {line}" for line in colours + body), r"\end{tikzpicture}", ""])


class _Writer:
    def __init__(self, drawing: Drawing) -> None:
        left, top, width, height = drawing.bounds
        self.drawing, self.origin, self.colours = drawing, complex(left, top + height), set[str]()
        self.unit = min(_CENTIMETRES_PER_PIXEL, _LARGEST_CENTIMETRES / max(width, height))

    def commands(self) -> list[str]:
        drawing, lines = self.drawing, []
        for shade in drawing.shades:
            pen = self._pen(Stroke(shade.tint, 2 * shade.reach))
            lines.append(rf"\begin{{scope}}[transparency group, opacity={TINT_OPACITY}]")
            for points, closed in drawing.outlines(shade):
                style = (
                    f"line cap=round, line join=round{pen}" + f", fill={self._colour(shade.tint)}" * closed
                )
                lines.append(rf"  \draw[{style}] {self._path(points)}{' -- cycle' * closed};")
            lines.append(r"\end{scope}")
        lines += [self._vertex(v, vertex) for v, vertex in enumerate(drawing.vertices)]
        lines += [*map(self._edge, drawing.links), *map(self._text, drawing.texts)]
        for (_, look), swatch, words in drawing.legend:
            pen = self._pen(look if isinstance(look, Stroke) else Stroke(look, 16))
            faint = f", opacity={FILL_OPACITY}" * isinstance(look, str)
            lines += [rf"\draw[line{pen}{faint}] {self._path(swatch)};", self._text(words)]
        return lines

    def _vertex(self, v: int, vertex: Vertex) -> str:
        fill = f", fill={self._colour(vertex.fill)}!{100 * FILL_OPACITY:.0f}" if vertex.fill else ""
        style = f"vertex{self._pen(vertex.rim)}{fill}"
        return rf"\node[{style}] (v{v}) at {self._path([vertex.at])} {{{escape_latex(vertex.name)}}};"

    def _edge(self, link: Link) -> str:
        first, last = (f"(v{self.drawing.graph.index(name)})" for name in link.edge[:2])
        # TeX's own font may be a little wider, so the course starts clear of both rims.
        course = link.visible
        inner = [point for point in course if min(abs(point - course[0]), abs(point - course[-1])) > 14]
        if len(link.path) > 2:
            # TikZ would aim at the centre, and bring arrowheads together again.
            angle = math.degrees(cmath.phase((course[-1] - link.path[-1]).conjugate()))
            last = f"{last[:-1]}.{round(angle) % 360})"
        path = " -- ".join(filter(None, [first, self._path(inner, 3), last]))
        return rf"\draw[{'arrow' if link.edge.directed else 'line'}{self._pen(link.stroke)}] {path};"

    def _text(self, text: Text) -> str:
        words = escape_latex(text.words).replace("−", "$-$").replace("–", "--")
        return rf"\node[scale={text.size / FONT_SIZE:.2f}] at {self._path([text.at])} {{{words}}};"

    def _path(self, points: Iterable[complex], digits: int = 2) -> str:
        offsets = ((point - self.origin) * self.unit for point in points)
        return " -- ".join(f"({offset.real:.{digits}f}, {-offset.imag:.{digits}f})" for offset in offsets)

    def _pen(self, stroke: Stroke | None) -> str:
        if stroke is None:
            return ""
        width, *dashes = (f"{10 * self.unit * size:.2f}mm" for size in (stroke.width, *stroke.dashes))
        pattern = ", dash pattern=on {} off {}".format(*dashes) if dashes else ""
        pattern += f", opacity={stroke.opacity:.2f}" if stroke.opacity < 1 else ""
        return f", draw={self._colour(stroke.colour)}, line width={width}{pattern}"

    def _colour(self, colour: str) -> str:
        self.colours.add(code := colour[1:].upper())
        return f"eg{code}"
