"""What all plotly figures share."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go

from egviz.errors import clipped
from egviz.plots.palette import DASHES, GREY, SERIES


def label(text: str) -> str:
    """Users' text for a plotly label, which would otherwise be read as HTML or a hover template."""
    return escape(text, quote=False).replace("%", "&#37;")


def shortened(name: str, longest: int) -> str:
    """A user's name as a `label` of at most `longest` characters."""
    return label(clipped(name, longest))


def ticks(names: Sequence[str], longest: int) -> dict[str, Any]:
    """Users' names at 0, 1, 2 and so on along an axis, each cut to `longest` characters."""
    return {"tickvals": list(range(len(names))), "ticktext": [shortened(name, longest) for name in names]}


def series_line(k: int, width: float = 3) -> dict[str, Any]:
    """The line of series number `k`. Series differ in both colour and dash."""
    return {"color": SERIES[k % len(SERIES)], "dash": DASHES[k % len(DASHES)], "width": width}


def rule(y: float, width: float = 1) -> dict[str, Any]:
    """A dotted grey line across the whole figure, for its `shapes`."""
    line = {"color": GREY, "dash": "dot", "width": width}
    return {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y, "line": line}


def figure(traces: list[Any], height: int = 260, x: str = "", y: str = "", **layout: Any) -> go.Figure:
    """A compact figure with axis titles, its legend on top. `layout` adds to or overrides that."""
    axes = {
        axis: {"title": {"text": title, "standoff": 10}, "automargin": True, **layout.pop(axis, {})}
        for axis, title in (("xaxis", x), ("yaxis", y))
    }
    defaults = {
        "height": height,
        "margin": {"l": 4, "r": 8, "t": 8, "b": 4},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        # Streamlit themes a chart in the browser, and copying plotly's own template is most of the cost.
        "template": {},
    }
    return go.Figure(traces, defaults | axes | layout)


Curve = tuple[Iterable[float], Iterable[float]]


def curves_figure(
    curves: Mapping[str, Curve],
    height: int,
    x: str,
    y: str,
    markers: bool = False,
    references: Mapping[str, Curve] | None = None,
    **layout: Any,
) -> go.Figure:
    """Curves differ in both colour and dash. `references` are thin and grey."""
    styles = [series_line(k) for k in range(len(curves))]
    styles += [{"color": GREY, "dash": "dash", "width": 1.5}] * len(references or {})
    traces = [
        {
            "name": name,
            "x": list(xs),
            "y": list(ys),
            "mode": "lines+markers" if markers and name in curves else "lines",
            "line": style,
            "hovertemplate": "%{x:,.4~g}: %{y:,.5~g}",
        }
        for (name, (xs, ys)), style in zip({**curves, **(references or {})}.items(), styles, strict=True)
    ]
    return figure(traces, height, x, y, **{"showlegend": len(traces) > 1} | layout)
