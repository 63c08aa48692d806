"""The slides' simulation after Yuan and Lin (2007): MOSS against the lassos and SIN on eight models."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from egviz.bits import mask_of
from egviz.data.table import Floats
from egviz.errors import EgvizError
from egviz.experiments.models import covariance_of, draw_records, yuan_lin_models
from egviz.families.gaussian.estimates import in_own_units
from egviz.families.gaussian.family import GAUSSIAN
from egviz.families.gaussian.gwishart import GWishart
from egviz.families.gaussian.marginal import posterior
from egviz.families.search import search
from egviz.lazy import pd
from egviz.scores.wishart import Wishart
from egviz.searches.posterior import mixture

MOSS_MODELS, AVERAGED_MODELS = 4_000, 40
PENALTIES = 12


class Fit(NamedTuple):
    precision: Floats
    joined: NDArray[np.bool_]


def moss(records: Floats) -> Fit:
    """An average over the best graphs of M(c), with the edges that most of their weight has.

    It averages each graph's covariance matrix at the posterior mode, as the Kullback-Leibler loss asks.
    """
    data = covariance_of(records)
    result = search(
        data, "moss", family=GAUSSIAN.key, max_models=MOSS_MODELS, top=AVERAGED_MODELS, finalists=0, workers=1
    )
    score, window = Wishart(data), mixture(result.window())
    modes = np.array([posterior(score, graph).mode for graph in window])
    weights = list(window.values())
    precision = np.linalg.inv(np.average(np.linalg.inv(modes), 0, weights))
    return Fit(in_own_units(score, precision), np.average(modes != 0, 0, weights) > 0.5)


def graphical_lasso(records: Floats) -> Fit:
    """On the correlations, with the penalty chosen by BIC, as Yuan and Lin chose theirs."""
    from sklearn import covariance, exceptions

    correlation, rows = np.corrcoef(records.T), len(records)
    fits = [np.eye(records.shape[1])]
    with warnings.catch_warnings(action="ignore", category=exceptions.ConvergenceWarning):
        for penalty in np.abs(correlation - fits[0]).max() * np.geomspace(0.8, 0.02, PENALTIES):
            with suppress(FloatingPointError):  # a small penalty can leave the problem ill-conditioned
                fits.append(covariance.graphical_lasso(correlation, penalty, tol=1e-3, enet_tol=1e-5)[1])

    def bic(precision: Floats) -> float:
        deviance = rows * (np.vdot(precision, correlation) - np.linalg.slogdet(precision)[1])
        return float(deviance + math.log(rows) * np.count_nonzero(np.triu(precision)))

    best, deviations = min(fits, key=bic), records.std(axis=0)
    return Fit(best / np.outer(deviations, deviations), best != 0)


def neighbourhood_lasso(records: Floats) -> Fit:
    """Meinshausen and Bühlmann (2006): a lasso for each variable, by BIC. Either end may keep an edge."""
    from sklearn.linear_model import LassoLarsIC

    standard, size = (records - records.mean(axis=0)) / records.std(axis=0), records.shape[1]
    chosen = np.zeros((size, size), dtype=np.bool_)
    for v in range(size):
        others = np.arange(size) != v
        chosen[v, others] = LassoLarsIC("bic").fit(standard[:, others], standard[:, v]).coef_ != 0
    return _most_likely(records, chosen | chosen.T)


def sin(records: Floats, level: float) -> Fit:
    """Drton and Perlman (2004): simultaneous tests of the partial correlations, by Fisher's z and Šidák."""
    rows, size = records.shape
    precision = np.linalg.inv(np.corrcoef(records.T))
    partial_correlation = np.eye(size) - precision / np.sqrt(np.outer(np.diag(precision), np.diag(precision)))
    z = math.sqrt(rows - size - 1) * np.abs(np.arctanh(partial_correlation))
    return _most_likely(records, np.triu(1 - (2 * ndtr(z) - 1) ** math.comb(size, 2) < level, 1))


def _most_likely(records: Floats, joined: NDArray[np.bool_]) -> Fit:
    """The maximum likelihood fit of a graph is the mode of W_G(n + 2, U)."""
    joined = joined | joined.T
    nb = tuple(mask_of(np.flatnonzero(row).tolist()) for row in joined)
    centred = records - records.mean(axis=0)
    return Fit(GWishart(nb, len(records) + 2, centred.T @ centred).mode, joined)


ESTIMATORS: dict[str, Callable[[Floats], Fit]] = {
    "MOSS": moss,
    "Graphical lasso": graphical_lasso,
    "Neighbourhood lasso": neighbourhood_lasso,
    "SIN 0.05": partial(sin, level=0.05),
    "SIN 0.25": partial(sin, level=0.25),
}


MEASURES = {
    "loss": "Kullback-Leibler loss",
    "extra": "False positive edges",
    "missed": "False negative edges",
}


class Trial(NamedTuple):
    size: int
    model: str
    method: str
    loss: float
    extra: int
    missed: int


class YuanLin(NamedTuple):
    stage: str
    fraction: float
    trials: tuple[Trial, ...]

    def table(self) -> pd.DataFrame:
        """By size, model and method: the mean of each of `MEASURES`, and its standard error (`sem`)."""
        return pd.DataFrame(self.trials).groupby(["size", "model", "method"], sort=False).agg(["mean", "sem"])

    def wins(self) -> dict[str, int]:
        """In how many of the settings each method has the lowest mean loss, most first."""
        winners = self.table()["loss", "mean"].unstack().idxmin(axis="columns")
        return {str(method): int(count) for method, count in winners.value_counts().items()}


def kullback_leibler(estimate: Floats, truth: Floats) -> float:
    """tr(K̂Σ) − log det(K̂Σ) − p, for an estimated and a true precision matrix."""
    ratio = np.linalg.solve(truth, estimate)
    return float(np.trace(ratio) - np.linalg.slogdet(ratio)[1] - len(truth))


def yuan_lin(
    replicates: int = 3, sizes: Sequence[int] = (5, 10), rows: int = 25, seed: int = 0
) -> Iterator[YuanLin]:
    """Every method sees the same samples. The settings take turns, so a run cut short is still balanced."""
    if not all(4 <= size <= min(rows - 2, 25) for size in sizes):
        raise EgvizError("These models need 4 to 25 variables, and at least two more rows than variables.")
    settings = [(size, *model) for size in sizes for model in yuan_lin_models(size).items()]
    trials: list[Trial] = []
    for done, (replicate, (k, (size, model, truth))) in enumerate(
        product(range(replicates), enumerate(settings)), 1
    ):
        records = draw_records(truth, rows, np.random.default_rng([seed, replicate, k]))
        pairs = np.triu_indices(size, 1)
        real = truth[pairs] != 0
        for method, estimator in ESTIMATORS.items():
            precision, joined = estimator(records)
            extra, missed = int(np.sum(joined[pairs] & ~real)), int(np.sum(real & ~joined[pairs]))
            trials.append(Trial(size, model, method, kullback_leibler(precision, truth), extra, missed))
        stage = f"Replicate {replicate + 1} of {replicates}: {model}, p = {size}"
        yield YuanLin(stage, done / (replicates * len(settings)), tuple(trials))
