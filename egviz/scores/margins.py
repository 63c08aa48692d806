"""The distribution of G² under independence, given the margins of every stratum.

Each cell's count is then hypergeometric, which gives the exact mean. For the variance, a cell's deviance is
expanded in the orthonormal (Hahn) polynomials of its count. Polynomials of different degrees are
uncorrelated, whatever their cells, and those of one degree have a correlation that is a row's factor times
a column's. So the variance takes a pass over the cells, and not over their pairs.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy.special import chdtrc, gammaln, rel_entr, softmax, xlogy

from egviz.data.table import Floats, Ints

# What lies beyond this degree is about a thousandth of the variance, and is taken as uncorrelated.
_DEGREES = 4
_MOST_POINTS, _POINTS_AT_ONCE, _MOST_TABLES = 48, 16_000, 50_000
# Pairs of a row total with a column total that are worked out: so many, and some more for each total.
_MOST_PAIRS, _PAIRS_EACH = 300_000, 20
# numpy's hypergeometric sampler stops here.
_LARGEST_URN = 10**9
# log k! − k log k + k, which Stirling's series gives as well from here on.
_FEW = np.arange(1000.0)
_STIRLING = gammaln(_FEW + 1) - xlogy(_FEW, _FEW) + _FEW


class Side(NamedTuple):
    """The row totals, or the column totals, of all strata in order. Each stands for `times` equal ones."""

    stratum: Ints
    total: Floats
    times: Floats

    def summed(self, values: Floats) -> Floats:
        """A sum for each stratum."""
        return np.bincount(self.stratum, self.times * values).astype(np.float64)


class Moments(NamedTuple):
    """The mean, the variance and the third cumulant of G². Only the last is rough."""

    mean: float
    variance: float
    third: float

    @classmethod
    def of_chi_square(cls, df: int) -> Self:
        return cls(df, 2 * df, 8 * df)

    @property
    def skewness(self) -> float:
        return self.third / math.sqrt(self.variance) ** 3

    def tail(self, statistic: float) -> float:
        """By the shifted and scaled χ² that has these moments."""
        scale = self.third / (4 * self.variance)
        df = self.variance / (2 * scale**2)
        return float(chdtrc(df, max((statistic - self.mean) / scale + df, 0.0)))


class Margins:
    """The totals of strata that have at least two rows and two columns, none of them empty."""

    def __init__(self, rows: Side, columns: Side) -> None:
        self.rows, self.columns, self.totals = rows, columns, rows.summed(rows.total)
        self._heights, self._widths = np.bincount(rows.stratum), np.bincount(columns.stratum)
        self._free = (self._heights - 1) * (self._widths - 1)
        self.df = int(self._free.sum())

    @property
    def least_expected(self) -> float:
        r, c = (
            np.minimum.reduceat(side.total, sizes.cumsum() - sizes)
            for side, sizes in ((self.rows, self._heights), (self.columns, self._widths))
        )
        return float((r * c / self.totals).min())

    @property
    def excess(self) -> float:
        """Williams's first-order term for how far the mean lies above `df`."""
        r, c = (self.totals * side.summed(1 / side.total) - 1 for side in (self.rows, self.columns))
        return float((r * c / (6 * self.totals)).sum())

    def exact_tail(self, statistic: float) -> float | None:
        """The sum over every table, if there is one free cell and it has few likely values."""
        if self.df > 1:
            return None
        n, r, c = self.totals, self.rows.total[:1], self.columns.total[:1]
        if (fewest := min(self.rows.total.min(), self.columns.total.min())) >= _MOST_TABLES:
            return None
        counts = np.maximum(r + c - n, 0) + np.arange(fewest + 1)
        deviances = 2 * sum(_deviance(*cell) for cell in _two_by_two(counts, n, r, c))
        return min(float(_chances(counts, n, r, c) @ (deviances >= self._tied(statistic))), 1.0)

    def _tied(self, statistic: float) -> float:
        """The least value that rounding could have made of the statistic."""
        return statistic - 1e-7 - 1e-14 * float(self.totals.sum())

    @property
    def work(self) -> float:
        """The random numbers that it takes to draw the strata once."""
        return float(np.minimum(self._heights * self._widths, self.totals).sum())

    def as_extreme(self, statistic: float, draws: int, rng: Generator) -> int:
        """How many of so many draws of the strata have a G² at least as large."""
        drawn = np.zeros(draws)
        for r, c in zip(
            np.split(self.rows.total.astype(np.int64), self._heights.cumsum()[:-1]),
            np.split(self.columns.total.astype(np.int64), self._widths.cumsum()[:-1]),
            strict=True,
        ):
            drawn += (_shuffled if r.sum() < len(r) * len(c) else _dealt)(r, c, draws, rng)
        return int(np.count_nonzero(drawn >= self._tied(statistic)))

    def moments(self) -> Moments:
        rows, columns = self._condensed()
        i, j = _pairs(rows, columns)
        n, r, c = self.totals[rows.stratum[i]], rows.total[i], columns.total[j]
        mean, beyond, *coefficients = _expansions(n, r, c)
        times = rows.times[i] * columns.times[j]

        # The linear part is a sum over a random matching of rows with columns, whose moments are Hoeffding's.
        slope = coefficients[0] / np.sqrt(_variance(n, r, c))
        slope -= np.bincount(i, slope * columns.times[j] * c / n)[i]
        slope -= np.bincount(j, slope * rows.times[i] * r / n)[j]
        squares = times * slope**2 * r * c / (n - 1)
        variance = squares.sum() + times @ beyond
        for degree, values in enumerate(coefficients[1:], 2):
            variance += self._part(degree, values, rows, columns, i, j)
        # χ² has a third cumulant of four times its variance. Cells that are seldom occupied add to that.
        jumps = float(squares @ (slope * n / np.maximum(n - 2, 1) - 4))
        return Moments(float(times @ mean), float(variance), 4 * float(variance) + max(jumps, 0.0))

    def _part(self, degree: int, values: Floats, rows: Side, columns: Side, i: Ints, j: Ints) -> float:
        """The variance of a sum of the cells' polynomials of one degree, with these coefficients."""
        sign = (-1) ** degree
        (s, wide_s), (t, wide_t) = (_factors(side, self.totals, degree) for side in (rows, columns))
        u, v = 1 - sign * s * s, 1 - sign * t * t
        across = [np.bincount(i, values * (columns.times * x)[j]) for x in (t, wide_t)]
        down = [np.bincount(j, values * (rows.times * x)[i]) for x in (s, wide_s)]
        own = (values**2 * (rows.times * u)[i]) @ (columns.times * v)[j]
        in_line = (rows.times * u) @ (across[0] * across[1]) + (columns.times * v) @ (down[0] * down[1])
        apart = sum(rows.summed(s * x) @ rows.summed(wide_s * y) for x, y in (across, across[::-1])) / 2
        return float(own + sign * in_line + apart)

    def _condensed(self) -> tuple[Side, Side]:
        """Equal totals as one. If that leaves too many pairs of them, the smaller are put on a grid."""
        rows, columns = _merged(self.rows), _merged(self.columns)
        most = _MOST_PAIRS + _PAIRS_EACH * (len(self.rows.total) + len(self.columns.total))
        for ratio in (1.01, 1.03, 1.1, 1.3, 2.0):
            if np.bincount(rows.stratum) @ np.bincount(columns.stratum) <= most:
                break
            rows, columns = (_gridded(side, self.totals, ratio) for side in (self.rows, self.columns))
        return rows, columns


