"""Filling gaps under a graph: by EM for columns of numbers, and by stochastic EM for counts."""

import math
from abc import ABC, abstractmethod
from functools import reduce
from itertools import pairwise
from operator import iadd
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from egviz.bits import listed
from egviz.data.table import Floats, Ints, Table
from egviz.graphs.essential import member_dag
from egviz.graphs.mixed import MixedGraph
from egviz.scores.counting import count_marginals
from egviz.scores.design import Design, level_counts
from egviz.scores.exponents import graph_exponents
from egviz.scores.marginals import Marginals
from egviz.scores.products import ProductMarginals, Products

MOST_STEPS = 50


class Filler(ABC):
    """The statistics of a `table` whose gaps are filled. At first the variables are taken as independent."""

    table: Table
    widths: Ints
    """Each variable's free parameters, when it stands alone."""

    @abstractmethod
    def refit(self, graph: MixedGraph, steps: int) -> None:
        """Fit an essential graph to the filled table and fill it again, up to so many times."""

    def settle(self, graph: MixedGraph) -> None:
        """`refit` until more steps would change nothing that matters."""
        self.refit(graph, MOST_STEPS)

    @abstractmethod
    def marginals(self) -> Marginals:
        """The score of the filled table, under the default prior, as if it had no gaps."""

    @abstractmethod
    def entropy(self, subset: int) -> float:
        """Of the variables in the filled table, up to a term for each."""


class _Pattern(NamedTuple):
    """Records with equally many gaps: their places, and the columns of their gaps."""

    records: Ints
    gaps: Ints


_BATCH_CELLS = 1_000_000


