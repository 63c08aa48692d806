"""Two variables of a mixed table once others are allowed for: what is left of them, and a test that fits."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from egviz.data.table import Floats, Table
from egviz.graphs.separation import Independence
from egviz.scores.design import Design, level_counts, pooled
from egviz.scores.independence import (
    TOO_FEW_ROWS,
    ClassicalTest,
    Stratum,
    bartlett,
    by_chance,
    chi_square_test,
    g_squared_test,
    negligible,
    regressed,
    t_test,
)
from egviz.scores.logit import fit_logit
from egviz.scores.margins import Margins, Moments, Side

_NOTHING_LEFT, _FAR = 1e-9, 3.0
ROWS_PER_CELL = 5
# Beyond these, a logistic regression is too slow for a click.
MOST_PARAMETERS, MOST_CELLS = 200, 20_000_000


class Deviance(NamedTuple):
    """A likelihood ratio statistic, its moments under independence, and how it was found."""

    value: float
    df: int
    null: Moments
    method: str


def _referred(deviance: Deviance) -> ClassicalTest:
    value, df, null, method = deviance
    if negligible(null.mean - df, df):
        return chi_square_test(value, df, method)
    return ClassicalTest("χ²", value, df, null.tail(value), f"{method}, corrected: {by_chance(null)}")


class Partial:
    """The columns of a statement's variables, which have no gaps in the `table`."""

    def __init__(self, table: Table, statement: Independence) -> None:
        self.table = table = table.select([statement.a, statement.b, *sorted(statement.given)])
        self._design, self._numbers = Design(table), sum(map(table.quantitative, table.names[:2]))
        self._statement = statement
        self._ends = self._design.widths[:2].cumsum()
        self._weights, self._correlation = table.weights.astype(np.float64), self._design.correlation
        self._slopes, self._left, self._rank = regressed(self._correlation, self._ends[1], _NOTHING_LEFT)

    @cached_property
    def _canonical(self) -> tuple[Floats, int, int]:
        """The partial canonical correlations, and the dimensions that a and b have left."""
        return _canonical(self._left, self._ends[0])

    def residuals(self, side: int) -> Floats:
        """What is left of a (0) or b (1), which is a measurement or ordered, in its own units."""
        if not self._design.widths[side]:
            return np.zeros(len(self._weights))
        column = self._ends[side] - 1
        parts = [x[column] - self._slopes[:, column] @ x[self._ends[1] :] for x, _ in self._design.chunks()]
        left: Floats = np.concatenate(parts) * self._design.units[side]
        return left

    def adjusted_counts(self) -> Stratum:
        """The counts of two categories, as a linear regression expects them with the rest at their means."""
        table, (middle, own) = self.table, self._ends
        others = np.r_[:middle, own : len(self._correlation)]
        products = self._correlation[others]
        slopes = np.linalg.lstsq(products[:, others], products[:, middle:own], _NOTHING_LEFT)[0][:middle]
        (rows, columns), contrasts = (level_counts(table, v) for v in (0, 1)), self._design.contrasts
        shares = (columns * (1 + contrasts[0][:-1] @ slopes @ contrasts[1][:-1].T)).clip(0)
        counts = (shares * (rows / shares.sum(axis=1).clip(1e-300))[:, None])[rows > 0]
        return Stratum((), tuple(np.compress(rows > 0, table.levels[0]).tolist()), table.levels[1], counts)

    @property
    def df(self) -> int:
        """The parameters that the statement sets to zero, or 0 if too little is left to test it."""
        _, a, b = self._canonical
        return a * b if self.table.rows - 1 - self._rank >= a + b else 0

    def test(self) -> ClassicalTest:
        """t for two numbers, F for a number and a category, and a likelihood ratio for two categories."""
        r, df = float(self._canonical[0][0]), self.df
        spare = self.table.rows - 1 - self._rank - df
        exact = any(name in self.table.measurements for name in self.table.names[:2])
        if self._numbers == 2:
            return replace(t_test(r, spare), exact=exact)
        if self._numbers == 1:
            f = r * r / df / (max(1 - r * r, 1e-300) / spare)
            method = f"analysis of {'covariance' if self._rank else 'variance'}"
            return ClassicalTest("F", f, df, float(fdtrc(df, spare, f)), method, exact=exact)
        return _referred(self.deviance())

    def deviance(self) -> Deviance:
        """Twice the log likelihood ratio."""
        parameters = int(self._design.widths[:2].min()) * (len(self._correlation) + 1)
        if self._numbers:
            return self._wilks()
        if parameters <= min(
            MOST_PARAMETERS, MOST_CELLS // len(self._weights), self.table.rows // ROWS_PER_CELL
        ):
            method = "likelihood ratio, by logistic regression"
            return Deviance(self._logistic_deviance(), self.df, self._logistic_null(), method)
        merged = _rare_levels_merged(self.table)
        if merged.sizes == self.table.sizes:
            return self._wilks()
        found = Partial(merged, self._statement)._wilks()
        return found._replace(method=f"{found.method} and rare levels merged")

    def _wilks(self) -> Deviance:
        correlations, a, b = self._canonical
        value = bartlett(correlations, self.table.rows - 1 - self._rank, a, b) if a * b else 0.0
        method = "Wilks's test of the indicators, with Bartlett's correction"
        return Deviance(value, a * b, Moments.of_chi_square(a * b), method)

    def _logistic_null(self) -> Moments:
        """The moments of G² in the pair's own table, stretched for the rows that the rest use up."""
        sides = []
        for counts in level_counts(self.table, 0), level_counts(self.table, 1):
            totals = np.append(counts[~pooled(counts)], counts[pooled(counts)].sum())
            totals = totals[totals > 0]
            sides.append(Side(np.zeros(len(totals), np.int64), totals, np.ones(len(totals))))
        margins = Margins(*sides)
        mean, variance, third = (moment * self.df / margins.df for moment in margins.moments())
        # The rest add some noise even where the margins allow next to none.
        variance, stretch = max(variance, mean), 1 + self._rank / (self.table.rows - 1 - self._rank)
        return Moments(mean * stretch, variance * stretch**2, max(third, 4 * variance) * stretch**3)

    def bend(self, side: int) -> float:
        """The evidence that the other of the pair follows a curve in a (0) or b (1), and not a line.

        It is a log Bayes factor by BIC. The variables given get curves too, or this one would stand in.
        """
        widths, rows = self._design.widths, self.table.rows
        blocks = np.split(np.arange(widths.sum()), widths.cumsum()[:-1])
        curved = [
            block[: self.table.quantitative(name)]
            for name, block in zip(self.table.names, blocks, strict=True)
        ]
        straight, others = (
            np.concatenate([blocks[1 - side], blocks[side], *blocks[2:]]),
            np.concatenate([blocks[0][:0], *curved[2:]]),
        )
        if (
            not len(curved[side])
            or not widths[1 - side]
            or rows < ROWS_PER_CELL * (len(straight) + 2 + 2 * len(others))
        ):
            return 0.0
        products: Floats = np.zeros(1)
        for columns, weights in self._design.chunks():
            x = np.vstack(
                [
                    curves(columns[curved[side]]),
                    columns[straight],
                    curves(columns[others]),
                    np.ones(len(weights)),
                ]
            )
            products = products + (x * weights) @ x.T / rows
        _, left, rank = regressed(products, 2 + int(widths[1 - side]), _NOTHING_LEFT)
        correlations, a, b = _canonical(left, 2)
        return (bartlett(correlations, rows - rank, a, b) - a * b * math.log(rows)) / 2

    def _logistic_deviance(self) -> float:
        """The variable with fewer levels, or else the less even one, is the response."""
        counts = [sorted(level_counts(self.table, v).tolist()) for v in (0, 1)]
        side = min((0, 1), key=lambda v: (self._design.widths[v], counts[v]))
        *pair, given = np.split(self._design.columns(), self._ends)
        seen, response = np.unique(self.table.codes[side], return_inverse=True)
        x = np.vstack([np.ones(len(response)), given, pair[1 - side]])
        slopes = np.zeros((len(seen) - 1, len(x)))
        smaller = fit_logit(x[: len(given) + 1], response, self._weights, slopes[:, : len(given) + 1])[0]
        return max(2 * (fit_logit(x, response, self._weights, slopes)[0] - smaller), 0.0)


