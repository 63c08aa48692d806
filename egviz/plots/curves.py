"""A few named curves on shared axes, for the lessons."""

from collections.abc import Iterable, Mapping
from typing import Any

import plotly.graph_objects as go

from egviz.plots.figure import figure
from egviz.plots.palette import DASHES, GREY, SERIES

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
    styles = [{"color": SERIES[k], "dash": DASHES[k], "width": 3} for k in range(len(curves))]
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
