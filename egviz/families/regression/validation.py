"""Cross-validation of a regression search. Each fold has a search of its own, which never sees its rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from egviz.data.covariance import Covariance, Data
from egviz.data.table import Floats, Ints, Table
from egviz.errors import EgvizError
from egviz.families.regression.average import CountAverage
from egviz.families.regression.family import REGRESSION
from egviz.families.regression.scores import CountScore
from egviz.families.regression.selection import averaged
from egviz.families.regression.space import RegressionSpace
from egviz.families.result import SearchResult
from egviz.families.search import Target, request
from egviz.formats.tables.choices import Binning
from egviz.runtime.worker import Signal
from egviz.searches.run import Progress

MAX_FOLDS = MAX_LEVELS = 100
MAX_ROWS = 10**9 - 1
# Two rows in different folds each help to predict the other, so their chance likeness counts twice. That can
# double the variance that fixed predictions would give the AUC.
OVERLAP = math.sqrt(2)
# The chance that noise may have of being called better than guessing, if the AUC were normal.
FALSE_VERDICTS = 0.025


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
    """Hanley and McNeil's approximation. `CountValidation.curves` widens it for the overlap of the folds."""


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
    """How well counts were predicted in so many `folds`.

    `probabilities[r]` of the `levels` were predicted for `weights[r]` held-out rows of level `observed[r]`.

    >>> list(egviz.cross_validate("titanic", "Survived").curves)
    ['Yes']
    """

    folds: int
    levels: tuple[str, ...]
    observed: Ints
    probabilities: Floats
    weights: Ints

    @property
    def curves(self) -> dict[str, Roc]:
        """Each level against the rest. Of two levels, only the second: the other curve mirrors it."""
        seen = np.unique(self.observed).tolist()
        fixed = {
            self.levels[k]: roc_curve(self.observed == k, self.probabilities[:, k], self.weights)
            for k in (seen[1:] if len(seen) == 2 else seen)
        }
        return {
            level: roc._replace(standard_error=OVERLAP * roc.standard_error) for level, roc in fixed.items()
        }

    @property
    def better_than_guessing(self) -> bool:
        """Whether any level's AUC is further above 0.5 than noise would put one of them."""
        curves, rows = self.curves, int(self.weights.sum())
        z = NormalDist().inv_cdf(1 - FALSE_VERDICTS / len(curves))
        for level, curve in curves.items():
            # The curve's own standard error vanishes as the AUC nears 1, so this is the rank sum's on noise.
            cases = int(self.weights[self.observed == self.levels.index(level)].sum())
            if curve.auc - 0.5 > z * OVERLAP * math.sqrt((rows + 1) / (12 * cases * (rows - cases))):
                return True
        return False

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
        verdict = "better than guessing" if self.better_than_guessing else "not clearly better than guessing"
        return f"On rows that the search never saw, {area}: {verdict}, which scores 0.5."


@dataclass(frozen=True)
class LinearValidation:
    """How well a measurement was predicted in so many `folds`.

    `predicted[r]` is for `weights[r]` held-out rows with `observed[r]`; `baseline[r]` is the others' mean.

    >>> round(egviz.cross_validate("marks", "algebra").r_squared, 1)
    0.6
    """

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


# A prediction needs far fewer draws than a probability that is read to two decimals.
FOLD_TOLERANCE = 0.02


