import threading

import numpy as np
import pandas as pd
import pytest

from egviz import Table, default_score, race, read_table
from egviz.data.covariance import Covariance
from egviz.families.essential import orders, peeling, pool
from egviz.families.search import search
from egviz.graphs.essential import essential_graph
from egviz.graphs.knowledge import Knowledge
from egviz.graphs.mixed import MixedGraph
from egviz.scores import mixed, products
from egviz.scores.bdeu import BDeu
from egviz.scores.counting import CountMarginals
from egviz.scores.marginals import Marginals
from egviz.scores.mixed import MixedScore
from egviz.scores.wishart import Wishart
from tests.brute_knowledge import random_knowledge
from tests.families.essential.cases import counts, measurements, some_score


def mixed_frame(seed, gaps=0.0):
    """Eight columns that depend on earlier ones. Every other is a category, with a rare level."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(150, 8)) @ np.triu(
        rng.uniform(-1, 1, (8, 8)) * (rng.random((8, 8)) < 0.5) + np.eye(8)
    )
    frame = pd.DataFrame(values, columns=list("abcdefgh"))
    for name in "aceg":
        frame[name] = pd.qcut(frame[name], [0, 0.1, 0.5, 1], labels=["elm", "oak", "ash"]).astype(object)
    return frame.mask(rng.random(frame.shape) < gaps)


def dense(count, seed, rows=1000):
    """A score of rows from a DAG that joins a third of the pairs, and that DAG's class."""
    rng, square, names = np.random.default_rng(seed), (count, count), [f"x{v}" for v in range(count)]
    weights = (
        np.triu(rng.random(square) < 1 / 3, 1) * rng.choice([-1, 1], square) * rng.uniform(0.25, 1, square)
    )
    values = rng.normal(size=(rows, count)) @ np.linalg.inv(np.eye(count) - weights)
    dag = MixedGraph.build(names, [(names[a], names[b]) for a, b in np.argwhere(weights)])
    return Wishart(Covariance(dag.nodes, np.cov(values.T), rows)), essential_graph(dag)


