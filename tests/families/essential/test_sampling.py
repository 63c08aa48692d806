"""Draws and chains follow the posterior over classes, and say where they are in doubt."""

import threading
from dataclasses import replace

import numpy as np
import pytest

import egviz
from egviz import BDeu, Knowledge, MixedGraph, Wishart
from egviz.bits import mask_of
from egviz.families.essential import space as spaces
from egviz.families.essential.sampling import candidates, kernels, ladders, warm_up
from egviz.families.essential.sampling.arrays import as_rows, new_chain, new_table
from egviz.plots.search import edge_drawing, trace_figure
from tests.brute import NAMES, classes
from tests.brute_knowledge import complies, random_knowledge
from tests.brute_posterior import by_layers, errors, joined
from tests.families.essential.cases import counts, measurements

TIERS = Knowledge(tiers=[["a", "b"], ["c"], ["d"]], required=[("b", "a")], max_parents=3)


@pytest.mark.parametrize("knowledge", [Knowledge(), *(random_knowledge(4, seed) for seed in range(6))])
def test_the_dags_that_comply_share_out_their_class_and_each_shows_its_edges(knowledge):
    names = NAMES[:4]
    chain = new_chain(knowledge.rules(names), 1, np.random.default_rng(0))
    listed = kernels.Candidates(np.arange(5), as_rows([0] * 4, 4, 4), np.zeros((1, 4)))
    for graph, dags in classes(4).items():
        total, allowed = 0.0, [dag for dag in dags if complies(dag, knowledge)]
        for dag in allowed:
            parents = [mask_of(names.index(a) for a, b in dag if b == name) for name in names]
            # With one candidate for each vertex, a draw can only be this DAG.
            listed.sets[:] = as_rows(parents, 4, 4)
            table, share, found = new_table(4, listed), np.zeros(1), np.zeros((2, 4, 4))
            kernels.sum_within(table, 4, listed, 0, np.inf)
            kernels.sum_dags(table, 4)
            kernels.draw_dags(table, listed, 0, chain, np.zeros((1, 4), np.int64), share, found)
            arrows, lines = ([(names[a], names[b]) for a, b in np.argwhere(each)] for each in found)
            assert MixedGraph.build(names, arrows, lines) == graph
            total += share.item()
        assert total == pytest.approx(min(len(allowed), 1))


def assert_honest(edges, answer, worst):
    found = errors(edges, answer)
    assert max(found)[0] < worst and all(off < 4 * stated + 0.01 for off, stated in found)


def gappy_mixed():
    frame = egviz.read_table("nhefs").select(["age", "sex", "race", "income", "cholesterol"]).to_pandas()
    return egviz.MixedScore(egviz.read_table(frame.head(120).mask(np.eye(120, 5, dtype=bool))))


@pytest.mark.parametrize(
    ("score", "knowledge"),
    [
        (lambda: BDeu(counts(5, 0, 60), 4.0, 0.5), TIERS),
        (lambda: Wishart(measurements(5, 1, 30, 0.9), edge_penalty=-1), None),
        (gappy_mixed, None),
    ],
)
def test_draws_and_chains_match_the_enumeration(score, knowledge, monkeypatch):
    answer = joined([egviz.search(score := score(), knowledge=knowledge).edges])
    monkeypatch.setattr(spaces, "MAX_ENUMERATED", 0)
    result = egviz.search(score, "ges", knowledge=knowledge, edges=True, tolerance=0.01)
    assert result.edges.basis == "draws" and "independent draws" in result.edges.description
    assert_honest(result.edges, answer, 0.03)
    chained = result.with_edges(edges="chains", chain_steps=800, tolerance=0.01)
    assert_honest(chained.edges, answer, 0.04)
    assert all(
        result.space.knowledge.allows(model) for model in [*result.posterior, *chained.posterior][::20]
    )


def test_sets_of_parents_that_are_not_listed_keep_their_probability(monkeypatch):
    score = Wishart(measurements(5, 2, 20))
    monkeypatch.setattr(candidates, "BEST_OF_A_SIZE", 1)
    monkeypatch.setattr(warm_up, "STAGES", 1)
    monkeypatch.setattr(warm_up, "WIDENED", 0)
    monkeypatch.setattr(ladders, "DEPTH", 1.0)
    edges = egviz.search(score, "ges", edges="chains", chain_steps=1500).edges
    assert_honest(edges, joined([egviz.search(score).edges]), 0.04)


