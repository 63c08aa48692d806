"""The workspace as a log-linear model: reading it, changing it, and weighing the changes on offer."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.families.loglinear.model import LogLinearModel, mentioned, parse_model
from egviz.families.loglinear.score import LogLinearScore
from egviz.families.loglinear.terms import in_reading_order
from egviz.graphs.components import moral_graph
from egviz.scores.comparison import MAX_RANKED_VERTICES
from egviz.scores.estimate import Estimate
from egviz.workspace.edits import Edit, apply_edit, drawable, previous_undirected, shown_step, taken_from
from egviz.workspace.state import Step, Workspace

RANKING_SECONDS = 1.0


def variables(now: Workspace) -> tuple[str, ...]:
    """The data's variables, or only those drawn if the data is very wide or does not match."""
    if now.dataset is None or now.unknown() or len(now.dataset.data.names) > MAX_RANKED_VERTICES:
        return now.graph.nodes
    return now.dataset.data.names


def model_of(step: Step, names: Sequence[str]) -> LogLinearModel:
    if step.generators is None:
        return LogLinearModel.from_graph(moral_graph(step.graph).over(names))
    return LogLinearModel.build(names, step.generators)


def current_model(now: Workspace) -> LogLinearModel:
    return model_of(now.history.current, variables(now))


def previous_model(now: Workspace) -> LogLinearModel | None:
    """The model one step back, if that was another undirected model of the same variables."""
    if previous_undirected(now) is None:
        return None
    before = model_of(now.history.past[0], variables(now))
    return None if before == current_model(now) else before


def step_to(now: Workspace, model: LogLinearModel, label: str) -> Step:
    plain = model.is_graphical and not _binned(now)
    generators = None if plain else tuple(map(model.variables, model.generators))
    return Step(drawable(model.graph), label, generators=generators)


def _binned(now: Workspace) -> bool:
    """Whether the data are measurements, on which a bare graph would stand for a Gaussian model."""
    return now.dataset is not None and isinstance(now.dataset.data, Table) and now.dataset.data.continuous


def _taken(now: Workspace, after: Workspace) -> Workspace:
    shown = now.history.current
    if shown.generators is None and _binned(now):
        shown = step_to(now, model_of(shown, now.graph.nodes), "Cut the measurements into bins")
    elif shown.generators is None:
        shown = shown_step(now, undirected=True)
    return taken_from(now, shown, after)


def typed(now: Workspace, text: str) -> Workspace:
    """The model in `text`. It may name variables that are not drawn: a wide table's, or any without data."""
    before = current_model(now)
    try:
        model = parse_model(text, before.names)
    except EgvizError:
        names = mentioned(text)
        if now.dataset:
            known = set(now.dataset.data.names)
            names = [*before.names, *(name for name in names if name in known)]
        model = parse_model(text, list(dict.fromkeys(names)))
    return _taken(now, now.amend(step_to(now, model, "Type a model"), before.graph))


def drawn(now: Workspace, edit: Edit) -> Workspace:
    """An edit on the canvas. A graphical model stays graphical; any other gains or loses only that edge."""
    after = apply_edit(now, edit, undirected=True)
    step = after.history.current
    if after.history.steps is now.history.steps:
        return after
    before = model_of(now.history.current, now.graph.nodes)
    if before.is_graphical or edit["action"] == "rename":
        renamed = LogLinearModel(step.graph.nodes, before.generators)
        model = LogLinearModel.from_graph(step.graph) if before.is_graphical else renamed
    else:
        for line in before.graph.lines - step.graph.lines:
            before = before.without_term(before.term(line))
        kept = [set(before.variables(term)) & set(step.graph.nodes) for term in before.generators]
        model = LogLinearModel.build(step.graph.nodes, [*kept, *step.graph.lines])
    return _taken(now, now.moved(after.positions).push(step_to(now, model, step.label)))


class TermMove(NamedTuple):
    """Dropping a term that `source` holds, or adding one that it lacks."""

    source: LogLinearModel
    term: int

    @property
    def drops(self) -> bool:
        return self.source.holds(self.term)

    @property
    def result(self) -> LogLinearModel:
        return self.source.without_term(self.term) if self.drops else self.source.with_term(self.term)

    def __str__(self) -> str:
        return f"{'Drop' if self.drops else 'Add'} {self.source.text(self.term)}"

    def applied(self, now: Workspace) -> Workspace:
        # A double click must not apply the move to its own result.
        if current_model(now) != self.source:
            return now
        return _taken(now, now.push(step_to(now, self.result, str(self))))


def ranked_moves(
    model: LogLinearModel, score: LogLinearScore | None, selection: Sequence[str]
) -> list[tuple[TermMove, Estimate | None]]:
    """The moves whose term holds the selected variables, best first by corrected Laplace.

    One that cannot be fitted, or is not reached in RANKING_SECONDS of work, has no Bayes factor.
    """
    selected = model.term(selection)
    terms = {t for t in (*model.generators, *model.dual_generators, selected) if t.bit_count() > 1}
    moves = [TermMove(model, term) for term in in_reading_order(terms) if term & selected == selected]
    weights: dict[int, Estimate] = {}
    deadline = time.thread_time() + RANKING_SECONDS
    for move in moves:
        if score is None or time.thread_time() > deadline:
            break
        with suppress(EgvizError):
            weights[move.term] = score.bayes_factor(model, move.result, "corrected")
    moves.sort(key=lambda move: -weights[move.term].value if move.term in weights else float("inf"))
    return [(move, weights.get(move.term)) for move in moves]
