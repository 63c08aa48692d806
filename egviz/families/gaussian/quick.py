"""The Laplace marginal likelihood at the speed of a search: of one graph, of its neighbours, of all."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from egviz.bits import is_clique, members
from egviz.cache import BoundedCache
from egviz.data.table import Floats, Ints
from egviz.families.gaussian.constants import clique_sum, complete_laplace, laplace
from egviz.families.gaussian.gwishart import LOG_2PI, MAX_PARAMETERS, GWishart
from egviz.graphs.chordal import perfect_order
from egviz.graphs.primes import prime_components, touched_region
from egviz.scores.wishart import Wishart

_CACHE_BYTES = 60_000_000


class QuickMarginal:
    """Corrected (or plain) Laplace for both constants, as the posterior's plain Laplace plus a clique sum.

    The prior needs no fitting: with D = I, it and both corrections depend only on the sizes of the complete
    subsets. A subgraph is packed into one integer, which is both its cache key and the kernel's input.
    """

    def __init__(self, score: Wishart, corrected: bool = True) -> None:
        self.score, self.corrected = score, corrected
        self.size = len(score.names)
        self._delta = float(score.delta + score.df)
        self._bytes = self.size**2 // 8 + 1
        self._fits = BoundedCache[int, float](_CACHE_BYTES // (self._bytes + 120))
        self._rest = [self._beyond_fit(size) for size in range(self.size + 1)]

    def __call__(self, nb: Sequence[int]) -> float:
        everything, total = (1 << self.size) - 1, 0.0
        # A vertex whose neighbours are all joined comes off in closed form, and most graphs have many.
        for v, _ in reversed(list(perfect_order(nb, everything))):
            if is_clique(nb, around := nb[v] & everything):
                total += self.complete(around | 1 << v) - self.complete(around)
                everything ^= 1 << v
        for prime, separator in prime_components(nb, everything):
            total += self.complete(prime) if is_clique(nb, prime) else self.whole(nb, prime)
            total -= self.complete(separator)
        return total

    def whole(self, nb: Sequence[int], within: int) -> float:
        """The marginal of an induced subgraph, fitted without splitting it."""
        value = self.fit(self.packed(nb) & self.square(within)) + self.beyond_fit(nb, within)
        return value - discounts.of_edges(nb, within) if (discounts := self.score.discounts) else value

    def complete(self, subset: int) -> float:
        exact = self.score.log_marginal(subset)
        return exact if self.corrected else exact + self._plain_errors[subset.bit_count()]

    def beyond_fit(self, nb: Sequence[int], within: int, held: int = 0) -> float:
        return clique_sum(nb, within, self._rest.__getitem__, held)

    def packed(self, nb: Sequence[int]) -> int:
        return sum((row | 1 << v) << v * self.size for v, row in enumerate(nb))

    def square(self, subset: int) -> int:
        """The bits of a packed graph that its subgraph on `subset` keeps."""
        return subset * sum(1 << v * self.size for v in members(subset))

    def fit(self, packed: int) -> float:
        """The plain Laplace constant of the posterior on a packed subgraph, or -inf if it is too large."""
        if (value := self._fits.get(packed)) is None:
            value = self._fits[packed] = self._fitted(packed)
        return value

    def _fitted(self, packed: int) -> float:
        from egviz.families.gaussian.kernels import packed_laplace  # loads numba

        if packed.bit_count() + self.size > 2 * MAX_PARAMETERS:
            return -math.inf
        value: float = packed_laplace(packed.to_bytes(self._bytes, "little"), self._delta, self.score.scale)
        if math.isfinite(value):
            return value
        rows = [packed >> v * self.size & (1 << self.size) - 1 for v in range(self.size)]
        nb = tuple(row & ~(1 << v) for v, row in enumerate(rows))
        return laplace(
            GWishart(nb, self._delta, self.score.scale).on_vertices([v for v, row in enumerate(rows) if row])
        )

    def mode(self, nb: Sequence[int]) -> Floats | None:
        """The posterior's mode of K, unless it is slow to find."""
        from egviz.families.gaussian.kernels import complete  # loads numba

        neighbours, degrees = np.zeros((self.size, self.size), np.uint32), [row.bit_count() for row in nb]
        for v, row in enumerate(nb):
            neighbours[v, : degrees[v]] = list(members(row))
        units = np.sqrt(np.outer(self.score.scale.diagonal(), self.score.scale.diagonal()))
        if not complete(covariance := self.score.scale / units, neighbours, np.array(degrees, np.int64)):
            return None
        return np.asarray(np.linalg.inv(covariance) * (self._delta - 2) / units, np.float64)

    def _beyond_fit(self, size: int) -> float:
        """The log marginal likelihood of a complete graph, less the posterior's plain Laplace constant."""
        if self.corrected:
            return self.score.size_term(size) - complete_laplace(self._delta, size)
        return -complete_laplace(self.score.delta, size) - self.score.df * size / 2 * LOG_2PI

    @cached_property
    def _plain_errors(self) -> list[float]:
        return [
            rest + complete_laplace(self._delta, size) - self.score.size_term(size)
            for size, rest in enumerate(self._rest)
        ]