def test_draws_match_those_of_another_algorithm_beyond_enumeration():
    score = Wishart(measurements(7, 3, 400))
    result = egviz.search(score, edges=True)
    assert_honest(result.edges, by_layers(score, 10_000, 0), 0.03)
    assert (
        result.record().replay(score.data).edges == result.record().restore(score.data).edges == result.edges
    )


def test_huge_classes_are_left_to_the_chains():
    # Every DAG drawn would be of the complete graph, whose class has 7! members.
    score = Wishart(measurements(7, 0), edge_penalty=-12)
    assert egviz.search(score, "ges", edges=True, chain_steps=800).edges.basis == "chains"


@pytest.mark.parametrize(
    "choices", [{"edges": True, "chain_steps": 800}, {"method": "mc3", "workers": 1}], ids=["default", "mc3"]
)
def test_a_parity_that_no_single_edge_hints_at_is_found(choices, monkeypatch):
    monkeypatch.setattr(ladders, "MOST_LEAPING", 0)  # as with more variables
    codes = np.random.default_rng(0).integers(2, size=(19, 600))
    codes[18] = codes[:4].sum(axis=0) % 2
    table = egviz.Table.from_codes({f"v{v}": "01" for v in range(19)}, codes)
    result = egviz.search(table, edge_penalty=3, chains=3, tolerance=0.02, **choices)
    # The other variables are noise, and all but never join these five.
    alone = egviz.search(table.select(["v0", "v1", "v2", "v3", "v18"]), edge_penalty=3)
    assert_honest(result.edges, joined([alone.edges]), 0.1)
    assert set(result.best.model.edges) == set(alone.best.model.edges)


def test_chains_after_a_weak_search_know_all_that_auto_finds(monkeypatch):
    monkeypatch.setattr(candidates, "SCREENING_WORK", 0)  # as with many rows
    monkeypatch.setattr(ladders, "MOST_LEAPING", 0)
    codes = np.random.default_rng(1).integers(2, size=(19, 600))
    codes[18] = codes[:4].sum(axis=0) % 2
    table = egviz.Table.from_codes({f"v{v}": "01" for v in range(19)}, codes)
    result = egviz.search(table, "ges", edge_penalty=3, edges=True, chains=3, tolerance=0.02, chain_steps=800)
    alone = egviz.search(table.select(["v0", "v1", "v2", "v3", "v18"]), edge_penalty=3)
    assert_honest(result.edges, joined([alone.edges]), 0.1)
    assert "above the search's best" in result.notes[-1]


@pytest.fixture(scope="module")
def doubtful():
    return egviz.search("czech", "ges", edges="chains", chain_steps=800, tolerance=0.002)


def test_edges_in_doubt_are_named_and_the_settled_ones_kept(doubtful):
    edges, exact = doubtful.edges, egviz.search("czech").edges
    assert doubtful.posterior is None and doubtful.bootstrap is None and not doubtful.convergence.agree
    worst = edges.doubts[0]
    assert str(worst) in edges.description and edges.doubt(worst.b, worst.a) == worst
    assert worst.low < worst.high and edges.to_pandas()["in doubt"].str.contains(worst.range).any()
    settled = [edge for edge in edges.edges if not edges.doubt(edge.a, edge.b)]
    assert settled and all(edge.standard_error <= 0.004 for edge in settled)
    for edge in settled:
        assert edge.probability == pytest.approx(exact.between(edge.a, edge.b).probability, abs=0.02)


def test_doubts_and_traces_are_saved_replayed_and_drawn(doubtful):
    record, edges = (
        egviz.SearchRecord.model_validate_json(doubtful.record().model_dump_json()),
        doubtful.edges,
    )
    assert record.restore("czech").edges == record.replay("czech").edges == edges
    assert record.restore("czech").posterior is None
    assert [len(trace_figure(trace).data) for trace in edges.traces] == [4] * 6
    assert edge_drawing(edges)[1] != edge_drawing(replace(edges, doubts=()))[1]


def test_the_warm_up_can_be_stopped(monkeypatch):
    stop = threading.Event()
    monkeypatch.setattr(warm_up.WarmUp, "_widen", lambda *_: stop.set())
    result = egviz.search("rochdale", edges="chains", stop=stop)
    assert result.ending == "stopped" and result.edges is None
