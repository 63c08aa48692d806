"""An additive fingerprint of an equivalence class.

Each variable gets a fixed pseudo-random number modulo a 128-bit prime, and a subset gets the product of its
members' numbers. A class gets the sum over its exponent map. Two classes on n variables are then different
polynomials of degree at most n, which agree with a chance of about n in 2^128.
"""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

from egviz.moves.move import Statement
from egviz.searches.essential.listed import listed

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
