"""A table's records in the forms that the kernels count."""

import math

import numpy as np
from numpy.typing import NDArray

from egviz.data.table import Ints
from egviz.searches.essential.compiling import kernels

Codes = NDArray[np.uint16]
Records = tuple[Codes, Ints, Ints]
"""The codes by variable and record, the records' weights, and the variables' numbers of levels."""

MAX_BITMAP_LEVELS = 32
# A block's bitmaps stay in the processor's cache, and fill whole rounds of its vector instructions.
BLOCK_RECORDS, BLOCK_STEP = 20_480, 2048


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
    return np.stack(blocks), np.array(block_weights), first
