import pytest

import egviz
from egviz import BDeu, Independence, parse_graph
from tests import brute

TABLE = brute.random_table([2, 3, 2, 4])


def test_each_neighbour_is_listed_once_best_first():
    score = BDeu(TABLE)
    for graph in list(brute.classes(4))[::5]:
        ranked = egviz.ranked_moves(graph, score)
        reached = {move.result for move in egviz.perlman_moves(graph)} | brute.inclusion_boundaries(4)[graph]
        assert len(ranked) == len(reached) and {move.result for move, _ in ranked} == reached
        gains = [score(move.result) - score(graph) for move, _ in ranked]
        assert [gain for _, gain in ranked] == pytest.approx(gains) == sorted(gains, reverse=True)


def test_a_graph_on_some_of_the_variables_in_another_order():
    graph, score = parse_graph("d -- b; a"), BDeu(TABLE)
    assert score(graph) == pytest.approx(brute.bdeu(TABLE, [("b", "d")]))
    for move, gain in egviz.ranked_moves(graph, score):
        assert gain == pytest.approx(brute.bdeu(TABLE, egviz.member_dag(move.result).arrows) - score(graph))


def test_a_step_reads_the_same_once_taken():
    for move in egviz.perlman_moves(parse_graph("a -- b -- c; d; e")):
        assert egviz.compare(move.source, move.result).tests == move.tests


def test_rochdales_published_figures():
    score = BDeu(egviz.read_table("rochdale"))
    test = score.classical_test([Independence("B", "H", frozenset("D"))])
    assert (test.statistic, test.df) == (pytest.approx(60.82293), 2)
    best = parse_graph("A -- C -- G -- A; C -- E; {A B} -> D; {B D} -> H; {E G} -> {B F}")
    assert score(best) == pytest.approx(-2685.784489, abs=1e-6)
