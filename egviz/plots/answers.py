"""Pictures of a prediction and of an effect."""

from collections.abc import Collection, Iterable, Mapping
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from egviz.data.distribution import GRID, Distribution
from egviz.graphs.adjustment import BackDoor
from egviz.graphs.mixed import MixedGraph
from egviz.plots.figure import figure, label, shortened
from egviz.plots.marks import Marks
from egviz.plots.palette import BLUE, GREY, translucent
from egviz.questions.effects import Effect, PossibleEffect, normal_parts

MOST_BARS = 12
_ZERO = {"zeroline": True, "zerolinecolor": GREY, "zerolinewidth": 1.5}


def probability_bars(found: Distribution, before: Distribution | None) -> str:
    """A bar for each of the likeliest levels, with a tick where it stood `before`."""
    rows = []
    for k in np.sort(np.argsort(-found.probabilities, kind="stable")[:MOST_BARS]):
        share, name = found.probabilities[k], escape(found.levels[k])
        tick = f'<u style="left:{before.probabilities[k]:.2%}"></u>' if before else ""
        bar = f'<div><i style="width:{share:.2%}"></i>{tick}</div>'
        rows.append(f'<span title="{name}">{name}</span>{bar}<b>{share:.3f}</b>')
    return f'<div class="eg-chances">{"".join(rows)}</div>'


def density_figure(found: Distribution, before: Distribution | None, height: int = 230) -> go.Figure:
    """Read off the quantiles, over a grey curve for the distribution `before`."""
    traces = []
    for each, name, colour in ((before, "With nothing known", GREY), (found, "As asked", BLUE)):
        if each:
            x = np.linspace(each.quantiles[0], each.quantiles[-1], 41)
            heights = np.gradient(np.interp(x, each.quantiles, GRID)) / max(x[1] - x[0], 1e-300)
            look = {"line": {"color": colour, "shape": "spline"}, "fillcolor": translucent(colour, 0.2)}
            traces.append(
                {
                    "name": name,
                    "x": x,
                    "y": heights,
                    "fill": "tozeroy",
                    "hoverinfo": "x",
                    "mode": "lines",
                    **look,
                }
            )
    return figure(traces, height, label(found.name), yaxis={"visible": False}, showlegend=bool(before))


def intervals_figure(rows: Mapping[str, PossibleEffect], measure: str, faint: str = "") -> go.Figure:
    """An estimate with its interval in each row. The one named `faint` is grey."""
    traces = [
        {
            "x": [each.interval[0], each.estimate, each.interval[1]],
            "y": [-k] * 3,
            "mode": "lines+markers",
            "line": {"color": GREY if name == faint else BLUE, "width": 3},
            "marker": {"size": [0, 12, 0], "opacity": 1},
            "hoverinfo": "x",
        }
        for k, (name, each) in enumerate(rows.items())
        if each.interval
    ]
    names = {"tickvals": [-k for k in range(len(rows))], "ticktext": [shortened(name, 32) for name in rows]}
    return figure(
        traces,
        60 + 32 * len(rows),
        shortened(f"Change in {measure}", 55),
        showlegend=False,
        xaxis=_ZERO | {"rangemode": "tozero"},
        yaxis=names | {"range": [0.5 - len(rows), 0.5], "zeroline": False, "showgrid": False},
    )


def posterior_figure(found: Effect, height: int = 220) -> go.Figure:
    """The mixture's density. Its weight on no effect is a spike, and the curve's peak has the rest."""
    weights, means, spreads = normal_parts(found.alternatives)
    weights, means, spreads = weights[spreads > 0], means[spreads > 0], spreads[spreads > 0]
    x = np.linspace((means - 3.5 * spreads).min(initial=0), (means + 3.5 * spreads).max(initial=0), 300)
    y = np.exp(-(((x[:, None] - means) / spreads) ** 2) / 2) @ (weights / spreads)
    y *= (1 - found.no_effect) / (y.max() or 1)
    look = {"line": {"color": BLUE}, "fill": "tozeroy", "fillcolor": translucent(BLUE, 0.2)}
    traces = [{"x": x, "y": y, "mode": "lines", "hoverinfo": "x", **look}]
    if found.no_effect >= 0.005:
        spike = {
            "line": {"color": GREY, "width": 5},
            "textposition": "top right" if x.mean() > 0 else "top left",
            "cliponaxis": False,
        }
        words = ["", f"no effect: {found.no_effect:.2f}"]
        traces.append({"x": [0, 0], "y": [0, found.no_effect], "mode": "lines+text", "text": words, **spike})
    axes: dict[str, Any] = {"xaxis": _ZERO, "yaxis": {"visible": False, "range": [0, 1.15]}}
    return figure(
        traces, height, shortened(f"Change in {found.contrast.measure}", 55), showlegend=False, **axes
    )


def effect_marks(graph: MixedGraph, door: BackDoor, given: frozenset[str]) -> Marks:
    """Causal paths green and biasing ones orange; those that the adjustment has closed are dashed."""
    causal = graph.induced(graph.names(door.causal | 1 << door.x)).edges
    closed, biasing = (
        {e for path in door.biasing_paths(each) for e in path.edges} for each in (frozenset(), given)
    )
    marks = Marks(shaded=tuple((name,) for name in sorted(given))).plus("removed", edges=closed)
    marks = marks.plus("biasing", edges=biasing).plus("added", edges=causal).plus("support", given)
    return marks.plus("selected", (graph.nodes[door.x], graph.nodes[door.y]))


def query_marks(graph: MixedGraph, target: str, given: Iterable[str], do: Collection[str]) -> Marks:
    """The arrows that an intervention cuts are dashed."""
    marks = Marks(shaded=()).plus("removed", edges=[arrow for arrow in graph.arrows if arrow[1] in do])
    return marks.plus("support", given).plus("changed", do).plus("selected", [target])
