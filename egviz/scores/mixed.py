"""The score for categories, ordered variables and measurements in one table."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np

from egviz.cache import BoundedCache
from egviz.data.covariance import MAX_VARIABLES, MIN_ROWS, Data
from egviz.data.table import Floats, Table
from egviz.errors import EgvizError
from egviz.formats.data import DataLike
from egviz.graphs.separation import Independence
from egviz.scores.design import Design, level_counts, pooled
from egviz.scores.gaps import FilledMoments, filled_moments
from egviz.scores.independence import ClassicalTest, g_squared
from egviz.scores.marginals import CACHE_BYTES, Discounts, Marginals
from egviz.scores.partial import mixed_test
from egviz.scores.products import ProductMarginals, Products, WideProducts
from egviz.scores.subset import AS_IT_IS, SCALE_WORDS, SubsetScore
from egviz.scores.wishart import WishartShape

MAX_WIDE_CELLS = 100_000_000


class MixedScore(SubsetScore):
    """The degenerate Gaussian score (Andrews, Ramsey and Cooper, 2019), under `Wishart`'s prior.

    A category stands as its indicators, and an ordered variable as its normal scores. That is a working
    model, so the numbers are approximate, and it sees only effects that add up.

    :param table: Anything that `read_table` takes, or its result.
    :param delta: The prior's shape δ, above 2.
    :param edge_penalty: As for `SubsetScore`.

    >>> step = egviz.compare("Sex; Survived", "Sex -- Survived", egviz.MixedScore("titanic"))
    >>> print(step.estimate)
    251.81 (approximate)
    """

    key, title, Settings, bears_gaps = "mixed", "Mixed, for any columns", WishartShape, True
    data: Table

    def __init__(self, table: DataLike, delta: float = 3.0, edge_penalty: float | None = None) -> None:
        super().__init__(table, edge_penalty, delta=delta)
        if objection := self.objection(self.data):
            raise EgvizError(objection)
        self.table, self.delta = self.data, self.settings.delta

    @classmethod
    def objection(cls, data: Data) -> str | None:
        if not isinstance(data, Table):
            return "A covariance matrix has no rows."
        return f"The mixed score needs at least {MIN_ROWS} rows." if data.rows < MIN_ROWS else None

    @property
    def exact(self) -> bool:
        return False

    def treatment(self, name: str) -> str:
        if self.table.quantitative(name):
            return SCALE_WORDS.get(self.table.scale(name), AS_IT_IS)
        if name in self.table.cuts:
            return super().treatment(name)
        rare = int(pooled(level_counts(self.table, self.table.index(name))).sum())
        return "by indicators" + f": its {rare:,} rarest levels as one" * bool(rare)

    @cached_property
    def design(self) -> Design:
        return Design(self.table)

    @property
    def units(self) -> Floats:
        """What 1 stands for in each measurement's column."""
        return self.design.units

    @property
    def centre(self) -> Floats:
        """The columns' means, which filling their gaps may have moved."""
        return self.moments.mean if self.moments else np.zeros(self.design.widths.sum())

    @cached_property
    def moments(self) -> FilledMoments | None:
        """Of the design's columns, unless they are too many for a matrix of their products."""
        return filled_moments(self.design) if self.design.widths.sum() <= MAX_VARIABLES else None

    @cached_property
    def products(self) -> Products:
        design, rows = self.design, self.rows
        if moments := self.moments:
            return Products.of(moments.covariance, moments.rows, self.delta, design.widths)
        if (cells := int(design.widths.sum()) * len(self.table.weights)) > MAX_WIDE_CELLS:
            raise EgvizError(
                f"With over {MAX_VARIABLES:,} numbers and indicators in a row, the mixed score takes "
                f"at most {MAX_WIDE_CELLS:,} cells, not {cells:,}. Choose fewer columns."
            )
        # A gap at its column's mean is no evidence of anything.
        columns = np.nan_to_num(design.columns(), copy=False)
        columns *= np.sqrt(self.table.weights * (1 - 1 / rows))
        return WideProducts(columns, rows - 1, self.delta, design.widths)

    @cached_property
    def discounts(self) -> Discounts:
        return _Coincidences(self.table, self.products, self.moments and self.moments.discounts)

    def compute(self, subset: int) -> float:
        return self.products.log_marginal(subset)

    def _test(self, data: Data, statements: Sequence[Independence]) -> ClassicalTest:
        return mixed_test(cast(Table, data), statements)

    def marginals(self) -> Marginals:
        return ProductMarginals(self.products)


RARE = 0.2
"""A level with a smaller share of the rows makes its indicator far from normal."""
BEYOND_DOUBT = 12.0
_AMPLE_ROWS, _MOST_CELLS = 200, 1_000_000


class _Coincidences(Discounts):
    """Holds the evidence for a pair with rare levels to what their table of counts supports.

    To a normal model, one row that two rare levels share looks like a correlation. The discount is the excess
    of its log likelihood ratio over the multinomial's, G²/2. It fades once that is beyond doubt, since it is
    the same whatever is given, and a large one would count against a true edge.
    """

    def __init__(self, table: Table, products: Products, others: Discounts | None) -> None:
        self._table, self._products, self._others = table, products, others
        self._rows = BoundedCache[int, Floats](CACHE_BYTES // (8 * len(table.names)))
        self._rarest = np.ones(len(table.names))
        for v, name in enumerate(table.names):
            shares = (counts := level_counts(table, v))[counts > 0] / max(counts.sum(), 1)
            # A measurement is as bad where nearly all of it is one value.
            if len(shares) and (name not in table.measurements or shares.max() > 1 - RARE):
                self._rarest[v] = shares.min()

    def row(self, v: int) -> Floats:
        if (row := self._rows.get(v)) is None:
            row = self._excesses(v) if self._rarest[v] < RARE else np.zeros(len(self._rarest))
            row = self._rows[v] = row + self._others.row(v) if self._others else row
        return row

    def _excesses(self, v: int) -> Floats:
        table, products, row = self._table, self._products, np.zeros(len(self._rarest))
        information = (
            products.log_det(1 << v) + products.log_dets_around(0) - products.log_dets_around(1 << v)
        ) / 2
        suspect = (self._rarest < RARE) & (self._rarest * self._rarest[v] * table.rows < _AMPLE_ROWS)
        for u in np.flatnonzero(suspect & (information * table.rows > 1)).tolist():
            if (
                u != v
                and table.cells([u, v]) <= _MOST_CELLS
                and (rows := (counts := table.contingency([u, v])).sum())
            ):
                # Rows that gaps have selected may show less than the filled table, which is no excess.
                nats = min(information[u], _indicator_information(counts))
                support = max(g_squared(counts) / 2, 1e-9)
                doubt = BEYOND_DOUBT + products.widths[u] * products.widths[v] * math.log(rows) / 2
                row[u] = max(rows * nats - support, 0.0) * min(doubt / support, 1.0) ** 2
        return row


def _indicator_information(counts: Floats) -> float:
    """What a normal model sees in each row of a two-way table, from its canonical correlations."""
    scale = np.sqrt(np.outer(counts.sum(axis=1), counts.sum(axis=0))).clip(1e-300)
    correlations = np.linalg.svd(counts / scale, compute_uv=False)[1:]
    return -float(np.log((1 - correlations**2).clip(1e-300)).sum()) / 2
