"""The useful families that a search over orders has scored, and the best DAG that can be made of them."""

import math
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from egviz.bits import mask_of, transpose
from egviz.families.essential.space import EssentialSpace

KERNELS = "egviz.families.essential.pool_kernels"
MOST_FAMILIES = 1032
"""With a power of two, the heads of all the lists would compete for one place in the processor's cache."""
HEAT = 0.04
"""An outcome that is worse by this share of the average family's gain may well be kept."""
SCREENING_SECONDS, SCREENING_SUBSETS, MOST_SCREENED = 0.05, 600, 6
"""Screening may take this long or, so that more rows do not shorten its reach, as long as so many subsets."""


@cache
def kernels() -> ModuleType:
    return import_module(KERNELS)


class Pool:
    """It reads the rows of the search's `state`, and counts its work and models there."""

    def __init__(self, space: EssentialSpace, state: Any) -> None:
        alone, count = space.gains.marginals.around(0), len(space.names)
        self._state, self._gains, self._empty_score = state, space.gains, math.fsum(alone)
        self._required = space.rules.required if space.rules else [0] * count
        self._lists = np.zeros((count, MOST_FAMILIES), np.int64), np.empty((count, MOST_FAMILIES))
        # Every order needs some family for each variable. One that lacks a required parent is made hopeless.
        self._lists[1][:, 0] = alone - state.required.any(axis=1) * (1e3 + abs(self._empty_score))
        self._alone, self._screened = alone, 0

    def screen(self, parents: list[int]) -> None:
        """Try all small sets of parents for the variables that this DAG leaves alone, while that is quick.

        Parents may tell much together and nothing in smaller groups, as in a parity. No step leads there.
        """
        now, count = self._state.now, len(parents)
        joined = map(int.__or__, parents, transpose(parents))
        lonely = mask_of(v for v, adjacent in enumerate(joined) if not adjacent) & ~self._screened
        self._screened |= lonely
        seconds = max(SCREENING_SECONDS, SCREENING_SUBSETS * self._gains.marginals.subset_cost)
        limit, each = int(now["work"] + 1e9 * seconds), 0.0
        for size in range(1, min(MOST_SCREENED, now["max_parents"], count - 1) + 1):
            began = int(now["work"])
            if not lonely or began + 2 * each * math.comb(count, size) > limit:
                return
            kernels().screen(self._state, *self._lists, self._alone, lonely, size, limit)
            each = (now["work"] - began) / math.comb(count, size)

    def better(self, log_score: float, models: int, work: int) -> list[int] | None:
        """The parents of a DAG that beats `log_score`, if one is found by these `models` and this `work`."""
        found = np.zeros(len(self._required), np.int64)
        heat = HEAT * max(log_score - self._empty_score, 0.0) / len(found)
        kernels().gather(self._state, *self._lists)
        best = kernels().recombine(self._state, *self._lists, heat, models, work, found)
        parents: list[int] = found.tolist()
        if best < log_score or any(
            needed & ~own for needed, own in zip(self._required, parents, strict=True)
        ):
            return None
        return parents if self._gains.of_dag(parents) > log_score + self._gains.least else None
