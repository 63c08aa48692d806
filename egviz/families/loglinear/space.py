"""The spaces of decomposable, graphical and hierarchical log-linear models."""

import math
from collections.abc import Hashable, Iterable
from functools import cached_property, reduce
from operator import or_

import numpy as np

from egviz.bits import mask_of, members
from egviz.cache import BoundedCache
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.families.loglinear.components import TooLarge, decomposition, fit_seconds, posterior_density
from egviz.families.loglinear.constant import sampling_seconds
from egviz.families.loglinear.dirichlet import NotConverged
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.score import LogLinearScore
from egviz.families.loglinear.terms import Generators, joined, restricted, without
from egviz.families.undirected import (
    Adjacency,
    Constraints,
    Toggles,
    UndirectedSettings,
    UndirectedSpace,
    graph_prior,
)
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.primes import maximal_cliques, touched_region
from egviz.scores.bdeu import BDeu
from egviz.scores.estimate import Estimate
from egviz.searches.space import Load, Neighbourhood, Space

# Five variables have 6,894 hierarchical models and six have 7,785,062.
ENUMERABLE_VARIABLES = 5
FEW_VARIABLES = 10
# Past this, fits are slow, or the table is sparse and its posterior flat.
FEW_CELLS = 512
CHORDAL_DEFAULTS: dict[str, dict[str, object]] = {
    "auto": {"c_prime": 1e-6, "q": 0},
    "moss": {"c_prime": 1e-6, "q": 0},
    "greedy": {"restarts": 100},
    "sss": {"temperature": 4, "max_models": 100_000},
    "mc3": {"chains": 16, "max_models": 500_000},
}
MAX_REMEMBERED = 2_000_000  # models × variables


