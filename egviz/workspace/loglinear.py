"""The workspace as a log-linear model: reading it, changing it, and weighing the changes on offer."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from egviz.errors import EgvizError
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.families.loglinear.model import LogLinearModel, mentioned, parse_model
from egviz.families.loglinear.score import LogLinearScore
from egviz.families.loglinear.terms import in_reading_order
from egviz.graphs.mixed import MixedGraph
from egviz.scores.estimate import Estimate
from egviz.workspace.history import Generators, Step, drawable
from egviz.workspace.state import Workspace

RANKING_SECONDS = 1.0


def model_of(step: Step) -> LogLinearModel:
    if step.generators is None:
        return LogLinearModel.from_graph(step.graph.over(step.variables))
    return LogLinearModel.build(step.variables, step.generators)


def generators_of(model: LogLinearModel) -> Generators | None:
    """None if the graph says it all."""
    return None if model.is_graphical else tuple(map(model.variables, model.generators))


def redrawn(step: Step, graph: MixedGraph) -> Generators | None:
    """After an edit on the canvas, a graphical model stays so. Any other gains or loses only that edge."""
    if step.generators is None or graph == step.graph:
        return step.generators
    before = LogLinearModel.build(step.graph.nodes, step.generators)
    for line in before.graph.lines - graph.lines:
        before = before.without_term(before.term(line))
    kept = [set(before.variables(term)) & set(graph.nodes) for term in before.generators]
    return generators_of(LogLinearModel.build(graph.nodes, [*kept, *graph.lines]))


def typed(now: Workspace, text: str) -> Workspace:
    """The model in `text`. It may name variables that are not drawn: a wide table's, or any without data."""
    try:
        model = parse_model(text, now.step.variables)
    except EgvizError:
        names = mentioned(text)
        if now.dataset:
            known = set(now.dataset.names)
            names = [*now.step.variables, *(name for name in names if name in known)]
        model = parse_model(text, list(dict.fromkeys(names)))
    return now.amend(drawable(model.graph), "Type a model", generators=generators_of(model))


def opened(now: Workspace, model: LogLinearModel, label: str, **changes: Any) -> Workspace:
    graph, generators = drawable(model.graph), generators_of(model)
    return now.open(graph, label, generators=generators, family=HIERARCHICAL, **changes)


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
        if now.step.family is not HIERARCHICAL or model_of(now.step) != self.source:
            return now
        return now.push(drawable(self.result.graph), str(self), generators=generators_of(self.result))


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
