"""A graph as a TikZ picture for a paper."""

from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.formulas import escape_latex
from egviz.plots.geometry import bends, bounds
from egviz.plots.layout import placed

_CENTIMETRES_PER_PIXEL = 1 / 60  # At this scale, 10 pt text is as large as the names on screen.
_LARGEST_CENTIMETRES = 400  # TeX has no length beyond 575 cm.


def graph_tikz(graph: MixedGraph, positions: Positions | None = None) -> str:
    """A `graph` at any given `positions` as a `tikzpicture`, which needs TikZ and none of its libraries.

    >>> print(egviz.graph_tikz(egviz.parse_graph("a -> b")).splitlines()[-2].strip())
    \\draw[arrow] (v0) -- (v1);
    """
    at = placed(graph, positions or {})
    left, top, width, height = bounds(graph, at)
    unit = min(_CENTIMETRES_PER_PIXEL, _LARGEST_CENTIMETRES / max(width, height))
    lines = [r"% Needs \usepackage{tikz}."]
    if any(ord(c) > 0x17F for name in graph.nodes for c in name):
        lines.append("% Some names need XeLaTeX or LuaLaTeX, with a font that has their letters.")
    lines += [
        r"\begin{tikzpicture}[",
        "  vertex/.style={draw, rounded corners=3.3mm, minimum size=6.7mm, inner sep=1.5mm},",
        "  line/.style={semithick},",
        "  arrow/.style={semithick, -latex}]",
    ]
    for v, name in enumerate(graph.nodes):
        x, y = (at[name][0] - left) * unit, (top + height - at[name][1]) * unit
        lines.append(rf"  \node[vertex] (v{v}) at ({x:.2f}, {y:.2f}) {{{escape_latex(name)}}};")
    for (a, b, directed), bend in zip(graph.edges, bends(graph.edges, graph, at), strict=True):
        path = {0: "--", 1: "to[bend left]", -1: "to[bend right]"}[bend]
        lines.append(
            rf"  \draw[{'arrow' if directed else 'line'}] (v{graph.index(a)}) {path} (v{graph.index(b)});"
        )
    return "\n".join([*lines, r"\end{tikzpicture}", ""])
