"""The space of essential graphs, under any subset score and any background knowledge."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate, compress
from typing import Any

import numpy as np

from egviz.bits import mask_of
from egviz.data.table import Floats
from egviz.errors import EgvizError
from egviz.families.essential.boundary import allowed, distinct, toggle_groups
from egviz.families.essential.enumeration import MAX_ENUMERATED, every_class
from egviz.families.essential.gains import Fingerprints, Gains
from egviz.families.essential.operators import Editable, some_dag
from egviz.graphs.knowledge import Knowledge
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.perlman import each_perlman_move
from egviz.graphs.text import parse_graph
from egviz.graphs.theory import equivalence_class, observed_names
from egviz.scores.estimate import Estimate
from egviz.scores.exponents import graph_exponents
from egviz.scores.subset import SubsetScore
from egviz.searches.method import finished, stepped
from egviz.searches.space import Enumeration, Load, Neighbourhood, Sampler, Space, Tick

BATCH_SECONDS = 0.2


class _Around(Neighbourhood[MixedGraph]):
    def __init__(self, space: EssentialSpace, graph: MixedGraph) -> None:
        self._space = space
        self._class = Editable.of(graph)

    @cached_property
    def _key(self) -> int:
        return self._space.fingerprints.of_dag(self._class.parents)

    @cached_property
    def _log_score(self) -> float:
        return self._space.gains.of_dag(self._class.parents)


class Boundary(_Around):
    """The inclusion boundary, numbered group by group."""

    def __init__(self, space: EssentialSpace, graph: MixedGraph) -> None:
        super().__init__(space, graph)
        groups = toggle_groups(self._class)
        self._groups = allowed(groups, self._class, space.rules) if space.rules else distinct(groups)
        self._starts = [0, *accumulate(xs.bit_count() for _, _, xs in self._groups)]

    def __len__(self) -> int:
        return self._starts[-1]

    def _toggle(self, i: int) -> tuple[int, int, int]:
        group = bisect_right(self._starts, i) - 1
        y, parents, xs = self._groups[group]
        for _ in range(i - self._starts[group]):
            xs &= xs - 1
        return (xs & -xs).bit_length() - 1, y, parents

    def key(self, i: int) -> int:
        return self._space.fingerprints.after_toggle(self._key, *self._toggle(i))

    def log_score(self, i: int) -> float:
        x, y, parents = self._toggle(i)
        gain = self._space.gains.of_statement(x, y, parents & ~(1 << x))
        return self._log_score + (-gain if parents >> x & 1 else gain)

    def model(self, i: int) -> MixedGraph:
        edited = self._class.copy()
        edited.toggle(*self._toggle(i))
        return edited.graph(self._space.names)

    def batches(self) -> Iterator[Floats]:
        gains, count = self._space.gains, len(self._space.names)
        step = max(int(BATCH_SECONDS / (count * gains.marginals.subset_cost)), 1)
        for start in range(0, len(self._groups), step):
            groups = self._groups[start : start + step]
            packed = np.frombuffer(
                b"".join(xs.to_bytes(count // 8 + 1, "little") for _, _, xs in groups), np.uint8
            )
            wanted = np.unpackbits(packed.reshape(len(groups), -1), axis=1, count=count, bitorder="little")
            table = np.array([gains.toggles(y, parents).gains for y, parents, _ in groups])
            yield self._log_score + table[wanted.view(np.bool_)]


class Perlman(_Around):
    """The graphs one of Perlman's eight moves away."""

    def __init__(self, space: EssentialSpace, graph: MixedGraph) -> None:
        super().__init__(space, graph)
        self._moves = list(each_perlman_move(graph))
        if rules := space.rules:
            self._moves = [
                move
                for move in self._moves
                for result in [move.edit(move)]
                if rules.allow(result.pa, result.nb, mask_of(v for s in move.statements for v in s[:2]))
            ]

    def __len__(self) -> int:
        return len(self._moves)

    def key(self, i: int) -> int:
        move = self._moves[i]
        return self._space.fingerprints.after(self._key, move.statements, move.removes)

    def log_score(self, i: int) -> float:
        move = self._moves[i]
        gain = sum(self._space.gains.of_statement(*statement) for statement in move.statements)
        return self._log_score + (-gain if move.removes else gain)

    def model(self, i: int) -> MixedGraph:
        return self._moves[i].result

    def batches(self) -> Iterator[Floats]:
        step = max(int(BATCH_SECONDS / (8 * self._space.gains.marginals.subset_cost + 1e-4)), 1)
        for start in range(0, len(self), step):
            yield np.array([self.log_score(i) for i in range(start, min(start + step, len(self)))])


_NEIGHBOURS = {"boundary": Boundary, "perlman": Perlman}
# Every pair of variables is scored at the first step, and every triple is one of Perlman's moves.
MAX_VARIABLES = {"boundary": 3000, "perlman": 50}
# The tables of independent draws have 3^p terms, and a step of the chains visits every pair.
MAX_DRAWN, MAX_SAMPLED = 12, 500


