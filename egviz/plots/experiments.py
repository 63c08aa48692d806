"""The figures of the slides' Gaussian experiments."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from egviz.experiments.five_cycle import TRUE_K12, FiveCycle
from egviz.experiments.growth import RELEVANT, Growth
from egviz.experiments.yuan_lin import MEASURES, YuanLin
from egviz.plots.figure import figure, label, rule, series_line
from egviz.plots.palette import BLUE, GREY, ORANGE, SERIES

MOST_PREDICTORS = 26
_SYMBOLS = ("circle", "square-open", "diamond-open", "triangle-up-open", "x-thin-open")


def five_cycle_figure(state: FiveCycle, height: int = 340) -> go.Figure:
    """The density of K₁₂ for each sample size, against its true value."""
    bounds = np.linspace(-4, 4, 161)
    kernel = np.hanning(7) / np.hanning(7).sum()
    traces = [
        {
            "mode": "lines",
            "name": f"Posterior, n = {n}" if n else "Prior",
            "x": (bounds[1:] + bounds[:-1]) / 2,
            "y": np.convolve(np.histogram(draws, bounds)[0] / len(draws) / np.diff(bounds), kernel, "same"),
            "line": series_line(k),
            "hovertemplate": "%{x:.2f}: %{y:.2f}<extra></extra>",
        }
        for k, (n, draws) in enumerate(state.draws.items())
    ]
    dotted = {"type": "line", "line": {"color": GREY, "dash": "dot", "width": 2}}
    truth = dotted | {"x0": TRUE_K12, "x1": TRUE_K12, "y0": 0, "y1": 1, "yref": "paper"}
    top = {"x": TRUE_K12, "y": 1, "yref": "paper"}
    note = top | {"text": "true value ", "xanchor": "right", "showarrow": False}
    axis = {"range": [-3.8, 3.8]}
    return figure(traces, height, x="K₁₂", y="density", shapes=[truth], annotations=[note], xaxis=axis)


def yuan_lin_figure(state: YuanLin, measure: str, size: int, height: int = 330) -> go.Figure:
    """Each method's mean on each model, with a standard error either side."""
    table = state.table()[measure].xs(size)
    traces = [
        {
            "mode": "markers",
            "name": method,
            "x": list(rows.index.get_level_values("model")),
            "y": rows["mean"].to_numpy(),
            "error_y": {"array": rows["sem"].fillna(0).to_numpy(), "width": 0, "thickness": 1.5},
            "marker": {"color": SERIES[k], "symbol": _SYMBOLS[k], "size": 9, "line": {"width": 2 * bool(k)}},
            "offsetgroup": method,
            "hovertemplate": "%{x}: %{y:.2f}",
        }
        for k, (method, rows) in enumerate(table.groupby("method", sort=False))
    ]
    axis = {"rangemode": "tozero"}
    return figure(traces, height, y=MEASURES[measure], scattermode="group", scattergap=0.3, yaxis=axis)


def growth_figure(state: Growth, height: int = 360) -> go.Figure:
    """Each predictor's probability in the regression as a bar, and in each run over graphs as a point."""
    adjacency = state.adjacency
    names = sorted(state.inclusion, key=lambda name: -max(state.inclusion[name], adjacency.get(name, 0)))
    names = sorted(names[:MOST_PREDICTORS], key=lambda name: -state.inclusion[name])
    shared = {"x": [label(name) for name in names], "hovertemplate": "%{x}: %{y:.3f}"}
    bars = {"type": "bar", "name": "In the regression", "marker": {"color": BLUE, "opacity": 0.55}}
    traces: list[dict[str, Any]] = [shared | bars | {"y": [state.inclusion[name] for name in names]}]
    for k, run in enumerate(run for run in state.runs if run.adjacency):
        marker = {"color": ORANGE, "symbol": "diamond-open", "size": 10, "line": {"width": 2}}
        points = {"mode": "markers", "marker": marker, "legendgroup": "runs"}
        legend = {"name": "Adjacent in the graph, one point per run", "showlegend": not k}
        traces.append(shared | points | legend | {"y": [run.adjacency[name] for name in names]})
    return figure(
        traces,
        height,
        y="posterior probability",
        shapes=[rule(RELEVANT, 2)],
        showlegend=True,
        xaxis={"tickangle": -50, "dtick": 1},
        yaxis={"range": [0, 1.05]},
    )
