"""Cross-validation of a regression search. Each fold has a search of its own, which never sees its rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from egviz.data.covariance import Covariance
from egviz.data.table import Floats, Table
from egviz.errors import EgvizError
from egviz.families.regression.average import CountAverage
from egviz.families.regression.counts import CountScore
from egviz.families.regression.validation import CountValidation, LinearValidation, deal_folds
from egviz.searches.ledger import Progress, Signal
from egviz.searches.request import request
from egviz.searches.selection import select_predictors
from egviz.searches.spaces.regression import RegressionSpace
from egviz.searches.streaming import streamed

if TYPE_CHECKING:
    from egviz.searches.request import Target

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
    """Predict each fold by the model average of the others. `choices` go to each fold's search."""
    space, options = request(data, "regression", response=response, **choices)
    assert isinstance(space, RegressionSpace) and space.source is not None
    if options.start is not None:
        raise EgvizError("Cross-validation takes no start: one chosen from all the rows would flatter it.")
    score, settings = space.score, space.source.settings.changed(explanatory=())
    counted = isinstance(score, CountScore)
    table = score.table if isinstance(score, CountScore) else score.data.records
    if table is None:
        raise EgvizError("Cross-validation needs the records, which a covariance matrix does not have.")
    strata = table.codes[score.y].astype(np.int64) * counted
    if counted and (np.bincount(strata, table.weights) > 1).sum() < 2:
        raise EgvizError(f"Cross-validation needs two levels of {response} with at least two rows each.")
    # A fold needs no inclusion probabilities, but where chains give them it averages over their draws.
    draws = options.edges and space.edge_chains() and not space.enumerable
    options = options.changed(
        edges="chains" if draws else False, tolerance=FOLD_TOLERANCE, workers=options.workers or 1
    )

    observed, predicted, baseline, weights = [], [], [], []
    for done, share in enumerate(
        deal_folds(table.weights, strata, folds, np.random.default_rng(options.seed))
    ):
        seen, held = table.reweighted(table.weights - share), table.reweighted(share)
        average = select_predictors(
            seen if counted else _covariance(seen, response),
            response,
            settings=settings,
            options=options,
            progress=progress and partial(_report, progress, done, folds),
            stop=stop,
        ).average
        if stop is not None and stop.is_set():
            raise EgvizError("Cross-validation was stopped before every fold was predicted.")
        weights.append(held.weights)
        if isinstance(average, CountAverage):
            observed.append(strata[share > 0])
            predicted.append(average.probabilities(held.codes, len(held.weights)))
        else:
            observed.append(held.numbers(response))
            predicted.append(
                average.moments({n: held.numbers(n) for n in average.shares}, len(held.weights))[0]
            )
            baseline.append(np.full(len(held.weights), average.score.mean(average.score.y)))
    join = np.concatenate
    if counted:
        return CountValidation(folds, table.levels[score.y], join(observed), join(predicted), join(weights))
    return LinearValidation(folds, join(observed), join(predicted), join(baseline), join(weights))


def cross_validation_events(
    data: Target, response: str, **choices: Any
) -> Iterator[Progress | CountValidation | LinearValidation]:
    """`cross_validate` as a generator of its Progress, and last of all its result."""
    return streamed(
        lambda report, halt: cross_validate(data, response, progress=report, stop=halt, **choices), None
    )


def _covariance(table: Table, response: str) -> Covariance:
    """Without a fold, a rare dummy can be constant or equal another. The prior copes with the second."""
    varying = table.select(name for name in table.names if np.ptp(table.numbers(name)) > 0)
    if response not in varying.names or len(varying.names) < 2 or table.rows < 3:
        raise EgvizError(f"Too few rows vary to cross-validate the regression of {response}.")
    values: Floats = np.array([varying.numbers(name) for name in varying.names])
    return Covariance(varying.names, np.cov(values, fweights=table.weights), table.rows, varying)


def _report(progress: Callable[[Progress], object], done: int, folds: int, now: Progress) -> None:
    progress(now._replace(stage=f"Searching without fold {done + 1} of {folds}", fraction=done / folds))
