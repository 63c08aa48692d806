import math
import pickle
import threading
from itertools import combinations

import numpy as np
import pytest

import egviz
from egviz import EgvizError, SearchRecord
from egviz.graphs.knowledge import Knowledge
from egviz.searches import uncertainty
from egviz.searches.run import Progress
from tests.brute import classes, random_table
from tests.searches.toys import Enumerable, Rough, Toy


@pytest.fixture(scope="module")
def rochdale():
    return egviz.read_table("rochdale")


def texts(result):
    return [(str(scored.model), round(scored.log_score, 6)) for scored in result.models]


def test_finalists_are_rescored_and_never_mixed_with_the_rest():
    space = Rough()
    result = egviz.search(space, finalists=5)
    assert [scored.model for scored in result.models] == np.argsort(space.table)[-5:].tolist()
    assert {scored.standard_error for scored in result.models} == {0.01}
    assert result.rescored and "rescored" in result.summary and "proven" not in result.summary
    for scored in result.models:
        assert scored.probability == pytest.approx(result.posterior[scored.model])


def test_with_every_model_a_finalist_the_posterior_is_that_of_the_accurate_scores():
    space = Rough()
    result, accurate = egviz.search(space, finalists=64), np.exp(-np.array(space.table))
    assert dict(result.posterior) == pytest.approx(dict(enumerate(accurate / accurate.sum())), abs=1e-9)
    assert result.log_evidence == pytest.approx(math.log(accurate.sum()))


def test_slow_finalists_are_fewer_unless_they_are_asked_for():
    class Slow(Rough):
        def estimate_seconds(self, model):
            return 1.0

    assert [len(egviz.search(Slow(), finalists=count).models) for count in (None, 12)] == [6, 12]


def test_a_stop_while_rescoring_keeps_the_search_scores_and_says_so():
    stop = threading.Event()
    result = egviz.search(Rough(), stop=stop, progress=lambda now: "finalist 3" in now.stage and stop.set())
    assert len(result.models) == 64 and {scored.standard_error for scored in result.models} == {None}
    assert result.ending == "stopped" and "approximate" in result.summary


def test_occams_window():
    space = Enumerable()
    floor = max(space.table) + math.log(0.3)
    inside = {scored.model for scored in egviz.search(space).window(0.3)}
    assert inside == {model for model in space.models() if space.table[model] >= floor}


def test_the_model_prior_is_in_the_score_but_not_the_marginal_likelihood(rochdale):
    score = egviz.BDeu(rochdale, edge_penalty=2)
    best = egviz.search(score, "greedy").best
    assert best.exact and best.log_marginal_likelihood == pytest.approx(score(best.model))
    assert best.log_score == pytest.approx(score(best.model) - 2 * len(best.graph.edges))


def test_edges_come_from_chains_and_not_from_the_models_kept():
    space = Toy()
    result = egviz.search(space, "greedy", top=2)
    assert result.edges is None
    edges = result.edge_probabilities(tolerance=0.01)
    assert edges.basis == "chains"
    adjacency = {pair: edges.between(*pair).probability for pair in space.pairs}
    assert adjacency == pytest.approx(space.adjacency(), abs=0.03)
    assert edges.median_graph().lines == {frozenset(pair) for pair, p in adjacency.items() if p > 0.5}


def test_directions_by_enumeration_equal_brute_force():
    score = egviz.BDeu(random_table([2, 3, 2, 2], seed=4))
    weights = {graph: math.exp(score(graph) - score(egviz.parse_graph("a"))) for graph in classes(4)}
    edges = egviz.search(score, "greedy", edges=True).edges
    assert edges.basis == "enumeration"
    for a, b in combinations("abcd", 2):
        share = sum(w for graph, w in weights.items() if (b, a) in graph.arrows) / sum(weights.values())
        assert edges.between(b, a).forward == pytest.approx(share, abs=1e-9)


