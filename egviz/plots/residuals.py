"""The evidence for a step on measurements: what is left of two variables once the given ones are removed."""

import numpy as np
import plotly.graph_objects as go

from egviz.data.covariance import Covariance
from egviz.errors import listing
from egviz.graphs.separation import Independence
from egviz.plots.figure import figure, label
from egviz.plots.palette import BLUE, GREY, ORANGE, translucent
from egviz.scores.partial_correlation import partial_correlation, residuals

MOST_POINTS = 1500
_RADIUS_95 = 2.4477  # the root of the 95th percentile of chi-square on 2 df


def residual_figure(data: Covariance, statement: Independence, height: int = 190) -> go.Figure:
    """The residuals of b against those of a, with their least squares line. Independence makes it level.

    A bare matrix has no records to plot, so it gets the ellipse that would hold 95% of them.
    """
    r = partial_correlation(data, statement) or 0.0
    points = residuals(data, statement)
    if points is None or data.records is None:
        angle = np.linspace(0, 2 * np.pi, 81)
        x, y = _RADIUS_95 * np.cos(angle), _RADIUS_95 * np.cos(angle - np.arccos(r))
        cloud = {
            "mode": "lines",
            "fill": "toself",
            "fillcolor": translucent(BLUE, 0.2),
            "line": {"color": BLUE},
        }
        slope, unit = r, " (sd)"
    else:
        spread = np.average(points**2, axis=1, weights=data.records.weights)
        slope, unit = r * np.sqrt(spread[1] / spread[0]) if r else 0.0, ""
        if points.shape[1] > MOST_POINTS:
            points = np.random.default_rng(0).choice(points, MOST_POINTS, replace=False, axis=1)
        x, y = points
        cloud = {
            "mode": "markers",
            "marker": {"color": translucent(BLUE, 0.6), "size": 6 if len(x) < 300 else 3},
        }
    ends = np.array([x.min(), x.max()])
    line = {"mode": "lines", "x": ends, "y": slope * ends, "line": {"color": ORANGE, "width": 3}}
    kind = "residual" if statement.given else "centred"
    return figure(
        [{"type": "scatter", "hoverinfo": "skip", **trace} for trace in (cloud | {"x": x, "y": y}, line)],
        height,
        x=label(f"{statement.a}, {kind}{unit}"),
        y=label(f"{statement.b}, {kind}{unit}"),
        showlegend=False,
        xaxis={"zerolinecolor": GREY},
        yaxis={"zerolinecolor": GREY},
    )


def residual_caption(data: Covariance, statement: Independence) -> str:
    """Plain text that says what `residual_figure` shows."""
    removed = f" after regressing both on {listing(sorted(statement.given))}" if statement.given else ""
    pair = f"{statement.b} against {statement.a}{removed}"
    if partial_correlation(data, statement) is None:
        return f"There are too few rows to show {pair}: nothing is left of them."
    if data.records is None:
        shown = f"The file has no records, so this is the ellipse that would hold 95% of them: {pair}."
    elif (records := len(data.records.weights)) > MOST_POINTS:
        shown = f"{MOST_POINTS:,} of the {records:,} records, chosen at random: {pair}."
    else:
        shown = f"Each point is a record: {pair}."
    return f"{shown} Independence would make the line level."
