"""Chains over DAGs, each with its own ladder of temperatures, and the sweep that moves one of them."""

from collections.abc import Sequence

import numpy as np

from egviz.bits import mask_of
from egviz.data.table import Floats
from egviz.families.essential.sampling import kernels
from egviz.families.essential.sampling.arrays import as_rows, as_sets, new_chain, new_table
from egviz.families.essential.sampling.candidates import ParentSets
from egviz.families.essential.sampling.kernels import UNLISTED, Chain

POWERS = np.geomspace(1, 0.15, 5)
"""The posterior is raised to each of these. All but the first DAG keep to the listed sets of parents."""
# A block of k vertices costs 3^k. The small ones mix quickly, and the large ones cross between modes.
SMALL_BLOCK, MIDDLE_BLOCK, LARGE_BLOCK, SWEEPS_PER_LARGE = 4, 7, 10, 10
# A block's move leaves out the sets of parents that are this far below one that is sure to be open.
DEPTH = 8.0
# The sums over all orders take p × 2^p numbers.
MOST_LEAPING, LEAPS = 20, 30

Dag = list[int]
"""Each vertex's parents."""


class Ladders:
    """`place` must come first, and again whenever the `sets` have grown."""

    def __init__(self, sets: ParentSets, chains: int, rng: np.random.Generator) -> None:
        self.sets, p = sets, len(sets.scores)
        self.chains = [new_chain(sets.rules, len(POWERS), rng) for _ in range(chains)]
        self.work = 0.0
        """Roughly the seconds spent, counted and not measured."""
        self._reach = np.zeros((p, p // 64 + 1), np.int64)
        cold = [(0, size) for size in (SMALL_BLOCK, MIDDLE_BLOCK) for _ in range(max(p // size, 1))]
        hot = [(level, SMALL_BLOCK) for level in range(1, len(POWERS))] * max(p // (2 * SMALL_BLOCK), 1)
        self._moves = np.minimum([*cold, *hot, (0, LARGE_BLOCK)], (len(POWERS), p))
        self._cold_moves = len(cold)

    def dags(self) -> list[list[Dag]]:
        """By chain and temperature."""
        return [[as_sets(dag) for dag in chain.dags] for chain in self.chains]

    def place(self, dags: Sequence[Sequence[Dag]], adjacent: Floats) -> None:
        """Put the chains at these DAGs. Vertices that are often `adjacent` will often share a block."""
        p = len(adjacent)
        for dag in (dag for ladder in dags for dag in ladder):
            for v, parents in enumerate(dag):
                self.sets.add(v, parents)
        self.candidates, self.first, scores = self.sets.packed()
        self._numbers = [{self.candidates[i]: i for i in range(*self.first[v : v + 2])} for v in range(p)]
        self._listed = kernels.Candidates(self.first, as_rows(self.candidates, p), np.outer(POWERS, scores))
        self._table = new_table(min(LARGE_BLOCK, p), self._listed)
        self._orders: kernels.Table | None = None
        for chain, ladder in zip(self.chains, dags, strict=True):
            chain.dags[:] = [as_rows(dag, p, p) for dag in ladder]
            chain.chosen[:] = [[self._numbers[v][parents] for v, parents in enumerate(dag)] for dag in ladder]
            chain.fresh[:] = False
        self._affinity = np.where(adjacent > 0.02, np.sqrt(adjacent), 0) + 0.1 / p
        np.fill_diagonal(self._affinity, 1)

    def allow_leaps(self) -> None:
        """Add moves to whole new DAGs, if the variables are few enough."""
        if (p := len(self._affinity)) <= MOST_LEAPING:
            self._orders = new_table(p, self._listed)
            kernels.sum_within(self._orders, p, self._listed, 0, np.inf)
            kernels.sum_orders(self._orders, p)

    def sweep(self, chain: Chain, step: int, pairs: bool = True) -> float:
        """Make every kind of move, and return the share of its blocks that changed the first DAG."""
        moves, p = self._moves[:-1] if step % SWEEPS_PER_LARGE else self._moves, len(self._affinity)
        changes, weighed = kernels.redraw_blocks(
            chain, self._listed, self._table, self._affinity, moves, DEPTH
        )
        kernels.swap_parts(chain, self._listed, step % 2, self._reach)
        self.work += 1e-8 * weighed + p * (5e-6 + 5e-8 * p) + 5e-5
        if self._orders:
            kernels.leap(chain, self._listed, self._orders, LEAPS)
            self.work += 4e-7 * p * LEAPS
        pair = 0 if pairs else -1
        while pair >= 0:
            for v in (~chain.fresh).nonzero()[0].tolist():
                self._refresh(chain, v)
            pair = kernels.redraw_pairs(chain, self.sets.rules.max_parents, pair)
        return changes / (self._cold_moves + (moves is self._moves))

    def _refresh(self, chain: Chain, v: int) -> None:
        row = chain.dags[0, v]
        parents = mask_of(row[1 : row[0] + 1].tolist())
        chain.gains[v], chain.fresh[v] = self.sets.gains.toggles(v, parents).gains, True
        chain.chosen[0, v] = number = self._numbers[v].get(parents, UNLISTED)
        self.work += 4e-6 if number != UNLISTED else 3 * self.sets.row_work
