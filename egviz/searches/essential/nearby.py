"""The near-best models: the inclusion boundaries of the best models found, best first."""

from __future__ import annotations

import math
from collections.abc import Hashable
from contextlib import suppress
from typing import TYPE_CHECKING

from egviz.graphs.mixed import MixedGraph
from egviz.searches.essential.groups import CliquesTooLarge
from egviz.searches.essential.neighbours import Boundary
from egviz.searches.ledger import Ledger

if TYPE_CHECKING:
    from egviz.searches.essential.space import EssentialSpace

MOST_EXPLORED = 20


def explore_near_best(space: EssentialSpace, ledger: Ledger[MixedGraph], c: float) -> None:
    ledger.stage, ledger.fraction = "Collecting the near-best models", None
    explored: set[Hashable] = set()
    for _ in range(MOST_EXPLORED):
        kept = next((kept for kept in ledger.ranked() if kept.key not in explored), None)
        if kept is None or kept.log_score < ledger.best_score + 2 * math.log(c):
            return
        explored.add(kept.key)
        with suppress(CliquesTooLarge):  # the best model stands without its runners-up
            ledger.scan(Boundary(space, kept.model))
