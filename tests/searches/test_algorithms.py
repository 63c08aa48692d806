import math
from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest

import egviz
from egviz.searches import moss
from egviz.searches import run as run_module
from egviz.searches.run import Interrupted, Run
from tests.brute import classes, random_table
from tests.searches.toys import Enumerable, Toy

WALKS = ("greedy", "moss", "sss", "mc3")


def found(result):
    return [(scored.model, scored.log_score) for scored in result.models]


@pytest.mark.parametrize("held", [10, 10**6])
def test_the_run_keeps_the_best_distinct_models(held, monkeypatch):
    monkeypatch.setattr(run_module, "MAX_HELD_NEIGHBOURS", held)
    space = Toy(5)
    run = Run(space, top=7)
    for model in space.models():
        run.scan(space.neighbours(model))
    assert [kept.model for kept in run.ranked()] == np.argsort(space.table)[::-1][:7].tolist()
    assert run.evaluated == 10 * 1024
    assert all(a.evaluated < b.evaluated and a.top[0] <= b.top[0] for a, b in pairwise(run.whole_curve()))


def test_a_batch_builds_no_model_and_skips_unscorable_ones():
    built = []
    run = Run(Toy(), top=3)
    run.keep_batch(np.array([1.0, math.nan, 5.0, -math.inf, 2.0, 2.0, 0.0]), int, built.append)
    assert [kept.key for kept in run.ranked()] == [2, 4, 5]
    assert built == []


