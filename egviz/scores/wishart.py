"""The score for measurements: the marginal likelihood of a subset under a Wishart prior."""

import math
from functools import lru_cache

import numpy as np

from egviz.bits import members
from egviz.checked import Checked, option
from egviz.data.covariance import Covariance
from egviz.data.table import Floats
from egviz.formats.data import DataLike
from egviz.scores.subset import Marginals, SubsetScore


class WishartPrior(Checked):
    delta: float = option(
        3.0,
        "Prior shape δ",
        "The prior's size for measurements: a larger δ pulls partial correlations harder towards zero.",
        gt=2,
        le=1e6,
        prior_sizes=(2.1, 2.5, 3.0, 5.0, 10.0, 20.0, 50.0),
    )
    standardise: bool = option(
        True, "Standardise", "Scale measurements to variance 1, so that units do not matter.", in_app=False
    )


class Wishart(SubsetScore):
    """The marginal likelihood of measurements under the prior W(δ, I) on the precision matrix: BGe.

    Centring leaves `df` = n − 1 observations. With U their sums of squares and products, the posterior is
    W(δ + df, `scale`), where `scale` = I + U.

    :param data: Anything that `read_data` takes, or its result.
    :param delta: The prior's shape δ, above 2.
    :param edge_penalty: The model prior is proportional to exp(-edge_penalty × edges).
    :param standardise: Whether to scale each variable to variance 1, so that units do not matter.

    >>> round(egviz.Wishart("heads")(egviz.parse_graph("l1 -- b1")), 2)
    -135.66
    """

    key, title, Settings, measurements = "wishart", "Wishart, for measurements", WishartPrior, True
    data: Covariance

    def __init__(
        self, data: DataLike, delta: float = 3.0, edge_penalty: float = 0.0, standardise: bool = True
    ) -> None:
        super().__init__(data, edge_penalty, delta=delta, standardise=standardise)
        self.delta: float = self.settings.delta
        self.standardise: bool = self.settings.standardise
        self.df = self.rows - 1
        products = self.df * (self.data.correlation if self.standardise else self.data.matrix)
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

    def marginals(self) -> Marginals:
        return WishartMarginals(self)


@lru_cache(maxsize=4096)
def log_wishart_constant(delta: float, size: int, /) -> float:
    """log I(δ, I) of the complete graph: the usual Wishart's constant, with δ + size − 1 degrees of freedom.

    >>> round(log_wishart_constant(3, 2), 6)
    3.224171
    """
    powers = (delta + size - 1) * size / 2 * math.log(2) + size * (size - 1) / 4 * math.log(math.pi)
    return powers + math.fsum(math.lgamma((delta + k) / 2) for k in range(size))


class WishartMarginals(Marginals):
    """Many determinants at a time."""

    def __init__(self, score: Wishart) -> None:
        super().__init__(len(score.names), score.log_marginal, 5e-6)
        self.score = score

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