def _canonical(products: Floats, middle: int) -> tuple[Floats, int, int]:
    """The canonical correlations of the columns before `middle` with the rest, and the two sets' ranks."""
    bases = []
    for block in products[:middle, :middle], products[middle:, middle:]:
        sizes, axes = np.linalg.eigh(block)
        bases.append(axes[:, sizes > _NOTHING_LEFT] / np.sqrt(sizes[sizes > _NOTHING_LEFT]))
    cross = bases[0].T @ products[:middle, middle:] @ bases[1]
    found = np.linalg.svd(cross, compute_uv=False) if min(cross.shape) > 1 else np.linalg.norm(cross)
    return np.atleast_1d(cross.item() if cross.size == 1 else found).clip(-1, 1), len(cross), cross.shape[1]


def curves(standard: Floats) -> Floats:
    """The square and cube, held level in the far tails so that no outlier makes a curve."""
    held = standard.clip(-_FAR, _FAR)
    return np.vstack([held * held, held * held * held])


def _rare_levels_merged(table: Table) -> Table:
    """The first two variables' rarest levels joined until each cell of theirs expects a row.

    To a normal model, one row that two rare levels share looks like a correlation.
    """
    heaps = [sorted((n, [k]) for k, n in enumerate(level_counts(table, v).tolist()) if n) for v in (0, 1)]
    while heaps[0][0][0] * heaps[1][0][0] < table.rows and (long := [h for h in heaps if len(h) > 2]):
        heap = min(long, key=lambda h: h[0][0])
        (m, some), (n, others) = heapq.heappop(heap), heapq.heappop(heap)
        heapq.heappush(heap, (m + n, some + others))
    for v, heap in enumerate(heaps):
        if len(heap) < np.count_nonzero(level_counts(table, v)):
            table = regrouped(table, v, [(str(k), members) for k, (_, members) in enumerate(heap)])
    return table


