import random
from itertools import combinations

import pytest

import egviz
from egviz import BDeu, Edge, Independence, MixedGraph, parse_graph
from egviz.scores import ranking
from egviz.scores.counting import kernels
from egviz.scores.marginals import Marginals
from egviz.scores.ranking import rankings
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


@pytest.mark.parametrize("sample", ["alarm", "growth", "nhefs"])
@pytest.mark.parametrize("seed", range(4))
def test_immoralities_in_bulk_are_the_legal_ones_with_their_own_bayes_factors(sample, seed):
    kernels()
    rng, score = random.Random(seed), egviz.default_score(sample)
    names = rng.sample(score.names, 8)
    arrows = [pair for pair in combinations(names, 2) if rng.random() < 0.12 + 0.08 * seed]
    graph = egviz.essential_graph(MixedGraph.build(names, arrows))
    expected = set()
    for tau in (tau.nodes for tau in egviz.chain_components(graph)):
        for pair in combinations([name for name in names if name not in tau], 2):
            if not any(graph.edge(a, b) for a in pair for b in (*tau, *pair) if a != b):
                added = [Edge(a, t, True) for a in pair for t in tau]
                alone = not any(graph.nb[graph.index(a)] for a in pair)
                if alone and egviz.is_essential(
                    after := MixedGraph.from_edges(names, [*graph.edges, *added])
                ):
                    expected.add(after)
    *earlier, last = (each for each in rankings(graph, score) if each is not None)
    found = list(last.of_kinds(["Cβ"]))
    assert len(found) == len(expected) and {move.result for move, _ in found} == expected
    for move, gain in last:
        assert gain == pytest.approx(score.bayes_factor(graph, move.result).value, abs=1e-6)
    assert last.complete and not any(each.complete for each in earlier)


@pytest.mark.parametrize("scored", [False, True])
@pytest.mark.parametrize("kinds", [None, ["Cβ", "Aα"], ["Insert"]])
def test_any_page_is_that_of_a_whole_sort(scored, kinds, monkeypatch):
    monkeypatch.setattr(ranking, "_WINDOW", 7)
    score = BDeu("rochdale") if scored else None
    *_, whole = rankings(parse_graph("A -- C -- G; B; D; E; F; H"), score)
    names = [str(move) for move in whole.listed]
    for head, a, b in whole.immoralities.tolist():
        names.append(str(whole.site.immorality("Cβ", whole.site.component[head], a, b)))
    own = [move.kind for move in whole.listed] + ["Cβ"] * len(whole.immoralities)
    expected = sorted(
        (k for k in range(len(own)) if not kinds or own[k] in kinds), key=lambda k: -round(whole.gains[k], 7)
    )
    shown = whole.of_kinds(kinds) if kinds else whole
    assert [str(move) for move, _ in shown[::-1]] == [names[k] for k in reversed(expected)]


def test_a_stage_counts_few_tables_and_a_second_ranking_none(monkeypatch):
    monkeypatch.setattr(ranking, "STAGE_SECONDS", -1.0)
    counted = []

    class Slow(BDeu):
        def compute(self, subset):
            counted.append(subset)
            return super().compute(subset)

        def marginals(self):
            return Marginals(len(self.names), self.compute, subset_cost=0.1)

    score, graph, before = Slow("rochdale"), parse_graph("A -- C -- G -- E -- B; D; F; H"), 0
    for _ in rankings(graph, score):
        assert len(counted) - before <= 3
        before = len(counted)
    assert before > 50
    egviz.ranked_moves(graph, score)
    assert len(counted) == before
