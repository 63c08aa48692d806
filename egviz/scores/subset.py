"""What every score of essential graphs is: one cached function of a subset."""

import math
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

from egviz.bits import mask_of, union
from egviz.cache import BoundedCache
from egviz.checked import Checked, Option
from egviz.data.covariance import Covariance, Data
from egviz.data.table import Table
from egviz.errors import EgvizError, unknown_variables
from egviz.formats.data import DataLike, as_covariance, as_data, as_table
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import Move
from egviz.graphs.separation import Independence
from egviz.graphs.theory import equivalence_class
from egviz.scores.estimate import Estimate
from egviz.scores.exponents import Exponents, graph_exponents, ratio, statement_exponents
from egviz.scores.independence import TOO_FEW_ROWS, ClassicalTest, g_squared_test, partial_correlation_test
from egviz.scores.marginals import MAX_CACHED_SUBSETS, Discounted, Discounts, Marginals

# Up to this many variables, all models are equally likely by default.
FEW_VARIABLES = 10
AS_IT_IS = "as it is"
SCALE_WORDS = {"ranks": "by normal scores", "log": "by logarithms"}


def usual_penalty(data: Data) -> float:
    """The penalty that holds the expected number of false edges near what it is with ten variables.

    >>> round(usual_penalty(egviz.read_data("alarm")), 2)
    2.69
    """
    table = data if isinstance(data, Table) else data.records
    excess = math.comb(len(data.names), 2) / math.comb(FEW_VARIABLES, 2)
    return math.log(excess) if excess > 1 and not (table and table.uniform_prior) else 0.0


def move_gain(move: Move, f: Callable[[int], float]) -> float:
    """A move's log Bayes factor, from the log marginals of sets of its graph's vertices."""
    total = 0.0
    for a, b, given in move.statements:
        total += f(given | 1 << a) + f(given | 1 << b) - f(given) - f(given | 1 << a | 1 << b)
    return total if move.removes else -total


