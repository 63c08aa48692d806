"""Subset marginals in bulk, as a search needs them, and discounts on the evidence for single pairs."""

import ctypes
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from egviz.bits import listed, mask_of, members
from egviz.cache import BoundedCache
from egviz.data.table import Floats

MAX_CACHED_SUBSETS = 500_000
CACHE_BYTES = 100_000_000
"""The most that each cache of vectors holds before it is emptied."""

# Marginals are rounded to multiples of this, far below their accuracy. Sums of them are then exact, so that
# equal scores stay equal whatever the route to them and whatever the order of the columns.
_GRID = 2.0**-32


_FOUR_INTEGERS = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)


class Routine:
    """`Marginals.around` as machine code at an `address`, which a compiled search can call.

    It takes four integers: `arrays`, the address of a table with the address and shape of each array that it
    reads; the address and number of the set's members; and the address of the row. It fills the entries that
    are NaN, and a last one for the set itself. It may fill the rest too. It returns its work, in rough
    nanoseconds, or −1 after an `error`.
    """

    def __init__(self, address: int, arrays: Sequence[NDArray[Any]] = ()) -> None:
        self._held = [np.ascontiguousarray(each) for each in arrays]
        self._table = np.array([(a.ctypes.data, *a.shape, 0, 0)[:4] for a in self._held], np.int64)
        self.address, self.arrays = address, self._table.ctypes.data
        self.error: BaseException | None = None
        self._function = _FOUR_INTEGERS(address)

    def fill(self, subset: int, row: Floats) -> Floats:
        inside = array("q", listed(subset))
        self._function(
            self.arrays, *inside.buffer_info(), ctypes.addressof(ctypes.c_char.from_buffer(row.data))
        )
        return row


class _Interpreted(Routine):
    """It calls back into Python, so that a score needs no more than its `compute`."""

    def __init__(self, marginals: "Marginals") -> None:
        def around(arrays: int, members_at: int, size: int, row_at: int) -> int:
            try:
                subset = mask_of((ctypes.c_int64 * size).from_address(members_at))
                row = np.asarray((ctypes.c_double * (marginals.count + 1)).from_address(row_at))
                wanted = np.flatnonzero(np.isnan(row[:-1])).tolist()
                row[wanted] = [marginals.single(subset ^ 1 << x) for x in wanted]
                row[-1] = marginals.single(subset)
            except BaseException as error:  # which cannot pass through compiled code
                self.error = error
                return -1
            return round(1e9 * marginals.subset_cost * (len(wanted) + 1))

        self._callback = _FOUR_INTEGERS(around)
        super().__init__(ctypes.cast(self._callback, ctypes.c_void_p).value or 0)


class Marginals:
    """log f(A) for one bit set, for all the sets one variable away from it, or for every set."""

    load: Callable[[], object] | None = None
    """What must be compiled or loaded first, if anything."""
    cheap_rows = False
    """Whether all the sets around one cost little more than a few of them."""

    def __init__(self, count: int, log_marginal: Callable[[int], float], subset_cost: float = 1e-4) -> None:
        self.count, self._single = count, log_marginal
        self.capacity = CACHE_BYTES // (8 * self.count + 500)
        """How many vectors with an entry per variable a cache may hold."""
        self.subset_cost = subset_cost
        """A rough number of seconds per subset, for pacing work without reading the clock."""
        self._singles = BoundedCache[int, float](MAX_CACHED_SUBSETS)
        self._rows = BoundedCache[int, Floats](self.capacity)

    def single(self, subset: int) -> float:
        value = self._singles.get(subset)
        return self._remember(subset, subset and self._single(subset)) if value is None else value

    def around(self, subset: int) -> Floats:
        """Entry x is log f of `subset` with x added or, if x is a member, removed."""
        row = self._rows.get(subset)
        if row is None:
            row = self._rows[subset] = np.rint(self._around(subset) * (1 / _GRID)) * _GRID
        return row

    def with_each(self, subset: int, more: Sequence[int]) -> Floats:
        """The entries of `around` for some variables outside the set, without the cost of keeping a row."""
        if self.cheap_rows:
            return self._around(subset).take(more)
        return np.array([self.single(subset | 1 << x) for x in more])

    def routine(self) -> Routine:
        """`around` for compiled code, before any `Discounts`. The first call may wait for the compiler."""
        return _Interpreted(self)

    def fill(self, values: Floats, largest: int) -> Iterator[int]:
        """Set `values[A]` for the sets of at most `largest` members, yielding now and then how far it is."""
        step = max(int(0.1 / self.subset_cost), 1)
        for start in range(1, len(values), step):
            stop = min(start + step, len(values))
            self._fill(values, largest, start, stop)
            values[start:stop] = np.rint(values[start:stop] * (1 / _GRID)) * _GRID
            yield stop

    def _remember(self, subset: int, value: float) -> float:
        if subset not in self._singles:
            self._singles[subset] = round(value / _GRID) * _GRID if subset else 0.0
        return self._singles[subset]

    def _around(self, subset: int) -> Floats:
        return np.array([self.single(subset ^ 1 << x) for x in range(self.count)])

    def _fill(self, values: Floats, largest: int, start: int, stop: int) -> None:
        for subset in range(start, stop):
            if subset.bit_count() <= largest:
                values[subset] = self._single(subset)


class Discounts:
    """What is taken from log f(A) for each pair in A: here, the entries of a symmetric `matrix`.

    In a graph's product of marginals each edge's discount then stands once, and no other pair's does. So
    equivalent DAGs still score alike, and a discount changes only the tests of its own pair.
    """

    def __init__(self, matrix: Floats) -> None:
        self._matrix = matrix

    def row(self, v: int) -> Floats:
        """The discount of v with each variable."""
        row: Floats = self._matrix[v]
        return row

    def within(self, subset: int) -> float:
        inside = listed(subset)
        return sum(self.row(v).item(u) for k, v in enumerate(inside[:-1]) for u in inside[k + 1 :])

    def of_edges(self, nb: Sequence[int], within: int) -> float:
        """The total over the edges of an undirected graph that lie inside a set."""
        return sum(self.row(v).item(u) for v in listed(within) for u in listed(nb[v] & within) if u > v)


class Discounted(Marginals):
    def __init__(self, plain: Marginals, discounts: Discounts) -> None:
        super().__init__(plain.count, self._less_discounts, plain.subset_cost)
        self._plain, self._discounts, self.load = plain, discounts, plain.load
        self.cheap_rows = plain.cheap_rows

    def routine(self) -> Routine:
        return self._plain.routine()

    def _less_discounts(self, subset: int) -> float:
        return self._plain.single(subset) - self._discounts.within(subset)

    def with_each(self, subset: int, more: Sequence[int]) -> Floats:
        return self._plain.with_each(subset, more) - self._discounts_around(subset).take(more)

    def _around(self, subset: int) -> Floats:
        return self._plain._around(subset) - self._discounts_around(subset)

    def _discounts_around(self, subset: int) -> Floats:
        inside, pairs = list(members(subset)), np.zeros(self.count)
        for v in inside:
            pairs += self._discounts.row(v)
        pairs[inside] *= -1
        found: Floats = pairs - pairs[inside].sum() / 2
        return found

    def _fill(self, values: Floats, largest: int, start: int, stop: int) -> None:
        self._plain._fill(values, largest, start, stop)
        held = (np.arange(start, stop)[:, None] >> np.arange(self.count) & 1).astype(np.float64)
        matrix = np.array([self._discounts.row(v) for v in range(self.count)])
        values[start:stop] -= ((held @ matrix) * held).sum(axis=1) / 2
