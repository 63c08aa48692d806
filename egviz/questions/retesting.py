"""A second look at a dependence, which may be only what straight lines miss of the variables given."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from egviz.data.table import Floats, Table
from egviz.graphs.separation import Independence
from egviz.questions.regressors import MAX_CELLS, MAX_LEVELS, standardised
from egviz.scores.design import Design, level_counts, pooled, standard_units
from egviz.scores.estimate import Estimate
from egviz.scores.independence import TOO_FEW_ROWS, ClassicalTest, regressed, t_test
from egviz.scores.partial import ROWS_PER_CELL, Partial, curves

_CLEAR = 0.005


def retested(
    table: Table, statement: Independence, first: ClassicalTest
) -> tuple[ClassicalTest, Estimate] | None:
    """The test with curves and every level allowed for, and BIC's Bayes factor. None if neither matters."""
    rows = table.complete([statement.a, statement.b, *sorted(statement.given)])
    given = list(enumerate(rows.names))[2:]
    bent = [_bends(rows, name) for _, name in given if rows.quantitative(name)]
    merged = [
        (v, k)
        for v, name in given
        if not rows.quantitative(name)
        for k in np.flatnonzero(pooled(level_counts(rows, v)))
    ]
    width = sum(map(len, bent)) + len(merged)
    if not width or (not merged and rows.rows < ROWS_PER_CELL * (width + len(given))):
        return None
    if len(merged) > MAX_LEVELS or len(merged) * len(rows.weights) > MAX_CELLS:
        return replace(TOO_FEW_ROWS, method="too many levels are given"), Estimate(0.0, None)
    more = np.vstack([*bent, *(rows.codes[v] == k for v, k in merged)]).astype(np.float64)
    longest = max(rows.names, key=len)
    added = {f"{longest} {k}": column for k, column in enumerate(more)}
    wider = replace(
        rows,
        names=(*rows.names, *added),
        levels=(*rows.levels, *[("",)] * len(added)),
        codes=np.vstack([rows.codes, np.zeros(more.shape, rows.codes.dtype)]),
        measurements={**rows.measurements, **added},
    )
    if not merged and not _matter(Design(wider), len(rows.names)):
        return None
    partial = Partial(wider, replace(statement, given=statement.given.union(added)))
    if not partial.df:
        return TOO_FEW_ROWS, Estimate(0.0, None)
    test, allowed = (
        partial.test(),
        " and ".join(["curves and spread"] * bool(bent) + ["every level"] * bool(merged)),
    )
    if test.name == "t":
        test = _robust(partial, test)
    weight = Estimate((partial.deviance().value - partial.df * math.log(rows.rows)) / 2, None)
    return replace(test, method=f"{test.method}, allowing for {allowed}", rows=first.rows), weight


def _robust(partial: Partial, test: ClassicalTest) -> ClassicalTest:
    """Where means bend, spreads tend to vary too. Shah and Peters's (2020) statistic does not mind that."""
    weights = partial.table.weights
    products = math.prod(standardised(partial.residuals(side), weights) for side in (0, 1))
    mean, spread = standard_units(np.asarray(products), weights)
    robust = t_test(mean / math.hypot(mean, spread), test.df)
    return replace(test, p_value=max(test.p_value, robust.p_value), exact=False)


def _bends(rows: Table, name: str) -> Floats:
    values = [standardised(rows.numbers(name), rows.weights)] * bool(rows.scale(name))
    return np.vstack([curves(standardised(rows.scored(name), rows.weights)), *values])


def _matter(design: Design, own: int) -> bool:
    """Whether the variables after the first so many help to explain the first two."""
    pair, straight = int(design.widths[:2].sum()), int(design.widths[:own].sum())
    _, before, fewer = regressed(design.correlation[:straight, :straight], pair, 1e-9)
    _, after, more = regressed(design.correlation, pair, 1e-9)
    logs = [np.linalg.slogdet(left + 1e-12 * np.eye(pair))[1] for left in (before, after)]
    return bool(
        more > fewer
        and chdtrc(pair * (more - fewer), (design.table.rows - more) * (logs[0] - logs[1])) < _CLEAR
    )
