"""An adjusted effect by the g-formula: predict every row's outcome under two exposures, and average the gap.

Its error is the sandwich estimate, so the interval does not rest on equal variances or normal errors.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, stdtrit

from egviz.data.covariance import Covariance, Data
from egviz.data.distribution import level_of
from egviz.data.table import Floats, Table
from egviz.errors import EgvizError, counted, listing
from egviz.questions.regressors import (
    RIDGE,
    Indicators,
    Number,
    Rows,
    columns_of,
    standard_units,
    standardised,
    usable_rows,
)
from egviz.scores.independence import regressed
from egviz.scores.logit import fit_logit

AMPLE_CELL, ROWS_PER_COLUMN, FEW_LEVELS = 5, 10, 8
_NEGATIVES = ("no", "false", "none", "absent", "0")
_NOTHING_LEFT, _NUDGE = 1e-9, 1e-3


class Contrast(NamedTuple):
    """Two `levels` of the exposure, or else a step of one unit; and the outcome's `level`, if it has any."""

    exposure: str
    outcome: str
    levels: tuple[str, str] | None = None
    level: str | None = None

    @property
    def cause(self) -> str:
        if self.levels:
            return f"setting {self.exposure} to {self.levels[1]} in place of {self.levels[0]}"
        return f"raising {self.exposure} by 1"

    @property
    def measure(self) -> str:
        return self.outcome if self.level is None else f"the probability that {self.outcome} is {self.level}"


def contrast_of(
    data: Data, x: str, y: str, levels: Sequence[object] | None = None, level: object = None
) -> Contrast:
    """By default, a category's last level stands against its first, or against one that means no."""

    def ends(name: str, chosen: Sequence[object] | None) -> tuple[str, ...] | None:
        v = data.index(name)
        if not isinstance(data, Table) or name in data.measurements:
            if chosen:
                raise EgvizError(f"{name} is a measurement, so it has no levels to choose from.")
            return None
        own = data.levels[v]
        if chosen:
            return tuple(own[level_of(name, own, value)] for value in chosen)
        if len(seen := [each for each, rows in zip(own, data.contingency([v]), strict=True) if rows]) < 2:
            raise EgvizError(f"{name} never varies, so the data say nothing of an effect.")
        if name in data.ordered and len(own) > 2:
            return None
        first = next((each for each in seen if each.casefold() in _NEGATIVES), seen[0])
        return first, [each for each in seen if each != first][-1]

    pair, last = ends(x, levels), ends(y, None if level is None else [level])
    if pair and (len(pair) != 2 or pair[0] == pair[1]):
        raise EgvizError(f"Choose two different levels of {x} to compare.")
    return Contrast(x, y, (pair[0], pair[1]) if pair else None, last[-1] if last else None)


class Adjusted(NamedTuple):
    estimate: float
    standard_error: float
    df: int
    rows: int

    @property
    def interval(self) -> tuple[float, float]:
        half = float(stdtrit(self.df, 0.975)) * self.standard_error
        return self.estimate - half, self.estimate + half


def adjusted(data: Data, contrast: Contrast, given: Sequence[str]) -> Adjusted:
    if isinstance(data, Covariance) and data.records is None:
        return _from_matrix(data, contrast, given)
    table = data if isinstance(data, Table) else data.records
    assert table is not None
    return _Standardisation(
        usable_rows(table, [contrast.exposure, contrast.outcome, *given]), contrast
    ).result()


def _from_matrix(data: Covariance, contrast: Contrast, given: Sequence[str]) -> Adjusted:
    x, y, *rest = map(data.index, (contrast.exposure, contrast.outcome, *given))
    _, left, rank = regressed(data.correlation[np.ix_([x, y, *rest], [x, y, *rest])], 2)
    _require_freedom(left[0, 0], df := data.rows - rank - 2, contrast, given)
    slope, unit = left[0, 1] / left[0, 0], data.deviations[y] / data.deviations[x]
    error = math.sqrt(max(left[1, 1] / left[0, 0] - slope**2, 0) / df)
    return Adjusted(float(slope * unit), float(error * unit), df, data.rows)


