"""Compiled counting for BDeu. Importing this module compiles it, or loads it from numba's cache.

There are three ways to count the tables around a set. While it has few cells, each cell is a bitmap of
records, and a count is an AND and a population count. With more, each record adds a vector of its levels to
its cell's tally, which counts for all variables at once. Beyond that each record carries its cell's number,
and only occupied cells are ever stored, so no table is too large.

The kernels share one file because numba's cache notices a change only in a function's own file.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import carray, int64, uint16, uint32, void  # type: ignore[attr-defined]
from numba.core import cgutils as _cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from egviz.runtime.native import Array, inner, kernel, log, pointer, routine

# From here on, four terms of Stirling's series give log Γ to rounding error.
STIRLING_FROM = 16
MOST_LOOKED_UP = 256
VECTOR = 8
"""The words in a vector. A bitmap has a whole number of vectors, and fewer than 2¹⁶ records."""
LANES, MOST_TALLIED = 32, 0xFFFF
"""A word of a record's flags has so many levels, and each has a counter that goes up to this."""
MOST_VECTORS, MOST_ENTRIES = 1 << 15, 1 << 20
"""The largest tallies and tables. They bound the memory, and let a cell's number fit 16 bits."""
POPCOUNT_COST = 1.0 if "+avx512vpopcntdq" in get_host_cpu_features() else 3.3  # type: ignore[no-untyped-call]
"""How much longer bitmaps take here than with an instruction that counts a whole vector's bits."""
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
cgutils: Any = _cgutils  # which has no types


def _ctpop(typing_context: Any, word: Any) -> Any:
    return int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_popcount = cast("Callable[[Any], int]", intrinsic(_ctpop))


def _and_and_count(typing_context: Any, masks: Any, bitmap: Any, vectors: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        vector, length = ir.VectorType(word, VECTOR), arguments[2]

        def llvm(name: str, result: Any, argument: Any) -> Any:
            kind, name = ir.FunctionType(result, [vector]), f"llvm.{name}.v{VECTOR}i64"
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [argument])

        def load(address: Any, index: Any) -> Any:
            return builder.load(builder.gep(builder.inttoptr(address, vector.as_pointer()), [index]), align=8)

        totals, packed = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(4)], vector(None)
        with cgutils.for_range(builder, length) as loop:
            bits = load(arguments[1], loop.index)
            for k, total in enumerate(totals):
                mask = load(arguments[0], builder.add(loop.index, builder.mul(length, word(k))))
                found = llvm("ctpop", vector, builder.and_(bits, mask))
                builder.store(builder.add(builder.load(total), found), total)
        for k, total in enumerate(totals):
            packed = builder.or_(packed, builder.shl(builder.load(total), vector([16 * k] * VECTOR)))
        return llvm("vector.reduce.add", word, packed)

    return int64(int64, int64, int64), code


_count_four = cast("Callable[[int, int, int], int]", intrinsic(_and_and_count))
"""How many bits a bitmap shares with each of four that lie together, in 16 bits each. It takes addresses.

The compiler's own vectors take up to three times as long, in setting out and in summing up.
"""


