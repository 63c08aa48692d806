"""Cutting a measurement into intervals, for the scores that count."""

import math
from itertools import pairwise

import numpy as np

from egviz.data.table import Codes, Floats, Ints
from egviz.errors import EgvizError
from egviz.formats.tables.choices import Binning
from egviz.formats.tables.sheet import number_text


def bin_values(values: Floats, weights: Ints, binning: Binning) -> tuple[tuple[str, ...], Codes, list[float]]:
    """The names of the bins, each value's bin (-1 where it is missing), and the cuts between the bins.

    >>> bin_values(np.array([1.0, 2.5, 4.0, 8.0]), np.ones(4, int), Binning(count=2))
    (('≤ 3', '> 3'), array([0, 0, 1, 1], dtype=int8), [3.0])
    """
    absent = np.isnan(values)
    used = ~absent & (weights > 0)
    cuts = _cuts(values[used], weights[used], binning)
    codes = np.zeros(len(values), np.int8)
    for cut in cuts:
        codes += values > cut
    codes[absent] = -1
    if not cuts:
        return ("all",), codes, cuts
    texts = [number_text(cut) for cut in cuts]
    return (f"≤ {texts[0]}", *(f"({a}, {b}]" for a, b in pairwise(texts)), f"> {texts[-1]}"), codes, cuts


def _cuts(values: Floats, weights: Ints, binning: Binning) -> list[float]:
    if binning.method == "cuts":
        if not binning.cuts:
            raise EgvizError("Binning at your own cuts needs at least one cut.")
        return sorted(set(binning.cuts))
    if not len(values) or (low := float(values.min())) == (high := float(values.max())):
        return []
    shares = np.arange(1, binning.count) / binning.count
    if binning.method == "width":
        return sorted({float(f"{cut:.12g}") for cut in low * (1 - shares) + high * shares})
    if weights.max() == 1:
        seen, counts = np.unique(values, return_counts=True)
    else:
        seen, index = np.unique(values, return_inverse=True)
        counts = np.bincount(index, weights).astype(np.int64)
    gaps = range(len(seen) - 1) if len(seen) <= binning.count else _nearest_gaps(counts, shares)
    return [_round_between(float(seen[gap]), float(seen[gap + 1])) for gap in gaps]


def _nearest_gaps(counts: Ints, shares: Floats) -> list[int]:
    """The gaps between distinct values nearest to each share of the rows. Ties then share a bin."""
    below, targets = counts.cumsum()[:-1], shares * counts.sum()
    right = np.searchsorted(below, targets).clip(max=len(below) - 1)
    left = (right - 1).clip(min=0)
    return sorted(set(np.where(targets - below[left] <= below[right] - targets, left, right).tolist()))


def _round_between(low: float, high: float) -> float:
    """A cut with few digits, from `low` up to but not including `high`, so that a bin's name is exact."""
    middle = low / 2 + high / 2
    digits = -math.floor(math.log10(min(high - low, 1e300))) - 1
    cuts = (round(middle, places) for places in range(digits, digits + 3))
    return next((cut for cut in cuts if low <= cut < high), low)
