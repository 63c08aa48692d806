import random
from itertools import combinations, permutations

import numpy as np
import pytest

import egviz
from egviz import EgvizError, MixedGraph, adjustment_sets, optimal_adjustment, parse_graph
from egviz.graphs.adjustment import BackDoor, dag_count, identifying, posed
from egviz.graphs.separation import open_paths
from egviz.graphs.theory import carried, observed_dag
from tests.brute import classes, mixed_graphs, random_dag
from tests.brute_causal import dags_of, is_causal, is_open, paths, separated, subsets, valid


def drawings(n, count=None):
    """Graphs that have a DAG, with those DAGs: all, or a sample of partly directed ones."""
    if count is None:
        return [(graph, dags) for graph in mixed_graphs(n) if (dags := dags_of(graph))]
    rng, found = random.Random(n), []
    for seed in range(count):
        dag = random_dag(n, rng.uniform(0.3, 0.8), seed)
        graph = egviz.essential_graph(dag)
        for a, b in sorted(dag.arrows):
            graph = graph.with_edge(egviz.Edge(a, b, True)) if rng.random() < seed % 3 / 4 else graph
        found.append((graph, dags_of(graph)))
    return found


def brute_sets(graph, dags, x, y, latent):
    rest = [name for name in graph.nodes if name not in (x, y, *latent)]
    return [z for z in subsets(rest) if all(valid(dag, x, y, z) for dag in dags)]


@pytest.mark.parametrize(("n", "count"), [(2, None), (3, None), (4, None), (5, 300), (6, 60)])
def test_adjustment_sets_equal_brute_force(n, count):
    # Every labelling is among the graphs, so one pair and one unobserved vertex stand for all.
    for graph, dags in drawings(n, count):
        for latent in [(), ("c",)][: 1 + (n > 2)]:
            good = brute_sets(graph, dags, "a", "b", latent)
            minimal = {z for z in good if not any(other < z for other in good)}
            found = adjustment_sets(graph, "a", "b", latent)
            assert (set(found), len(found)) == (minimal, len(minimal)), (graph, latent)
            assert optimal_adjustment(graph, "a", "b", latent) in (good or [None]), (graph, latent)


def test_a_chosen_set_is_judged_and_the_class_is_split_as_by_brute_force():
    for graph, dags in drawings(5, 150):
        implied, x, y = posed(graph, "a", "b")
        parts = [part for _, part in identifying(implied, x, y)]
        assert sorted(map(sorted, dags)) == sorted(sorted(dag) for part in parts for dag in dags_of(part))
        for part in parts:
            own, door = dags_of(part), BackDoor(part, x, y)
            assert dag_count(part, part.everything) == len(own)
            assert {any(is_causal(dag, path) for path in paths(dag, "a", "b")) for dag in own} == {
                bool(door.causal)
            }
            for z in subsets("cde"):
                assert door.blocks(part.mask(z)) == all(valid(dag, "a", "b", z) for dag in own), (part, z)


def test_the_optimal_set_has_the_least_variance_and_leads_the_minimal_ones():
    rng, compared = np.random.default_rng(0), 0
    for seed in range(150):
        dag = random_dag(6, 0.5, seed)
        good = brute_sets(dag, [dag.arrows], "a", "b", ())
        if len(good) < 2 or not any(is_causal(dag.arrows, path) for path in paths(dag.arrows, "a", "b")):
            continue
        slopes = np.array([[rng.normal() * ((a, b) in dag.arrows) for a in dag.nodes] for b in dag.nodes])
        root = np.linalg.inv(np.eye(6) - slopes)

        def variance(z, covariance=root @ root.T):
            kept = [0, 1, *("abcdef".index(name) for name in z)]
            rest = [0, *kept[2:]]
            precision, without = (np.linalg.inv(covariance[np.ix_(each, each)]) for each in (kept, rest))
            return without[0, 0] / precision[1, 1]

        minimal, compared = adjustment_sets(dag, "a", "b"), compared + 1
        assert variance(optimal_adjustment(dag, "a", "b")) == pytest.approx(min(map(variance, good)))
        assert variance(minimal[0]) == pytest.approx(min(map(variance, minimal)))
    assert compared > 20


