"""Undirected Gaussian graphs, all of them or only the decomposable ones, as a space to search."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property, partial
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from egviz.data.covariance import Covariance
from egviz.data.table import Floats, Ints, Table
from egviz.families.gaussian.marginal import GaussianMarginal
from egviz.families.gaussian.methods import edge_chains, sample_and_climb
from egviz.families.gaussian.quick import (
    MAX_VARIABLES,
    EdgeChanges,
    QuickMarginal,
    every_graph,
    every_marginal,
)
from egviz.families.undirected import Adjacency, Toggles, UndirectedSpace
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.text import parse_graph
from egviz.runtime import compiling
from egviz.scores.wishart import Wishart
from egviz.searches.ledger import Ledger
from egviz.searches.settings import ModelSettings
from egviz.searches.space import Estimate, Neighbourhood
from egviz.searches.weights import normalised

if TYPE_CHECKING:
    from egviz.searches.space import Method

# Beyond this many variables, a great many graphs are within c′ of the best, and MOSS would not end.
FEW_VARIABLES = 8
DEFAULT_MODELS = 100_000


def make_space(family: str, data: Table | Covariance, settings: ModelSettings) -> GaussianSpace:
    score = Wishart(data, settings.delta, settings.edge_penalty, settings.standardise)
    return GaussianSpace(family, score, settings)


class GaussianSpace(UndirectedSpace[MixedGraph]):
    """Decomposable graphs are scored exactly, others by corrected Laplace, and finalists by Monte Carlo."""

    def __init__(self, family: str, score: Wishart, settings: ModelSettings) -> None:
        super().__init__(family, score.names, score.rows, settings, chordal=family == "gaussian-decomposable")
        self.score = score
        self.marginal = "best" if self.chordal else settings.marginal
        self.quick = QuickMarginal(score, corrected=self.marginal != "laplace")
        self._accurate = GaussianMarginal(score, self.marginal)

    def from_adjacency(self, nb: Adjacency) -> MixedGraph:
        return MixedGraph(self.names, (0,) * len(nb), nb)

    def adjacency(self, model: MixedGraph) -> Adjacency:
        return model.over(self.names).nb

    def graph(self, model: MixedGraph) -> MixedGraph:
        return model

    def log_marginal(self, nb: Adjacency) -> float:
        return self.quick(nb)

    def log_complete(self, subset: int) -> float:
        return self.quick.complete(subset)

    def parse(self, text: str) -> MixedGraph:
        return self.checked(parse_graph(text))

    def neighbours(self, model: MixedGraph) -> Neighbourhood[MixedGraph]:
        return Toggles(self, model) if self.chordal else _Refits(self, model)

    def approximate(self) -> bool:
        return not self.chordal

    def estimate(self, model: MixedGraph, seed: int = 0) -> Estimate:
        if self._accurate.seed != seed:
            self._accurate = GaussianMarginal(self.score, self.marginal, seed)
        found = self._accurate(model)
        return Estimate(found.value, found.standard_error)

    def prepare(self, ledger: Ledger[MixedGraph]) -> None:
        if not self.chordal:
            compiling.load(ledger, partial(self.quick.fit, 1))  # any fit will do: this one is of a vertex

    def methods(self) -> Mapping[str, Method[MixedGraph]]:
        if self._tabulated:
            return {"auto": self._exact, "exact": self._exact}
        return {"auto": sample_and_climb} if self._large and not self.chordal else {}

    def exact_edges(self) -> tuple[Floats, Floats] | None:
        if not self._tabulated:
            return None
        _, nb, scores = self._table
        joined = nb[:, None] >> np.arange(len(nb))[:, None] & 1
        return joined @ normalised(scores), np.zeros((len(nb), len(nb)))

    def edge_chains(self) -> Method[MixedGraph] | None:
        return None if self.chordal or self.marginal == "laplace" else edge_chains

    def defaults(self, method: str) -> Mapping[str, object]:
        chosen: dict[str, object] = {}
        if self._large and method not in ("greedy", "mc3"):
            chosen = {"finalists": 10} if method in self.methods() else {"max_models": DEFAULT_MODELS}
        # Either Laplace method would only give the finalists the scores that they have.
        return chosen if self.marginal == "best" else chosen | {"finalists": 0}

    def _exact(self, ledger: Ledger[MixedGraph], *_: object) -> None:
        ledger.begin("Scoring every model")
        codes, nb, scores = self._table
        keys = [0]
        for pair in combinations(range(len(nb)), 2):
            keys += [key ^ self.edge_keys[pair] for key in keys]
        afforded = scores[: int(min(ledger.remaining, len(scores)))]

        def model(i: int) -> MixedGraph:
            return self.from_adjacency(tuple(nb[:, i].tolist()))

        ledger.keep_batch(afforded, lambda i: keys[codes[i]], model)
        ledger.spend(len(afforded))
        ledger.proven, ledger.log_evidence = True, float(np.logaddexp.reduce(scores))

    @cached_property
    def _table(self) -> tuple[Ints, Ints, Floats]:
        """The number, neighbours and log score of every graph that the constraints allow."""
        nb = every_graph(len(self.names))
        scores = every_marginal(self.quick, nb)
        scores = scores - self.edge_penalty * np.bitwise_count(nb).sum(axis=0) / 2
        required, forbidden = np.array([self.constraints.required, self.constraints.forbidden])[..., None]
        allowed = ~(required & ~nb | forbidden & nb).any(axis=0)
        return np.flatnonzero(allowed), nb[:, allowed], scores[allowed]

    @property
    def _tabulated(self) -> bool:
        return len(self.names) <= MAX_VARIABLES and not self.chordal

    @property
    def _large(self) -> bool:
        return len(self.free_pairs) > math.comb(FEW_VARIABLES, 2)


class _Refits(Toggles[MixedGraph]):
    """Where no closed form applies, only the prime components that the edge touches are fitted again."""

    _space: GaussianSpace

    @cached_property
    def _changes(self) -> EdgeChanges:
        return EdgeChanges(self._space.quick, self._nb)

    def refit(self, a: int, b: int) -> float:
        return self._changes(a, b)
