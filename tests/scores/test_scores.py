import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import chi2_contingency, hypergeom

import egviz
from egviz import FIGURE_1, BDeu, Independence, MixedGraph, Table, parse_graph
from egviz.scores.comparison import odds, strength
from tests import brute

TABLE = brute.random_table([2, 3, 2, 4])


def exponents_of(tests):
    total = Counter()
    for t in tests:
        sign = 1 if t.asserted else -1
        for extra, power in (({t.a}, 1), ({t.b}, 1), (set(), -1), ({t.a, t.b}, -1)):
            total[t.given | extra] += sign * power
    return {subset: power for subset, power in total.items() if subset and power}


@pytest.mark.parametrize("ess", [1, 7.5])
def test_the_score_is_bdeu_of_every_dag_in_the_class(ess):
    score = BDeu(TABLE, ess)
    for graph, dags in brute.classes(4).items():
        assert [brute.bdeu(TABLE, dag, ess) for dag in dags] == pytest.approx([score(graph)] * len(dags))


def test_every_moves_bayes_factor_and_statements():
    score = BDeu(TABLE)
    truth = {graph: brute.bdeu(TABLE, dags[0]) for graph, dags in brute.classes(4).items()}
    for graph in truth:
        for move in egviz.perlman_moves(graph) + egviz.boundary_moves(graph):
            step = egviz.compare(graph, move.result, score)
            expected = pytest.approx(truth[move.result] - truth[graph], abs=1e-9)
            assert score.log_bayes_factor(move) == expected and step.log_bayes_factor == expected
            assert exponents_of(move.tests) == exponents_of(step.tests) == step.exponents
            assert step.nested and len(step.tests) == len(move.tests)


@pytest.mark.parametrize("seed", range(20))
def test_any_two_graphs_differ_by_a_chain_of_statements(seed):
    g, h = (egviz.essential_graph(brute.random_dag(7, 0.4, s)) for s in (seed, seed + 99))
    step = egviz.compare(g, h)
    assert step.log_bayes_factor is None
    assert exponents_of(step.tests) == step.exponents


@pytest.mark.parametrize(
    ("name", "above", "below", "statement"),
    [
        ("G1", "ab ac", "a abc", "b ⫫ c | a"),
        ("G2", "bd cd", "d bcd", "b ⫫ c | d"),
        ("G3", "b c", "bc", "b ⫫ c"),
    ],
)
def test_figure_1s_formulas(name, above, below, statement):
    step = egviz.compare(FIGURE_1["G"], FIGURE_1[name])
    assert step.exponents == {frozenset(s): 1 for s in above.split()} | {
        frozenset(s): -1 for s in below.split()
    }
    assert [str(test) for test in step.tests] == [statement]


def test_a_move_computes_only_the_subsets_that_change(monkeypatch):
    score, computed = BDeu(egviz.simulate(FIGURE_1["G"], 50)), []
    score(FIGURE_1["G"])
    monkeypatch.setattr(score, "compute", lambda subset: computed.append(subset) or 0.0)
    score(FIGURE_1["G1"])
    assert sorted(FIGURE_1["G"].names(s) for s in computed) == [("a",), ("a", "b"), ("a", "c")]


def test_an_unseen_level_counts():
    table = Table.from_codes({"A": "01", "B": "012"}, np.array([[0, 0, 1, 1], [0, 1, 0, 0]]))
    assert BDeu(table)(parse_graph("A -- B")) == pytest.approx(-8.3992, abs=1e-4)


@pytest.mark.parametrize(("variables", "size"), [(40, 2), (6, 20), (300, 20)])
def test_a_huge_table_is_never_allocated(variables, size):
    names = [f"x{k}" for k in range(variables)]
    codes = np.random.default_rng(0).integers(size, size=(variables, 50))
    score = BDeu(Table.from_codes(dict.fromkeys(names, tuple(map(str, range(size)))), codes))
    # All 50 rows differ, so each is a first visit to one of size^variables equally likely cells.
    expected = -50 * variables * math.log(size) - math.lgamma(51)
    assert score(MixedGraph.build(lines=combinations(names, 2))) == pytest.approx(expected)


def test_the_model_prior_is_apart_from_the_likelihood():
    graph, score = parse_graph("a -- b -- c"), BDeu(TABLE, edge_penalty=1.5)
    assert score.log_score(graph) == pytest.approx(BDeu(TABLE)(graph) - 3)


@pytest.mark.parametrize(
    ("text", "cause"), [("a -- z", "no variable named z"), ("a -> b -> c -> a", "no DAG fits it")]
)
def test_a_graph_that_cannot_be_scored(text, cause):
    with pytest.raises(egviz.EgvizError, match=cause):
        BDeu(TABLE)(parse_graph(text))


def test_g_squared_agrees_with_scipy():
    table = brute.random_table([2, 3, 2], records=400)
    test = BDeu(table).classical_test([Independence("a", "b", frozenset("c"))])
    layers = [chi2_contingency(t, lambda_="log-likelihood") for t in table.contingency([2, 0, 1])]
    assert (test.df, test.draws) == (4, 0)
    assert test.statistic == pytest.approx(sum(layer.statistic for layer in layers))
    assert test.p_value == pytest.approx((1 + test.statistic / 2) * math.exp(-test.statistic / 2))


def test_a_sparse_table_gets_the_exact_conditional_p_value():
    table = Table.from_codes(
        {"a": "01", "b": "01"}, np.array([[0, 0, 1, 1], [0, 1, 0, 1]]), np.array([4, 1, 1, 4])
    )
    test = BDeu(table).classical_test([Independence("a", "b")])
    assert test.exact and test.p_value == pytest.approx(2 * hypergeom(10, 5, 5).sf(3))


def test_kass_and_raftery():
    assert [strength(x) for x in (0.9, -1.1, 3.1, -5.1)] == ["weak", "positive", "strong", "very strong"]
    assert [odds(x) for x in (math.log(12.34), -math.log(9.99e6), 1000)] == [
        "12.3",
        "1.0 × 10⁷",
        "2.0 × 10⁴³⁴",
    ]
