"""What a regression search says about the predictors."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

from egviz.errors import EgvizError, listing
from egviz.families.regression.average import CountAverage, LinearAverage, average
from egviz.families.regression.family import REGRESSION
from egviz.families.regression.space import RegressionSpace
from egviz.families.result import SearchResult
from egviz.families.search import Target, search, space_of
from egviz.lazy import pd
from egviz.scores.scoring import Scoring
from egviz.searches.space import Space


def select_predictors(data: Target, response: str, **choices: Any) -> Selection:
    """Search `data` for predictors of a `response`, and weigh each one. `choices` are as for `search`.

    >>> egviz.select_predictors("rochdale", "A").chosen
    ('G', 'C', 'D')
    """
    space, options = space_of(data, REGRESSION.key, response=response, **choices)
    asked = "edges" in getattr(options.get("options"), "model_fields_set", ())
    return Selection(search(space, **({} if asked else weighing(space)) | options))


def weighing(space: Space[Any]) -> dict[str, Any]:
    """The option that makes a search go on to the posterior, but never to the bootstrap."""
    return {"edges": space.enumerable or "chains"}


class Selection:
    """The inclusion probabilities and the averaged prediction of the `result` of a regression search.

    >>> found = egviz.Selection(egviz.search("rochdale", family="regression", response="A"))
    >>> found.basis, round(found.inclusion["C"], 2)
    ('enumeration', 0.99)
    """

    def __init__(self, result: SearchResult) -> None:
        if not isinstance(result.space, RegressionSpace):
            raise EgvizError(f"This search was of the {result.space.family} family, not of regressions.")
        self.space, self.response = result.space, result.space.score.response
        weighed = result.edges or result.options.edges or result.convergence
        self.result = result if weighed else result.with_edges(**weighing(result.space))

    @property
    def scoring(self) -> Scoring | None:
        """The score, what it did to each column, and the prior."""
        return self.space.scoring

    @property
    def basis(self) -> str:
        """`enumeration`, `chains` or `bootstrap`; or `window`, where the chains were stopped too soon."""
        return self.result.edges.basis if self.result.edges else "window"

    @cached_property
    def inclusion(self) -> dict[str, float]:
        """Each predictor's weight by that `basis`, largest first. Zeros are left out."""
        if self.result.edges is None:
            return self.average.inclusion
        return {
            edge.b if edge.a == self.response else edge.a: edge.weight for edge in self.result.edges.edges
        }

    @property
    def chosen(self) -> tuple[str, ...]:
        """The predictors more likely in than out."""
        return tuple(name for name, probability in self.inclusion.items() if probability > 0.5)

    @property
    def chance_level(self) -> float:
        """The log Bayes factor against no predictors that the luckiest regression might reach on noise.

        On noise a Bayes factor has mean 1, so it exceeds t with probability at most 1 / t.
        """
        return math.log(self.space.size)

    @cached_property
    def average(self) -> CountAverage | LinearAverage:
        return averaged(self.result)

    def predict(self, rows: pd.DataFrame | dict[str, Any]) -> pd.DataFrame:
        return self.average.predict(rows)

    @property
    def summary(self) -> str:
        chosen, others = self.chosen, f"{len(self.space.score.candidates):,} other variables"
        if not chosen:
            return f"None of the {others} stands out as a predictor of {self.response}."
        share, names = f"{len(chosen)} of the {others}", listing(chosen, 6)
        if self.basis == "window":
            return f"The best regressions found for {self.response} mostly use {share}: {names}."
        if self.basis == "bootstrap":
            return f"Most resamples predict {self.response} with {share}: {names}."
        verb = "is" if len(chosen) == 1 else "are"
        return f"{share} {verb} more likely than not to predict {self.response}: {names}."

    @property
    def inclusion_note(self) -> str:
        if self.result.edges:
            return self.result.edges.description
        return (
            f"The chains did not settle, so these are not probabilities. They are shares among the "
            f"{len(self.result.models):,} best regressions found, and ignore all the others."
        )

    @property
    def prediction_note(self) -> str:
        if self.result.posterior:
            return self.result.posterior.description
        return f"Averaged over the {len(self.result.models):,} best regressions found."

    def to_pandas(self) -> pd.DataFrame:
        """One row per predictor, likeliest first."""
        return pd.DataFrame(list(self.inclusion.items()), columns=["predictor", "inclusion"])

    def with_slopes(self) -> pd.DataFrame:
        """For a response that is no category: a row for each slope, with its predictor's inclusion."""
        if not isinstance(self.average, LinearAverage):
            raise EgvizError(f"{self.response} is a category, so it has no slopes.")
        score = self.average.score
        terms = {name: score.terms(*score.numbered([name]))[0] for name in self.inclusion}
        rows = [(term, weight) for name, weight in self.inclusion.items() for term in terms[name]]
        return pd.DataFrame(rows, columns=["predictor", "inclusion"]).join(
            self.average.slopes(), on="predictor"
        )

    def __repr__(self) -> str:
        return f"<{self.summary} {self.inclusion_note} {self.scoring}>"


def averaged(result: SearchResult) -> CountAverage | LinearAverage:
    """Over the posterior or, failing that, over the regressions kept."""
    assert isinstance(result.space, RegressionSpace)
    return average(result.space.score, result.posterior or result.models)
