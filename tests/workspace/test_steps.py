"""The report weighs each step as the page on which it was taken did."""

import pytest

from egviz.families.loglinear.score import LogLinearScore
from egviz.graphs.text import parse_graph
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.edits import apply_edit
from egviz.workspace.loglinear import TermMove, current_model, drawn, previous_model, typed
from egviz.workspace.state import Workspace
from egviz.workspace.steps import scored_steps


def on(sample, text):
    dataset = load(Bundled(sample))
    return Workspace.of(parse_graph(text).over(dataset.data.names), dataset)


def on_the_loglinear_page(now):
    return LogLinearScore(now.dataset.data, 1).bayes_factor(previous_model(now), current_model(now)).value


@pytest.mark.parametrize(
    "change",
    [
        lambda now: drawn(now, {"action": "line", "names": ["D", "E"]}),
        lambda now: typed(now, "[ABC][DE]"),
        lambda now: TermMove(model := current_model(now), model.term("DE")).applied(now),
    ],
)
def test_a_loglinear_step_is_weighed_against_the_moral_graph(change):
    now = change(on("czech", "A -> C; B -> C"))
    assert [step.label for step in now.history.steps[:-1]] == ["Start", "Take the moral graph"]
    assert scored_steps(now)[-1].bayes_factor.value == pytest.approx(on_the_loglinear_page(now))


def test_a_drawing_on_binned_measurements_stays_loglinear():
    now = drawn(on("marks", "algebra -- analysis"), {"action": "line", "names": ["algebra", "vectors"]})
    last = scored_steps(now)[-1]
    assert last.model.family.key == "hierarchical"
    assert last.bayes_factor.value == pytest.approx(on_the_loglinear_page(now))


def test_the_workbench_passes_through_a_chordless_cycle_without_scoring_it():
    start = Workspace.figure_1()
    ring = apply_edit(start, {"action": "delete", "names": ["b", "c"]})
    now = apply_edit(ring, {"action": "text", "text": "a -- b; a -- c; b -> d; c -> d; d -> e"})
    _, between, last = scored_steps(now)
    assert between.estimate is None
    assert last.bayes_factor.value == pytest.approx(now.score(now.graph) - now.score(start.graph))

    # The same cycle is a model once an undirected page takes a step from it.
    entries = scored_steps(drawn(ring, {"action": "line", "names": ["a", "e"]}))
    assert [entry.model and entry.model.family.key for entry in entries] == [
        "essential",
        None,
        *["graphical"] * 2,
    ]


def test_a_workbench_step_from_a_hierarchical_model_is_weighed_against_its_graph():
    before = typed(on("czech", "A"), "[AB][BC][AC]")
    now = apply_edit(before, {"action": "line", "names": ["D", "E"]})
    assert scored_steps(now)[-1].bayes_factor.value == pytest.approx(
        now.score(now.graph) - now.score(before.graph)
    )


def test_looking_takes_no_step():
    before = on("czech", "A -> C; B -> C")
    for edit in {"action": "select", "names": ["A"]}, {"action": "tidy"}, {"action": "undo"}:
        assert drawn(before, edit).history == before.history
