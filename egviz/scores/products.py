"""Sums of squares and products, and the Wishart marginal of the columns of any set of variables."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import gammaln

from egviz.bits import listed, members
from egviz.data.table import Floats, Ints
from egviz.scores.marginals import Marginals, Routine

_REUSED_COLUMNS = 48


@lru_cache(maxsize=4096)
def log_wishart_constant(delta: float, size: int, /) -> float:
    """log I(δ, I) of the complete graph: the usual Wishart's constant, with δ + size − 1 degrees of freedom.

    >>> round(log_wishart_constant(3, 2), 6)
    3.224171
    """
    powers = (delta + size - 1) * size / 2 * math.log(2) + size * (size - 1) / 4 * math.log(math.pi)
    return powers + math.fsum(math.lgamma((delta + k) / 2) for k in range(size))


class Products:
    """M = I + U, where U holds the products of `df` centred rows. Variable v has `widths[v]` columns."""

    def __init__(self, scale: Floats, df: float, delta: float, widths: Ints | None = None) -> None:
        self.scale, self.df, self.delta = scale, df, delta
        self.widths = np.ones(len(scale), np.int64) if widths is None else widths
        self.starts = self.widths.cumsum() - self.widths
        self.narrow = bool((self.widths == 1).all())

    @classmethod
    def of(cls, covariance: Floats, rows: float, delta: float, widths: Ints | None = None) -> Products:
        return cls(np.eye(len(covariance)) + (rows - 1) * covariance, rows - 1, delta, widths)

    def columns(self, variables: Sequence[int]) -> list[int]:
        if self.narrow:
            return list(variables)
        return [c for v in variables for c in range(self.starts[v], self.starts[v] + self.widths[v])]

    def strip(self, columns: list[int]) -> Floats:
        """These rows of M."""
        return self.scale.take(columns, 0)

    def square(self, columns: list[int]) -> Floats:
        return self.scale.take(columns, 0).take(columns, 1)

    def squares(self, columns: Ints) -> Floats:
        """`square` of each row of `columns`."""
        found: Floats = self.scale[columns[:, :, None], columns[:, None, :]]
        return found

    @cached_property
    def by_width(self) -> list[tuple[Ints, Ints, Floats]]:
        """For each width: the variables, their columns, and their blocks on the diagonal of M."""
        groups = []
        for width in np.unique(self.widths).tolist():
            variables = np.flatnonzero(self.widths == width)
            columns = self.starts[variables, None] + np.arange(width)
            groups.append((variables, columns, self.squares(columns)))
        return groups

    def log_det(self, subset: int) -> float:
        return float(np.linalg.slogdet(self.square(self.columns(listed(subset))))[1])

    def log_marginal(self, subset: int) -> float:
        columns = self.columns(listed(subset))
        size, log_det = len(columns), float(np.linalg.slogdet(self.square(columns))[1])
        return self.size_term(size) - (self.delta + self.df + size - 1) / 2 * log_det

    def size_term(self, size: int) -> float:
        """The part of a log marginal that depends only on the number of columns."""
        ratio = log_wishart_constant(self.delta + self.df, size) - log_wishart_constant(self.delta, size)
        return ratio - self.df * size / 2 * math.log(2 * math.pi)

    def size_terms(self) -> Floats:
        """`size_term` of every number of columns, in time that grows only with that number."""
        before = np.arange(len(self.scale)) + self.delta
        steps = gammaln((before + self.df) / 2) - gammaln(before / 2) - self.df / 2 * math.log(math.pi)
        return np.append(0.0, steps.cumsum())

    def from_log_det(self, size: int, log_dets: Floats) -> Floats:
        return self.size_term(size) - (self.delta + self.df + size - 1) / 2 * log_dets

    def log_marginals_around(self, subset: int) -> Floats:
        """Entry x is `log_marginal` with x added or, if x is a member, removed."""
        inside, log_dets, row = (
            list(members(subset)),
            self.log_dets_around(subset),
            np.empty(len(self.widths)),
        )
        size = len(self.columns(inside))
        if self.narrow:
            row = self.from_log_det(size + 1, log_dets)
            row[inside] = self.from_log_det(max(size - 1, 0), log_dets[inside])
            return row
        for group, columns, _ in self.by_width:
            row[group] = self.from_log_det(size + columns.shape[1], log_dets[group])
        for v in inside:
            row[v] = self.from_log_det(size - int(self.widths[v]), log_dets[v])
        return row

    def log_dets_around(self, subset: int) -> Floats:
        """Adding x multiplies the determinant by its Schur complement's; removing it, by its precision's."""
        variables = list(members(subset))
        inside = self.columns(variables)
        strip = self.strip(inside)
        root = np.linalg.cholesky(strip.take(inside, 1))
        inverse = np.linalg.inv(root)
        log_det, explained = 2 * np.log(root.diagonal()).sum(), inverse @ strip
        if self.narrow:
            factors = self.by_width[0][2].ravel() - np.square(explained).sum(axis=0)
            factors[inside] = np.square(inverse).sum(axis=0)
            found: Floats = log_det + np.log(factors)
            return found
        # With the members' own columns replaced, one product gives both kinds of block.
        explained[:, inside], outside = inverse, np.ones(len(self.widths), np.bool_)
        outside[variables], found = False, np.empty(len(self.widths))
        for group, columns, blocks in self.by_width:
            parts = explained.T[columns]
            squares = parts @ parts.transpose(0, 2, 1)
            found[group] = np.linalg.slogdet(np.where(outside[group, None, None], blocks - squares, squares))[
                1
            ]
        found += log_det
        return found


class WideProducts(Products):
    """The same where M is too large to hold. `scale` is then the centred columns, times √ of the weights."""

    def strip(self, columns: list[int]) -> Floats:
        strip: Floats = self.scale[columns] @ self.scale.T
        strip[range(len(columns)), columns] += 1
        return strip

    def square(self, columns: list[int]) -> Floats:
        square: Floats = np.eye(len(columns)) + self.scale[columns] @ self.scale[columns].T
        return square

    def squares(self, columns: Ints) -> Floats:
        parts = self.scale[columns]
        found: Floats = np.eye(columns.shape[1]) + parts @ parts.transpose(0, 2, 1)
        return found


class ProductMarginals(Marginals):
    """Many determinants at a time."""

    cheap_rows = True

    def __init__(self, products: Products) -> None:
        widths = products.widths
        super().__init__(len(widths), products.log_marginal, 5e-6 * max(float(widths.mean()), 1) ** 2)
        self.products = products

    def routine(self) -> Routine:
        from egviz.scores.product_kernels import around

        products, columns = self.products, len(self.products.scale)
        sizes, room = np.arange(columns + 1), min(columns, _REUSED_COLUMNS)
        diagonal = np.append(products.squares(sizes[:-1, None]), 0.0)
        powers = (products.delta + products.df + sizes - 1) / 2
        terms = np.array([diagonal, products.size_terms(), powers])
        layout, wide = np.array([products.widths, products.starts]), isinstance(products, WideProducts)
        scratch = np.empty((room, columns + room)), np.full(room + 1, -1)
        return Routine(around.address, (products.scale, layout, terms, np.array([wide]), *scratch))

    def _around(self, subset: int) -> Floats:
        return self.products.log_marginals_around(subset)

    def _fill(self, values: Floats, largest: int, start: int, stop: int) -> None:
        subsets = np.arange(start, stop)
        subsets = subsets[np.bitwise_count(subsets) <= largest]
        held = (
            (subsets[:, None] >> np.arange(self.count) & 1).astype(np.bool_).repeat(self.products.widths, 1)
        )
        sizes = held.sum(axis=1)
        for size in np.unique(sizes).tolist():
            chosen = sizes == size
            inside = np.nonzero(held[chosen])[1].reshape(chosen.sum(), size)
            log_dets = np.linalg.slogdet(self.products.squares(inside))[1]
            values[subsets[chosen]] = self.products.from_log_det(size, log_dets)
