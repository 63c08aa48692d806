"""What one model says: the posterior of θ, and fitted counts at its mode with their residuals."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from egviz.bits import members
from egviz.data.table import Floats, Ints, Table
from egviz.families.loglinear.components import Component, decomposition, dimension, posterior_density
from egviz.families.loglinear.dirichlet import HyperDirichlet, NotConverged
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.sampling import BayesianIPF, agree, cost
from egviz.families.loglinear.score import LogLinearScore, ModelLike
from egviz.families.loglinear.theta import log_margin
from egviz.lazy import pd
from egviz.scores.estimate import tails

CHAINS = 64
DRAWS = (1024, 16_384)
# What the draws of one model may cost, in the units of `sampling.cost`.
WORK = 60_000_000
# Chains that disagree run again, so many times as long, as far as this many times that work allows.
THINNINGS, MOST_WORK = (1, 4, 16, 64), 8
# In an average, models whose chains disagree may hold this much, as they then move it little.
MOST_UNSETTLED = 0.01

Parameter = tuple[tuple[int, int], ...]
"""One free θ, as (variable, level) pairs. No level is the baseline, 0."""


class Coefficient(NamedTuple):
    """The posterior of the θ of some `variables` at some `levels`.

    :param mean, sd, lower, upper: Its mean, standard deviation and equal-tailed credible interval.
    :param monte_carlo_error: The standard error of `mean`.
    :param inclusion: The weight of the models that hold the term.

    >>> egviz.coefficients(egviz.LogLinearScore("titanic"), "[Sex,Survived]").rows[-1].label
    'Sex = Female, Survived = Yes'
    """

    variables: tuple[str, ...]
    levels: tuple[str, ...]
    mean: float
    sd: float
    lower: float
    upper: float
    monte_carlo_error: float
    inclusion: float = 1.0

    @property
    def label(self) -> str:
        pairs = zip(self.variables, self.levels, strict=True)
        return ", ".join(f"{name} = {level}" for name, level in pairs) or "intercept"


@dataclass(frozen=True)
class Coefficients:
    """A `Coefficient` in each of `rows`, with intervals of this `credibility`, from `draws` by Bayesian IPF.

    The chains have always `mixed`: estimates from chains that disagree are refused.

    >>> egviz.coefficients(egviz.LogLinearScore("titanic"), "[Sex,Survived]").mixed
    True
    """

    rows: tuple[Coefficient, ...]
    credibility: float
    draws: int
    mixed: bool = True

    def to_pandas(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.rows, columns=Coefficient._fields).drop(columns=["variables", "levels"])
        return frame.set_axis(pd.Index([row.label for row in self.rows], name="parameter"))


def coefficients(
    score: LogLinearScore, model: ModelLike, credibility: float = 0.95, seed: int = 0
) -> Coefficients:
    """Every free θ of a `model` under a `score`, main effects first. First levels are the baselines.

    :param credibility, seed: Of the intervals, and of the draws.

    >>> round(egviz.coefficients(egviz.LogLinearScore("titanic"), "[Sex,Survived]").rows[-1].mean, 1)
    2.3
    """
    draws = theta_draws(score, score.model(model), np.random.default_rng(seed))
    return summarise(score.table, [(1.0, draws)], credibility)


def theta_draws(
    score: LogLinearScore, model: LogLinearModel, rng: np.random.Generator, about: int = 0, share: float = 1.0
) -> dict[Parameter, Floats]:
    """Joint draws of θ, one row per chain: of all terms, or of those that contain the variables `about`.

    `share` scales the number of draws down, for one model of an average.
    """
    parts = [
        part for part in decomposition(model.generators, score.table.sizes) if about & ~part[0].variables == 0
    ]
    densities = [posterior_density(component, score.table, score.alpha) for component, _ in parts]
    count = min(DRAWS[1], WORK // max(1, sum(map(cost, densities))))
    sweeps = max(DRAWS[0], int(count * share)) // CHAINS
    found: dict[Parameter, Floats] = {}
    for (component, separator), density in zip(parts, densities, strict=True):
        for thinning in THINNINGS:
            theta = _component_draws(density, component, separator, sweeps, thinning, rng)
            if agree(theta) or 4 * thinning * sweeps * CHAINS * cost(density) > MOST_WORK * WORK * share:
                break
        variables = list(members(component.variables))
        for levels, draws in zip(density.grid.levels(density.free).tolist(), theta, strict=True):
            parameter = tuple((v, level) for v, level in zip(variables, levels, strict=True) if level)
            if set(members(about)) <= dict(parameter).keys():
                found[parameter] = found.get(parameter, 0.0) + draws
    return found


def _component_draws(
    density: HyperDirichlet,
    component: Component,
    separator: int,
    kept: int,
    thinning: int,
    rng: np.random.Generator,
) -> Floats:
    """θ given the separator, by parameter, chain and draw."""
    sampler = BayesianIPF(density, CHAINS, kept * thinning, rng)
    sweeps = islice((sampler.sweep() for _ in range(kept * thinning)), 0, None, thinning)
    given = (conditional(density, component, separator, log_p) for log_p in sweeps)
    return np.stack([density.grid.differences(log_p)[density.free] for log_p in given], axis=2)


def conditional(density: HyperDirichlet, component: Component, separator: int, log_p: Floats) -> Floats:
    """log p(component | separator) from log p(component); both are flattened, with a column per draw."""
    axes = tuple(k for k, v in enumerate(members(component.variables)) if not separator >> v & 1)
    cells = log_p.reshape(*density.table.shape, -1)
    return (cells - log_margin(cells, axes)).reshape(log_p.shape)


def summarise(
    table: Table, mixture: Iterable[tuple[float, dict[Parameter, Floats]]], credibility: float
) -> Coefficients:
    """Summaries of a mixture of models, given with weights that sum to 1. An absent term's θ is 0."""
    quantiles, mixture = tails(credibility), list(mixture)
    parameters = {parameter for _, draws in mixture for parameter in draws}
    if sum(weight for weight, draws in mixture if not all(map(agree, draws.values()))) > MOST_UNSETTLED:
        raise NotConverged(
            "The chains of Bayesian IPF disagree, so there are no estimates. The table is too sparse for "
            "the model: choose a larger prior size, merge rare levels, or drop a term."
        )
    rows = []
    for parameter in sorted(parameters, key=lambda p: (len(p), *zip(*p, strict=True))):
        parts = [(weight, draws.get(parameter, np.zeros((2, 1)))) for weight, draws in mixture]
        values = np.concatenate([x.ravel() for _, x in parts])
        weights = np.concatenate([np.full(x.size, weight / x.size) for weight, x in parts])
        mean = float(weights @ values)
        lower, upper = np.quantile(values, quantiles, weights=weights, method="inverted_cdf").tolist()
        between = [x.mean(axis=1).var(ddof=1) for _, x in parts]
        rows.append(
            Coefficient(
                tuple(table.names[v] for v, _ in parameter),
                tuple(table.levels[v][level] for v, level in parameter),
                mean,
                float(weights @ (values - mean) ** 2) ** 0.5,
                lower,
                upper,
                float(sum(w**2 * b / CHAINS for b, (w, _) in zip(between, parts, strict=True))) ** 0.5,
            )
        )
    total = sum(next(iter(draws.values())).size for _, draws in mixture if draws)
    return Coefficients(tuple(rows), credibility, total)


