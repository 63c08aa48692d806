from functools import partial

import numpy as np
import pytest
from scipy.special import digamma, polygamma
from scipy.stats import beta

from egviz.errors import EgvizError
from egviz.experiments.rochdale import PUBLISHED
from egviz.families.loglinear import estimates
from egviz.families.loglinear.averaging import implied_regression, term_inclusion
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.estimates import coefficients, fitted_counts
from egviz.families.loglinear.sampling import BayesianIPF
from egviz.families.loglinear.score import LogLinearScore
from egviz.families.loglinear.theta import theta
from egviz.formats.data import read_table
from tests.families.loglinear.tables import random_counts, table_of

SHAPE = (2, 3, 2, 2, 3)
COUNTS = random_counts(SHAPE, 300)
SCORE = LogLinearScore(table_of(COUNTS))
MODEL = SCORE.model("[AB][BC][CD][AD][CDE]")


def test_the_slides_regression_of_economic_activity():
    found = implied_regression(
        LogLinearScore(read_table("rochdale")), PUBLISHED["Dobra (2008)", "hierarchical"], "A"
    )
    fit = found.equations["yes"]
    assert fit.mixed
    assert [row.label for row in fit.rows] == ["intercept", "C = yes", "D = yes", "E = yes", "G = yes"]
    assert [row.mean for row in fit.rows[1:]] == pytest.approx([-1.30, -1.26, 0.70, -2.31], abs=0.02)
    assert [row.sd for row in fit.rows[1:]] == pytest.approx([0.29, 0.20, 0.19, 0.47], abs=0.02)


@pytest.mark.parametrize("table", [COUNTS + 1 / 72, np.full(SHAPE, 0.01 / 72)])
def test_bayesian_ipf_stays_in_the_model_and_gives_each_term_a_dirichlet_margin(table):
    density = HyperDirichlet(table, MODEL.generators)
    log_p = BayesianIPF(density, 2000, 1, np.random.default_rng(0)).sweep()
    outside = np.delete(theta(log_p[:, 0].reshape(SHAPE)).ravel(), [0, *density.free])
    assert np.abs(outside).max() < 1e-6
    for axes, margin in density.margins:
        draws = np.logaddexp.reduce(log_p.reshape(*SHAPE, -1), axis=axes, keepdims=True)
        error = np.sqrt(polygamma(1, margin) / 2000)
        assert (np.abs(draws.mean(axis=-1) - digamma(margin) + digamma(table.sum())) < 4 * error).all()


def test_draws_by_component_match_draws_of_the_whole_table():
    density = HyperDirichlet(COUNTS + 1 / 72, MODEL.generators)
    whole = density.grid.differences(BayesianIPF(density, 4000, 1, np.random.default_rng(0)).sweep())
    rows = coefficients(SCORE, MODEL).rows
    assert len(rows) == len(density.free)
    for row in rows:
        levels = dict(zip(row.variables, map(int, row.levels), strict=True))
        draws = whole[np.ravel_multi_index([levels.get(name, 0) for name in "ABCDE"], SHAPE)]
        assert row.mean == pytest.approx(draws.mean(), abs=0.08 * row.sd)
        assert row.sd == pytest.approx(draws.std(), rel=0.06)


def test_a_credible_interval_against_the_beta_distribution():
    (row,) = coefficients(LogLinearScore(table_of(np.array([12, 5]))), "", credibility=0.8).rows
    p = beta(5.5, 12.5).ppf([0.1, 0.9])
    assert [row.lower, row.upper] == pytest.approx(np.log(p / (1 - p)), abs=0.03)


def test_averaging_is_the_mixture_with_zero_for_an_absent_term():
    models = {SCORE.model("[AB]"): 3.0, SCORE.model("[BC][DE]"): 1.0}
    assert term_inclusion(models) == {("A", "B"): 0.75, ("B", "C"): 0.25, ("D", "E"): 0.25}
    found = implied_regression(SCORE, models, "B")
    assert list(found.equations) == ["1", "2"]
    t = COUNTS.sum(axis=(2, 3, 4))[:, [0, 2]] + 1 / 6
    mean, variance = (digamma(t) * [[1, -1], [-1, 1]]).sum(), polygamma(1, t).sum()
    row = found.equations["2"].rows[1]
    assert (row.label, row.inclusion) == ("A = 1", 0.75)
    assert row.mean == pytest.approx(0.75 * mean, abs=4 * row.monte_carlo_error)
    assert row.sd**2 == pytest.approx(0.75 * (variance + mean**2) - (0.75 * mean) ** 2, rel=0.05)
    assert found.to_pandas().loc["2", "A = 1"]["mean"] == row.mean


def test_fitted_counts_are_the_whole_tables_ipf(monkeypatch):
    expected = 300 * HyperDirichlet(COUNTS + 1 / 72, MODEL.generators).ipf().ravel()
    found, observed = fitted_counts(SCORE, MODEL), COUNTS.ravel()
    np.testing.assert_allclose(found.fitted, expected, rtol=1e-5)
    np.testing.assert_allclose(
        found.to_pandas()["residual"], (observed - expected) / expected**0.5, atol=1e-4
    )
    assert (found.complete, found.df) == (True, 71 - 19)
    monkeypatch.setattr(estimates, "MAX_LISTED_CELLS", 10)
    occupied = fitted_counts(SCORE, MODEL)
    assert not occupied.complete
    np.testing.assert_allclose(occupied.fitted, expected[observed > 0], rtol=1e-5)
    assert occupied.deviance == pytest.approx(found.deviance)


@pytest.mark.parametrize(
    ("models", "response", "credibility"), [(MODEL, "Z", 0.9), (MODEL, "A", 95), ({}, "A", 0.9)]
)
def test_bad_requests_are_refused(models, response, credibility):
    with pytest.raises(EgvizError):
        implied_regression(SCORE, models, response, credibility)


def test_estimates_from_chains_that_disagree_are_refused(monkeypatch):
    # Nothing but the prior holds θ back in one direction, along which Bayesian IPF crawls.
    counts = np.full((2, 2, 2), 3000)
    counts[0, 0, 0] = counts[1, 1, 1] = 0
    score = LogLinearScore(table_of(counts))
    monkeypatch.setattr(estimates, "WORK", 100_000)
    for ask in coefficients, partial(implied_regression, response="A"):
        with pytest.raises(EgvizError, match="disagree"):
            ask(score, "[AB][BC][AC]")


def test_chains_that_are_merely_slow_run_longer():
    counts = np.full((2, 2, 2), 30)
    counts[0, 0, 0] = counts[1, 1, 1] = 0
    assert coefficients(LogLinearScore(table_of(counts), 4), "[AB][BC][AC]").mixed
