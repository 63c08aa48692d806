"""Classical tests of conditional independence: G² for counts, and partial correlation for measurements."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, rel_entr, stdtr, xlogy

from egviz.data.covariance import Covariance
from egviz.data.table import Floats, Table
from egviz.errors import counted
from egviz.graphs.separation import Independence


@dataclass(frozen=True)
class ClassicalTest:
    """A classical test of independence.

    :param name, statistic, df, p_value: Such as G², its value, its degrees of freedom and its tail.
    :param method: How the p-value was found, in words.
    :param draws: The Monte Carlo tables behind it, or 0 if it comes from a distribution function.
    :param rows: The rows that it used, if gaps left it fewer than all.

    >>> step = egviz.compare(egviz.parse_graph("A -- B"), egviz.parse_graph("A"), egviz.BDeu("czech"))
    >>> print(step.classical_test)
    G² = 9.66 on 1 df, p = 0.0019 (chi-square)
    """

    name: str
    statistic: float
    df: int
    p_value: float
    method: str
    draws: int = 0
    rows: int | None = None

    def __str__(self) -> str:
        if self.rows == 0:
            return "none, since no row has all of its variables"
        if self.draws and self.p_value <= 1 / (self.draws + 1):
            p = f"p ≤ {self.p_value:.2g}"
        else:
            p = (
                "p < 1e-300"
                if self.p_value < 1e-300
                else f"p {'≈' if self.draws else '='} {self.p_value:.2g}"
            )
        df = f"{self.df:,}" if self.df < 10**12 else f"over 10^{len(str(self.df)) - 1}"
        rows = "" if self.rows is None else f"; {counted(self.rows, 'complete row')}"
        return f"{self.name} = {self.statistic:,.2f} on {df} df, {p} ({self.method}{rows})"


TOO_FEW_ROWS = ClassicalTest("t", 0.0, 0, 1.0, "too few rows for the variables of the test")

# The number of Monte Carlo tables falls from the first to the second as they grow, to keep a click quick.
_MOST_DRAWS, _FEWEST_DRAWS = 1999, 199
_DRAWN_CELLS = 1_000_000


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
    order = np.argsort(index, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(index[order])) + 1) if len(order) else []
    if most is not None and len(groups) > most:
        largest = np.argsort([-table.weights[group].sum() for group in groups], kind="stable")[:most]
        groups = [groups[k] for k in sorted(largest)]
    found = []
    for records in groups:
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

    The p-value is the chi-square tail unless a table is sparse by Cochran's rule. Then it is estimated from
    tables drawn with each stratum's margins fixed, independently for each statement of a chain.
    """
    tables: list[Floats] = []
    df, sparse = 0, False
    for statement in statements:
        a, b = (table.sizes[table.index(name)] for name in (statement.a, statement.b))
        layers = table.cells(map(table.index, statement.given))
        df += (a - 1) * (b - 1) * layers
        counts = [stratum.counts for stratum in strata(table, statement)]
        sparse |= _is_sparse(counts, a * b * layers)
        tables += [c for c in counts if min(c.shape) > 1]
    statistic = max(sum(map(g_squared, tables)), 0.0)
    if not sparse:
        return ClassicalTest("G²", statistic, df, float(chdtrc(df, statistic)) if df else 1.0, "chi-square")
    draws = _MOST_DRAWS if sum(c.size for c in tables) * _MOST_DRAWS <= _DRAWN_CELLS else _FEWEST_DRAWS
    p_value = (1 + _as_extreme(tables, draws, np.random.default_rng(seed))) / (1 + draws)
    return ClassicalTest(
        "G²", statistic, df, p_value, f"Monte Carlo, {draws:,} draws: the table is sparse", draws
    )


def g_squared(counts: Floats) -> float:
    """The deviance of independence in a two-way table, which may have empty margins."""
    return 2 * float(rel_entr(counts, _expected(counts)).sum())


def _expected(counts: Floats) -> Floats:
    expected: Floats = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return expected


def _is_sparse(tables: list[Floats], cells: int) -> bool:
    """Whether any expected count is under 1, or over a fifth are under 5."""
    if sum(c.size for c in tables) < cells:
        return True
    expected = np.concatenate([_expected(c).ravel() for c in tables])
    return bool(expected.min() < 1 or np.mean(expected < 5) > 0.2)


def _as_extreme(tables: list[Floats], draws: int, rng: np.random.Generator) -> int:
    """How many draws have a G² at least as large. With margins fixed, only Σ n log n varies."""
    from scipy.stats import random_table  # slow to import, and most tables are not sparse

    excess = np.zeros(draws)
    for counts in tables:
        rows, columns = counts.sum(axis=1).astype(np.int64), counts.sum(axis=0).astype(np.int64)
        drawn = random_table.rvs(rows, columns, size=draws, random_state=rng)
        excess += xlogy(drawn, drawn).sum(axis=(1, 2)) - xlogy(counts, counts).sum()
    return int(np.sum(excess >= -1e-7))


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
    return ClassicalTest("t", t, df, 2 * float(stdtr(df, -abs(t))), f"partial correlation {r:.3f}")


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
