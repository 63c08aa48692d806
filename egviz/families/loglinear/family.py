"""The three families of log-linear models. Their spaces load scipy's linear algebra, so not before use."""

from typing import Any, cast

import numpy as np

from egviz.data.covariance import Data
from egviz.data.table import Table
from egviz.families.family import Binned
from egviz.families.undirected import UndirectedFamily, UndirectedSettings
from egviz.scores.bdeu import BDeu, DirichletPrior
from egviz.searches.methods.exact import Auto
from egviz.searches.methods.moss import Moss
from egviz.searches.run import Run
from egviz.searches.space import Space

# Without a budget, `auto` does about this many seconds' work on a large table of WIDE variables or more.
# A narrower one gets its share, but a third at least.
DEFAULT_WORK, WIDE = 60.0, 48


class LogLinearAuto(Auto):
    def run(self, run: Run[Any], start: Any, options: Any, rng: np.random.Generator) -> Any:
        space: Any = run.space
        if space.large and not options.budgeted:
            space.forget()  # so that the work counted is the same in every run
            limit = DEFAULT_WORK * min(max(len(space.names) / WIDE, 1 / 3), 1.0)
            run.out_of_work = lambda: space.work(run.evaluated) > limit
        return (Moss().run if space.slow_to_enumerate else super().run)(run, start, options, rng)


class Graphical(UndirectedFamily):
    key, title, description = "graphical", "Graphical log-linear models", "All undirected graphs for counts."
    methods, chordal = (LogLinearAuto(),), False

    class Settings(UndirectedSettings, DirichletPrior, Binned):
        pass

    def objection(self, data: Data) -> str | None:
        return BDeu.objection(data)

    def bind(self, data: Data, settings: Settings) -> Space[Any]:
        from egviz.families.loglinear.space import GraphicalSpace

        return GraphicalSpace(cast(Table, data), settings.ess, settings, self.chordal)


class Decomposable(Graphical):
    key, title, chordal = "decomposable", "Decomposable log-linear models", True
    description = "Chordal undirected graphs for counts, scored exactly."


class Hierarchical(Graphical):
    key, title = "hierarchical", "Hierarchical log-linear models"
    description = "Any set of interactions that holds the subsets of each."

    def bind(self, data: Data, settings: Graphical.Settings) -> Space[Any]:
        from egviz.families.loglinear.space import HierarchicalSpace

        return HierarchicalSpace(cast(Table, data), settings.ess, settings)


DECOMPOSABLE, GRAPHICAL, HIERARCHICAL = Decomposable(), Graphical(), Hierarchical()
