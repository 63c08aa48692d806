from itertools import combinations

import networkx as nx
import pytest

from egviz import EgvizError, MixedGraph, essential_graph, parse_graph
from egviz.graphs.separation import implications, paths_between
from tests.brute import random_dag


def subsets(names):
    return [set(chosen) for size in range(len(names) + 1) for chosen in combinations(names, size)]


@pytest.mark.parametrize("seed", range(6))
def test_paths_agree_with_networkx(seed):
    dag = random_dag(5, 0.6, seed)
    digraph = dag.to_networkx()
    for a, b in combinations(dag.nodes, 2):
        walks = sorted(map(tuple, nx.all_simple_paths(digraph.to_undirected(), a, b)))
        for given in subsets([name for name in dag.nodes if name not in (a, b)]):
            separated = nx.is_d_separator(digraph, a, b, given)
            for graph in (dag, essential_graph(dag)):
                paths = paths_between(graph, a, b, given)
                assert sorted(path.nodes for path in paths) == walks
                assert any(path.open for path in paths) != separated


@pytest.mark.parametrize(
    ("given", "blockers", "reason"),
    [
        ("", ("c",), "the collider c is not given, nor is any descendant"),
        ("c", (), "the collider c is given"),
        ("e", (), "e, a descendant of the collider c, is given"),
        ("ce", (), "the collider c is given"),
        ("bc", ("b",), "b is given and is not a collider on it"),
    ],
)
def test_a_path_says_why(given, blockers, reason):
    (path,) = paths_between(parse_graph("a -> b -> c <- d; c -> e"), "a", "d", given)
    assert (str(path), path.blockers, path.reason) == ("a → b → c ← d", blockers, reason)


def test_bad_questions_are_refused():
    complete = MixedGraph.build(lines=combinations("abcdefghijklmnop", 2))
    with pytest.raises(EgvizError, match="too many to list"):
        paths_between(complete, "a", "b")
    with pytest.raises(EgvizError, match="two different vertices"):
        paths_between(complete, "a", "b", "a")


@pytest.mark.parametrize("seed", range(30))
def test_each_missing_edge_has_a_minimal_implication(seed):
    dag = random_dag(8, 0.4, seed)
    found = implications(essential_graph(dag))
    assert [(s.a, s.b) for s in found] == [pair for pair in combinations(dag.nodes, 2) if not dag.edge(*pair)]
    assert all(nx.is_minimal_d_separator(dag.to_networkx(), s.a, s.b, set(s.given)) for s in found)


def test_too_many_implications_are_refused():
    with pytest.raises(EgvizError, match="at most 2,000,000"):
        implications(MixedGraph.build(map(str, range(2_001))))
