"""How the app shows each family. No other part of the app knows a family by its key."""

from collections.abc import Callable
from typing import Any, NamedTuple

from egviz.graphs.components import moral_graph
from egviz.workspace.edits import drawable
from egviz.workspace.loglinear import current_model, step_to
from egviz.workspace.state import Step, Workspace


class Page(NamedTuple):
    """An entry of the navigation. Its `module` has a `page()`, and is imported on the first visit."""

    path: str
    group: str
    title: str
    icon: str
    module: str


class View(NamedTuple):
    """The defaults suit a family that a plug-in adds."""

    page: Page | None = None
    """Where its models are edited."""
    step: Callable[[Workspace, Any, str], Step] | None = None
    """A model as a step with a label, if that page has a canvas."""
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
    """Under a name of its own, a look at its page does not cancel another family's search."""


def _graph_step(now: Workspace, graph: Any, label: str) -> Step:
    return Step(drawable(graph), label)


def _undirected(now: Workspace) -> object:
    return moral_graph(now.graph)


WORKBENCH = Page("workbench", "", "Workbench", "schema", "workbench.page")
LOG_LINEAR_PAGE = Page("loglinear", "More models", "Log-linear", "grid_on", "loglinear.page")
GAUSSIAN_PAGE = Page("gaussian", "More models", "Gaussian", "scatter_plot", "gaussian.page")
REGRESSION_PAGE = Page("regression", "More models", "Regression", "target", "regression.page")
_COUNTS = View(
    LOG_LINEAR_PAGE, step_to, _undirected, "loglinear.estimates", directed=False, told_by_graph=True
)
_MEASUREMENTS = _COUNTS._replace(page=GAUSSIAN_PAGE, step=_graph_step, estimates="gaussian.estimates")

VIEWS = {
    "essential": View(WORKBENCH, _graph_step, told_by_graph=True),
    "decomposable": _COUNTS,
    "graphical": _COUNTS,
    "hierarchical": _COUNTS._replace(drawn=current_model, told_by_graph=False),
    "gaussian": _MEASUREMENTS,
    "gaussian-decomposable": _MEASUREMENTS,
    "regression": View(
        REGRESSION_PAGE,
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
