"""Posterior estimates of the precision matrix and partial correlations, for one graph or averaged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from egviz.data.table import Floats
from egviz.errors import EgvizError
from egviz.families.gaussian.marginal import posterior
from egviz.graphs.mixed import MixedGraph
from egviz.lazy import pd
from egviz.scores.estimate import tails
from egviz.scores.gaps import share_informative, shared_rows
from egviz.scores.wishart import Wishart
from egviz.searches.posterior import mixture

MAX_VARIABLES = 300
LEVEL = 0.95
# Larger problems get fewer draws, and fewer of the graphs are drawn from.
_MOST_DRAWS, _FEWEST_DRAWS, _CELLS = 8_000, 200, 1_000_000
_MOST_GRAPHS, _FEWEST_GRAPHS, _GRAPH_VERTICES = 400, 25, 2_000


@dataclass(frozen=True, eq=False)
class GaussianEstimates:
    """Matrices over `names`, from `draws` precision matrices. A graph that lacks an edge counts as a zero.

    :param precision, partial_correlation: Posterior means. The first is in the data's units.
    :param lower, upper: Central 95% intervals of the partial correlations.
    :param edge_probability: The weight of the graphs that have each edge.

    >>> found = egviz.gaussian_estimates(egviz.Wishart("heads"), egviz.parse_graph("l1 -- b1"))
    >>> found.partial_correlation[0].round(1).tolist()
    [1.0, 0.7, 0.0, 0.0]
    """

    names: tuple[str, ...]
    precision: Floats
    partial_correlation: Floats
    lower: Floats
    upper: Floats
    edge_probability: Floats
    draws: int

    def to_pandas(self) -> pd.DataFrame:
        """One row for each pair that is ever joined, the strongest first."""
        a, b = np.nonzero(np.triu(self.edge_probability, 1))
        names = np.array(self.names, dtype=object)
        columns = ("partial_correlation", "lower", "upper", "precision", "edge_probability")
        frame = pd.DataFrame({"a": names[a], "b": names[b]} | {c: getattr(self, c)[a, b] for c in columns})
        return frame.sort_values("partial_correlation", key=np.abs, ascending=False, ignore_index=True)

    def __repr__(self) -> str:
        return self.to_pandas().round(3).to_string(max_rows=30)


def gaussian_estimates(
    score: Wishart,
    graphs: MixedGraph | Mapping[MixedGraph, float] | Iterable[Any],
    draws: int | None = None,
    seed: int = 0,
) -> GaussianEstimates:
    """Estimates of the precision matrix and the partial correlations, on the data and prior of a `score`.

    :param graphs: One undirected graph; or, to average over, a `Posterior`, a window or weighted graphs.
    :param draws, seed: For the precision matrices. By default, larger problems get fewer draws.

    >>> egviz.gaussian_estimates(egviz.Wishart("heads"), egviz.parse_graph("l1 -- b1")).to_pandas().shape
    (1, 7)
    """
    size, rng = len(score.names), np.random.default_rng(seed)
    if size > MAX_VARIABLES:
        raise EgvizError(f"Estimates take at most {MAX_VARIABLES} variables, not {size:,}.")
    weighted = [(graphs, 1.0)] if isinstance(graphs, MixedGraph) else list(mixture(graphs).items())
    laws, weights = [posterior(score, graph) for graph, _ in weighted], np.array([w for _, w in weighted])
    draws = draws or min(max(_CELLS // size**2, _FEWEST_DRAWS), _MOST_DRAWS)
    slots = min(max(_GRAPH_VERTICES // size, _FEWEST_GRAPHS), _MOST_GRAPHS, draws)
    # Evenly spaced marks share the draws among the graphs more exactly than random ones would.
    chosen = Counter(np.searchsorted(weights.cumsum()[:-1], (np.arange(slots) + 0.5) / slots).tolist())
    precisions = np.concatenate([laws[k].draws(n * (draws // slots), rng) for k, n in chosen.items()])
    root = np.sqrt(np.einsum("dii->di", precisions))
    partial = 2 * np.eye(size) - precisions / root[:, :, None] / root[:, None, :]
    lower, upper = np.quantile(_widened(score, partial, precisions.mean(axis=0)), tails(LEVEL), axis=0)
    joined = np.zeros((size, size))
    for law, weight in zip(laws, weights, strict=True):
        joined[law.free] += weight
    joined = np.minimum(np.triu(joined, 1) + np.triu(joined, 1).T, 1.0)
    mean = in_own_units(score, precisions.mean(axis=0))
    return GaussianEstimates(score.names, mean, partial.mean(axis=0), lower, upper, joined, len(precisions))


def _widened(score: Wishart, partial: Floats, precision: Floats) -> Floats:
    """Draws spread out, on Fisher's scale, to the rows that each pair has: a filled cell is not evidence."""
    if score.records is None or not score.records.gaps:
        return partial
    joined, z = partial != 0, np.arctanh(partial.clip(-1 + 1e-12, 1 - 1e-12))
    centre = z.sum(axis=0) / joined.sum(axis=0).clip(1)
    share = share_informative(score.records, np.arange(len(precision)), precision)
    stretch = np.sqrt((score.df + 1) / (shared_rows(score.records) * share))
    return np.where(joined, np.tanh(centre + (z - centre) * stretch), 0.0)


def in_own_units(score: Wishart, precision: Floats) -> Floats:
    """A precision matrix of the data as the score sees it, turned into one of the data as measured."""
    deviations = score.data.deviations
    return precision / np.outer(deviations, deviations) if score.standardise else precision
