import math
from collections import Counter
from itertools import combinations

import networkx as nx
import pytest
from scipy.stats import chisquare

import egviz
from benchmarks.inputs import chordal_graph
from egviz import MixedGraph, parse_graph
from tests import brute


def test_every_class_on_four_vertices():
    for graph, dags in brute.classes(4).items():
        assert Counter(dag.arrows for dag in egviz.class_members(graph)) == Counter(dags)
        assert egviz.member_dag(graph).arrows in dags
        assert all(egviz.essential_graph(MixedGraph.build(graph.nodes, dag)) == graph for dag in dags)


def test_class_sizes_on_five_vertices():
    assert len(brute.classes(5)) == 8782
    assert all(egviz.class_size(graph) == len(dags) for graph, dags in brute.classes(5).items())


@pytest.mark.parametrize("seed", range(15))
def test_counting_agrees_with_listing_on_larger_chordal_graphs(seed):
    chordal, _ = nx.complete_to_chordal_graph(nx.gnp_random_graph(9, 0.3, seed=seed))
    graph = MixedGraph.build(lines=[(str(a), str(b)) for a, b in chordal.edges])
    assert egviz.class_size(graph) == len({dag.pa for dag in egviz.class_members(graph)})


def test_a_large_clique_is_counted_in_closed_form():
    assert egviz.class_size(MixedGraph.build(lines=combinations(map(str, range(40)), 2))) == math.factorial(
        40
    )


def test_samples_are_uniform_and_seeded():
    graph = egviz.FIGURE_1["G"]
    drawn = egviz.sample_members(graph, 3000, seed=1)
    counts = Counter(dag.arrows for dag in drawn)
    assert set(counts) == set(brute.classes(5)[graph])
    assert chisquare(list(counts.values())).pvalue > 0.001
    assert drawn[:5] == egviz.sample_members(graph, 5, seed=1)


def test_completion_and_meeks_rules_on_every_mixed_graph():
    by_pattern = {brute.pattern(dags[0]): (graph, dags) for graph, dags in brute.classes(4).items()}
    for graph in brute.mixed_graphs(4):
        skeleton = graph.skeleton().lines
        immoralities = frozenset(v for v in brute.pattern(graph.arrows)[1] if v[0] not in skeleton)
        essential, dags = by_pattern.get((skeleton, immoralities), (None, []))
        extensions = [dag for dag in dags if graph.arrows <= dag]
        assert egviz.completion(graph) == (essential if extensions else None)
        if extensions:
            assert egviz.meek_closure(graph).arrows == frozenset.intersection(*extensions)


def test_cases_that_other_tools_miss():
    assert egviz.completion(parse_graph("{1 5 4 3 0} -> 2; {5 3} -> {1 4}; 1 -- 4; 5 -- 0")) is not None
    assert egviz.meek_closure(parse_graph("a -- b -- c -- d <- e")) == parse_graph("e -> d -> c -> b -> a")
    forwards, backwards = parse_graph("a -> {b c} -> d"), parse_graph("d -> {b c} -> a")
    assert egviz.essential_graph(forwards) != egviz.essential_graph(backwards)


def test_a_graph_without_a_completion_says_why():
    with pytest.raises(egviz.EgvizError, match="cycle of 4 lines with no chord"):
        egviz.essential_graph(parse_graph("a -- b -- c -- d -- a"))


def test_cliques_and_separators_of_figure_1():
    (tau,) = egviz.chain_components(egviz.FIGURE_1["G"])
    assert ["".join(c) for c in tau.cliques] == ["abc", "bcd", "de"]
    assert ["".join(s) for s in tau.separators] == ["bc", "d"]
    assert [len(egviz.chain_components(g)) for g in egviz.FIGURE_1.values()] == [1, 3, 2, 5]


@pytest.mark.parametrize("seed", range(8))
def test_d_separation_agrees_with_networkx(seed):
    dag = brute.random_dag(6, 0.4, seed)
    graph, digraph = egviz.essential_graph(dag), dag.to_networkx()
    for a, b in combinations(dag.nodes, 2):
        rest = set(dag.nodes) - {a, b}
        for given in (set(c) for k in range(4) for c in combinations(rest, k)):
            assert egviz.d_separated(graph, a, b, given) == nx.is_d_separator(digraph, a, b, given)


def test_large_components_have_their_known_sizes():
    assert egviz.class_size(chordal_graph("tree", 600)) == 600
    # Cliques of three round a hub: the hub comes first, or the first vertex is in one of them.
    blades = [pair for k in range(150) for pair in combinations(["hub", f"a{k}", f"b{k}"], 2)]
    assert egviz.class_size(MixedGraph.build(lines=blades)) == 2**150 + 150 * 4 * 2**149


@pytest.mark.parametrize("shape", ["grown", "intervals", "nested"])
def test_nested_separators_are_counted_and_drawn_evenly(shape):
    for seed in range(4):
        graph = chordal_graph(shape, 7, seed)
        assert egviz.class_size(graph) == len({dag.pa for dag in egviz.class_members(graph)})
    graph = chordal_graph(shape, 6, 2)
    counts = Counter(dag.pa for dag in egviz.sample_members(graph, 15 * egviz.class_size(graph)))
    assert set(counts) == {dag.pa for dag in egviz.class_members(graph)}
    assert chisquare(list(counts.values())).pvalue > 0.001
