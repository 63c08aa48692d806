"""An adjusted effect by the g-formula: predict every row's outcome under two exposures, and average the gap.

Its error is the sandwich estimate, so the interval does not rest on equal variances or normal errors.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import expit, stdtrit

from egviz.data.covariance import Covariance, Data
from egviz.data.table import Flags, Floats, Table
from egviz.errors import EgvizError, counted, listing
from egviz.questions.contrasts import Contrast
from egviz.questions.regressors import (
    RIDGE,
    Indicators,
    Number,
    Rows,
    columns_of,
    standardised,
    usable_rows,
)
from egviz.scores.design import standard_units
from egviz.scores.independence import regressed
from egviz.scores.logit import fit_logit
from egviz.scores.partial import curves

AMPLE_CELL, ROWS_PER_COLUMN, FEW_LEVELS = 5, 10, 8
MOST_EXTRAPOLATED = 0.05
# A chance of an exposure is too small below this part of its share of all rows.
_RARE = 0.03
_NOTHING_LEFT, _NUDGE = 1e-9, 1e-3


class Adjusted(NamedTuple):
    """It is of a `share` of the rows. A slope is no fair summary of an effect that is `curved`."""

    estimate: float
    standard_error: float
    df: int
    rows: int
    share: float = 1.0
    curved: bool = False

    @property
    def interval(self) -> tuple[float, float]:
        half = float(stdtrit(self.df, 0.975)) * self.standard_error
        return self.estimate - half, self.estimate + half


def adjusted(data: Data, contrast: Contrast, given: Sequence[str]) -> Adjusted:
    if isinstance(data, Covariance) and data.records is None:
        return _from_matrix(data, contrast, given)
    table = data if isinstance(data, Table) else data.records
    assert table is not None
    rows = usable_rows(table, [contrast.exposure, contrast.outcome, *given])
    whole = _Standardisation(rows, contrast)
    overlap = whole.overlap()
    if (share := float(np.average(overlap, weights=rows.weights))) > 1 - MOST_EXTRAPOLATED:
        return whole.result()
    if any(rows.table.weights @ (arm & overlap) < 2 for arm in whole.arms):
        raise _never_varies(contrast, given)
    kept = Rows(rows.table.reweighted(rows.table.weights * overlap), rows.stands_for[overlap])
    return _Standardisation(kept, contrast).result()._replace(share=share)


def _from_matrix(data: Covariance, contrast: Contrast, given: Sequence[str]) -> Adjusted:
    x, y, *rest = map(data.index, (contrast.exposure, contrast.outcome, *given))
    _, left, rank = regressed(data.correlation[np.ix_([x, y, *rest], [x, y, *rest])], 2)
    _require_freedom(left[0, 0], df := data.rows - rank - 2, contrast, given)
    start, end = map(float, contrast.levels or (0, 1))
    slope, unit = left[0, 1] / left[0, 0], (end - start) * data.deviations[y] / data.deviations[x]
    error = math.sqrt(max(left[1, 1] / left[0, 0] - slope**2, 0) / df)
    return Adjusted(float(slope * unit), float(error * abs(unit)), df, data.rows)


def _require_freedom(left: float, df: int, contrast: Contrast, given: Sequence[str]) -> None:
    if df < 1:
        raise EgvizError(f"There are too few rows to adjust for {counted(len(given), 'variable')}.")
    if left < _NOTHING_LEFT:
        raise _never_varies(contrast, given)


def _never_varies(contrast: Contrast, given: Sequence[str]) -> EgvizError:
    among = f" among rows that are alike in {listing(given)}" * bool(given)
    varies = f"is never both {' and '.join(contrast.levels)}" if contrast.levels else "never varies"
    return EgvizError(f"{contrast.exposure} {varies}{among}, so the data say nothing of its effect.")


class _Cells(NamedTuple):
    ample: Flags
    means: Floats
    influence: Floats
    unseen: float


class _Standardisation:
    """The table has the exposure, the outcome, and then what is adjusted for."""

    def __init__(self, rows: Rows, contrast: Contrast) -> None:
        self.table, self.stands_for, self.weights = (table := rows.table), rows.stands_for, rows.weights
        self.contrast, self.given, self.binary = contrast, table.names[2:], contrast.level is not None
        if contrast.level is None:
            self.unit = standard_units(table.numbers(contrast.outcome), self.weights)[1]
            self.y = standardised(table.numbers(contrast.outcome), self.weights)
        else:
            self.unit, self.y = 1.0, 1.0 * (table.codes[1] == table.levels[1].index(contrast.level))
        levels = () if contrast.exposure in table.measurements else contrast.levels or ()
        self.arms = [table.codes[0] == table.levels[0].index(level) for level in levels]
        for level, arm in zip(levels, self.arms, strict=True):
            if (count := int(table.weights @ arm)) < 2:
                have = counted(count, "usable row has", "usable rows have")
                raise EgvizError(f"Only {have} {contrast.exposure} = {level}, which is too few to compare.")
        self.x = 1.0 * self.arms[1] if self.arms else table.numbers(contrast.exposure)
        self.fitted = self.weights * (self.arms[0] | self.arms[1] if self.arms else 1)
        self.rows = int(table.weights @ (self.fitted > 0))
        self.in_cells = bool(self.arms) and table.measurements.keys().isdisjoint(self.given)
        self.straight = self._covariates()

    def _covariates(self) -> Floats:
        table, columns, found = self.table, columns_of(self.table), [np.ones((1, len(self.x)))]
        for name, size in zip(self.given, table.sizes[2:], strict=True):
            few = size <= FEW_LEVELS and self.rows >= ROWS_PER_COLUMN * size * len(self.given)
            numeric = name in table.measurements or (name in table.ordered and not few)
            found.append((Number.of(table, name) if numeric else Indicators.of(table, name))(columns))
            if name in table.scales:  # it may act through its values, whatever it is scored by
                found.append(standardised(table.numbers(name), self.weights)[None])
        return np.vstack(found)

    def overlap(self) -> Flags:
        """The records whose like has a fair chance of either exposure. The rest can only be guessed at."""
        found = np.ones(len(self.x), np.bool_)
        for arm in self.arms if self.given else ():
            slopes, usual = np.zeros((1, len(self.straight))), np.average(arm, weights=self.weights)
            fit_logit(self.straight, arm, self.weights, slopes, RIDGE)
            found &= (chances := expit(slopes[0] @ self.straight)) > _RARE * usual
            if self.in_cells:
                rows, expected = self._in_cell(self.table.weights * arm, self.table.weights * chances)
                found &= (rows > 0) | (expected < AMPLE_CELL)
        return found

    def _in_cell(self, *values: np.ndarray) -> Iterator[Floats]:
        """Totals over the records that are alike in all that is adjusted for."""
        cell = self.table.cell_index(range(2, len(self.table.names)))
        return (np.bincount(cell, each)[cell].astype(np.float64) for each in values)

    def _exposure(self, values: Floats, curved: bool) -> Floats:
        """The columns for these values of the exposure."""
        table, name = self.table, self.contrast.exposure
        if self.arms:
            # Where each arm has rows enough, it has its own slopes: the effect may differ from row to row.
            ample = min(table.weights @ arm for arm in self.arms) >= ROWS_PER_COLUMN * len(self.straight)
            return (self.straight if ample else self.straight[:1]) * values
        centre, unit = standard_units(self.x, self.weights)
        if not curved:
            return ((values - centre) / unit)[None]
        if name not in table.scales:
            return np.vstack([(values - centre) / unit, curves((values - centre) / unit)])
        # Ranks would do for a long tail, but their own chance bends are not in the standard error.
        low, middle, high = np.quantile(
            self.x, [0.25, 0.5, 0.75], weights=self.weights, method="inverted_cdf"
        )
        own, scores = (
            np.log(each) if self.x.min() > 0 else np.arcsinh((each - middle) / (high - low or unit))
            for each in (self.x, values)
        )
        middle, spread = standard_units(own, self.weights)
        return np.vstack(
            [(values - centre) / unit, (scores - middle) / spread, curves((scores - middle) / spread)]
        )

    def _fit(self, z: Floats) -> tuple[Floats, Floats]:
        """The slopes, and the inverse of the curvature."""
        if self.binary:
            slopes = np.zeros((1, len(z)))
            curvature = fit_logit(z, self.y, self.fitted, slopes, RIDGE)[1]
            return slopes[0], np.linalg.inv(curvature).astype(np.float64)
        inverse = np.linalg.pinv((z * self.fitted) @ z.T, 1e-11, hermitian=True).astype(np.float64)
        return inverse @ (z @ (self.fitted * self.y)), inverse

    def _mean(self, slopes: Floats, z: Floats) -> tuple[Floats, Floats]:
        """The expected outcome, and how fast it changes with the linear predictor."""
        mean = expit(slopes @ z) if self.binary else slopes @ z
        return mean, mean * (1 - mean) if self.binary else np.ones(len(mean))

    def _clear(self, z: Floats, blocks: Sequence[Floats]) -> list[bool]:
        """Whether each block of further columns clearly helps, by a robust score test at BIC's level."""
        if not blocks or self.rows < ROWS_PER_COLUMN * (len(z) + 2):
            return [False] * len(blocks)
        slopes, inverse = self._fit(z)
        (mean, rate), found = self._mean(slopes, z), []
        for block in blocks:
            scores = (block - (block * self.fitted * rate) @ z.T @ inverse @ z) * (self.y - mean)
            total, spread = scores @ self.fitted, (scores * self.fitted * self.stands_for) @ scores.T
            statistic = total @ np.linalg.solve(
                spread + _NOTHING_LEFT * self.rows * np.eye(len(total)), total
            )
            found.append(bool(statistic > len(block) * math.log(self.rows)))
        return found

    def _model(self) -> tuple[Floats, bool]:
        """The covariates with the curves that the outcome follows, and whether the exposure has one."""
        table, exposure = self.table, self._exposure(self.x, False)
        names = [name for name in self.given if table.quantitative(name)]
        blocks = [curves(standardised(table.scored(name), self.weights)) for name in names]
        shared = np.vstack(
            [self.straight, *compress(blocks, self._clear(np.vstack([self.straight, exposure]), blocks))]
        )
        bends = [] if self.arms else [(more := self._exposure(self.x, True)[1:]), more[:1]]
        return shared, any(self._clear(np.vstack([shared, exposure]), bends))

    def _ends(self) -> tuple[Floats, Floats, float]:
        """The two exposures that every row is given, and what their gap is divided by."""
        if self.contrast.levels is None:
            nudge = _NUDGE * standard_units(self.x, self.weights)[1]
            return self.x - nudge, self.x + nudge, 2 * nudge
        start, end = (0.0, 1.0) if self.arms else map(float, self.contrast.levels)
        return np.full(len(self.x), start), np.full(len(self.x), end), 1.0

    def result(self) -> Adjusted:
        (shared, curved), (*ends, step), total = self._model(), self._ends(), self.weights.sum()
        bent, shares = curved and self.contrast.levels is not None, self.weights / total
        if bent and not all(self.x.min() <= end[0] <= self.x.max() for end in ends):
            raise EgvizError(
                f"The effect follows a curve, which is known only from {self.x.min():.10g} to "
                f"{self.x.max():.10g}."
            )
        z = np.vstack([self._exposure(self.x, False)[:1], shared])
        _, left, rank = regressed((z * self.fitted) @ z.T / self.fitted.sum(), 1, _NOTHING_LEFT)
        z = np.vstack([shared, self._exposure(self.x, bent)])
        _require_freedom(left[0, 0], df := self.rows - rank - len(z) + len(shared), self.contrast, self.given)
        slopes, inverse = self._fit(z)
        gaps, influence, pull, unseen = np.zeros(len(shares)), np.zeros(len(shares)), np.zeros(len(z)), 0.0
        for k, sign in enumerate((-1, 1)):
            at = np.vstack([shared, self._exposure(ends[k], bent)])
            predicted, rate = self._mean(slopes, at)
            modelled = np.ones(len(shares))
            if self.in_cells:
                cells = self._cells(self.arms[k])
                predicted = np.where(cells.ample, cells.means, predicted)
                modelled -= cells.ample
                influence += sign * cells.influence
                unseen += cells.unseen
            if self.arms and self.binary:  # Agresti and Caffo's (2000) allowance for few events
                unseen += 1 / float(self.table.weights @ self.arms[k] + 2) ** 2
            gaps += sign * predicted
            pull += sign * at @ (shares * rate * modelled)
        (mean, rate), spread = self._mean(slopes, z), inverse @ z
        leverage = (z * spread).sum(axis=0) * rate * self.stands_for
        residuals = (self.fitted > 0) * (self.y - mean) / np.sqrt((1 - leverage).clip(0.05))
        estimate, unit = float(shares @ gaps), self.unit / step
        influence += gaps - estimate + total * (pull @ spread) * residuals
        variance = (shares * self.stands_for) @ influence**2 / total + unseen
        return Adjusted(estimate * unit, math.sqrt(variance) * unit, df, self.table.rows, curved=curved)

    def _cells(self, arm: Flags) -> _Cells:
        """Where an arm has rows enough at one level of everything adjusted for, their mean needs no model."""
        weights = self.weights
        rows, own, whole, sums = self._in_cell(
            self.table.weights * arm, weights * arm, weights, weights * arm * self.y
        )
        ample, means = rows >= AMPLE_CELL, sums / own.clip(1e-300)
        stands_for = (ample & arm) * whole / np.where(ample, own, 1)
        influence = stands_for * (self.y - means) * np.sqrt(rows / (rows - 1).clip(1))
        # A cell in which every row has the same outcome does not show that none could have the other.
        alike = self.binary & ample & (means * (1 - means) < 1e-12)
        return _Cells(
            ample, means, influence, float(weights @ (alike * whole / (rows + 2) ** 2) / weights.sum() ** 2)
        )