def regrouped(table: Table, v: int, groups: Sequence[tuple[str, Sequence[int]]]) -> Table:
    """The table with a level of v for each named group of its levels. It has no gaps."""
    group, codes, levels = np.zeros(table.sizes[v], table.codes.dtype), table.codes.copy(), list(table.levels)
    for k, (_, members) in enumerate(groups):
        group[list(members)] = k
    codes[v], levels[v] = group[codes[v]], tuple(name for name, _ in groups)
    return replace(table, codes=codes, levels=tuple(levels))


def in_cells(table: Table, statement: Independence) -> bool:
    """Whether a statement is of unordered categories alone, with rows enough for its table of counts."""
    names = statement.a, statement.b, *statement.given
    ample = not statement.given or table.cells(map(table.index, names)) * ROWS_PER_CELL <= table.rows
    return ample and not any(map(table.quantitative, names))


def mixed_test(table: Table, statements: Sequence[Independence]) -> ClassicalTest:
    """G² where a table of counts can be made and filled, and otherwise the test of a regression."""
    if all(in_cells(table, statement) for statement in statements):
        return g_squared_test(table, statements)
    return additive_test(table, statements)


def additive_test(table: Table, statements: Sequence[Independence]) -> ClassicalTest:
    """The test that suits one statement. Those of a chain are added up as χ² variates."""
    partials = [Partial(table, statement) for statement in statements]
    if any(not partial.df for partial in partials):
        return TOO_FEW_ROWS
    if len(partials) == 1:
        return partials[0].test()
    values, dfs, nulls, _ = zip(*(partial.deviance() for partial in partials), strict=True)
    null = Moments(*map(math.fsum, zip(*nulls, strict=True)))
    return _referred(Deviance(sum(values), sum(dfs), null, "likelihood ratios, added up"))
