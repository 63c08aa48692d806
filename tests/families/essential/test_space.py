import pickle

import numpy as np
import pytest

from egviz import MixedGraph, boundary_moves, essential_graph, perlman_moves, search
from egviz.data.covariance import Covariance
from egviz.errors import EgvizError
from egviz.families.essential.space import EssentialSpace
from egviz.graphs.knowledge import Knowledge
from egviz.scores.bdeu import BDeu
from egviz.scores.wishart import Wishart
from tests.brute import classes, inclusion_boundaries, random_dag
from tests.brute_knowledge import allowed_classes, random_knowledge
from tests.families.essential.cases import counts, some_score


def batched(neighbours):
    return np.concatenate([np.empty(0), *neighbours.batches()])


def models(neighbours):
    return [neighbours.model(i) for i in range(len(neighbours))]


def assert_consistent(space, graph, expected):
    neighbours = space.neighbours(graph)
    found = models(neighbours)
    assert len(found) == len(expected)
    assert set(found) == expected
    assert [neighbours.key(i) for i in range(len(neighbours))] == [space.key(model) for model in found]
    scores = pytest.approx([space.score.log_score(model) for model in found], abs=1e-7)
    assert batched(neighbours).tolist() == scores
    assert [neighbours.log_score(i) for i in range(len(found))] == scores


@pytest.mark.parametrize("seed", [1, 2])
def test_neighbours_keys_and_scores_on_four_vertices(seed):
    score = some_score(4, seed)
    boundary, perlman = EssentialSpace(score), EssentialSpace(score, "perlman")
    for graph, around in inclusion_boundaries(4).items():
        assert_consistent(boundary, graph, around)
        assert_consistent(perlman, graph, {move.result for move in perlman_moves(graph)})
        assert boundary.log_score(graph) == pytest.approx(score.log_score(graph))


def test_each_class_on_five_vertices_has_its_own_key_and_the_boundary_has_the_known_size():
    space = EssentialSpace(some_score(5, 0))
    assert len({space.key(graph) for graph in classes(5)}) == 8782
    assert sum(len(space.neighbours(graph)) for graph in classes(5)) == 118_260


@pytest.mark.parametrize("seed", range(12))
def test_the_boundary_of_larger_graphs_is_chickerings(seed):
    graph = essential_graph(random_dag(9, [0.2, 0.4, 0.9][seed % 3], seed))
    assert_consistent(EssentialSpace(some_score(9, seed)), graph, {m.result for m in boundary_moves(graph)})


@pytest.mark.parametrize("seed", range(25))
def test_knowledge_leaves_exactly_the_allowed_neighbours(seed):
    knowledge, score = random_knowledge(4, seed), some_score(4, 0)
    allowed = allowed_classes(4, knowledge)
    for graph in allowed:
        around = {
            "boundary": inclusion_boundaries(4)[graph],
            "perlman": {m.result for m in perlman_moves(graph)},
        }
        for name, expected in around.items():
            found = models(EssentialSpace(score, name, knowledge).neighbours(graph))
            assert len(found) == len(expected & allowed)
            assert set(found) == expected & allowed


@pytest.mark.parametrize("seed", range(15))
def test_knowledge_on_a_walk_through_larger_graphs(seed):
    knowledge, rng = random_knowledge(6, seed), np.random.default_rng(seed)
    space = EssentialSpace(some_score(6, 1), knowledge=knowledge)
    graph = space.empty()
    for _ in range(12):
        found = models(space.neighbours(graph))
        expected = [move.result for move in boundary_moves(graph) if knowledge.allows(move.result)]
        assert sorted(map(str, found)) == sorted(map(str, expected))
        graph = found[rng.integers(len(found))]


def test_a_space_travels_without_its_caches():
    space = EssentialSpace(BDeu(counts(5, 0)))
    graph, size = space.parse("a -> c; b -> c"), len(pickle.dumps(space))
    scores = batched(space.neighbours(graph))
    assert len(pickle.dumps(space)) < size + 500
    twin = pickle.loads(pickle.dumps(space))
    assert twin.key(graph) == space.key(graph)
    assert batched(twin.neighbours(graph)).tolist() == scores.tolist()


def test_refusals():
    score = some_score(4, 0)
    with pytest.raises(EgvizError, match=r"breaks the background knowledge.*a and b may not be adjacent"):
        EssentialSpace(score, knowledge=Knowledge(forbidden_adjacencies=[("a", "b")])).parse("a -- b")
    with pytest.raises(EgvizError, match="no variable named z"):
        EssentialSpace(score, knowledge=Knowledge(required=[("a", "z")]))
    with pytest.raises(EgvizError, match="essential"):
        EssentialSpace(score).parse("a -> b -> c -> a")
    names = tuple(f"v{k}" for k in range(51))
    wide = Wishart(Covariance(names, np.eye(51), 100))
    with pytest.raises(EgvizError, match="at most 50 variables"):
        search(wide, "greedy", neighbourhood="perlman")
    complete = MixedGraph.build(lines=[(a, b) for a in names for b in names if a < b])
    with pytest.raises(EgvizError, match="cliques are too large"):
        EssentialSpace(wide).neighbours(complete)
