"""A graph as a PNG picture, with the geometry of the SVG one."""

import io
import unicodedata
from contextlib import suppress
from functools import cache

from PIL import Image, ImageDraw, ImageFont, features

from egviz.errors import EgvizError, listing
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.geometry import FONT_SIZE, RADIUS, Point, arrow, bends, bounds, half_width, route
from egviz.plots.layout import placed

MAX_SIDE = 4_000
_PIXELS_PER_UNIT = 3
_OVERSAMPLING = 2  # Pillow does not smooth lines, so they are drawn large and reduced.
_PEN = 2
# The usual fonts of Linux, Windows and macOS: first the narrow Latin ones, then those of wider coverage.
_FONT_FILES = (
    "LiberationSans-Regular.ttf",
    "arial.ttf",
    "Arial.ttf",
    "DejaVuSans.ttf",
    "NotoSans-Regular.ttf",
    "segoeui.ttf",
    "NotoSansCJK-Regular.ttc",
    "YuGothR.ttc",
    "msyh.ttc",
    "malgun.ttf",
    "Nirmala.ttf",
    "Arial Unicode.ttf",
    "Hiragino Sans GB.ttc",
)
_NO_SUCH_CHARACTER = "\U0010ffff"


def graph_png(graph: MixedGraph, positions: Positions | None = None) -> bytes:
    """A `graph` at any given `positions` in black on white at 300 dpi, unless no font can draw some name.

    >>> egviz.graph_png(egviz.parse_graph("a -> b"))[1:4]
    b'PNG'
    """
    fonts = name_fonts(graph)
    at = placed(graph, positions or {})
    left, top, width, height = bounds(graph, at)
    scale = _OVERSAMPLING * min(_PIXELS_PER_UNIT, MAX_SIDE / max(width, height))
    image = Image.new("L", (max(round(width * scale), 2), max(round(height * scale), 2)), "white")
    draw, pen = ImageDraw.Draw(image), max(round(_PEN * scale), 1)

    def pixels(*points: Point) -> list[Point]:
        return [((x - left) * scale, (y - top) * scale) for x, y in points]

    for edge, bend in zip(graph.edges, bends(graph.edges, graph, at), strict=True):
        points = route(edge, at, bend)
        if edge.directed:
            points, head = arrow(points, _PEN)
            draw.polygon(pixels(*head), fill="black")
        draw.line(pixels(*points), fill="black", width=pen, joint="curve")
    sized = cache(lambda font, size: font.font_variant(size=max(size, 1)))
    for name, font in fonts.items():
        (x, y), half = at[name], half_width(name)
        corners = pixels((x - half, y - RADIUS), (x + half, y + RADIUS))
        draw.rounded_rectangle(corners, RADIUS * scale, fill="white", outline="black", width=pen)
        text = _one_line(name)
        fitting = min(1, (2 * half - 8) / max(font.getlength(text), 1))
        draw.text(pixels((x, y))[0], text, "black", sized(font, FONT_SIZE * scale * fitting), anchor="mm")
    out = io.BytesIO()
    image.reduce(_OVERSAMPLING).save(out, "PNG", dpi=(300, 300))
    return out.getvalue()


def name_fonts(graph: MixedGraph) -> dict[str, ImageFont.FreeTypeFont]:
    """For each name, the first installed font that has all its characters."""
    chosen = {
        name: next((font for font in _fonts() if all(_can_draw(font, c) for c in _one_line(name))), None)
        for name in graph.nodes
    }
    if refused := [name for name, font in chosen.items() if font is None]:
        raise EgvizError(
            f"No font here can draw {listing(map(repr, refused))} in a PNG. SVG keeps every name."
        )
    return {name: font for name, font in chosen.items() if font}


def _one_line(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


@cache
def _fonts() -> list[ImageFont.FreeTypeFont]:
    found = []
    for file in _FONT_FILES:
        with suppress(OSError):
            found.append(ImageFont.truetype(file, FONT_SIZE))
    built_in = ImageFont.load_default(FONT_SIZE)
    return [*found, built_in] if isinstance(built_in, ImageFont.FreeTypeFont) else found


@cache
def _can_draw(font: ImageFont.FreeTypeFont, character: str) -> bool:
    # Without the raqm library, Pillow would write Arabic and Hebrew backwards.
    if unicodedata.bidirectional(character) in ("R", "AL") and not features.check("raqm"):
        return False
    glyph, missing = (bytes(font.getmask(c)) for c in (character, _NO_SUCH_CHARACTER))
    return character == " " or glyph != missing
