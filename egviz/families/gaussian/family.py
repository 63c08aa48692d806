"""The two families of undirected Gaussian graphs."""

from egviz.data.covariance import Data
from egviz.families.gaussian.methods import GaussianAuto
from egviz.families.gaussian.space import GaussianSpace
from egviz.families.undirected import UndirectedFamily, UndirectedSettings
from egviz.scores.wishart import Wishart, WishartPrior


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
