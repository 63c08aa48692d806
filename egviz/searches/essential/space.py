"""The space of essential graphs, under any subset score and any background knowledge."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from egviz.data.table import Floats
from egviz.errors import EgvizError
from egviz.graphs.conditions import require_essential
from egviz.graphs.knowledge import Knowledge
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.text import parse_graph
from egviz.scores.bdeu import BDeu
from egviz.scores.default import default_score
from egviz.scores.exponents import graph_exponents
from egviz.scores.subset import SubsetScore
from egviz.scores.wishart import Wishart
from egviz.searches.essential import compiling
from egviz.searches.essential.counts import CountMarginals, count_marginals
from egviz.searches.essential.determinants import WishartMarginals
from egviz.searches.essential.editable import some_dag
from egviz.searches.essential.enumeration import MAX_ENUMERATED, Posterior
from egviz.searches.essential.fingerprints import Fingerprints
from egviz.searches.essential.gains import Gains
from egviz.searches.essential.marginals import Marginals
from egviz.searches.essential.methods import auto_method, exact_method, ges_method
from egviz.searches.essential.neighbours import Boundary, Perlman
from egviz.searches.space import Method, Neighbourhood, Space

if TYPE_CHECKING:
    from egviz.searches.families import Data
    from egviz.searches.ledger import Ledger
    from egviz.searches.settings import ModelSettings

NEIGHBOURHOODS = {"boundary": Boundary, "perlman": Perlman}
# Every pair of variables is scored at the first step, and every triple is one of Perlman's moves.
MAX_VARIABLES = {"boundary": 3000, "perlman": 50}


class EssentialSpace(Space[MixedGraph]):
    """Its models are essential graphs over the score's variables, in the score's order."""

    family = "essential"

    def __init__(
        self, score: SubsetScore, neighbourhood: str = "boundary", knowledge: Knowledge | None = None
    ) -> None:
        if neighbourhood not in NEIGHBOURHOODS:
            raise EgvizError(f"The neighbourhood must be boundary or perlman, not {neighbourhood}.")
        if len(score.names) > MAX_VARIABLES[neighbourhood]:
            raise EgvizError(
                f"A search of essential graphs in the {neighbourhood} neighbourhood takes at most "
                f"{MAX_VARIABLES[neighbourhood]:,} variables, and the data has {len(score.names):,}."
            )
        self.score, self.names, self.rows = score, score.names, score.rows
        self.neighbourhood = neighbourhood
        self.knowledge = knowledge or Knowledge()
        self._simplest = self.knowledge.simplest(self.names)
        self.rules = self.knowledge.rules(self.names) if self.knowledge else None
        self.fingerprints = Fingerprints(len(self.names))

    @cached_property
    def gains(self) -> Gains:
        # A subclass may score in another way, so only these very classes are known to the fast paths.
        score = self.score
        if type(score) is BDeu:
            return Gains(count_marginals(score))
        return Gains(WishartMarginals(score) if type(score) is Wishart else Marginals(score))

    def prepare(self, ledger: Ledger[MixedGraph]) -> None:
        if isinstance(self.gains.marginals, CountMarginals) and not compiling.loaded():
            compiling.load(ledger, compiling.kernels)

    def empty(self) -> MixedGraph:
        return self._simplest

    def key(self, model: MixedGraph) -> int:
        return self.fingerprints.of_dag(some_dag(model.over(self.names)))

    def log_score(self, model: MixedGraph) -> float:
        return self.score.log_product(graph_exponents(model.over(self.names))) + self.log_prior(model)

    def log_prior(self, model: MixedGraph) -> float:
        return self.score.log_prior(model) if self.score.edge_penalty else 0.0

    def neighbours(self, model: MixedGraph) -> Neighbourhood[MixedGraph]:
        return NEIGHBOURHOODS[self.neighbourhood](self, model.over(self.names))

    def parse(self, text: str) -> MixedGraph:
        graph = parse_graph(text).over(self.names)
        require_essential(graph)
        if self.knowledge and (objection := self.knowledge.objection(graph)):
            raise EgvizError(f"The graph breaks the background knowledge. {objection}")
        return graph

    def graph(self, model: MixedGraph) -> MixedGraph:
        return model

    def methods(self) -> Mapping[str, Method[MixedGraph]]:
        return {"ges": ges_method, "exact": exact_method, "auto": auto_method}

    def exact_edges(self) -> tuple[Floats, Floats] | None:
        return Posterior(self).edges() if len(self.names) <= MAX_ENUMERATED else None

    def __getstate__(self) -> dict[str, Any]:
        # A worker refills the caches faster than it could receive them.
        return {name: value for name, value in self.__dict__.items() if name != "gains"}


def make_space(family: str, data: Data, settings: ModelSettings) -> EssentialSpace:
    score = default_score(data, settings.ess, settings.delta, settings.edge_penalty, settings.standardise)
    return EssentialSpace(score, settings.neighbourhood, settings.knowledge)
