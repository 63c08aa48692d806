"""What the families of undirected graphs share: their constraints, and a move that toggles one edge."""

from __future__ import annotations

import math
import random
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal

from egviz.bits import is_clique, members, reach
from egviz.checked import option
from egviz.data.covariance import Data
from egviz.errors import EgvizError, inapplicable, unknown_variables
from egviz.families.family import EdgePenalty, Family, Informed, ModelSettings
from egviz.graphs.chordal import chordless_cycle, eliminate, is_chordal
from egviz.graphs.mixed import MixedGraph
from egviz.scores.subset import SubsetScore
from egviz.searches.space import M, Neighbourhood, Space

Adjacency = tuple[int, ...]
"""Each vertex's neighbours, as bit sets."""
Pair = tuple[int, int]

MAX_VARIABLES = 300


class UndirectedSettings(EdgePenalty, Informed):
    explanatory: tuple[str, ...] = option(
        (),
        "Explanatory variables",
        "Every undirected model joins these fully, so that a search learns only how the rest depend on them. "
        "A regression takes its predictors from among them.",
        variables=True,
    )
    marginal: Literal["best", "corrected", "laplace"] = option(
        "best",
        "Marginal likelihood",
        "The best way searches by corrected Laplace, and takes scores and probabilities from Monte Carlo. "
        "Plain Laplace, as on the slides, favours large models and is used even where a closed form exists.",
        labels={"best": "Most accurate", "corrected": "Corrected Laplace", "laplace": "Plain Laplace"},
    )


class UndirectedFamily(Family):
    def own(self, settings: ModelSettings, data: Data) -> ModelSettings:
        if known := settings.knowledge:
            settings = settings.changed(knowledge=known.model_copy(update={"max_parents": None}) or None)
        return super().own(settings, data)


@dataclass(frozen=True)
class Constraints:
    """The edges that every model must have, and those that none may have."""

    names: tuple[str, ...]
    explanatory: int
    required: Adjacency
    forbidden: Adjacency
    notes: tuple[str, ...]

    @classmethod
    def of(cls, names: tuple[str, ...], settings: UndirectedSettings) -> Constraints:
        """The explanatory block is complete. Of background knowledge, only adjacency has a meaning here."""
        if len(names) > MAX_VARIABLES:
            raise EgvizError(
                f"The data has {len(names):,} variables; a search over undirected graphs takes at most "
                f"{MAX_VARIABLES}. Choose columns, or use the regression search."
            )
        if unknown := [name for name in settings.explanatory if name not in names]:
            raise unknown_variables(unknown, names)
        required = list(combinations(dict.fromkeys(settings.explanatory), 2))
        forbidden: list[tuple[str, str]] = []
        notes: tuple[str, ...] = ()
        if known := settings.knowledge:
            known.check(names)
            if known.max_parents is not None:
                raise inapplicable("max_parents", "undirected models, which have no parents")
            required += known.required
            tier = {name: k for k, group in enumerate(known.tiers) for name in group}
            barred = set(known.forbidden)
            barred |= {(a, b) for a in tier for b in tier if tier[a] > tier[b]}
            forbidden += [*known.forbidden_adjacencies, *((a, b) for a, b in barred if (b, a) in barred)]
            forbidden += [pair for k in known.closed_tiers for pair in combinations(known.tiers[k], 2)]
            if any((b, a) not in barred for a, b in barred):
                notes = (
                    "Undirected models have no arrows, so the knowledge about directions does not count.",
                )
        must = MixedGraph.build(names, lines=required)
        never = MixedGraph.build(names, lines=forbidden).nb
        found = cls(names, must.mask(settings.explanatory), must.nb, never, notes)
        found.check(found.required)
        return found

    def free_pairs(self) -> list[Pair]:
        fixed = [must | never for must, never in zip(self.required, self.forbidden, strict=True)]
        return [(a, b) for a, b in combinations(range(len(fixed)), 2) if not fixed[a] >> b & 1]

    def check(self, nb: Sequence[int]) -> None:
        for a, name in enumerate(self.names):
            for b in members(self.required[a] & ~nb[a]):
                both = self.explanatory >> a & self.explanatory >> b & 1
                reason = "both are explanatory" if both else "the background knowledge requires it"
                raise EgvizError(f"The model must join {name} and {self.names[b]}: {reason}.")
            for b in members(self.forbidden[a] & nb[a]):
                raise EgvizError(
                    f"The model would join {name} and {self.names[b]}, which the knowledge forbids."
                )


# The most free pairs for which every graph is scored: all of six variables if chordal, else of five.
ENUMERABLE_PAIRS = {True: 15, False: 10}


