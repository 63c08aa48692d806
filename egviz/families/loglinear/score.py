"""The marginal likelihood I(y + s) / I(s) of a hierarchical model, split over its prime components."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, get_args

import numpy as np
from scipy.linalg.lapack import dpotrf

from egviz.bits import members
from egviz.cache import BoundedCache
from egviz.data.table import Floats, Table
from egviz.errors import EgvizError
from egviz.families.loglinear import constant
from egviz.families.loglinear.components import (
    Component,
    TooLarge,
    decomposition,
    fit_seconds,
    posterior_density,
    require_small,
    tree_seconds,
)
from egviz.families.loglinear.dirichlet import HyperDirichlet, NotConverged, laplace
from egviz.families.loglinear.model import LogLinearModel, parse_model
from egviz.families.loglinear.terms import Generators, exponents, relabelled
from egviz.formats.data import DataLike, as_table
from egviz.graphs.mixed import MixedGraph
from egviz.scores.bdeu import BDeu
from egviz.scores.estimate import Estimate

Approximation = Literal["best", "exact", "bridge", "corrected", "laplace"]
ModelLike = LogLinearModel | MixedGraph | str

MAX_VARIABLES = 300
MAX_CACHED, MAX_CACHED_CELLS = 500_000, 5_000_000


class LogLinearScore:
    """Scores hierarchical models of a `table`, under the prior that spreads `alpha` evenly over its cells.

    Calling it on a model, a graph or the text of either gives an `Estimate`.

    >>> print(egviz.LogLinearScore("czech")("[AB][BC][AC]", "corrected"))
    -6744.75 (corrected Laplace approximation)
    """

    def __init__(self, table: DataLike, alpha: float = 1.0) -> None:
        self.subsets = BDeu(as_table(table).nearly_complete("A log-linear model"), alpha)
        self.table, self.alpha, self.names = self.subsets.table, alpha, self.subsets.names
        if len(self.names) > MAX_VARIABLES:
            raise EgvizError(
                f"The table has {len(self.names):,} variables; a log-linear model takes at most "
                f"{MAX_VARIABLES}. Choose columns, or use the regression search."
            )
        self.work = 0.0
        """A rough count of the seconds spent on counting and fitting."""
        self._cache = BoundedCache[object, Any](MAX_CACHED)
        self._margins = BoundedCache[int, Floats](MAX_CACHED_CELLS, weigh=len)

    def source(self) -> tuple[str, Table, dict[str, Any]]:
        """The family, data and settings of the space that it scores."""
        return "hierarchical", self.table, {"ess": self.alpha}

    def model(self, model: ModelLike) -> LogLinearModel:
        """A model, a graph or the text of either, as a model on the table's variables."""
        if isinstance(model, str):
            return parse_model(model, self.names)
        if isinstance(model, MixedGraph):
            return LogLinearModel.from_graph(model.over(self.names))
        return model.over(self.names)

    def __call__(
        self, model: ModelLike, method: Approximation = "best", seed: int = 0, effort: float = 1.0
    ) -> Estimate:
        """log P(Y | model), without the multinomial coefficient.

        "bridge" samples the components that have no closed form, and `effort` multiplies its draws. "best"
        does too, but uses corrected Laplace for one that is too costly or does not converge.
        """
        return self._product(self._factors(self.model(model).generators), method, seed, effort)

    def bayes_factor(
        self,
        before: ModelLike,
        after: ModelLike,
        method: Approximation = "best",
        seed: int = 0,
        effort: float = 1.0,
    ) -> Estimate:
        """The log Bayes factor of `after` against `before`. Shared components cancel and are never fitted."""
        factors = self._factors(self.model(after).generators)
        factors.subtract(self._factors(self.model(before).generators))
        return self._product(factors, method, seed, effort)

    def rough(self, model: LogLinearModel, seed: int) -> Estimate:
        """As "best", but from the fewest draws that will do."""
        factors = self._factors(model.generators)
        fitted = [(part, power) for part, power in factors.items() if not part.saturated]
        shift, error = self._sampled_shift(fitted, False, seed, constant.ROUGH)
        return Estimate(self.quick(model.generators) + shift, error if math.isfinite(error) else None)

    def quick(self, generators: Generators, plain: bool = False, compiled: bool = False) -> float:
        """The value by corrected or plain Laplace, as a search needs it."""
        factors = self._factors(generators).items()
        return sum(power * self._quick(part, plain, compiled) for part, power in factors)

    def complete(self, subset: int, plain: bool = False) -> float:
        """The score of the saturated model on a bit set: exact, or by plain Laplace."""
        if plain and subset:
            return self._laplace(subset) - self._laplace(subset, prior=True)
        if (value := self._cache.get(subset)) is None:
            self.work += self._counting_seconds(subset)
            value = self._cache[subset] = self.subsets.compute(subset) if subset else 0.0
        return float(value)

    def _factors(self, generators: Generators) -> Counter[Component]:
        factors: Counter[Component] = Counter()
        for component, separator in decomposition(generators, self.table.sizes):
            factors[component] += 1
            if separator:
                factors[Component(separator, (separator,))] -= 1
        return factors

    def _product(
        self, factors: Counter[Component], method: Approximation, seed: int, effort: float
    ) -> Estimate:
        if method not in get_args(Approximation):
            raise EgvizError(f"The method must be one of {', '.join(get_args(Approximation))}, not {method}.")
        if not (0 < effort <= 1000 and seed >= 0):
            raise EgvizError("The effort must lie between 0 and 1,000, and the seed cannot be negative.")
        parts = [(part, power) for part, power in factors.items() if power]
        fitted = [(part, power) for part, power in parts if not part.saturated]
        if fitted and method == "exact":
            raise EgvizError(
                "Only a decomposable model has an exact marginal likelihood; use bridge sampling."
            )
        value = math.fsum(power * self._quick(part, method == "laplace") for part, power in parts)
        if method == "laplace" or (fitted and method == "corrected"):
            return Estimate(value, None, method)
        if not fitted:
            return Estimate(value, 0.0, "exact")
        shift, error = self._sampled_shift(fitted, method == "bridge", seed, effort)
        if math.isfinite(error):
            return Estimate(value + shift, error, "bridge")
        if method == "bridge":
            raise NotConverged("Bridge sampling did not converge. Try a greater effort, or a larger α.")
        return Estimate(value + shift, None, "corrected")

    def _sampled_shift(
        self, parts: Iterable[tuple[Component, int]], always: bool, seed: int, effort: float
    ) -> tuple[float, float]:
        """What sampling adds to corrected Laplace, and its standard error."""
        powers: Counter[tuple[float, float]] = Counter()
        for part, power in parts:
            if (key := (part, seed, effort, always)) not in self._cache:
                self._cache[key] = self._laplace_errors(part, always, seed, effort)
            # Components of one shape share a prior's estimate, whose error then cancels or doubles.
            for found, sign in zip(self._cache[key], (1, -1), strict=True):
                powers[found] += sign * power if math.isfinite(found[1]) else 1
        terms = [(power * shift, power * error) for (shift, error), power in powers.items()]
        return sum(shift for shift, _ in terms), math.hypot(*(error for _, error in terms))

    def _laplace_errors(
        self, part: Component, always: bool, seed: int, effort: float
    ) -> list[tuple[float, float]]:
        """Those of the posterior and of the prior, with their standard errors."""
        posterior = posterior_density(part, self.table, self.alpha)
        if not (always or constant.affordable(posterior, effort)):
            return [(0.0, math.inf)] * 2
        shape, generators = posterior.table.shape, posterior.generators
        if (key := (shape, generators, seed, effort)) not in self._cache:
            prior = HyperDirichlet(np.full(shape, self.alpha / posterior.table.size), generators)
            self._cache[key] = constant.laplace_error(prior, seed, effort)
        found = constant.laplace_error(posterior, seed, effort), self._cache[key]
        return [(shift if math.isfinite(error) else 0.0, error) for shift, error in found]

    def _quick(self, part: Component, plain: bool, compiled: bool = False) -> float:
        if part.saturated:
            return self.complete(part.variables, plain)
        if (key := (part, plain)) not in self._cache:
            if not compiled or math.isnan(value := self._on_a_tree(part)):
                value = posterior_density(part, self.table, self.alpha).laplace()
                self.work += fit_seconds(part, self.table.sizes) + 4e-9 * self.table.codes.size
            # The prior's mode is uniform, and there Laplace's approximation is the product over margins.
            self._cache[key] = value + sum(
                power * (self.complete(margin, plain) - self._laplace(margin))
                for margin, power in exponents(part.generators).items()
            )
        return float(self._cache[key])

    def _on_a_tree(self, part: Component) -> float:
        """`HyperDirichlet.laplace` of the posterior, or NaN if the kernel gives up."""
        from egviz.families.loglinear.kernels import fit  # loads numba

        require_small(part, self.table)
        sizes = np.array([self.table.sizes[v] for v in members(part.variables)], np.int64)
        generators = np.array(relabelled(part.generators, part.variables), np.int64)
        height, hessian, steps = fit(sizes, generators, np.concatenate([*map(self._margin, part.generators)]))
        self.work += tree_seconds(len(generators), len(hessian), steps)
        if math.isnan(height):
            return math.nan
        root, failed = dpotrf(hessian.T, overwrite_a=1, clean=0)
        return math.nan if failed else laplace(height, root)

    def _margin(self, term: int) -> Floats:
        """The posterior's table, summed over the other variables and flattened."""
        if (found := self._margins.get(term)) is None:
            self.work += self._counting_seconds(term)
            counts = self.table.contingency(list(members(term))).ravel()
            found = self._margins[term] = counts + self.alpha / counts.size
        return found

    def _counting_seconds(self, subset: int) -> float:
        return 2e-5 + 4e-9 * len(self.table.weights) * subset.bit_count()

    def _laplace(self, subset: int, prior: bool = False) -> float:
        """Laplace's approximation to log I of a saturated margin."""
        if (key := (subset, prior)) not in self._cache:
            variables = list(members(subset))
            if (cells := self.table.cells(variables)) > 10**12:
                raise TooLarge("Plain Laplace means nothing on a clique of over 10^12 cells.")
            counts = np.zeros(0) if prior else self.table.occupied_counts(variables)
            self._cache[key] = constant.saturated_laplace(counts, cells, self.alpha)
        return float(self._cache[key])
