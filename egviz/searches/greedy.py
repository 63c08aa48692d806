"""Greedy search: move to the best neighbour until none is better."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic

import numpy as np

from egviz.data.table import Floats
from egviz.searches.ledger import Ledger
from egviz.searches.options import SearchOptions
from egviz.searches.parts import restarted
from egviz.searches.space import M, Neighbourhood

# Equal scores reached by different moves differ by rounding.
ROUNDING = 1e-9


@dataclass(frozen=True)
class ScanStep(Generic[M]):
    """One step of greedy search or SSS: all the neighbours of `model` are scored, and one is chosen."""

    model: M
    log_score: float
    neighbours: Neighbourhood[M]
    scores: Floats
    chances: Floats
    """Each neighbour's chance of being chosen."""
    chosen: int | None
    """None where the search can go no further."""


def greedy_run(
    ledger: Ledger[M], start: M, options: SearchOptions, rng: np.random.Generator
) -> Iterator[ScanStep[M]]:
    model, score = start, ledger.score(start)
    while True:
        neighbours = ledger.space.neighbours(model)
        scores = ledger.scan(neighbours)
        chances = np.zeros(len(scores))
        if not scores.max(initial=-np.inf) > score + ROUNDING:
            yield ScanStep(model, score, neighbours, scores, chances, None)
            return
        best = int(scores.argmax())
        chances[best] = 1.0
        yield ScanStep(model, score, neighbours, scores, chances, best)
        model, score = neighbours.model(best), float(scores[best])


def greedy(ledger: Ledger[M], start: M, options: SearchOptions, rng: np.random.Generator) -> Iterator[object]:
    return restarted(greedy_run, options.restarts or 1, ledger, start, options, rng)
