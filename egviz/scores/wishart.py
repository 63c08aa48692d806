"""The score for measurements: the marginal likelihood of a subset under a Wishart prior."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Self

import numpy as np

from egviz.bits import members
from egviz.data.covariance import Covariance
from egviz.data.table import Floats, Table
from egviz.errors import EgvizError
from egviz.formats.data import as_covariance
from egviz.graphs.separation import Independence
from egviz.scores.independence import ClassicalTest, partial_correlation_test
from egviz.scores.marginals import Marginals
from egviz.scores.subset import SubsetScore

if TYPE_CHECKING:
    import pandas as pd


MAX_DELTA = 1e6


class Wishart(SubsetScore):
    """The marginal likelihood under the prior W(δ, I) on the precision matrix, known for DAGs as BGe.

    The data is centred, which leaves `df` = n − 1 observations, and standardised, so that units do not
    matter. With U its sums of squares and products, the posterior is W(δ + df, `scale`), `scale` = I + U.
    """

    def __init__(
        self,
        data: Table | Covariance | pd.DataFrame,
        delta: float = 3.0,
        edge_penalty: float = 0.0,
        standardise: bool = True,
    ) -> None:
        if not 2 < delta <= MAX_DELTA:
            raise EgvizError(f"The prior's δ must be above 2 and at most 1,000,000, not {delta:g}.")
        self.data = as_covariance(data)
        super().__init__(self.data.names, self.data.rows, delta, edge_penalty)
        self.delta = delta
        self.standardise = standardise
        self.df = self.rows - 1
        products = self.df * (self.data.correlation if standardise else self.data.matrix)
        self.scale: Floats = np.eye(len(self.names)) + products

    def compute(self, subset: int) -> float:
        chosen = list(members(subset))
        size = len(chosen)
        log_det = float(np.linalg.slogdet(self.scale.take(chosen, 0).take(chosen, 1))[1])
        return self.size_term(size) - (self.delta + self.df + size - 1) / 2 * log_det

    def size_term(self, size: int) -> float:
        """The part of a subset's log marginal that depends only on how many variables it has."""
        ratio = log_wishart_constant(self.delta + self.df, size) - log_wishart_constant(self.delta, size)
        return ratio - self.df * size / 2 * math.log(2 * math.pi)

    def with_prior_size(self, size: float) -> Self:
        return type(self)(self.data, size, self.edge_penalty, self.standardise)

    def prior_sizes(self) -> Sequence[float]:
        return sorted({2.1, 2.5, 3.0, 5.0, 10.0, 20.0, 50.0, self.delta})

    def classical_test(self, statements: Sequence[Independence]) -> ClassicalTest:
        return partial_correlation_test(self.data, statements)


@lru_cache(maxsize=4096)
def log_wishart_constant(delta: float, size: int, /) -> float:
    """log I(δ, I) of the complete graph: the usual Wishart's constant, with δ + size − 1 degrees of freedom.

    >>> round(log_wishart_constant(3, 2), 6)
    3.224171
    """
    powers = (delta + size - 1) * size / 2 * math.log(2) + size * (size - 1) / 4 * math.log(math.pi)
    return powers + math.fsum(math.lgamma((delta + k) / 2) for k in range(size))


class WishartMarginals(Marginals):
    score: Wishart

    def __init__(self, score: Wishart) -> None:
        super().__init__(score, 5e-6)

    def _around(self, subset: int) -> Floats:
        """Adding x multiplies the determinant by its Schur complement; removing it, by its precision."""
        inside, scale = list(members(subset)), self.score.scale
        if not inside:
            return self._from_log_det(1, np.log(scale.diagonal()))
        strip = scale.take(inside, 0)
        root = np.linalg.cholesky(strip.take(inside, 1))
        inverse = np.linalg.inv(root)
        log_det = 2 * np.log(root.diagonal()).sum()
        factors = scale.diagonal() - np.square(inverse @ strip).sum(axis=0)
        factors[inside] = np.square(inverse).sum(axis=0)
        log_dets = log_det + np.log(factors)
        row = self._from_log_det(len(inside) + 1, log_dets)
        row[inside] = self._from_log_det(len(inside) - 1, log_dets[inside])
        return row

    def _fill(self, values: Floats, largest: int, start: int, stop: int) -> None:
        subsets = np.arange(start, stop)
        sizes = np.bitwise_count(subsets)
        for size in range(max(int(sizes.min()), 1), min(int(sizes.max()), largest) + 1):
            chosen = subsets[sizes == size]
            inside = np.nonzero(chosen[:, None] >> np.arange(self.count) & 1)[1].reshape(-1, size)
            log_dets = np.linalg.slogdet(self.score.scale[inside[:, :, None], inside[:, None, :]])[1]
            values[chosen] = self._from_log_det(size, log_dets)

    def _from_log_det(self, size: int, log_dets: Floats) -> Floats:
        score = self.score
        return score.size_term(size) - (score.delta + score.df + size - 1) / 2 * log_dets
