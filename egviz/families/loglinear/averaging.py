"""What a posterior, or Occam's window M(c), says about terms and about a response."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from egviz.errors import EgvizError
from egviz.families.loglinear.components import decomposition
from egviz.families.loglinear.estimates import Coefficient, Coefficients, summarise, theta_draws
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.score import LogLinearScore, ModelLike
from egviz.families.loglinear.terms import in_reading_order
from egviz.lazy import pd
from egviz.searches.posterior import mixture, thinned

Weighted = Mapping[LogLinearModel, float] | Iterable[Any]
MOST_AVERAGED = 50


def term_inclusion(models: Weighted) -> dict[tuple[str, ...], float]:
    """Each interaction's weight among `models`, likeliest first: a `Posterior`, a window or a mapping.

    >>> round(egviz.term_inclusion(egviz.search("titanic", family="decomposable").posterior)["Class", "Age"])
    1
    """
    found: dict[int, float] = defaultdict(float)
    for model, weight in mixture(models).items():
        for term in model.terms:
            if term.bit_count() > 1:
                found[term] += weight
    ranked = sorted(in_reading_order(found), key=lambda term: -round(found[term], 12))
    return {model.variables(term): min(1.0, found[term]) for term in ranked}


@dataclass(frozen=True)
class ImpliedRegression:
    """The `equations` of a `response`: for each level but `baseline`, the `Coefficients` of its log odds.

    >>> print(egviz.implied_regression(egviz.LogLinearScore("titanic"), "[Sex,Survived]", "Survived"))
    log odds(Survived = Yes : No) = -1.31 + 2.32 [Sex = Female]
    """

    response: str
    baseline: str
    equations: Mapping[str, Coefficients]

    def to_pandas(self) -> pd.DataFrame:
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
    models: ModelLike | Weighted,
    response: str,
    credibility: float = 0.95,
    seed: int = 0,
) -> ImpliedRegression:
    """The logistic regression of a `response` on the other variables, under a `score`.

    Its coefficients are the θ of the terms that contain the response; all the others cancel from the odds.

    :param models: One model; or, to average over, a `Posterior`, a window or a mapping to weights.
    :param credibility, seed: Of the intervals, and of the draws.

    >>> list(egviz.implied_regression(egviz.LogLinearScore("titanic"), "[Class,Age]", "Class").equations)
    ['2nd', '3rd', 'Crew']
    """
    v = score.table.index(response)
    baseline, *others = score.table.levels[v]
    if not others:
        raise EgvizError(f"{response} has only one level, so it has no odds to explain.")
    given = {models: 1.0} if isinstance(models, ModelLike) else mixture(models)
    # Only the prime components that hold the response bear on its odds, and many models share them.
    weighted = mixture((_around(score, score.model(model), v), weight) for model, weight in given.items())
    drawn = thinned(list(weighted).__getitem__, list(weighted.values()), MOST_AVERAGED)
    rng = np.random.default_rng(seed)
    draws = [(weight, theta_draws(score, model, rng, 1 << v, weight)) for model, weight in drawn.items()]
    fit = summarise(score.table, draws, credibility)
    rows: dict[str, list[Coefficient]] = {level: [] for level in others}
    for row in fit.rows:
        inclusion = min(1.0, sum(weight for m, weight in weighted.items() if m.holds(m.term(row.variables))))
        cell = dict(zip(row.variables, row.levels, strict=True))
        level = cell.pop(response)
        rows[level].append(
            row._replace(variables=tuple(cell), levels=tuple(cell.values()), inclusion=inclusion)
        )
    return ImpliedRegression(
        response, baseline, {level: replace(fit, rows=tuple(rows[level])) for level in others}
    )


def _around(score: LogLinearScore, model: LogLinearModel, v: int) -> LogLinearModel:
    parts = (
        part for part, _ in decomposition(model.generators, score.table.sizes) if part.variables >> v & 1
    )
    return model.build(model.names, (model.variables(term) for part in parts for term in part.generators))
