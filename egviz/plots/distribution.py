"""The distribution of one variable."""

import numpy as np
import plotly.graph_objects as go

from egviz.data.table import Floats, Table
from egviz.plots.figure import figure, label, ticks
from egviz.plots.palette import BLUE, SKY

_MOST_BARS = 30
_LONGEST_LABEL = 18


def heights(table: Table, name: str) -> list[float]:
    """The rows at each level, or in each bar of a small histogram."""
    if name in table.measurements:
        seen = table.complete([name])
        counts = np.histogram(seen.measurements[name], _edges(seen, name, 12), weights=seen.weights)[0]
    else:
        counts = table.contingency([table.index(name)])[:_MOST_BARS]
    return [float(count) for count in counts]


def distribution_figure(table: Table, name: str, height: int = 190) -> go.Figure:
    """Bars for the levels of a category. A measurement gets a histogram, shaded by its bins."""
    v = table.index(name)
    if name in table.measurements:
        return _histogram(table.complete([name]), name, height)
    counts = table.contingency([v])
    shown = np.sort(np.argsort(-counts, kind="stable")[:_MOST_BARS])
    levels = [table.levels[v][k] for k in shown]
    bars = go.Bar(
        y=counts[shown],
        customdata=[label(level) for level in levels],
        marker_color=BLUE,
        texttemplate="%{y:,}" if len(shown) <= 12 else None,
        hovertemplate="%{customdata}: %{y:,} rows<extra></extra>",
    )
    title = f"the {_MOST_BARS} commonest of {len(counts):,} levels" if len(counts) > _MOST_BARS else ""
    return figure([bars], height, x=title, y="rows", xaxis=ticks(levels, _LONGEST_LABEL))


def _histogram(table: Table, name: str, height: int) -> go.Figure:
    v, values, edges = table.index(name), table.measurements[name], _edges(table, name, 24)
    traces = []
    for k, level in enumerate(table.levels[v]):
        inside = table.codes[v] == k
        traces.append(
            go.Bar(
                x=edges[:-1] / 2 + edges[1:] / 2,
                y=np.histogram(values[inside], edges, weights=table.weights[inside])[0],
                name=label(level),
                marker_color=(BLUE, SKY)[k % 2],
                hovertemplate="%{y:,} rows near %{x:.4g}",
            )
        )
    return figure(traces, height, y="rows", barmode="stack", bargap=0.05, showlegend=False)


def _edges(table: Table, name: str, bars: int) -> Floats:
    low, high = float(table.measurements[name].min()), float(table.measurements[name].max())
    shares = np.linspace(0, 1, bars + 1)
    return np.unique(low * (1 - shares) + high * shares) if low < high else np.array([low - 1, low + 1])
