"""What every score of essential graphs is: one cached function of a subset, singly and in bulk."""

import math
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from egviz.bits import union
from egviz.cache import BoundedCache
from egviz.checked import Checked, Option
from egviz.data.covariance import Data
from egviz.data.table import Floats, Table
from egviz.errors import EgvizError, unknown_variables
from egviz.formats.data import DataLike, as_covariance, as_table
from egviz.graphs.conditions import require_essential
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import Move
from egviz.graphs.separation import Independence
from egviz.scores.estimate import Estimate
from egviz.scores.exponents import Exponents, graph_exponents, ratio
from egviz.scores.independence import ClassicalTest, g_squared_test, partial_correlation_test

MAX_CACHED_SUBSETS = 500_000
CACHE_BYTES = 100_000_000
"""The most that each cache of vectors holds before it is emptied."""

# Marginals are rounded to multiples of this, far below their accuracy. Sums of them are then exact, so that
# equal scores stay equal whatever the route to them and whatever the order of the columns.
_GRID = 2.0**-32


class Marginals:
    """log f(A) for one bit set, for all the sets one variable away from it, or for every set."""

    load: Callable[[], object] | None = None
    """What must be compiled or loaded first, if anything."""

    def __init__(self, count: int, log_marginal: Callable[[int], float], subset_cost: float = 1e-4) -> None:
        self.count, self._single = count, log_marginal
        self.capacity = CACHE_BYTES // (8 * self.count + 500)
        """How many vectors with an entry per variable a cache may hold."""
        self.subset_cost = subset_cost
        """A rough number of seconds per subset, for pacing work without reading the clock."""
        self._singles = BoundedCache[int, float](MAX_CACHED_SUBSETS)
        self._rows = BoundedCache[int, Floats](self.capacity)

    def single(self, subset: int) -> float:
        value = self._singles.get(subset)
        return self._remember(subset, subset and self._single(subset)) if value is None else value

    def around(self, subset: int) -> Floats:
        """Entry x is log f of `subset` with x added or, if x is a member, removed."""
        row = self._rows.get(subset)
        if row is None:
            row = self._rows[subset] = np.rint(self._around(subset) * (1 / _GRID)) * _GRID
        return row

    def fill(self, values: Floats, largest: int) -> Iterator[int]:
        """Set `values[A]` for the sets of at most `largest` members, yielding now and then how far it is."""
        step = max(int(0.1 / self.subset_cost), 1)
        for start in range(1, len(values), step):
            stop = min(start + step, len(values))
            self._fill(values, largest, start, stop)
            values[start:stop] = np.rint(values[start:stop] * (1 / _GRID)) * _GRID
            yield stop

    def _remember(self, subset: int, value: float) -> float:
        if subset not in self._singles:
            self._singles[subset] = round(value / _GRID) * _GRID if subset else 0.0
        return self._singles[subset]

    def _around(self, subset: int) -> Floats:
        return np.array([self.single(subset ^ 1 << x) for x in range(self.count)])

    def _fill(self, values: Floats, largest: int, start: int, stop: int) -> None:
        for subset in range(start, stop):
            if subset.bit_count() <= largest:
                values[subset] = self._single(subset)


