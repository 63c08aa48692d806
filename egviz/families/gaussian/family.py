"""The two families of undirected Gaussian graphs."""

from typing import Any, cast

import numpy as np

from egviz.data.covariance import Data
from egviz.families.gaussian.climbing import sample_and_climb
from egviz.families.gaussian.space import GaussianSpace
from egviz.families.undirected import UndirectedFamily, UndirectedSettings
from egviz.graphs.mixed import MixedGraph
from egviz.scores.wishart import Wishart, WishartPrior
from egviz.searches.methods.exact import Auto
from egviz.searches.run import Run


class GaussianAuto(Auto):
    def run(self, run: Run[MixedGraph], start: MixedGraph, options: Any, rng: np.random.Generator) -> Any:
        space = cast(GaussianSpace, run.space)
        return (sample_and_climb if space.large and not space.chordal else super().run)(
            run, start, options, rng
        )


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
