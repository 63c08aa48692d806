"""The score of every vertex with every set of parents, which both exact methods start from."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from egviz.data.table import Floats
from egviz.graphs.compliance import Rules

if TYPE_CHECKING:
    from egviz.searches.essential.space import EssentialSpace


class Families:
    """Arrays indexed by a bit set of parents."""

    def __init__(self, space: EssentialSpace, largest: int, tick: Callable[[int, float], object]) -> None:
        """Score the families of up to `largest` parents. `tick` hears of new subsets and the share done."""
        self.count = len(space.names)
        self.sets = np.arange(1 << self.count)
        self.sizes = np.bitwise_count(self.sets)
        self._penalties = space.score.edge_penalty * self.sizes.astype(np.float64)
        self._marginals, done = np.zeros(len(self.sets)), 0
        for stop in space.gains.marginals.fill(self._marginals, largest + 1):
            tick(int(np.sum(self.sizes[done:stop] <= largest + 1)), stop / len(self.sets))
            done = stop

    def log_scores(self, v: int, parents: NDArray[np.int64]) -> Floats:
        scores: Floats = (
            self._marginals[parents | 1 << v] - self._marginals[parents] - self._penalties[parents]
        )
        return scores

    def comply(self, v: int, parents: NDArray[np.int64], rules: Rules | None) -> NDArray[np.bool_]:
        fine: NDArray[np.bool_] = parents >> v & 1 == 0
        if rules:
            fine &= (parents & ~rules.may[v] == 0) & (~parents & rules.required[v] == 0)
            fine &= self.sizes[parents] <= min(rules.max_parents, self.count)
        return fine
