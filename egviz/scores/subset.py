"""What every score of essential graphs shares: it is one cached function of a subset of the variables."""

import math
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Self

from egviz.bits import union
from egviz.errors import EgvizError, unknown_variables
from egviz.graphs.conditions import require_essential
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import Move
from egviz.graphs.separation import Independence
from egviz.scores.exponents import Exponents, graph_exponents
from egviz.scores.independence import ClassicalTest

MAX_CACHED_SUBSETS = 500_000


class SubsetScore(ABC):
    """log f(D|G) for essential graphs on `names`, with the model prior p(G) ∝ exp(-edge_penalty × edges)."""

    def __init__(self, names: tuple[str, ...], rows: int, prior_size: float, edge_penalty: float) -> None:
        if not math.isfinite(edge_penalty):
            raise EgvizError("The penalty per edge must be a finite number.")
        self.names = names
        self.rows = rows
        self.prior_size = prior_size
        self.edge_penalty = edge_penalty
        self._cache = _Marginals(self)
        self._translation: tuple[tuple[str, ...], list[int]] = (), []

    @abstractmethod
    def compute(self, subset: int) -> float:
        """log f(D_A) of the saturated model on a non-empty bit set over `names`, without the cache."""

    @abstractmethod
    def with_prior_size(self, size: float) -> Self:
        """The same score of the same data under a prior of another size."""

    @abstractmethod
    def prior_sizes(self) -> Sequence[float]:
        """The sizes at which to show how a conclusion depends on the prior."""

    @abstractmethod
    def classical_test(self, statements: Sequence[Independence]) -> ClassicalTest:
        """The likelihood ratio test of one statement, or of a chain of them between nested models."""

    def log_marginal(self, subset: int) -> float:
        return self._cache[subset]

    def log_product(self, exponents: Exponents, nodes: tuple[str, ...] | None = None) -> float:
        """log ∏ f(D_A)^e(A), for bit sets over `nodes`, which are `names` unless given."""
        f = self._marginal_over(nodes or self.names)
        return math.fsum(power * f(subset) for subset, power in exponents.items())

    def __call__(self, graph: MixedGraph) -> float:
        """log f(D|G), by equation (19). Variables that the graph leaves out are isolated."""
        require_essential(graph)
        drawn = self.log_product(graph_exponents(graph), graph.nodes)
        if len(graph.nodes) == len(self.names):
            return drawn
        return drawn + math.fsum(self._alone[name] for name in self._alone.keys() - graph.nodes)

    def log_prior(self, graph: MixedGraph) -> float:
        """log p(G), up to a constant."""
        return -self.edge_penalty * len(graph.edges)

    def log_score(self, graph: MixedGraph) -> float:
        """sc(G|D) of equation (9)."""
        return self(graph) + self.log_prior(graph)

    def log_bayes_factor(self, move: Move) -> float:
        """The log Bayes factor of a move, from only the subsets that it changes."""
        f, total = self._marginal_over(move.source.nodes), 0.0
        for a, b, given in move.statements:
            total += f(given | 1 << a) + f(given | 1 << b) - f(given) - f(given | 1 << a | 1 << b)
        return total if move.removes else -total

    def require_variables(self, names: Iterable[str]) -> None:
        if unknown := [name for name in names if name not in self._index]:
            raise unknown_variables(unknown, self.names)

    def _marginal_over(self, nodes: tuple[str, ...]) -> Callable[[int], float]:
        if nodes == self.names:
            return self._cache.__getitem__
        known, bits = self._translation
        if known != nodes:
            self.require_variables(nodes)
            bits = [1 << self._index[name] for name in nodes]
            self._translation = nodes, bits
        return lambda subset: self.log_marginal(union(bits, subset))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: v for v, name in enumerate(self.names)}

    @cached_property
    def _alone(self) -> dict[str, float]:
        return {name: self.compute(1 << v) for name, v in self._index.items()}

    def __getstate__(self) -> dict[str, Any]:
        # A worker refills the cache faster than it could receive it.
        return {**self.__dict__, "_cache": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _cache=_Marginals(self))


class _Marginals(dict[int, float]):
    """Computes what it lacks. A hit costs no Python call, and ranking all moves is mostly hits."""

    def __init__(self, score: SubsetScore) -> None:
        self._score = weakref.proxy(score)  # so that a dropped score frees its table at once

    def __missing__(self, subset: int) -> float:
        if len(self) >= MAX_CACHED_SUBSETS:
            self.clear()
        value = self[subset] = self._score.compute(subset) if subset else 0.0
        return value
