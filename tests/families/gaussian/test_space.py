from collections import deque
from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit

from egviz import (
    GaussianMarginal,
    Knowledge,
    ModelSettings,
    Wishart,
    make_space,
    parse_graph,
    read_table,
    search,
)
from egviz.experiments.efficiency import efficiency, linked_data
from egviz.experiments.five_cycle import five_cycle
from egviz.experiments.growth import growth, relevant
from egviz.experiments.models import covariance_of, draw_records, graph_of, yuan_lin_models
from egviz.experiments.yuan_lin import ESTIMATORS, kullback_leibler, yuan_lin
from egviz.families.gaussian import climbing
from egviz.families.gaussian.sampler import GibbsChain

BUTTERFLY = parse_graph("algebra -- mechanics -- vectors -- algebra -- analysis -- statistics -- algebra")
MARKS_EDGES = [0.9531, 0.8548, 0.1286, 0.1185, 0.9873, 0.1405, 0.1014, 0.9999, 0.9973, 0.7179]


def last(events):
    return deque(events, maxlen=1)[0]


def probabilities(result):
    names = result.space.names
    return [result.edges.between(a, b).probability for k, a in enumerate(names) for b in names[k + 1 :]]


def test_the_butterfly_wins_on_marks():
    result = search(read_table("marks"), family="gaussian", edges=True)
    assert result.evaluated == 1024 and result.best.model == BUTTERFLY
    assert result.best.log_marginal_likelihood == pytest.approx(-543.2339, abs=5e-5)
    assert result.best.probability == pytest.approx(0.366, abs=0.001)
    assert probabilities(result) == pytest.approx(MARKS_EDGES, abs=0.005)


def test_the_four_cycle_wins_on_heads():
    result = search(read_table("heads"), family="gaussian")
    assert result.best.model == parse_graph("l1 -- b1 -- b2 -- l2 -- l1")
    assert result.best.probability == pytest.approx(0.220, abs=0.002)
    assert result.posterior[result.best.model] == pytest.approx(result.best.probability)


@pytest.mark.parametrize("family", ["gaussian", "gaussian-decomposable"])
@pytest.mark.parametrize("method", ["greedy", "moss", "sss", "mc3"])
def test_every_method_finds_the_butterfly(family, method):
    finalists = 3 if family == "gaussian" else None
    result = search(
        read_table("marks"), method, family=family, max_models=1500, finalists=finalists, workers=1
    )
    assert result.best.model == BUTTERFLY


@pytest.mark.parametrize("method", ["auto", "exact", "ges", "greedy", "moss", "sss", "mc3"])
def test_every_essential_search_works_on_measurements(method):
    score = Wishart(read_table("marks"))
    result = search(score, method, max_models=None if method in ("auto", "exact") else 3000, workers=1)
    assert result.best.log_score == pytest.approx(score(result.best.model))
    assert result.best.log_score >= score(BUTTERFLY) - 1e-6


@pytest.mark.parametrize(("marginal", "r"), [("corrected", 0.0), ("laplace", 0.0), ("corrected", 0.9995)])
def test_rescoring_touched_components_equals_scoring_afresh(marginal, r):
    rng = np.random.default_rng(3)
    data = covariance_of(rng.normal(size=(30, 8)) * np.sqrt(1 - r) + rng.normal(size=(30, 1)) * np.sqrt(r))
    space = make_space("gaussian", data, ModelSettings(marginal=marginal, edge_penalty=0.3, delta=4))
    afresh = GaussianMarginal(Wishart(data, delta=4), marginal)
    for _ in range(4):
        neighbours = space.neighbours(space.random_model(rng))
        for i in range(len(neighbours)):
            graph = neighbours.model(i)
            expected = afresh(graph).value - 0.3 * len(graph.edges)
            assert [neighbours.log_score(i), space.log_score(graph)] == pytest.approx(
                [expected] * 2, abs=1e-4
            )


@pytest.mark.parametrize("marginal", ["corrected", "laplace"])
def test_scoring_every_graph_at_once_equals_scoring_each(marginal):
    data = linked_data().select(["x1", "x2", "x3", "x4", "x5"])
    settings = ModelSettings(marginal=marginal, edge_penalty=0.4, explanatory=("x1", "x5"))
    result = search(data, family="gaussian", settings=settings, top=2_000, finalists=0)
    each = {graph: result.space.log_score(graph) for graph in result.space.every_model()}
    assert {scored.model: scored.log_score for scored in result.models} == pytest.approx(each)
    assert result.proven and sum(scored.probability for scored in result.models) == pytest.approx(1)


@pytest.mark.parametrize("penalty", [0.0, -1.5])
def test_the_gibbs_chains_match_enumeration(penalty):
    run = {
        "family": "gaussian",
        "finalists": 3,
        "edge_penalty": penalty,
        "explanatory": ("mechanics", "analysis"),
    }
    exact = search(read_table("marks"), edges=True, **run)
    chains = search(read_table("marks"), "greedy", edges="chains", tolerance=0.002, **run)
    assert chains.edges.basis == "chains" and chains.posterior
    assert probabilities(chains) == pytest.approx(probabilities(exact), abs=0.01)


