"""How the app shows each family. No other part of the app knows a family by its key."""

from collections.abc import Callable
from typing import Any, NamedTuple

from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import Family
from egviz.families.gaussian.family import GAUSSIAN
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.graphs.components import moral_graph
from egviz.graphs.mixed import Positions
from egviz.workspace import loglinear
from egviz.workspace.history import drawable
from egviz.workspace.state import Workspace

PREDICTORS = "regression"
"""The path of the page that finds predictors."""
# A share link of format 1 tells its family by its path.
LINKED_PATHS = {"loglinear": HIERARCHICAL, "gaussian": GAUSSIAN}
Opening = Callable[[Workspace, Any, str, Positions | None], Workspace]


class View(NamedTuple):
    """The defaults suit a family that a plug-in adds."""

    drawn_in: Family | None = None
    """The family in which the workbench edits its models."""
    bench: str = ""
    """The module of the workbench that does so."""
    opened: Opening | None = None
    """Takes a model to the workbench, under a label and in any layout."""
    page: str = ""
    """The path of a page of its own that shows its models instead."""
    drawn: Callable[[Workspace], object] = lambda now: now.graph
    """The model that the canvas stands for."""
    estimates: str = ""
    """The module whose `show_results` shows what a search says of the parameters."""
    directed: bool = True
    part: str = "edge"
    on_every_variable: bool = True
    """Whether a model's graph has all the variables, and so gives each its Markov blanket."""
    told_by_graph: bool = False
    job: str = "search"
    """Under a name of its own, its search runs beside another family's."""


def _as_graph(family: Family) -> Opening:
    return lambda now, graph, label, at: now.open(
        drawable(graph).with_roles(now.graph.roles._replace(unobserved=())), label, at, family=family
    )


def _undirected(now: Workspace) -> object:
    return moral_graph(now.graph)


def _terms(now: Workspace) -> object:
    return loglinear.model_of(now.step) if now.step.generators else _undirected(now)


_UNDIRECTED = View(drawn=_undirected, directed=False, told_by_graph=True)
_COUNTS = _UNDIRECTED._replace(
    drawn_in=HIERARCHICAL,
    bench="loglinear",
    opened=lambda now, model, label, at: loglinear.opened(now, model, label, positions=at),
    estimates="loglinear.estimates",
)
_MEASUREMENTS = _UNDIRECTED._replace(
    drawn_in=GAUSSIAN, bench="gaussian", opened=_as_graph(GAUSSIAN), estimates="gaussian.estimates"
)

VIEWS = {
    "essential": View(ESSENTIAL, "essential", _as_graph(ESSENTIAL), told_by_graph=True),
    "decomposable": _COUNTS,
    "graphical": _COUNTS,
    "hierarchical": _COUNTS._replace(drawn=_terms, told_by_graph=False),
    "gaussian": _MEASUREMENTS,
    "gaussian-decomposable": _MEASUREMENTS,
    "regression": View(
        page=PREDICTORS,
        estimates="regression.results",
        directed=False,
        part="predictor",
        on_every_variable=False,
        job="predictors",
    ),
}


def view_of(family: str) -> View:
    return VIEWS.get(family, View())


def usual_family(wide: bool) -> str:
    return "regression" if wide else "essential"
