"""Figures of fitted undirected models: partial correlations, coefficients, terms and residuals."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from egviz.families.gaussian.estimates import GaussianEstimates
from egviz.families.gaussian.marginal import PrimeComponent
from egviz.families.loglinear.estimates import Coefficient, FittedCounts
from egviz.graphs.mixed import MixedGraph
from egviz.plots.figure import figure, label, rule, ticks
from egviz.plots.marks import Marks, weight_marks
from egviz.plots.palette import BLUE, GREEN, GREY, SERIES, VERMILLION, Stroke

MOST_LABELS, MOST_INTERVALS = 16, 20


def correlation_marks(graph: MixedGraph, estimates: GaussianEstimates) -> Marks:
    """Edges as wide as their partial correlation, dashed where it is negative, and labelled if few."""
    index = {name: v for v, name in enumerate(estimates.names)}
    values = {
        frozenset((a, b)): float(estimates.partial_correlation[index[a], index[b]]) for a, b, _ in graph.edges
    }
    return weight_marks(values, "partial correlation")


def component_marks(graph: MixedGraph, primes: Sequence[PrimeComponent]) -> Marks:
    """Each edge with the numbers of its prime components. Those that are not complete are shaded."""
    holders = {
        pair: [k for k, prime in enumerate(primes) if pair <= set(prime.nodes)] for pair in graph.lines
    }
    strokes = {pair: Stroke(SERIES[ks[0] % len(SERIES)], 3) for pair, ks in holders.items()}
    labels = {pair: ", ".join(str(k + 1) for k in ks) for pair, ks in holders.items()}
    shaded = tuple(prime.nodes for prime in primes if not prime.complete)
    return Marks(edges=strokes, labels=labels if len(labels) <= 2 * MOST_LABELS else {}, shaded=shaded)


def interval_figure(estimates: GaussianEstimates) -> go.Figure:
    """The strongest partial correlations, each with its 95% interval."""
    rows = estimates.to_pandas().head(MOST_INTERVALS)
    r = rows["partial_correlation"].to_numpy()
    trace = {
        "mode": "markers",
        "x": r,
        "y": [label(f"{a} – {b}") for a, b in zip(rows["a"], rows["b"], strict=True)],
        "error_x": {
            "array": np.maximum(rows["upper"].to_numpy() - r, 0),
            "arrayminus": np.maximum(r - rows["lower"].to_numpy(), 0),
            "color": GREY,
            "width": 3,
        },
        "marker": {"color": np.where(r >= 0, GREEN, VERMILLION).tolist(), "size": 10},
        "customdata": rows[["lower", "upper"]].to_numpy(),
        "hovertemplate": "%{y}: %{x:.2f} (%{customdata[0]:.2f} to %{customdata[1]:.2f})<extra></extra>",
    }
    return figure(
        [trace],
        70 + len(rows) * (28 if len(rows) <= 10 else 19),
        x="partial correlation",
        xaxis={"rangemode": "tozero", "zeroline": True, "zerolinecolor": GREY},
        yaxis={"type": "category", "autorange": "reversed", "dtick": 1},
    )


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
        shapes=[rule(-2), rule(2)],
    )


def _by_row(traces: Sequence[object], names: list[str], axis: str, **xaxis: object) -> go.Figure:
    rows = ticks(names, _LONGEST_LABEL) | {"range": [len(names) - 0.5, -0.5], "zeroline": False}
    # The scale goes on top, since a long list ends below the fold.
    xaxis["side"] = "top"
    return figure(list(traces), 70 + _ROW * len(names), x=axis, xaxis=xaxis, yaxis=rows, showlegend=False)
