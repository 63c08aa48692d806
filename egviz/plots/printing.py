"""A graph as PNG and PDF, which vl-convert makes from the SVG."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Unpack

import vl_convert

from egviz.errors import EgvizError, listing
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.choices import Choices, chosen
from egviz.plots.drawing import Drawing
from egviz.plots.geometry import FONT
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.svg import svg_text, xml_text

MAX_SIDE = 4_000
_PIXELS_PER_UNIT, _DPI = 3, 300
_NO_SUCH_CHARACTER = "\U0010fffd"


def graph_png(
    graph: MixedGraph, positions: Positions | None = None, marks: Marks = PLAIN, **choices: Unpack[Choices]
) -> bytes:
    """The picture of `graph_svg`, on white at 300 dpi, unless no font can draw some name.

    :param graph, positions, marks, choices: As for `graph_svg`.

    >>> egviz.graph_png(egviz.parse_graph("a -> b"))[1:4]
    b'PNG'
    """
    drawing = _printable(chosen(graph, positions, marks, **choices))
    scale = min(_PIXELS_PER_UNIT, MAX_SIDE / max(sides := drawing.bounds[2:]))
    svg = svg_text(drawing, "black", "white", [max(scale * side, 1) for side in sides])
    return vl_convert.svg_to_png(svg, 72.001 / _DPI, _DPI)  # it scales by dpi / 72, and rounds down


def graph_pdf(
    graph: MixedGraph, positions: Positions | None = None, marks: Marks = PLAIN, **choices: Unpack[Choices]
) -> bytes:
    """The picture of `graph_svg` as one page of its own size, with its fonts embedded.

    :param graph, positions, marks, choices: As for `graph_svg`.

    >>> egviz.graph_pdf(egviz.parse_graph("a -> b"))[:4]
    b'%PDF'
    """
    return vl_convert.svg_to_pdf(svg_text(_printable(chosen(graph, positions, marks, **choices)), "black"))


def font_fault(texts: Iterable[str]) -> str | None:
    """Says which of these would print with a box in place of a letter."""
    refused = [repr(text) for text in texts if not all(c.isascii() or _has_glyph(c) for c in text)]
    words = f"No font here can draw {listing(refused)} in a PNG or a PDF. SVG keeps every name."
    return words if refused else None


def _printable(drawing: Drawing) -> Drawing:
    words = [text.words for text in drawing.texts] + [key.words for key in drawing.keys]
    if fault := font_fault([*drawing.graph.nodes, *words]):
        raise EgvizError(fault)
    return drawing


@lru_cache(maxsize=4096)
def _has_glyph(character: str) -> bool:
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24" font-family="{FONT}">'
    drawn, missing = (
        vl_convert.svg_to_png(f'{frame}<text x="6" y="16">{xml_text(c)}</text></svg>')
        for c in (character, _NO_SUCH_CHARACTER)
    )
    return drawn != missing
