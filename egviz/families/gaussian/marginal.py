"""The marginal likelihood of an undirected Gaussian graph, and the Bayes factor between two."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from egviz.bits import is_clique, members
from egviz.cache import BoundedCache
from egviz.data.covariance import Data
from egviz.families.gaussian.constants import Approximation, laplace_bound, prime_constant
from egviz.families.gaussian.gwishart import LOG_2PI, GWishart, require_undirected
from egviz.families.gaussian.steps import joining_error
from egviz.families.undirected import toggled
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.primes import prime_components
from egviz.scores.estimate import Estimate
from egviz.scores.wishart import Wishart

Part = tuple[int, tuple[int, ...]]
"""A prime component or separator: its vertices, and every vertex's neighbours inside it."""

_MAX_CACHED = 20_000
_LARGE, _CLOSE = 60, 3  # edges of a component, and edges in which two graphs differ
_ROUGH_DRAWS = 1_200


@dataclass(frozen=True)
class PrimeComponent:
    """A prime component's `nodes`, its `separator` from earlier ones, and whether it is `complete`.

    Its `term` is its log marginal likelihood less the separator's.

    >>> egviz.GaussianMarginal(egviz.Wishart("heads")).components(egviz.parse_graph("l1 -- b1"))[0].nodes
    ('l1', 'b1')
    """

    nodes: tuple[str, ...]
    separator: tuple[str, ...]
    complete: bool
    term: Estimate


