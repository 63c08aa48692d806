"""Compiled counting for BDeu. Importing this module compiles it, or loads it from numba's cache.

There are two ways to count a marginal table. While it has few cells, each cell is a bitmap of records, and a
count is an AND and a population count. Otherwise each record carries its cell's number, and only occupied
cells are ever stored, so no table is too large.

The kernels share one file because numba's cache notices a change only in a function's own file.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import int64, njit
from numba.extending import intrinsic
from numpy.typing import NDArray

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])

# From here on, four terms of Stirling's series give log Γ to rounding error.
STIRLING_FROM = 16
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _kernel(signature: str) -> Callable[[F], F]:
    return cast("Callable[[F], F]", njit(signature, cache=True, nogil=True, error_model="numpy"))


def _ctpop(typing_context: Any, word: Any) -> Any:
    return int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_popcount = cast("Callable[[Any], int]", intrinsic(_ctpop))


@_kernel("f8(i8[::1], f8, f8, f8[::1])")
def _log_cells(counts: Array, unit: float, log_prior: float, rising: Array) -> float:
    """Σ log Γ(n + a) / Γ(a) over the cells, where a = exp(log_prior) may underflow. `rising` is scratch.

    A count of 1 is `unit` rows, as in `counting.log_dirichlet`.
    """
    a = math.exp(log_prior)
    if unit != 1:
        total, first = 0.0, log_prior - math.lgamma(a + 1)
        for n in counts:
            total += n * unit * log_prior if n * unit <= 1 else math.lgamma(n * unit + a) + first
        return total
    # Small counts are common, and their factors (a + 1) … (a + n − 1) can share one logarithm.
    rising[0] = rising[1] = 1.0
    for n in range(2, STIRLING_FROM):
        rising[n] = rising[n - 1] * (a + n - 1)
    total, product, occupied, large = 0.0, 1.0, 0, 0
    for n in counts:
        occupied += n > 0
        if n < STIRLING_FROM:
            product *= rising[n]
            if product > 1e200:
                total += math.log(product)
                product = 1.0
        else:
            x = n + a
            r = 1 / (x * x)
            total += (
                (x - 0.5) * math.log(x) - x + x * r * (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680)))
            )
            large += 1
    stirling = 0.5 * math.log(2 * math.pi) - math.lgamma(a + 1)
    return total + math.log(product) + large * stirling + occupied * log_prior


@_kernel("UniTuple(i8, 4)(u8[:, ::1], u8[::1])")
def _count_four(masks: Array, bitmap: Array) -> tuple[int, int, int, int]:
    a = b = c = d = 0
    for w in range(len(bitmap)):
        a += _popcount(masks[0, w] & bitmap[w])
        b += _popcount(masks[1, w] & bitmap[w])
        c += _popcount(masks[2, w] & bitmap[w])
        d += _popcount(masks[3, w] & bitmap[w])
    return a, b, c, d


@_kernel("i8[:, ::1](u8[:, :, ::1], i8[::1], i8[::1], i8[::1], i8[::1], i8[::1])")
def _count_by_bitmaps(
    bitmaps: Array, block_weights: Array, first: Array, sizes: Array, base: Array, levels: Array
) -> Array:
    """For each cell of `base`: its count within each bitmap of `levels`, and last its whole count."""
    depth, words, cells = len(base), bitmaps.shape[2], 1
    for v in base:
        cells *= sizes[v]
    counts = np.zeros((cells, len(levels) + 1), np.int64)
    masks = np.empty((depth + 1, words), np.uint64)  # masks[d]: the records that match the first d digits
    digits = np.zeros(depth, np.int64)
    # Cells are counted four at a time, so that each level's bitmap is fetched a quarter as often.
    held, numbers = np.zeros((4, words), np.uint64), np.empty(4, np.int64)
    for block in range(len(bitmaps)):
        for w in range(words):
            masks[0, w] = bitmaps[block, 0, w]
        stale = holding = 0
        for cell in range(cells):
            for d in range(stale, depth):
                level = first[base[d]] + digits[d]
                for w in range(words):
                    masks[d + 1, w] = masks[d, w] & bitmaps[block, level, w]
            whole = 0
            for w in range(words):
                held[holding, w] = masks[depth, w]
                whole += _popcount(masks[depth, w])
            counts[cell, -1] += whole * block_weights[block]
            numbers[holding] = cell
            holding += whole > 0
            if holding == 4 or (holding and cell == cells - 1):
                for k in range(len(levels)):
                    four = _count_four(held, bitmaps[block, levels[k]])
                    for i in range(holding):
                        counts[numbers[i], k] += four[i] * block_weights[block]
                holding = 0
            for stale in range(depth - 1, -1, -1):
                digits[stale] += 1
                if digits[stale] < sizes[base[stale]]:
                    break
                digits[stale] = 0
    return counts


@_kernel("i8[:, ::1](i8)")
def new_slots(records: int) -> Array:
    """Scratch for `split`. Per slot: 1 + its cell's number, or 0, and its key. Per cell: its slot."""
    capacity = 1024
    while capacity < 2 * records:
        capacity *= 2
    return np.zeros((3, capacity), np.int64)