def cross_validate(
    data: Target,
    response: str,
    folds: int = 5,
    *,
    progress: Callable[[Progress], object] | None = None,
    stop: Signal | None = None,
    **choices: Any,
) -> CountValidation | LinearValidation:
    """Predict each of the `folds` of `data` by the average regression of `response` on the other folds.

    `progress`, `stop` and the `choices` for each fold's search are as for `search`.

    >>> round(egviz.cross_validate("rochdale", "A").auc, 1)
    0.7
    """
    space, options = request(data, REGRESSION.key, response=response, **choices)
    assert isinstance(space, RegressionSpace) and space.problem is not None
    if options.start is not None:
        raise EgvizError("Cross-validation takes no start: one chosen from all the rows would flatter it.")
    score, problem = space.score, space.problem
    counted, table = bool(score.levels), score.subsets.records
    if table is None:
        raise EgvizError("Cross-validation needs the records, which a covariance matrix does not have.")
    strata = table.codes[score.y].astype(np.int64) * counted
    if counted and (np.bincount(strata, table.weights) > 1).sum() < 2:
        raise EgvizError(f"Cross-validation needs two levels of {response} with at least two rows each.")
    if len(score.levels) > MAX_LEVELS:
        raise EgvizError(
            f"Cross-validation takes a response of up to {MAX_LEVELS} levels, and {response} has more."
        )
    # A fold needs no inclusion probabilities, but where chains give them it averages over their draws.
    draws = options.edges and space.flips and not space.enumerable
    options = options.changed(
        edges="chains" if draws else False, tolerance=FOLD_TOLERANCE, workers=options.workers or 1
    )

    observed, predicted, baseline, weights = [], [], [], []
    for done, share in enumerate(
        deal_folds(table.weights, strata, folds, np.random.default_rng(options.seed))
    ):
        coded = _rebinned(table, table.weights - share, response) if isinstance(score, CountScore) else table
        seen, held = coded.reweighted(table.weights - share), coded.reweighted(share)
        taken = _varying(seen, response) if score.subsets.measurements else seen
        fold = problem.space(taken, explanatory=(), score=score.subsets.key, edge_penalty=space.edge_penalty)
        average = averaged(
            SearchResult.of(fold, options, progress and partial(_report, progress, done, folds), stop)
        )
        if stop is not None and stop.is_set():
            raise EgvizError("Cross-validation was stopped before every fold was predicted.")
        weights.append(held.weights)
        if isinstance(average, CountAverage):
            observed.append(strata[share > 0])
            predicted.append(average.probabilities(average.inputs(held), len(held.weights)))
        else:
            observed.append(held.numbers(response))
            predicted.append(average.moments(average.inputs(held), len(held.weights))[0])
            baseline.append(
                np.full(len(held.weights), np.average(seen.numbers(response), weights=seen.weights))
            )
    join = np.concatenate
    if counted:
        return CountValidation(folds, table.levels[score.y], join(observed), join(predicted), join(weights))
    return LinearValidation(folds, join(observed), join(predicted), join(baseline), join(weights))


def _rebinned(table: Table, weights: Ints, response: str) -> Table:
    """The predictors that are measurements, cut by the rows with these weights alone.

    The response keeps its bins, which define what is predicted.
    """
    from egviz.formats.tables.coding import bin_values  # loads pyarrow

    levels, codes, cuts = list(table.levels), table.codes.copy(), dict(table.cuts)
    for name in table.measurements.keys() - {response}:
        v = table.index(name)
        levels[v], bins, cuts[name] = bin_values(table.measurements[name], weights, Binning())
        codes[v] = np.where(bins < 0, len(levels[v]), bins)
    return replace(table, levels=tuple(levels), codes=codes, cuts=cuts)


def _varying(table: Table, response: str) -> Data:
    """Without a fold, a rare dummy can be constant or equal another. The prior copes with the second."""
    varying = table.select(
        name
        for name in table.names
        if np.fmax.reduce(table.numbers(name)) > np.fmin.reduce(table.numbers(name))
    )
    if response not in varying.names or len(varying.names) < 2 or table.rows < 3:
        raise EgvizError(f"Too few rows vary to cross-validate the regression of {response}.")
    return varying if varying.gaps else Covariance.unchecked(varying)


def _report(progress: Callable[[Progress], object], done: int, folds: int, now: Progress) -> None:
    progress(now._replace(stage=f"Searching without fold {done + 1} of {folds}", fraction=done / folds))
