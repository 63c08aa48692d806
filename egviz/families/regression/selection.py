"""What a regression search says about the predictors."""

from __future__ import annotations

import math
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from egviz.errors import EgvizError, listing
from egviz.families.regression.average import CountAverage, LinearAverage
from egviz.families.regression.model import Regression
from egviz.families.regression.scores import CountScore
from egviz.families.regression.space import RegressionSpace
from egviz.searches.result import SearchResult
from egviz.searches.run import search

if TYPE_CHECKING:
    import pandas as pd

    from egviz.searches.request import Target


def select_predictors(data: Target, response: str, **choices: Any) -> Selection:
    """Search the regressions of `response`. `choices` are those of `search`."""
    return Selection(search(data, family="regression", response=response, **choices))


class Selection:
    """The inclusion probabilities and the averaged prediction of a regression search."""

    def __init__(self, result: SearchResult) -> None:
        if not isinstance(result.space, RegressionSpace):
            raise EgvizError(f"This search was of the {result.space.family} family, not of regressions.")
        self.result, self.space = result, result.space
        self.response = self.space.score.response

    @property
    def basis(self) -> Literal["enumeration", "chains", "bootstrap", "window"]:
        """How the inclusion probabilities were got."""
        return self.result.edges.basis if self.result.edges else "window"

    @cached_property
    def inclusion(self) -> dict[str, float]:
        """Each predictor's probability of being in the regression, largest first. Zeros are left out."""
        if self.result.edges is None:
            return self.average.shares
        return {
            b if a == self.response else a: probability for a, b, probability, *_ in self.result.edges.edges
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
        """Over the chains' draws if there are any, and otherwise over the regressions kept."""
        weights: dict[Regression, float] = {m: float(n) for m, n in Counter(self.result.draws).items()}
        weights = weights or {scored.model: scored.probability for scored in self.result.models}
        score = self.space.score
        return (
            CountAverage(score, weights) if isinstance(score, CountScore) else LinearAverage(score, weights)
        )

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
            f"Shares within the window of the {len(self.result.models):,} best regressions found, by their "
            "posterior weight. They ignore all other regressions, so they can overstate the evidence."
        )

    @property
    def prediction_note(self) -> str:
        result = self.result
        if result.draws:
            return f"Averaged over {len(result.draws):,} regressions drawn from the posterior."
        kept = f"Averaged over the {len(result.models):,} best regressions"
        if result.log_evidence is None:
            return f"{kept} found."
        return (
            f"{kept}, which hold {sum(scored.probability for scored in result.models):.1%} of the posterior."
        )

    def to_pandas(self) -> pd.DataFrame:
        """One row per predictor, likeliest first."""
        import pandas as pd

        return pd.DataFrame(list(self.inclusion.items()), columns=["predictor", "inclusion"])

    def __repr__(self) -> str:
        return f"<{self.summary} {self.inclusion_note}>"
