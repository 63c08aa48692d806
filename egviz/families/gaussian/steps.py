"""What corrected Laplace misses when one edge joins a large graph, which is far better known than its total.

Joining a to b multiplies the prior's constant by the mean, under the prior without that edge, of
√(2π / Var(a | b and its neighbours)). The miss comes from the short cycles through the edge, so only the
nearest vertices are sampled.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from egviz.bits import is_clique, members, reach, union
from egviz.data.table import Ints
from egviz.families.gaussian.constants import clique_sum
from egviz.families.gaussian.gwishart import CHAINS, GWishart
from egviz.scores.estimate import Estimate
from egviz.scores.products import log_wishart_constant

NEAREST, SWEEPS = 32, 8
# About the most that the farther vertices added, on graphs of 42 and 100 vertices and degree 6 to 15.
FARTHER = 0.03


def joining_error(nb: Sequence[int], a: int, b: int, delta: float, seed: int) -> Estimate:
    """The step in log I(δ, I) from joining a and b, which are apart in `nb`, less corrected Laplace's."""
    common = nb[a] & nb[b]
    if is_clique(nb, common) and not reach(nb, 1 << a, ~common) >> b & 1:
        return Estimate(0.0)
    lengths = _distances(nb, a) + _distances(nb, b)
    lengths[[a, b]] = -2, -1
    near = np.argsort(lengths, kind="stable")[:NEAREST].tolist()
    law = GWishart(tuple(nb), delta, np.eye(len(nb))).on_vertices(near)
    covariances, ratios = np.linalg.inv(law.draws(CHAINS * SWEEPS, np.random.default_rng([seed, a, b]))), []
    for u, v in (0, 1), (1, 0):
        order = [*members(law.nb[v]), v, u]
        deviations = np.linalg.cholesky(covariances[:, order][..., order])[:, -1, -1]
        ratios.append(math.sqrt(2 * math.pi) / deviations)
    by_chain = np.reshape(ratios, (-1, CHAINS)).mean(axis=0)
    corrected = clique_sum(law.nb, law.nb[0] & law.nb[1], partial(log_wishart_constant, delta), held=2)
    error = float(by_chain.std(ddof=1) / by_chain.mean()) / math.sqrt(CHAINS)
    return Estimate(math.log(by_chain.mean()) - corrected, math.hypot(error, FARTHER * (len(nb) > NEAREST)))


def _distances(nb: Sequence[int], v: int) -> Ints:
    found, seen, layer = np.full(len(nb), len(nb)), 0, 1 << v
    for distance in range(len(nb)):
        found[list(members(layer))] = distance
        seen |= layer
        layer = union(nb, layer) & ~seen
    return found