def test_the_clock_stands_still_for_the_compiler(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(run_module.time, "monotonic", lambda: now[0])

    def loading(work):
        yield True
        now[0] = 30.0
        yield True

    monkeypatch.setattr(run_module, "loading", loading)
    run = Run(Toy(), seconds=2)
    run.load(print)
    now[0] = 31.0
    run.spend()
    now[0] = 32.0
    with pytest.raises(Interrupted):
        run.spend()


@pytest.mark.parametrize("method", WALKS)
def test_a_seed_and_a_budget_reproduce_a_run(method):
    restarts = None if method == "mc3" else 20
    runs = [egviz.search(Toy(5), method, seed=seed, max_models=137, restarts=restarts) for seed in (1, 1, 2)]
    assert [run.evaluated for run in runs] == [137] * 3
    assert runs[0].ending == "models"
    assert found(runs[0]) == found(runs[1]) != found(runs[2])


@pytest.mark.parametrize("method", WALKS)
def test_a_stop_is_heard_inside_a_neighbourhood(method):
    class AfterThree:
        asked = 0

        def is_set(self):
            self.asked += 1
            return self.asked >= 3

    result = egviz.search(Toy(5), method, stop=AfterThree())
    assert (result.ending, result.evaluated) == ("stopped", 3)
    assert len(result.models) >= 2


def test_greedy_search_ends_at_a_local_optimum():
    space = Toy(5)
    steps = [step for step, _ in egviz.search_steps(space, "greedy")]
    assert all(b.log_score == a.scores.max() > a.log_score for a, b in pairwise(steps))
    assert steps[-1].chosen is None and steps[-1].scores.max() < steps[-1].log_score


@pytest.mark.parametrize("held", [1, 10**6])
def test_moss_without_pruning_explores_every_model_once(held, monkeypatch):
    monkeypatch.setattr(moss, "MAX_HELD_NEIGHBOURS", held)
    space = Toy()
    steps = egviz.search_steps(space, "moss", c_prime=1e-30, q=0, restarts=1)
    assert sorted(step.model for step, _ in steps) == space.models()


def test_moss_keeps_its_list_within_c_prime_and_cuts_it_to_c():
    steps = [step for step, _ in egviz.search_steps(Toy(5, scale=2), "moss", c_prime=0.01, q=0.3, restarts=1)]
    for step in steps:
        scores = [kept.log_score for kept in step.listed]
        assert min(scores) >= max(scores) + math.log(0.1 if step.cut else 0.01)
    for before, after in pairwise(steps):
        waiting = [kept.model for kept, flag in zip(before.listed, before.unexplored, strict=True) if flag]
        assert after.model in waiting
    assert not steps[-1].unexplored.any() and {step.cut for step in steps} == {True, False}


def test_moss_bounds_its_list_under_a_flat_posterior(monkeypatch):
    monkeypatch.setattr(moss, "MAX_LISTED", 20)
    steps = [step for step, _ in egviz.search_steps(Toy(5, scale=0), "moss", restarts=1)]
    assert max(len(step.listed) for step in steps) == len(steps) == 20


@pytest.mark.parametrize(("method", "temperature"), [("moss", 1), ("sss", 1), ("sss", 3)])
def test_the_next_model_is_drawn_in_proportion_to_its_posterior(method, temperature):
    space, options = Toy(3, seed=3), {"q": 0} if method == "moss" else {"temperature": temperature}
    runs = (egviz.search_steps(space, method, seed=seed, restarts=1, **options) for seed in range(600))
    seconds = Counter(next(islice(run, 1, None))[0].model for run in runs)
    weights = np.exp(np.array([space.table[m] for m in (1, 2, 4)]) / temperature)
    assert [seconds[m] / 600 for m in (1, 2, 4)] == pytest.approx(weights / weights.sum(), abs=0.06)


def visits(target, steps, **options):
    chain = egviz.search_steps(target, "mc3", chains=1, iterations=steps, **options)
    # Counting by identity first spares most of the hashing of graphs.
    models = [step.model for step, _ in chain]
    objects, counts = {id(model): model for model in models}, Counter()
    for identity, times in Counter(map(id, models)).items():
        counts[objects[identity]] += times
    return counts


def test_mc3_follows_the_posterior_where_neighbourhoods_differ_in_size():
    space = Toy(most=2)
    counts = visits(space, 40_000)
    assert sum(abs(counts[model] / 40_000 - p) for model, p in space.posterior().items()) / 2 < 0.03


@pytest.mark.parametrize("neighbourhood", ["boundary", "perlman"])
def test_with_no_data_mc3_is_uniform_over_the_185_essential_graphs(neighbourhood):
    table = random_table([2, 2, 2, 2])
    nothing = table.reweighted(np.zeros_like(table.weights))
    counts = visits(egviz.BDeu(nothing), 185_000, neighbourhood=neighbourhood)
    assert set(counts) == set(classes(4))
    shares = np.array(list(counts.values())) / 185_000
    assert np.abs(shares - 1 / 185).sum() / 2 < 0.05
    # Without the proposal ratio, visits would be proportional to the number of neighbours: a slope of 1.
    space = egviz.make_space("essential", nothing, egviz.ModelSettings(neighbourhood=neighbourhood))
    sizes = [len(space.neighbours(graph)) for graph in counts]
    assert abs(np.polyfit(np.log(sizes), np.log(shares), 1)[0]) < 0.15


def test_jumps_between_the_best_models_leave_the_posterior_as_it_is():
    space = Toy(5, most=4, scale=1.5)
    steps = egviz.search_steps(space, "mc3", top=30, jumps=True, iterations=20_000)
    counts, posterior = Counter(step.model for step, _ in steps), space.posterior()
    top = sorted(posterior, key=posterior.get)[-30:]
    assert sum(counts[m] for m in top) / 80_000 == pytest.approx(sum(posterior[m] for m in top), abs=0.02)
    assert [counts[m] / 80_000 for m in top] == pytest.approx([posterior[m] for m in top], abs=0.01)


@pytest.mark.parametrize("neighbourhood", ["boundary", "perlman"])
def test_default_mc3_matches_the_exact_czech_posterior(neighbourhood):
    # On Perlman's moves these chains first agree within a minor mode, and are wrong there by a half.
    exact = {
        "AB": 0.002048, "AC": 0.999261, "AD": 0.423241, "AE": 0.902803, "AF": 0.02443,
        "BC": 1.0, "BD": 0.001475, "BE": 0.659254, "BF": 0.156093, "CD": 0.001149,
        "CE": 0.290536, "CF": 0.016215, "DE": 0.729613, "DF": 0.026124, "EF": 0.065029,
    }  # fmt: skip
    result = egviz.search(
        egviz.BDeu(egviz.read_table("czech")), "mc3", workers=1, neighbourhood=neighbourhood
    )
    assert result.convergence.agree and result.edges.basis == "chains"
    assert {pair: result.edges.between(*pair).probability for pair in exact} == pytest.approx(exact, abs=0.02)


def test_chains_that_are_stuck_apart_do_not_agree():
    result = egviz.search(Toy(5, scale=50), "mc3", iterations=2_500, jumps=False)
    assert not result.convergence.agree and result.convergence.spread > 0.9
    assert result.posterior is None and (result.edges.doubts[0].low, result.edges.doubts[0].high) == (0, 1)


def test_one_chain_never_claims_agreement():
    assert egviz.search(Toy(3), "mc3", chains=1, iterations=3_000).edges is None


def test_exact_search_gives_the_whole_posterior():
    space = Enumerable(scale=20)
    result = egviz.search(space, top=5, edges=True)
    posterior = space.posterior()
    assert result.proven and result.evaluated == 64
    assert [scored.model for scored in result.models] == sorted(posterior, key=posterior.get)[::-1][:5]
    assert [scored.probability for scored in result.models] == pytest.approx(
        [posterior[scored.model] for scored in result.models]
    )
    adjacency = {pair: result.edges.between(*pair).probability for pair in space.pairs}
    assert adjacency == pytest.approx(space.adjacency(), abs=1e-9)


def test_an_enumeration_cut_short_proves_nothing():
    result = egviz.search(Enumerable(), "exact", max_models=30)
    assert not result.proven and result.log_evidence is None
    assert {scored.probability for scored in result.models} == {None} and result.posterior is None


@pytest.mark.parametrize("method", [*WALKS, "auto"])
@pytest.mark.parametrize("family", ["essential", "decomposable"])
def test_a_space_of_one_model(method, family):
    result = egviz.search(random_table([2]), method, family=family, edges=True, seconds=60)
    assert dict(result.posterior) == pytest.approx({scored.model: 1.0 for scored in result.models})
    assert result.edges.edges == () and result.ending == "finished"
