"""The space protocol: all that a search algorithm knows about the models it visits.

A model is an immutable, picklable value whose `str` the space's `parse` reads back. A space is picklable too,
so that it can travel to a worker.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from egviz.data.table import Floats
from egviz.graphs.mixed import MixedGraph

if TYPE_CHECKING:
    from egviz.searches.families import Source
    from egviz.searches.ledger import Ledger
    from egviz.searches.options import SearchOptions

M = TypeVar("M")

Method: TypeAlias = "Callable[[Ledger[M], M, SearchOptions, np.random.Generator], Iterable[object] | None]"
"""A search from a start. It enters what it finds in the ledger, and may yield its steps."""


class Estimate(NamedTuple):
    """A log marginal likelihood. Its standard error is 0 if it is exact, and None if it is not known."""

    value: float
    standard_error: float | None = 0.0


class Neighbourhood(ABC, Generic[M]):
    """The distinct neighbours of one model. None is scored or built until it is asked for.

    The relation is symmetric, as MC³ requires, and the order is the same every time. A neighbour that cannot
    be scored has the score -inf. A search may ask for a model long after it has moved on.
    """

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def key(self, i: int) -> Hashable:
        """`space.key(self.model(i))`, ideally without building the model."""

    @abstractmethod
    def log_score(self, i: int) -> float:
        """`space.log_score(self.model(i))`, ideally from only what the move changes."""

    @abstractmethod
    def model(self, i: int) -> M: ...

    def keys(self) -> Sequence[Hashable]:
        return [self.key(i) for i in range(len(self))]

    def log_scores(self) -> Floats:
        """All the scores; override this where they are cheaper together."""
        return np.array([self.log_score(i) for i in range(len(self))], dtype=np.float64)

    def batches(self) -> Iterator[Floats]:
        """All the scores in runs of under half a second each, between which a search can stop."""
        if type(self).log_scores is Neighbourhood.log_scores:
            return (np.array([self.log_score(i)]) for i in range(len(self)))
        return iter([self.log_scores()])


class Space(ABC, Generic[M]):
    """A family of models on the variables `names`, scored on `rows` observations."""

    family: str
    names: tuple[str, ...]
    rows: int
    source: Source | None = None
    """What `families.make_space` built the space from; the bootstrap builds its replicates likewise."""

    @abstractmethod
    def empty(self) -> M:
        """The simplest model allowed, where a search starts by default."""

    @abstractmethod
    def key(self, model: M) -> Hashable:
        """Equal for equal models only, and the same in every process."""

    @abstractmethod
    def log_score(self, model: M) -> float:
        """The log marginal likelihood plus `log_prior`, by the method that is quick enough to search with."""

    @abstractmethod
    def neighbours(self, model: M) -> Neighbourhood[M]: ...

    @abstractmethod
    def parse(self, text: str) -> M:
        """The model that `text` describes, or an EgvizError if it is not in this space."""

    @abstractmethod
    def graph(self, model: M) -> MixedGraph:
        """The model as a picture; its edges are what edge probabilities count."""

    def log_prior(self, model: M) -> float:
        return 0.0

    def estimate(self, model: M, seed: int = 0) -> Estimate:
        """The most accurate log marginal likelihood on offer, for finalists and for single models."""
        return Estimate(self.log_score(model) - self.log_prior(model))

    def approximate(self) -> bool:
        """Whether `estimate` improves on `log_score`, so that a search should rescore its finalists."""
        return type(self).estimate is not Space.estimate

    def methods(self) -> Mapping[str, Method[M]]:
        """Methods that only this space has, or that it does better than the general one of that name."""
        return {}

    def defaults(self, method: str) -> Mapping[str, Any]:
        """Values of `SearchOptions` that suit this space, for those that the user does not set."""
        return {}

    def prepare(self, ledger: Ledger[M]) -> None:
        """Load what is slow to load, calling `ledger.spend()` meanwhile. Every search begins with this."""
        return

    def edge_chains(self) -> Method[M] | None:
        """A quicker sampler than MC³ that sets the ledger's `edges`, `convergence` and `draws` as it does."""
        return None

    def exact_edges(self) -> tuple[Floats, Floats] | None:
        """P(u and v are adjacent) and P(u → v) over `names`, if quicker than by `every_model`."""
        return None

    def every_model(self) -> Iterable[M] | None:
        """The whole space, if it is small enough to score within seconds."""
        return None

    def random_model(self, rng: np.random.Generator) -> M:
        """A start for a restart or a chain: the end of a short random walk."""
        model = self.empty()
        for _ in range(int(rng.integers(1, 2 * min(len(self.names), 30) + 1))):
            if neighbours := self.neighbours(model):
                model = neighbours.model(int(rng.integers(len(neighbours))))
        return model
