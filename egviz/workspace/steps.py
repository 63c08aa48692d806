"""The steps taken so far with their numbers, for the report, the script and the formulas."""

from dataclasses import dataclass
from typing import NamedTuple

from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.families.loglinear.model import LogLinearModel
from egviz.graphs.conditions import is_essential
from egviz.graphs.essential import completion
from egviz.graphs.mixed import MixedGraph
from egviz.scores.comparison import Comparison, compare
from egviz.searches.families import make_space
from egviz.searches.settings import ModelSettings
from egviz.searches.space import Estimate
from egviz.workspace.dataset import Dataset
from egviz.workspace.edits import DRAWN
from egviz.workspace.history import Step
from egviz.workspace.state import Workspace


class Model(NamedTuple):
    """What a step's graph stands for. `essential` is its class, where it has one."""

    family: str
    text: str
    essential: MixedGraph | None = None


@dataclass(frozen=True)
class ScoredStep:
    """`log_bayes_factor` and `comparison` are against the last model. `reason` is why there is no score."""

    step: Step
    model: Model | None
    estimate: Estimate | None
    log_bayes_factor: float | None
    exact_step: bool
    comparison: Comparison | None
    reason: str


def model_of(step: Step, measurements: bool) -> Model | None:
    graph = step.graph
    if step.generators is not None:
        return Model("hierarchical", str(LogLinearModel.build(graph.nodes, step.generators)))
    # A DAG has the score of its class.
    if essential := graph if is_essential(graph) else None if graph.lines else completion(graph):
        return Model("essential", str(essential), essential)
    if graph.arrows or step.kind == DRAWN:
        return None
    return Model("gaussian" if measurements else "graphical", str(graph))


def measured(workspace: Workspace) -> bool:
    """Whether graphs are scored on measurements and not on counts."""
    data = workspace.dataset.data if workspace.dataset else None
    return data is not None and (not isinstance(data, Table) or data.continuous)


def step_settings(workspace: Workspace) -> ModelSettings:
    """The settings that bear on one model's score, without the constraints that bind only a search."""
    settings = workspace.settings
    return ModelSettings(
        **{name: getattr(settings, name) for name in ("ess", "delta", "marginal", "standardise")}
    )


def scored_steps(workspace: Workspace) -> list[ScoredStep]:
    """Every step up to the one on screen, scored on the present data."""
    history, measurements = workspace.history, measured(workspace)
    entries: list[ScoredStep] = []
    for step in history.steps[: history.at + 1]:
        model = model_of(step, measurements)
        try:
            estimate, reason = _estimate(workspace, step, model), ""
        except EgvizError as error:
            estimate, reason = None, str(error)
        log_bayes_factor, exact, comparison = None, False, None
        # Drawing by hand passes through graphs that are no model.
        last = next((entry for entry in reversed(entries) if entry.model), None)
        if model and last and last.model:
            # A log-linear model of measurements is of their bins, which is other data.
            same_data = not measurements or (model.family == "hierarchical") == (
                last.model.family == "hierarchical"
            )
            if estimate and last.estimate and same_data:
                log_bayes_factor = estimate.value - last.estimate.value
                exact = estimate.standard_error == last.estimate.standard_error == 0
            if (
                model.essential
                and last.model.essential
                and set(step.graph.nodes) & set(last.step.graph.nodes)
            ):
                comparison = compare(last.model.essential, model.essential)
        entries.append(ScoredStep(step, model, estimate, log_bayes_factor, exact, comparison, reason))
    return entries


def _estimate(workspace: Workspace, step: Step, model: Model | None) -> Estimate:
    if model is None:
        raise EgvizError("Not an essential graph.")
    if workspace.dataset is None:
        raise EgvizError("No data.")
    if workspace.unknown(step.graph):
        raise EgvizError("On other variables.")
    if model.essential:
        return Estimate(workspace.dataset.score(workspace.settings)(model.essential))
    space = make_space(model.family, workspace.dataset.data, step_settings(workspace))
    return space.estimate(space.parse(model.text))


def data_lines(dataset: Dataset) -> list[str]:
    """What was read, in sentences."""
    data = dataset.data
    if not isinstance(data, Table):
        return str(data).splitlines()
    return (
        data.reading.sentences()
        if data.reading
        else [f"{data.rows:,} rows of {len(data.names):,} variables."]
    )
