"""Fitted counts at the posterior mode, and their residuals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from egviz.bits import members
from egviz.data.table import Floats, Ints, Table
from egviz.families.loglinear.components import decomposition, dimension, posterior_density
from egviz.families.loglinear.score import LogLinearScore, ModelLike

if TYPE_CHECKING:
    import pandas as pd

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
        import pandas as pd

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
