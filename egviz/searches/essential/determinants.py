"""The Wishart score's subset marginals, many determinants at a time."""

import numpy as np

from egviz.bits import members
from egviz.data.table import Floats
from egviz.scores.wishart import Wishart
from egviz.searches.essential.marginals import Marginals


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
