"""All that a search method knows about the models that it visits."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from egviz.checked import Option
from egviz.data.covariance import Data
from egviz.data.table import Floats
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.scores.comparison import Comparison
from egviz.scores.estimate import Estimate
from egviz.scores.scoring import Scoring
from egviz.scores.subset import SubsetScore

M = TypeVar("M")
Load = Callable[[Callable[[], object]], None]
"""Waits for something slow to load, while the search goes on reporting and can be stopped."""
Tick = Callable[[], object]
"""Lets the search report progress, or stop."""


class Problem(NamedTuple):
    """All that defines a space: a `family`, its `data`, and the `settings` that it reads.

    >>> egviz.make_space("essential", "marks").problem.prior.name
    'delta'
    """

    family: Any
    data: Data
    settings: Any

    def space(self, data: Data | None = None, /, **changes: Any) -> Space[Any]:
        """A new space, of other data or under other settings."""
        space: Space[Any] = self.family.space(data or self.data, self.settings.changed(**changes))
        return space

    @property
    def prior(self) -> Option | None:
        """The setting that is the size of the prior, if there is one."""
        return next((o for o in self.family.reads(self.data, self.settings).values() if o.prior_sizes), None)


class Neighbourhood(Generic[M]):
    """The distinct neighbours of one model: here, a list of `models` of a `space`.

    The relation is symmetric, as MC³ requires, and the order is the same every time. A subclass is quicker if
    it recognises and scores a neighbour without building it. One that cannot be scored has the score -inf.

    >>> space = egviz.make_space("essential", "heads")
    >>> len(space.neighbours(space.empty()))
    6
    """

    def __init__(self, space: Space[M], models: Iterable[M]) -> None:
        self._of, self._models = space, list(models)

    def __len__(self) -> int:
        return len(self._models)

    def model(self, i: int) -> M:
        return self._models[i]

    def key(self, i: int) -> Hashable:
        return self._of.key(self.model(i))

    def log_score(self, i: int) -> float:
        return self._of.log_score(self.model(i))

    def batches(self) -> Iterator[Floats]:
        """All the scores in runs of under half a second each, between which a search can stop."""
        return (np.array([self.log_score(i)]) for i in range(len(self)))


class Enumeration(NamedTuple, Generic[M]):
    """Every model's log score. `key` and `edges`, which sums weights by edge, spare building the models."""

    log_scores: Floats
    model: Callable[[int], M]
    key: Callable[[int], Hashable] | None = None
    edges: Callable[[Floats], Mapping[Edge, float]] | None = None


class Round(NamedTuple, Generic[M]):
    """Some steps of every chain. `shares[c, k]` is the share of them in which chain c had edge k."""

    shares: Floats
    draws: Sequence[M]
    acceptance: float = 1.0
    log_scores: Floats | None = None
    """Each chain's mean, for the traces."""


class Sampler(ABC, Generic[M]):
    """Markov chains over the models of a space, started apart. `chains.run_chains` drives every sampler."""

    basis: Literal["chains", "draws"] = "chains"
    """`draws` if no step depends on another."""
    ample_steps: float = math.inf
    """From here on agreement is enough, though the tolerance itself is not yet met."""
    uses_time: bool = False
    """Whether a time limit takes the place of `most_steps`."""
    notes: Sequence[str] = ()
    edges: Sequence[Edge]
    """The columns of `Round.shares`. More may join at the end."""
    least_steps: int
    most_steps: float
    """Counts of work and not of time, so that a seed reproduces a run."""
    accurate: bool = False
    """Whether it follows the posterior of `Space.estimate`, where `log_score` is only an approximation."""

    @abstractmethod
    def round_steps(self, done: int) -> int: ...

    @abstractmethod
    def advance(self, steps: int, tick: Tick) -> Round[M] | Generator[object, None, Round[M]]: ...

    def finds(self) -> Sequence[tuple[M, float]]:
        """The best models that it met, with their log scores, if it keeps them."""
        return ()

    def missed_a_mode(self) -> bool:
        """Asked when the chains first agree. If they had, they now know it, and the count starts afresh."""
        return False


