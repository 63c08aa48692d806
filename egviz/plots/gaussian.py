"""Pictures of a Gaussian graph's partial correlations."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from egviz.families.gaussian.estimates import GaussianEstimates
from egviz.families.gaussian.marginal import PrimeComponent
from egviz.graphs.mixed import MixedGraph
from egviz.plots.figure import figure, label
from egviz.plots.marks import Marks
from egviz.plots.palette import GREEN, GREY, SERIES, VERMILLION, Stroke

MOST_LABELS, MOST_INTERVALS = 16, 20


def correlation_marks(graph: MixedGraph, estimates: GaussianEstimates) -> Marks:
    """Edges as wide as their partial correlation, dashed where it is negative, and labelled if few."""
    index = {name: v for v, name in enumerate(estimates.names)}
    values = {
        frozenset((a, b)): float(estimates.partial_correlation[index[a], index[b]]) for a, b, _ in graph.edges
    }
    strokes = {
        pair: Stroke(GREEN, 1 + 7 * r) if r >= 0 else Stroke(VERMILLION, 1 - 7 * r, (12, 12))
        for pair, r in values.items()
    }
    labels = {pair: f"{r:z.2f}".replace("-", "−") for pair, r in values.items() if len(values) <= MOST_LABELS}
    return Marks(edges=strokes, labels=labels, shaded=())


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
