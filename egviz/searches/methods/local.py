"""Greedy search, and shotgun stochastic search (Jones and others, 2005). Both score every neighbour."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, Generic

import numpy as np

from egviz.checked import option
from egviz.data.table import Floats
from egviz.searches.method import Method, SearchOptions
from egviz.searches.parts import restarted
from egviz.searches.posterior import draw, normalised
from egviz.searches.run import Run
from egviz.searches.space import M, Neighbourhood

SSS_ITERATIONS = 500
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


class RestartOptions(SearchOptions):
    restarts: int | None = option(
        None, "Runs", "After the first, runs start at random. By default 1, or 5 of MOSS.", ge=1, le=100_000
    )


class StepOptions(SearchOptions):
    iterations: int | None = option(None, "Steps", "A fixed length for each run or chain.", ge=1)


class Greedy(Method):
    key, title, Options = "greedy", "Greedy", RestartOptions
    description = "Moves to the best neighbour until none is better."

    def run(self, run: Run[Any], start: Any, options: RestartOptions, rng: np.random.Generator) -> Any:
        return restarted(greedy_run, options.restarts or 1, run, start, options, rng)


class Sss(Method):
    key, title = "sss", "SSS"
    description = (
        "Shotgun stochastic search: scores all the neighbours and moves to one, favouring the better."
    )

    class Options(RestartOptions, StepOptions):
        temperature: float = option(1.0, "Temperature", "Above 1, SSS strays downhill more often.", gt=0)

    def run(self, run: Run[Any], start: Any, options: Options, rng: np.random.Generator) -> Any:
        return restarted(sss_run, options.restarts or 1, run, start, options, rng)


def greedy_run(
    run: Run[M], start: M, options: SearchOptions, rng: np.random.Generator
) -> Iterator[ScanStep[M]]:
    model, score = start, run.score(start)
    while True:
        neighbours = run.space.neighbours(model)
        scores = run.scan(neighbours)
        chances = np.zeros(len(scores))
        if not scores.max(initial=-np.inf) > score + ROUNDING:
            yield ScanStep(model, score, neighbours, scores, chances, None)
            return
        best = int(scores.argmax())
        chances[best] = 1.0
        yield ScanStep(model, score, neighbours, scores, chances, best)
        model, score = neighbours.model(best), float(scores[best])


def sss_run(run: Run[M], start: M, options: Sss.Options, rng: np.random.Generator) -> Iterator[ScanStep[M]]:
    model, score = start, run.score(start)
    # SSS has no end of its own, so a single run takes the whole of a budget.
    endless = options.budgeted and options.iterations is None and (options.restarts or 1) == 1
    for _ in count() if endless else range(options.iterations or SSS_ITERATIONS):
        neighbours = run.space.neighbours(model)
        scores = run.scan(neighbours)
        if not np.isfinite(scores).any():
            return
        chances = normalised(scores / options.temperature)
        chosen = draw(chances.cumsum(), rng)
        yield ScanStep(model, score, neighbours, scores, chances, chosen)
        model, score = neighbours.model(chosen), float(scores[chosen])
