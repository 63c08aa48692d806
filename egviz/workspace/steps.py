"""Each step's numbers, under its own data, family and settings. Pages and exports take them from here."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from egviz.errors import EgvizError
from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import FAMILIES, Family
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.families.search import compare
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import KINDS
from egviz.scores.comparison import Comparison
from egviz.scores.conflict import Conflict
from egviz.scores.estimate import Estimate
from egviz.searches.space import Space
from egviz.workspace import loglinear
from egviz.workspace.history import History, Step


def model_text(step: Step) -> str | None:
    """None for a drawing that is no model of its family."""
    if step.family is HIERARCHICAL:
        return str(loglinear.model_of(step))
    graph = step.essential if step.family is ESSENTIAL else step.graph
    return None if graph is None else str(graph)


def space_of(step: Step, names: tuple[str, ...] | None = None) -> Space[Any]:
    """Of the step's variables, or of `names`."""
    if step.dataset is None:
        raise EgvizError("No data.")
    if step.unknown or not step.variables:
        raise EgvizError("On other variables.")
    return step.dataset.space(step.family, step.settings, names or step.variables)


def prepared(step: Step) -> bool:
    """Do what a step's first number would wait for. Any refusal is left for that number to give."""
    with suppress(EgvizError):
        if step.family is not HIERARCHICAL and (subsets := space_of(step).subsets):
            subsets.log_marginal(1)
    return True


def estimate_of(step: Step) -> Estimate:
    if (text := model_text(step)) is None:
        raise EgvizError("Not an essential graph.")
    space = space_of(step)
    return space.estimate(space.parse(text))


def drawn_estimate(step: Step) -> Estimate:
    """Of only the variables that have a vertex. The others are independent, so their part comes off."""
    subsets, drawn = space_of(step).subsets, set(step.observed)
    assert subsets is not None
    rest = sum(subsets.log_marginal(1 << v) for v, name in enumerate(subsets.names) if name not in drawn)
    return estimate_of(step) - subsets.estimate(rest)


def last_change(history: History) -> tuple[int, int] | None:
    """The places of the last step that changed the model, and of the model that it is weighed against.

    There is none across a change of family, data or vertices. A drawing that is no model is passed over.
    """
    now, places = history.current, history.leading_to(history.at)
    taken = places.pop()
    for k in reversed(places):
        step = history.steps[k]
        if (step.family, step.origin, {*step.observed}) != (now.family, now.origin, {*now.observed}):
            return None
        if step.model == now.model and history.steps[taken].parent == k:
            taken = k
        elif step.family is not ESSENTIAL or _counts_before(step, history.steps[taken]):
            return (taken, k) if step.model != now.model else None
    return None


def _counts_before(step: Step, later: Step) -> bool:
    """A partly directed drawing on the way from one essential graph or DAG to another is passed over."""

    def unfinished(each: Step) -> bool:
        partly = each.family is ESSENTIAL and bool(each.graph.lines) and each.graph != each.essential
        return partly and not any(each.graph.roles)

    return step.essential is not None and (not unfinished(step) or unfinished(later) or later.kind in KINDS)


@dataclass(frozen=True)
class ScoredStep:
    """`reason` is why there is no `estimate`. The rest is `against` an earlier step, `within` a family."""

    step: Step
    text: str | None
    essential: MixedGraph | None
    estimate: Estimate | None = None
    reason: str = ""
    bayes_factor: Estimate | None = None
    within: Family | None = None
    comparison: Comparison | None = None
    weighed: Comparison | None = None
    against: int | None = None

    @property
    def conflict(self) -> Conflict | None:
        return self.weighed.conflict if self.weighed else None


def scored_steps(history: History) -> list[ScoredStep]:
    """The steps that lead to the one on screen."""
    entries: list[ScoredStep] = []
    for step in (history.steps[k] for k in history.leading_to(history.at)):
        entry = ScoredStep(step, model_text(step), step.essential)
        try:
            entry = replace(entry, estimate=estimate_of(step))
        except EgvizError as error:
            entry = replace(entry, reason=str(error))
        earlier = ((k, entries[k].step) for k in reversed(range(len(entries))))
        models = (k for k, each in earlier if each.family is not ESSENTIAL or _counts_before(each, step))
        entry = replace(entry, against=(against := next(models, None)))
        last = None if against is None else entries[against]
        comparable = last and last.step.origin == step.origin and last.step.model != step.model
        entries.append(_weighed(last, entry) if last and comparable and entry.text is not None else entry)
    return entries


def _weighed(last: ScoredStep, entry: ScoredStep) -> ScoredStep:
    before, after = last.step, entry.step
    if last.essential and entry.essential and set(before.observed) & set(after.observed):
        entry = replace(entry, comparison=compare(last.essential, entry.essential))
    if not (entry.estimate and last.estimate and last.text and entry.text):
        return entry
    # Scores of other variables, of bins against values, or under another prior make no Bayes factor.
    if (before.dataset, before.settings, before.variables) != (
        after.dataset,
        after.settings,
        after.variables,
    ):
        return entry
    if type(space_of(before).subsets) is not type(space_of(after).subsets):
        return entry
    if before.family is not after.family and (before.graph.arrows or after.graph.arrows):
        return replace(entry, bayes_factor=entry.estimate - last.estimate)
    space = space_of(before if after.family is ESSENTIAL else after)
    weighed = space.compare(space.parse(last.text), space.parse(entry.text))
    return replace(entry, bayes_factor=weighed.estimate, within=FAMILIES[space.family], weighed=weighed)
