"""Figures of a Bayes factor against the prior's size, and of the score along a history."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from egviz.plots.figure import figure, label
from egviz.plots.palette import BLUE, GREY, ORANGE


def prior_size_figure(by_size: Mapping[float, float], current: float, height: int = 190) -> go.Figure:
    """The log Bayes factor against the size of the prior, with the size in use ringed."""
    sizes = list(by_size)
    line = {
        "type": "scatter",
        "x": sizes,
        "y": list(by_size.values()),
        "mode": "lines+markers",
        "line": {"color": BLUE},
        "hovertemplate": "size %{x:g}: %{y:.2f}<extra></extra>",
    }
    return figure(
        [line, _ring(current, by_size[current])],
        height,
        x="size of the prior",
        y="log Bayes factor",
        showlegend=False,
        xaxis={"type": "log", "tickvals": sizes, "ticktext": [f"{size:g}" for size in sizes]},
        yaxis={"rangemode": "tozero", "zerolinecolor": GREY},
    )


def history_figure(
    scores: Sequence[float | None], labels: Sequence[str], at: int, height: int = 190
) -> go.Figure:
    """The log marginal likelihood of each step. A graph that cannot be scored leaves a gap."""
    line = {
        "type": "scatter",
        "y": list(scores),
        "text": [label(text) for text in labels],
        "mode": "lines+markers",
        "line": {"color": BLUE},
        "hovertemplate": "%{x}. %{text}<br>%{y:,.2f}<extra></extra>",
    }
    return figure(
        [line, _ring(at, scores[at])],
        height,
        x="step",
        y="log f(D | G)",
        showlegend=False,
        xaxis={"dtick": len(scores) // 8 + 1},
        yaxis={"tickformat": ",~f"},
    )


def _ring(x: float, y: float | None) -> dict[str, object]:
    marker = {"symbol": "circle-open", "size": 15, "color": ORANGE, "line": {"width": 3}}
    return {"type": "scatter", "x": [x], "y": [y], "mode": "markers", "marker": marker, "hoverinfo": "skip"}
