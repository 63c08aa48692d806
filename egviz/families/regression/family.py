"""The family of regressions: by cells where all is unordered categories, and otherwise linear."""

from collections.abc import Mapping
from typing import Any

from egviz.checked import Option, option
from egviz.data.covariance import Data
from egviz.data.table import Table
from egviz.errors import EgvizError, inapplicable, listing
from egviz.families.family import EdgePenalty, Family, ModelSettings, Scored, score_type, suited
from egviz.families.regression.linear import LinearScore
from egviz.families.regression.model import parse_regression
from egviz.families.regression.scores import CountScore
from egviz.families.regression.space import RegressionSpace
from egviz.scores.bdeu import BDeu
from egviz.scores.mixed import MixedScore
from egviz.scores.wishart import Wishart


class Regressions(Family):
    key, title, description = "regression", "Regressions", "Small sets of predictors of one response."

    class Settings(EdgePenalty, Scored):
        response: str | None = option(None, "Response", "What a regression predicts.", variables=True)
        explanatory: tuple[str, ...] = option((), "Candidates", "The only possible predictors.", in_app=False)
        max_predictors: int | None = option(
            None, "Most predictors", "By default 3 for counts, and otherwise no limit.", ge=1
        )

    def bind(self, data: Data, settings: Settings) -> RegressionSpace:
        if (response := settings.response) is None:
            raise EgvizError(f"A regression needs a response: choose one of {listing(data.names)}.")
        data = _columns(data, settings)
        kind = score_type(data, settings)
        if isinstance(data, Table) and response in data.gaps:
            # A row without the response says nothing of how to predict it.
            data = data.reweighted(data.weights * data.present([data.index(response)]))
        subsets = kind(data, **settings.model_extra or {})
        score: CountScore | LinearScore
        if isinstance(subsets, BDeu):
            score = CountScore(subsets, response)
        elif isinstance(subsets, Wishart | MixedScore):
            score = LinearScore(subsets, response)
        else:
            raise inapplicable("score", f"a regression, which cannot predict by {kind.key}")
        return RegressionSpace(score, settings.max_predictors, settings.edge_penalty)

    def reads(self, data: Data, settings: ModelSettings) -> Mapping[str, Option]:
        return {
            **score_type(_columns(data, settings), settings).Settings.declared(),
            **self.Settings.declared(),
        }

    def own(self, settings: ModelSettings, data: Data) -> ModelSettings:
        """A workspace's explanatory variables are those of its undirected models."""
        score = settings.score if settings.score in (BDeu.key, Wishart.key, MixedScore.key) else None
        return super().own(suited(settings.changed(explanatory=(), score=score), data), data)

    def implied(self, text: str) -> Mapping[str, Any]:
        return {"response": parse_regression(text).response}


REGRESSION = Regressions()


def _columns(data: Data, settings: Any) -> Data:
    """The response and its candidate predictors."""
    if settings.response is None or not settings.explanatory:
        return data
    return data.select(dict.fromkeys([settings.response, *settings.explanatory]))
