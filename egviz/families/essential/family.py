"""The family of essential graphs, under any subset score."""

from collections.abc import Mapping
from typing import Literal

from egviz.checked import Option, option
from egviz.data.covariance import Data
from egviz.families.essential.methods import EssentialAuto, EssentialExact, Ges, Order
from egviz.families.essential.space import EssentialSpace
from egviz.families.family import EdgePenalty, Family, Informed, ModelSettings, Scored, score_type, suited

NEIGHBOURHOODS = {"boundary": "Inclusion boundary", "perlman": "Perlman's moves"}


class Essential(Family):
    key, title = "essential", "Essential graphs"
    description = (
        "Equivalence classes of Bayesian networks, with arrows where the data can tell the direction."
    )
    methods = EssentialAuto(), EssentialExact(), Ges(), Order()

    class Settings(EdgePenalty, Informed, Scored):
        neighbourhood: Literal["boundary", "perlman"] = option(
            "boundary",
            "Neighbours",
            "The moves of greedy search, MOSS, SSS and MC³. Perlman's reach only a part of the inclusion "
            "boundary, so a search on them can stall.",
            labels=NEIGHBOURHOODS,
        )

    def bind(self, data: Data, settings: Settings) -> EssentialSpace:
        kind, own = score_type(data, settings), settings.model_extra or {}
        score = kind(data, edge_penalty=settings.edge_penalty, **own)
        return EssentialSpace(score, settings.neighbourhood, settings.knowledge)

    def reads(self, data: Data, settings: ModelSettings) -> Mapping[str, Option]:
        return {**score_type(data, settings).Settings.declared(), **self.Settings.declared()}

    def own(self, settings: ModelSettings, data: Data) -> ModelSettings:
        return super().own(suited(settings, data), data)


ESSENTIAL = Essential()
