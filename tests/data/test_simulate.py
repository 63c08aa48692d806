import numpy as np
import pytest

from egviz import FIGURE_1, BayesianNetwork, BDeu, Independence, parse_graph, simulate


@pytest.mark.parametrize("truth", FIGURE_1)
def test_the_generating_graph_wins(truth):
    for seed in range(10):
        score = BDeu(simulate(FIGURE_1[truth], 3000, seed))
        assert max(FIGURE_1, key=lambda name: score(FIGURE_1[name])) == truth


def test_a_longer_sample_extends_a_shorter_one():
    short, long = (simulate(FIGURE_1["G"], rows, seed=3) for rows in (50, 200))
    assert np.array_equal(short.codes, long.codes[:, :50])


def test_frequencies_match_the_tables():
    child = np.array([[0.2, 0.3, 0.5], [0.0, 0.9, 0.1]])
    network = BayesianNetwork(
        parse_graph("b <- a"), (tuple("xyz"), tuple("01")), (child, np.array([0.3, 0.7]))
    )
    joint = network.sample(100_000).contingency([1, 0]) / 100_000
    assert joint == pytest.approx(child * [[0.3], [0.7]], abs=0.005)


def test_every_edge_shows_given_all_the_other_variables():
    graph = FIGURE_1["G"]
    for seed in range(10):
        score = BDeu(simulate(graph, 3000, seed))
        for a, b, _ in graph.edges:
            test = score.classical_test([Independence(a, b, frozenset(graph.nodes) - {a, b})])
            assert test.p_value < 0.001
