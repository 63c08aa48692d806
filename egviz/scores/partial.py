"""Two variables of a mixed table once others are allowed for: what is left of them, and a test that fits."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import fdtrc, log_softmax

from egviz.data.table import Floats, Table
from egviz.graphs.separation import Independence
from egviz.scores.design import Design, level_counts
from egviz.scores.independence import (
    TOO_FEW_ROWS,
    ClassicalTest,
    Stratum,
    bartlett,
    chi_square_test,
    g_squared_test,
    regressed,
    t_test,
)

_NOTHING_LEFT, _FAR = 1e-9, 3.0
ROWS_PER_CELL = 5
# Beyond these, a logistic regression is too slow for a click.
MOST_PARAMETERS, MOST_CELLS = 200, 20_000_000


class Partial:
    """The columns of a statement's variables, which have no gaps in the `table`."""

    def __init__(self, table: Table, statement: Independence) -> None:
        self.table = table = table.select([statement.a, statement.b, *sorted(statement.given)])
        self._design, self._numbers = Design(table), sum(map(table.quantitative, table.names[:2]))
        self._ends = self._design.widths[:2].cumsum()
        self._columns, self._weights = self._design.columns(), table.weights.astype(np.float64)
        self._correlation = (self._columns * self._weights) @ self._columns.T / max(table.rows, 1)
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
        explained = self._slopes[:, column] @ self._columns[self._ends[1] :]
        left: Floats = (self._columns[column] - explained) * self._design.units[side]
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
        if self._numbers == 2:
            return t_test(r, spare)
        if self._numbers == 1:
            f = r * r / df / (max(1 - r * r, 1e-300) / spare)
            method = f"analysis of {'covariance' if self._rank else 'variance'}"
            return ClassicalTest("F", f, df, float(fdtrc(df, spare, f)), method)
        deviance, method = self.deviance()
        return chi_square_test(deviance, df, method)

    def deviance(self) -> tuple[float, str]:
        """Twice the log likelihood ratio, and how it was found."""
        parameters = int(self._design.widths[:2].min()) * (len(self._columns) + 1)
        if not self._numbers and parameters <= min(MOST_PARAMETERS, MOST_CELLS // len(self._weights)):
            return self._logistic_deviance(), "likelihood ratio, by logistic regression"
        correlations, a, b = self._canonical
        wilks = bartlett(correlations, self.table.rows - 1 - self._rank, a, b)
        return wilks, "Wilks's test of the indicators, with Bartlett's correction"

    def bend(self, side: int) -> float:
        """The evidence that the other of the pair follows a curve in a (0) or b (1), and not a line.

        It is a log Bayes factor by BIC. The variables given get curves too, or this one would stand in.
        """
        blocks, rows = np.split(self._columns, self._design.widths.cumsum()[:-1]), self.table.rows
        curves = [
            _curves(block, self._weights) if self.table.quantitative(name) else block[:0]
            for name, block in zip(self.table.names, blocks, strict=True)
        ]
        x = np.vstack([curves[side], blocks[1 - side], blocks[side], *blocks[2:], *curves[2:]])
        if not len(curves[side]) or not len(blocks[1 - side]) or rows < ROWS_PER_CELL * len(x):
            return 0.0
        own = len(curves[side]) + len(blocks[1 - side])
        _, left, rank = regressed((x * self._weights) @ x.T / rows, own, _NOTHING_LEFT)
        correlations, a, b = _canonical(left, len(curves[side]))
        return (bartlett(correlations, rows - 1 - rank, a, b) - a * b * math.log(rows)) / 2

    def _logistic_deviance(self) -> float:
        """The variable with fewer levels, or else the less even one, is the response."""
        counts = [sorted(level_counts(self.table, v).tolist()) for v in (0, 1)]
        side = min((0, 1), key=lambda v: (self._design.widths[v], counts[v]))
        *pair, given = np.split(self._columns, self._ends)
        seen, response = np.unique(self.table.codes[side], return_inverse=True)
        x = np.vstack([np.ones(len(response)), given, pair[1 - side]])
        slopes = np.zeros((len(seen) - 1, len(x)))
        smaller = _logistic(x[: len(given) + 1], response, self._weights, slopes[:, : len(given) + 1])
        return max(2 * (_logistic(x, response, self._weights, slopes) - smaller), 0.0)


def _canonical(products: Floats, middle: int) -> tuple[Floats, int, int]:
    """The canonical correlations of the columns before `middle` with the rest, and the two sets' ranks."""
    bases = []
    for block in products[:middle, :middle], products[middle:, middle:]:
        sizes, axes = np.linalg.eigh(block)
        bases.append(axes[:, sizes > _NOTHING_LEFT] / np.sqrt(sizes[sizes > _NOTHING_LEFT]))
    cross = bases[0].T @ products[:middle, middle:] @ bases[1]
    found = np.linalg.svd(cross, compute_uv=False) if min(cross.shape) > 1 else np.linalg.norm(cross)
    return np.atleast_1d(cross.item() if cross.size == 1 else found).clip(-1, 1), len(cross), cross.shape[1]


def _curves(standard: Floats, weights: Floats) -> Floats:
    """The centred square and cube, held level in the far tails so that no outlier makes a curve."""
    held = standard.clip(-_FAR, _FAR)
    powers = np.vstack([held * held, held * held * held])
    centred: Floats = powers - (powers @ weights / weights.sum())[:, None]
    return centred


def _logistic(x: Floats, response: np.ndarray, weights: Floats, slopes: Floats) -> float:
    """The largest log likelihood of a multinomial logit, by Newton's method. It updates `slopes` in place."""
    observed = response == np.arange(len(slopes) + 1)[:, None]

    def fit(at: Floats) -> tuple[Floats, float]:
        logs = log_softmax(np.vstack([np.zeros(len(response)), at @ x]), axis=0)
        return np.exp(logs[1:]), float(np.sum((logs * observed) @ weights))

    chances, best = fit(slopes)
    for _ in range(50):
        # A trace of ridge copes with collinear columns, and with a level that they predict perfectly.
        curvature = np.block(
            [
                [(x * (weights * p * ((j == k) - q))) @ x.T for k, q in enumerate(chances)]
                for j, p in enumerate(chances)
            ]
        ) + 1e-8 * np.eye(slopes.size)
        gradient = (((observed[1:] - chances) * weights) @ x.T).ravel()
        step = np.linalg.solve(curvature, gradient)
        if step @ gradient < 1e-5:
            break
        while (trial := fit(slopes + step.reshape(slopes.shape)))[1] < best and step @ gradient > 1e-9:
            step /= 2
        slopes += step.reshape(slopes.shape)
        chances, best = trial
    return best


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
    deviance, df = sum(partial.deviance()[0] for partial in partials), sum(partial.df for partial in partials)
    return chi_square_test(deviance, df, "likelihood ratios, added up")