def _masked_add(typing_context: Any, address: Any, flags: Any, weight: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def repeated(value: Any, times: int) -> Any:
            first = builder.insert_element(ir.VectorType(value.type, times)(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), times)(None))

        vector = ir.VectorType(ir.IntType(16), LANES)
        counters = builder.inttoptr(arguments[0], vector.as_pointer())
        halves = builder.bitcast(repeated(arguments[1], LANES // 2), vector)
        own = builder.and_(halves, vector([1 << lane // 2 for lane in range(LANES)]))
        unset = builder.icmp_unsigned("==", own, vector(None))
        more = builder.select(unset, vector(None), repeated(arguments[2], LANES))
        builder.store(builder.add(builder.load(counters, align=2), more), counters, align=2)

    return void(int64, uint32, uint16), code


_add_where = cast("Callable[[int, int, int], None]", intrinsic(_masked_add))
"""Add a weight to those of the `LANES` counters at an address whose flag is set.

Even counters have the low half of the flags and odd ones the high half, which spares a shuffle.
"""


@inner(fastmath={"contract"}, forceinline=True)
def _stirling(x: float) -> float:
    """log Γ(x) − log √(2π)."""
    inverse = 1 / x
    r = inverse * inverse
    return (x - 0.5) * log(x) - x + inverse * (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680))))


@inner(fastmath={"contract"}, _nrt=False)
def _small_terms(log_prior: float, terms: Array) -> float:
    """Fill in log Γ(n + a) / Γ(a), and last what `_stirling` lacks of it. Give a, which may underflow."""
    a = math.exp(log_prior)
    for n in range(len(terms) - 1):
        terms[n] = log(a + max(n - 1, 1))
    terms[0], terms[1] = 0.0, log_prior
    total = log_prior
    for n in range(2, len(terms) - 1):
        terms[n] = total = total + terms[n]
    terms[-1] = 0.5 * math.log(2 * math.pi) + log_prior - math.lgamma(a + 1)
    return a


@inner(fastmath={"contract"})
def _log_table(counts: Array, unit: float, log_prior: float) -> float:
    """Σ log Γ(n + a) / Γ(a) over the cells. A count of 1 is `unit` rows, as in `counting.log_dirichlet`."""
    total = 0.0
    if unit != 1:
        a = math.exp(log_prior)
        first = log_prior - math.lgamma(a + 1)
        for n in counts:
            total += n * unit * log_prior if n * unit <= 1 else math.lgamma(n * unit + a) + first
        return total
    # Small counts are looked up. Large ones are set aside, so that Stirling's series vectorises over them.
    room = np.empty(STIRLING_FROM + 1 + len(counts))
    small, large, found = room[: STIRLING_FROM + 1], room[STIRLING_FROM + 1 :], 0
    a = _small_terms(log_prior, small)
    for i in range(len(counts)):
        total += small[np.uint64(min(counts[i], STIRLING_FROM))]
        large[np.uint64(found)] = counts[i] + a
        found += counts[i] >= STIRLING_FROM
    for i in range(found):
        large[i] = _stirling(large[i])
    for i in range(found):
        total += large[i]
    return total


@inner(fastmath={"contract"})
def _log_columns(table: Array, sizes: Array, unit: float, log_prior: float) -> Array:
    """`_log_table` of every column but the last, which has the rows' totals.

    Column k shares the prior count of a row among `sizes[k]` levels. Equal sizes should lie together.
    """
    width, totals = len(sizes), np.zeros(len(sizes))
    if unit != 1:
        for k in range(width):
            totals[k] = _log_table(table[:, k].copy(), unit, log_prior - math.log(sizes[k]))
        return totals
    kinds = occupied = heavy = 0
    for k in range(width):
        kinds += not k or sizes[k] != sizes[k - 1]
    for cell in range(len(table)):
        occupied += table[cell, -1] > 0
    limit = min(max(occupied * width // (16 * max(kinds, 1)), STIRLING_FROM), MOST_LOOKED_UP)
    small, starts, priors = np.empty(kinds * (limit + 1)), np.empty(width, np.uint64), np.empty(width)
    start, a = -limit - 1, 0.0
    for k in range(width):
        if not k or sizes[k] != sizes[k - 1]:
            start += limit + 1
            a = _small_terms(log_prior - math.log(sizes[k]), small[start : start + limit + 1])
        starts[k], priors[k] = start, a
    for cell in range(len(table)):
        heavy += table[cell, -1] >= limit
    large, at = np.empty(heavy * width), np.uint64(0)
    for cell in range(len(table)):
        if table[cell, -1]:
            for k in range(width):
                totals[k] += small[starts[k] + np.uint64(min(table[cell, k], limit))]
        if table[cell, -1] >= limit:
            for k in range(width):
                large[at + np.uint64(k)] = table[cell, k] + priors[k] if table[cell, k] >= limit else 0.0
            at += np.uint64(width)
    for i in range(len(large)):
        large[i] = _stirling(max(large[i], 1.0)) * (large[i] > 0)
    for start in range(0, len(large), max(width, 1)):
        for k in range(width):
            totals[k] += large[np.uint64(start + k)]
    return totals


@kernel("u8[::1](i8)")
def aligned_words(count: int) -> Array:
    """Zeros that begin a line of the processor's cache. A vector across two lines is slow to fetch."""
    room = np.zeros(count + VECTOR, np.uint64)
    start = -np.int64(room.ctypes.data) // 8 % VECTOR
    return room[start : start + count]


@inner()
def _count_by_bitmaps(
    bitmaps: Array,
    block_weights: Array,
    first: Array,
    sizes: Array,
    base: Array,
    levels: Array,
    counts: Array,
) -> None:
    """For each cell of `base`, add to `counts` that within each bitmap of `levels`, and last the whole.

    The levels that are 0 are skipped.
    """
    depth, words, cells = len(base), bitmaps.shape[2], len(counts)
    # masks[d]: the records that match the first d digits. Cells are held, and counted four at a time, so
    # that each level's bitmap is fetched a quarter as often.
    masks = aligned_words((depth + 5) * words).reshape(depth + 5, words)
    held, digits, numbers = masks[depth + 1 :], np.zeros(depth, np.int64), np.empty(4, np.int64)
    for block in range(len(bitmaps)):
        for w in range(words):
            masks[0, w] = bitmaps[block, 0, w]
        weight, address = block_weights[block], np.int64(bitmaps[block].ctypes.data)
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
            counts[cell, -1] += whole * weight
            numbers[holding] = cell
            holding += whole > 0
            if holding == 4 or (holding and cell == cells - 1):
                for k in range(len(levels)):
                    if levels[k]:
                        four = _count_four(held.ctypes.data, address + 8 * words * levels[k], words // VECTOR)
                        for i in range(min(holding, 4)):
                            counts[np.uint64(numbers[i]), k] += (four >> 16 * i & 0xFFFF) * weight
                holding = 0
            for stale in range(depth - 1, -1, -1):
                digits[stale] += 1
                if digits[stale] < sizes[base[stale]]:
                    break
                digits[stale] = 0


@kernel("u4[:, ::1](u2[:, ::1], i8[::1], i8[::1], i8)")
def record_flags(codes: Array, flagged: Array, first: Array, lanes: int) -> Array:
    """For each record, flag 0 and those of its levels. Variable v has `flagged[v]` flags from `first[v]`."""
    flags = np.zeros((codes.shape[1], (lanes + LANES - 1) // LANES), np.uint32)
    for start in range(0, len(flags), 1024):
        part = flags[start : start + 1024]
        for r in range(len(part)):
            part[r, 0] = 1
        for v in range(len(codes)):
            column = codes[v, start : start + 1024]
            for r in range(len(part)):
                k = (first[v] + column[r]) * (column[r] < flagged[v])
                part[r, np.uint64(k // LANES)] |= 1 << k % LANES // 2 + k % 2 * (LANES // 2)
    return flags


@inner(_nrt=False)
def _tally(cell_of: Array, weights: Array, flags: Array, address: int, start: int) -> int:
    """Tally records from `start` at an address, until a counter could overflow. Give the next record."""
    words, left = flags.shape[1], MOST_TALLIED
    for r in range(start, len(weights)):
        at = np.uint64(r)
        weight, tally = weights[at], address + np.int64(cell_of[at]) * words * 2 * LANES
        left -= weight
        if left < 0:
            return r
        for w in range(min(words, 4)):  # which unrolls
            _add_where(tally + w * 2 * LANES, flags[at, w], weight)
        for w in range(4, words):
            _add_where(tally + w * 2 * LANES, flags[at, w], weight)
    return len(weights)


@inner()
def _count_by_tallies(
    codes: Array, weights: Array, flags: Array, sizes: Array, base: Array, levels: Array, counts: Array
) -> None:
    """The same as `_count_by_bitmaps`, in one pass over the records. No weight may pass `MOST_TALLIED`."""
    records, words = flags.shape
    cell_of, tallies = (
        np.zeros(records, np.uint16),
        aligned_words(len(counts) * words * VECTOR).view(np.uint16),
    )
    address, r = int(np.int64(tallies.ctypes.data)), int(np.int64(0))
    for v in base:
        size, column = np.uint16(sizes[v]), codes[v]
        for i in range(records):
            cell_of[i] = cell_of[i] * size + column[i]
    while r < records:
        r = _tally(cell_of, weights, flags, address, r)
        for cell in range(len(counts)):
            start = cell * words * LANES
            if tallies[start]:
                for k in range(len(levels)):
                    counts[cell, k] += tallies[np.uint64(start + levels[k])]
                counts[cell, -1] += tallies[start]
                for k in range(words * LANES):
                    tallies[np.uint64(start + k)] = 0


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
def _around_table(
    table: Array,
    widths: Array,
    sizes: Array,
    unit: float,
    base: Array,
    log_prior: float,
    xs: Array,
    row: Array,
) -> None:
    """The cells' part of log f(base ∪ x) for each of `xs`, and of the members' entries that are NaN.

    `table` has a row for each cell of base, whose prior count is exp(log_prior), and a column for each level.
    """
    whole = np.empty(len(table), np.int64)
    for cell in range(len(table)):
        whole[cell] = table[cell, -1]
    totals, k = _log_columns(table, widths, unit, log_prior), 0
    for x in xs:
        row[x] = 0.0
        for _ in range(sizes[x]):
            row[x] += totals[k]
            k += 1
    counts, stride = np.empty(len(table), np.int64), len(table)
    for v in base:
        size, stride = sizes[v], stride // sizes[v]
        if math.isnan(row[v]):
            filled = 0
            for start in range(0, len(table), stride * size):
                for cell in range(start, start + stride):
                    counts[filled] = 0
                    for level in range(size):
                        counts[filled] += whole[cell + level * stride]
                    filled += 1
            row[v] = _log_table(counts[:filled], unit, log_prior + math.log(size))
    row[-1] = _log_table(whole, unit, log_prior)


@inner()
def _last_levels(table: Array, levels: Array) -> None:
    """A variable's last level, whose entry in `levels` is 0, has what its others leave of the whole."""
    for cell in range(len(table)):
        rest = whole = table[cell, -1]
        for k in range(len(levels) if whole else 0):
            if levels[k]:
                rest -= table[cell, k]
            else:
                table[cell, k], rest = rest, whole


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
    """The same as `_around_table`, for a table of any size."""
    records = len(weights)
    cell_of, spare = np.empty(records, np.uint32), np.empty(records, np.uint32)
    slots, counts, totals = new_slots(records), np.empty(2 * records, np.int64), np.empty(records, np.int64)
    cells = _partition(codes, weights, sizes, base, -1, slots, cell_of, totals)
    row[-1] = _log_table(totals[:cells], unit, log_prior)
    for x in xs:
        filled = _count_by_index(cell_of, cells, codes[x], sizes[x], weights, slots, spare, counts)
        row[x] = _log_table(counts[:filled], unit, log_prior - math.log(sizes[x]))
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
                row[base[k]] = _log_table(counts[:filled], unit, log_prior + math.log(own[k]))
    return records * (2 + 2 * len(base) + len(xs)) + cells * (2 * missing * len(base) + 10 * len(xs))


@routine
def around(arrays: int, members_at: int, size: int, row_at: int) -> int:
    """The `Routine` of `CountMarginals`."""
    at = carray(pointer(arrays), (10, 4), np.int64)
    count, records = at[0, 1], at[0, 2]
    codes = carray(pointer(at[0, 0]), (count, records), np.uint16)
    weights, sizes = carray(pointer(at[1, 0]), records, np.int64), carray(pointer(at[2, 0]), count, np.int64)
    bitmaps = carray(pointer(at[3, 0]), (at[3, 1], at[3, 2], at[3, 3]), np.uint64)
    block_weights = carray(pointer(at[4, 0]), at[4, 1], np.int64)
    first, by_width = carray(pointer(at[5, 0]), count, np.int64), carray(pointer(at[6, 0]), count, np.int64)
    flags = carray(pointer(at[7, 0]), (at[7, 1], at[7, 2]), np.uint32)
    numbers = carray(pointer(at[8, 0]), 4, np.float64)
    first_flag = carray(pointer(at[9, 0]), count, np.int64)
    unit, log_prior, constant = numbers[0], numbers[1], numbers[2]
    rounds = numbers[3]  # how often the tallies fill up, or infinity if one record is too heavy for them
    base, row = carray(pointer(members_at), size, np.int64), carray(pointer(row_at), count + 1, np.float64)

    found, cells = np.empty(count + 1), 1.0
    for x in range(count):
        found[x] = row[x]
    for v in base:
        cells *= sizes[v] if first[v] else math.inf
        log_prior -= math.log(sizes[v])
        found[v] = 0.0
    xs, narrow, wanted, width, work = np.empty(count, np.int64), 0, 0, 0, 2000 + 2 * count
    for x in by_width:
        if math.isnan(found[x]):
            xs[wanted] = x
            wanted += 1
            narrow += first[x] > 0
            width += sizes[x] * (first[x] > 0)
    for v in base:
        found[v] = row[v]
    # What each way of counting should cost, in nanoseconds.
    words, entries = len(bitmaps) * bitmaps.shape[2], cells * (width + 8 + 4 * size)
    vectors = (bitmaps.shape[1] + LANES - 1) // LANES  # a bound, as last levels have no flags
    popcounts = cells * (8 + width - narrow) * (len(bitmaps) + words / 22)
    by_bitmaps = popcounts + entries
    by_tallies = records * (1.2 + 0.03 * size + 0.35 * vectors) + rounds * cells * (width / 3 + 2 * vectors)
    by_tallies += entries if cells * vectors <= MOST_VECTORS else math.inf
    by_index = records * (2 + 2 * size + narrow) + 500 * narrow + 2000
    tabled = min(by_bitmaps, by_tallies) < by_index and cells * (width + 1) <= MOST_ENTRIES
    if tabled:
        levels, widths, k = np.empty(width, np.int64), np.empty(width, np.int64), 0
        # Both give the same table. The work, and so a seed's search, does not depend on the processor.
        tallied = by_tallies < POPCOUNT_COST * popcounts + entries
        starts = first_flag if tallied else first
        for x in xs[:narrow]:
            for level in range(sizes[x]):
                levels[k], widths[k] = starts[x] + level, sizes[x]
                k += 1
            levels[k - 1] = 0
        table = np.zeros((int(cells), width + 1), np.int64)
        if tallied:
            _count_by_tallies(codes, weights, flags, sizes, base, levels, table)
        else:
            _count_by_bitmaps(bitmaps, block_weights, first, sizes, base, levels, table)
        _last_levels(table, levels)
        _around_table(table, widths, sizes, unit, base, log_prior, xs[:narrow], found)
        work += int(min(by_bitmaps, by_tallies))
    if narrow < wanted or not tabled:
        work += _around_by_index(
            codes, weights, sizes, unit, base, log_prior, xs[narrow * tabled : wanted], found
        )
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
        out[subset] = _log_table(counts[: cells[d]], unit, log_prior[d])
        fresh = False