class GaussianMarginal:
    """log f(D|G) = log I_G(δ + n − 1, I + U) − log I_G(δ, I) − (n − 1) p/2 log 2π, on the data of `score`.

    A prime component is worked out once, so the Monte Carlo error of what two graphs share cancels. The
    `method` and `seed` are those of `log_constant`. Calling it on a graph gives an `Estimate`.

    >>> print(egviz.GaussianMarginal(egviz.Wishart("heads"))(egviz.parse_graph("l1 -- b1 -- b2")))
    -129.0139 (exact)
    """

    def __init__(self, score: Wishart, method: Approximation = "best", seed: int = 0) -> None:
        self.score, self.method, self.seed = score, method, seed
        self._draws: int | None = None
        self._parts = BoundedCache[Part, Estimate](_MAX_CACHED)

    def __call__(self, graph: MixedGraph) -> Estimate:
        """Variables that the graph leaves out are isolated."""
        return self._total(self._exponents(graph))

    def log_bayes_factor(self, g: MixedGraph, h: MixedGraph) -> Estimate:
        """log f(D|h) − log f(D|g), from only the components in which they differ."""
        exponents = self._exponents(h)
        exponents.subtract(self._exponents(g))
        if not (self.method == "best" and _large(exponents) and len(g.lines ^ h.lines) <= _CLOSE):
            return self._total(exponents)
        # The errors of two large constants would drown their difference, so that is sampled edge by edge.
        nb, wanted = self._checked(g).nb, self._checked(h).nb
        step = Estimate(self.corrected._total(exponents).value)
        changed = [(u, v) for v in range(len(nb)) for u in members(nb[v] ^ wanted[v]) if u < v]
        for a, b in changed:
            sign, before, nb = 1 if nb[a] >> b & 1 else -1, nb, toggled(nb, a, b)
            step += _joining_error(nb if sign > 0 else before, a, b, self.score.delta, self.seed) * sign
            step += Estimate(0.0, laplace_bound(1, self.score.delta + self.score.df))
        return self._qualified(step)

    def rough(self, graph: MixedGraph) -> Estimate | None:
        """The same from few draws, unless a component is too large for so few."""
        exponents = self._exponents(graph)
        return None if self.method != "best" or _large(exponents) else self._hasty._total(exponents)

    @cached_property
    def _hasty(self) -> "GaussianMarginal":
        hasty = GaussianMarginal(self.score, self.method, self.seed)
        hasty._draws = _ROUGH_DRAWS
        return hasty

    def source(self) -> tuple[str, Data, dict[str, Any]]:
        """The family, data and settings of the space that it scores."""
        return "gaussian", self.score.data, {**dict(self.score.settings), "marginal": self.method}

    @cached_property
    def corrected(self) -> "GaussianMarginal":
        """The same by corrected Laplace."""
        return self if self.method == "corrected" else GaussianMarginal(self.score, "corrected")

    def components(self, graph: MixedGraph) -> list[PrimeComponent]:
        """The prime components in a perfect order. Their terms add up to the log marginal likelihood."""
        graph = self._checked(graph)
        return [
            PrimeComponent(
                graph.names(prime),
                graph.names(separator),
                is_clique(graph.nb, prime),
                self._total(Counter({_part(graph, prime): 1, _part(graph, separator): -1})),
            )
            for prime, separator in prime_components(graph.nb, graph.everything)
        ]

    def _checked(self, graph: MixedGraph) -> MixedGraph:
        require_undirected(graph)
        return graph.over(self.score.names)

    def _exponents(self, graph: MixedGraph) -> Counter[Part]:
        graph = self._checked(graph)
        exponents: Counter[Part] = Counter()
        for prime, separator in prime_components(graph.nb, graph.everything):
            exponents[_part(graph, prime)] += 1
            exponents[_part(graph, separator)] -= 1
        return exponents

    def _total(self, exponents: Counter[Part]) -> Estimate:
        total = Estimate(0.0)
        for part, power in exponents.items():
            if power and part[0]:
                if (value := self._parts.get(part)) is None:
                    value = self._parts[part] = self._marginal(*part)
                total += value * power
        return self._qualified(total)

    def _qualified(self, total: Estimate) -> Estimate:
        """Under an approximate score, the error of sampling would pass for the whole error."""
        return total if self.score.exact else Estimate(total.value, None, "" if total.exact else total.method)

    def _marginal(self, subset: int, nb: tuple[int, ...]) -> Estimate:
        score = self.score
        if self.method != "laplace" and is_clique(nb, subset):
            return Estimate(score.log_marginal(subset))
        # An order and signs that the data decides give the same draws however the columns are arranged.
        vertices = list(members(subset))
        spread = np.abs(score.scale[vertices]).sum(axis=1)
        vertices = [vertices[k] for k in np.argsort(spread, kind="stable")]
        law = GWishart(nb, score.delta + score.df, score.scale).on_vertices(vertices)
        signs = np.where(law.scale[0] < 0, -1, 1)
        law = replace(law, scale=law.scale * np.outer(signs, signs))
        value = prime_constant(law, self.method, self._draws, np.random.default_rng([self.seed, 1]))
        value -= _prior_constant(law.nb, score.delta, self.method, self._draws, self.seed)
        discount = score.discounts.of_edges(nb, subset) if score.discounts else 0.0
        return value - Estimate(score.df * len(vertices) / 2 * LOG_2PI + discount)


def posterior(score: Wishart, graph: MixedGraph) -> GWishart:
    """The posterior of the precision matrix given the graph, on the scale on which the score works."""
    require_undirected(graph)
    return GWishart(graph.over(score.names).nb, score.delta + score.df, score.scale)


@lru_cache(maxsize=_MAX_CACHED)
def _prior_constant(
    nb: tuple[int, ...], delta: float, method: Approximation, draws: int | None, seed: int
) -> Estimate:
    return prime_constant(
        GWishart(nb, delta, np.eye(len(nb))), method, draws, np.random.default_rng([seed, 0])
    )


_joining_error = lru_cache(maxsize=256)(joining_error)


def _large(exponents: Counter[Part]) -> bool:
    return any(
        power and sum(map(int.bit_count, nb)) > 2 * _LARGE and not is_clique(nb, subset)
        for (subset, nb), power in exponents.items()
    )


def _part(graph: MixedGraph, subset: int) -> Part:
    return subset, tuple(row & subset if subset >> v & 1 else 0 for v, row in enumerate(graph.nb))