class LogLinearSpace(Space[LogLinearModel]):
    """What the three spaces share: the score, and the method that the settings name."""

    slow_to_enumerate = False
    subsets: BDeu

    def __init__(self, table: Table, alpha: float, settings: UndirectedSettings) -> None:
        self.score, self.settings = LogLinearScore(table, alpha), settings
        self.subsets = BDeu(self.score.table, alpha, settings.edge_penalty)
        self.edge_penalty, self._plain = self.subsets.edge_penalty, settings.marginal == "laplace"
        self.large = len(table.names) > FEW_VARIABLES or table.cells(range(len(table.names))) > FEW_CELLS
        self._met = BoundedCache[Generators, float](MAX_REMEMBERED // max(len(table.names), 1))
        self._lookups = 0
        # A term with a one-level variable changes nothing, so no move adds or drops one.
        self.constant = mask_of(v for v, size in enumerate(table.sizes) if size < 2)

    def quick(self, generators: Generators) -> float:
        """The search's log marginal likelihood, or -inf for a model that cannot be fitted."""
        if (value := self._met.get(generators)) is None:
            self._lookups += 1
            try:
                value = self.score.quick(generators, self._plain, self.large)
            except (TooLarge, NotConverged):
                value = -math.inf
            self._met[generators] = value
        return value

    def prepare(self, load: Load) -> None:
        if self.large and not self.exact:
            load(_load_kernels)

    def forget(self) -> None:
        self.score, self._lookups = LogLinearScore(self.score.table, self.score.alpha), 0
        self._met = BoundedCache(self._met.limit)

    def work(self, evaluated: int) -> float:
        """Roughly the seconds that a search has taken since `forget`, by what it computed."""
        return self.score.work + 1e-4 * self._lookups + 1e-5 * evaluated

    def step_seconds(self, model: LogLinearModel) -> float:
        parts = decomposition(model.generators, self.score.table.sizes)
        fits = [
            fit_seconds(part, self.score.table.sizes, self.large) for part, _ in parts if not part.saturated
        ]
        return super().step_seconds(model) + max(fits, default=0.0) / 10  # most proposals were fitted before

    def estimate_seconds(self, model: LogLinearModel) -> float:
        parts = decomposition(model.generators, self.score.table.sizes)
        densities = (
            posterior_density(p, self.score.table, self.score.alpha) for p, _ in parts if not p.saturated
        )
        return sum(map(sampling_seconds, densities))

    def estimate(self, model: LogLinearModel, seed: int = 0) -> Estimate:
        return self.score(model, self.settings.marginal, seed)

    def rough_estimate(self, model: LogLinearModel, seed: int = 0) -> Estimate | None:
        return self.score.rough(model, seed) if self.settings.marginal == "best" else None

    def features(self, model: LogLinearModel) -> Iterable[Hashable]:
        return [*model.graph.edges, *(term for term in model.generators if term.bit_count() > 2)]

    def bayes_factor(self, before: LogLinearModel, after: LogLinearModel, seed: int = 0) -> Estimate:
        return self.score.bayes_factor(before, after, self.settings.marginal, seed)

    def defaults(self, method: str) -> dict[str, object]:
        return {"tolerance": 0.01} | ({} if self.settings.marginal == "best" else {"finalists": 0})


def _load_kernels() -> None:
    from egviz.families.loglinear.kernels import fit

    fit(np.array([2], np.int64), np.array([1], np.int64), np.ones(2))


class GraphicalSpace(UndirectedSpace[LogLinearModel], LogLinearSpace):
    """Models whose generators are the cliques of a graph: any graph, or for "decomposable" a chordal one."""

    def __init__(self, table: Table, alpha: float, settings: UndirectedSettings, chordal: bool) -> None:
        LogLinearSpace.__init__(self, table, alpha, settings)
        UndirectedSpace.__init__(self, self.subsets, settings, chordal)
        self.free_pairs = [pair for pair in self.free_pairs if not mask_of(pair) & self.constant]

    def defaults(self, method: str) -> dict[str, object]:
        """Few moves keep a graph chordal, which isolates the peaks, so such a search looks deeper."""
        deeper = CHORDAL_DEFAULTS.get(method, {}) if self.chordal and len(self.names) <= FEW_VARIABLES else {}
        return super().defaults(method) | deeper

    def neighbours(self, model: LogLinearModel) -> Neighbourhood[LogLinearModel]:
        return EdgeMoves(self, model)

    def from_adjacency(self, nb: Adjacency) -> LogLinearModel:
        return LogLinearModel(self.names, tuple(maximal_cliques(nb, (1 << len(nb)) - 1)))

    def adjacency(self, model: LogLinearModel) -> Adjacency:
        return model.nb

    def log_marginal(self, nb: Adjacency) -> float:
        return self.quick(self.from_adjacency(nb).generators)

    def log_complete(self, subset: int) -> float:
        return self.quick((subset,)) if self._plain and subset else self.score.complete(subset)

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

    exact = False

    def __init__(self, table: Table, alpha: float, settings: UndirectedSettings) -> None:
        super().__init__(table, alpha, settings)
        self.names, self.rows = table.names, self.score.table.rows
        self.constraints = Constraints.of(self.names, settings)
        self.notes = self.constraints.notes
        # Fitting every model of five variables would take many minutes on a large table.
        self.slow_to_enumerate = self.large and len(self.names) >= ENUMERABLE_VARIABLES

    def defaults(self, method: str) -> dict[str, object]:
        """Its posterior is flatter."""
        return {"finalists": 30} | super().defaults(method)

    def factorises(self, model: LogLinearModel) -> bool:
        return model.is_decomposable

    def empty(self) -> LogLinearModel:
        pairs = MixedGraph(self.names, (0,) * len(self.names), self.constraints.required).lines
        explanatory = set(self.settings.explanatory)
        return LogLinearModel.build(
            self.names, [explanatory, *(pair for pair in pairs if pair - explanatory)]
        )

    def key(self, model: LogLinearModel) -> Hashable:
        return model.generators

    def log_prior(self, model: LogLinearModel) -> float:
        return graph_prior(model.nb, self.edge_penalty) if self.edge_penalty else 0.0

    def log_score(self, model: LogLinearModel) -> float:
        return self.quick(model.generators) + self.log_prior(model)

    def neighbours(self, model: LogLinearModel) -> Neighbourhood[LogLinearModel]:
        fixed = self.constraints
        droppable = [
            term
            for term in model.generators
            if term.bit_count() > 1 and term != fixed.explanatory and self._free(term, fixed.required)
        ]
        return TermMoves(self, model, droppable, self._addable(model))

    def _addable(self, model: LogLinearModel) -> list[int]:
        return [term for term in model.dual_generators if self._free(term, self.constraints.forbidden)]

    def _free(self, term: int, fixed: Adjacency) -> bool:
        return not (term & self.constant or (term.bit_count() == 2 and fixed[term.bit_length() - 1] & term))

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
        _, before = self._regions.around(pair := 1 << a | 1 << b)
        nb = self._nb
        after = without(before, pair) if nb[a] >> b & 1 else joined(before, pair, nb[a] & nb[b])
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
        after = self._moved(before, i)
        return score + space.quick(after) - space.quick(before) - edges * space.edge_penalty

    @cached_property
    def _start(self) -> tuple[float, _Regions]:
        return self._space.log_score(self._model), _Regions(self._space, self._model.generators)

    def _moved(self, generators: Generators, i: int) -> Generators:
        term = self._terms[i]
        if i < self._drops:
            return without(generators, term)
        return tuple(sorted([term, *(g for g in generators if g & ~term)]))
