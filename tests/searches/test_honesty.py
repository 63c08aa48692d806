"""A result says what is approximate, and follow-up questions keep to the model that was searched."""

import numpy as np
import pandas as pd
import pytest

from egviz import ModelSettings, Wishart, make_space, prior_sensitivity, read_table, search
from egviz.families.loglinear import family as loglinear
from egviz.scores.estimate import Estimate
from tests.searches.toys import Enumerable


def categories(rows, columns, levels):
    codes = np.random.default_rng(0).integers(levels, size=(rows, columns))
    return read_table(pd.DataFrame(codes, columns=list("ABCDEFGHIJ"[:columns])).map("level {}".format))


@pytest.mark.parametrize("marginal", ["corrected", "laplace"])
def test_laplace_scores_are_not_called_accurate(marginal):
    result = search(read_table("heads"), family="gaussian", marginal=marginal)
    assert not result.rescored and len(result.models) == 64
    assert "approximate" in result.summary and "accurately" not in result.summary


@pytest.mark.parametrize(("rough", "words"), [(2, "2 of them only approximately"), (64, "are approximate")])
def test_finalists_that_stay_approximate_are_counted(rough, words):
    class Patchy(Enumerable):
        exact = False

        def estimate(self, model, seed=0):
            return Estimate(self.table[model], None if model < rough else 0.01)

    summary = search(Patchy(), finalists=64).summary
    assert words in summary and "accurately" not in summary


def test_a_tiny_laplace_error_is_not_called_exact():
    space = make_space("gaussian", read_table("heads"), ModelSettings(delta=1e5, marginal="corrected"))
    assert 0 < space.estimate(space.parse("l1 -- b1 -- b2 -- l2 -- l1")).standard_error < 1e-3


@pytest.mark.parametrize(("family", "approximate"), [("hierarchical", True), ("decomposable", False)])
def test_edge_probabilities_say_if_their_scores_are_approximate(family, approximate):
    result = search(read_table("czech").select("ABC"), family=family, finalists=0 if approximate else None)
    edges = result.edge_probabilities()
    assert edges.approximate == approximate == ("approximate" in edges.description)


def test_an_enumeration_that_cannot_fit_some_models_proves_nothing():
    result = search(categories(200, 4, 20), family="graphical", finalists=0)
    assert not result.proven and result.log_evidence is None
    assert result.notes == ("3 models could not be fitted, and had no weight.",)


def test_a_large_table_has_a_default_limit_of_work_that_no_clock_decides(monkeypatch):
    monkeypatch.setattr(loglinear, "DEFAULT_WORK", 0.2)
    assert search(read_table("rochdale"), family="decomposable").ending == "finished"
    space = make_space("graphical", categories(25, 10, 2))
    cold, warm, parallel = (search(space, finalists=0, workers=workers) for workers in (1, 1, 2))
    assert cold.ending == "work" and "limit of work" in cold.summary and cold.options.seconds is None
    assert cold.evaluated == warm.evaluated == parallel.evaluated and cold.search_scores == warm.search_scores
    result = search(categories(60, 5, 6), family="hierarchical", finalists=0, max_models=1_000)
    assert result.ending == "finished"


def test_the_bootstrap_scores_a_dummy_as_the_search_did():
    # The dummy sets the spread of x, which bins reveal and no correlation does.
    rng, dummy = np.random.default_rng(0), np.arange(400) % 2
    x = np.repeat(np.abs(rng.normal(size=200)) * np.resize([1, 1, -1, -1], 200), 2) * (1 + 4 * dummy)
    table = read_table(pd.DataFrame({"dummy": dummy, "x": x}))
    edges = search(Wishart(table), edges="bootstrap", replicates=20, workers=1).edges
    assert edges.between("dummy", "x").frequency < 0.5


def test_prior_sensitivity_varies_the_prior_of_the_columns_in_use():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=["y", "a", "b"])
    table = read_table(frame.assign(colour=["red", "green"] * 15))
    settings = ModelSettings(response="y", explanatory=("a", "b"))
    result = search(table, family="regression", settings=settings)
    assert result.space.problem.prior.name == "delta"
    assert min(winner.size for winner in prior_sensitivity(result)) > 2
