"""BDeu's subset marginals by the compiled kernels."""

import math
from bisect import bisect_right
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from egviz.bits import mask_of
from egviz.data.table import Floats, Ints
from egviz.scores.bdeu import BDeu
from egviz.searches.essential.compiling import kernels
from egviz.searches.essential.listed import listed
from egviz.searches.essential.marginals import Marginals
from egviz.searches.essential.records import MAX_BITMAP_LEVELS, Records, bitmaps, merged

# Bitmaps win while there are at most about this many cells to count with them.
BITMAP_CELLS = 1000
LOADING_SECONDS = 0.3
MERGE_FROM = 30_000
_NONE, _NOWHERE = np.empty(0, np.int64), np.empty(0)


def count_marginals(score: BDeu) -> Marginals:
    """The kernels, unless numpy can count every subset in about the time that loading them takes."""
    table = score.table
    numpy_cost = 3e-5 + 1e-8 * len(table.weights)
    small = 1 << len(table.names) <= LOADING_SECONDS / numpy_cost
    if small or not table.rows or max(table.sizes) > 1 << 16:
        return Marginals(score, numpy_cost)
    return CountMarginals(score)


class CountMarginals(Marginals):
    def __init__(self, score: BDeu) -> None:
        records = len(score.table.weights)
        if records >= MERGE_FROM:
            records = min(records, score.table.cells(range(len(score.names))))
        super().__init__(score, 1e-6 + 4e-9 * records)
        self.table = score.table
        self._log_ess = math.log(score.ess)
        self._constant = math.lgamma(score.ess) - math.lgamma(score.ess + score.rows)
        self._wide = mask_of(v for v, size in enumerate(self.table.sizes) if size > MAX_BITMAP_LEVELS)
        # A variable's width is the number of its bitmaps that are counted.
        widths = [max(size - 1, 1) if size <= MAX_BITMAP_LEVELS else math.inf for size in self.table.sizes]
        self._by_width, self._widths = np.argsort(widths, kind="stable"), sorted(widths)

    @cached_property
    def _records(self) -> Records:
        table = self.table
        records = table.codes.astype(np.uint16, "C"), table.weights.astype(np.int64), np.array(table.sizes)
        return merged(*records) if len(table.weights) >= MERGE_FROM else records

    @cached_property
    def _bitmaps(self) -> tuple[NDArray[np.uint64], Ints, Ints, Ints]:
        return *bitmaps(*self._records), self._records[2]

    def _single(self, subset: int) -> float:
        base, cells, log_prior = self._base(subset)
        return self._extend(cells <= BITMAP_CELLS, base, log_prior, _NONE, _NOWHERE) + self._constant

    def _around(self, subset: int) -> Floats:
        base, cells, log_prior = self._base(subset)
        row, narrow = np.zeros(self.count), bisect_right(self._widths, BITMAP_CELLS / cells)
        # Counting the members too is cheaper than leaving them out; their entries are replaced below.
        for by_bitmaps, xs in ((True, self._by_width[:narrow]), (False, self._by_width[narrow:])):
            if len(xs):
                own = self._extend(by_bitmaps, base, log_prior, xs, row)
        row += self._constant
        self._remember(subset, own + self._constant)
        for x in listed(subset):
            row[x] = self.single(subset ^ 1 << x)
        return row

    def _base(self, subset: int) -> tuple[Ints, float, float]:
        """The members, how many cells their bitmaps would make, and the log of a cell's prior count."""
        base = listed(subset)
        cells = self.table.cells(base)
        in_bitmaps = cells <= BITMAP_CELLS and not subset & self._wide
        return np.array(base, np.int64), cells if in_bitmaps else math.inf, self._log_ess - math.log(cells)

    def _extend(self, by_bitmaps: bool, *arguments: object) -> float:
        if by_bitmaps:
            return float(kernels().extend_by_bitmaps(*self._bitmaps, *arguments))
        return float(kernels().extend_by_index(*self._records, *arguments))

    def _fill(self, values: Floats, largest: int, start: int, stop: int) -> None:
        kernels().subset_range(*self._records, self._log_ess, largest, start, stop, values)
        values[start:stop] += self._constant
