"""What one parent more or fewer does to a class's log score, and to the fingerprint that identifies it.

Each variable gets a fixed pseudo-random number modulo a 128-bit prime, and a subset gets the product of its
members' numbers. A class gets the sum over its exponent map. Two classes on n variables are then different
polynomials of degree at most n, which agree with a chance of about n in 2^128.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from egviz.bits import listed, members
from egviz.cache import BoundedCache
from egviz.data.table import Floats
from egviz.graphs.moves.move import Statement
from egviz.scores.products import ProductMarginals, WideProducts
from egviz.scores.subset import SubsetScore


class ParentGains(NamedTuple):
    """For one vertex and parent set: the gain from toggling each variable, and those that gain."""

    parents: int
    gains: Floats
    improving: int


class Gains:
    def __init__(self, score: SubsetScore) -> None:
        self.marginals, self.penalty = score.net_marginals(), score.edge_penalty
        usual, collinear = 1e-6 + 1e-10 * score.rows, _collinear_rounding(score)
        self.least = usual + collinear
        """A smaller gain may be rounding error."""
        self._around = self._one_by_one if collinear > usual else self.marginals.around
        self.known = BoundedCache[tuple[int, int], ParentGains](self.marginals.capacity)
        self._names, self._ranks = score.names, list[int]()

    def ranks(self, tick: Callable[[], object]) -> list[int]:
        """An order of the variables, for breaking ties, that comes from the data and not from its columns."""
        if not self._ranks:
            keys = []
            for v, name in enumerate(self._names):
                pairs = self.marginals.around(1 << v)
                keys.append((self.marginals.around(0).item(v), math.fsum(pairs.tolist()), name))
                tick()
            place = {key: k for k, key in enumerate(sorted(keys))}
            self._ranks = [place[key] for key in keys]
        return self._ranks

    def toggles(self, y: int, parents: int) -> ParentGains:
        found = self.known.get((y, parents))
        if found is None:
            family, given = self._around(parents | 1 << y), self._around(parents)
            gains = family - given
            gains -= given.item(y) - family.item(y) + self.penalty
            gains[y] = -np.inf
            if self.penalty:
                gains[list(members(parents))] += 2 * self.penalty
            improving = np.packbits(gains > self.least, bitorder="little").tobytes()
            found = self.known[y, parents] = ParentGains(parents, gains, int.from_bytes(improving, "little"))
        return found

    def _one_by_one(self, subset: int) -> Floats:
        """`around`, but a set has one value however it is reached, so no circle of steps can seem to gain."""
        return np.array([self.marginals.single(subset ^ 1 << x) for x in range(len(self._names))])

    def of_statement(self, a: int, b: int, given: int) -> float:
        """The gain from joining a and b, which drops the statement a ⫫ b | given."""
        f = self.marginals.single
        return f(given | 1 << a | 1 << b) - f(given | 1 << a) - (f(given | 1 << b) - f(given)) - self.penalty

    def of_dag(self, parents: Sequence[int]) -> float:
        """The whole log score."""
        f = self.marginals.single
        return sum(f(p | 1 << v) - f(p) - self.penalty * p.bit_count() for v, p in enumerate(parents))


def _collinear_rounding(score: SubsetScore) -> float:
    """Roughly the error of a normal marginal. If columns are collinear, it grows as the rows squared."""
    if score.rows < 100_000 or not isinstance(marginals := score.marginals(), ProductMarginals):
        return 0.0
    products, worst = marginals.products, float(score.rows)
    if not isinstance(products, WideProducts):
        pivots = np.linalg.cholesky(products.scale).diagonal() ** 2
        worst = float((products.scale.diagonal() / pivots).max(initial=1.0))
    return 4 * min(len(products.scale), 16) * math.ulp(1.0) * score.rows * worst


PRIME = 2**128 - 159


class Fingerprints:
    def __init__(self, count: int) -> None:
        self._numbers = [int.from_bytes(blake2b(b"%d" % v, digest_size=16).digest()) for v in range(count)]

    def of_dag(self, parents: Sequence[int]) -> int:
        return sum(self.with_family(0, v, given) for v, given in enumerate(parents)) % PRIME

    def with_family(self, key: int, v: int, parents: int) -> int:
        """A vertex and its parents contribute f(pa ∪ v) / f(pa)."""
        return (key + self._subset(parents) * (self._numbers[v] - 1)) % PRIME

    def after(self, key: int, statements: Iterable[Statement], removes: bool) -> int:
        """The fingerprint after asserting the statements, if the move `removes` edges, or dropping them."""
        for a, b, given in statements:
            change = self._subset(given) * (self._numbers[a] - 1) * (self._numbers[b] - 1)
            key += -change if removes else change
        return key % PRIME

    def after_toggle(self, key: int, x: int, y: int, parents: int) -> int:
        """The fingerprint after x joins or leaves the parents of y."""
        change = self._subset(parents & ~(1 << x)) * (self._numbers[x] - 1) * (self._numbers[y] - 1)
        return (key - change if parents >> x & 1 else key + change) % PRIME

    def _subset(self, subset: int) -> int:
        product = 1
        for v in listed(subset):
            product = product * self._numbers[v] % PRIME
        return product
