import numpy as np
import pytest

from egviz import read_table
from egviz.families.essential import methods
from egviz.families.search import search
from egviz.formats.samples import SAMPLES
from egviz.graphs.knowledge import Knowledge
from egviz.scores.bdeu import BDeu
from egviz.scores.wishart import Wishart
from tests.brute_knowledge import random_knowledge
from tests.families.essential.cases import counts, measurements, some_score


def test_auto_reaches_optima_that_ges_misses(monkeypatch):
    cases = [
        (some_score(9, seed), random_knowledge(9, seed) if seed > 7 else Knowledge()) for seed in range(14)
    ]
    optima = [search(score, "exact", knowledge=knowledge).best.log_score for score, knowledge in cases]
    monkeypatch.setattr(methods, "QUICK_VARIABLES", 0)
    reached = {"ges": 0, "order": 0, "auto": 0}
    for (score, knowledge), optimum in zip(cases, optima, strict=True):
        for method in reached:
            result = search(score, method, knowledge=knowledge, top=30)
            assert not result.proven
            assert len({kept.model for kept in result.models}) == len(result.models)
            for kept in result.models:
                assert knowledge.allows(kept.model)
                assert kept.log_score == pytest.approx(score.log_score(kept.model), abs=1e-6)
            reached[method] += result.best.log_score > optimum - 1e-6
    assert min(reached["auto"], reached["order"]) >= 12 > reached["ges"]


def test_a_seed_and_a_budget_reproduce_a_run():
    score = BDeu(SAMPLES["alarm"].network().sample(1000, 0))
    first, second = (search(score, seed=3, max_models=40_000) for _ in range(2))
    assert (first.ending, first.evaluated) == ("models", 40_000)
    assert [kept.model for kept in first.models] == [kept.model for kept in second.models]


def test_a_score_of_another_class_is_searched_by_its_own_formula():
    class Tempered(BDeu):
        def compute(self, subset):
            return super().compute(subset) / 2

    table = SAMPLES["alarm"].network().sample(200, 0)
    score = Tempered(table.select(table.names[:16]))
    best = search(score).best
    assert best.log_score == pytest.approx(score.log_score(best.model))


@pytest.mark.parametrize("method", ["auto", "ges", "order", "exact", "greedy", "moss"])
def test_one_variable(method):
    assert not search(BDeu(counts(1, 0)), method, workers=1).best.model.edges


def test_what_local_searches_do_on_rochdale():
    score = BDeu(read_table("rochdale"))

    def short_by(method, **choices):
        return -2685.784489 - search(score, method, restarts=1, **choices).best.log_score

    assert short_by("greedy", neighbourhood="perlman") == pytest.approx(18.11, abs=0.005)
    assert short_by("greedy") == pytest.approx(0.017, abs=0.0005)
    assert len(search(score, "moss", restarts=1, c_prime=1e-4, q=0).window(0.1)) == 8


@pytest.mark.parametrize("method", ["ges", "auto"])
def test_restarts_add_to_the_first_run(method, monkeypatch):
    monkeypatch.setattr(methods, "QUICK_VARIABLES", 0)
    once, often = (search(some_score(9, 1), method, restarts=runs, workers=1) for runs in (1, 3))
    assert often.evaluated > once.evaluated
    assert often.best.log_score >= once.best.log_score
    assert often.path == once.path


def test_measurements_are_left_unstandardised_if_the_score_says_so():
    score = Wishart(measurements(4, 0), standardise=False)
    best = search(score).best
    assert best.log_score == pytest.approx(score(best.model))


def test_counts_that_join_everything_end_at_the_limit_of_work(monkeypatch):
    monkeypatch.setattr(methods, "CROWDED_SECONDS", 0.0)
    codes = np.random.default_rng(0).integers(2, size=(20, 200))
    rows = {f"v{k}": row for k, row in enumerate(codes)} | {"count": [10**9] * 200}
    data = read_table(rows, roles={"count": "frequency"})
    result = search(data, "order")
    assert result.ending == "work"
    assert len(result.best.graph.edges) > methods.CROWDED * 20