def _require_freedom(left: float, df: int, contrast: Contrast, given: Sequence[str]) -> None:
    if df < 1:
        raise EgvizError(f"There are too few rows to adjust for {counted(len(given), 'variable')}.")
    if left < _NOTHING_LEFT:
        among = f" among rows that are alike in {listing(given)}" * bool(given)
        raise EgvizError(f"{contrast.exposure} never varies{among}, so the data say nothing of its effect.")


class _Standardisation:
    """The table has the exposure, the outcome, and then what is adjusted for."""

    def __init__(self, rows: Rows, contrast: Contrast) -> None:
        self.table, self.stands_for, self.weights = (table := rows.table), rows.stands_for, rows.weights
        self.contrast, self.given, self.binary = contrast, table.names[2:], contrast.level is not None
        self.unit = 1.0
        if contrast.level is None:
            self.unit = standard_units(table.numbers(contrast.outcome), self.weights)[1]
            self.y = standardised(table.numbers(contrast.outcome), self.weights)
        else:
            self.y = (table.codes[1] == table.levels[1].index(contrast.level)).astype(np.float64)
        if contrast.levels:
            self.arms = [table.codes[0] == table.levels[0].index(level) for level in contrast.levels]
            self.x, self.fitted = (
                self.arms[1].astype(np.float64),
                self.weights * (self.arms[0] | self.arms[1]),
            )
            for level, arm in zip(contrast.levels, self.arms, strict=True):
                if (count := int(table.weights @ arm)) < 2:
                    have = counted(count, "usable row has", "usable rows have")
                    raise EgvizError(
                        f"Only {have} {contrast.exposure} = {level}, which is too few to compare."
                    )
        else:
            self.x, self.fitted, self.arms = (
                standardised(table.numbers(contrast.exposure), self.weights),
                self.weights,
                [],
            )
            self.unit /= 2 * _NUDGE * standard_units(table.numbers(contrast.exposure), self.weights)[1]
        self.rows = int(table.weights @ (self.fitted > 0))
        self.straight = self._covariates()
        self.shared = np.vstack([self.straight, self._curves()])
        # Where each arm has rows enough, it has its own slopes: the effect may differ from row to row.
        ample = min((table.weights @ arm for arm in self.arms), default=0) >= ROWS_PER_COLUMN * len(
            self.straight
        )
        self.varying = self.straight if ample else self.straight[:1]

    def _covariates(self) -> Floats:
        table, columns, found = self.table, columns_of(self.table), [np.ones((1, len(self.x)))]
        for name, size in zip(self.given, table.sizes[2:], strict=True):
            few = size <= FEW_LEVELS and self.rows >= ROWS_PER_COLUMN * size * len(self.given)
            numeric = name in table.measurements or (name in table.ordered and not few)
            found.append((Number.of(table, name) if numeric else Indicators.of(table, name))(columns))
            if name in table.scales:  # it may act through its values, whatever it is scored by
                found.append(standardised(table.numbers(name), self.weights)[None])
        return np.vstack(found)

    def _curves(self) -> Floats:
        """The squares of those measurements that the outcome clearly follows a curve in."""
        names = [name for name in self.given if name in self.table.measurements]
        squares = np.array([standardised(self.table.scored(name), self.weights) ** 2 for name in names])
        squares = squares.reshape(len(names), len(self.x))
        if not names or self.rows < ROWS_PER_COLUMN * (len(self.straight) + len(names)):
            return squares[:0]
        z = np.vstack([self.y, squares, self.x, self.straight])
        left = regressed((z * self.fitted) @ z.T / self.fitted.sum(), 1 + len(names), _NOTHING_LEFT)[1]
        shares = left[0, 1:] ** 2 / (left[0, 0] * left.diagonal()[1:]).clip(_NOTHING_LEFT)
        clear: Floats = squares[self.rows * shares > math.log(self.rows * len(names))]
        return clear

    def _design(self, x: Floats | float) -> Floats:
        return np.vstack([self.shared, self.varying * x])

    def _mean(self, slopes: Floats, z: Floats) -> tuple[Floats, Floats]:
        """The expected outcome, and how fast it changes with the linear predictor."""
        mean = expit(slopes @ z) if self.binary else slopes @ z
        return mean, mean * (1 - mean) if self.binary else np.ones(len(mean))

    def _fit(self, z: Floats) -> tuple[Floats, Floats]:
        """The slopes, and the inverse of the curvature."""
        if self.binary:
            slopes = np.zeros((1, len(z)))
            curvature = fit_logit(z, self.y, self.fitted, slopes, RIDGE)[1]
            return slopes[0], np.linalg.inv(curvature).astype(np.float64)
        inverse = np.linalg.pinv((z * self.fitted) @ z.T, 1e-11, hermitian=True)
        return inverse @ (z @ (self.fitted * self.y)), inverse

    def result(self) -> Adjusted:
        z, shares = np.vstack([self.x, self.shared]), self.weights / self.weights.sum()
        _, left, rank = regressed((z * self.fitted) @ z.T / self.fitted.sum(), 1, _NOTHING_LEFT)
        _require_freedom(left[0, 0], df := self.rows - rank - len(self.varying), self.contrast, self.given)
        slopes, inverse = self._fit(z := self._design(self.x))
        gaps, influence, pull, unseen = np.zeros(len(shares)), np.zeros(len(shares)), np.zeros(len(z)), 0.0
        for k, sign in enumerate((-1, 1)):
            at = self._design(float(k) if self.arms else self.x + sign * _NUDGE)
            (predicted, rate), modelled = self._mean(slopes, at), np.ones(len(shares))
            if self.arms and not any(name in self.table.measurements for name in self.given):
                cells = self._cells(self.arms[k])
                predicted, modelled = np.where(cells.ample, cells.means, predicted), 1.0 - cells.ample
                influence, unseen = influence + sign * cells.influence, unseen + cells.unseen
            gaps += sign * predicted
            pull += sign * at @ (shares * rate * modelled)
        (mean, rate), spread = self._mean(slopes, z), inverse @ z
        leverage = (z * spread).sum(axis=0) * rate * self.stands_for
        residuals = (self.fitted > 0) * (self.y - mean) / np.sqrt((1 - leverage).clip(0.05))
        estimate = float(shares @ gaps)
        influence += gaps - estimate + self.weights.sum() * (pull @ spread) * residuals
        variance = (shares * self.stands_for) @ influence**2 / self.weights.sum() + unseen
        return Adjusted(estimate * self.unit, math.sqrt(variance) * self.unit, df, self.table.rows)

    def _cells(self, arm: np.ndarray) -> "_Cells":
        """Where an arm has rows enough at one level of everything adjusted for, their mean needs no model."""
        cell = self.table.cell_index(range(2, len(self.table.names)))
        rows, own, whole, sums = (
            np.bincount(cell, each)[cell]
            for each in (
                self.table.weights * arm,
                self.weights * arm,
                self.weights,
                self.weights * arm * self.y,
            )
        )
        ample, means = rows >= AMPLE_CELL, sums / own.clip(1e-300)
        influence = (
            (ample & arm)
            * whole
            / np.where(ample, own, 1)
            * (self.y - means)
            * np.sqrt(rows / (rows - 1).clip(1))
        )
        # A cell in which every row has the same outcome does not show that none could have the other.
        unseen = (
            self.binary * self.weights @ (ample * (means * (1 - means) < 1e-12) * whole / (rows + 2) ** 2)
        )
        return _Cells(ample, means, influence, float(unseen) / self.weights.sum() ** 2)


class _Cells(NamedTuple):
    ample: np.ndarray
    means: Floats
    influence: Floats
    unseen: float
