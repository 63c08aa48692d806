"""Each step has its own numbers, and is weighed against the model that it came from."""

import pytest

from egviz import BDeu, LogLinearScore, Wishart, parse_graph
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.edits import apply_edit
from egviz.workspace.history import DRAWABLE
from egviz.workspace.loglinear import TermMove, model_of, typed
from egviz.workspace.state import Workspace
from egviz.workspace.steps import drawn_estimate, estimate_of, last_change, scored_steps
from egviz.workspace.switching import with_data

ESSENTIAL, HIERARCHICAL, GAUSSIAN = DRAWABLE.values()


def on(sample, text):
    dataset = load(Bundled(sample))
    return Workspace.of(parse_graph(text).over(dataset.names), dataset)


def line(now, *names):
    return apply_edit(now, {"action": "line", "names": names})


@pytest.mark.parametrize(
    ("sample", "start", "change"),
    [
        ("czech", "A -> C; B -> C", lambda now: line(now, "D", "E")),
        ("czech", "A -> C; B -> C", lambda now: typed(now, "[ABC][DE]")),
        ("czech", "A -> C; B -> C", lambda now: TermMove(m := model_of(now.step), m.term("DE")).applied(now)),
        ("marks", "algebra -- analysis", lambda now: line(now, "algebra", "vectors")),
    ],
)
def test_a_loglinear_step_is_weighed_as_one(sample, start, change):
    before = on(sample, start).in_family(HIERARCHICAL)
    now = change(before)
    expected = LogLinearScore(now.dataset.data, 1).bayes_factor(model_of(before.step), model_of(now.step))
    assert last_change(now.history) == (2, 1) and last_change(before.history) is None
    assert scored_steps(now.history)[-1].bayes_factor.value == pytest.approx(expected.value)


def test_bins_and_values_make_no_bayes_factor():
    entries = scored_steps(on("marks", "algebra -- analysis").in_family(HIERARCHICAL).history)
    assert entries[1].estimate and entries[1].bayes_factor is None


def test_a_chordless_cycle_is_passed_over_among_essential_graphs_and_a_dag_is_not():
    start = Workspace.figure_1()
    ring = apply_edit(start, {"action": "delete", "names": ["b", "c"]})
    now = apply_edit(ring, {"action": "text", "text": "a -- b; a -- c; b -> d; c -> d; d -> e"})
    _, between, last = scored_steps(now.history)
    assert between.estimate is None and last_change(now.history) == (2, 0)
    assert last.bayes_factor.value == pytest.approx(now.score(now.graph) - now.score(start.graph))
    assert estimate_of(ring.in_family(HIERARCHICAL).step).value < 0

    dag = start.open(parse_graph("a -> b -> c -> d -> e"), "A DAG")
    assert last_change(dag.push(start.graph, "A result").history) == (2, 1)


def test_steps_on_one_sample_are_never_scored_on_another():
    czech = line(on("czech", "A"), "B", "C").with_settings(ess=8)
    now = line(with_data(czech, load(Bundled("rochdale"))), "B", "C")
    graph, entries = parse_graph("B -- C"), scored_steps(now.history)
    expected = [BDeu("czech")(graph), BDeu("czech", 8)(graph), BDeu("rochdale")(graph)]
    assert [entries[k].estimate.value for k in (1, 2, 4)] == pytest.approx(expected)
    assert [entry.bayes_factor is not None for entry in entries] == [False, True, False, False, True]
    assert now.undo().undo().step == czech.step and last_change(now.undo().history) is None


def test_a_change_of_prior_weighs_the_last_move_again():
    assert last_change(line(on("czech", "A"), "B", "C").with_settings(ess=8).history) == (1, 0)


@pytest.mark.parametrize("family", [ESSENTIAL, GAUSSIAN])
def test_the_variables_drawn_have_a_score_of_their_own(family):
    graph, dataset = parse_graph("algebra -- analysis; vectors"), load(Bundled("marks"))
    step = Workspace.of(graph, dataset).in_family(family).step
    assert drawn_estimate(step).value == pytest.approx(Wishart(dataset.data.select(graph.nodes))(graph))
    assert estimate_of(step).value == pytest.approx(Wishart(dataset.data)(graph))