def _load_sampling(chains: bool) -> None:
    """Even importing the sampler loads numba, which a page must not wait for."""
    from egviz.families.essential.sampling.arrays import compile_kernels

    compile_kernels(chains)


class EssentialSpace(Space[MixedGraph]):
    """Its models are essential graphs over the score's variables, in the score's order."""

    def __init__(
        self, score: SubsetScore, neighbourhood: str = "boundary", knowledge: Knowledge | None = None
    ) -> None:
        self.score = self.subsets = score
        self.names, self.rows, self.edge_penalty = score.names, score.rows, score.edge_penalty
        self.neighbourhood = neighbourhood
        self.knowledge = knowledge or Knowledge()
        self.knowledge.check(self.names)
        self.rules = self.knowledge.rules(self.names) if self.knowledge else None
        self.fingerprints = Fingerprints(len(self.names))

    @cached_property
    def gains(self) -> Gains:
        return Gains(self.score)

    def prepare(self, load: Load) -> None:
        if len(self.names) > MAX_VARIABLES[self.neighbourhood]:
            raise EgvizError(
                f"A search of essential graphs in the {self.neighbourhood} neighbourhood takes at most "
                f"{MAX_VARIABLES[self.neighbourhood]:,} variables, and the data has {len(self.names):,}."
            )
        if self.gains.marginals.load:
            load(self.gains.marginals.load)

    def empty(self) -> MixedGraph:
        return self._simplest

    @cached_property
    def _simplest(self) -> MixedGraph:
        return self.knowledge.simplest(self.names)

    def key(self, model: MixedGraph) -> int:
        return self.fingerprints.of_dag(some_dag(model.over(self.names)))

    def log_score(self, model: MixedGraph) -> float:
        return self.score.log_product(graph_exponents(model.over(self.names))) + self.log_prior(model)

    def log_prior(self, model: MixedGraph) -> float:
        return self.score.log_prior(model) if self.score.edge_penalty else 0.0

    def parse(self, text: str) -> MixedGraph:
        """A DAG or a partly directed graph has the score of its class, and so stands for that."""
        self.score.numbered(observed_names(graph := parse_graph(text)))
        graph = equivalence_class(graph)
        graph = graph.over(self.names)  # only now, as the data may be very wide
        if self.knowledge and (objection := self.knowledge.objection(graph)):
            raise EgvizError(f"The graph breaks the background knowledge. {objection}")
        return graph

    def neighbours(self, model: MixedGraph) -> Neighbourhood[MixedGraph]:
        return _NEIGHBOURS[self.neighbourhood](self, model.over(self.names))

    def graph(self, model: MixedGraph) -> MixedGraph:
        return model

    def as_known(self, graph: MixedGraph) -> MixedGraph:
        return self.knowledge.directed(graph) if self.knowledge else graph

    def estimate(self, model: MixedGraph, seed: int = 0) -> Estimate:
        return self.score.estimate(self.score(model.induced(compress(model.nodes, model.adj))))

    def bayes_factor(self, before: MixedGraph, after: MixedGraph, seed: int = 0) -> Estimate:
        return self.score.bayes_factor(before.over(self.names), after)

    def factorises(self, model: MixedGraph) -> bool:
        return True

    @property
    def enumerable(self) -> bool:
        return len(self.names) <= MAX_ENUMERATED

    def enumeration(self, tick: Tick) -> Enumeration[MixedGraph] | None:
        return every_class(self.names, self.gains, self.rules, tick) if self.enumerable else None

    def independent_sampler(
        self, streams: int, rng: np.random.Generator, load: Load, tick: Tick
    ) -> Sampler[MixedGraph] | None:
        if len(self.names) > MAX_DRAWN:
            return None
        load(partial(_load_sampling, chains=False))
        from egviz.families.essential.sampling.draws import ExactDraws

        draws = ExactDraws(self.names, self.gains, self.knowledge.rules(self.names), streams, rng, tick)
        return draws if draws.efficient else None

    def sampler(
        self, start: MixedGraph, chains: int, rng: np.random.Generator, load: Load
    ) -> Sampler[MixedGraph] | None:
        if len(self.names) > MAX_SAMPLED:
            return None
        load(partial(_load_sampling, chains=True))
        from egviz.families.essential.sampling.tempered import TemperedChains

        return TemperedChains(self, self.gains, self.knowledge.rules(self.names), start, chains, rng)

    def scouted(
        self, start: MixedGraph, rng: np.random.Generator, load: Load, tick: Tick
    ) -> Sequence[tuple[MixedGraph, float]]:
        if (sampler := self.sampler(start, 2, rng, load)) is None:
            return ()
        met = finished(stepped(sampler.advance(sampler.least_steps, tick))).draws
        return [*sampler.finds(), *((model, self.log_score(model)) for model in dict.fromkeys(met))]

    def __getstate__(self) -> dict[str, Any]:
        # A worker refills the caches faster than it could receive them.
        return {name: value for name, value in self.__dict__.items() if name != "gains"}
