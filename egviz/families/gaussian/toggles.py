"""The edges most worth adding to or removing from one graph, found without a compiler."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from egviz.bits import is_clique, reach
from egviz.data.table import Floats, Ints
from egviz.families.gaussian.constants import clique_sum
from egviz.families.gaussian.gwishart import LOG_2PI
from egviz.families.gaussian.marginal import GaussianMarginal, posterior
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.separation import Independence
from egviz.scores.estimate import Estimate
from egviz.scores.products import log_wishart_constant
from egviz.scores.wishart import Wishart

# With more pairs than this, a quadratic approximation picks the few that are weighed.
ALL_PAIRS, SHORTLIST = 45, 12
_CELLS_AT_ONCE = 500_000


class Toggle(NamedTuple):
    edge: Edge
    removes: bool
    log_bayes_factor: Estimate

    def __str__(self) -> str:
        return toggle_label(self.edge, self.removes)


def toggle_label(edge: Edge, removes: bool) -> str:
    return f"{'Remove' if removes else 'Add'} {edge}"


def toggled_graph(graph: MixedGraph, a: str, b: str) -> MixedGraph:
    return graph.without_edge(a, b) if graph.edge(a, b) else graph.with_edge(Edge(a, b, False))


def toggle_statement(graph: MixedGraph, a: str, b: str) -> tuple[Independence, bool]:
    """The independence that holds without the edge a – b, and whether the toggle tests nothing else.

    It is given the common neighbours if they are complete and separate a from b: the Bayes factor then has a
    closed form. Otherwise it is given all the neighbours of the end that has fewer.
    """
    u, v = graph.index(a), graph.index(b)
    nb = graph.without_edge(a, b).nb
    common = nb[u] & nb[v]
    local = is_clique(nb, common) and not reach(nb, 1 << u, ~common) >> v & 1
    given = common if local else min(nb[u], nb[v], key=int.bit_count)
    return Independence(a, b, frozenset(graph.names(given)), graph.edge(a, b) is not None), local


def ranked_toggles(marginal: GaussianMarginal, graph: MixedGraph) -> list[Toggle]:
    """Toggles by their Bayes factor, exact or by corrected Laplace: all of a small graph's, else the best."""
    graph = graph.over(marginal.score.names)
    pairs = np.transpose(np.triu_indices(len(graph.nodes), 1))
    if len(pairs) > ALL_PAIRS:
        pairs = pairs[np.argsort(-quadratic_gains(marginal.score, graph, pairs), kind="stable")[:SHORTLIST]]
    toggles = []
    for u, v in pairs.tolist():
        a, b = graph.nodes[u], graph.nodes[v]
        gain = marginal.corrected.log_bayes_factor(graph, toggled_graph(graph, a, b))
        toggles.append(Toggle(Edge(a, b, False), graph.edge(a, b) is not None, gain))
    return sorted(toggles, key=lambda toggle: -toggle.log_bayes_factor.value)


def quadratic_gains(score: Wishart, graph: MixedGraph, pairs: Ints, mode: Floats | None = None) -> Floats:
    """Each pair's log Bayes factor if the posterior were normal: by score to add, and by Wald to remove."""
    law = posterior(score, graph)
    mode = law.mode if mode is None else mode
    sigma, excess, (i, j) = np.linalg.inv(mode).astype(np.float64), law.delta - 2, law.free
    (a, b), variance = pairs.T, np.linalg.inv(law.information(sigma))
    curvature = excess * (sigma[a, a] * sigma[b, b] + sigma[a, b] ** 2)
    by_i, by_j, size = (
        sigma[:, i] * np.where(i == j, excess / 2, excess),
        sigma[:, j],
        _CELLS_AT_ONCE // len(i),
    )
    for part in (slice(first, first + size) for first in range(0, len(pairs), size)):
        cross = by_i[a[part]] * by_j[b[part]] + by_j[a[part]] * by_i[b[part]]
        curvature[part] -= np.einsum("pe,pe->p", cross @ variance, cross)
    slope = (excess * sigma - law.scale)[a, b]
    spread = np.zeros(sigma.shape)
    spread[i, j] = np.diag(variance)
    joined = spread[a, b] > 0
    curvature[joined] = 1 / spread[a, b][joined]
    slope[joined] = mode[a, b][joined] * curvature[joined]
    curvature = np.maximum(curvature, 1e-12)
    prior_of = cache(partial(clique_sum, graph.nb, total=partial(log_wishart_constant, score.delta), held=2))
    prior = [prior_of(graph.nb[u] & graph.nb[v]) for u, v in zip(a.tolist(), b.tolist(), strict=True)]
    joining = (slope**2 / curvature + LOG_2PI - np.log(curvature)) / 2 - prior
    if score.discounts:
        joining -= np.array([score.discounts.row(v) for v in range(len(sigma))])[a, b]
    gains: Floats = np.where(joined, -joining, joining)
    return gains
