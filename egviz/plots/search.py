"""Figures of a search: its progress, a race, and the probabilities of the edges."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from egviz.families.race import Standings
from egviz.graphs.mixed import MixedGraph
from egviz.plots.figure import curves_figure, figure, label, rule, series_line
from egviz.plots.marks import Key, Marks, probability_marks
from egviz.plots.palette import BLUE, ORANGE, SERIES, SKY, Stroke, translucent
from egviz.searches.posterior import LOG_SCORE, EdgeProbabilities, Trace
from egviz.searches.run import Point

MOST_HEATMAP_VARIABLES = 40
FAINTEST_EDGE = 0.1
_HOVER = "%{y:.2f} after %{x:,} models"


def _steps(x: Sequence[float], y: Sequence[float], name: str, line: dict[str, Any]) -> dict[str, Any]:
    corners = [i for i in range(len(x)) if i in (0, len(x) - 1) or y[i] != y[i - 1]]
    return {
        "x": [x[i] for i in corners],
        "y": [round(y[i], 4) for i in corners],
        "name": name,
        "mode": "lines" if len(x) > 1 else "markers",
        "line": {"shape": "hv", **line},
        "hovertemplate": _HOVER,
    }


def _models_axis(most: int) -> dict[str, Any]:
    """Logarithmic, because a search does most of its climbing at once and then refines."""
    return {"type": "log", "dtick": 1 if most > 30 else "D2", "tickformat": "~s", "showgrid": True}


def _margin(curve: Sequence[Point]) -> dict[str, int]:
    """Room for scores of many digits, which plotly's own margin sets against the axis title."""
    widest = max((len(f"{point.top[0]:,.1f}") for point in curve), default=0)
    return {"l": 24 + 7 * widest, "r": 8, "t": 8, "b": 4}


def progress_figure(curve: Sequence[Point], height: int = 260, near: bool = False) -> go.Figure:
    """The best score and the next few against models evaluated; with `near`, only the top of the climb."""
    traces = []
    ranks = max((len(point.top) for point in curve), default=0)
    for rank in reversed(range(ranks)):
        points = [point for point in curve if len(point.top) > rank]
        x, y = [max(point.evaluated, 1) for point in points], [point.top[rank] for point in points]
        style = {"color": SKY, "width": 1} if rank else {"color": BLUE, "width": 3}
        name = "best" if rank == 0 else f"next {ranks - 1}" if rank == 1 else f"rank {rank + 1}"
        traces.append(_steps(x, y, name, style) | {"showlegend": rank < 2, "legendrank": rank})
    xaxis = _models_axis(curve[-1].evaluated if curve else 1)
    yaxis: dict[str, Any] = {"tickformat": ",~f", "title": {"text": "log score", "standoff": 14}}
    if near and curve:
        best, last = curve[-1].top[0], curve[-1].top[-1]
        span = max(best - last, 1.0)
        yaxis["range"] = [best - 2.5 * span, best + 0.15 * span]
        first = next(point.evaluated for point in curve if point.top[0] >= yaxis["range"][0])
        xaxis = {"range": [0.9 * first, max(curve[-1].evaluated, first + 1)], "tickformat": "~s"}
    return figure(traces, height, x="models evaluated", xaxis=xaxis, yaxis=yaxis, margin=_margin(curve))


def _references(standings: Standings, others: Mapping[str, float] | None) -> dict[str, Any]:
    known = {} if standings.optimum is None else {"true optimum": standings.optimum}
    levels = [*known.items(), *(others or {}).items()]
    return {
        "shapes": [rule(y, 1.5) for _, y in levels],
        "annotations": [
            {"xref": "paper", "x": 0, "y": y, "yanchor": "bottom", "text": label(name), "showarrow": False}
            for name, y in levels
        ],
    }


def race_figure(
    standings: Standings, height: int = 320, references: Mapping[str, float] | None = None, near: bool = False
) -> go.Figure:
    """Each runner's best score against models evaluated. `references` are further scores to rule across."""
    traces = [
        _steps(
            [max(point.evaluated, 1) for point in lane.curve],
            [point.top[0] for point in lane.curve],
            str(lane.runner),
            series_line(k, 2.5),
        )
        for k, lane in enumerate(standings.lanes)
    ]
    yaxis: dict[str, Any] = {"tickformat": ",~f"}
    if near and (bests := [lane.scores[0] for lane in standings.lanes if lane.scores]):
        high = max(*bests, standings.optimum or -np.inf, *(references or {}).values())
        span = max(high - min(bests), 10.0)
        yaxis["range"] = [high - 1.6 * span, high + 0.15 * span]
    xaxis = _models_axis(standings.max_models) | {"range": [0, np.log10(max(standings.max_models, 2))]}
    return figure(
        traces,
        height,
        "models evaluated",
        "best log score",
        xaxis=xaxis,
        yaxis=yaxis,
        showlegend=True,
        **_references(standings, references),
    )


