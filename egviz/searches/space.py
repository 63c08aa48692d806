"""The space protocol: all that a search algorithm knows about the models it visits.

A model is an immutable, picklable value whose `str` the space's `parse` reads back. A space is picklable too,
so that it can travel to a worker.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from egviz.data.table import Floats
from egviz.graphs.mixed import MixedGraph

M = TypeVar("M")


class Estimate(NamedTuple):
    """A log marginal likelihood. Its standard error is 0 if it is exact, and None if it is not known."""

    value: float
    standard_error: float | None = 0.0


class Neighbourhood(ABC, Generic[M]):
    """The distinct neighbours of one model. None is scored or built until it is asked for.

    The relation is symmetric, as MC³ requires. A neighbour that cannot be scored has the score -inf.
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


class Space(ABC, Generic[M]):
    """A family of models on the variables `names`, scored on `rows` observations."""

    family: str
    names: tuple[str, ...]
    rows: int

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


class Listed(Neighbourhood[M]):
    """Neighbours that are cheap to build, for a space that caches the parts of its score."""

    def __init__(self, space: Space[M], models: Sequence[M]) -> None:
        self._space = space
        self._models = models

    def __len__(self) -> int:
        return len(self._models)

    def key(self, i: int) -> Hashable:
        return self._space.key(self._models[i])

    def log_score(self, i: int) -> float:
        return self._space.log_score(self._models[i])

    def model(self, i: int) -> M:
        return self._models[i]
