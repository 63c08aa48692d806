"""The two families of undirected Gaussian graphs, and their automatic search of many variables."""

import math
from collections.abc import Generator
from typing import Any, cast

import numpy as np

from egviz.bits import mask_of
from egviz.data.covariance import Data
from egviz.data.table import Floats
from egviz.families.gaussian.space import GaussianSpace, GibbsSampler, fit_work
from egviz.families.undirected import UndirectedFamily, UndirectedSettings
from egviz.graphs.mixed import MixedGraph
from egviz.scores.wishart import Wishart, WishartPrior
from egviz.searches.method import Findings, Steps
from egviz.searches.methods.exact import Auto
from egviz.searches.methods.local import ROUNDING
from egviz.searches.methods.moss import MossOptions, moss_run
from egviz.searches.run import Run

CLIMBS = 6
_LEAST_DOUBT = 0.05  # a toggle that the chain gives less chance than this is left for MOSS to try
_CLIMB_WORK, _MOSS_WORK = 15_000_000, 400_000  # in the units of `fit_work`


class GaussianAuto(Auto):
    def run(self, run: Run[MixedGraph], start: MixedGraph, options: Any, rng: np.random.Generator) -> Any:
        space = cast(GaussianSpace, run.space)
        return (sample_and_climb if space.large and not space.chordal else super().run)(
            run, start, options, rng
        )


def sample_and_climb(
    run: Run[MixedGraph], start: MixedGraph, options: MossOptions, rng: np.random.Generator
) -> Steps[Findings | None]:
    """Climb from the median graphs of a few short chains, then let MOSS explore around the best summit."""
    space = cast(GaussianSpace, run.space)
    run.score(start)
    climbs, work = options.restarts or CLIMBS, 0.0
    limit = math.inf if options.budgeted or options.restarts else _CLIMB_WORK
    for k in range(climbs):
        run.begin(f"Climb {k + 1} of {climbs}", k / (climbs + 1))
        sampler = GibbsSampler(space, space.random_model(rng) if k else start, 1, rng, run.load)
        chances = np.zeros(1)
        for _ in range(4):  # each round counts as much as all before it, so the start fades
            chances = (chances + sampler.chains[0].run(sampler.round_steps(0))) / 2
            run.spend()
        median = space.from_adjacency(tuple(mask_of(np.flatnonzero(row > 0.5).tolist()) for row in chances))
        work += yield from _climb(
            run, median if run.score(median) > -math.inf else start, chances, limit - work
        )
        if work > limit:
            run.ending = "work"
            advice = "A time limit lets it go on, and a penalty per edge makes it sparser and quicker."
            climbing = f"The graph is so large that the search ended while still climbing. {advice}"
            return Findings(notes=[] if k else [climbing])
    run.begin("Exploring around the best graph", climbs / (climbs + 1))
    steps = _MOSS_WORK // (fit_work(run.best_model) * len(space.free_pairs))
    yield from zip(range(max(steps, 1)), moss_run(run, run.best_model, options, rng), strict=False)
    return None


def _climb(
    run: Run[MixedGraph], model: MixedGraph, chances: Floats, limit: float
) -> Generator[None, None, int]:
    """Take each toggle that helps, trying first those that the chain most disagrees with. Gives its work."""
    space = cast(GaussianSpace, run.space)
    score, neighbours = run.score(model), space.neighbours(model)
    work, cost, improved = 0, fit_work(model), True
    while improved and work <= limit:
        improved = False
        doubt = np.array([abs(chances[a, b] - (model.nb[a] >> b & 1)) for a, b in space.free_pairs])
        for i in np.argsort(doubt, kind="stable")[::-1][: np.sum(doubt >= _LEAST_DOUBT)].tolist():
            if (proposed := run.score_neighbour(neighbours, i)) > score + ROUNDING:
                model, score, improved = neighbours.model(i), proposed, True
                neighbours, cost = space.neighbours(model), fit_work(model)
                yield
            if (work := work + cost) > limit:
                break
    return work


class Gaussian(UndirectedFamily):
    key, title = "gaussian", "Gaussian graphs"
    description = "All undirected graphs for measurements; a missing edge is a zero partial correlation."
    methods, chordal = (GaussianAuto(),), False

    class Settings(UndirectedSettings, WishartPrior):
        pass

    def objection(self, data: Data) -> str | None:
        return Wishart.objection(data)

    def bind(self, data: Data, settings: Settings) -> GaussianSpace:
        score = Wishart(data, settings.delta, settings.edge_penalty, settings.standardise)
        return GaussianSpace(score, settings, self.chordal)


class GaussianDecomposable(Gaussian):
    key, title, chordal = "gaussian-decomposable", "Decomposable Gaussian graphs", True
    description = "Chordal undirected graphs for measurements, scored exactly."


GAUSSIAN, GAUSSIAN_DECOMPOSABLE = Gaussian(), GaussianDecomposable()
