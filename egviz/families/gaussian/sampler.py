"""A compiled Gibbs sampler of graphs and precision matrices together, for edge probabilities.

Given the rest of K, a vertex's row is a normal regression, so it integrates out, and each of its edges
can be drawn from its conditional odds at almost no cost. No posterior constant is needed. The one
approximation is the ratio of prior constants, which is corrected Laplace's, as in the searches.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from egviz.bits import mask_of
from egviz.data.table import Floats, Ints
from egviz.families.gaussian.kernels import kernel
from egviz.scores.products import log_wishart_constant
from egviz.scores.wishart import Wishart

Flags = NDArray[np.bool_]


class GibbsChain:
    """One chain from the graph `nb`. Only the `free` pairs may change."""

    def __init__(
        self, score: Wishart, nb: Sequence[int], free: Sequence[tuple[int, int]], rng: np.random.Generator
    ) -> None:
        self._score, self._rng, size = score, rng, len(nb)
        self._adjacent: Flags = np.array([[row >> v & 1 for v in range(size)] for row in nb], dtype=np.bool_)
        self._free = np.zeros_like(self._adjacent)
        for a, b in free:
            self._free[a, b] = self._free[b, a] = True
        self._penalties = np.full((size, size), float(score.edge_penalty))
        if score.discounts:
            self._penalties += [score.discounts.row(v) for v in range(size)]
        self._covariance = np.diag(np.diag(score.scale) / (score.delta + score.df))
        constants = np.array([log_wishart_constant(score.delta, k) for k in range(2 * size + 2)])
        self._differences = np.empty((size + 1, size + 1))
        for held in range(size + 1):
            self._differences[held], constants = constants[: size + 1], np.diff(constants)

    @property
    def nb(self) -> tuple[int, ...]:
        return tuple(mask_of(np.flatnonzero(row).tolist()) for row in self._adjacent)

    def run(self, sweeps: int) -> Floats:
        """Go on for some sweeps over the vertices, and give each edge's probability during them."""
        score, rng, size = self._score, self._rng, len(self._free)
        tally = np.zeros((size, size))
        chi_squares = rng.chisquare(score.delta + score.df, (sweeps, size))
        normals = rng.standard_normal((sweeps, size, size))
        logistics = rng.logistic(size=(sweeps, size, size))
        model = self._free, score.scale, self._differences, self._penalties
        _sweeps(self._adjacent, self._covariance, tally, *model, chi_squares, normals, logistics)
        return np.where(self._free, (tally + tally.T) / (2 * sweeps), self._adjacent)


@kernel
def _joining(adjacent: Flags, a: int, b: int, differences: Floats, lists: Ints, state: Ints) -> float:
    """`laplace.clique_sum` over the common neighbours of a and b, with the two held.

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


@kernel
def _add_outer(matrix: Floats, vector: Floats, factor: float) -> None:
    for i in range(len(vector)):
        scaled = factor * vector[i]
        for j in range(len(vector)):
            matrix[i, j] += scaled * vector[j]


@kernel
def _pivot(swept: Floats, k: int, row: Floats) -> None:
    """The sweep operator: bring variable k into a regression, or take it out."""
    diagonal = swept[k, k]
    for i in range(len(row)):
        row[i] = swept[k, i]
    _add_outer(swept, row, -1 / diagonal)
    for i in range(len(row)):
        swept[k, i] = swept[i, k] = row[i] / abs(diagonal)
    swept[k, k] = -1 / diagonal


@kernel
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
                log_odds = (swept[v, u] ** 2 / curvature + width + math.log(2 * math.pi)) / 2 - penalties[
                    v, u
                ]
                shared = False
                for w in range(p):
                    shared |= adjacent[v, w] & adjacent[u, w]
                log_odds -= (
                    _joining(adjacent, v, u, differences, lists, state) if shared else differences[2, 0]
                )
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