class SubsetScore(ABC):
    """A score of essential graphs, made from the marginal likelihood of each subset of the variables.

    A subclass sets `key` and `title`, and defines `compute`. It may declare `Settings`, which are then
    `self.settings`. `self.data` is a `Table`, or a `Covariance` if the subclass sets `measurements`.
    It has only the complete rows, unless the subclass sets `bears_gaps`.

    :param data: Anything that `read_data` takes, or its result.
    :param edge_penalty: The model prior is proportional to exp(-edge_penalty × edges). By default it is 0
        up to ten variables, and log(p(p - 1)/90) with p variables beyond that.
    :param settings: Fields of the subclass's `Settings`.

    >>> round(egviz.default_score("czech")(egviz.parse_graph("B -- C")), 2)
    -6750.11
    """

    key: ClassVar[str] = ""
    title: ClassVar[str] = ""
    Settings: ClassVar[type[Checked]] = Checked
    measurements: ClassVar[bool] = False
    bears_gaps: ClassVar[bool] = False

    def __init__(self, data: DataLike, edge_penalty: float | None = None, **settings: Any) -> None:
        if edge_penalty is not None and not math.isfinite(edge_penalty):
            raise EgvizError("The penalty per edge must be a finite number.")
        self.settings: Any = self.Settings(**settings)
        data = as_data(data)
        if isinstance(data, Table) and not self.bears_gaps:
            data = data.nearly_complete(f"The score {self.key}")
        self.data: Data = as_covariance(data) if self.measurements else as_table(data)
        self.names, self.rows, self._chosen_penalty = self.data.names, self.data.rows, edge_penalty
        self.edge_penalty = usual_penalty(self.data) if edge_penalty is None else edge_penalty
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
        if cls.measurements:
            try:
                data.require_quantities()
            except EgvizError as error:
                return str(error)
        return None

    @abstractmethod
    def compute(self, subset: int) -> float:
        """log f(D_A) of the saturated model on a non-empty set A. Bit v of `subset` stands for `names[v]`."""

    def marginals(self) -> Marginals:
        """The same in bulk, for a search. Override this where many are cheaper together."""
        return Marginals(len(self.names), self.compute)

    @property
    def discounts(self) -> Discounts | None:
        """What `log_marginal` takes from `compute` for pairs whose evidence is less than it seems."""
        return None

    def net_marginals(self) -> Marginals:
        """`marginals`, less any `discounts`."""
        return Discounted(self.marginals(), self.discounts) if self.discounts else self.marginals()

    @property
    def records(self) -> Table | None:
        """The rows, unless the data is a bare matrix."""
        return self.data if isinstance(self.data, Table) else self.data.records

    @property
    def exact(self) -> bool:
        """Whether its numbers are the marginal likelihoods of a true model of the data."""
        return not (self.records and self.records.gaps)

    def estimate(self, value: float) -> Estimate:
        """One of its numbers, with its accuracy."""
        return Estimate(value, 0.0 if self.exact else None)

    def treatment(self, name: str) -> str:
        """What it does to a column, in words. Any details follow a colon."""
        if (table := self.records) is None:
            return AS_IT_IS
        if self.measurements:
            return SCALE_WORDS.get(
                table.scale(name), AS_IT_IS if name in table.measurements else "as numbers"
            )
        if name in table.cuts:
            return f"in bins: {'; '.join(table.levels[table.index(name)])}"
        return "as unordered levels" if name in table.ordered else AS_IT_IS

    def behind(self, statements: Sequence[Independence]) -> Data:
        """The data on some statements: where it has gaps, the rows with all of their variables."""
        if not (table := self.records) or not table.gaps:
            return self.data
        rows = table.complete(sorted({name for s in statements for name in (s.a, s.b, *s.given)}))
        return Covariance.unchecked(rows) if self.measurements else rows

    def classical_test(self, statements: Sequence[Independence]) -> ClassicalTest:
        """The likelihood ratio test of one statement, or of a chain of them between nested models."""
        data = self.behind(statements)
        test = self._test(data, statements) if data.rows else TOO_FEW_ROWS
        return replace(test, rows=data.rows) if data.rows < self.rows else test

    def _test(self, data: Data, statements: Sequence[Independence]) -> ClassicalTest:
        if isinstance(data, Table):
            return g_squared_test(data, statements)
        return partial_correlation_test(data, statements)

    def changed(self, names: Iterable[str] | None = None, **settings: Any) -> Self:
        """The same score of only some variables, or under other settings."""
        data = self.data if names is None else self.data.select(names)
        return type(self)(data, edge_penalty=self._chosen_penalty, **dict(self.settings.changed(**settings)))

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
        """log f(D|G), by equation (19), for the graph's class. Variables that it leaves out are isolated."""
        graph = equivalence_class(graph)
        drawn = self.log_product(graph_exponents(graph), graph.nodes)
        if len(graph.nodes) == len(self.names):
            return drawn
        return drawn + math.fsum(self._alone[name] for name in self._alone.keys() - graph.nodes)

    def bayes_factor(self, before: MixedGraph, after: MixedGraph) -> Estimate:
        """log f(D|after) − log f(D|before), from only the subsets in which the two differ."""
        before, after = equivalence_class(before), equivalence_class(after)
        exponents = ratio(graph_exponents(after.over(before.nodes)), graph_exponents(before))
        return self.estimate(self.log_product(exponents, before.nodes))

    def log_prior(self, graph: MixedGraph) -> float:
        """log p(G), up to a constant."""
        return -self.edge_penalty * len(graph.edges)

    def log_score(self, graph: MixedGraph) -> float:
        """sc(G|D) of equation (9)."""
        return self(graph := equivalence_class(graph)) + self.log_prior(graph)

    def log_bayes_factor(self, move: Move) -> float:
        """`bayes_factor` for a move, without building the graph that it leads to."""
        return move_gain(move, self._marginal_over(move.source.nodes))

    def dependence(self, statement: Independence) -> float:
        """The log Bayes factor of the saturated model of a statement's variables against the statement."""
        a, b, *given = self.numbered([statement.a, statement.b, *statement.given])
        return -self.log_product(statement_exponents([(a, b, mask_of(given))]))

    def numbered(self, names: Sequence[str]) -> list[int]:
        """The places of these variables in `names`."""
        if unknown := [name for name in names if name not in self._index]:
            if len(unknown) == 1:
                (self.records or self.data).index(unknown[0])  # which knows of columns that were left out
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
        if discounts := self.discounts:
            return BoundedCache(
                MAX_CACHED_SUBSETS, lambda a: score.compute(a) - discounts.within(a) if a else 0.0
            )
        return BoundedCache(MAX_CACHED_SUBSETS, lambda subset: score.compute(subset) if subset else 0.0)

    @cached_property
    def _scratch(self) -> dict[str, Any]:
        """For what others work out from this score and would use again. It does not travel with it."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_cache", "_scratch")}
