"""The evidence for a step: the data behind it, the effect of the prior, and the score along the way.

The strata are plain HTML: the first screen shows them, and loading plotly there would cost over a second.
The app's style sheet lays them out.
"""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from egviz.data.covariance import Covariance
from egviz.data.table import Floats, Ints, Table
from egviz.errors import listing
from egviz.graphs.separation import Independence
from egviz.plots.figure import figure, label
from egviz.plots.palette import BLUE, GREY, ORANGE, SERIES, translucent
from egviz.scores.design import level_counts
from egviz.scores.independence import Stratum, partial_correlation, residuals, strata
from egviz.scores.partial import regrouped


def prior_size_figure(by_size: Mapping[float, float], current: float, height: int = 190) -> go.Figure:
    """The log Bayes factor against the size of the prior, with the size in use ringed."""
    sizes = list(by_size)
    line = {"x": sizes, "y": list(by_size.values()), "hovertemplate": "size %{x:g}: %{y:.2f}<extra></extra>"}
    xaxis = {"type": "log", "tickvals": sizes, "ticktext": [f"{size:g}" for size in sizes]}
    yaxis = {"rangemode": "tozero", "zerolinecolor": GREY}
    traces = _ringed(line, current, by_size[current])
    return figure(
        traces, height, "size of the prior", "log Bayes factor", showlegend=False, xaxis=xaxis, yaxis=yaxis
    )