def top_scores_figure(
    standings: Standings, height: int = 320, references: Mapping[str, float] | None = None
) -> go.Figure:
    """The distribution of each runner's best scores, as on the slide."""
    traces = [
        {
            "type": "box",
            "y": list(lane.scores),
            "name": str(lane.runner).replace(" on ", " on<br>").replace(" moves", ""),
            "marker": {"color": SERIES[k % len(SERIES)], "size": 3},
            "line": {"width": 1.5},
            "yhoverformat": ".2f",
        }
        for k, lane in enumerate(standings.lanes)
    ]
    most = max(len(lane.scores) for lane in standings.lanes)
    return figure(
        traces,
        height,
        y=f"log scores of the top {most}",
        showlegend=False,
        xaxis={"tickangle": 0},
        yaxis={"tickformat": ",~f"},
        **_references(standings, references),
    )


def edge_heatmap(edges: EdgeProbabilities, arrows: bool = False, height: int = 380) -> go.Figure:
    """Adjacencies or, with `arrows`, row → column. Of many variables, those with the likeliest edges."""
    likeliest = dict.fromkeys(name for edge in edges.edges for name in edge[:2])
    few = len(edges.names) <= MOST_HEATMAP_VARIABLES
    shown = set(edges.names if few else list(likeliest)[:MOST_HEATMAP_VARIABLES])
    index = {name: v for v, name in enumerate(name for name in edges.names if name in shown)}
    z = np.zeros((len(index), len(index)))
    for edge in edges.edges:
        if edge.a in shown and edge.b in shown:
            a, b = index[edge.a], index[edge.b]
            z[a, b], z[b, a] = (edge.forward, edge.backward) if arrows else (edge.weight, edge.weight)
    np.fill_diagonal(z, np.nan)
    names = [label(name) for name in index]
    trace = {
        "type": "heatmap",
        "z": z.round(4).tolist(),
        "x": names,
        "y": names,
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, translucent(BLUE, 0.04)], [1, translucent(BLUE, 1)]],
        "colorbar": {"thickness": 10, "outlinewidth": 0},
        "xgap": 1,
        "ygap": 1,
        "hoverongaps": False,
        "hovertemplate": f"%{{y}} {'→' if arrows else 'and'} %{{x}}: %{{z:.3f}}<extra></extra>",
    }
    axis: dict[str, object] = {"type": "category", "showgrid": False, "dtick": 1}
    if len(names) > 20:  # each row needs room for its name
        axis["tickfont"], height = {"size": 10}, max(height, 13 * len(names) + 120)
    # As annotations, the numbers on pale cells take the theme's ink; a heat map's own text would not.
    numbers = [
        {"x": int(v), "y": int(u), "text": f"{z[u, v]:.2f}", "showarrow": False}
        | {"font": {"color": "white"} if z[u, v] > 0.7 else {}}
        for u, v in (np.argwhere(z >= 0.005) if len(index) <= 12 else ())
    ]
    titles = ("to", "from") if arrows else ("", "")
    yaxis = axis | {"autorange": "reversed"}
    return figure([trace], height, *titles, xaxis=axis, yaxis=yaxis, annotations=numbers)


def trace_figure(trace: Trace, height: int = 330) -> go.Figure:
    """Each chain's course, as means over stretches of steps."""
    curves = {f"chain {k}": (trace.steps, values) for k, values in enumerate(trace.chains, 1)}
    if trace.label == LOG_SCORE:
        return curves_figure(curves, height, "steps", "mean log score", yaxis={"tickformat": ",~f"})
    return curves_figure(curves, height, "steps", "share of the steps", yaxis={"range": [-0.03, 1.03]})


def edge_drawing(edges: EdgeProbabilities, floor: float = FAINTEST_EDGE) -> tuple[MixedGraph, Marks]:
    """The edges above `floor` in their likeliest form. Those on which chains disagree are orange."""
    shown = {frozenset(edge[:2]): edge.weight for edge in edges.edges if edge.weight > floor}
    marks = probability_marks(shown, "Frequency" if edges.basis == "bootstrap" else "Probability")
    strokes, labels, legend = dict(marks.edges), dict(marks.labels), marks.legend
    for doubt in edges.doubts:
        if (pair := frozenset(doubt[:2])) in shown:
            strokes[pair] = strokes[pair]._replace(colour=ORANGE)
            legend = (*marks.legend, Key("Chains disagree", Stroke(ORANGE, 3)))
            if pair in labels and not doubt.directed:
                labels[pair] = doubt.range
    return edges.median_graph(floor), replace(marks, edges=strokes, labels=labels, legend=legend)
