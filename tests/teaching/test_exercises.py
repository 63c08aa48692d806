from itertools import combinations
from random import Random

import networkx as nx
import pytest

from egviz import EgvizError, MixedGraph, compare, parse_graph, perlman_moves, violations
from egviz.data.simulate import simulate
from egviz.teaching.exercises.catalogue import KINDS, ROWS, Assignment
from egviz.teaching.validity import ESSENTIAL
from tests import brute


def exercises(kind, count=12, vertices=4):
    return [Assignment(kind, vertices, seed).exercise for seed in range(count)]


def right(options):
    return [label for label, feedback in options.items() if feedback.right]


def test_recognising_covers_every_verdict_and_agrees_with_enumeration():
    seen = set()
    for exercise in exercises("essential", 40):
        answers = right(exercise.options)
        assert answers and (answers == [ESSENTIAL]) == (exercise.graph in brute.classes(4))
        assert len(answers) == max(len({v.condition for v in violations(exercise.graph)}), 1)
        seen.update(answers)
    assert len(seen) == 5


def test_only_the_union_of_the_class_completes_a_dag():
    for exercise in exercises("complete", 6):
        (union,) = (graph for graph, dags in brute.classes(4).items() if exercise.dag.arrows in dags)
        assert [graph for graph in brute.classes(4) if exercise.check(graph).right] == [union]
        assert "is a line" in exercise.check(exercise.dag).reason
        assert "is an arrow" in exercise.check(exercise.dag.skeleton()).reason
        assert "skeleton" in exercise.check(MixedGraph.build("abcd")).reason


@pytest.mark.parametrize("vertices", [4, 5])
def test_one_statement_is_tested_and_the_others_are_false(vertices):
    for exercise in exercises("statement", vertices=vertices):
        (test,) = compare(exercise.move.source, exercise.graph).tests
        assert right(exercise.options) == [str(test)]
        assert len(exercise.options) >= 3
        if vertices == 4:
            dag = MixedGraph.build("abcd", brute.classes(4)[exercise.graph][0]).to_networkx()
            assert [s for s in exercise.statements if nx.is_d_separator(dag, s.a, s.b, set(s.given))] == [
                test
            ]


def test_reaching_rewards_only_a_shortest_route_and_names_the_detour():
    space = nx.Graph({graph: [move.result for move in perlman_moves(graph)] for graph in brute.classes(4)})
    for exercise in exercises("reach", 6):
        first, *rest = exercise.solution
        assert len(exercise.solution) == nx.shortest_path_length(space, exercise.start, exercise.target)
        assert exercise.check([first]) is None
        assert exercise.check(exercise.solution).right
        back = next(move for move in perlman_moves(first.result) if move.result == exercise.start)
        for moves, opening in (
            ([first, back, first], "not there yet"),
            ([first, back, first, *rest], "in 5"),
        ):
            feedback = exercise.check(moves)
            assert not feedback.right and opening in feedback.reason and "with move 2" in feedback.reason


def test_the_hidden_graph_is_the_best_for_its_data_and_any_of_its_dags_is_accepted():
    for exercise in exercises("hidden", 6):
        table = simulate(exercise.solution, ROWS, exercise.seed)
        assert (table.codes == exercise.score.table.codes).all()
        assert max(brute.classes(4), key=exercise.score) == exercise.solution
        for dag in brute.classes(4)[exercise.solution]:
            assert exercise.check(MixedGraph.build("abcd", dag)).right
    assert [graph for graph in brute.classes(4) if exercise.check(graph).right] == [exercise.solution]
    assert "the data reject it: log Bayes factor −" in exercise.check(parse_graph("a")).reason
    complete = MixedGraph.build(lines=combinations("abcd", 2))
    assert "the data support: log Bayes factor +" in exercise.check(complete).reason
    assert "No DAG fits" in exercise.check(parse_graph("a -> b -> c -> a")).reason


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_reproduces_an_exercise(kind):
    first, second = (KINDS[kind].generate(Random(7), 5) for _ in range(2))
    shown = "graph" if hasattr(first, "graph") else "target" if kind == "reach" else "solution"
    assert getattr(first, shown) == getattr(second, shown)
    assignment = Assignment(kind, 5, 123)
    assert Assignment.from_query(assignment.query) == assignment


def test_a_link_that_was_set_to_a_class_keeps_its_exercise():
    assert Assignment.from_query({"kind": " Essential", "seed": "1 "}).exercise.graph == parse_graph(
        "a -- c; b -> c; d -> c"
    )


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"kind": "quiz"}, "no exercise named quiz"),
        ({"vertices": "50"}, "4 or 5 vertices"),
        ({"seed": "-1"}, "between 0 and 999,999"),
        ({"seed": "1000000"}, "between 0 and 999,999"),
        *(({"seed": text}, "whole number") for text in ("", "1.5", "abc", "²", "9" * 5000)),
    ],
)
def test_a_bad_link_names_its_fault(query, message):
    with pytest.raises(EgvizError, match=message) as refusal:
        Assignment.from_query(query)
    assert len(str(refusal.value)) < 150
