"""Atay-Kayis and Massam's (2005) Monte Carlo estimate of the G-Wishart's normalising constant."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from egviz.bits import members
from egviz.data.table import Floats, Ints
from egviz.families.gaussian.gwishart import LOG_2PI, GWishart
from egviz.graphs.chordal import eliminate

_BATCHES, _CELLS_AT_ONCE = 12, 2_000_000
_OVERFLOWED = -1e300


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
    order, _ = eliminate(law.nb)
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
    rows, fills = _rows(nb, root)
    logs = np.array([_log_weights(rows, fills, law.delta, each, rng, resample) for _ in range(batches)])
    if logs.max() == _OVERFLOWED:
        return MonteCarlo(-math.inf, math.inf, 0.0)
    weights = np.exp(logs - logs.max())
    mean = weights.mean()
    # Resampled draws are independent only from one batch to the next.
    independent = weights.mean(axis=1) if resample else weights.ravel()
    error = float(independent.std(ddof=1) / mean) / math.sqrt(len(independent))
    return MonteCarlo(constant + float(logs.max()) + math.log(mean), error, 1 / (error**2 + 1 / logs.size))


class _Row(NamedTuple):
    """How to draw one row of Φ. It is zero but on the diagonal, the edges, and the `fills` of elimination.

    The inputs are the row's `free` entries of Ψ, then its fills of Φ. `factor` turns them into the row's
    entries of Φ, and `penalty` into a vector as long as its other entries of Ψ. The product of entries
    `left[k]` and `right[k]` is a term of the entry of K at the fill numbered `targets[k]`.
    """

    free: int
    fills: slice
    diagonal: float
    factor: Floats
    penalty: Floats
    left: Ints
    right: Ints
    targets: Ints


def _rows(nb: Sequence[int], root: Floats) -> tuple[list[_Row], int]:
    """The rows, where Φ = ΨT and T is `root`, and the number of fills."""
    size, filled = len(nb), [row >> i << i for i, row in enumerate(nb)]
    for row in filled:
        for j in members(row):
            filled[j] |= row >> j + 1 << j + 1
    pairs = [(i, j) for i in range(size) for j in members(filled[i] & ~nb[i])]
    number, inverse, rows, first = {pair: k for k, pair in enumerate(pairs)}, np.linalg.inv(root), [], 0
    for i, row in enumerate(nb):
        free = list(members(row >> i << i | 1 << i))
        entries = [*free, *members(filled[i] & ~row)]
        to_inputs = np.eye(len(entries))
        to_inputs[: len(free)] = inverse[np.ix_(entries, free)].T
        factor = np.linalg.inv(to_inputs).astype(np.float64)
        bound = inverse[np.ix_(entries, [j for j in range(i, size) if j not in free])]
        penalty = np.linalg.qr(bound.T @ factor).R / math.sqrt(2)
        terms = [
            (a, b, number[j, k])
            for (j, a), (k, b) in combinations(sorted((j, a) for a, j in enumerate(entries)), 2)
            if j > i and (j, k) in number
        ]
        left, right, targets = np.array(terms, dtype=np.int64).reshape(-1, 3).T
        fills = slice(first, first := first + len(entries) - len(free))
        rows.append(_Row(len(free), fills, root[i, i], factor, penalty, left, right, targets))
    return rows, len(pairs)


# The completion squares earlier entries row after row, so a hopeless draw can overflow.
@np.errstate(over="ignore", invalid="ignore")
def _log_weights(
    rows: Sequence[_Row], fills: int, delta: float, draws: int, rng: np.random.Generator, resample: bool
) -> Floats:
    """−½ Σ Ψ² over the non-edges, where K = ΦᵀΦ. The last axis is the draws."""
    sums, logs = np.zeros((fills, draws)), np.zeros(draws)  # what the rows so far add to K at each fill
    for row in rows:
        inputs = np.empty((len(row.factor), draws))
        inputs[0] = np.sqrt(rng.chisquare(delta + row.free - 1, draws))
        rng.standard_normal(out=inputs[1 : row.free])
        inputs[row.free :] = sums[row.fills] / (-row.diagonal * inputs[0])
        if len(row.targets):
            phi = row.factor @ inputs
            sums[row.targets] += phi[row.left] * phi[row.right]
        completion = row.penalty @ inputs
        logs = np.fmax(logs - np.einsum("jd,jd->d", completion, completion), _OVERFLOWED)
        if resample and len(completion):
            weights = np.exp(logs - logs.max())
            if weights.sum() ** 2 < draws / 2 * (weights @ weights):
                marks = (np.arange(draws) + rng.random()) * weights.mean()
                copied = np.searchsorted(weights.cumsum()[:-1], marks)
                sums[row.fills.stop :] = sums[row.fills.stop :].take(copied, axis=1)
                logs[:] = logs.max() + math.log(weights.mean())
    return logs