class UndirectedSpace(Space[M]):
    """All undirected graphs on `names`, or only the chordal ones, with p(G) ∝ exp(-edge_penalty × edges)."""

    def __init__(self, subsets: SubsetScore, settings: UndirectedSettings, chordal: bool) -> None:
        self.subsets, self.chordal, self.edge_penalty = subsets, chordal, subsets.edge_penalty
        self.names, self.rows = subsets.names, subsets.rows
        self.exact = chordal and settings.marginal != "laplace"
        self.constraints = Constraints.of(self.names, settings)
        self.free_pairs, self.notes = self.constraints.free_pairs(), self.constraints.notes
        # A graph's key is the XOR of its edges' keys, so a neighbour's costs one operation.
        rng = random.Random(0)
        self.edge_keys = {pair: rng.getrandbits(128) for pair in combinations(range(len(self.names)), 2)}

    @abstractmethod
    def from_adjacency(self, nb: Adjacency) -> M: ...

    @abstractmethod
    def adjacency(self, model: M) -> Adjacency: ...

    @abstractmethod
    def log_marginal(self, nb: Adjacency) -> float:
        """A graph's log marginal likelihood by the method to search with, or -inf if there is none."""

    @abstractmethod
    def log_complete(self, subset: int) -> float:
        """By the same method, that of the complete graph on a bit set; 0 for the empty set. Cache it."""

    def checked(self, graph: MixedGraph) -> M:
        """The model of a graph that a user gave, for `parse`."""
        graph = graph.over(self.names)
        if graph.arrows:
            a, b = min(graph.arrows)
            raise EgvizError(f"A {self.family} model has lines only, but {a} -> {b} is an arrow.")
        self.constraints.check(graph.nb)
        if self.chordal and (cycle := chordless_cycle(graph.nb, graph.everything)):
            path = " – ".join(self.names[v] for v in [*cycle, cycle[0]])
            raise EgvizError(f"The model is not decomposable: the cycle {path} has no chord.")
        return self.from_adjacency(graph.nb)

    def empty(self) -> M:
        nb = self.constraints.required
        if self.chordal and not _is_chordal(nb):
            _, nb = eliminate(nb, self.constraints.forbidden)
            self.constraints.check(nb)
        return self.from_adjacency(nb)

    def key(self, model: M) -> int:
        key = 0
        for a, neighbours in enumerate(self.adjacency(model)):
            for b in members(neighbours >> a << a):
                key ^= self.edge_keys[a, b]
        return key

    def log_prior(self, model: M) -> float:
        return graph_prior(self.adjacency(model), self.edge_penalty)

    def log_score(self, model: M) -> float:
        nb = self.adjacency(model)
        return self.log_marginal(nb) + graph_prior(nb, self.edge_penalty)

    def graph(self, model: M) -> MixedGraph:
        return MixedGraph(self.names, (0,) * len(self.names), self.adjacency(model))

    def factorises(self, model: M) -> bool:
        return _is_chordal(self.adjacency(model))

    def every_model(self) -> Iterable[M] | None:
        return self._enumerate() if len(self.free_pairs) <= ENUMERABLE_PAIRS[self.chordal] else None

    def _enumerate(self) -> Iterator[M]:
        nb = self.constraints.required
        for step in range(1 << len(self.free_pairs)):
            if step:  # A Gray code: each graph differs from the last in one edge.
                nb = toggled(nb, *self.free_pairs[(step & -step).bit_length() - 1])
            if not self.chordal or _is_chordal(nb):
                yield self.from_adjacency(nb)


class Toggles(Neighbourhood[M]):
    """The graphs one edge away. `pairs[i]` is the edge that neighbour i gains or loses."""

    def __init__(self, space: UndirectedSpace[M], model: M) -> None:
        self._space, self._nb, self._key = space, space.adjacency(model), space.key(model)
        self._scores: dict[int, float] = {}
        self._sides: dict[tuple[int, int], int] = {}
        self.pairs = space.free_pairs
        if space.chordal:
            self.pairs = [(a, b) for a, b in self.pairs if self._stays_chordal(a, b)]

    def __len__(self) -> int:
        return len(self.pairs)

    def key(self, i: int) -> int:
        return self._key ^ self._space.edge_keys[self.pairs[i]]

    def model(self, i: int) -> M:
        return self._space.from_adjacency(toggled(self._nb, *self.pairs[i]))

    def log_score(self, i: int) -> float:
        if i not in self._scores:
            self._scores[i] = self._scored(*self.pairs[i])
        return self._scores[i]

    @abstractmethod
    def refit(self, a: int, b: int) -> float:
        """The change in the log marginal likelihood where there is no closed form."""

    @cached_property
    def _log_marginal(self) -> float:
        return self._space.log_marginal(self._nb)

    @cached_property
    def _log_prior(self) -> float:
        return graph_prior(self._nb, self._space.edge_penalty)

    def _scored(self, a: int, b: int) -> float:
        space, nb = self._space, self._nb
        common, sign = nb[a] & nb[b], -1 if nb[a] >> b & 1 else 1
        prior = self._log_prior - sign * space.edge_penalty
        if self._log_marginal == -math.inf:
            return space.log_marginal(toggled(nb, a, b)) + prior
        if not (space.chordal or (is_clique(nb, common) and self._separated(a, b))):
            return self._log_marginal + self.refit(a, b) + prior
        # The edge lies in one complete prime component, so all but four marginals cancel.
        f = space.log_complete
        gain = f(common | 1 << a | 1 << b) + f(common) - f(common | 1 << a) - f(common | 1 << b)
        return self._log_marginal + sign * gain + prior

    def _stays_chordal(self, a: int, b: int) -> bool:
        nb = self._nb
        return is_clique(nb, nb[a] & nb[b]) if nb[a] >> b & 1 else self._separated(a, b)

    def _separated(self, a: int, b: int) -> bool:
        """Whether every path from a to b, but the edge itself, meets a common neighbour."""
        nb = self._nb
        if nb[a] >> b & 1:
            return not reach(nb, 1 << a, ~(nb[a] & nb[b] | 1 << b)) & nb[b] & ~(1 << a)
        if (key := (a, nb[a] & nb[b])) not in self._sides:
            self._sides[key] = reach(nb, 1 << a, ~key[1])
        return not self._sides[key] >> b & 1


def graph_prior(nb: Adjacency, edge_penalty: float) -> float:
    return -edge_penalty * sum(map(int.bit_count, nb)) / 2 if edge_penalty else 0.0


def toggled(nb: Adjacency, a: int, b: int) -> Adjacency:
    changed = list(nb)
    changed[a] ^= 1 << b
    changed[b] ^= 1 << a
    return tuple(changed)


def _is_chordal(nb: Adjacency) -> bool:
    return is_chordal(nb, (1 << len(nb)) - 1)
