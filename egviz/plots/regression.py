"""Figures of a regression search: inclusion along the columns, and how held-out rows were predicted."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from egviz.families.regression.selection import Selection
from egviz.families.regression.validation import CountValidation, LinearValidation
from egviz.plots.evidence import MOST_POINTS
from egviz.plots.figure import figure, label, rule, series_line, shortened
from egviz.plots.palette import BLUE, GREEN, GREY, translucent

MOST_NAMED_COLUMNS = 45
MOST_LABELS = 8
_LONGEST_NAME = 16
_TITLES = {"window": "Share within the window", "bootstrap": "Bootstrap frequency"}


def inclusion_figure(selection: Selection, planted: Sequence[str] = (), height: int = 340) -> go.Figure:
    """A stem for each predictor, at its column. Columns in no regression draw nothing, so width is free."""
    score, inclusion = selection.space.score, selection.inclusion
    columns = [name for name in score.names if name != selection.response]
    place = {name: k for k, name in enumerate(columns, 1)}
    chosen = set(selection.chosen)

    def points(names: Sequence[str], **style: Any) -> dict[str, Any]:
        return {
            "mode": "markers",
            "x": [place[name] for name in names],
            "y": [inclusion.get(name, 0.0) for name in names],
            "text": [label(name) for name in names],
            "hovertemplate": "%{text}: %{y:.3f}<extra></extra>",
            "cliponaxis": False,
            "showlegend": False,
            **style,
        }

    traces = []
    for names, colour, size in (
        ([n for n in inclusion if n not in chosen], GREY, 5),
        (selection.chosen, BLUE, 9),
    ):
        stems = {
            "x": [x for name in names for x in (place[name], place[name], None)],
            "y": [y for name in names for y in (0, inclusion[name], None)],
        }
        line = {"color": colour, "width": size / 4}
        traces.append({"mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False} | stems)
        traces.append(points(names, marker={"color": colour, "size": size}))
    if marked := [name for name in planted if name in place]:
        marker = {"color": GREEN, "size": 16, "symbol": "diamond-open", "line": {"width": 2.5}}
        traces.append(points(marked, marker=marker, name="Planted in the simulation", showlegend=True))

    named = len(columns) <= MOST_NAMED_COLUMNS
    axis: dict[str, Any] = {"range": [0.3, len(columns) + 0.7], "showgrid": False, "tickformat": ",d"}
    labels = []
    if named:
        ticks = [_short(name) for name in columns]
        upright = sum(map(len, ticks)) > 60
        axis |= {"tickvals": list(place.values()), "ticktext": ticks, "tickangle": -90 if upright else 0}
    else:
        labels = _labels(
            [(name, place[name] / len(columns), p) for name, p in inclusion.items()], len(columns)
        )
    return figure(
        traces,
        height,
        x="" if named else "Column",
        y=_TITLES.get(selection.basis, "Inclusion probability"),
        xaxis=axis,
        yaxis={
            "range": [0, 1.04 if named else 1.12],
            "tickvals": [0, 0.5, 1],
            "ticksuffix": " ",
            "tickprefix": "  ",
            "fixedrange": True,
        },
        shapes=[rule(0.5)],
        annotations=labels,
    )


def roc_figure(validation: CountValidation, height: int = 280) -> go.Figure:
    curves = validation.curves
    traces = [_diagonal(0, 1, "Guessing")]
    for k, (level, curve) in enumerate(curves.items()):
        shown = _spread(len(curve.false_positive))
        traces.append(
            {
                "mode": "lines",
                "x": curve.false_positive[shown],
                "y": curve.true_positive[shown],
                "name": f"{_short(level)}, AUC {curve.auc:.2f}",
                "line": series_line(k),
                "hovertemplate": "finds %{y:.0%}, with %{x:.0%} false alarms<extra></extra>",
            }
        )
    axis = {"range": [-0.02, 1.02], "constrain": "domain", "constraintoward": "left", "dtick": 0.5}
    return figure(
        traces,
        height,
        x="False positive rate",
        y="True positive rate",
        xaxis=axis,
        yaxis=axis | {"scaleanchor": "x", "constraintoward": "top"},
    )


def held_out_figure(validation: LinearValidation, response: str, height: int = 280) -> go.Figure:
    """Each held-out record's value against its prediction."""
    shown = _spread(len(validation.observed))
    x, y = validation.predicted[shown], validation.observed[shown]
    marker = {"color": translucent(BLUE, 0.65), "size": 7 if len(x) < 300 else 3}
    cloud = {"mode": "markers", "x": x, "y": y, "marker": marker, "showlegend": False}
    cloud["hovertemplate"] = "predicted %{x:.3g}, observed %{y:.3g}<extra></extra>"
    perfect = _diagonal(min(x.min(), y.min()), max(x.max(), y.max()), "Perfect prediction")
    return figure([perfect, cloud], height, x=f"Predicted {_short(response)}", y="Observed", showlegend=True)


def _diagonal(low: float, high: float, name: str) -> dict[str, Any]:
    ends, line = [low, high], {"color": GREY, "width": 1, "dash": "dot"}
    return {"mode": "lines", "x": ends, "y": ends, "name": name, "line": line, "hoverinfo": "skip"}


def _spread(length: int) -> list[int]:
    """Evenly spaced positions, few enough to draw, with both ends."""
    return [round(at) for at in np.linspace(0, length - 1, min(length, MOST_POINTS))]


def _short(name: str) -> str:
    return shortened(name, _LONGEST_NAME)


def _labels(ranked: Sequence[tuple[str, float, float]], columns: int) -> list[dict[str, Any]]:
    """Names over the tallest stems, given as (name, share of the width, height), where there is room."""
    placed = [
        (name, x, y)
        for k, (name, x, y) in enumerate(ranked[:MOST_LABELS])
        if y >= 0.05 and all(abs(x - u) > (0.14 if v - y < 0.07 else 0.06) for _, u, v in ranked[:k])
    ]
    return [
        {"text": _short(name), "x": x * columns, "y": y, "yshift": 16, "showarrow": False}
        | {"xanchor": "left" if x < 0.04 else "right" if x > 0.96 else "center"}
        for name, x, y in placed
    ]