class EdgeChanges:
    """What toggling each edge of one graph does to its marginal, by refitting only the touched components."""

    def __init__(self, marginal: QuickMarginal, nb: Sequence[int]) -> None:
        self._marginal, self._nb = marginal, nb
        self._packed = marginal.packed(nb)
        self._primes = prime_components(nb, (1 << len(nb)) - 1)
        self._regions: dict[int, int] = {}
        self._joinings: dict[int, float] = {}

    def __call__(self, a: int, b: int) -> float:
        marginal, nb = self._marginal, self._nb
        region = touched_region(self._primes, a, b)
        if (before := self._regions.get(region)) is None:
            before = self._regions[region] = self._packed & marginal.square(region)
        after = before ^ (1 << a * len(nb) + b | 1 << b * len(nb) + a)
        if (joining := self._joinings.get(common := nb[a] & nb[b])) is None:
            joining = self._joinings[common] = marginal.beyond_fit(nb, common, held=2)
        if discounts := marginal.score.discounts:
            joining -= discounts.row(a).item(b)
        return marginal.fit(after) - marginal.fit(before) + (-joining if nb[a] >> b & 1 else joining)


MAX_VARIABLES = 6


def every_graph(size: int) -> Ints:
    """`nb[v, k]` is vertex v's neighbours in graph k, whose bits are the pairs in lexicographic order."""
    pairs = list(combinations(range(size), 2))
    codes = np.arange(1 << len(pairs))
    nb = np.zeros((size, len(codes)), dtype=np.int64)
    for k, (a, b) in enumerate(pairs):
        joined = codes >> k & 1
        nb[a] |= joined << b
        nb[b] |= joined << a
    return nb


def every_marginal(marginal: QuickMarginal, nb: Ints) -> Floats:
    """`marginal` of each graph of `every_graph`, built up over the subsets of the vertices.

    A vertex whose neighbours are all joined comes off in closed form. Only subgraphs without one are fitted.
    """
    subsets, codes = np.arange(1 << marginal.size), np.arange(nb.shape[1])
    inside = np.zeros_like(subsets)  # the code of the complete graph on each subset
    for k, (a, b) in enumerate(combinations(range(marginal.size), 2)):
        inside |= (subsets >> a & subsets >> b & 1) << k
    complete = np.array([marginal.complete(subset) for subset in subsets.tolist()])
    found = np.zeros((len(subsets), len(codes)))
    for subset in subsets[1:].tolist():
        left = codes[codes & ~inside[subset] == 0]
        for v in members(subset):
            around = nb[v, left]
            simple = left & inside[around] == inside[around]
            done, around, left = left[simple], around[simple], left[~simple]
            rest = subset ^ 1 << v
            found[subset, done] = (
                found[rest, done & inside[rest]] + complete[around | 1 << v] - complete[around]
            )
            if not len(left):
                break
        found[subset, left] = [marginal.whole(rows, subset) for rows in nb[:, left].T.tolist()]
    scores: Floats = found[-1]
    return scores
