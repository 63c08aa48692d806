"""The steps taken so far with their numbers, for the report, the script and the formulas."""

from dataclasses import dataclass, replace

from egviz.errors import EgvizError
from egviz.families.drawings import Drawn, common_family, drawn_model
from egviz.families.family import Family
from egviz.families.search import compare
from egviz.scores.comparison import Comparison
from egviz.scores.conflict import Conflict
from egviz.scores.estimate import Estimate
from egviz.workspace.edits import DRAWN
from egviz.workspace.state import Step, Workspace


@dataclass(frozen=True)
class ScoredStep:
    """`reason` is why there is no `estimate`. The rest is against the last model, `within` a family."""

    step: Step
    model: Drawn | None
    estimate: Estimate | None = None
    reason: str = ""
    bayes_factor: Estimate | None = None
    within: Family | None = None
    comparison: Comparison | None = None
    weighed: Comparison | None = None

    @property
    def conflict(self) -> Conflict | None:
        return self.weighed.conflict if self.weighed else None


def model_of(workspace: Workspace, step: Step) -> Drawn | None:
    measurements = workspace.dataset is not None and workspace.dataset.score(workspace.settings).measurements
    return drawn_model(step.graph, step.generators, step.kind != DRAWN, measurements)


def scored_steps(workspace: Workspace) -> list[ScoredStep]:
    """Every step up to the one on screen, scored on the present data."""
    entries: list[ScoredStep] = []
    for step in workspace.history.steps[: workspace.history.at + 1]:
        entry = ScoredStep(step, model_of(workspace, step))
        try:
            entry = replace(entry, estimate=_estimate(workspace, entry))
        except EgvizError as error:
            entry = replace(entry, reason=str(error))
        # Drawing by hand passes through graphs that are no model.
        last = next((earlier for earlier in reversed(entries) if earlier.model), None)
        entries.append(_weighed(workspace, last, entry) if last else entry)
    return entries


def _estimate(workspace: Workspace, entry: ScoredStep) -> Estimate:
    if entry.model is None:
        raise EgvizError("Not an essential graph.")
    if workspace.dataset is None:
        raise EgvizError("No data.")
    if workspace.unknown(entry.step.graph):
        raise EgvizError("On other variables.")
    space = workspace.dataset.space(entry.model.family, workspace.settings)
    return space.estimate(space.parse(entry.model.text))


def _weighed(workspace: Workspace, last: ScoredStep, entry: ScoredStep) -> ScoredStep:
    before, after, dataset = last.model, entry.model, workspace.dataset
    if not (before and after):
        return entry
    if before.essential and after.essential and set(entry.step.graph.nodes) & set(last.step.graph.nodes):
        entry = replace(entry, comparison=compare(before.essential, after.essential))
    if not (dataset and entry.estimate and last.estimate):
        return entry
    # A log-linear model of measurements is of their bins, which is other data.
    if len({type(dataset.space(model.family, workspace.settings).subsets) for model in (before, after)}) > 1:
        return entry
    if (family := common_family(before, after)) is None:
        return replace(entry, bayes_factor=entry.estimate - last.estimate)
    space = dataset.space(family, workspace.settings)
    weighed = space.compare(space.parse(before.text), space.parse(after.text))
    return replace(entry, bayes_factor=weighed.estimate, within=family, weighed=weighed)
