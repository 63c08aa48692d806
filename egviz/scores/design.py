"""A table as columns of numbers with mean 0 and variance 1: a design matrix."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from egviz.data.table import Floats, Table

MOST_LEVELS = 60
"""A category's rarer levels beyond these count as one."""
_CHUNK_CELLS = 2_000_000


class Design:
    """A measurement or an ordered variable is one column, and a constant none.

    With `indicators`, a category of k levels is k − 1 uncorrelated contrasts of its indicators. Any two such
    sets differ by a rotation, which no score can see. Otherwise it is one column, of its levels' numbers.
    """

    def __init__(self, table: Table, indicators: bool = True) -> None:
        self.table = table
        self.contrasts: dict[int, Floats] = {}
        """For a category, the values of its columns at each level and, last, at a gap."""
        self.means, self.units = np.zeros(len(table.names)), np.ones(len(table.names))
        self.widths = np.zeros(len(table.names), np.int64)
        for v, name in enumerate(table.names):
            if indicators and not table.quantitative(name):
                self.contrasts[v] = _contrasts(level_counts(table, v))
                self.widths[v] = self.contrasts[v].shape[1]
            elif (seen := table.present([v])).any():
                self.means[v], self.units[v] = moments_of(table.scored(name)[seen], table.weights[seen])
                self.widths[v] = self.units[v] > 0

    def _coded(self, v: int, records: slice) -> Floats:
        if v in self.contrasts:
            return self.contrasts[v].T.take(self.table.codes[v, records], axis=1)
        values = self.table.scored(self.table.names[v])[records]
        return np.tile((values - self.means[v]) / (self.units[v] or 1.0), (self.widths[v], 1))

    def columns(self, records: slice = slice(None)) -> Floats:
        """All the columns, one in each row, with NaN for a gap."""
        return np.concatenate([self._coded(v, records) for v in range(len(self.widths))])

    def chunks(self) -> Iterator[tuple[Floats, Floats]]:
        """`columns` and weights, for so many records at a time that memory does not grow with the rows."""
        step = max(_CHUNK_CELLS // max(int(self.widths.sum()), 1), 1)
        for start in range(0, len(self.table.weights), step):
            records = slice(start, start + step)
            yield self.columns(records), self.table.weights[records].astype(np.float64)

    @cached_property
    def correlation(self) -> Floats:
        """Of a table without gaps."""
        rooted = (columns * np.sqrt(weights) for columns, weights in self.chunks())
        total: Floats = sum(columns @ columns.T for columns in rooted) / self.table.rows  # type: ignore[assignment]
        return total


def moments_of(values: Floats, weights: np.ndarray) -> tuple[float, float]:
    """The mean and the standard deviation, which is 0 if only rounding makes the values differ."""
    size = np.abs(values).max() or 1.0  # dividing first keeps the squares of any numbers finite
    mean = np.average(values / size, weights=weights)
    spread = np.sqrt(np.average((values / size - mean) ** 2, weights=weights))
    return float(mean * size), float(spread * size * (spread > 1e-14))


def standard_units(values: Floats, weights: np.ndarray) -> tuple[float, float]:
    mean, spread = moments_of(values, weights)
    return mean, spread or 1.0


def level_counts(table: Table, v: int) -> Floats:
    """The rows at each level."""
    return np.bincount(table.codes[v], table.weights, table.sizes[v] + 1)[:-1].astype(np.float64)


def pooled(counts: Floats) -> np.typing.NDArray[np.bool_]:
    """The levels that count as one. Levels that are equally common share their fate."""
    if np.count_nonzero(counts) <= MOST_LEVELS:
        return np.zeros(len(counts), np.bool_)
    rare: np.typing.NDArray[np.bool_] = counts <= np.sort(counts)[-MOST_LEVELS]
    return rare


def _contrasts(counts: Floats) -> Floats:
    """Helmert's: each level against those before it. A level that no row has is given the mean."""
    group = np.where(pooled(counts), -1, np.arange(len(counts)))
    kept, place = np.unique(group[counts > 0], return_inverse=True)
    shares = np.bincount(place, counts[counts > 0]) / max(counts.sum(), 1)
    before, own = shares.cumsum()[:-1], shares[1:]
    level, column = np.ogrid[: len(kept), 1 : len(kept)]
    values = ((level == column) / own - (level < column) / before) / np.sqrt(1 / own + 1 / before)
    contrasts = np.zeros((len(counts) + 1, len(own)))
    contrasts[:-1][counts > 0], contrasts[-1] = values[place], np.nan
    return contrasts