MAX_LISTED_CELLS = 10_000


@dataclass(frozen=True, eq=False)
class FittedCounts:
    """The `observed` and `fitted` counts of a `table` under a model with so many `parameters`.

    The cells are the columns of `codes`: all of them or, if there are over 10,000, those occupied.

    >>> egviz.fitted_counts(egviz.LogLinearScore("titanic"), "[Sex,Survived]").df
    24
    """

    table: Table
    codes: Ints
    observed: Floats
    fitted: Floats
    parameters: int

    @property
    def complete(self) -> bool:
        """Whether the empty cells are listed too."""
        return len(self.observed) == self.table.cells(range(len(self.codes)))

    @property
    def residuals(self) -> Floats:
        """Pearson's: (observed - fitted) / √fitted."""
        return (self.observed - self.fitted) / np.sqrt(self.fitted)

    @property
    def deviance(self) -> float:
        """G² at the posterior mode, a little above its least value at the maximum likelihood fit."""
        seen = self.observed > 0
        return max(0.0, float(2 * self.observed[seen] @ np.log(self.observed[seen] / self.fitted[seen])))

    @property
    def df(self) -> int:
        """The saturated model's parameters less this one's, with no allowance for empty margins."""
        return self.table.cells(range(len(self.codes))) - 1 - self.parameters

    def cell(self, i: int) -> str:
        pairs = zip(self.table.names, self.table.levels, self.codes[:, i], strict=True)
        return ", ".join(f"{name} = {levels[code]}" for name, levels, code in pairs)

    def to_pandas(self) -> pd.DataFrame:
        """`observed`, `fitted` and `residual`, indexed by the cell's levels."""
        index = pd.MultiIndex(
            [list(levels) for levels in self.table.levels], list(self.codes), names=self.table.names
        )
        return pd.DataFrame(
            {"observed": self.observed, "fitted": self.fitted, "residual": self.residuals}, index
        )


def fitted_counts(score: LogLinearScore, model: ModelLike) -> FittedCounts:
    """N × p at the posterior mode of a `model` under a `score`: its components' fits over its separators'.

    >>> round(egviz.fitted_counts(egviz.LogLinearScore("titanic"), "[Sex,Survived]").deviance)
    809
    """
    table, generators = score.table, score.model(model).generators
    codes, observed = _cells(table)
    log_p = np.zeros(len(observed))

    def margin(variables: int) -> Floats:
        chosen = list(members(variables))
        index = np.unique(codes[chosen], axis=1, return_inverse=True)[1].ravel()
        log_prior = np.log(score.alpha) - np.log([table.sizes[v] for v in chosen]).sum()
        with np.errstate(divide="ignore"):
            log_counts = np.log(np.bincount(index, observed)[index])
        return np.asarray(np.logaddexp(log_counts, log_prior) - np.log(table.rows + score.alpha))

    for component, separator in decomposition(generators, table.sizes):
        if component.saturated:
            log_p += margin(component.variables)
        else:
            density = posterior_density(component, table, score.alpha)
            cells = tuple(codes[v] for v in members(component.variables))
            log_p += density.mode.log_p.reshape(density.table.shape)[cells]
        if separator:
            log_p -= margin(separator)
    fitted = np.maximum(table.rows * np.exp(log_p), np.finfo(np.float64).tiny)
    return FittedCounts(table, codes, observed, fitted, dimension(generators, table.sizes))


def _cells(table: Table) -> tuple[Ints, Floats]:
    everything = range(len(table.names))
    if (count := table.cells(everything)) > MAX_LISTED_CELLS:
        _, first, index = np.unique(table.cell_index(everything), return_index=True, return_inverse=True)
        return table.codes[:, first].astype(np.int64), np.bincount(index, table.weights).astype(np.float64)
    strides = count // np.cumprod(table.sizes)
    observed = np.bincount(strides @ table.codes.astype(np.int64), table.weights, count).astype(np.float64)
    return np.arange(count) // strides[:, None] % np.array(table.sizes)[:, None], observed
