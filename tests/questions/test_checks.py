import numpy as np
import pytest
from scipy import stats

import egviz
from egviz import parse_graph
from egviz.questions.local_tests import check, repairs
from tests.questions.worlds import THEORY, WORLDS, counts, measurements

SMOKING = """qsmk [exposure]; wt82_71 [outcome]
age -> {education smokeyrs qsmk}; sex -> {smokeintensity wt71 qsmk}; race -> education -> exercise -> active
{education smokeyrs smokeintensity} -> qsmk; {qsmk exercise wt71} -> wt82_71"""


def test_a_row_has_the_partial_correlation_its_test_and_the_bayes_factor_of_the_edge():
    table = measurements(np.random.default_rng(0), 80)[0]
    found = egviz.local_tests("z -> x -> y; w", table)
    left = [
        np.polyfit(table.numbers("x"), table.numbers(name), 1)[0] * table.numbers("x") - table.numbers(name)
        for name in "zy"
    ]
    r = np.corrcoef(left)[0, 1]
    row = found.set_index(["a", "b"]).loc["z", "y"]
    assert (row["given"], row["effect"]) == (("x",), pytest.approx(r))
    assert row["p_value"] == pytest.approx(2 * stats.t.sf(abs(r) * np.sqrt(77 / (1 - r * r)), 77))
    step = egviz.compare("z -> x -> y", "z -> x -> y <- z", table)
    assert row["log_bayes_factor"] == pytest.approx(step.log_bayes_factor)
    p = found["p_value"].tolist()
    assert p == sorted(p)
    assert found["p_holm"].tolist() == pytest.approx(
        [min(1, max((4 - j) * p[j] for j in range(k + 1))) for k in range(4)]
    )


@pytest.mark.parametrize("world", [measurements, counts])
def test_a_true_graph_is_seldom_refuted(world):
    rng, graph = np.random.default_rng(0), parse_graph(THEORY)
    refuted = sum(bool(check(graph, egviz.default_score(world(rng, 300)[0])).refuted) for _ in range(60))
    assert refuted <= 8


@pytest.mark.parametrize("world", WORLDS)
def test_a_missing_arrow_is_found_and_put_back(world):
    score = egviz.default_score(world(np.random.default_rng(0), 4000)[0])
    graph = parse_graph(THEORY).without_edge("z", "x")
    worst = check(graph, score).tests[0]
    assert (worst.refuted, {worst.statement.a, worst.statement.b}) == (True, {"z", "x"})
    (mended,) = repairs(graph, worst.statement, score, egviz.Knowledge(tiers=[["z"], ["x"]]), own=True)
    assert mended.graph.arrows >= graph.arrows
    assert egviz.equivalence_class(mended.graph) == egviz.equivalence_class(parse_graph(THEORY))


def test_a_theory_of_smoking_is_refuted_at_age_and_weight_gain():
    graph, score = parse_graph(SMOKING), egviz.default_score("nhefs")
    (test,) = [t for t in check(graph, score).refuted if {t.statement.a, t.statement.b} == {"age", "wt82_71"}]
    mended = repairs(graph, test.statement, score)[0]
    assert (mended.graph.arrows - graph.arrows, mended.graph.roles) == ({("age", "wt82_71")}, graph.roles)
    assert mended.bayes_factor.value > 5


def test_a_drawing_is_scored_as_its_class_and_an_unobserved_vertex_never():
    score = egviz.default_score("czech")
    expected = score(parse_graph("A -- B -- C"))
    for text in (
        "A -> B -> C",
        "A -> B -- C",
        "A [exposure]; A -- B -- C",
        "A <-> B; B -> C",
        "F [latent]; A -> F -> B -> C",
    ):
        assert score(parse_graph(text)) == pytest.approx(expected)
        assert egviz.compare("A -- B -- C", text, "czech").log_bayes_factor == 0
    assert [set(pair) for pair in egviz.local_tests("A <-> B; B -> C", score)[["a", "b"]].to_numpy()] == [
        {"A", "C"}
    ]


@pytest.mark.parametrize("world", WORLDS)
def test_held_out_rows_rank_the_true_graph_above_a_poor_one(world):
    table = world(np.random.default_rng(0), 600)[0]
    true, poor = (egviz.held_out(graph, table, folds=3) for graph in (THEORY, "x -> m; z; w; y; c"))
    assert true.graph.mean > poor.graph.mean > 0
    assert true.best.mean == pytest.approx(poor.best.mean, abs=0.05)
    assert "better than no edges do, and worse than the best" in poor.verdict


def test_the_held_out_gain_of_an_edge_is_the_mutual_information():
    x, noise = np.random.default_rng(0).normal(size=(2, 5000))
    found = egviz.held_out("x -> y", {"x": x, "y": x + noise})
    assert found.graph.mean == pytest.approx(np.log(2) / 2, abs=3 * found.graph.standard_error)


def test_curves_in_what_is_given_refute_no_true_graph():
    rng, refuted = np.random.default_rng(0), 0
    for _ in range(40):
        z = rng.normal(size=1000)
        x, y = rng.poisson(np.exp(0.7 * z + 1), (2, 1000))
        refuted += egviz.local_tests("x <- z -> y", {"z": z, "x": x, "y": y})["p_holm"].item() < 0.05
    assert refuted <= 6


def test_a_search_gives_the_directions_that_its_knowledge_decides():
    known = egviz.Knowledge(required=[("l1", "b1")])
    result = egviz.search("heads", knowledge=known)
    for edge in result.known_edges.edges:
        expected = result.posterior.probability(lambda graph, e=edge: e[:2] in known.directed(graph).arrows)
        assert (edge.forward, edge.probability) == (
            pytest.approx(expected),
            result.edges.between(*edge[:2]).probability,
        )


def test_a_repair_comes_with_its_other_direction():
    graph, score = parse_graph(SMOKING), egviz.default_score("nhefs")
    (test,) = [
        t for t in check(graph, score).tests if {t.statement.a, t.statement.b} == {"race", "smokeintensity"}
    ]
    offered = {str(each.edge) for each in repairs(graph, test.statement, score)}
    assert offered == {"race → smokeintensity", "smokeintensity → race"}
