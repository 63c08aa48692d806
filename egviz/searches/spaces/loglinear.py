"""The spaces of decomposable, graphical and hierarchical log-linear models."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.families.loglinear.components import TooLarge
from egviz.families.loglinear.dirichlet import NotConverged
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.score import LogLinearScore
from egviz.families.loglinear.terms import Generators
from egviz.families.primes import maximal_cliques
from egviz.graphs.mixed import MixedGraph
from egviz.searches.settings import ModelSettings
from egviz.searches.space import Estimate, Listed, Neighbourhood, Space
from egviz.searches.spaces.undirected import Adjacency, Constraints, UndirectedSpace

if TYPE_CHECKING:
    from egviz.data.covariance import Covariance

# Five variables have 6,894 hierarchical models and six have 7,785,062.
ENUMERABLE_VARIABLES = 5


class LogLinearSpace(Space[LogLinearModel]):
    """What the three spaces share: the score, and the method that the settings name."""

    def __init__(self, table: Table, settings: ModelSettings) -> None:
        self.score = LogLinearScore(table, settings.ess)
        self.settings = settings
        self._plain = settings.marginal == "laplace"

    def quick(self, generators: Generators) -> float:
        try:
            return self.score.quick(generators, self._plain)
        except (TooLarge, NotConverged):
            return -math.inf

    def estimate(self, model: LogLinearModel, seed: int = 0) -> Estimate:
        found = self.score(model, self.settings.marginal, seed)
        return Estimate(found.value, found.standard_error)

    def approximate(self) -> bool:
        return self.family != "decomposable" or self._plain

    def defaults(self, method: str) -> dict[str, Any]:
        return {}


class GraphicalSpace(UndirectedSpace[LogLinearModel], LogLinearSpace):
    """Models whose generators are the cliques of a graph: any graph, or for "decomposable" a chordal one."""

    def __init__(self, family: str, table: Table, settings: ModelSettings) -> None:
        LogLinearSpace.__init__(self, table, settings)
        UndirectedSpace.__init__(
            self, family, table.names, table.rows, settings, chordal=family == "decomposable"
        )

    def from_adjacency(self, nb: Adjacency) -> LogLinearModel:
        return LogLinearModel(self.names, tuple(maximal_cliques(nb, (1 << len(nb)) - 1)))

    def adjacency(self, model: LogLinearModel) -> Adjacency:
        return model.nb

    def log_marginal(self, nb: Adjacency) -> float:
        return self.quick(self.from_adjacency(nb).generators)

    def log_complete(self, subset: int) -> float:
        return self.score.complete(subset, self._plain)

    def parse(self, text: str) -> LogLinearModel:
        model = self.score.model(text)
        if missing := [term for term in model.dual_generators if term.bit_count() > 2]:
            raise EgvizError(
                f"The model is not {self.family}: it joins every pair in {model.text(missing[0])} but lacks "
                "that term. Add the term, or choose the hierarchical family."
            )
        return self.checked(model.graph)


class HierarchicalSpace(LogLinearSpace):
    """Every hierarchical model. A move drops a generator, whose subsets stay, or adds a dual generator."""

    family = "hierarchical"

    def __init__(self, table: Table, settings: ModelSettings) -> None:
        super().__init__(table, settings)
        self.names, self.rows = table.names, table.rows
        self.constraints = Constraints.of(self.names, settings)

    def empty(self) -> LogLinearModel:
        pairs = MixedGraph(self.names, (0,) * len(self.names), self.constraints.required).lines
        explanatory = set(self.settings.explanatory)
        return LogLinearModel.build(
            self.names, [explanatory, *(pair for pair in pairs if pair - explanatory)]
        )

    def key(self, model: LogLinearModel) -> Hashable:
        return model.generators

    def log_prior(self, model: LogLinearModel) -> float:
        penalty = self.settings.edge_penalty
        return -penalty * sum(map(int.bit_count, model.nb)) / 2 if penalty else 0.0

    def log_score(self, model: LogLinearModel) -> float:
        return self.quick(model.generators) + self.log_prior(model)

    def neighbours(self, model: LogLinearModel) -> Neighbourhood[LogLinearModel]:
        fixed = self.constraints
        dropped = [
            model.without_term(term)
            for term in model.generators
            if term.bit_count() > 1 and term != fixed.explanatory and not _edge_of(fixed.required, term)
        ]
        return Listed(self, dropped + [model.with_term(term) for term in self._addable(model)])

    def _addable(self, model: LogLinearModel) -> list[int]:
        return [term for term in model.dual_generators if not _edge_of(self.constraints.forbidden, term)]

    def parse(self, text: str) -> LogLinearModel:
        model = self.score.model(text)
        if not model.holds(block := self.constraints.explanatory):
            raise EgvizError(
                f"The model must hold the term {model.text(block)} of the explanatory variables."
            )
        self.constraints.check(model.nb)
        return model

    def graph(self, model: LogLinearModel) -> MixedGraph:
        return model.graph

    def every_model(self) -> Iterable[LogLinearModel] | None:
        return self._above(self.empty(), 0) if len(self.names) <= ENUMERABLE_VARIABLES else None

    def _above(self, model: LogLinearModel, last: int) -> Iterable[LogLinearModel]:
        """Each model once: terms are added in increasing order as integers, so subsets come first."""
        yield model
        for term in self._addable(model):
            if term > last:
                yield from self._above(model.with_term(term), term)


def _edge_of(nb: Adjacency, term: int) -> bool:
    return term.bit_count() == 2 and bool(nb[term.bit_length() - 1] & term)


def make_space(family: str, data: Table | Covariance, settings: ModelSettings) -> LogLinearSpace:
    """The space of "decomposable", "graphical" or "hierarchical" models of a table."""
    if not isinstance(data, Table):
        raise EgvizError(
            "Log-linear models need counts, and a covariance matrix has none. Choose a Gaussian family."
        )
    return (
        HierarchicalSpace(data, settings)
        if family == "hierarchical"
        else GraphicalSpace(family, data, settings)
    )
