"""Undirected Gaussian graphs, all of them or only the decomposable ones, as a space to search."""

import math
from collections.abc import Mapping
from functools import cached_property, partial
from itertools import combinations

import numpy as np

from egviz.data.table import Floats
from egviz.families.gaussian.marginal import GaussianMarginal
from egviz.families.gaussian.quick import (
    MAX_VARIABLES,
    EdgeChanges,
    QuickMarginal,
    every_graph,
    every_marginal,
)
from egviz.families.undirected import Adjacency, Toggles, UndirectedSettings, UndirectedSpace
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.text import parse_graph
from egviz.scores.estimate import Estimate
from egviz.scores.wishart import Wishart
from egviz.searches.space import Enumeration, Load, Neighbourhood, Round, Sampler, Tick

# Beyond this many variables, a great many graphs are within c′ of the best, and MOSS would not end.
FEW_VARIABLES = 8
DEFAULT_MODELS = 100_000
MIN_ROUNDS = 10
# Budgets are in work, not time, so that a seed reproduces a run. A unit is about a microsecond.
_ROUND_WORK, _CHAIN_WORK = 30_000, 20_000_000


class GaussianSpace(UndirectedSpace[MixedGraph]):
    """Decomposable graphs are scored exactly. Others are found by corrected Laplace, and then sampled."""

    def __init__(self, score: Wishart, settings: UndirectedSettings, chordal: bool) -> None:
        super().__init__(score, settings, chordal)
        self.score = score
        self.quick = QuickMarginal(score, corrected=settings.marginal != "laplace")
        self.accurate = GaussianMarginal(score, settings.marginal)
        self.large = len(self.free_pairs) > math.comb(FEW_VARIABLES, 2)
        self._tabulated = len(self.names) <= MAX_VARIABLES and not chordal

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
        return _Refits(self, model)

    def estimate(self, model: MixedGraph, seed: int = 0) -> Estimate:
        return self._seeded(seed)(model)

    def rough_estimate(self, model: MixedGraph, seed: int = 0) -> Estimate | None:
        return self._seeded(seed).rough(model)

    def bayes_factor(self, before: MixedGraph, after: MixedGraph, seed: int = 0) -> Estimate:
        return self._seeded(seed).log_bayes_factor(before, after)

    def _seeded(self, seed: int) -> GaussianMarginal:
        if self.accurate.seed != seed:
            self.accurate = GaussianMarginal(self.score, self.accurate.method, seed)
        return self.accurate

    def prepare(self, load: Load) -> None:
        if not self.chordal:
            load(partial(self.quick.fit, 1))  # any fit will do: this one is of a vertex

    def sampler(
        self, start: MixedGraph, chains: int, rng: np.random.Generator, load: Load
    ) -> Sampler[MixedGraph] | None:
        gibbs = self.quick.corrected and not self.chordal
        return GibbsSampler(self, start, chains, rng, load, self.accurate.method == "best") if gibbs else None

    def step_seconds(self, model: MixedGraph) -> float:
        return super().step_seconds(model) + 1e-6 * fit_work(model) * (not self.chordal)

    def estimate_seconds(self, model: MixedGraph) -> float:
        return 2e-5 * fit_work(model)

    def defaults(self, method: str) -> Mapping[str, object]:
        chosen: dict[str, object] = {}
        if self.large and method not in ("greedy", "mc3"):
            climbs = method == "auto" and not self.chordal
            chosen = {"finalists": 10} if climbs else {"max_models": DEFAULT_MODELS}
        if self.large and method != "mc3" and not self.chordal:
            chosen["tolerance"] = 0.01  # the worst of hundreds of uncertain edges is far above the typical
        # Either Laplace method would only give the finalists the scores that they have.
        return chosen if self.accurate.method == "best" else chosen | {"finalists": 0}

    @property
    def enumerable(self) -> bool:
        return self._tabulated or super().enumerable

    def enumeration(self, tick: Tick) -> Enumeration[MixedGraph] | None:
        if not self._tabulated:
            return None
        nb, pairs, keys = every_graph(len(self.names)), list(combinations(range(len(self.names)), 2)), [0]
        scores = every_marginal(self.quick, nb) - self.edge_penalty * np.bitwise_count(nb).sum(axis=0) / 2
        required, forbidden = np.array([self.constraints.required, self.constraints.forbidden])[..., None]
        codes = np.flatnonzero(~(required & ~nb | forbidden & nb).any(axis=0))
        for pair in pairs:
            keys += [key ^ self.edge_keys[pair] for key in keys]

        def edges(weights: Floats) -> dict[Edge, float]:
            lines = (Edge(self.names[a], self.names[b], False) for a, b in pairs)
            return {line: float(weights @ (codes >> k & 1)) for k, line in enumerate(lines)}

        def model(i: int) -> MixedGraph:
            return self.from_adjacency(tuple(nb[:, codes[i]].tolist()))

        return Enumeration(scores[codes], model, lambda i: keys[codes[i]], edges)


class _Refits(Toggles[MixedGraph]):
    """Where no closed form applies, only the prime components that the edge touches are fitted again."""

    _space: GaussianSpace

    @cached_property
    def _changes(self) -> EdgeChanges:
        return EdgeChanges(self._space.quick, self._nb)

    def refit(self, a: int, b: int) -> float:
        return self._changes(a, b)


class GibbsSampler(Sampler[MixedGraph]):
    """Chains over the graph and K together, from `start` and from random graphs. A step is one sweep."""

    def __init__(
        self,
        space: GaussianSpace,
        start: MixedGraph,
        chains: int,
        rng: np.random.Generator,
        load: Load,
        accurate: bool,
    ) -> None:
        from egviz.families.gaussian.sampler import GibbsChain  # loads numba

        starts, size = [start, *(space.random_model(rng) for _ in range(chains - 1))], len(space.names)
        self.accurate, pairs = accurate, space.free_pairs
        self.chains = [GibbsChain(space.score, space.adjacency(g), pairs, rng, accurate) for g in starts]
        load(partial(self.chains[0].run, 1))
        self._space, self._pairs, work = space, np.triu_indices(size, 1), 1 + size**2 // 8 + size**4 // 7_000
        self.edges = [Edge(a, b, False) for a, b in combinations(space.names, 2)]
        self._sweeps = min(max(_ROUND_WORK // work, 3), 100)
        self.least_steps = MIN_ROUNDS * self._sweeps
        self.most_steps = self._sweeps * max(MIN_ROUNDS, _CHAIN_WORK // (self._sweeps * work * chains))

    def round_steps(self, done: int) -> int:
        return self._sweeps

    def advance(self, steps: int, tick: Tick) -> Round[MixedGraph]:
        shares = []
        for chain in self.chains:
            tick()
            shares.append(chain.run(steps)[self._pairs])
        return Round(np.array(shares), [self._space.from_adjacency(chain.nb) for chain in self.chains])


def fit_work(graph: MixedGraph) -> int:
    """A fit factorises a matrix with a row for each vertex and edge."""
    rows = len(graph.nb) + sum(map(int.bit_count, graph.nb)) // 2
    return 20 + rows**2 // 60 + rows**3 // 16_000
