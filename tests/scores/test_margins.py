"""G²'s distribution given the margins, against a listing of every table."""

import math
from itertools import product

import numpy as np
import pytest
from scipy.stats import chi2, chi2_contingency

from benchmarks.level import Shape
from egviz import Independence, Table
from egviz.scores import margins
from egviz.scores.independence import g_squared_test

AB = [Independence("a", "b")]


def every_table(rows, columns):
    """The G² and the probability of each."""

    def tables(rows, left):
        if len(rows) == 1:
            yield [left]
            return
        for some in product(*(range(min(n, rows[0]) + 1) for n in left[:-1])):
            if 0 <= rows[0] - sum(some) <= left[-1]:
                row = np.array([*some, rows[0] - sum(some)])
                yield from ([row, *rest] for rest in tables(rows[1:], left - row))

    found = np.array(list(tables(rows, np.array(columns))))
    ratios = np.where(found > 0, found / np.outer(rows, columns) * sum(rows), 1)
    logs = -np.vectorize(math.lgamma)(found + 1).sum(axis=(1, 2))
    chances = np.exp(logs - logs.max())
    return 2 * (found * np.log(ratios)).sum(axis=(1, 2)), chances / chances.sum()


def strata(*pairs):
    def side(totals):
        return margins.Side(np.zeros(len(totals), int), np.array(totals, float), np.ones(len(totals)))

    return margins.informative([(side(rows), side(columns)) for rows, columns in pairs])


def two_way(counts):
    counts = np.array(counts)
    levels = {name: list(map(str, range(size))) for name, size in zip("ab", counts.shape, strict=True)}
    return Table.from_codes(levels, np.indices(counts.shape).reshape(2, -1), counts.ravel())


PAIRS = [
    ([2, 2], [2, 2]),
    ([3, 9, 1], [4, 4, 5]),
    ([1, 1, 2, 2, 3], [2, 1, 1, 5]),
    ([12, 12], [8, 8, 8]),
    ([700, 900], [1000, 600]),
    ([4, 6, 99_990], [9, 30, 99_961]),
]


def test_the_mean_and_variance_are_those_of_all_tables():
    total = np.zeros(2)
    for pair in PAIRS:
        values, chances = every_table(*pair)
        mean, variance = values @ chances, (values - values @ chances) ** 2 @ chances
        moments, total = strata(pair).moments(), total + np.array([mean, variance])
        assert moments.mean == pytest.approx(mean, rel=1e-4)
        assert moments.variance == pytest.approx(variance, rel=0.01)
    assert strata(*PAIRS, ([5], [2, 3])).moments()[:2] == pytest.approx(total, rel=0.01)


@pytest.mark.parametrize("pair", PAIRS[1:4])
def test_drawn_tables_have_the_tail_of_all_tables(pair):
    values, chances = every_table(*pair)
    at = values[np.abs(values - 1.3 * values @ chances).argmin()]
    drawn = strata(pair).as_extreme(at, 20_000, np.random.default_rng(0)) / 20_000
    assert drawn == pytest.approx(chances[values >= at - 1e-9].sum(), abs=0.012)


def test_interpolated_moments_are_close(monkeypatch):
    totals = np.random.default_rng(0).integers(1, 400, 120)
    whole = strata((totals, totals)).moments()
    monkeypatch.setattr(margins, "_MOST_PAIRS", 1_000)
    rough = strata((totals, totals)).moments()
    assert rough != whole and abs(rough.mean - whole.mean) < 0.05 * math.sqrt(whole.variance)
    assert rough.variance == pytest.approx(whole.variance, rel=0.01)


def test_counts_past_32_bits():
    huge = 3 * 10**11
    test = g_squared_test(two_way([[huge, huge], [4, 0]]), AB)
    assert test.exact and test.p_value == pytest.approx(2 / 2**4) and "p = 0.12" in str(test)
    test = g_squared_test(two_way([[huge, huge, huge], [0, 3, 0]]), AB)
    assert test.draws and test.p_value == pytest.approx(3 / 3**3, abs=0.025) and "p ≈" in str(test)
    # A third column of one row adds nothing, so the huge cells decide.
    counts = [[huge + 10**6, huge, 1], [huge, huge, 0]]
    plain = chi2_contingency(np.array(counts, float)[:, :2], correction=False).statistic
    assert g_squared_test(two_way(counts), AB).p_value == pytest.approx(chi2.sf(plain, 1), abs=0.04)


def test_margins_that_allow_one_value():
    codes = np.array([np.arange(5_000), np.arange(5_000) // 2])
    levels = {"a": list(map(str, range(5_000))), "b": list(map(str, range(2_500)))}
    test = g_squared_test(Table.from_codes(levels, codes), AB)
    assert (test.p_value, test.exact) == (1, True)


@pytest.mark.parametrize(
    "shape",
    [
        Shape(12, 12, (10,), 9_000),
        Shape(2, 3, (3,) * 4, 300, 1),
        Shape(25, 25, (2,), 600, 2, measured=True),
    ],
    ids=str,
)
def test_the_level_is_held(shape):
    rng = np.random.default_rng(1)
    assert 0.02 <= np.mean([shape.tested(rng)[0].p_value <= 0.05 for _ in range(300)]) <= 0.08
