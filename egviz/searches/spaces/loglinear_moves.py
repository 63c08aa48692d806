"""The neighbours of a log-linear model, each scored on only the part of the model that changes."""

from __future__ import annotations

import math
from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING

from egviz.bits import members
from egviz.families.loglinear.components import decomposition
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.terms import Generators, restricted, without
from egviz.families.primes import maximal_cliques, touched_region
from egviz.searches.space import Neighbourhood
from egviz.searches.spaces.undirected import Toggles, toggled

if TYPE_CHECKING:
    from egviz.searches.spaces.loglinear import GraphicalSpace, HierarchicalSpace, LogLinearSpace


class _Regions:
    """A move changes the score only through the prime components that its term touches."""

    def __init__(self, space: LogLinearSpace, generators: Generators) -> None:
        self._generators = generators
        parts = decomposition(generators, space.score.table.sizes)
        self._primes = [(component.variables, separator) for component, separator in parts]
        self._models: dict[int, Generators] = {}

    def around(self, term: int) -> tuple[int, Generators]:
        """The union of those components, and the model within it."""
        if term.bit_count() == 2:
            region = touched_region(self._primes, *members(term))
        else:
            region = reduce(or_, (prime for prime, _ in self._primes if prime & term == term))
        if region not in self._models:
            self._models[region] = restricted(self._generators, region)
        return region, self._models[region]


class EdgeMoves(Toggles[LogLinearModel]):
    _space: GraphicalSpace

    def __init__(self, space: GraphicalSpace, model: LogLinearModel) -> None:
        super().__init__(space, model)
        self._model = model

    @cached_property
    def _regions(self) -> _Regions:
        return _Regions(self._space, self._model.generators)

    def refit(self, a: int, b: int) -> float:
        region, before = self._regions.around(1 << a | 1 << b)
        after = tuple(maximal_cliques(toggled(self._nb, a, b), region))
        return self._space.quick(after) - self._space.quick(before)


class TermMoves(Neighbourhood[LogLinearModel]):
    def __init__(
        self, space: HierarchicalSpace, model: LogLinearModel, drop: list[int], add: list[int]
    ) -> None:
        self._space, self._model, self._terms, self._drops = space, model, drop + add, len(drop)
        self._scores: dict[int, float] = {}

    def __len__(self) -> int:
        return len(self._terms)

    def key(self, i: int) -> Generators:
        return self._moved(self._model.generators, i)

    def model(self, i: int) -> LogLinearModel:
        return LogLinearModel(self._model.names, self.key(i))

    def log_score(self, i: int) -> float:
        if i not in self._scores:
            self._scores[i] = self._scored(i)
        return self._scores[i]

    def _scored(self, i: int) -> float:
        space, term, (score, regions) = self._space, self._terms[i], self._start
        if score == -math.inf:
            return space.log_score(self.model(i))
        _, before = regions.around(term)
        edges = (term.bit_count() == 2) * (-1 if i < self._drops else 1)
        return (
            score
            + space.quick(self._moved(before, i))
            - space.quick(before)
            - edges * space.settings.edge_penalty
        )

    @cached_property
    def _start(self) -> tuple[float, _Regions]:
        return self._space.log_score(self._model), _Regions(self._space, self._model.generators)

    def _moved(self, generators: Generators, i: int) -> Generators:
        term = self._terms[i]
        if i < self._drops:
            return without(generators, term)
        return tuple(sorted([term, *(g for g in generators if g & ~term)]))
