"""What adding or removing one parent does to the log score. Every operator is scored from these."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from egviz.bits import members
from egviz.data.table import Floats
from egviz.searches.essential.marginals import Marginals


class Toggles(NamedTuple):
    """For one vertex and parent set: the gain from toggling each variable, and those that gain."""

    parents: int
    gains: Floats
    improving: int


class Gains:
    def __init__(self, marginals: Marginals) -> None:
        self.marginals = marginals
        self.penalty = marginals.score.edge_penalty
        self.least = 1e-6 + 1e-10 * marginals.score.rows
        """A smaller gain may be rounding error."""
        self.known: dict[tuple[int, int], Toggles] = {}

    def toggles(self, y: int, parents: int) -> Toggles:
        found = self.known.get((y, parents))
        if found is None:
            if len(self.known) >= self.marginals.capacity:
                self.known.clear()
            family, given = self.marginals.around(parents | 1 << y), self.marginals.around(parents)
            gains = family - given
            gains -= given.item(y) - family.item(y) + self.penalty
            gains[y] = -np.inf
            if self.penalty:
                gains[list(members(parents))] += 2 * self.penalty
            improving = np.packbits(gains > self.least, bitorder="little").tobytes()
            found = self.known[y, parents] = Toggles(parents, gains, int.from_bytes(improving, "little"))
        return found

    def of_statement(self, a: int, b: int, given: int) -> float:
        """The gain from joining a and b, which drops the statement a ⫫ b | given."""
        f = self.marginals.single
        return f(given | 1 << a | 1 << b) - f(given | 1 << a) - (f(given | 1 << b) - f(given)) - self.penalty

    def of_dag(self, parents: Sequence[int]) -> float:
        """The whole log score."""
        f = self.marginals.single
        return sum(f(p | 1 << v) - f(p) - self.penalty * p.bit_count() for v, p in enumerate(parents))