def informative(sides: Sequence[tuple[Side, Side]]) -> Margins:
    """The strata of several tables as one list, without those that have a single row or column."""
    kept: list[list[Side]] = [[], []]
    start = 0
    for pair in sides:
        useful = np.minimum(*(np.bincount(side.stratum) for side in pair)) > 1
        number = start + useful.cumsum() - 1
        for found, (stratum, total, times) in zip(kept, pair, strict=True):
            chosen = useful[stratum]
            found.append(Side(number[stratum[chosen]], total[chosen], times[chosen]))
        start += int(useful.sum())
    return Margins(*(Side(*map(np.concatenate, zip(*found, strict=True))) for found in kept))


def _distinct(*keys: Ints | Floats) -> tuple[Ints, Ints]:
    """One example of each combination of keys, in order, and each item's place among them."""
    order = np.lexsort(keys[::-1])
    new = np.r_[True, np.any([np.diff(key[order]) != 0 for key in keys], axis=0)]
    place = np.empty(len(order), np.int64)
    place[order] = new.cumsum() - 1
    return order[new], place


def _merged(side: Side) -> Side:
    first, place = _distinct(side.stratum, side.total)
    return Side(side.stratum[first], side.total[first], np.bincount(place, side.times).astype(np.float64))


def _gridded(side: Side, totals: Floats, ratio: float) -> Side:
    """Each small total shared between the two nearest points of a geometric grid, which keeps their sum."""
    grid = np.unique(np.round(ratio ** np.arange(math.log(side.total.max() + 1, ratio) + 2)))
    below = grid.searchsorted(side.total, "right") - 1
    small = 20 * side.total < totals[side.stratum]
    share = small * (side.total - grid[below]) / (grid[below + 1] - grid[below])
    times, total = np.r_[1 - share, share], np.r_[np.where(small, grid[below], side.total), grid[below + 1]]
    return _merged(Side(np.tile(side.stratum, 2)[times > 0], total[times > 0], times[times > 0]))