class SubsetScore(ABC):
    """A score of essential graphs, made from the marginal likelihood of each subset of the variables.

    A subclass sets `key` and `title`, and defines `compute`. It may declare `Settings`, which are then
    `self.settings`. `self.data` is a `Table`, or a `Covariance` if the subclass sets `measurements`.

    :param data: Anything that `read_data` takes, or its result.
    :param edge_penalty: The model prior is proportional to exp(-edge_penalty × edges).
    :param settings: Fields of the subclass's `Settings`.

    >>> round(egviz.default_score("czech")(egviz.parse_graph("B -- C")), 2)
    -6750.11
    """

    key: ClassVar[str] = ""
    title: ClassVar[str] = ""
    Settings: ClassVar[type[Checked]] = Checked
    measurements: ClassVar[bool] = False

    def __init__(self, data: DataLike, edge_penalty: float = 0.0, **settings: Any) -> None:
        if not math.isfinite(edge_penalty):
            raise EgvizError("The penalty per edge must be a finite number.")
        self.settings: Any = self.Settings(**settings)
        self.data: Data = as_covariance(data) if self.measurements else as_table(data)
        self.names, self.rows, self.edge_penalty = self.data.names, self.data.rows, edge_penalty
        self._translation: tuple[tuple[str, ...], list[int]] = (), []

    def __init_subclass__(cls) -> None:
        # A fast path knows only its own class's `compute`.
        if "compute" in vars(cls) and "marginals" not in vars(cls):
            cls.marginals = SubsetScore.marginals  # type: ignore[method-assign]

    @classmethod
    def objection(cls, data: Data) -> str | None:
        """Why the score cannot be used on this data, if it cannot."""
        if not isinstance(data, Table):
            return None if cls.measurements else "A covariance matrix has no counts."
        if cls.measurements and not data.numeric:
            try:
                for name in data.names:
                    data.numbers(name)
            except EgvizError as error:
                return str(error)
        return None

    @abstractmethod
    def compute(self, subset: int) -> float:
        """log f(D_A) of the saturated model on a non-empty set A. Bit v of `subset` stands for `names[v]`."""

    def marginals(self) -> Marginals:
        """The same in bulk, for a search. Override this where many are cheaper together."""
        return Marginals(len(self.names), self.log_marginal)

    def classical_test(self, statements: Sequence[Independence]) -> ClassicalTest:
        """The likelihood ratio test of one statement, or of a chain of them between nested models."""
        if isinstance(self.data, Table):
            return g_squared_test(self.data, statements)
        return partial_correlation_test(self.data, statements)

    def changed(self, names: Iterable[str] | None = None, **settings: Any) -> Self:
        """The same score of only some variables, or under other settings."""
        data = self.data if names is None else self.data.select(names)
        return type(self)(data, edge_penalty=self.edge_penalty, **dict(self.settings.changed(**settings)))

    @property
    def prior(self) -> Option | None:
        """The setting that is the size of the prior, if there is one."""
        return next((option for option in self.Settings.declared().values() if option.prior_sizes), None)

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

    def bayes_factor(self, before: MixedGraph, after: MixedGraph) -> Estimate:
        """log f(D|after) − log f(D|before), from only the subsets in which the two differ."""
        exponents = ratio(graph_exponents(after.over(before.nodes)), graph_exponents(before))
        return Estimate(self.log_product(exponents, before.nodes))

    def log_prior(self, graph: MixedGraph) -> float:
        """log p(G), up to a constant."""
        return -self.edge_penalty * len(graph.edges)

    def log_score(self, graph: MixedGraph) -> float:
        """sc(G|D) of equation (9)."""
        return self(graph) + self.log_prior(graph)

    def log_bayes_factor(self, move: Move) -> float:
        """`bayes_factor` for a move, without building the graph that it leads to."""
        f, total = self._marginal_over(move.source.nodes), 0.0
        for a, b, given in move.statements:
            total += f(given | 1 << a) + f(given | 1 << b) - f(given) - f(given | 1 << a | 1 << b)
        return total if move.removes else -total

    def numbered(self, names: Sequence[str]) -> list[int]:
        """The places of these variables in `names`."""
        if unknown := [name for name in names if name not in self._index]:
            raise unknown_variables(unknown, self.names)
        return [self._index[name] for name in names]

    def _marginal_over(self, nodes: tuple[str, ...]) -> Callable[[int], float]:
        if nodes == self.names:
            return self._cache.__getitem__
        known, bits = self._translation
        if known != nodes:
            bits = [1 << v for v in self.numbered(nodes)]
            self._translation = nodes, bits
        return lambda subset: self.log_marginal(union(bits, subset))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: v for v, name in enumerate(self.names)}

    @cached_property
    def _alone(self) -> dict[str, float]:
        return {name: self.compute(1 << v) for name, v in self._index.items()}

    @cached_property
    def _cache(self) -> BoundedCache[int, float]:
        score = weakref.proxy(self)  # so that a dropped score frees its table at once
        return BoundedCache(MAX_CACHED_SUBSETS, lambda subset: score.compute(subset) if subset else 0.0)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_cache"}