def test_the_bootstrap_is_given_on_request_only_and_under_that_name(rochdale):
    hurried = egviz.search(rochdale, "greedy", family="decomposable", restarts=1, edges=True, chain_steps=600)
    assert hurried.edges is None and "ask for the bootstrap" in hurried.notes[-1]
    result = hurried.with_edges(edges="bootstrap", replicates=20)
    assert (result.edges.basis, result.edges.draws) == ("bootstrap", 20)
    assert "frequency" in result.edges.to_pandas()
    assert result.edges.between("A", "G").frequency == 1 > result.edges.between("A", "H").frequency
    assert result.posterior is None and {edge.probability for edge in result.edges.edges} == {None}
    assert result.record().replay(rochdale).edges == result.edges


def test_edges_that_cannot_be_had_are_refused_with_the_reason():
    result = egviz.search(Toy(5, scale=50), "greedy")
    with pytest.raises(EgvizError, match="too soon to tell"):
        result.edge_probabilities(chain_steps=600)
    with pytest.raises(EgvizError, match="bootstrap needs"):
        result.edge_probabilities(edges="bootstrap")


def test_too_few_resamples_give_no_frequencies(rochdale, monkeypatch):
    stop, replicate = threading.Event(), uncertainty._replicate

    def once(seed, run):
        graph = yield from replicate(seed, run)
        stop.set()
        return graph

    monkeypatch.setattr(uncertainty, "_replicate", once)
    result = egviz.search(rochdale, "greedy", family="decomposable", restarts=1).with_edges(
        edges="bootstrap",
        stop=stop,
        workers=1,
    )
    assert result.edges is None and "not reached" in result.notes[-1]


@pytest.mark.parametrize(
    "choices",
    [
        {"method": "moss", "neighbourhood": "perlman", "ess": 2.0, "restarts": 2, "start": "A -- B"},
        {"method": "sss", "seconds": 0.05, "family": "decomposable"},
        {"method": "mc3", "seconds": 0.05, "family": "decomposable"},
        {"method": "greedy", "seconds": 100, "knowledge": Knowledge(tiers=[["A"], ["B", "C"]])},
        {"method": "ges"},
        {"family": "regression", "response": "A"},
    ],
)
def test_a_record_survives_json_and_replays_exactly(rochdale, choices):
    result = egviz.search(rochdale, seed=3, top=12, **choices)
    record = SearchRecord.model_validate_json(result.record().model_dump_json())
    assert "seconds" not in record.arguments()
    for again in (record.restore(rochdale), record.replay(rochdale), pickle.loads(pickle.dumps(result))):
        assert texts(again) == texts(result) and again.evaluated == result.evaluated
        assert list(again.path) == list(result.path) and again.edges == result.edges
    with pytest.raises(EgvizError, match="8 variables"):
        record.restore(rochdale.select("ABC"))


def test_a_record_never_names_a_host(rochdale):
    saved = egviz.search(rochdale, "greedy", top=2).record().model_dump(mode="json")
    for options in ("options", "replay_options"):
        saved[options] |= {"scheduler": "tcp://127.0.0.1:9", "workers": 200}
    record = SearchRecord.model_validate(saved)
    assert record.restore(rochdale).options.scheduler is None
    assert not {"scheduler", "workers"} & set(record.arguments())


def test_a_budget_of_the_users_replaces_those_of_the_space():
    class Hurried(Toy):
        def defaults(self, method):
            return {"seconds": 1e-9, "temperature": 0.5}

    assert egviz.search(Hurried(), "sss").ending == "seconds"
    result = egviz.search(Hurried(), "sss", max_models=50)
    assert (result.evaluated, result.options.temperature) == (50, 0.5)


def test_counts_of_binned_measurements_replay_as_counts():
    marks = egviz.read_table("marks")
    result = egviz.search(egviz.BDeu(marks), "greedy")
    assert result.best.log_score == pytest.approx(egviz.BDeu(marks)(result.best.model))
    assert texts(result.record().replay(marks)) == texts(result)


def test_events_end_with_the_result_and_closing_them_stops_the_search():
    *reports, result = egviz.search_events(Toy(), "moss")
    assert reports and all(isinstance(report, Progress) for report in reports)
    assert texts(result) == texts(egviz.search(Toy(), "moss"))
    threads = threading.active_count()
    events = egviz.search_events(Toy(), "sss", seconds=1e6)
    next(events)
    events.close()
    assert threading.active_count() == threads