def _pairs(rows: Side, columns: Side) -> tuple[Ints, Ints]:
    """The row and the column of every cell."""
    widths = np.bincount(columns.stratum)
    lengths, first = widths[rows.stratum], (widths.cumsum() - widths)[rows.stratum]
    i = np.repeat(np.arange(len(lengths)), lengths)
    return i, np.arange(len(i)) + (first + lengths - lengths.cumsum())[i]


def _factors(side: Side, totals: Floats, degree: int) -> tuple[Floats, Floats]:
    """Vectors whose symmetrised outer product holds, off its diagonal, the correlations of two lines' cells.

    The factor of a line with most of its stratum is huge. It is in one vector only, so it is never squared.
    """
    rest, k = totals[side.stratum] - side.total, np.arange(degree)[:, None]
    factor = np.sqrt(((side.total - k).clip(0) / (rest - k).clip(1)).prod(axis=0)) * (rest >= degree)
    major = side.total > rest
    return factor * ~major, factor * (1 + major)


def _variance(n: Floats, r: Floats, c: Floats) -> Floats:
    return r * c * (n - r) * (n - c) / (n * n * (n - 1))


def _expansions(n: Floats, r: Floats, c: Floats) -> Floats:
    """Rows of the cells' mean deviances, their variances beyond `_DEGREES`, and each degree's coefficient."""
    first, place = _distinct(n, low := np.minimum(r, c), high := np.maximum(r, c))
    n, r, c = n[first], low[first], high[first]
    reach, centre = 5 * np.sqrt(_variance(n, r, c)) + 5, r * c / n
    least = np.maximum(np.ceil(centre - reach), r + c - n).clip(0)
    span = np.minimum(np.floor(centre + reach), r) - least + 1
    # A count that ranges widely has a smooth distribution, which every few values sum as well as all would.
    stride = np.ceil(span / _MOST_POINTS)
    points = 4 * np.ceil(span / stride / 4) if len(n) > 100 else np.full(len(n), _MOST_POINTS)
    found = np.empty((2 + _DEGREES, len(n)))
    for width in np.unique(points):
        alike = np.flatnonzero(points == width)
        for k in np.array_split(alike, math.ceil(len(alike) * width / _POINTS_AT_ONCE)):
            counts = least[k] + stride[k] * np.arange(width)[:, None]
            found[:, k] = list(_expanded(counts, n[k], r[k], c[k]))
    return found[:, place]


def _expanded(counts: Floats, n: Floats, r: Floats, c: Floats) -> list[Floats]:
    """Stieltjes's recurrence, on vectors that carry the root of each count's chance."""
    polynomial, before = np.sqrt(_chances(counts, n, r, c)), np.zeros(counts.shape)
    left, centred = 2 * _deviance(counts, r * c / n) * polynomial, counts - r * c / n
    highest, found = np.minimum(np.minimum(r, n - r), np.minimum(c, n - c)), []
    for degree in range(_DEGREES + 1):
        if degree:
            new = centred * polynomial
            for earlier in polynomial, before:
                new -= _dot(new, earlier) * earlier
            length = np.sqrt(_dot(new, new)).clip(1e-150)
            polynomial, before = new * ((degree <= highest) / length), polynomial
        found.append(_dot(left, polynomial))
        left -= found[-1] * polynomial
    return [found[0], _dot(left, left), *found[1:]]


