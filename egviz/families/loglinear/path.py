"""The error of corrected Laplace on one prime component, by path sampling on a junction tree.

Multiply the table by s. The mode q stays put, and the error falls to zero as s grows. Its derivative in s is
minus the mean of a remainder: N KL(q ‖ p), less the same on each term's margin times μ(A). The remainder of
N KL(p ‖ q) has the opposite mean, as integrating by parts shows. Their sum is therefore a control variate,
and it takes away nearly all of the noise.
"""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.polynomial.legendre import leggauss

from egviz.bits import members
from egviz.data.table import Floats
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.sampling import log_gamma, rescale
from egviz.families.loglinear.terms import exponents, interaction_graph
from egviz.families.loglinear.theta import log_margin
from egviz.graphs.chordal import eliminate
from egviz.graphs.primes import prime_components

BURN_IN, LEAST_SWEEPS = 6, 8
# Once no cell of a generator's margin is below this, the integrand is smooth in 1 / s.
LAST_CELL = 2.0
SMALL_CLIQUE = 32  # with fewer cells, numpy's overhead is most of the cost

Axes = tuple[int, ...]


class Path:
    """Bayesian IPF at every point of the path at once. A clique has every axis, and a last one of chains."""

    def __init__(self, density: HyperDirichlet) -> None:
        self._density = density
        self._cliques, self._parents = self._junction_tree()
        self._homes = [min(self._holders(g), key=self._cells) for g in density.generators]
        powers = Counter(exponents(self._cliques))
        powers.subtract(exponents(density.generators))
        # The larger terms come first, so that each margin can be summed from the smallest that holds it.
        self._powers = {term: powers[term] for term in sorted(powers, key=self._cells, reverse=True)}
        self._scales, self._weights = _quadrature(min(float(margin.min()) for _, margin in density.margins))

    def work(self, chains: int, sweeps: int = LEAST_SWEEPS) -> int:
        """The cells visited by so many chains at each point, burn-in included."""
        visited = [*self._homes, *self._homes, *self._cliques * 5]
        each = sum(map(self._cells, visited)) + 5 * sum(map(self._cells, self._density.generators))
        return (BURN_IN + sweeps) * (each * chains * len(self._scales) + 1_500 * len(visited))

    def error(self, chains: int, target: float, work: float, rng: np.random.Generator) -> tuple[float, float]:
        """log I less corrected Laplace, and its standard error. It stops at that `target`, or that `work`."""
        sweeps, drawn, wanted = self._remainders(chains, rng), list[Floats](), LEAST_SWEEPS
        most = int(work / self.work(chains, 0) * BURN_IN) - BURN_IN
        while True:
            drawn += [next(sweeps) for _ in range(wanted - len(drawn))]
            # Chains that need a long run are slow to leave the mode too.
            by_chain = _controlled(np.array(drawn[wanted // 5 :])) * self._weights[:, None]
            error = math.sqrt(by_chain.var(axis=1, ddof=1).sum() / chains)
            if not (error > target and wanted < most):
                return float(by_chain.mean(axis=1).sum()), error if math.isfinite(error) else math.inf
            wanted = min(most, math.ceil(1.2 * wanted * min((error / target) ** 2, 8)))

    def _cells(self, term: int) -> int:
        return math.prod(self._density.table.shape[v] for v in members(term))

    def _holders(self, term: int) -> list[int]:
        return [clique for clique in self._cliques if not term & ~clique]

    def _junction_tree(self) -> tuple[list[int], list[int]]:
        """The cliques of a triangulation, the root first, and the number of each one's parent."""
        size = self._density.table.ndim
        _, filled = eliminate(interaction_graph(self._density.generators, size))
        cliques, parents = list[int](), list[int]()
        for clique, separator in prime_components(filled, (1 << size) - 1):
            k = next((k for k, earlier in enumerate(cliques) if not separator & ~earlier), -1)
            if k >= 0 and self._cells(cliques[k] | clique) <= SMALL_CLIQUE:
                cliques[k] |= clique
            else:
                cliques.append(clique)
                parents.append(k)
        return cliques, parents

    @cached_property
    def _peaks(self) -> dict[int, Floats]:
        """log q on each clique and term."""
        density = self._density
        whole = density.mode.log_p.reshape(*density.table.shape, 1)
        return self._margins({clique: log_margin(whole, density.outside(clique)) for clique in self._cliques})

    def _margins(self, cliques: dict[int, Floats]) -> dict[int, Floats]:
        found = dict(cliques)
        for term, source, axes in self._sums:
            found[term] = log_margin(found[source], axes)
        return found

    @cached_property
    def _sums(self) -> list[tuple[int, int, Axes]]:
        sums, known = [], list(self._cliques)
        for term, power in self._powers.items():
            if power and term not in known:
                source = min((other for other in known if not term & ~other), key=self._cells)
                sums.append((term, source, tuple(members(source & ~term))))
                known.append(term)
        return sums

    def _remainders(self, chains: int, rng: np.random.Generator) -> Iterator[Floats]:
        """The two remainders after each sweep, by point and chain."""
        density, cliques, scales = self._density, self._cliques, self._scales.repeat(chains)
        log_p = {clique: self._peaks[clique].repeat(len(scales), axis=-1) for clique in cliques}
        children = [[c for c, parent in enumerate(self._parents) if parent == k] for k in range(len(cliques))]
        steps: dict[int, list[tuple[Axes, Floats]]] = {clique: [] for clique in cliques}
        for generator, home, (_, margin) in zip(
            density.generators, self._homes, density.margins, strict=True
        ):
            steps[home].append((tuple(members(home & ~generator)), margin[..., None] * scales))

        def tell(a: int, b: int) -> None:
            rescale(log_p[b], tuple(members(b & ~a)), log_margin(log_p[a], tuple(members(a & ~b))))

        def redraw(k: int) -> None:
            for axes, shapes in steps[cliques[k]]:
                rescale(log_p[cliques[k]], axes, log_gamma(shapes, len(scales), rng))
            for child in children[k]:
                tell(cliques[k], cliques[child])
                redraw(child)
                tell(cliques[child], cliques[k])

        for _ in range(BURN_IN):
            redraw(0)
        while True:
            redraw(0)
            rescale(log_p[cliques[0]], tuple(members(cliques[0])), np.zeros(1))
            for clique, parent in zip(cliques[1:], self._parents[1:], strict=True):
                tell(cliques[parent], clique)
            found, margins = np.zeros((2, len(scales))), self._margins(log_p)
            for term, power in self._powers.items():
                if power:
                    gaps = (margins[term] - self._peaks[term]).reshape(-1, len(scales))
                    found[0] -= power * np.exp(self._peaks[term]).ravel() @ gaps
                    found[1] += power * np.einsum("mc,mc->c", np.exp(margins[term]).reshape(gaps.shape), gaps)
            yield float(density.table.sum()) * found.reshape(2, -1, chains)


def _quadrature(smallest: float) -> tuple[Floats, Floats]:
    """Gauss's points and weights for s from 1 to ∞: in log s while some cell is small, and then in 1 / s."""
    length, (x, w) = max(math.log(LAST_CELL / smallest), 0.0), _gauss(2)
    scales, weights = math.exp(length) / x, math.exp(length) * w / x**2
    if length:
        x, w = _gauss(math.ceil(0.9 * length))
        scales, weights = (
            np.append(np.exp(length * x), scales),
            np.append(length * w * np.exp(length * x), weights),
        )
    return scales, weights


def _gauss(points: int) -> tuple[Floats, Floats]:
    x, w = leggauss(points)
    return (x + 1) / 2, w / 2


def _controlled(remainders: Floats) -> Floats:
    """Each chain's mean of the first remainder, less its regression on their sum in the other chains."""
    first, control = remainders[:, 0], remainders.sum(axis=1)

    def others(values: Floats) -> Floats:
        means = values.mean(axis=0)
        return np.asarray((means.sum(axis=1, keepdims=True) - means) / (means.shape[1] - 1))

    covariance = others(first * control) - others(first) * others(control)
    slope = covariance / np.maximum(others(control**2) - others(control) ** 2, 1e-300)
    return np.asarray((first - slope * control).mean(axis=0))
