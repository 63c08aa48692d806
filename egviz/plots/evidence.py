"""Figures of the evidence for a step, and of the score along a history."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from egviz.data.table import Table
from egviz.graphs.separation import Independence
from egviz.plots.figure import figure, label
from egviz.plots.palette import BLUE, GREY, ORANGE, SERIES
from egviz.scores.g_squared import strata

MOST_STRATA = 6
_PATTERNS = ("", "/", ".", "x", "\\", "+", "-")


def strata_figure(table: Table, statement: Independence, height: int = 175) -> go.Figure:
    """In each of the largest strata, the distribution of b at each level of a."""
    levels = table.levels[table.index(statement.b)]
    given = sorted(statement.given)
    shown = strata(table, statement, MOST_STRATA)
    # Bars carry their variables' names while there is room; after that the caption does.
    short = sum(len(statement.a) + len(level) + 3 for s in shown for level in s.a_levels) <= 56
    groups, bars, rows = [], [], []
    for stratum in shown:
        for level, counts in zip(stratum.a_levels, stratum.counts, strict=True):
            named = [_named(name, value) for name, value in zip(given, stratum.given, strict=True)]
            groups.append(label(", ".join(named if short else stratum.given)))
            bars.append(label(_named(statement.a, level) if short else level))
            rows.append((dict(zip(stratum.b_levels, counts.tolist(), strict=True)), float(counts.sum())))
    traces = [
        {
            "type": "bar",
            "name": label(_named(statement.b, level)),
            "x": [groups, bars] if given else bars,
            "y": [counts.get(level, 0) / total for counts, total in rows],
            "customdata": [[counts.get(level, 0), total] for counts, total in rows],
            "hovertemplate": "%{customdata[0]:,} of %{customdata[1]:,} rows (%{y:.0%})",
            "marker": {
                "color": SERIES[k % len(SERIES)],
                "pattern": {"shape": _PATTERNS[k % len(_PATTERNS)], "fillmode": "overlay", "solidity": 0.15},
            },
        }
        for k, level in enumerate(levels)
    ]
    return figure(
        traces,
        height,
        barmode="stack",
        showlegend=len(levels) <= 6,
        xaxis={"type": "multicategory" if given else "category", "tickfont": {"size": 11}},
        yaxis={"tickformat": ".0%", "range": [0, 1], "dtick": 0.5},
    )


def _named(variable: str, level: str) -> str:
    # A bin's label brings its own sign.
    return f"{variable}{' ' if level.startswith(tuple('<>≤≥([')) else ' = '}{level}"


def strata_caption(table: Table, statement: Independence) -> str:
    given = sorted(statement.given)
    grouped = f", grouped by {', '.join(given)}" if given else ""
    cut = f" (the {MOST_STRATA} largest groups)" if table.cells(map(table.index, given)) > MOST_STRATA else ""
    alike = "a group's bars" if given else "the bars"
    return (
        f"{statement.b} at each level of {statement.a}{grouped}{cut}. Independence would make {alike} alike."
    )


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
