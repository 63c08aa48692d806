"""Classical tests of conditional independence: G² for counts, and partial correlation for measurements."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import chdtrc, rel_entr, stdtr

from egviz.data.covariance import Covariance
from egviz.data.table import Floats, Ints, Table
from egviz.errors import counted, number
from egviz.graphs.separation import Independence
from egviz.scores.margins import Moments, Side, informative


@dataclass(frozen=True)
class ClassicalTest:
    """A classical test of independence.

    :param name, statistic, df, p_value: Such as G², its value, its degrees of freedom and its tail.
    :param method: How the p-value was found, in words.
    :param draws: The Monte Carlo tables behind it, or 0 if it comes from a distribution function.
    :param rows: The rows that it used, if gaps left it fewer than all.
    :param exact: Whether the p-value is exact: given the margins for G², and for normal errors for t and F.

    >>> step = egviz.compare(egviz.parse_graph("A -- B"), egviz.parse_graph("A"), egviz.BDeu("czech"))
    >>> print(step.classical_test)
    G² = 9.66 on 1 df, p ≈ 0.0019 (chi-square)
    """

    name: str
    statistic: float
    df: int
    p_value: float
    method: str
    draws: int = 0
    rows: int | None = None
    exact: bool = False

    def __str__(self) -> str:
        if self.rows == 0:
            return "none, since no row has all of its variables"
        if self.draws and self.p_value <= 1 / (self.draws + 1):
            p = f"p ≤ {self.p_value:.2g}"
        else:
            p = (
                "p < 1e-300"
                if self.p_value < 1e-300
                else f"p {'=' if self.exact else '≈'} {self.p_value:.2g}"
            )
        df = f"{self.df:,}" if self.df < 10**12 else f"over 10^{len(str(self.df)) - 1}"
        rows = "" if self.rows is None else f"; {counted(self.rows, 'complete row')}"
        return f"{self.name} = {number(self.statistic)} on {df} df, {p} ({self.method}{rows})"


TOO_FEW_ROWS = ClassicalTest("t", 0.0, 0, 1.0, "too few rows for the variables of the test")

# The number of Monte Carlo tables falls from the first to the second as they grow, to keep a click quick.
_MOST_DRAWS, _FEWEST_DRAWS = 1999, 199
_DRAWN_NUMBERS = 2_000_000
_AMPLE = 5
# In standard deviations. A mean that is this far off takes a level of 5% to 5.5%.
_MOST_BIAS = 0.05
# A sparse table's G² that is more skewed than this has few values, and no curve follows their steps.
_MOST_SKEWNESS = 0.75


@dataclass(frozen=True)
class Stratum:
    """The counts of a by b among the rows at one level of the conditioning set, without its empty margins."""

    given: tuple[str, ...]
    a_levels: tuple[str, ...]
    b_levels: tuple[str, ...]
    counts: Floats


def strata(table: Table, statement: Independence, most: int | None = None) -> list[Stratum]:
    """The non-empty strata behind a statement, or the `most` largest. `given` is in alphabetical order."""
    a, b = table.index(statement.a), table.index(statement.b)
    given = [table.index(name) for name in sorted(statement.given)]
    index = table.cell_index(given)
    totals = np.bincount(index, table.weights)
    largest = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)][:most]
    found = []
    for records in (np.flatnonzero(index == k) for k in np.sort(largest)):
        rows, row = np.unique(table.codes[a, records], return_inverse=True)
        columns, column = np.unique(table.codes[b, records], return_inverse=True)
        counts = np.bincount(row * len(columns) + column, table.weights[records], len(rows) * len(columns))
        found.append(
            Stratum(
                tuple(table.levels[v][table.codes[v, records[0]]] for v in given),
                tuple(table.levels[a][k] for k in rows),
                tuple(table.levels[b][k] for k in columns),
                counts.astype(np.float64).reshape(len(rows), len(columns)),
            )
        )
    return found


def g_squared_test(table: Table, statements: Sequence[Independence], seed: int = 0) -> ClassicalTest:
    """G² and its degrees of freedom, summed over a chain of statements.

    The p-value is the χ² tail only where G² is known to follow it. Elsewhere it is conditional on each
    stratum's margins, with the statements of a chain taken as independent.
    """
    statistic, df, sides = 0.0, 0, []
    for s in statements:
        a, b, given = table.index(s.a), table.index(s.b), [table.index(name) for name in sorted(s.given)]
        df += (table.sizes[a] - 1) * (table.sizes[b] - 1) * table.cells(given)
        deviance, rows, columns = _tabulated(table, a, b, given)
        statistic += max(deviance, 0.0)
        sides.append((rows, columns))
    test = partial(ClassicalTest, "G²", statistic, df)
    fixed = test(1.0, "exact: the margins allow no other value", exact=True)
    if not sides or not (margins := informative(sides)).df:
        return fixed
    sparse = margins.least_expected < _AMPLE
    if not sparse and margins.df == df and negligible(margins.excess, df):
        return test(float(chdtrc(df, statistic)), "chi-square")
    if sparse and (tail := margins.exact_tail(statistic)) is not None:
        return test(tail, "exact, given the margins", exact=len(statements) == 1)
    moments = margins.moments()
    if moments.variance < 1e-20 * margins.df:
        return fixed
    draws = min(_MOST_DRAWS, int(_DRAWN_NUMBERS / margins.work) // 100 * 100 - 1)
    if sparse and moments.skewness > _MOST_SKEWNESS and draws >= _FEWEST_DRAWS:
        p_value = (1 + margins.as_extreme(statistic, draws, np.random.default_rng(seed))) / (1 + draws)
        return test(p_value, f"Monte Carlo, {draws:,} draws: the table is sparse", draws)
    return test(moments.tail(statistic), f"corrected chi-square: {by_chance(moments)}")


def negligible(bias: float, df: int) -> bool:
    """Whether χ² serves for a statistic whose mean is so far from `df`."""
    return abs(bias) <= _MOST_BIAS * math.sqrt(2 * df)


def by_chance(moments: Moments) -> str:
    return f"chance alone gives {moments.mean:,.1f} on average"


def _tabulated(table: Table, a: int, b: int, given: Sequence[int]) -> tuple[float, Side, Side]:
    """G², and the totals of each stratum's rows and columns. Empty cells are never allocated."""
    height, width = table.sizes[a], table.sizes[b]
    keys = (table.cell_index(given) * height + table.codes[a]) * width + table.codes[b]
    cells, counts = _totals(keys, table.weights)
    layer = cells // (height * width)
    expected, sides = 1 / np.bincount(layer, counts)[layer], []
    for keys, levels in (cells // width, height), (layer * width + cells % width, width):
        lines, totals = _totals(keys, counts)
        expected *= totals[lines.searchsorted(keys)]
        sides.append(Side(lines // levels, totals, np.ones(len(lines))))
    return 2 * float(rel_entr(counts, expected).sum()), sides[0], sides[1]


def _totals(keys: Ints, weights: Ints | Floats) -> tuple[Ints, Floats]:
    """The keys that occur, in order, and the weight of each."""
    if keys.max(initial=0) > 4 * len(keys):
        seen, place = np.unique(keys, return_inverse=True)
        return seen, np.bincount(place, weights).astype(np.float64)
    totals = np.bincount(keys, weights).astype(np.float64)
    return np.flatnonzero(totals), totals[totals > 0]


def g_squared(counts: Floats) -> float:
    """The deviance of independence in a two-way table, which may have empty margins."""
    return 2 * float(rel_entr(counts, np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()).sum())


_NOTHING_LEFT = 1e-12


def partial_correlation(data: Covariance, statement: Independence) -> float | None:
    """The correlation of a and b after regressing both on the conditioning set.

    It is None if there are too few rows to leave either of them any freedom.
    """
    _, left = _regression(data, statement)
    if data.rows - len(statement.given) < 3 or min(left[0, 0], left[1, 1]) < _NOTHING_LEFT:
        return None
    return float(np.clip(left[0, 1] / math.sqrt(left[0, 0] * left[1, 1]), -1, 1))


def residuals(data: Covariance, statement: Independence) -> Floats | None:
    """What the conditioning set leaves unexplained of a and of b: two rows, in their own units.

    There is a column for each record, so the answer is None for a bare matrix.
    """
    if (table := data.records) is None:
        return None
    variables, slopes = _variables(data, statement), _regression(data, statement)[0]
    values = np.array([table.scored(data.names[v]) for v in variables])
    deviations = data.deviations[variables, None]
    standard = (values - np.average(values, axis=1, weights=table.weights, keepdims=True)) / deviations
    left: Floats = (standard[:2] - slopes.T @ standard[2:]) * deviations[:2]
    return left


def t_test(r: float, df: int) -> ClassicalTest:
    t = r * math.sqrt(df / max(1 - r * r, 1e-300))
    return ClassicalTest(
        "t", t, df, 2 * float(stdtr(df, -abs(t))), f"partial correlation {number(r, 3)}", exact=True
    )


def partial_correlation_test(data: Covariance, statements: Sequence[Independence]) -> ClassicalTest:
    """The exact t test of one statement, or the likelihood ratio test of a chain with Bartlett's factors."""
    terms = []
    for statement in statements:
        r = partial_correlation(data, statement)
        if r is None:
            return TOO_FEW_ROWS
        terms.append((r, data.rows - len(statement.given) - 1))
    if len(terms) == 1:
        return t_test(terms[0][0], terms[0][1] - 1)
    deviances = [bartlett(np.array([r]), rows, 1, 1) for r, rows in terms]
    return chi_square_test(sum(deviances), len(terms), "likelihood ratio, with Bartlett's correction")


def chi_square_test(deviance: float, df: int, method: str) -> ClassicalTest:
    return ClassicalTest("χ²", deviance, df, float(chdtrc(df, deviance)) if df else 1.0, method)


def bartlett(correlations: Floats, rows: int, a: int, b: int) -> float:
    """The corrected deviance of the canonical correlations of a with b columns, in so many free `rows`."""
    return -float((rows - (a + b + 1) / 2) * np.log((1 - correlations**2).clip(1e-300)).sum())


def regressed(products: Floats, own: int, tolerance: float | None = None) -> tuple[Floats, Floats, int]:
    """The slopes of the first `own` columns on the rest, the residuals' products, and the rest's rank."""
    slopes, _, rank, _ = np.linalg.lstsq(products[own:, own:], products[own:, :own], tolerance)
    return slopes.astype(np.float64), products[:own, :own] - products[:own, own:] @ slopes, int(rank)


def _variables(data: Covariance, statement: Independence) -> list[int]:
    return [*map(data.index, (statement.a, statement.b, *sorted(statement.given)))]


def _regression(data: Covariance, statement: Independence) -> tuple[Floats, Floats]:
    variables = _variables(data, statement)
    return regressed(data.correlation[np.ix_(variables, variables)], 2)[:2]
