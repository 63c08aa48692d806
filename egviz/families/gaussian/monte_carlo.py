"""Atay-Kayis and Massam's (2005) Monte Carlo estimate of the G-Wishart's normalising constant."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from egviz.bits import members
from egviz.data.table import Floats
from egviz.families.gaussian.gwishart import GWishart
from egviz.families.gaussian.laplace import LOG_2PI

_BATCHES, _CELLS_AT_ONCE = 12, 2_000_000


class MonteCarlo(NamedTuple):
    """log I, its standard error, and the effective number of draws. With few of those, trust neither."""

    value: float
    standard_error: float
    effective_draws: float


def monte_carlo(law: GWishart, draws: int, rng: np.random.Generator, *, resample: bool = False) -> MonteCarlo:
    """The mean weight of Cholesky factors whose free entries are drawn and whose others complete them.

    On a large graph one draw takes all the weight. `resample` prevents that: after each row of the factor,
    it replaces light draws by copies of heavy ones (sequential Monte Carlo), which leaves I unbiased.
    """
    # Neither the order of the vertices nor D off the edges changes I, but both change the variance.
    order = _elimination_order(law.nb)
    inverse_scale = (law.mode / (law.delta - 2))[np.ix_(order, order)]
    root = np.linalg.cholesky(inverse_scale).T.astype(np.float64)
    nb = law.on_vertices(order).nb
    constant = 0.0
    for i, row in enumerate(nb):
        later = (row >> i).bit_count()
        constant += (law.delta + later) / 2 * math.log(2) + math.lgamma((law.delta + later) / 2)
        constant += later / 2 * LOG_2PI + (law.delta + row.bit_count()) * math.log(root[i, i])
    batches = max(_BATCHES, draws * len(nb) ** 2 // _CELLS_AT_ONCE)
    each = -(-draws // batches)
    logs = np.array([_log_weights(nb, law.delta, root, each, rng, resample) for _ in range(batches)])
    weights = np.exp(logs - logs.max())
    mean = weights.mean()
    # Resampled draws are independent only from one batch to the next.
    independent = weights.mean(axis=1) if resample else weights.ravel()
    error = float(independent.std(ddof=1) / mean) / math.sqrt(len(independent))
    return MonteCarlo(constant + float(logs.max()) + math.log(mean), error, 1 / (error**2 + 1 / logs.size))


def _log_weights(
    nb: Sequence[int], delta: float, root: Floats, draws: int, rng: np.random.Generator, resample: bool
) -> Floats:
    """−½ Σ Ψ² over the non-edges, where K = ΦᵀΦ, Φ = ΨT and T is `root`. The last axis is the draws."""
    size = len(nb)
    phi, logs = np.zeros((size, size, draws)), np.zeros(draws)
    for i, row in enumerate(nb):
        free = list(members(row >> i << i | 1 << i))
        psi = np.empty((len(free), draws))
        psi[0] = np.sqrt(rng.chisquare(delta + len(free) - 1, draws))
        psi[1:] = rng.standard_normal((len(free) - 1, draws))
        phi[i] = root[free].T @ psi
        if not (bound := [j for j in range(i, size) if j not in free]):
            continue
        # The completion squares earlier entries row after row, so a hopeless draw can overflow.
        with np.errstate(over="ignore", invalid="ignore"):
            wanted = -np.einsum("rd,rjd->jd", phi[:i, i], phi[:i, i:])[np.array(bound) - i] / phi[i, i]
            completion = np.linalg.inv(root[np.ix_(bound, bound)]).T @ (wanted - phi[i, bound])
            phi[i] += root[bound].T @ completion
            logs = np.fmax(logs - np.einsum("jd,jd->d", completion, completion) / 2, -1e300)
        if resample:
            weights = np.exp(logs - logs.max())
            if weights.sum() ** 2 < draws / 2 * (weights @ weights):
                marks = (np.arange(draws) + rng.random()) * weights.mean()
                copied = np.searchsorted(weights.cumsum()[:-1], marks)
                phi[: i + 1, i + 1 :] = phi[: i + 1, i + 1 :].take(copied, axis=2)
                logs[:] = logs.max() + math.log(weights.mean())
    return logs


def _elimination_order(nb: Sequence[int]) -> list[int]:
    """Greedily, the vertex whose removal joins the fewest pairs: only those weigh on a prior's draws."""
    filled, left, order = list(nb), (1 << len(nb)) - 1, []

    def fill(v: int) -> int:
        around = filled[v] & left
        return sum((around & ~filled[u]).bit_count() - 1 for u in members(around))

    while left:
        order.append(v := min(members(left), key=fill))
        left ^= 1 << v
        for u in members(filled[v] & left):
            filled[u] |= filled[v] & ~(1 << u)
    return order
