"""One variable given its parents: a linear regression for a measurement, and a logistic one for the rest."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtri, ndtri, stdtrit

from egviz.data.table import Floats, Table
from egviz.errors import EgvizError, listing
from egviz.questions.regressors import (
    RIDGE,
    Columns,
    Indicators,
    Number,
    Rows,
    Term,
    columns_of,
    design,
    usable_rows,
)
from egviz.scores.estimate import tails
from egviz.scores.logit import fit_logit, log_chances

MAX_PARAMETERS, MAX_WORK, ROWS_PER_CELL = 1500, 3e10, 10
INTERCEPT = "(intercept)"
Parameter = tuple[str, str, float, float, float]
"""The level that it is for, its term, its estimate and the two ends of its interval."""


def _own_units(terms: Sequence[Term]) -> tuple[list[str], Floats]:
    """The terms' labels, and the matrix that takes standardised slopes to slopes in their own units."""
    labels = [INTERCEPT, *(label for term in terms for label in term.labels)]
    matrix = np.diag([1.0, *(1 / term.unit for term in terms for _ in term.labels)])
    matrix[0, 1:] = [-term.centre / term.unit for term in terms for _ in term.labels]
    return labels, matrix


@dataclass(frozen=True, eq=False)
class Linear:
    """`slopes`, their `covariance` and the residual `sd` are in the standard units of `own`."""

    own: Number
    terms: tuple[Term, ...]
    slopes: Floats
    covariance: Floats
    sd: float
    df: int
    rows: int

    @classmethod
    def of(cls, own: Number, terms: Sequence[Term], products: Floats, rows: int) -> Self:
        """From the mean products of the design's columns and, last, the variable's own."""
        inverse = np.linalg.pinv(products[:-1, :-1], 1e-11, hermitian=True)
        slopes, df = inverse @ products[:-1, -1], rows - round(float(np.sum(inverse * products[:-1, :-1])))
        if df < 1:
            raise EgvizError(f"There are too few rows to fit {own.name} on its {len(terms)} parents.")
        variance = max(products[-1, -1] - slopes @ products[:-1, -1], 1e-14) * rows / df
        return cls(own, tuple(terms), slopes, inverse * variance / rows, math.sqrt(variance), df, rows)

    @property
    def spread(self) -> float:
        return self.sd * self.own.unit

    @property
    def bic(self) -> float:
        return self.rows * math.log(self.sd**2 * self.df) + (self.rows - self.df) * math.log(self.rows)

    def mean(self, columns: Columns, records: int) -> Floats:
        return self.own.centre + self.own.unit * (self.slopes @ design(self.terms, columns, records))

    def draw(self, columns: Columns, records: int, rng: np.random.Generator) -> np.ndarray:
        return self.mean(columns, records) + self.spread * rng.standard_normal(records)

    def log_density(self, columns: Columns, values: np.ndarray) -> Floats:
        z = (values - self.mean(columns, len(values))) / self.spread
        found: Floats = -(z**2) / 2 - math.log(self.spread * math.sqrt(2 * math.pi))
        return found

    def parameters(self, coverage: float) -> Iterator[Parameter]:
        labels, matrix = _own_units(self.terms)
        slopes = self.own.unit * matrix @ self.slopes + self.own.centre * (np.arange(len(labels)) == 0)
        errors = self.own.unit * np.sqrt(np.diag(matrix @ self.covariance @ matrix.T).clip(0))
        lower, upper = stdtrit(self.df, tails(coverage))
        for label, slope, error in zip(labels, slopes, errors, strict=True):
            yield "", label, slope, slope + lower * error, slope + upper * error
        widest, narrowest = self.spread * np.sqrt(self.df / chdtri(self.df, tails(coverage)[::-1]))
        yield "", "(residual sd)", self.spread, narrowest, widest


@dataclass(frozen=True, eq=False)
class Logit:
    """`slopes` has a row for each of the `levels` but the first."""

    levels: tuple[str, ...]
    terms: tuple[Term, ...]
    slopes: Floats
    covariance: Floats
    bic: float
    rows: int

    def draw(self, columns: Columns, records: int, rng: np.random.Generator) -> np.ndarray:
        totals = np.exp(log_chances(self.slopes, design(self.terms, columns, records))).cumsum(axis=0)
        return np.asarray((totals[:-1] <= rng.random(records)).sum(axis=0))

    def log_density(self, columns: Columns, values: np.ndarray) -> Floats:
        logs = log_chances(self.slopes, design(self.terms, columns, len(values)))
        return np.take_along_axis(logs, values[None].astype(np.int64), 0).ravel()

    def parameters(self, coverage: float) -> Iterator[Parameter]:
        (labels, matrix), (lower, upper) = _own_units(self.terms), ndtri(tails(coverage))
        for k, level in enumerate(self.levels[1:]):
            own = slice(k * len(labels), (k + 1) * len(labels))
            errors = np.sqrt(np.diag(matrix @ self.covariance[own, own] @ matrix.T).clip(0))
            for label, slope, error in zip(labels, matrix @ self.slopes[k], errors, strict=True):
                yield (
                    f"{level} against {self.levels[0]}",
                    label,
                    slope,
                    slope + lower * error,
                    slope + upper * error,
                )


Conditional = Linear | Logit


def conditional(table: Table, name: str, parents: Sequence[str]) -> Conditional:
    """Parents act additively, unless the categories among them clearly act together."""
    rows = usable_rows(table, [name, *parents])
    table = rows.table
    numbers = [Number.of(table, each) for each in parents if table.quantitative(each)]
    categories = [each for each in parents if not table.quantitative(each)]
    found = [_regression(rows, [*numbers, *(Indicators.of(table, each) for each in categories)])]
    cells = table.cells(map(table.index, categories))
    if (
        len(categories) > 1
        and cells <= min(table.rows / ROWS_PER_CELL, 60)
        and _feasible(table, cells + len(numbers))
    ):
        found.append(_regression(rows, [*numbers, Indicators.of(table, *categories)]))
    return min(found, key=lambda each: each.bic)


def _feasible(table: Table, columns: int) -> bool:
    parameters = columns * (1 if table.names[0] in table.measurements else table.sizes[0] - 1)
    return parameters <= MAX_PARAMETERS and parameters**2 * len(table.weights) <= MAX_WORK


def _regression(rows: Rows, terms: Sequence[Term]) -> Conditional:
    table, weights = rows.table, rows.weights
    name, columns = table.names[0], columns_of(table)
    if not _feasible(table, 1 + sum(len(term.labels) for term in terms)):
        raise EgvizError(
            f"A regression of {name} on {listing(table.names[1:]) or 'nothing'} has too many "
            "parameters to fit. "
            "Merge rare levels, or remove an arrow."
        )
    x = design(terms, columns, len(weights))
    if name in table.measurements:
        x = np.vstack([x, (own := Number.of(table, name))(columns)])
        return Linear.of(own, terms, (x * weights) @ x.T / weights.sum(), table.rows)
    slopes = np.zeros((table.sizes[0] - 1, len(x)))
    best, curvature = (
        fit_logit(x, table.codes[0], weights, slopes, RIDGE) if len(slopes) else (0.0, np.eye(0))
    )
    bic = slopes.size * math.log(table.rows) - 2 * best
    return Logit(
        table.levels[0], tuple(terms), slopes, np.linalg.inv(curvature).astype(np.float64), bic, table.rows
    )
