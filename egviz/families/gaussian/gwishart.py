"""The G-Wishart distribution: its mode by IPF, and draws by Bayesian IPF."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from egviz.bits import is_clique, mask_of, members
from egviz.data.table import Floats, Ints
from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.primes import maximal_cliques, prime_components

# The Hessian has a row for each vertex and edge of a prime component.
LOG_2PI = math.log(2 * math.pi)
MAX_PARAMETERS = 3_000
_IPF_SWEEPS, _NEWTON_STEPS = 3, 500
CHAINS, _BURN_IN = 50, 15


@dataclass(frozen=True, eq=False)
class GWishart:
    """W_G(δ, D), with density ∝ det(K)^((δ−2)/2) exp(−⟨K, D⟩/2) over the precision matrices K that are zero
    where G has no edge. `nb` holds each vertex's neighbours in G, `delta` is δ and `scale` is D.

    >>> path = egviz.parse_graph("a -- b -- c")
    >>> egviz.GWishart.on(path, 4, [[2, 1, 1], [1, 2, 1], [1, 1, 2]]).mode.round(3)
    array([[ 1.333, -0.667,  0.   ],
           [-0.667,  1.667, -0.667],
           [ 0.   , -0.667,  1.333]])
    """

    nb: tuple[int, ...]
    delta: float
    scale: Floats

    @classmethod
    def on(cls, graph: MixedGraph, delta: float = 3.0, scale: ArrayLike | None = None) -> GWishart:
        """The distribution on an undirected graph. D is in the order of its nodes, and is I by default."""
        require_undirected(graph)
        if not 2 < delta < np.inf:
            raise EgvizError(f"δ must be above 2, not {delta:g}.")
        size = len(graph.nodes)
        matrix = np.eye(size) if scale is None else np.array(scale, dtype=np.float64)
        symmetric = matrix.shape == (size, size) and np.allclose(matrix, matrix.T)
        if not (symmetric and np.isfinite(matrix).all() and np.all(np.linalg.eigvalsh(matrix) > 0)):
            raise EgvizError(f"D must be a symmetric positive definite matrix with {size} rows.")
        return cls(graph.nb, delta, matrix)

    @property
    def everything(self) -> int:
        return (1 << len(self.nb)) - 1

    @property
    def complete(self) -> bool:
        return is_clique(self.nb, self.everything)

    def on_vertices(self, vertices: Sequence[int]) -> GWishart:
        """The same δ on an induced subgraph and its block of D, renumbered in this order."""
        nb = tuple(mask_of(k for k, u in enumerate(vertices) if self.nb[v] >> u & 1) for v in vertices)
        return GWishart(nb, self.delta, self.scale[np.ix_(vertices, vertices)])

    @cached_property
    def free(self) -> tuple[Ints, Ints]:
        """The rows and columns of K's free entries: the diagonal, and the edges above it."""
        pairs = [(a, b) for a, row in enumerate(self.nb) for b in members(row >> a << a | 1 << a)]
        rows, columns = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return rows, columns

    def information(self, covariance: Floats) -> Floats:
        """Minus the Hessian of the log density in the free entries, at K = `covariance`⁻¹."""
        i, j = self.free
        if len(i) > MAX_PARAMETERS:
            raise EgvizError(
                f"The graph has a prime component with {len(i):,} vertices and edges; "
                f"the limit is {MAX_PARAMETERS:,}."
            )
        weight = np.where(i == j, 0.5, 1.0)
        by_i, by_j = covariance[i], covariance[j]
        isserlis: Floats = by_i[:, i] * by_j[:, j] + by_i[:, j] * by_j[:, i]
        isserlis *= (self.delta - 2) * np.outer(weight, weight)
        return isserlis

    @cached_property
    def mode(self) -> Floats:
        """The K whose inverse agrees with D / (δ − 2) on the diagonal and the edges."""
        return self._glued(GWishart._prime_mode, ())

    def draws(self, count: int, seed: int | np.random.Generator = 0) -> Floats:
        """`count` precision matrices. They are exact and independent if G is decomposable."""
        rng = np.random.default_rng(seed)
        return self._glued(lambda prime: prime._prime_draws(count, rng), (count,))

    def _glued(self, of_prime: Callable[[GWishart], Floats], shape: tuple[int, ...]) -> Floats:
        """K from one matrix for each prime component: the distribution is strong hyper Markov."""
        precision = np.zeros((*shape, *self.scale.shape))
        for prime, separator in prime_components(self.nb, self.everything):
            vertices = [*members(prime & ~separator), *members(separator)]
            part, own = of_prime(self.on_vertices(vertices)), len(vertices) - separator.bit_count()
            # Earlier components settle the separator's margin, so keep only the conditional given it.
            link = part[..., :own, own:]
            part[..., own:, own:] = link.mT @ np.linalg.solve(part[..., :own, :own], link)
            precision[..., np.array(vertices)[:, None], vertices] += part
        return precision

    def _cliques(self) -> list[list[int]]:
        return [list(members(clique)) for clique in maximal_cliques(self.nb, self.everything)]

    def _prime_mode(self) -> Floats:
        target = self.scale / (self.delta - 2)
        if self.complete or np.count_nonzero(target) == len(target):
            return _inverse(target)
        precision = np.diag(1 / np.diag(target))
        margins = [(clique, _inverse(target[np.ix_(clique, clique)])) for clique in self._cliques()]
        for _ in range(_IPF_SWEEPS):
            _sweep(precision, margins)
        # IPF gets close at once and then crawls where correlations are high, so Newton's method finishes.
        i, j = self.free
        for _ in range(_NEWTON_STEPS):
            covariance = _inverse(precision)
            gradient = (self.delta - 2) * np.where(i == j, 0.5, 1.0) * (covariance - target)[i, j]
            step = np.linalg.solve(self.information(covariance), gradient)
            # −log det is self-concordant: a step shortened by this factor keeps K positive definite.
            decrement = np.sqrt(abs(step @ gradient) * 2 / (self.delta - 2))
            precision[i, j] = precision[j, i] = precision[i, j] + step / (1 + decrement)
            if decrement < 1e-5:
                return precision
        raise EgvizError("The G-Wishart's mode cannot be found: some variables are all but collinear.")

    def _prime_draws(self, count: int, rng: np.random.Generator) -> Floats:
        if self.complete:
            return _wishart(self.delta, self.scale, count, rng)
        chains = min(count, CHAINS)
        sweeps = _BURN_IN + -(-count // chains)
        steps = [
            (clique, _wishart(self.delta, self.scale[np.ix_(clique, clique)], sweeps * chains, rng))
            for clique in self._cliques()
        ]
        precision, kept = self._starts(chains, rng), []
        for k in range(sweeps):
            _sweep(precision, [(clique, drawn[k::sweeps]) for clique, drawn in steps])
            if k >= _BURN_IN:
                kept.append(precision.copy())
        return np.concatenate(kept)[:count]

    def _starts(self, chains: int, rng: np.random.Generator) -> Floats:
        """Draws of the normal approximation. Where Gibbs sampling is slow, they are nearly right already."""
        mode, (i, j) = self._prime_mode(), self.free
        root = np.linalg.cholesky(self.information(_inverse(mode)))
        noise = np.zeros((chains, *mode.shape))
        noise[:, i, j] = noise[:, j, i] = np.linalg.solve(root.T, rng.standard_normal((len(i), chains))).T
        while (outside := np.linalg.eigvalsh(0.9 * mode + noise)[:, 0] <= 0).any():
            noise[outside] *= 0.7
        return mode + noise


def require_undirected(graph: MixedGraph) -> None:
    if graph.arrows:
        a, b = min(graph.arrows)
        raise EgvizError(f"A Gaussian graphical model has lines only, but {a} -> {b} is an arrow.")


def _sweep(precision: Floats, margins: Sequence[tuple[list[int], Floats]]) -> None:
    """The slides' operator M for each clique C in turn, in place: make (K⁻¹)_C the inverse of `wanted`."""
    covariance = _inverse(precision)
    for clique, wanted in margins:
        rows = covariance[..., clique, :]
        margin = rows[..., clique]
        current = _inverse(margin)
        precision[..., np.array(clique)[:, None], clique] += wanted - current
        slopes = current @ rows
        covariance += slopes.mT @ ((_inverse(wanted) - margin) @ slopes)


def _wishart(delta: float, scale: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draws on the complete graph, by Bartlett's decomposition."""
    size = len(scale)
    root = np.tril(rng.standard_normal((count, size, size)), -1)
    diagonal = np.arange(size)
    root[:, diagonal, diagonal] = np.sqrt(rng.chisquare(delta + diagonal[::-1], (count, size)))
    factor: Floats = np.linalg.cholesky(_inverse(scale)) @ root
    return factor @ factor.mT


def _inverse(matrix: Floats) -> Floats:
    inverse = np.linalg.inv(matrix)
    return ((inverse + inverse.mT) / 2).astype(np.float64, copy=False)