def history_figure(
    scores: Sequence[float | None], labels: Sequence[str], at: int, height: int = 190
) -> go.Figure:
    """The log marginal likelihood of each step. A graph that cannot be scored leaves a gap."""
    line = {
        "y": list(scores),
        "text": [label(text) for text in labels],
        "hovertemplate": "%{x}. %{text}<br>%{y:,.2f}<extra></extra>",
    }
    xaxis, yaxis = {"dtick": len(scores) // 8 + 1}, {"tickformat": ",~f", "tickprefix": "  "}
    traces = _ringed(line, at, scores[at])
    return figure(traces, height, "step", "log f(D | G)", showlegend=False, xaxis=xaxis, yaxis=yaxis)


def _ringed(line: Mapping[str, object], x: float, y: float | None) -> list[dict[str, object]]:
    """The traces of a line with one point ringed."""
    marker = {"symbol": "circle-open", "size": 15, "color": ORANGE, "line": {"width": 3}}
    ring: dict[str, object] = {"x": [x], "y": [y], "mode": "markers", "marker": marker, "hoverinfo": "skip"}
    return [{"mode": "lines+markers", "line": {"color": BLUE}, **line}, ring]


MOST_POINTS = 1500
_RADIUS_95 = 2.4477  # the root of the 95th percentile of chi-square on 2 df


def residual_figure(data: Covariance, statement: Independence, height: int = 190) -> go.Figure:
    """The residuals of b against those of a, with their least squares line. Independence makes it level.

    A bare matrix has no records to plot, so it gets the ellipse that would hold 95% of them.
    """
    if (points := residuals(data, statement)) is not None and (table := data.records):
        blur = [0.15 * (name not in table.measurements) for name in (statement.a, statement.b)]
        return scatter_figure(points, table.weights, statement, height, blur)
    r, angle = partial_correlation(data, statement) or 0.0, np.linspace(0, 2 * np.pi, 81)
    x, y = _RADIUS_95 * np.cos(angle), _RADIUS_95 * np.cos(angle - np.arccos(r))
    ellipse = {
        "mode": "lines",
        "fill": "toself",
        "fillcolor": translucent(BLUE, 0.2),
        "line": {"color": BLUE},
    }
    return _with_line(ellipse | {"x": x, "y": y, "hoverinfo": "skip"}, r, statement, height, " (sd)")


def scatter_figure(
    points: Floats, weights: Ints, statement: Independence, height: int, blur: Sequence[float]
) -> go.Figure:
    """Two rows of residuals. Those of levels would hide each other, so they get a `blur`, in deviations."""
    products, rng = (points * weights) @ points.T / weights.sum(), np.random.default_rng(0)
    if points.shape[1] > MOST_POINTS:
        points = rng.choice(points, MOST_POINTS, replace=False, axis=1)
    if any(blur):
        points = points + rng.normal(size=points.shape) * (blur * np.sqrt(products.diagonal()))[:, None]
    return _with_line(cloud(*points), products[0, 1] / (products[0, 0] or 1.0), statement, height)


def cloud(x: Floats, y: Floats) -> dict[str, Any]:
    marker = {"color": translucent(BLUE, 0.6), "size": 6 if len(x) < 300 else 3}
    return {"x": x, "y": y, "mode": "markers", "marker": marker, "hoverinfo": "skip"}


def _with_line(
    trace: Mapping[str, Any], slope: float, statement: Independence, height: int, unit: str = ""
) -> go.Figure:
    ends = np.array([trace["x"].min(), trace["x"].max()])
    line = {"mode": "lines", "x": ends, "y": slope * ends, "line": {"color": ORANGE, "width": 3}}
    kind = "residual" if statement.given else "centred"
    return figure(
        [dict(trace), line | {"hoverinfo": "skip"}],
        height,
        x=label(f"{statement.a}, {kind}{unit}"),
        y=label(f"{statement.b}, {kind}{unit}"),
        showlegend=False,
        xaxis={"zerolinecolor": GREY},
        yaxis={"zerolinecolor": GREY},
    )


def points_caption(records: int) -> str:
    if records > MOST_POINTS:
        return f"{MOST_POINTS:,} of the {records:,} records, chosen at random"
    return "Each point is a record"


def residual_caption(data: Covariance, statement: Independence) -> str:
    """Plain text that says what `residual_figure` shows."""
    removed = f" after regressing both on {listing(sorted(statement.given))}" if statement.given else ""
    pair = f"{statement.b} against {statement.a}{removed}"
    if partial_correlation(data, statement) is None:
        return f"There are too few rows to show {pair}: nothing is left of them."
    if data.records is None:
        shown = f"The file has no records, so this is the ellipse that would hold 95% of them: {pair}."
    else:
        shown = f"{points_caption(len(data.records.weights))}: {pair}."
    return f"{shown} Independence would make the line level."


MOST_STRATA, MOST_LEVELS = 6, 12
_HATCHES = (None, 45, 90, 135, 0)


def legible(table: Table, statement: Independence) -> Table:
    """The statement's variables, with few enough levels of a and b to draw.

    Levels that have an order join their neighbours. Otherwise the rarest become one.
    """
    table = table.select([statement.a, statement.b, *sorted(statement.given)])
    for v, levels in enumerate(table.levels[:2]):
        if len(levels) <= MOST_LEVELS:
            continue
        if table.quantitative(table.names[v]):
            runs = [run.tolist() for run in np.array_split(np.arange(len(levels)), MOST_LEVELS)]
            groups = [(" … ".join(dict.fromkeys((levels[run[0]], levels[run[-1]]))), run) for run in runs]
        else:
            order = np.argsort(-level_counts(table, v), kind="stable").tolist()
            common, rare = sorted(order[: MOST_LEVELS - 1]), order[MOST_LEVELS - 1 :]
            groups = [*((levels[k], [k]) for k in common), (f"any of {len(rare):,} others", rare)]
        table = regrouped(table, v, groups)
    return table


def joined_caption(table: Table, statement: Independence) -> str:
    """What `legible` does to this table, as a sentence to append."""
    many = [name for name in (statement.a, statement.b) if table.sizes[table.index(name)] > MOST_LEVELS]
    return f" The levels of {' and '.join(many)} are joined into {MOST_LEVELS} for this picture." * bool(many)


def strata_html(table: Table, statement: Independence) -> str:
    """In each of the largest strata, the distribution of b at each level of a."""
    table = legible(table, statement)
    return bars_html(table, statement, strata(table, statement, MOST_STRATA))


def bars_html(table: Table, statement: Independence, shown: Sequence[Stratum]) -> str:
    levels = table.levels[table.index(statement.b)]
    fills = {level: _fill(k) for k, level in enumerate(levels)}
    # Bars carry their variables' names while there is room; after that the caption does.
    named = sum(len(statement.a) + len(level) + 3 for s in shown for level in s.a_levels) <= 56
    key = "".join(
        f'<span><i style="{fills[level]}"></i>{escape(_named(statement.b, level))}</span>' for level in levels
    )
    groups = "".join(_group(stratum, statement, fills, named) for stratum in shown)
    return f'<div class="eg-key">{key}</div><div class="eg-strata">{groups}</div>'


def _group(stratum: Stratum, statement: Independence, fills: dict[str, str], named: bool) -> str:
    bars = ""
    for level, counts in zip(stratum.a_levels, stratum.counts.tolist(), strict=True):
        name, total = _named(statement.a, level), sum(counts)
        parts = "".join(
            f'<i style="height:{count / total:.2%};{fills[value]}" '
            f'title="{escape(_named(statement.b, value))}: '
            f'{count:,.0f} of the {total:,.0f} rows with {escape(name)} ({count / total:.0%})"></i>'
            for value, count in zip(stratum.b_levels, counts, strict=True)
        )
        bars += f'<div><div class="eg-bar">{parts}</div>{_label(name if named else level, name)}</div>'
    given = ", ".join(map(_named, sorted(statement.given), stratum.given))
    title = _label(given if named else ", ".join(stratum.given), given) if given else ""
    return f'<div style="flex:{len(stratum.a_levels)}"><div class="eg-bars">{bars}</div>{title}</div>'


def _label(text: str, in_full: str) -> str:
    return f'<small title="{escape(in_full)}">{escape(text)}</small>'


def _fill(k: int) -> str:
    """A colour and a hatching, so that neither is the only cue."""
    angle = _HATCHES[k % len(_HATCHES)]
    hatching = "" if angle is None else f"repeating-linear-gradient({angle}deg,#0005 0 1.5px,#0000 0 7px) "
    return f"background:{hatching}{SERIES[k % len(SERIES)]}"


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
        + joined_caption(table, statement)
    )
