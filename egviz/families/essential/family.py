"""The family of essential graphs, under any subset score."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import ConfigDict

from egviz.checked import Option, option
from egviz.data.covariance import Data
from egviz.errors import EgvizError, inapplicable
from egviz.families.essential.methods import EssentialAuto, EssentialExact, Ges
from egviz.families.essential.space import EssentialSpace
from egviz.families.family import Binned, EdgePenalty, Family, Informed, ModelSettings
from egviz.scores.bdeu import BDeu
from egviz.scores.default import SCORE_TITLES, SCORES, usual_score
from egviz.scores.subset import SubsetScore

NEIGHBOURHOODS = {"boundary": "Inclusion boundary", "perlman": "Perlman's moves"}


class Essential(Family):
    key, title = "essential", "Essential graphs"
    description = (
        "Equivalence classes of Bayesian networks, with arrows where the data can tell the direction."
    )
    methods = EssentialAuto(), EssentialExact(), Ges()

    class Settings(EdgePenalty, Binned, Informed):
        model_config = ConfigDict(extra="allow")  # the score's own settings
        score: str | None = option(
            None, "Score", "By default, Wishart for measurements and otherwise BDeu.", labels=SCORE_TITLES
        )
        neighbourhood: Literal["boundary", "perlman"] = option(
            "boundary",
            "Neighbours",
            "The moves of greedy search, MOSS, SSS and MC³. Perlman's reach only a part of the inclusion "
            "boundary, so a search on them can stall.",
            labels=NEIGHBOURHOODS,
        )

    def bind(self, data: Data, settings: Settings) -> EssentialSpace:
        kind, own = _score_type(data, settings), settings.model_extra or {}
        score = kind(data, edge_penalty=settings.edge_penalty, **own)
        return EssentialSpace(score, settings.neighbourhood, settings.knowledge)

    def reads(self, data: Data, settings: ModelSettings) -> Mapping[str, Option]:
        return {**_score_type(data, settings).Settings.declared(), **self.Settings.declared()}

    def own(self, settings: ModelSettings, data: Data) -> ModelSettings:
        """A score that was chosen for other data may not suit this."""
        unsuited = _chosen(data, settings).objection(data)
        return super().own(settings.changed(score=None, binned=False) if unsuited else settings, data)


ESSENTIAL = Essential()


def _chosen(data: Data, settings: Any) -> type[SubsetScore]:
    if settings.score is not None and settings.score not in SCORES:
        raise EgvizError(f"There is no score named {settings.score}. The scores are {', '.join(SCORES)}.")
    return SCORES[settings.score] if settings.score else BDeu if settings.binned else usual_score(data)


def _score_type(data: Data, settings: Any) -> type[SubsetScore]:
    kind = _chosen(data, settings)
    if objection := kind.objection(data):
        raise EgvizError(f"The score {kind.key} cannot be used on this data. {objection}")
    if settings.binned and kind.measurements:
        raise inapplicable("binned", f"the score {kind.key}")
    return kind
