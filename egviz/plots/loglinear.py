"""Figures of a log-linear model's estimates."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from egviz.families.loglinear.fitted import FittedCounts
from egviz.families.loglinear.posterior import Coefficient
from egviz.plots.figure import figure, label, ticks
from egviz.plots.palette import BLUE, GREEN, GREY, VERMILLION

MOST_CELLS = 2_000
_ROW, _LONGEST_LABEL = 21, 44


def coefficient_figure(rows: Sequence[Coefficient], axis: str = "θ") -> go.Figure:
    """Posterior means with credible intervals. An interval that holds zero is grey, with an open marker."""
    sides = [(row.lower > 0) - (row.upper < 0) for row in rows]
    traces: list[object] = []
    for side, colour in (1, GREEN), (-1, VERMILLION), (0, GREY):
        shown = [(k, row) for k, row in enumerate(rows) if sides[k] == side]
        ends = [x for _, row in shown for x in (row.lower, row.upper, None)]
        heights = [k for k, _ in shown for _ in range(3)]
        interval = {"x": ends, "y": heights, "mode": "lines", "line": {"color": colour}, "hoverinfo": "skip"}
        mean = {
            "x": [row.mean for _, row in shown],
            "y": [k for k, _ in shown],
            "mode": "markers",
            "marker": {"color": colour, "size": 9, "symbol": "circle" if side else "circle-open"},
            "text": [f"{label(r.label)}<br>{r.mean:.2f} ({r.lower:.2f} to {r.upper:.2f})" for _, r in shown],
            "hovertemplate": "%{text}<extra></extra>",
        }
        traces += [interval, mean]
    low, high = min([0, *(row.lower for row in rows)]), max([0, *(row.upper for row in rows)])
    span = [low - 0.03 * (high - low), high + 0.03 * (high - low)]
    return _by_row(traces, [row.label for row in rows], axis, zeroline=True, zerolinecolor=GREY, range=span)


def inclusion_figure(probabilities: Mapping[str, float]) -> go.Figure:
    """One bar per term."""
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": list(probabilities.values()),
        "y": list(range(len(probabilities))),
        "marker": {"color": BLUE},
        "texttemplate": "%{x:.2f}",
        "customdata": [label(name) for name in probabilities],
        "hovertemplate": "%{customdata}: %{x:.3f}<extra></extra>",
    }
    return _by_row([bars], list(probabilities), "inclusion probability", range=[0, 1])


def residual_figure(counts: FittedCounts, height: int = 220) -> go.Figure:
    """Pearson residuals against fitted counts, for up to MOST_CELLS cells with the largest residuals."""
    residuals = counts.residuals
    shown = np.argsort(-np.abs(residuals), kind="stable")[:MOST_CELLS]
    decades = np.log10(counts.fitted[shown])
    low, high = int(np.floor(decades.min() - 0.05)), int(np.ceil(decades.max() + 0.05))
    points = {
        "mode": "markers",
        "x": counts.fitted[shown],
        "y": residuals[shown],
        "marker": {"color": BLUE, "opacity": 0.7},
        "text": [f"{label(counts.cell(i)[:200])}<br>observed {counts.observed[i]:,.0f}" for i in shown],
        "hovertemplate": "%{text}, fitted %{x:.3g}<extra></extra>",
    }
    line = {"color": GREY, "dash": "dot", "width": 1}
    bounds = [
        {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y, "line": line} for y in (-2, 2)
    ]
    return figure(
        [points],
        height,
        x="fitted count",
        y="Pearson residual",
        xaxis={
            "type": "log",
            "exponentformat": "power",
            "range": [low, high],
            "dtick": (high - low) // 8 + 1,
        },
        yaxis={"zerolinecolor": GREY},
        shapes=bounds,
    )


def _by_row(traces: Sequence[object], names: list[str], axis: str, **xaxis: object) -> go.Figure:
    rows = ticks(names, _LONGEST_LABEL) | {"range": [len(names) - 0.5, -0.5], "zeroline": False}
    # The scale goes on top, since a long list ends below the fold.
    xaxis["side"] = "top"
    return figure(list(traces), 70 + _ROW * len(names), x=axis, xaxis=xaxis, yaxis=rows, showlegend=False)