class NormalFiller(Filler):
    """The expected `mean` and `covariance` of a design's columns (Dempster, Laird and Rubin, 1977)."""

    def __init__(self, design: Design) -> None:
        self.table, self.widths = design.table, design.widths
        self._rows = np.ascontiguousarray(design.columns().T)
        absent = np.isnan(self._rows)
        self._rows[absent] = 0.0
        self._weights = self.table.weights / self.table.rows
        self._patterns, counts = [], absent.sum(axis=1)
        for count in np.unique(counts[counts > 0]).tolist():
            records = np.flatnonzero(counts == count)
            for part in np.array_split(
                records, min(len(records) * count**2 // _BATCH_CELLS + 1, len(records))
            ):
                self._patterns.append(_Pattern(part, np.nonzero(absent[part])[1].reshape(-1, count)))
        self._summarise(np.diag(self._weights @ absent))

    def _summarise(self, unknown: Floats) -> None:
        """`unknown` is the mean covariance of the filled cells about their expected values."""
        self.mean = self._weights @ self._rows
        rooted = self._rows * np.sqrt(self._weights)[:, None]
        self.covariance: Floats = rooted.T @ rooted + unknown - np.outer(self.mean, self.mean)
        self._products = Products.of(self.covariance, self.table.rows, 3.0, self.widths)

    def refit(self, graph: MixedGraph, steps: int) -> None:
        exponents, size = graph_exponents(graph), len(self.mean)
        for _ in range(steps):
            # The graph's precision matrix is a sum over the same subsets as its marginal likelihood.
            before, precision = self.covariance, np.zeros((size, size))
            for subset, power in exponents.items():
                columns = self._products.columns(listed(subset))
                precision[np.ix_(columns, columns)] += power * np.linalg.inv(self._products.square(columns))
            self._expect(precision * self.table.rows)
            # A tenth of a correlation's standard error.
            if np.abs(self.covariance - before).max(initial=0) < 0.1 / math.sqrt(self.table.rows):
                return

    def _expect(self, precision: Floats) -> None:
        size = len(precision)
        pulls, unknown = self._rows @ precision - self.mean @ precision, np.zeros(size * size)
        for records, gaps in self._patterns:
            places = gaps[:, :, None] * size + gaps[:, None, :]
            spread = np.linalg.inv(precision.take(places))
            cells = records[:, None], gaps
            self._rows[cells] -= np.einsum("rij,rj->ri", spread, pulls[cells])
            spread *= self._weights[records, None, None]
            unknown += np.bincount(places.ravel(), spread.ravel(), size * size)
        self._summarise(unknown.reshape(size, size))

    def marginals(self) -> Marginals:
        return ProductMarginals(self._products)

    def entropy(self, subset: int) -> float:
        return self._products.log_det(subset) / 2


# Each incomplete row is filled several times over, so that chance has little say. Small tables need it most.
FEWEST_COPIES, MOST_COPIES, DRAWN_CELLS = 2, 64, 300_000
_MOST_FAMILY_CELLS = 100_000
# Drawing among many levels is slow, so one refit works out only so many of their chances.
_MANY_LEVELS, _MOST_CHANCES = 50, 20_000_000


def _by_level(values: Floats, starts: Ints, step: int, size: int) -> Floats:
    """A row for each of `size` levels: the `values` that lie so many steps on from the `starts`."""
    found = np.empty((size, len(starts)))
    for level, row in enumerate(found):
        values[level * step :].take(starts, out=row, mode="clip")
    return found


class CountFiller(Filler):
    """Gibbs draws of the gaps. In the `filled` table, a weight of `copies` stands for one row.

    Variables, levels and records are first put in an order that the data decides, so that the same draws
    result however the file was arranged.
    """

    def __init__(self, table: Table) -> None:
        counts = [level_counts(table, v) for v in range(len(table.names))]
        self.order = sorted(range(len(counts)), key=lambda v: (sorted(counts[v].tolist()), table.names[v]))
        self._source, table = table, table.select(table.names[v] for v in self.order)
        self._levels = [
            np.lexsort((np.array(table.levels[k]), counts[v])).astype(table.codes.dtype)
            for k, v in enumerate(self.order)
        ]
        places = [np.append(np.argsort(levels), len(levels)).astype(">u2") for levels in self._levels]
        rows = np.array(
            [place[codes] for place, codes in zip(places, table.codes, strict=True)], ">u2"
        ).T.copy()
        _, first, record = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), True, True)
        codes, weights = rows[first].T.astype(table.codes.dtype), np.zeros(len(first), np.int64)
        np.add.at(weights, record, table.weights)
        self.table, self.widths = table, np.array(table.sizes) - 1
        self._rng = np.random.default_rng(0)
        self._copy(codes, weights)
        for v, gaps in self._gaps.items():
            shares = counts[self.order[v]][self._levels[v]] + 1e-9
            self.filled.codes[v, gaps] = self._drawn(shares[:, None].repeat(len(gaps), axis=1))

    def _copy(self, codes: np.ndarray, weights: Ints) -> None:
        sizes = np.array(self.table.sizes)[:, None]
        gappy = (codes == sizes).any(axis=0)
        rows, room = (
            int(weights[gappy].sum()),
            DRAWN_CELLS // max(len(codes), int(sizes.sum()) // _MANY_LEVELS),
        )
        self.copies = min(max(room // rows, FEWEST_COPIES), MOST_COPIES)
        weights = weights * self.copies
        # A line of a frequency table may stand for more rows than could be drawn one by one.
        most = max(room, FEWEST_COPIES * int(gappy.sum()), 200_000 // max(sizes.max() // 10, 1)) / (
            rows * self.copies
        )
        draws = np.where(gappy, np.ceil(weights * min(most, 1.0)), 1).astype(np.int64)
        record = np.arange(len(draws)).repeat(draws)
        turn = np.arange(len(record)) - (draws.cumsum() - draws)[record]
        shared = (weights // draws)[record] + (turn < (weights % draws)[record])
        self.filled = Table(self.table.names, self.table.levels, codes.take(record, axis=1), shared)
        found = (np.flatnonzero(absent) for absent in self.filled.codes == sizes)
        self._gaps = {v: gaps for v, gaps in enumerate(found) if len(gaps)}

    def _drawn(self, chances: Floats) -> Ints:
        """A level for each column of `chances`, which become their running totals."""
        for above, row in pairwise(chances):  # several times as fast as cumsum down the columns
            row += above
        marks = self._rng.random(chances.shape[1])
        drawn: Ints = (chances[:-1] < marks * chances[-1]).sum(axis=0)
        return drawn

    def refit(self, graph: MixedGraph, steps: int) -> None:
        table, families = self.filled, []
        for v, parents in enumerate(member_dag(graph).pa):
            family = [*listed(parents), v]
            while len(family) > 1 and table.cells(family) > _MOST_FAMILY_CELLS:
                del family[0]
            families.append(family)
        cells = [np.ravel_multi_index(table.codes[f], [table.sizes[v] for v in f]) for f in families]
        touching: dict[int, list[tuple[int, int]]] = {v: [] for v in self._gaps}
        for k, family in enumerate(families):
            for place, v in enumerate(family):
                touching.get(v, []).append((k, table.cells(family[place + 1 :])))
        weights = table.weights / self.copies
        work = sum(
            table.sizes[v] * len(gaps) for v, gaps in self._gaps.items() if table.sizes[v] > _MANY_LEVELS
        )
        for _ in range(min(steps, 1 + _MOST_CHANCES // max(work, 1))):
            logs = []
            for family, cell in zip(families, cells, strict=True):
                size = table.cells(family)
                counts = np.bincount(cell, weights, size).reshape(-1, table.sizes[family[-1]]) + 1 / size
                logs.append(np.log(counts / counts.sum(axis=1, keepdims=True)).ravel())
            for v, gaps in self._gaps.items():
                now, size = table.codes[v, gaps].astype(np.int64), table.sizes[v]
                starts = [(k, step, cells[k][gaps] - step * now) for k, step in touching[v]]
                chances = reduce(iadd, (_by_level(logs[k], at, step, size) for k, step, at in starts))
                chances -= chances.max(axis=0)
                table.codes[v, gaps] = drawn = self._drawn(np.exp(chances, out=chances))
                for k, step, start in starts:
                    cells[k][gaps] = start + step * drawn

    def settle(self, graph: MixedGraph) -> None:
        """Draws never come to rest, so count the steps: the more gaps, the more error each one leaves."""
        seen = 1 - max(self.table.gaps.values()) / self.table.rows
        left = min(math.sqrt(1 - seen**2), 0.99)
        self.refit(graph, min(math.ceil(math.log(0.01) / math.log(max(left, 0.1))), MOST_STEPS))

    def marginals(self) -> Marginals:
        return count_marginals(self.filled, 1.0, 1 / self.copies)

    def entropy(self, subset: int) -> float:
        shares = self.filled.occupied_counts(listed(subset)) / self.filled.rows
        return -float(xlogy(shares, shares).sum())

    def restored(self) -> Table:
        """`filled`, with the variables and levels in their first order."""
        codes = np.empty_like(self.filled.codes)
        for v, levels, drawn in zip(self.order, self._levels, self.filled.codes, strict=True):
            codes[v] = levels[drawn]
        return Table(
            self._source.names, self._source.levels, codes, self.filled.weights, cuts=self._source.cuts
        )
