"""What a set of weighted models, such as Occam's window M(c), says about terms and about a response."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from egviz.errors import EgvizError
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.posterior import Coefficient, Coefficients, summarise, theta_draws
from egviz.families.loglinear.score import LogLinearScore, ModelLike
from egviz.families.loglinear.terms import in_reading_order
from egviz.families.mixture import mixture

if TYPE_CHECKING:
    import pandas as pd


def term_inclusion(models: Mapping[LogLinearModel, float]) -> dict[tuple[str, ...], float]:
    """Each interaction's probability among weighted models of one table, the likeliest first."""
    found: dict[int, float] = defaultdict(float)
    for model, weight in mixture(models.items()):
        for term in model.terms:
            if term.bit_count() > 1:
                found[term] += weight
    ranked = sorted(in_reading_order(found), key=lambda term: -round(found[term], 12))
    return {next(iter(models)).variables(term): min(1.0, found[term]) for term in ranked}


@dataclass(frozen=True)
class ImpliedRegression:
    """For each level of `response` but `baseline`, the coefficients of its log odds against `baseline`."""

    response: str
    baseline: str
    equations: Mapping[str, Coefficients]

    def to_pandas(self) -> pd.DataFrame:
        import pandas as pd

        return pd.concat(
            {level: fit.to_pandas() for level, fit in self.equations.items()}, names=[self.response]
        )

    def __str__(self) -> str:
        return "\n".join(self._equation(level, fit.rows) for level, fit in self.equations.items())

    def _equation(self, level: str, rows: tuple[Coefficient, ...]) -> str:
        slopes = "".join(
            f" {'-' if round(row.mean, 2) < 0 else '+'} {abs(row.mean):.2f} [{row.label}]" for row in rows[1:]
        )
        return f"log odds({self.response} = {level} : {self.baseline}) = {rows[0].mean:z.2f}{slopes}"


def implied_regression(
    score: LogLinearScore,
    models: ModelLike | Mapping[LogLinearModel, float],
    response: str,
    credibility: float = 0.95,
    seed: int = 0,
) -> ImpliedRegression:
    """The logistic regression of `response` on the other variables, in one model or averaged over several.

    Its coefficients are the θ of the terms that contain the response; all the others cancel from the odds.
    """
    v = score.table.index(response)
    baseline, *others = score.table.levels[v]
    if not others:
        raise EgvizError(f"{response} has only one level, so it has no odds to explain.")
    weighted = mixture(models.items()) if isinstance(models, Mapping) else [(score.model(models), 1.0)]
    rng = np.random.default_rng(seed)
    draws = [(weight, theta_draws(score, score.model(m), rng, 1 << v, weight)) for m, weight in weighted]
    fit = summarise(score.table, draws, credibility)
    rows: dict[str, list[Coefficient]] = {level: [] for level in others}
    for row in fit.rows:
        cell = dict(zip(row.variables, row.levels, strict=True))
        rows[cell.pop(response)].append(row._replace(variables=tuple(cell), levels=tuple(cell.values())))
    return ImpliedRegression(
        response, baseline, {level: replace(fit, rows=tuple(rows[level])) for level in others}
    )
