"""Compiled counting for BDeu. Importing this module compiles it, or loads it from numba's cache.

There are two ways to count a marginal table. While it has few cells, each cell is a bitmap of records, and a
count is an AND and a population count. Otherwise each record carries its cell's number, and only occupied
cells are ever stored, so no table is too large.

The kernels share one file because numba's cache notices a change only in a function's own file.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import carray, int64  # type: ignore[attr-defined]
from numba.extending import intrinsic

from egviz.runtime.native import Array, inner, kernel, log, pointer, routine

# From here on, four terms of Stirling's series give log Γ to rounding error.
STIRLING_FROM = 16
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _ctpop(typing_context: Any, word: Any) -> Any:
    return int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_popcount = cast("Callable[[Any], int]", intrinsic(_ctpop))


@inner(fastmath={"contract"})
def _log_tables(counts: Array, unit: float, log_prior: float, totals: Array) -> None:
    """Σ log Γ(n + a) / Γ(a) over the cells, where a = exp(log_prior) may underflow.

    `counts` holds a table for each of `totals`. A count of 1 is `unit` rows, as in `counting.log_dirichlet`.
    """
    a, cells = math.exp(log_prior), len(counts) // len(totals)
    first = log_prior - math.lgamma(a + 1)
    if unit != 1:
        for k in range(len(totals)):
            totals[k] = 0.0
            for n in counts[k * cells : (k + 1) * cells]:
                totals[k] += n * unit * log_prior if n * unit <= 1 else math.lgamma(n * unit + a) + first
        return
    # Small counts are looked up. Large ones are set aside, so that Stirling's series vectorises over them.
    small, large, ends = np.empty(STIRLING_FROM + 1), np.empty(len(counts)), np.empty(len(totals), np.int64)
    small[0], small[1], small[STIRLING_FROM] = 0.0, log_prior, 0.5 * math.log(2 * math.pi) + first
    for n in range(2, STIRLING_FROM):
        small[n] = small[n - 1] + log(a + n - 1)
    found = 0
    for k in range(len(totals)):
        total = 0.0
        for n in counts[k * cells : (k + 1) * cells]:
            total += small[np.uint64(min(n, STIRLING_FROM))]
            large[np.uint64(found)] = n + a
            found += n >= STIRLING_FROM
        totals[k], ends[k] = total, found
    for i in range(found):
        x, inverse = large[i], 1 / large[i]
        r = inverse * inverse
        large[i] = (x - 0.5) * log(x) - x + inverse * (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680)))
    for k in range(len(totals)):
        total = 0.0
        for term in large[ends[k - 1] if k else 0 : ends[k]]:
            total += term
        totals[k] += total


@kernel("UniTuple(i8, 4)(u8[:, ::1], u8[::1])")
def _count_four(masks: Array, bitmap: Array) -> tuple[int, int, int, int]:
    a = b = c = d = 0
    for w in range(len(bitmap)):
        a += _popcount(masks[0, w] & bitmap[w])
        b += _popcount(masks[1, w] & bitmap[w])
        c += _popcount(masks[2, w] & bitmap[w])
        d += _popcount(masks[3, w] & bitmap[w])
    return a, b, c, d


@kernel("i8[:, ::1](u8[:, :, ::1], i8[::1], i8[::1], i8[::1], i8[::1], i8[::1])")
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


@kernel("i8[:, ::1](i8)")
def new_slots(records: int) -> Array:
    """Scratch for `split`. Per slot: 1 + its cell's number, or 0, and its key. Per cell: its slot."""
    capacity = 1024
    while capacity < 2 * records:
        capacity *= 2
    return np.zeros((3, capacity), np.int64)


@kernel("i8(u4[::1], i8, u2[::1], i8, i8[::1], i8[:, ::1], u4[::1], i8[::1])")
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


@kernel("i8(u4[::1], i8, u2[::1], i8, i8[::1], i8[:, ::1], u4[::1], i8[::1])")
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


@kernel("i8(u2[:, ::1], i8[::1], i8[::1], i8[::1], i8, i8[:, ::1], u4[::1], i8[::1])")
def _partition(
    codes: Array,
    weights: Array,
    sizes: Array,
    base: Array,
    omitted: int,
    slots: Array,
    cell_of: Array,
    counts: Array,
) -> int:
    """Fill `cell_of` and `counts` for the occupied cells of `base` without `omitted`, and give how many."""
    cells, counts[0] = 1, 0
    for r in range(len(weights)):
        cell_of[r] = 0
        counts[0] += weights[r]
    for v in base:
        if v != omitted:
            cells = split(cell_of, cells, codes[v], sizes[v], weights, slots, cell_of, counts)
    return cells