@pytest.mark.parametrize("case", ["measurements", "mixed", "wide", "little room", "counts", "interpreted"])
def test_a_routine_gives_the_scores_own_marginals(case, monkeypatch):
    monkeypatch.setattr(mixed, "MAX_VARIABLES", 0 if case == "wide" else 100)
    monkeypatch.setattr(products, "_REUSED_COLUMNS", 3 if case == "little room" else 48)
    if case in ("counts", "interpreted"):
        score = BDeu(counts(8, 0))
        marginals = CountMarginals(score.table, 1.0) if case == "counts" else Marginals(8, score.compute)
    else:
        score = Wishart(measurements(8, 0)) if case == "measurements" else MixedScore(mixed_frame(0))
        marginals = score.marginals()
    routine, rng = marginals.routine(), np.random.default_rng(0)
    for subset in [0, 255, 127, 255, *rng.integers(256, size=30).tolist()]:
        wanted = np.append(rng.random(8) < 0.6, True)
        sets = [*(subset ^ 1 << x for x in range(8)), subset]
        expected = np.array([score.compute(each) if each else 0.0 for each in sets])
        row = routine.fill(subset, np.where(wanted, np.nan, expected))
        np.testing.assert_allclose(row, expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("sparing", [False, True])
@pytest.mark.parametrize("case", ["mixed", "mixed with gaps", "counts with gaps"])
def test_the_optimum_is_found_under_discounts_a_penalty_and_knowledge(case, sparing, monkeypatch):
    monkeypatch.setattr(orders, "is_sparing", lambda _: sparing)
    frame = mixed_frame(1, 0.1 * case.endswith("gaps"))
    score = (BDeu if case.startswith("counts") else MixedScore)(frame, edge_penalty=0.5)
    knowledge = Knowledge(tiers=[["h"], ["a", "b"]], required=[("g", "c"), ("c", "d")], max_parents=2)
    for known in (Knowledge(), knowledge):
        found, proven = (search(score, method, knowledge=known, top=1).best for method in ("order", "exact"))
        assert found.log_score == pytest.approx(proven.log_score, abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_it_sets_out_from_any_start_that_the_knowledge_allows(seed):
    score, knowledge = some_score(8, 2 * seed + 1), random_knowledge(8, seed)
    start = search(some_score(8, 2 * seed + 3), "ges", knowledge=knowledge).best.model
    result = search(score, "order", knowledge=knowledge, start=start, top=1000)
    assert all(knowledge.allows(kept.model) for kept in result.models)
    assert result.best.log_score >= score.log_score(start)


def test_a_dense_graph_that_traps_ges_is_recovered():
    score, truth = dense(25, 0)
    assert search(score, "ges").best.log_score < score.log_score(truth) - 50
    assert search(score).best.log_score >= score.log_score(truth) - 1e-6


@pytest.mark.parametrize("known", [False, True])
def test_the_pool_reaches_optima_that_one_climb_misses(known, monkeypatch):
    monkeypatch.setattr(orders, "is_pooling", lambda _: pooling)
    monkeypatch.setattr(orders.Orders, "_deadline", lambda self: 2 * self._first_climb)
    reached = [0, 0]
    for seed in range(5):
        score = BDeu(counts(11, seed, rows=1000), edge_penalty=0.5)
        knowledge = random_knowledge(11, seed) if known else Knowledge()
        optimum = search(score, "exact", knowledge=knowledge, top=1).best.log_score
        for pooling in (False, True):
            best = search(score, "order", knowledge=knowledge, top=1).best
            assert knowledge.allows(best.model) and best.log_score < optimum + 1e-6
            reached[pooling] += best.log_score > optimum - 1e-6
    assert reached[False] < reached[True] == 5


@pytest.mark.parametrize("seed", range(3))
def test_peeling_alone_recovers_a_dense_graph_from_ample_rows(seed):
    score, truth = dense(16, seed, rows=200_000)
    tour = np.random.default_rng(seed).permutation(16).tolist()
    parents = peeling.peeled(score.marginals().products, tour, 8, peeling.WEIGHINGS[0], int)
    found = essential_graph(MixedGraph(truth.nodes, tuple(parents), (0,) * 16))
    assert len(set(found.edges) ^ set(truth.edges)) <= 2


def test_a_peeled_order_frees_a_first_climb_that_is_trapped(monkeypatch):
    monkeypatch.setattr(orders.Orders, "_deadline", lambda self: 0)  # no kicks to speak of
    cases = [dense(36, seed) for seed in range(3)]

    def shortfalls():
        return np.array([score.log_score(truth) - search(score).best.log_score for score, truth in cases])

    peeled = shortfalls()
    monkeypatch.setattr(peeling, "MOST_PEELED", 0)
    climbed = shortfalls()
    assert all(peeled < climbed + 1) and 4 * peeled.sum() < climbed.sum()


def test_a_full_pool_does_no_harm(monkeypatch):
    monkeypatch.setattr(pool, "MOST_FAMILIES", 3)
    score = BDeu(counts(8, 1))
    best = search(score, "order").best
    monkeypatch.setattr(orders, "POOLING", 0)
    assert best.log_score >= search(score, "order").best.log_score
    assert best.log_score == pytest.approx(score.log_score(best.model), abs=1e-6)


@pytest.mark.parametrize(("count", "parents", "levels"), [(19, 4, 2), (21, 3, 3), (40, 2, 2)])
def test_parents_that_tell_nothing_in_smaller_groups_are_found(count, parents, levels):
    codes = np.random.default_rng(count).integers(levels, size=(count, 1500))
    codes[-1] = codes[3 : 3 + parents].sum(axis=0) % levels
    table = Table.from_codes({f"v{v}": "012"[:levels] for v in range(count)}, codes)
    family = [f"v{v}" for v in (*range(3, 3 + parents), count - 1)]
    found, proven = (search(each, edge_penalty=3).best.model for each in (table, table.select(family)))
    assert len(proven.edges) == parents
    assert {name for edge in found.edges for name in edge[:2]} == set(family) and len(found.edges) == parents
    capped = search(table, edge_penalty=3, knowledge=Knowledge(max_parents=parents - 1))
    assert not capped.best.model.edges


def test_a_budget_is_spent_on_going_further():
    score = dense(22, 0, rows=40)[0]
    usual = search(score)
    longer = search(score, max_models=4 * usual.evaluated)
    assert (usual.ending, longer.ending, longer.evaluated) == ("finished", "models", 4 * usual.evaluated)
    assert longer.best.log_score >= usual.best.log_score


@pytest.mark.parametrize("kind", ["measurements", "counts"])
def test_a_search_that_the_clock_stopped_replays(kind):
    score = dense(25, 1)[0] if kind == "measurements" else BDeu(counts(14, 0, rows=1000))
    result = search(score, "order", seconds=0.02)
    assert result.record().replay(result.space.problem.data).search_scores == result.search_scores


def test_emptying_the_cache_of_marginals_does_no_harm(monkeypatch):
    monkeypatch.setattr(orders, "MOST_ROWS", 4)
    score = some_score(8, 1)
    assert search(score, "order").best.model == search(score, "exact").best.model


def test_the_order_of_the_columns_does_not_matter():
    table = read_table("alarm", sample_size=300)
    shuffled = table.select(np.random.default_rng(0).permutation(table.names).tolist())
    first, second = (search(each, "order", max_models=200_000) for each in (table, shuffled))
    assert first.best.model == second.best.model


def test_a_score_that_fails_inside_the_kernel_is_heard():
    class Fragile(BDeu):
        def compute(self, subset):
            return 1 / 0 if subset.bit_count() > 2 else super().compute(subset)

    with pytest.raises(ZeroDivisionError):
        search(Fragile(counts(8, 0)), "order")


def test_an_endless_search_reports_and_stops():
    stop = threading.Event()

    def report(progress):
        if "orders" in progress.stage:
            stop.set()

    assert (
        search(some_score(8, 1), "order", max_models=10**15, progress=report, stop=stop).ending == "stopped"
    )


def test_it_takes_turns_in_a_race():
    standings = race(default_score("rochdale"), ["order", "greedy"], max_models=20_000)
    lane = standings.lanes[0]
    assert (str(lane.runner), lane.evaluated) == ("Order search", 20_000)
    assert lane.scores[0] == pytest.approx(standings.optimum)
