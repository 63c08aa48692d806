"""The compiled form of `Products.log_marginals_around`. Importing this module compiles or loads it.

With M = LLᵀ on a set's columns, `solved` holds L⁻¹ times their rows of M, and then L⁻¹ itself. Row i
depends only on the first i + 1 columns, so a set that begins like the one before reuses those rows.
"""

import math

import numpy as np
from numba import carray  # type: ignore[attr-defined]

from egviz.runtime.native import Array, inner, log, pointer, routine

_TINY = 1e-300


@inner(fastmath={"reassoc", "contract"})
def _entry(scale: Array, wide: bool, a: int, b: int) -> float:
    """M[a, b], where `scale` is that of `Products` or of `WideProducts`."""
    if not wide:
        return float(scale[a, b])
    total = 1.0 if a == b else 0.0
    for r in range(scale.shape[1]):
        total += scale[a, r] * scale[b, r]
    return total


@inner(fastmath={"contract"})
def _eliminate(scale: Array, wide: bool, solved: Array, i: int, column: int) -> None:
    """Fill row i, for one more column."""
    row, count = solved[i], len(scale)
    for x in range(count):
        row[x] = _entry(scale, wide, column, x)
    for x in range(count, len(row)):
        row[x] = x == count + i
    for j in range(i):
        factor, earlier = solved[j, column], solved[j]
        for x in range(count + i):
            row[x] -= factor * earlier[x]
    # M is the identity plus a square, so only rounding can take a pivot below 1.
    factor = 1 / math.sqrt(max(row[column], 1.0))
    for x in range(count + i + 1):
        row[x] *= factor


@inner()
def _log_block(scale: Array, wide: bool, solved: Array, start: int, width: int) -> float:
    """The log determinant of a variable's Schur complement or, past M's columns, its block of the inverse."""
    root, total, outside = np.empty((width, width)), 0.0, start < len(scale)
    for a in range(width):
        for b in range(a + 1):
            rest = 0.0
            for i in range(len(solved)):
                rest += solved[i, start + a] * solved[i, start + b]
            if outside:
                rest = _entry(scale, wide, start + a, start + b) - rest
            for j in range(b):
                rest -= root[a, j] * root[b, j]
            root[a, b] = rest / root[b, b] if b < a else math.sqrt(max(rest, 1.0 if outside else _TINY))
        total += 2 * math.log(root[a, a])
    return total


@routine
def around(arrays: int, members_at: int, size: int, row_at: int) -> int:
    """The `Routine` of `ProductMarginals`."""
    at = carray(pointer(arrays), (6, 4), np.int64)
    columns, count, room = at[0, 1], at[1, 2], at[4, 1]
    scale = carray(pointer(at[0, 0]), (columns, at[0, 2]), np.float64)
    layout = carray(pointer(at[1, 0]), (2, count), np.int64)
    terms = carray(pointer(at[2, 0]), (3, columns + 1), np.float64)
    wide = carray(pointer(at[3, 0]), 1, np.bool_)[0]
    solved = carray(pointer(at[4, 0]), (room, columns + room), np.float64)
    known = carray(pointer(at[5, 0]), room + 1, np.int64)  # the column of each row, and then -1
    members, row = carray(pointer(members_at), size, np.int64), carray(pointer(row_at), count + 1, np.float64)
    widths, starts, diagonal, size_terms, powers = layout[0], layout[1], terms[0], terms[1], terms[2]

    held = steps = 0
    for v in members:
        held += widths[v]
    if held > room:
        solved, known = np.empty((held, columns + held)), np.empty(held + 1, np.int64)
        known[0] = -1
    factors, log_det, i = np.empty(columns + held), 0.0, 0
    for x in range(columns + held):
        factors[x] = diagonal[x] if x < columns else 0.0
    for v in members:
        for column in range(starts[v], starts[v] + widths[v]):
            if known[i] != column:
                _eliminate(scale, wide, solved, i, column)
                known[i], known[i + 1] = column, -1
                steps += i + 2 + wide * at[0, 2]
            new = solved[i]
            for x in range(len(factors)):
                factors[x] -= new[x] * new[x]
            log_det -= 2 * log(new[columns + i])
            i += 1
    for x in range(len(factors)):
        factors[x] = log(max(abs(factors[x]), _TINY))
    i = columns
    for k in range(count + size):  # every variable added, and then each member removed
        x = k if k < count else members[k - count]
        start, width = starts[x] if k < count else i, widths[x]
        after = min(held + width, columns) if k < count else held - width
        block = factors[start] if width == 1 else _log_block(scale, wide, solved[:held], start, width)
        row[x] = size_terms[after] - powers[after] * (log_det + block)
        i += width * (k >= count)
    row[count] = size_terms[held] - powers[held] * log_det
    blocks = (40 + 2 * held) * (columns - count) * (columns // count) if columns > count else 0
    return int(300 + 5 * columns + (steps + held) * (8 + columns // 10) + blocks)
