"""A compiled Gibbs sampler of graphs and precision matrices together, for edge probabilities.

Given the rest of K, a vertex's row is a normal regression, so it integrates out, and each of its edges
can be drawn from its conditional odds at almost no cost. No posterior constant is needed.

The odds do need a ratio of the prior's constants, which is the mean of the same odds under the prior. So a
second chain follows the graphs of the first without the data, and learns by how much corrected Laplace
misses each pair's ratio.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from egviz.bits import mask_of
from egviz.data.table import Floats, Ints
from egviz.runtime.native import summing_kernel
from egviz.scores.products import log_wishart_constant
from egviz.scores.wishart import Wishart

Flags = NDArray[np.bool_]
# The prior's chain catches up after each block of sweeps, which lengthens as there is less left to learn.
_SHORTEST_BLOCK, _LONGEST_BLOCK, _SETTLING, _MEASURED = 10, 50, 2, 8
_PSEUDO_SWEEPS = 2  # that find no error, so that the first few cannot mislead


class GibbsChain:
    """One chain from the graph `nb`. Only the `free` pairs may change.

    Unless it is `accurate`, it takes the ratios of corrected Laplace as they are.
    """

    def __init__(
        self,
        score: Wishart,
        nb: Sequence[int],
        free: Sequence[tuple[int, int]],
        rng: np.random.Generator,
        accurate: bool,
    ) -> None:
        self._score, self._rng, self._accurate, size = score, rng, accurate, len(nb)
        self._adjacent: Flags = np.array([[row >> v & 1 for v in range(size)] for row in nb], dtype=np.bool_)
        self._free = np.zeros_like(self._adjacent)
        for a, b in free:
            self._free[a, b] = self._free[b, a] = True
        self._penalties = np.full((size, size), float(score.edge_penalty))
        if score.discounts:
            self._penalties += [score.discounts.row(v) for v in range(size)]
        self._covariance = np.diag(np.diag(score.scale) / (score.delta + score.df))
        self._prior_covariance, self._done = np.eye(size) / score.delta, 0
        # For each pair, while apart and while joined: the sum and count of true over approximate ratios.
        self._ratios, self._counts = np.full((2, 2, size, size), 2.0 * _PSEUDO_SWEEPS)
        constants = np.array([log_wishart_constant(score.delta, k) for k in range(2 * size + 2)])
        self._differences = np.empty((size + 1, size + 1))
        for held in range(size + 1):
            self._differences[held], constants = constants[: size + 1], np.diff(constants)

    @property
    def nb(self) -> tuple[int, ...]:
        return tuple(mask_of(np.flatnonzero(row).tolist()) for row in self._adjacent)

    def run(self, sweeps: int) -> Floats:
        """Go on for some sweeps over the vertices, and give each edge's probability during them."""
        score, tally, end = self._score, np.zeros(self._free.shape), self._done + sweeps
        while count := end - self._done:
            if self._accurate:
                count = min(count, max(self._done // 4, _SHORTEST_BLOCK), _LONGEST_BLOCK)
            law = score.delta + score.df, score.scale, self._penalties + self._shortfalls()
            tally += self._sweep(count, self._covariance, *law, False)
            self._done += count
            if self._accurate:
                self._measure(min(-(-count // 2), _MEASURED))
        return np.where(self._free, tally / (2 * sweeps), self._adjacent)

    def _measure(self, sweeps: int) -> None:
        """Sample the prior on the present graph, for the ratio of constants that each toggle would make."""
        prior = self._prior_covariance, self._score.delta, np.eye(len(self._free)), np.zeros(self._free.shape)
        self._sweep(_SETTLING, *prior, True)
        state = np.array([~self._adjacent, self._adjacent]) & self._free
        self._ratios += state * self._sweep(sweeps, *prior, True)
        self._counts += state * (2 * sweeps)

    def _shortfalls(self) -> Floats:
        """What joining each pair adds to the prior's log constant beyond corrected Laplace, on average."""
        apart, joined = self._counts * np.log(self._ratios / self._counts)
        return np.asarray((apart - joined) / self._counts.sum(axis=0))

    def _sweep(
        self, sweeps: int, covariance: Floats, delta: float, scale: Floats, penalties: Floats, fixed: bool
    ) -> Floats:
        rng, tally, size = self._rng, np.zeros(scale.shape), len(scale)
        chi_squares, normals = rng.chisquare(delta, (sweeps, size)), rng.standard_normal((sweeps, size, size))
        logistics = rng.logistic(size=(0 if fixed else sweeps, size, size))
        model = self._free, scale, self._differences, penalties
        _sweeps(self._adjacent, covariance, tally, *model, chi_squares, normals, logistics)
        return tally + tally.T


@summing_kernel
def _joining(adjacent: Flags, a: int, b: int, differences: Floats, lists: Ints, state: Ints) -> float:
    """`constants.clique_sum` over the common neighbours of a and b, with the two held.

    Each depth has a list of candidates, and a state: their number, the pivot, and how many are held.
    """
    count = 0
    for u in range(len(adjacent)):
        if adjacent[a, u] and adjacent[b, u]:
            lists[0, count] = u
            count += 1
    state[0, 0], state[0, 1], state[0, 2] = count, -1, 2
    depth, total = 0, 0.0
    while depth >= 0:
        count, held = state[depth, 0], state[depth, 2]
        if state[depth, 1] < 0:
            if not count:
                total += differences[held, depth + 2 - held]
            most = -1
            for i in range(count):
                degree = 0
                for j in range(count):
                    degree += adjacent[lists[depth, i], lists[depth, j]]
                if degree > most:
                    most, state[depth, 1] = degree, lists[depth, i]
        pivot, i = state[depth, 1], 0
        while i < count and adjacent[pivot, lists[depth, i]]:
            i += 1
        if i == count:
            depth -= 1
            continue
        v, kept = lists[depth, i], 0
        lists[depth, i], state[depth, 0] = lists[depth, count - 1], count - 1
        for j in range(count - 1):
            if adjacent[v, lists[depth, j]]:
                lists[depth + 1, kept] = lists[depth, j]
                kept += 1
        depth += 1
        state[depth, 0], state[depth, 1], state[depth, 2] = kept, -1, held + (v != pivot)
    return total


@summing_kernel
def _add_outer(matrix: Floats, vector: Floats, factor: float) -> None:
    for i in range(len(vector)):
        scaled = factor * vector[i]
        for j in range(len(vector)):
            matrix[i, j] += scaled * vector[j]


@summing_kernel
def _pivot(swept: Floats, k: int, row: Floats) -> None:
    """The sweep operator: bring variable k into a regression, or take it out."""
    diagonal = swept[k, k]
    for i in range(len(row)):
        row[i] = swept[k, i]
    _add_outer(swept, row, -1 / diagonal)
    for i in range(len(row)):
        swept[k, i] = swept[i, k] = row[i] / abs(diagonal)
    swept[k, k] = -1 / diagonal


@summing_kernel
def _sweeps(
    adjacent: Flags,
    covariance: Floats,
    tally: Floats,
    free: Flags,
    scale: Floats,
    differences: Floats,
    penalties: Floats,
    chi_squares: Floats,
    normals: Floats,
    logistics: Floats,
) -> None:
    """Redraw each vertex's edges and its row of K = `covariance`⁻¹, in place, from the given random numbers.

    The conditional probability of each edge is added to `tally`: it varies less than the edge itself.
    Without `logistics` the graph stays as it is, and the odds of toggling each pair are added instead.
    """
    p = len(scale)
    swept, row, column = np.empty((p, p)), np.empty(p), np.empty(p)
    lists, state = np.empty((p + 1, p), np.int64), np.empty((p + 1, 3), np.int64)
    for step in range(chi_squares.size):
        sweep, v = divmod(step, p)
        for u in range(p):
            row[u] = covariance[v, u]
        _add_outer(covariance, row, -1 / row[v])
        # The row's conditional precision, bordered at v by its linear term.
        for i in range(p):
            for j in range(p):
                swept[i, j] = scale[v, v] * covariance[i, j]
        for u in range(p):
            swept[v, u] = swept[u, v] = -scale[v, u]
        for u in range(p):
            if adjacent[v, u]:
                _pivot(swept, u, row)
        for u in range(p):
            if free[v, u]:
                curvature = abs(swept[u, u])
                width = math.log(curvature) if adjacent[v, u] else -math.log(curvature)
                log_odds = (swept[v, u] ** 2 / curvature + width + math.log(2 * math.pi)) / 2
                log_odds -= penalties[v, u]
                shared = False
                for w in range(p):
                    shared |= adjacent[v, w] & adjacent[u, w]
                log_odds -= (
                    _joining(adjacent, v, u, differences, lists, state) if shared else differences[2, 0]
                )
                if not len(logistics):
                    tally[v, u] += math.exp(-log_odds if adjacent[v, u] else log_odds)
                    continue
                tally[v, u] += 1 / (1 + math.exp(-log_odds))
                if (logistics[sweep, v, u] < log_odds) != adjacent[v, u]:
                    adjacent[v, u] = adjacent[u, v] = not adjacent[v, u]
                    _pivot(swept, u, row)
        # Draw the row's entries one by one, each given those before it.
        for u in range(p):
            column[u], row[u] = 0.0, swept[v, u]
        for u in range(p):
            if adjacent[v, u]:
                variance = -swept[u, u]
                shock = normals[sweep, v, u] / math.sqrt(variance)
                for i in range(u, p):
                    if adjacent[v, i]:
                        row[i] -= swept[u, i] * shock
                        if i > u:
                            for j in range(i, p):
                                swept[i, j] += swept[u, i] * swept[u, j] / variance
                for i in range(p):
                    column[i] += row[u] * covariance[u, i]
        for u in range(p):
            covariance[v, u] = covariance[u, v] = 0.0
        column[v] = -1.0
        _add_outer(covariance, column, scale[v, v] / chi_squares[sweep, v])
