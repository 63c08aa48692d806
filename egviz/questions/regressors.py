"""The rows and columns of a regression on some of a table's variables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from egviz.data.table import Floats, Ints, Table
from egviz.errors import EgvizError, counted, listing
from egviz.scores.design import Design, standard_units
from egviz.scores.logit import fit_logit, log_chances

Columns = Mapping[str, np.ndarray]
"""Each measurement's values as they are scored, and each other variable's codes."""
RIDGE = 1 / 25
"""A normal prior with sd 5 on a standardised log odds. It matters where a level is perfectly predicted."""
MAX_CELLS, MAX_LEVELS, MOST_CAUSES, _LEAST_CHANCE = 20_000_000, 1000, 8, 0.02


def columns_of(table: Table) -> Columns:
    return {
        name: table.scored(name) if name in table.measurements else codes
        for name, codes in zip(table.names, table.codes, strict=True)
    }


def standardised(values: Floats, weights: np.ndarray) -> Floats:
    centre, unit = standard_units(values, weights)
    return (values - centre) / unit


@dataclass(frozen=True, eq=False)
class Number:
    """One column, in standard units. A variable with levels stands as their `numbers`."""

    name: str
    centre: float
    unit: float
    numbers: Floats | None = None

    @classmethod
    def of(cls, table: Table, name: str) -> Self:
        numbers = None if name in table.measurements else table.level_numbers(name)
        values = table.scored(name) if numbers is None else table.numbers(name)
        return cls(name, *standard_units(values, table.weights), numbers)

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.name,)

    def __call__(self, columns: Columns) -> Floats:
        values = columns[self.name] if self.numbers is None else self.numbers[columns[self.name]]
        standard: Floats = ((values - self.centre) / self.unit)[None]
        return standard


@dataclass(frozen=True, eq=False)
class Indicators:
    """A column for each cell of some categories but the first. `groups` has each cell's column, from 1."""

    names: tuple[str, ...]
    groups: Ints
    labels: tuple[str, ...]
    centre, unit = 0.0, 1.0

    @classmethod
    def of(cls, table: Table, *names: str) -> Self:
        variables = [table.index(name) for name in names]
        counts = table.contingency(variables)
        groups, labels = np.zeros(counts.shape, np.int64), []
        if len(cells := np.argwhere(counts > 0)[1:]) >= MAX_LEVELS:
            raise EgvizError(
                f"A regression takes up to {MAX_LEVELS:,} levels of {listing(names)}. Merge some."
            )
        for cell in cells:
            labels.append(
                ", ".join(
                    f"{table.names[v]} = {table.levels[v][k]}" for v, k in zip(variables, cell, strict=True)
                )
            )
            groups[tuple(cell)] = len(labels)
        return cls(names, groups, tuple(labels))

    def __call__(self, columns: Columns) -> Floats:
        groups = self.groups[tuple(columns[name] for name in self.names)]
        indicators: Floats = (groups == np.arange(1, len(self.labels) + 1)[:, None]).astype(np.float64)
        return indicators


Term = Number | Indicators


def design(terms: Sequence[Term], columns: Columns, records: int) -> Floats:
    """A row of ones, and a row for each column of the terms."""
    return np.vstack([np.ones(records), *(term(columns) for term in terms)])


class Rows(NamedTuple):
    """The rows that have some variables. Each record counts for `stands_for` times its own weight."""

    table: Table
    stands_for: Floats

    @property
    def weights(self) -> Floats:
        weights: Floats = self.table.weights * self.stands_for
        return weights


def usable_rows(table: Table, names: Sequence[str]) -> Rows:
    """The complete rows, weighted to stand for all of them. Of a huge table, a random part."""
    variables = [table.index(name) for name in names]
    width = sum(
        2 if name in table.measurements else min(table.sizes[table.index(name)], MAX_LEVELS) for name in names
    )
    if (share := MAX_CELLS / max(width * len(table.weights), 1)) < 1:
        table = table.reweighted(
            table.weights * (np.random.default_rng(0).random(len(table.weights)) < share)
        )
    rows, present = table.complete(names), table.present(variables)
    if rows.rows < 3:
        raise EgvizError(f"Only {counted(rows.rows, 'row has', 'rows have')} all of {listing(names)}.")
    inverse = 1 / _chance_of_being(present, table)[present]
    return Rows(rows, inverse / np.average(inverse, weights=rows.weights))


def _chance_of_being(present: np.ndarray, table: Table) -> Floats:
    """Each record's chance of being complete, from the columns that clearly bear on that."""
    weights = table.weights.astype(np.float64)
    if present.all():
        return np.ones(len(weights))
    if (key := "columns that may cause gaps") not in table.derived:
        table.derived[key] = Design(table)
    whole: Design = table.derived[key]
    pulls, start, gaps = np.zeros(whole.widths.sum()), 0, standardised(present.astype(np.float64), weights)
    for columns, part in whole.chunks():
        # A gap stands at its column's mean, which says nothing either way.
        pulls += np.nan_to_num(columns) @ (part * gaps[start : start + len(part)])
        start += len(part)
    strongest = np.argsort(-np.abs(pulls))[:MOST_CAUSES]
    causes = strongest[pulls[strongest] ** 2 / table.rows > math.log(table.rows * max(len(pulls), 1))]
    if not len(causes):
        return np.ones(len(weights))
    x = np.hstack([np.nan_to_num(columns[causes]) for columns, _ in whole.chunks()])
    x, slopes = np.vstack([np.ones(len(weights)), x]), np.zeros((1, len(causes) + 1))
    fit_logit(x, present, weights, slopes, RIDGE)
    chances: Floats = np.exp(log_chances(slopes, x)[1]).clip(_LEAST_CHANCE)
    return chances
