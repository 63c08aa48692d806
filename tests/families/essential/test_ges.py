from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from egviz import MixedGraph, boundary_moves, essential_graph
from egviz.data.table import Table
from egviz.families.essential import methods
from egviz.families.essential.ges import step_label
from egviz.families.essential.operators import Editable, parent_sets, turn_obstacle, turns
from egviz.families.essential.space import EssentialSpace
from egviz.families.search import search, space_of
from egviz.formats.samples import SAMPLES
from egviz.graphs.classes import class_members
from egviz.graphs.essential import completion
from egviz.graphs.knowledge import Knowledge
from egviz.scores.bdeu import BDeu
from tests.brute import random_dag
from tests.brute_knowledge import random_knowledge
from tests.families.essential.cases import counts, some_score


def turned(graph):
    """The other classes that reversing one arrow of one member reaches."""
    found = set()
    for dag in class_members(graph):
        for a, b in dag.arrows:
            found.add(completion(MixedGraph.build(dag.nodes, dag.arrows - {(a, b)} | {(b, a)})))
    return found - {None, graph}


def ges_by_definition(score, knowledge, graph):
    def step(sign):
        return lambda g: {m.result for m in boundary_moves(g) if len(m.result.edges) - len(g.edges) == sign}

    path, length = [graph], 0
    while len(path) > length:
        length = len(path)
        for options in (step(1), step(-1), turned):
            while True:
                best = max(filter(knowledge.allows, options(path[-1])), key=score.log_score, default=path[-1])
                if score.log_score(best) < score.log_score(path[-1]) + 1e-6:
                    break
                path.append(best)
    return path


@pytest.mark.parametrize("seed", range(30))
def test_turning_equals_reversing_an_arrow_of_some_member(seed):
    graph = essential_graph(random_dag(6, [0.3, 0.6, 0.85][seed % 3], seed))
    space, state, found = EssentialSpace(some_score(6, seed)), Editable.of(graph), {}
    for y in range(6):
        families = [space.gains.toggles(y, parents) for parents in parent_sets(graph.pa, graph.nb, y, 99)]
        for gain, x, parents, _ in turns(state, y, families, -1, space.gains.toggles, -np.inf):
            if not turn_obstacle(state, x, y, parents):
                trial = state.copy()
                trial.turn(x, y, parents)
                found[trial.graph(graph.nodes)] = gain + space.log_score(graph)
    assert found == pytest.approx({other: space.score.log_score(other) for other in turned(graph)})


@pytest.mark.parametrize("seed", range(24))
def test_each_step_is_the_best_of_its_phase(seed):
    score = some_score(6, seed)
    knowledge = random_knowledge(6, seed) if seed >= 12 else Knowledge()
    space, _ = space_of(score, knowledge=knowledge)
    start = space.random_model(np.random.default_rng(seed))
    result = search(space, "ges", start=start)
    assert list(result.path) == ges_by_definition(score, knowledge, start)
    assert result.best.model == result.path[-1]
    for kept in result.models:
        assert kept.log_score == pytest.approx(score.log_score(kept.model), abs=1e-7)


@cache
def alarm():
    return SAMPLES["alarm"].network().sample(2000, 1)


@pytest.mark.parametrize("method", ["ges", "auto"])
def test_the_order_and_names_of_the_columns_do_not_matter(method):
    table = alarm()
    shuffled = table.select(np.random.default_rng(0).permutation(table.names).tolist())
    original = {f"x{v}": name for v, name in enumerate(shuffled.names)}
    renamed = Table(tuple(original), shuffled.levels, shuffled.codes, shuffled.weights)
    first, second = search(BDeu(table), method), search(BDeu(renamed), method)
    assert [graph.renamed(original) for graph in second.path] == list(first.path)
    assert second.best.model.renamed(original) == first.best.model
    assert first.best.log_score == pytest.approx(BDeu(table).log_score(first.best.model), abs=1e-6)


def test_copies_of_a_column_give_one_result_in_any_order():
    table = counts(3, 2)
    copies = Table(
        (*table.names, "d"), table.levels + table.levels[:1], table.codes[[0, 1, 2, 0]], table.weights
    )
    results = {search(BDeu(copies.select(order)), "ges").best.model for order in ("abcd", "dcba", "bdac")}
    assert len(results) == 1


def test_every_step_of_a_path_has_words():
    score = some_score(6, 1)
    starts = [essential_graph(random_dag(6, 0.4, seed)) for seed in range(5)]
    paths = [search(score, "ges", start=start).path for start in starts]
    for before, after in (step for path in paths for step in pairwise(path)):
        phase = {1: "Forward", -1: "Backward", 0: "Turning"}[len(after.edges) - len(before.edges)]
        assert step_label(before, after).startswith(phase)


def test_weak_insertions_are_rationed(monkeypatch):
    # With no data, every edge gains exactly the negative penalty.
    table = counts(6, 0, rows=0)
    assert len(search(BDeu(table, edge_penalty=-0.5), "ges").best.model.edges) == 15
    monkeypatch.setattr(methods, "MANY_VARIABLES", 7)
    weak, strong = (search(BDeu(table, edge_penalty=penalty), "ges") for penalty in (-0.5, -1.5))
    assert (len(weak.best.model.edges), len(strong.best.model.edges)) == (7, 15)
    assert "stopped adding edges" in weak.notes[0]
    assert not strong.notes


def test_auto_adds_weak_edges_last_among_many_variables(monkeypatch):
    monkeypatch.setattr(methods, "MANY_VARIABLES", 7)
    monkeypatch.setattr(methods, "explore_near_best", lambda *_: None)
    score = BDeu(SAMPLES["alarm"].network().sample(0, 0), edge_penalty=-0.5)
    assert len(search(score).best.model.edges) == 37
