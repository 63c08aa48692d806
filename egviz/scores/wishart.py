"""The score for measurements: the marginal likelihood of a subset under a Wishart prior."""

from functools import cached_property

import numpy as np

from egviz.checked import Checked, option
from egviz.data.covariance import Covariance
from egviz.data.table import Floats, Table
from egviz.formats.data import DataLike, as_data
from egviz.scores.design import Design
from egviz.scores.gaps import filled_moments
from egviz.scores.marginals import Discounts, Marginals
from egviz.scores.products import ProductMarginals, Products
from egviz.scores.subset import SubsetScore


class WishartShape(Checked):
    delta: float = option(
        3.0,
        "Prior shape δ",
        "The prior's size for measurements: a larger δ pulls partial correlations harder towards zero.",
        gt=2,
        le=1e6,
        prior_sizes=(2.1, 2.5, 3.0, 5.0, 10.0, 20.0, 50.0),
    )


class WishartPrior(WishartShape):
    standardise: bool = option(
        True, "Standardise", "Scale measurements to variance 1, so that units do not matter.", in_app=False
    )


class Wishart(SubsetScore):
    """The marginal likelihood of measurements under the prior W(δ, I) on the precision matrix: BGe.

    Centring leaves `df` = n − 1 observations. With U their sums of squares and products, the posterior is
    W(δ + df, `scale`), where `scale` = I + U.

    :param data: Anything that `read_data` takes, or its result.
    :param delta: The prior's shape δ, above 2.
    :param edge_penalty: As for `SubsetScore`.
    :param standardise: Whether to scale each variable to variance 1, so that units do not matter.

    >>> round(egviz.Wishart("heads")(egviz.parse_graph("l1 -- b1")), 2)
    -135.66
    """

    key, title, Settings = "wishart", "Wishart, for measurements", WishartPrior
    measurements = bears_gaps = True
    data: Covariance

    def __init__(
        self, data: DataLike, delta: float = 3.0, edge_penalty: float | None = None, standardise: bool = True
    ) -> None:
        data, self._moments = as_data(data), None
        if (table := data if isinstance(data, Table) else data.records) and table.gaps:
            Covariance.check(table)
            design = Design(table, indicators=False)
            self._moments = filled_moments(design)
            matrix = self._moments.covariance * np.outer(design.units, design.units)
            data = Covariance(table.names, matrix, table.rows, table)
        super().__init__(data, edge_penalty, delta=delta, standardise=standardise)
        self.delta: float = self.settings.delta
        self.standardise: bool = self.settings.standardise
        rows = self._moments.rows if self._moments else self.rows
        self.products = Products.of(
            self.data.correlation if self.standardise else self.data.matrix, rows, self.delta
        )
        self.df, self.scale = self.products.df, self.products.scale

    @property
    def discounts(self) -> Discounts | None:
        return self._moments.discounts if self._moments else None

    @cached_property
    def design(self) -> Design | None:
        return Design(self.records, indicators=False) if self.records else None

    @property
    def units(self) -> Floats:
        """What 1 stands for in each column."""
        return self.data.deviations if self.standardise else np.ones(len(self.names))

    @property
    def centre(self) -> Floats:
        """The columns' means, which filling their gaps may have moved."""
        if self._moments and self.design:
            return self._moments.mean * self.design.units / self.units
        return np.zeros(len(self.names))

    def compute(self, subset: int) -> float:
        return self.products.log_marginal(subset)

    def size_term(self, size: int) -> float:
        """The part of a subset's log marginal that depends only on how many variables it has."""
        return self.products.size_term(size)

    def marginals(self) -> Marginals:
        return ProductMarginals(self.products)
