"""What all plotly figures share."""

from collections.abc import Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go


def label(text: str) -> str:
    """Users' text for a plotly label, which would otherwise be read as HTML or a hover template."""
    return escape(text, quote=False).replace("%", "&#37;")


def ticks(names: Sequence[str], longest: int) -> dict[str, Any]:
    """Users' names at 0, 1, 2 and so on along an axis, each cut to `longest` characters."""
    short = (name if len(name) <= longest else name[: longest - 1] + "…" for name in names)
    return {"tickvals": list(range(len(names))), "ticktext": list(map(label, short))}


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
