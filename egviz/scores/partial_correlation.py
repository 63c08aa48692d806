"""The classical test of conditional independence between measurements."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, stdtr

from egviz.data.covariance import Covariance
from egviz.data.table import Floats
from egviz.graphs.separation import Independence
from egviz.scores.classical import ClassicalTest

_NOTHING_LEFT = 1e-12


def partial_correlation(data: Covariance, statement: Independence) -> float | None:
    """The correlation of a and b after regressing both on the conditioning set.

    It is None if there are too few rows to leave either of them any freedom.
    """
    pair, given, slopes = _regression(data, statement)
    left = data.correlation[np.ix_(pair, pair)] - data.correlation[np.ix_(pair, given)] @ slopes
    if data.rows - len(given) < 3 or min(left[0, 0], left[1, 1]) < _NOTHING_LEFT:
        return None
    return float(np.clip(left[0, 1] / math.sqrt(left[0, 0] * left[1, 1]), -1, 1))


def residuals(data: Covariance, statement: Independence) -> Floats | None:
    """What the conditioning set leaves unexplained of a and of b: two rows, in their own units.

    There is a column for each record, so the answer is None for a bare matrix.
    """
    if (table := data.records) is None:
        return None
    pair, given, slopes = _regression(data, statement)
    values = np.array([table.numbers(data.names[v]) for v in pair + given])
    deviations = data.deviations[pair + given, None]
    standard = (values - np.average(values, axis=1, weights=table.weights, keepdims=True)) / deviations
    left: Floats = (standard[:2] - slopes.T @ standard[2:]) * deviations[:2]
    return left


def partial_correlation_test(data: Covariance, statements: Sequence[Independence]) -> ClassicalTest:
    """The exact t test of one statement, or the likelihood ratio test of a chain with Bartlett's factors."""
    terms = []
    for statement in statements:
        r = partial_correlation(data, statement)
        if r is None:
            return ClassicalTest("t", 0.0, 0, 1.0, "too few rows to test with so many variables given")
        terms.append((r, max(1 - r * r, 1e-300), data.rows - len(statement.given) - 2))
    if len(terms) == 1:
        r, unexplained, df = terms[0]
        t = r * math.sqrt(df / unexplained)
        return ClassicalTest("t", t, df, 2 * float(stdtr(df, -abs(t))), f"partial correlation {r:.3f}")
    deviance = sum(-(df - 0.5) * math.log(unexplained) for _, unexplained, df in terms)
    p_value = float(chdtrc(len(terms), deviance)) if terms else 1.0
    return ClassicalTest("χ²", deviance, len(terms), p_value, "likelihood ratio, with Bartlett's correction")


def _regression(data: Covariance, statement: Independence) -> tuple[list[int], list[int], Floats]:
    """The pair, the conditioning set, and the standardised slopes of each of the pair on that set."""
    pair = [data.index(statement.a), data.index(statement.b)]
    given = [data.index(name) for name in sorted(statement.given)]
    correlation = data.correlation
    slopes = np.linalg.lstsq(correlation[np.ix_(given, given)], correlation[np.ix_(given, pair)])[0]
    return pair, given, slopes.astype(np.float64)
