"""Folds, and how well held-out rows were predicted."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from egviz.data.table import Floats, Ints
from egviz.errors import EgvizError

MAX_FOLDS = 100
MAX_ROWS = 10**9 - 1


def deal_folds(weights: Ints, strata: Ints, folds: int, rng: np.random.Generator) -> list[Ints]:
    """Each fold's share of every record's weight. Rows are dealt at random, evenly within each stratum."""
    rows = int(weights.sum())
    if not 2 <= folds <= min(rows, MAX_FOLDS):
        raise EgvizError(f"Cross-validation takes 2 to {min(rows, MAX_FOLDS)} folds here, not {folds}.")
    if rows > MAX_ROWS:
        raise EgvizError(f"Cross-validation takes at most {MAX_ROWS:,} rows, not {rows:,}.")
    shares, dealt = np.zeros((folds, len(weights)), dtype=np.int64), 0
    for stratum in np.unique(strata):
        left = np.where(strata == stratum, weights, 0)
        size = int(left.sum())
        for turn in range(folds):
            drawn = rng.multivariate_hypergeometric(left, size // folds + (turn < size % folds))
            shares[(dealt + turn) % folds] += drawn
            left -= drawn
        dealt += size
    return list(shares)


class Roc(NamedTuple):
    """The rates of false and true positives as the threshold falls, and the area under that curve."""

    false_positive: Floats
    true_positive: Floats
    auc: float
    standard_error: float
    """Hanley and McNeil's approximation. It treats the predictions as fixed, so it is on the low side."""


def roc_curve(positive: NDArray[np.bool_], scores: Floats, weights: Ints) -> Roc:
    """Tied scores make one diagonal step, so the area counts a tied pair as half right.

    >>> roc_curve(np.array([True, True, False, False]), np.array([.9, .5, .5, .1]), np.ones(4, int)).auc
    0.875
    """
    rank = np.unique(-scores.round(12), return_inverse=True)[1]
    true, false = (np.append(0, np.bincount(rank, weights * side).cumsum()) for side in (positive, ~positive))
    cases, controls = true[-1], false[-1]
    area = min(float(np.trapezoid(true / cases, false / controls)), 1.0)
    between_cases = (cases - 1) * area * (1 - area) ** 2 / (2 - area)
    between_controls = (controls - 1) * area**2 * (1 - area) / (1 + area)
    variance = (area * (1 - area) + between_cases + between_controls) / (cases * controls)
    return Roc(false / controls, true / cases, area, math.sqrt(variance))


@dataclass(frozen=True)
class CountValidation:
    """`probabilities[r]` was predicted for `weights[r]` held-out rows whose level is `observed[r]`."""

    folds: int
    levels: tuple[str, ...]
    observed: Ints
    probabilities: Floats
    weights: Ints

    @property
    def curves(self) -> dict[str, Roc]:
        """Each level against the rest. Of two levels, only the second: the other curve mirrors it."""
        seen = np.unique(self.observed).tolist()
        return {
            self.levels[k]: roc_curve(self.observed == k, self.probabilities[:, k], self.weights)
            for k in (seen[1:] if len(seen) == 2 else seen)
        }

    @property
    def auc(self) -> float:
        """The mean area under `curves`."""
        return float(np.mean([curve.auc for curve in self.curves.values()]))

    @property
    def summary(self) -> str:
        curves = self.curves.values()
        error = max(curve.standard_error for curve in curves)
        if len(curves) > 1:
            area = f"the mean AUC of each level against the rest is {self.auc:.2f}"
        else:
            area = f"the AUC is {self.auc:.2f} ± {error:.2f}"
        better = any(curve.auc - 2 * curve.standard_error > 0.5 for curve in curves)
        verdict = "better than guessing" if better else "not clearly better than guessing"
        return f"On rows that the search never saw, {area}: {verdict}, which scores 0.5."


@dataclass(frozen=True)
class LinearValidation:
    """`predicted[r]` is for `weights[r]` held-out rows. `baseline[r]` is the mean of the other folds."""

    folds: int
    observed: Floats
    predicted: Floats
    baseline: Floats
    weights: Ints

    @property
    def r_squared(self) -> float:
        """The share of the baseline's squared error that the regressions remove. It can be negative."""
        return 1 - (self._error(self.predicted) / self._error(self.baseline)) ** 2

    @property
    def summary(self) -> str:
        error, guessing = self._error(self.predicted), self._error(self.baseline)
        return (
            f"On rows that the search never saw, R² is {self.r_squared:.2f}: the typical error is "
            f"{error:.3g}, against {guessing:.3g} from guessing the mean."
        )

    def _error(self, guesses: Floats) -> float:
        return math.sqrt(np.average((self.observed - guesses) ** 2, weights=self.weights))