@inner()
def _around_by_bitmaps(
    bitmaps: Array,
    block_weights: Array,
    first: Array,
    sizes: Array,
    unit: float,
    base: Array,
    log_prior: float,
    xs: Array,
    row: Array,
) -> int:
    """The cells' part of log f(base ∪ x) for each of `xs`, and of the members' entries that are NaN.

    Level k of variable v is bitmap `first[v] + k`. A cell of base has the prior count exp(log_prior).
    """
    levels, k = np.empty(bitmaps.shape[1], np.int64), 0
    for x in xs:
        for level in range(sizes[x] - 1):  # the last level's count is what remains
            levels[k] = first[x] + level
            k += 1
    table = _count_by_bitmaps(bitmaps, block_weights, first, sizes, base, levels[:k])
    full, occupied = np.empty(len(table), np.int64), 0
    for cell in range(len(table)):
        full[occupied] = cell
        occupied += table[cell, -1] > 0
    counts = np.empty(len(table) + occupied * (k + len(xs)), np.int64)
    totals, start, filled, column = np.empty(len(xs)), 0, 0, 0
    for i in range(len(xs)):
        size = sizes[xs[i]]
        for cell in full[:occupied]:
            rest = table[cell, -1]
            for level in range(size - 1):
                counts[filled + level] = table[cell, column + level]
                rest -= table[cell, column + level]
            filled += size
            counts[filled - 1] = rest
        column += size - 1
        if i + 1 == len(xs) or sizes[xs[i + 1]] != size:  # tables of one size share their prior
            _log_tables(counts[:filled], unit, log_prior - math.log(size), totals[start : i + 1])
            start, filled = i + 1, 0
    for i in range(len(xs)):
        row[xs[i]] = totals[i]
    stride = len(table)
    for v in base:
        size, stride = sizes[v], stride // sizes[v]
        if math.isnan(row[v]):
            for cell in range(len(table) // size):
                start, counts[cell] = cell // stride * stride * size + cell % stride, 0
                for level in range(size):
                    counts[cell] += table[start + level * stride, -1]
            _log_tables(counts[: len(table) // size], unit, log_prior + math.log(size), row[v : v + 1])
    for cell in range(len(table)):
        counts[cell] = table[cell, -1]
    _log_tables(counts[: len(table)], unit, log_prior, row[-1:])
    words = len(bitmaps) * bitmaps.shape[2]
    return int(20 * len(xs) + 200 * len(base) + (8 * len(table) + occupied * k) * (4 + words // 17))


@inner()
def _around_by_index(
    codes: Array,
    weights: Array,
    sizes: Array,
    unit: float,
    base: Array,
    log_prior: float,
    xs: Array,
    row: Array,
) -> int:
    """The same as `_around_by_bitmaps`, for a table of any size."""
    records = len(weights)
    cell_of, spare = np.empty(records, np.uint32), np.empty(records, np.uint32)
    slots, counts, totals = new_slots(records), np.empty(2 * records, np.int64), np.empty(records, np.int64)
    cells = _partition(codes, weights, sizes, base, -1, slots, cell_of, totals)
    _log_tables(totals[:cells], unit, log_prior, row[-1:])
    for x in xs:
        filled = _count_by_index(cell_of, cells, codes[x], sizes[x], weights, slots, spare, counts)
        _log_tables(counts[:filled], unit, log_prior - math.log(sizes[x]), row[x : x + 1])
    # A table without one member is a margin of this one, whose cells are fewer than the records.
    places, own, missing = np.empty(len(base), np.int64), np.empty(len(base), np.int64), 0
    for k in range(len(base)):
        places[k], own[k] = k, sizes[base[k]]
        missing += math.isnan(row[base[k]])
    if missing:
        table = np.empty((len(base), cells), np.uint16)
        for r in range(records):
            spare[cell_of[r]] = r
        for k in range(len(base)):
            for cell in range(cells):
                table[k, cell] = codes[base[k], spare[cell]]
        for k in range(len(base)):
            if math.isnan(row[base[k]]):
                filled = _partition(table, totals[:cells], own, places, k, slots, spare[:cells], counts)
                _log_tables(counts[:filled], unit, log_prior + math.log(own[k]), row[base[k] : base[k] + 1])
    return records * (2 + 2 * len(base) + len(xs)) + cells * (2 * missing * len(base) + 10 * len(xs))


@routine
def around(arrays: int, members_at: int, size: int, row_at: int) -> int:
    """The `Routine` of `CountMarginals`."""
    at = carray(pointer(arrays), (8, 4), np.int64)
    count, records = at[0, 1], at[0, 2]
    codes = carray(pointer(at[0, 0]), (count, records), np.uint16)
    weights, sizes = carray(pointer(at[1, 0]), records, np.int64), carray(pointer(at[2, 0]), count, np.int64)
    bitmaps = carray(pointer(at[3, 0]), (at[3, 1], at[3, 2], at[3, 3]), np.uint64)
    block_weights = carray(pointer(at[4, 0]), at[4, 1], np.int64)
    first, by_width = carray(pointer(at[5, 0]), count, np.int64), carray(pointer(at[6, 0]), count, np.int64)
    numbers = carray(pointer(at[7, 0]), 4, np.float64)
    unit, log_prior, constant, most_cells = numbers[0], numbers[1], numbers[2], numbers[3]
    base, row = carray(pointer(members_at), size, np.int64), carray(pointer(row_at), count + 1, np.float64)

    found, cells = np.empty(count + 1), 1.0
    for x in range(count):
        found[x] = row[x]
    for v in base:
        cells *= sizes[v] if first[v] else math.inf
        log_prior -= math.log(sizes[v])
        found[v] = 0.0
    xs, narrow, wanted, work = np.empty(count, np.int64), 0, 0, 700 + 2 * count
    for x in by_width:
        if math.isnan(found[x]):
            xs[wanted] = x
            wanted += 1
            narrow += first[x] > 0 and cells * max(sizes[x] - 1, 1) <= most_cells
    for v in base:
        found[v] = row[v]
    if cells <= most_cells:
        work += _around_by_bitmaps(
            bitmaps, block_weights, first, sizes, unit, base, log_prior, xs[:narrow], found
        )
    if narrow < wanted or cells > most_cells:
        work += _around_by_index(codes, weights, sizes, unit, base, log_prior, xs[narrow:wanted], found)
    for x in range(count + 1):
        if x == count or math.isnan(row[x]):
            row[x] = found[x] + constant
    return int(work)


@kernel("void(u2[:, ::1], i8[::1], i8[::1], f8, f8, i8, i8, i8, f8[::1])")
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
    log_prior = np.full(n + 1, log_ess)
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
        _log_tables(counts[: cells[d]], unit, log_prior[d], out[subset : subset + 1])
        fresh = False
