"""The automatic search of Gaussian graphs on many variables."""

import math
from collections.abc import Generator
from typing import cast

import numpy as np

from egviz.bits import mask_of
from egviz.data.table import Floats, Ints
from egviz.errors import EgvizError
from egviz.families.gaussian.space import GaussianSpace, GibbsSampler, fit_work
from egviz.families.gaussian.toggles import quadratic_gains
from egviz.graphs.mixed import MixedGraph
from egviz.searches.method import Findings, Steps
from egviz.searches.methods.local import ROUNDING
from egviz.searches.methods.moss import MossOptions, moss_run
from egviz.searches.run import Run

CLIMBS = 6
_LEAST_DOUBT = 0.05  # a toggle that the chain gives less chance than this is left to the end
# In the units of `fit_work`. A climb is cut short at the first, and no other begins after the second.
_CLIMB_WORK, _RESTART_WORK, _MOSS_WORK = 150_000_000, 15_000_000, 400_000
# Where a fit costs more than this, a toggle is tried only if its quadratic gain is above minus the margin.
_DEAR_FIT, _MARGIN, _RUNNERS_UP = 1_200, 0.5, 10
_DEAR_SWEEPS = 10  # in a round, since a better median graph saves dear fits


def sample_and_climb(
    run: Run[MixedGraph], start: MixedGraph, options: MossOptions, rng: np.random.Generator
) -> Steps[Findings | None]:
    """Climb from the median graphs of a few short chains, then explore all around the best summit."""
    space = cast(GaussianSpace, run.space)
    run.score(start)
    climbs, work = options.restarts or CLIMBS, 0.0
    limit = math.inf if options.budgeted or options.restarts else _CLIMB_WORK
    for k in range(climbs):
        run.begin(f"Climb {k + 1} of {climbs}", k / (climbs + 1))
        chances = _chances(run, space.random_model(rng) if k else start, rng)
        median = space.from_adjacency(tuple(mask_of(np.flatnonzero(row > 0.5).tolist()) for row in chances))
        work += yield from _climb(
            run, median if run.score(median) > -math.inf else start, chances, limit - work
        )
        if work > limit or (work > _RESTART_WORK and limit < math.inf):
            break
    if work <= limit:
        run.begin("Exploring around the best graph", climbs / (climbs + 1))
        if (cost := fit_work(run.best_model)) <= _DEAR_FIT:
            steps = max(_MOSS_WORK // (cost * len(space.free_pairs)), 1)
            yield from zip(range(steps), moss_run(run, run.best_model, options, rng), strict=False)
            return None
        work += yield from _climb(run, run.best_model, None, limit - work)
    if work <= limit:
        return None
    run.ending = "work"
    advice = "A time limit lets it go on, and a penalty per edge makes it sparser and quicker."
    return Findings(notes=[f"The graph is so large that the search ended while still climbing. {advice}"])


def _chances(run: Run[MixedGraph], start: MixedGraph, rng: np.random.Generator) -> Floats:
    """Each edge's probability in a short chain."""
    space = cast(GaussianSpace, run.space)
    sampler, chances = GibbsSampler(space, start, 1, rng, run.load, accurate=False), np.zeros(1)
    chain, sweeps = sampler.chains[0], sampler.round_steps(0)
    for _ in range(4):  # each round counts as much as all before it, so the start fades
        chances = (chances + chain.run(sweeps)) / 2
        run.spend()
        if fit_work(space.from_adjacency(chain.nb)) > _DEAR_FIT:
            sweeps = max(sweeps, _DEAR_SWEEPS)
    return chances


def _climb(
    run: Run[MixedGraph], model: MixedGraph, chances: Floats | None, limit: float
) -> Generator[None, None, int]:
    """Take each toggle that helps, of those that a chain's `chances` leave in doubt. Gives its work."""
    space = cast(GaussianSpace, run.space)
    score, neighbours = run.score(model), space.neighbours(model)
    work, cost, improved, tried = 0, fit_work(model), True, set[int]()
    while improved and work <= limit:
        improved, toggles = False, np.arange(len(space.free_pairs))
        if chances is not None:
            doubt = np.array([abs(chances[a, b] - (model.nb[a] >> b & 1)) for a, b in space.free_pairs])
            toggles = np.argsort(doubt, kind="stable")[::-1][: np.sum(doubt >= _LEAST_DOUBT)]
        if cost > _DEAR_FIT:
            work, toggles = work + cost * (5 + len(toggles) // 300), _promising(space, model, toggles, tried)
            tried.update(toggles.tolist())
        for i in toggles.tolist():
            if (proposed := run.score_neighbour(neighbours, i)) > score + ROUNDING:
                model, score, improved = neighbours.model(i), proposed, True
                neighbours, cost = space.neighbours(model), fit_work(model)
                yield
            if (work := work + cost) > limit:
                break
    return work


def _promising(space: GaussianSpace, model: MixedGraph, toggles: Ints, tried: set[int]) -> Ints:
    """Those of some toggles that may help, best first, from one fit. Enough are left to be the finalists."""
    pairs = np.array(space.free_pairs)[toggles]
    try:
        gains = quadratic_gains(space.score, model, pairs, space.quick.mode(model.nb))
    except EgvizError:  # the graph as a whole is too large to fit
        return toggles
    gains -= space.edge_penalty * np.array([1 - 2 * (model.nb[a] >> b & 1) for a, b in pairs.tolist()])
    order = np.argsort(-gains, kind="stable")[: max(int(np.sum(gains > -_MARGIN)), _RUNNERS_UP)]
    # A near miss need not be tried on every pass.
    return toggles[
        [k for rank, k in enumerate(order) if rank < _RUNNERS_UP or gains[k] > 0 or toggles[k] not in tried]
    ]