@_kernel("i8(u4[::1], i8, u2[::1], i8, i8[::1], i8[:, ::1], u4[::1], i8[::1])")
def split(
    cell: Array,
    cells: int,
    column: Array,
    size: int,
    weights: Array,
    slots: Array,
    finer: Array,
    counts: Array,
) -> int:
    """Split cells by one more variable. Fill `finer` and `counts`, and return how many are occupied."""
    numbers, keys, used = slots[0], slots[1], slots[2]
    found, last = 0, len(numbers) - 1
    hashed = cells * size > len(numbers)
    for r in range(len(cell)):
        slot = key = np.int64(cell[r]) * size + np.int64(column[r])
        if hashed:
            slot = np.int64(np.uint64(key) * _GOLDEN >> np.uint64(32)) & last
            while numbers[slot] and keys[slot] != key:
                slot = (slot + 1) & last
            keys[slot] = key
        if not numbers[slot]:
            used[found], counts[found] = slot, 0
            found += 1
            numbers[slot] = found
        finer[r] = numbers[slot] - 1
        counts[numbers[slot] - 1] += weights[r]
    for k in range(found):
        numbers[used[k]] = 0
    return found


@_kernel("i8(u4[::1], i8, u2[::1], i8, i8[::1], i8[:, ::1], u4[::1], i8[::1])")
def _count_by_index(
    cell: Array,
    cells: int,
    column: Array,
    size: int,
    weights: Array,
    slots: Array,
    finer: Array,
    counts: Array,
) -> int:
    """`split` when only `counts` is wanted, which may then include zeros."""
    if cells * size > len(counts):
        return split(cell, cells, column, size, weights, slots, finer, counts)
    counts[: cells * size] = 0
    for r in range(len(cell)):
        counts[np.uint64(cell[r]) * np.uint64(size) + np.uint64(column[r])] += weights[r]
    return cells * size


@_kernel("f8(u8[:, :, ::1], i8[::1], i8[::1], i8[::1], f8, i8[::1], f8, i8[::1], f8[::1])")
def extend_by_bitmaps(
    bitmaps: Array,
    block_weights: Array,
    first: Array,
    sizes: Array,
    unit: float,
    base: Array,
    log_prior: float,
    xs: Array,
    out: Array,
) -> float:
    """The cells' part of log f(base), with that of log f(base ∪ x) put in `out[x]` for each x of `xs`.

    Level k of variable v is bitmap `first[v] + k`. A cell of base has the prior count exp(log_prior).
    """
    levels, k, widest = np.empty(bitmaps.shape[1], np.int64), 0, 1
    for x in xs:
        widest = max(widest, sizes[x])
        for level in range(sizes[x] - 1):  # the last level's count is what remains
            levels[k] = first[x] + level
            k += 1
    table = _count_by_bitmaps(bitmaps, block_weights, first, sizes, base, levels[:k])
    counts, rising, column = np.empty(len(table) * widest, np.int64), np.empty(STIRLING_FROM), 0
    for x in xs:
        filled = 0
        for cell in range(len(table)):
            rest = table[cell, -1]
            if rest:
                for level in range(sizes[x] - 1):
                    counts[filled + level] = table[cell, column + level]
                    rest -= table[cell, column + level]
                filled += sizes[x]
                counts[filled - 1] = rest
        column += sizes[x] - 1
        out[x] = _log_cells(counts[:filled], unit, log_prior - math.log(sizes[x]), rising)
    for cell in range(len(table)):
        counts[cell] = table[cell, -1]
    return _log_cells(counts[: len(table)], unit, log_prior, rising)


@_kernel("f8(u2[:, ::1], i8[::1], i8[::1], f8, i8[::1], f8, i8[::1], f8[::1])")
def extend_by_index(
    codes: Array,
    weights: Array,
    sizes: Array,
    unit: float,
    base: Array,
    log_prior: float,
    xs: Array,
    out: Array,
) -> float:
    """The same as `extend_by_bitmaps`, for a table of any size."""
    records, rising = len(weights), np.empty(STIRLING_FROM)
    cell_of, spare = np.zeros(records, np.uint32), np.empty(records, np.uint32)
    slots, counts, cells = new_slots(records), np.empty(2 * records, np.int64), 1
    counts[0] = weights.sum()
    for v in base:
        cells = split(cell_of, cells, codes[v], sizes[v], weights, slots, cell_of, counts)
    own = _log_cells(counts[:cells], unit, log_prior, rising)
    for x in xs:
        filled = _count_by_index(cell_of, cells, codes[x], sizes[x], weights, slots, spare, counts)
        out[x] = _log_cells(counts[:filled], unit, log_prior - math.log(sizes[x]), rising)
    return own


@_kernel("void(u2[:, ::1], i8[::1], i8[::1], f8, f8, i8, i8, i8, f8[::1])")
def subset_range(
    codes: Array,
    weights: Array,
    sizes: Array,
    unit: float,
    log_ess: float,
    largest: int,
    start: int,
    stop: int,
    out: Array,
) -> None:
    """The cells' part of log f(A) for the bit sets start ≤ A < stop that have at most `largest` members.

    In numerical order, A without its lowest member is the last set of that size to have come up. So one
    split of a remembered partition counts each set.
    """
    n, records = len(sizes), len(weights)
    cell_of, cells = np.zeros((n + 1, records), np.uint32), np.ones(n + 1, np.int64)
    log_prior, rising = np.full(n + 1, log_ess), np.empty(STIRLING_FROM)
    slots, counts = new_slots(records), np.empty(2 * records, np.int64)
    fresh = True
    for subset in range(max(start, 1), stop):
        if _popcount(subset) > largest:
            continue
        d = 0
        for v in range(n - 1, -1, -1):
            if subset >> v & 1:
                if fresh or subset & -subset == 1 << v:
                    step = (cell_of[d], cells[d], codes[v], sizes[v], weights, slots, cell_of[d + 1], counts)
                    # No later set extends one that holds variable 0.
                    cells[d + 1] = split(*step) if v else _count_by_index(*step)
                    log_prior[d + 1] = log_prior[d] - math.log(sizes[v])
                d += 1
        out[subset] = _log_cells(counts[: cells[d]], unit, log_prior[d], rising)
        fresh = False