def test_the_graphs_own_roles_pose_the_question():
    graph = parse_graph("x [exposure]; y [outcome]; x -> y; x <- z -> y")
    assert adjustment_sets(graph) == [{"z"}]
    assert (
        adjustment_sets(graph.marked("z", "unobserved")) == adjustment_sets("x -> y; x <-> y", "x", "y") == []
    )
    assert adjustment_sets("x -> y", "x", "y") == [frozenset()]
    for call, message in [
        (lambda: adjustment_sets("a -> b"), "Name the exposure"),
        (lambda: adjustment_sets("a -> b", "a", "a"), "two different"),
        (lambda: adjustment_sets("a -> b", "a", "b", ["b"]), "b is unobserved"),
        (lambda: adjustment_sets("a -> b -> c -> a", "a", "b"), "no DAG fits"),
    ]:
        with pytest.raises(EgvizError, match=message):
            call()


def test_unobserved_vertices_take_part_in_separation_and_are_left_out_of_the_class():
    for seed in range(120):
        dag = random_dag(6, 0.4, seed)
        graph, seen = dag.marked(["e", "f"], "unobserved"), "abcd"
        statements = [(a, b, z) for a, b in combinations(seen, 2) for z in subsets(sorted({*seen} - {a, b}))]
        true = {s for s in statements if separated(dag.arrows, *s)}
        implied = {(s.a, s.b, s.given) for s in egviz.implications(graph)}
        assert implied <= true
        assert {s[:2] for s in implied} == {s[:2] for s in true}
        assert not any((a, b, z - {v}) in true for a, b, z in implied for v in z)
        arrows = observed_dag(graph).arrows
        assert {s for s in statements if separated(arrows, *s)} <= true
        assert not any({s for s in statements if separated(arrows - {arrow}, *s)} <= true for arrow in arrows)
        assert set(egviz.equivalence_class(graph).nodes) == set(seen)


def test_open_paths_are_those_of_the_definition():
    for seed in range(60):
        dag = random_dag(6, 0.5, seed)
        for z in subsets("cde"):
            expected = {path for path in paths(dag.arrows, "a", "b") if is_open(dag.arrows, path, z)}
            assert {path.nodes for path in open_paths(dag, "a", "b", z)} == expected


def test_the_moves_that_keep_a_dags_arrows_are_its_single_edits():
    owner = {dag: graph for graph, dags in classes(4).items() for dag in dags}
    for arrows in sorted(owner, key=sorted)[::7]:
        dag, before = MixedGraph.build("abcd", arrows), owner[arrows]
        edits = {owner[edit] for arrow in permutations("abcd", 2) if (edit := arrows ^ {arrow}) in owner}
        kept = {move.result: carried(dag, before, move.result) for move in egviz.boundary_moves(before)}
        assert {after for after, graph in kept.items() if graph} == edits
        for after, graph in kept.items():
            if graph:
                assert egviz.equivalence_class(graph) == after
                assert {arrow for arrow in arrows if graph.edge(*arrow)} <= graph.arrows


def test_a_difference_counts_each_pair_once():
    found = egviz.difference("a -> b; b -- c; c -> d; a -- e", "b -> a; c -- b; a -> d; a -> e; f")
    assert [list(map(str, edges)) for edges in found] == [["a → d"], ["c → d"], ["a → e", "b → a"]]
    assert (found.shd, egviz.difference("a -- b", "b -- a").shd) == (4, 0)


@pytest.mark.parametrize("nodes", ["abcd", "dcba"])
def test_an_unobserved_cause_costs_no_edge_where_a_dag_says_the_same(nodes):
    graph = parse_graph("a -> b -> c; c <-> d").over([*nodes, "U1"])
    assert egviz.equivalence_class(graph) == parse_graph("a -- b -> c <- d")