class Space(ABC, Generic[M]):
    """The models of one family on the variables `names`, scored on `rows` observations.

    A model is an immutable value whose `str` is read back by `parse`. Models and spaces can be pickled, so
    that they can travel to a worker. A subclass defines the abstract methods; the others are optional.

    >>> space = egviz.make_space("regression", "rochdale", egviz.ModelSettings(response="A"))
    >>> print(space.bayes_factor(space.parse("A ~ C"), space.parse("A ~ C + G")))
    23.2780 (exact)
    """

    names: tuple[str, ...]
    rows: int
    exact: bool = True
    """Whether `log_score` is exact. If it is not, a search rescores its finalists by `estimate`."""
    subsets: SubsetScore | None = None
    """The score whose subset marginals make up those of the models that `factorise`."""
    edge_penalty: float = 0.0
    """What `log_prior` takes for each edge of a model's graph, if that is its form."""
    notes: Sequence[str] = ()
    """What the user should know of how the data or the settings were taken."""
    # `Family.space` sets these three.
    family: str = "custom"
    problem: Problem | None = None
    methods: Sequence[Any] = ()

    @abstractmethod
    def empty(self) -> M:
        """The simplest model allowed, where a search starts by default."""

    @abstractmethod
    def log_score(self, model: M) -> float:
        """The log marginal likelihood plus `log_prior`, by a method that is quick enough to search with."""

    @abstractmethod
    def neighbours(self, model: M) -> Neighbourhood[M]:
        """The models one move away."""

    @abstractmethod
    def parse(self, text: str) -> M:
        """The model that `text` describes, or an EgvizError if it is not in this space."""

    @abstractmethod
    def graph(self, model: M) -> MixedGraph:
        """The model as a picture; its edges are what edge probabilities count."""

    @property
    def approximate(self) -> bool:
        """Whether the score is a working model or rests on filled gaps, however well it is computed."""
        return self.subsets is not None and not self.subsets.exact

    @cached_property
    def scoring(self) -> Scoring | None:
        """The score, what it did to each column, and the prior. It is None without `subsets`."""
        if self.subsets is None:
            return None
        data = self.problem.data if self.problem else None
        return Scoring.of(self.subsets, data, exact=not self.approximate, penalty=self.edge_penalty)

    def as_known(self, graph: MixedGraph) -> MixedGraph:
        """A model's graph, with any lines directed that the background knowledge decides."""
        return graph

    def key(self, model: M) -> Hashable:
        """Equal for equal models only, and the same in every process."""
        return str(model)

    def log_prior(self, model: M) -> float:
        """The log of the model's prior probability, up to a constant."""
        return 0.0

    def estimate(self, model: M, seed: int = 0) -> Estimate:
        """The most accurate log marginal likelihood on offer."""
        return Estimate(
            self.log_score(model) - self.log_prior(model),
            0.0 if self.exact and not self.approximate else None,
        )

    def rough_estimate(self, model: M, seed: int = 0) -> Estimate | None:
        """A noisier `estimate` that is cheap enough for a hundred models, if there is one."""
        return None

    def features(self, model: M) -> Iterable[Hashable]:
        """What the model is made of. The error of `log_score` is taken to be roughly a sum over these."""
        return self.graph(model).edges

    def bayes_factor(self, before: M, after: M, seed: int = 0) -> Estimate:
        """The log Bayes factor of `after` against `before`. Override it to cancel what the two share."""
        if self.key(before) == self.key(after):
            return Estimate(0.0)
        return self.estimate(after, seed) - self.estimate(before, seed)

    def factorises(self, model: M) -> bool:
        """Whether the model is that of its graph taken as an essential graph, under `subsets`."""
        return False

    def compare(self, before: M, after: M, seed: int = 0) -> Comparison:
        """`bayes_factor` with the prior odds and, where both models factorise, the tests inside it."""
        found, odds = self.bayes_factor(before, after, seed), self.log_prior(after) - self.log_prior(before)
        closed = found.exact or (self.approximate and found.method == "approximate")
        score = self.subsets if closed and self.factorises(before) and self.factorises(after) else None
        graphs = self.graph(before), self.graph(after)
        return Comparison(*graphs, score, None, found, odds, score is not None, self.scoring)

    def defaults(self, method: str) -> Mapping[str, Any]:
        """Options that suit this space, for those that the user does not set."""
        return {}

    def prepare(self, load: Load) -> None:
        """Pass to `load` whatever is slow to load. Every search begins with this."""
        return

    def every_model(self) -> Iterable[M] | None:
        """The whole space, if it is small enough to score within seconds."""
        return None

    def enumeration(self, tick: Tick) -> Enumeration[M] | None:
        """The whole space with its scores, if that is quicker than scoring `every_model`."""
        return None

    @property
    def enumerable(self) -> bool:
        """Whether either of those two can be had."""
        return self.every_model() is not None

    def sampler(self, start: M, chains: int, rng: np.random.Generator, load: Load) -> Sampler[M] | None:
        """Chains that are quicker than MC³'s, if there are any."""
        return None

    def independent_sampler(
        self, streams: int, rng: np.random.Generator, load: Load, tick: Tick
    ) -> Sampler[M] | None:
        """Independent draws from the posterior, if they can be had."""
        return None

    def scouted(
        self, start: M, rng: np.random.Generator, load: Load, tick: Tick
    ) -> Sequence[tuple[M, float]]:
        """Good models, with their log scores, from a look for modes that no climb leads to."""
        return ()

    def step_seconds(self, model: M) -> float:
        """A rough time for a step of MC³ near a model. It sizes default work without reading the clock."""
        return 2e-5 + 4e-8 * len(self.names) ** 2

    def estimate_seconds(self, model: M) -> float:
        """The same for rescoring a model like this one. Where that is slow, there are fewer finalists."""
        return 0.0

    def random_model(self, rng: np.random.Generator) -> M:
        """A start for a restart or a chain: the end of a short random walk."""
        model = self.empty()
        for _ in range(int(rng.integers(1, 2 * min(len(self.names), 30) + 1))):
            if neighbours := self.neighbours(model):
                model = neighbours.model(int(rng.integers(len(neighbours))))
        return model