def test_a_notebook_shows_names_as_text():
    table = egviz.Table.from_codes({"<b>x": "01", "y": "01"}, np.array([[0, 1] * 9] * 2))
    result = egviz.search(table, edges=True)
    assert "<b>" not in result._repr_html_() + result.edges._repr_html_()
    assert result.to_pandas().loc[1, "model"] == '"<b>x" -- y'


def test_the_markov_blanket_is_the_least_set_that_separates():
    for graph in classes(4):
        blanket = set(egviz.markov_blanket(graph, "a"))
        assert all(egviz.d_separated(graph, "a", v, blanket) for v in set("bcd") - blanket)
        assert not any(egviz.d_separated(graph, "a", v, set("bcd") - {v}) for v in blanket)


def test_the_winner_under_each_prior_is_that_of_brute_force(rochdale):
    table = rochdale.select("ABEH")
    graphs = [graph.renamed(dict(zip("abcd", "ABEH", strict=True))) for graph in classes(4)]
    result = egviz.search(egviz.BDeu(table))
    winners = list(egviz.prior_sensitivity(result, [0.01, 1, 100]))
    for winner in winners:
        score = egviz.BDeu(table, winner.size)
        assert winner.graph == max(graphs, key=score)
        assert winner.lead == pytest.approx(score(winner.graph) - score(result.best.model))
    assert winners[1].same and not winners[2].same


def test_a_race_has_one_start_and_one_budget(rochdale):
    runners = [egviz.Runner("greedy", "perlman"), "moss", "sss", "mc3"]
    standings = egviz.race(egviz.BDeu(rochdale), runners, 3_000, seed=1)
    assert standings.optimum == pytest.approx(-2685.7845, abs=1e-4)
    assert [lane.evaluated for lane in standings.lanes[1:]] == [3_000] * 3
    assert len({lane.curve[0] for lane in standings.lanes}) == 1
    assert standings.ranking()[-1].runner == runners[0]
    alone = egviz.search(egviz.BDeu(rochdale), "sss", seed=1, max_models=3_000)
    assert standings.lanes[2].scores == alone.search_scores


@pytest.mark.parametrize("name", ["rochdale", "czech"])
@pytest.mark.parametrize("method", ["order", "auto", "ges", "greedy", "moss", "sss", "mc3"])
def test_the_best_is_found_after_the_least_budget_that_reaches_it(name, method):
    def lane(budget):
        return egviz.race(name, [method], budget, optimum=0.0).lanes[0]

    whole = lane(30_000 if method == "order" else 2_000)
    enough, short = lane(whole.best_found_at), lane(whole.best_found_at - 1)
    assert short.scores[0] < enough.scores[0] == pytest.approx(whole.scores[0], abs=1e-6)
    assert enough.best_found_at == whole.best_found_at


def test_thinning_a_curve_keeps_the_point_that_found_the_best(rochdale, monkeypatch):
    def found_after():
        return [
            egviz.race(rochdale, ["mc3"], 2_000, optimum=0.0, seed=s).lanes[0].best_found_at for s in (0, 1)
        ]

    whole = found_after()
    monkeypatch.setattr("egviz.searches.run.MAX_CURVE_POINTS", 4)
    assert found_after() == whole


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"method": "tabu"}, "no method named tabu"),
        ({"method": "ges", "family": "graphical"}, "graphical family has no method named ges"),
        ({"method": "exact", "family": "graphical"}, "cannot list all its models on 8 variables"),
        ({"family": "tree"}, "no family named tree"),
        ({"secnds": 3}, "no setting named secnds"),
        ({"seconds": 0}, "seconds cannot be 0"),
        ({"seconds": math.nan}, "seconds cannot be nan"),
        ({"seed": -1}, "seed cannot be -1"),
        ({"method": "moss", "c": 0.01, "c_prime": 0.1}, "c′ cannot exceed c"),
        ({"neighbourhood": "near"}, "neighbourhood cannot be 'near'"),
        ({"ess": 5}, "The score has ess = 1"),
        ({"start": "A -> Z"}, "no variable named Z"),
    ],
)
def test_a_bad_request_names_its_cause(rochdale, choices, message):
    with pytest.raises(EgvizError, match=message):
        egviz.search(egviz.BDeu(rochdale), **choices)
