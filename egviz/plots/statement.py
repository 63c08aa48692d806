"""The data behind a statement, in the form that suits its variables."""

from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from egviz.data.covariance import Covariance
from egviz.data.table import Table
from egviz.errors import listing
from egviz.graphs.separation import Independence
from egviz.plots.evidence import (
    MOST_LEVELS,
    MOST_POINTS,
    bars_html,
    cloud,
    joined_caption,
    legible,
    points_caption,
    residual_caption,
    residual_figure,
    scatter_figure,
    strata_caption,
    strata_html,
)
from egviz.plots.figure import figure, label
from egviz.plots.palette import GREY, ORANGE
from egviz.scores.mixed import MixedScore
from egviz.scores.partial import Partial, in_cells
from egviz.scores.subset import SubsetScore


class Shown(NamedTuple):
    """A figure or some HTML, and plain text that says what it shows."""

    picture: go.Figure | str | None
    caption: str


def data_view(score: SubsetScore, statement: Independence, height: int = 170) -> Shown:
    """The data as the score takes it: points where a or b is a number, and bars for two categories."""
    table = score.behind([statement])
    if not table.rows:
        return Shown(
            None, f"No row has all of {listing([statement.a, statement.b, *sorted(statement.given)])}."
        )
    if isinstance(table, Covariance):
        return Shown(residual_figure(table, statement, height), residual_caption(table, statement))
    if not isinstance(score, MixedScore) or in_cells(table, statement):
        return Shown(strata_html(table, statement), strata_caption(table, statement))
    names = statement.a, statement.b
    removed = f" after allowing for {listing(sorted(statement.given))}" if statement.given else ""
    numbers = [side for side, name in enumerate(names) if table.quantitative(name)]
    if not numbers:
        caption = (
            f"{statement.b} at each level of {statement.a},{removed}. Independence would make the bars alike."
        )
        few = legible(table, statement)
        bars = bars_html(few, statement, [Partial(few, statement).adjusted_counts()])
        return Shown(bars, caption + joined_caption(table, statement))
    partial, shown = Partial(table, statement), points_caption(len(table.weights))
    if scaled := [name for name in names if table.scale(name) == "ranks"]:
        removed += f", with {' and '.join(scaled)} as normal scores"
    if len(numbers) == 2:
        points = np.array([partial.residuals(0), partial.residuals(1)])
        blur = [0.15 * bool(name in table.ordered) for name in names]
        picture = scatter_figure(points, table.weights, statement, height, blur)
        return Shown(
            picture,
            f"{shown}: {statement.b} against {statement.a}{removed}. Independence would make the line level.",
        )
    number, category = names[numbers[0]], names[1 - numbers[0]]
    picture = _strips(table, category, partial.residuals(numbers[0]), height)
    picture.update_yaxes(title_text=label(f"{number}, {'residual' if statement.given else 'centred'}"))
    cut = f" (the {MOST_LEVELS} commonest)" * (table.sizes[table.index(category)] > MOST_LEVELS)
    return Shown(
        picture,
        f"{shown}: {number} at each level of {category}{cut}{removed}. "
        "Independence would put the means, with their 95% intervals, in line.",
    )


def _strips(table: Table, category: str, values: np.ndarray, height: int) -> go.Figure:
    v, weights, rng = table.index(category), table.weights, np.random.default_rng(0)
    rows, sums, squares = (np.bincount(table.codes[v], weights * values**k, table.sizes[v]) for k in range(3))
    levels = np.sort(np.argsort(-rows, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(rows))])
    means = sums[levels] / rows[levels]
    within = (squares[levels] - sums[levels] * means).sum() / max(rows[levels].sum() - len(levels), 1)
    records = rng.permutation(np.flatnonzero(np.isin(table.codes[v], levels)))[:MOST_POINTS]
    across = levels.searchsorted(table.codes[v, records]) + rng.uniform(-0.3, 0.3, len(records))
    marks = {
        "mode": "lines+markers",
        "y": means,
        "error_y": {"array": 1.96 * np.sqrt(max(within, 0) / rows[levels]), "color": ORANGE, "width": 9},
        "marker": {"color": ORANGE, "size": 9},
        "line": {"color": ORANGE},
        "hovertemplate": "mean %{y:.3g}<extra></extra>",
    }
    ticks = {"tickvals": list(range(len(levels))), "ticktext": [label(table.levels[v][k]) for k in levels]}
    return figure(
        [cloud(across, values[records]), marks],
        height,
        x=label(category),
        showlegend=False,
        xaxis=ticks | {"zeroline": False, "showgrid": False},
        yaxis={"zerolinecolor": GREY},
    )
