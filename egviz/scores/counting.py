"""BDeu's subset marginals, by numpy and by the compiled kernels, and the records in the kernels' forms."""

import math
from collections.abc import Sequence
from functools import cache, cached_property, partial
from importlib import import_module
from types import ModuleType

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from egviz.bits import listed
from egviz.data.table import Floats, Ints, Table
from egviz.scores.marginals import Marginals, Routine

Codes = NDArray[np.uint16]
Records = tuple[Codes, Ints, Ints]
"""The codes by variable and record, the records' weights, and the variables' numbers of levels."""

KERNELS = "egviz.scores.kernels"
MAX_BITMAP_LEVELS = 32
# A block's bitmaps stay in the processor's cache, and fill whole rounds of its vector instructions.
BLOCK_RECORDS, BLOCK_STEP = 20_480, 512


@cache
def kernels() -> ModuleType:
    return import_module(KERNELS)


def merged(codes: Codes, weights: Ints, sizes: Ints) -> Records:
    """Equal records as one of their total weight, if that leaves at most half as many."""
    records = len(weights)
    cell_of, totals = np.zeros(records, np.uint32), np.empty(records, np.int64)
    slots, cells = kernels().new_slots(records), 1
    for column, size in zip(codes, sizes, strict=True):
        cells = kernels().split(cell_of, cells, column, size, weights, slots, cell_of, totals)
        if 2 * cells > records:
            return codes, weights, sizes
    examples = np.empty(cells, np.int64)
    examples[cell_of] = np.arange(records)
    return codes.take(examples, axis=1), totals[:cells].copy(), sizes


def bitmaps(codes: Codes, weights: Ints, sizes: Ints) -> tuple[NDArray[np.uint64], Ints, Ints]:
    """The bitmaps by block and level, each block's weight, and where each variable's levels start.

    Bitmap 0 marks the records present. A record of weight 5 lies in a block of weight 1 and in one of 4.
    """
    records, heaviest = len(weights), int(weights.max())
    widths = np.where(sizes <= MAX_BITMAP_LEVELS, sizes, 0)
    first = np.where(widths > 0, 1 + widths.cumsum() - widths, 0)
    length = BLOCK_STEP * math.ceil(records / math.ceil(records / BLOCK_RECORDS) / BLOCK_STEP)
    blocks, block_weights = [], []
    for bit in range(heaviest.bit_length()):
        plane = codes if heaviest == 1 else codes[:, weights >> bit & 1 == 1]
        for start in range(0, plane.shape[1], length):
            part = plane[:, start : start + length]
            block = np.zeros((1 + widths.sum(), length // 8), dtype=np.uint8)
            present = np.packbits(np.ones(part.shape[1], dtype=np.bool_))
            block[0, : len(present)] = present
            for level in range(widths.max()):
                having = np.flatnonzero(widths > level)
                block[first[having] + level, : len(present)] = np.packbits(part[having] == level, axis=1)
            blocks.append(block.view(np.uint64))
            block_weights.append(1 << bit)
    aligned = kernels().aligned_words(len(blocks) * blocks[0].size).reshape(-1, *blocks[0].shape)
    return np.stack(blocks, out=aligned), np.array(block_weights), first


LOADING_SECONDS = 0.3
MERGE_FROM = 30_000


def log_dirichlet(table: Table, ess: float, unit: float, subset: int) -> float:
    """Equation (15), with N'_k = ess / q(A) from (21). Empty cells contribute a factor of 1.

    A weight of 1 is `unit` rows. A cell with part of a row gets that part of a whole row's term.
    """
    variables = listed(subset)
    counts = table.occupied_counts(variables) * unit
    # Γ(x) = Γ(x + 1) / x keeps this finite when there are so many cells that N'_k underflows.
    log_cell = math.log(ess) - math.log(table.cells(variables))
    cell, whole = math.exp(log_cell), counts[counts >= 1]
    occupied = float(np.sum(gammaln(whole + cell))) - len(whole) * (math.lgamma(cell + 1) - log_cell)
    parts = float(counts[counts < 1].sum()) * log_cell
    return math.lgamma(ess) - math.lgamma(ess + table.rows * unit) + occupied + parts


def count_marginals(table: Table, ess: float, unit: float) -> Marginals:
    """The kernels, unless numpy can count every subset in about the time that loading them takes."""
    numpy_cost = 3e-5 + 1e-8 * len(table.weights)
    small = 1 << len(table.names) <= LOADING_SECONDS / numpy_cost
    if small or not table.rows or max(table.sizes) > 1 << 16:
        return Marginals(len(table.names), partial(log_dirichlet, table, ess, unit), numpy_cost)
    return CountMarginals(table, ess, unit)


class CountMarginals(Marginals):
    def __init__(self, table: Table, ess: float, unit: float = 1.0) -> None:
        records = len(table.weights)
        if records >= MERGE_FROM:
            records = min(records, table.cells(range(len(table.names))))
        super().__init__(len(table.names), self._counted, 1e-6 + 4e-9 * records)
        self.table, self.load = table, None if kernels.cache_info().currsize else kernels
        self._log_ess, self._unit = math.log(ess), unit
        self._constant = math.lgamma(ess) - math.lgamma(ess + table.rows * unit)

    @cached_property
    def _records(self) -> Records:
        table = self.table
        records = table.codes.astype(np.uint16, "C"), table.weights.astype(np.int64), np.array(table.sizes)
        return merged(*records) if len(table.weights) >= MERGE_FROM else records

    def routine(self) -> Routine:
        return self._routine

    @cached_property
    def _routine(self) -> Routine:
        codes, weights, sizes = self._records
        blocks, block_weights, first = bitmaps(*self._records)
        flagged = (sizes - 1) * (first > 0)  # a last level has what the others leave
        first_flag, most = 1 + flagged.cumsum() - flagged, kernels().MOST_TALLIED
        flags = kernels().record_flags(codes, flagged, first_flag, 1 + flagged.sum())
        rounds = math.ceil(weights.sum() / most) if weights.max() <= most else math.inf
        numbers = np.array([self._unit, self._log_ess, self._constant, rounds])
        arrays = (
            *self._records,
            blocks,
            block_weights,
            first,
            np.argsort(sizes, kind="stable"),
            flags,
            numbers,
            first_flag,
        )
        return Routine(kernels().around.address, arrays)

    def with_each(self, subset: int, more: Sequence[int]) -> Floats:
        row = np.zeros(self.count + 1)
        row.put(more, np.nan)
        return self._routine.fill(subset, row).take(more)

    def _counted(self, subset: int) -> float:
        return self._routine.fill(subset, np.zeros(self.count + 1)).item(-1)

    def _around(self, subset: int) -> Floats:
        row = self._routine.fill(subset, np.full(self.count + 1, np.nan))
        self._remember(subset, row.item(-1))
        if subset.bit_count() == 1:
            row[subset.bit_length() - 1] = 0.0
        return row[:-1]

    def _fill(self, values: Floats, largest: int, start: int, stop: int) -> None:
        kernels().subset_range(*self._records, self._unit, self._log_ess, largest, start, stop, values)
        values[start:stop] += self._constant
