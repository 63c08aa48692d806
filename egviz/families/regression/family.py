"""The family of regressions: linear for measurements, and by cells for counts."""

from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict

from egviz.checked import Option, option
from egviz.data.covariance import Data
from egviz.data.table import Table
from egviz.errors import EgvizError, listing
from egviz.families.family import Binned, EdgePenalty, Family, ModelSettings
from egviz.families.regression.model import parse_regression
from egviz.families.regression.scores import CountScore, LinearScore
from egviz.families.regression.space import RegressionSpace
from egviz.scores.bdeu import BDeu
from egviz.scores.wishart import Wishart


class Regressions(Family):
    key, title, description = "regression", "Regressions", "Small sets of predictors of one response."

    class Settings(EdgePenalty, Binned):
        model_config = ConfigDict(extra="allow")  # the settings of the prior, which depends on the data
        response: str | None = option(None, "Response", "What a regression predicts.", variables=True)
        explanatory: tuple[str, ...] = option((), "Candidates", "The only possible predictors.", in_app=False)
        max_predictors: int | None = option(
            None, "Most predictors", "By default 3 for counts, and no limit for measurements.", ge=1
        )

    def bind(self, data: Data, settings: Settings) -> RegressionSpace:
        if (response := settings.response) is None:
            raise EgvizError(f"A regression needs a response: choose one of {listing(data.names)}.")
        data, prior = _columns(data, settings), settings.model_extra or {}
        score: CountScore | LinearScore
        if _is_linear(data, settings):
            score = LinearScore(Wishart(data, **prior), response)
        else:
            score = CountScore(BDeu(data, **prior), response)
        return RegressionSpace(score, settings.max_predictors, settings.edge_penalty)

    def reads(self, data: Data, settings: ModelSettings) -> Mapping[str, Option]:
        score = Wishart if _is_linear(_columns(data, settings), settings) else BDeu
        return {**score.Settings.declared(), **self.Settings.declared()}

    def own(self, settings: ModelSettings, data: Data) -> ModelSettings:
        """A workspace's explanatory variables are those of its undirected models."""
        return super().own(settings.changed(explanatory=()), data)

    def implied(self, text: str) -> Mapping[str, Any]:
        return {"response": parse_regression(text).response}


REGRESSION = Regressions()


def _columns(data: Data, settings: Any) -> Data:
    """The response and its candidate predictors."""
    if settings.response is None or not settings.explanatory:
        return data
    return data.select(dict.fromkeys([settings.response, *settings.explanatory]))


def _is_linear(columns: Data, settings: Any) -> bool:
    """A regression is linear if the response is a measurement and all its columns hold numbers."""
    if settings.binned or not isinstance(columns, Table):
        return not settings.binned
    return (settings.response or columns.names[0]) in columns.measurements and columns.numeric