def _dot(x: Floats, y: Floats) -> Floats:
    product: Floats = np.einsum("ij,ij->j", x, y)
    return product


def _two_by_two(counts: Floats, n: Floats, r: Floats, c: Floats) -> Iterator[tuple[Floats, Floats]]:
    """The counts and expected counts of a cell, the rest of its row, the rest of its column, and the rest."""
    yield counts, r * c / n
    yield r - counts, r * (n - c) / n
    yield c - counts, (n - r) * c / n
    yield n - r - c + counts, (n - r) * (n - c) / n


def _deviance(counts: Floats, expected: Floats) -> Floats:
    """Half a cell's part of G², in a form that keeps its digits when the counts are huge."""
    half: Floats = counts * np.log1p((counts.clip(1) - expected) / expected) - (counts - expected)
    return half


def _chances(counts: Floats, n: Floats, r: Floats, c: Floats) -> Floats:
    """Hypergeometric probabilities that add up to 1 along the first axis, in Loader's saddle-point form."""
    logs = np.zeros(counts.shape)
    for cell, expected in _two_by_two(counts, n, r, c):
        logs[cell < 0] = -np.inf
        cell = cell.clip(0)
        stirling, many = _STIRLING.take(cell.astype(np.int64), mode="clip"), cell >= len(_STIRLING)
        stirling[many] = np.log(2 * np.pi * cell[many]) / 2 + 1 / (12 * cell[many])
        logs -= _deviance(cell, expected) + stirling
    chances: Floats = softmax(logs, axis=0)
    return chances


def _dealt(rows: Ints, columns: Ints, draws: int, rng: Generator) -> Floats:
    """G² of tables drawn a cell at a time, which suits those with more rows of data than cells."""
    total, found = int(rows.sum()), np.zeros(draws)
    left = np.repeat(columns[:, None], draws, axis=1)
    for k, row in enumerate(rows.tolist()):
        counts, wanted, others = left.copy(), np.full(draws, row), left.sum(axis=0)
        for column in range(len(columns)) if k < len(rows) - 1 else ():
            others = others - left[column]
            last = column == len(columns) - 1
            counts[column] = wanted if last else _hypergeometric(left[column], others, wanted, rng)
            wanted = wanted - counts[column]
        left -= counts
        found += 2 * rel_entr(counts, row / total * columns[:, None]).sum(axis=0)
    return found


def _hypergeometric(good: Ints, bad: Ints, taken: Ints, rng: Generator) -> Ints:
    total = (good + bad).clip(1)
    if total.max() < _LARGEST_URN:
        return rng.hypergeometric(good, bad, taken)
    # The table's smallest margin is dealt out binomially, and the spread is cut to the hypergeometric's.
    r, c = np.minimum(good, bad), np.minimum(taken, total - taken)
    few, share = np.minimum(r, c), np.maximum(r, c) / total
    spread = (rng.binomial(few, share) - few * share) * np.sqrt(1 - few / total)
    corner = np.rint(few * share + spread).astype(np.int64)
    in_row = np.where(c == taken, corner, r - corner)
    drawn: Ints = np.where(r == good, in_row, taken - in_row)
    return drawn


def _shuffled(rows: Ints, columns: Ints, draws: int, rng: Generator) -> Floats:
    """G² of tables made by shuffling one variable, which suits those with more cells than rows of data."""
    a, b = (np.repeat(np.arange(len(side)), side) for side in (rows, columns))
    cells = np.sort(a * len(columns) + rng.permuted(np.tile(b, (draws, 1)), axis=1), axis=1)
    starts = np.flatnonzero(np.diff(cells, axis=1, prepend=-1))
    counts = np.diff(starts, append=cells.size)
    varying = np.bincount(starts // len(a), counts * np.log(counts))
    fixed = float(len(a) * math.log(len(a)) - rows @ np.log(rows) - columns @ np.log(columns))
    return 2 * (varying.astype(np.float64) + fixed)