def test_chains_do_not_lean_towards_an_edge_that_closes_many_cycles():
    names = [f"x{v}" for v in range(1, 9)]
    free, *lines = product(names[:4], names[4:])
    others = [pair for pair in combinations(names, 2) if pair not in (free, *lines)]
    known = Knowledge(required=lines, forbidden_adjacencies=others)
    data = covariance_of(np.random.default_rng(0).normal(size=(40, 8)))
    space = make_space("gaussian", data, ModelSettings(knowledge=known, edge_penalty=-1.5))
    apart, joined = space.every_model()
    truth = expit(space.bayes_factor(apart, joined).value + 1.5)
    assert expit(space.log_score(joined) - space.log_score(apart)) > truth + 0.025
    result = search(space, "greedy", edges="chains", chain_steps=2_000, workers=1)
    assert result.edges.between(*free).probability == pytest.approx(truth, abs=0.012)
    assert not result.edges.approximate


def test_without_data_the_chains_give_back_the_prior_over_graphs():
    nothing = SimpleNamespace(delta=3.0, df=0, scale=np.eye(24), edge_penalty=0.8, discounts=None)
    pairs, rng = list(combinations(range(24), 2)), np.random.default_rng(0)
    chains = [GibbsChain(nothing, [0] * 24, pairs, rng, accurate) for accurate in (True, False)]
    accurate, leaning = (chain.run(400)[np.triu_indices(24, 1)].mean() - expit(-0.8) for chain in chains)
    assert abs(accurate) < 0.004 and leaning > 0.008


def test_screening_the_toggles_by_their_quadratic_gains_reaches_the_same_summit(monkeypatch):
    data = covariance_of(draw_records(yuan_lin_models(12)["AR(2)"], 300, np.random.default_rng(0)))
    plain = search(data, family="gaussian", finalists=0)
    monkeypatch.setattr(climbing, "_DEAR_FIT", 0)
    screened = search(data, family="gaussian", finalists=0)
    assert screened.best.model == plain.best.model and screened.ending == "finished"
    assert screened.evaluated < plain.evaluated / 5


def test_the_automatic_search_is_repeatable_and_no_worse_than_greedy_search():
    data = linked_data().select(f"x{v}" for v in range(1, 15))
    first, again, greedy = (
        search(data, m, family="gaussian", finalists=0) for m in ("auto", "auto", "greedy")
    )
    assert first.search_scores == again.search_scores
    assert first.best.log_score >= greedy.best.log_score - 1e-6


def test_a_search_with_more_variables_than_rows():
    data = covariance_of(np.random.default_rng(0).normal(size=(8, 12)))
    assert np.isfinite(search(data, family="gaussian", restarts=1, finalists=1).best.log_score)


def test_the_five_cycle_posterior_closes_in_on_the_truth():
    found = last(five_cycle(2_000, sizes=(10, 25, 5_000)))
    spreads = [draws.std() for draws in found.draws.values()]
    assert spreads == sorted(spreads, reverse=True) and len(found.draws[0]) == 2_000
    assert found.draws[5_000].mean() == pytest.approx(0.5, abs=0.05)


def test_the_race_gives_each_method_one_start_and_one_budget():
    found = last(efficiency(max_models=600))
    assert sum(map(bool, found.truth.nb)) == 10 and len(found.truth.nodes) == 25
    assert {(lane.evaluated, len(lane.scores)) for lane in found.standings.lanes} == {(600, 250)}
    assert len({lane.curve[0].top for lane in found.standings.lanes}) == 1


def test_yuan_and_lins_models_and_loss():
    smallest = [np.linalg.eigvalsh(precision)[0] for precision in yuan_lin_models(10).values()]
    assert smallest == pytest.approx([0.1, 0.04051, 0.29701, 0.28554, 0.39886, 1, 0.4, 0.0159], abs=1e-5)
    assert kullback_leibler(2 * np.eye(3), np.eye(3)) == pytest.approx(3 - 3 * np.log(2))
    assert sum(last(yuan_lin(1, sizes=(4,))).wins().values()) == 8


@pytest.mark.parametrize("method", ESTIMATORS)
def test_each_estimator_recovers_a_model_from_a_large_sample(method):
    units = np.array([1, 10, 0.1, 3, 1])
    truth = yuan_lin_models(5)["AR(2)"] / np.outer(units, units)
    fit = ESTIMATORS[method](draw_records(truth, 5_000, np.random.default_rng(0)))
    assert kullback_leibler(fit.precision, truth) < 0.02
    assert graph_of(truth).lines <= graph_of(np.triu(fit.joined) * 1.0).lines


def test_the_growth_experiment_on_a_few_columns():
    data = read_table("growth").select(
        ["growth", "GDP60", "LifeExp", "EquipInv", "Confucian", "Area", "Brit"]
    )
    found = last(growth(data, runs=2))
    expected = {"GDP60", "LifeExp", "EquipInv", "Confucian"}
    assert (
        set(relevant(found.inclusion))
        == set(relevant(found.adjacency))
        == set(found.common_neighbours)
        == expected
    )
    assert 0 < found.disagreement < 0.05
