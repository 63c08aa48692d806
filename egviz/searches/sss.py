"""Shotgun stochastic search (Jones and others, 2005): score every neighbour, then draw one to move to."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from egviz.searches.greedy import ScanStep
from egviz.searches.ledger import Ledger
from egviz.searches.options import SearchOptions
from egviz.searches.parts import restarted
from egviz.searches.space import M
from egviz.searches.weights import draw, normalised

DEFAULT_ITERATIONS = 500


def sss_run(
    ledger: Ledger[M], start: M, options: SearchOptions, rng: np.random.Generator
) -> Iterator[ScanStep[M]]:
    model, score = start, ledger.score(start)
    # SSS has no end of its own, so a single run takes the whole of a budget.
    endless = options.budgeted and options.iterations is None and (options.restarts or 1) == 1
    for _ in count() if endless else range(options.iterations or DEFAULT_ITERATIONS):
        neighbours = ledger.space.neighbours(model)
        scores = ledger.scan(neighbours)
        if not np.isfinite(scores).any():
            return
        chances = normalised(scores / options.temperature)
        chosen = draw(chances.cumsum(), rng)
        yield ScanStep(model, score, neighbours, scores, chances, chosen)
        model, score = neighbours.model(chosen), float(scores[chosen])


def sss(ledger: Ledger[M], start: M, options: SearchOptions, rng: np.random.Generator) -> Iterator[object]:
    return restarted(sss_run, options.restarts or 1, ledger, start, options, rng)
