import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from egviz.data.covariance import Covariance
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.families.regression import scores as counts
from egviz.families.regression.average import CountAverage, LinearAverage, estimates
from egviz.families.regression.linear import LinearScore
from egviz.families.regression.model import Regression, parse_regression
from egviz.families.regression.scores import CountScore
from egviz.formats.data import read_table
from egviz.scores.bdeu import BDeu
from egviz.scores.wishart import Wishart
from tests import brute

# The counts of genMOSS's example data by rs4491689, rs6869003 and aff.
SIMU_CC = [[[644, 452], [259, 334], [23, 36]], [[52, 81], [19, 73], [2, 16]], [[1, 2], [0, 6], [0, 0]]]


def measurements(rows=12, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 4)) @ rng.normal(size=(4, 4)) * [1, 10, 0.1, 3] + [5, 0, -2, 100]
    return pd.DataFrame(values, columns=list("yabc"))


def test_the_score_that_genmoss_publishes():
    levels = {"rs4491689": "012", "rs6869003": "012", "aff": "01"}
    table = Table.from_codes(levels, np.indices((3, 3, 2)).reshape(3, -1), np.ravel(SIMU_CC))
    score = CountScore(BDeu(table), "aff")
    assert score.log_marginal([0, 1]) == pytest.approx(-1362.291, abs=5e-4)
    assert score.extensions([0])[1] == pytest.approx(-1362.291, abs=5e-4)


@pytest.mark.parametrize(
    ("scale", "block", "cells"),
    [(0, 1 << 16, 1 << 20), (1, 70, 1 << 20), (1000, 1 << 16, 1 << 20), (1, 70, 20)],
)
def test_batches_of_counts_equal_the_definition(scale, block, cells, monkeypatch):
    monkeypatch.setattr(counts, "_BLOCK", block)
    monkeypatch.setattr(counts, "_MAX_CELLS", cells)
    table = brute.random_table([2, 3, 3, 2, 4, 2])
    table = table.reweighted(np.maximum(table.weights * scale, 1))
    y = table.names[1]
    score = CountScore(BDeu(table, 2.5), y)
    others = brute.bdeu(table, [], 2.5) - brute.bdeu(table.select([y]), [], 2.5)
    for base in [(), (0,), (2, 4), (0, 3, 5)]:
        batch = score.extensions(base)
        for v in set(score.candidates) - set(base):
            expected = brute.bdeu(table, [(table.names[u], y) for u in (*base, v)], 2.5) - others
            assert batch[v] == pytest.approx(expected, abs=1e-7)
            assert score.log_marginal([*base, v]) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("rows", [4, 12])
def test_a_linear_score_is_a_multivariate_t_density(rows):
    """Given the predictors, the prior is normal-inverse-gamma, and centring leaves n − 1 contrasts."""
    frame = measurements(rows)
    contrasts = np.linalg.svd(np.ones((1, rows)))[2][1:] @ ((frame - frame.mean()) / frame.std()).to_numpy()
    score = LinearScore(Wishart(read_table(frame), delta=4), "y")
    for size in (1, 2, 3):
        for chosen in combinations([1, 2, 3], size):
            x, df = contrasts[:, chosen], 4 + size
            expected = stats.multivariate_t(shape=(np.eye(rows - 1) + x @ x.T) / df, df=df).logpdf(
                contrasts[:, 0]
            )
            assert score.log_marginal(chosen) == pytest.approx(expected)
            assert score.extensions(chosen[:-1])[chosen[-1]] == pytest.approx(expected)


def test_a_predicted_probability_is_a_ratio_of_marginal_likelihoods():
    table = brute.random_table([3, 2, 4], records=6)
    y, a, b = table.names
    levels = dict(zip(table.names, table.levels, strict=True))
    score = CountScore(BDeu(table), y)
    weights = {Regression(y): 1.0, Regression(y, (a, b)): 3.0}
    for cell in np.ndindex(2, 4):
        predicted = CountAverage(score, weights).predict({a: cell[0], b: str(cell[1])}).iloc[0]
        for level in range(3):
            codes = np.column_stack([table.codes, [level, *cell]])
            more = CountScore(BDeu(Table.from_codes(levels, codes, np.append(table.weights, 1))), y)
            none, both = (math.exp(more.log_marginal(p) - score.log_marginal(p)) for p in ([], [1, 2]))
            assert predicted[str(level)] == pytest.approx(none / 4 + 3 * both / 4)


def test_linear_estimates_equal_those_of_posterior_draws():
    frame, rng = measurements(), np.random.default_rng(1)
    wishart = Wishart(read_table(frame))
    new = frame.iloc[0] + frame.std()
    z = ((new - frame.mean()) / frame.std()).to_numpy()
    slopes, responses = [], []
    for chosen in ([0, 1, 2], [0, 1]):
        posterior = stats.wishart(
            3 + 11 + len(chosen) - 1, np.linalg.inv(wishart.scale[np.ix_(chosen, chosen)])
        )
        k = posterior.rvs(40_000, random_state=rng)[:, 0]
        beta = -k[:, 1:] / k[:, :1]
        noise = rng.normal(size=len(k)) * np.sqrt((1 + 1 / 12) / k[:, 0])
        slopes.append(beta[:, 0] * frame.y.std() / frame.a.std())
        responses.append((beta @ z[chosen[1:]] + noise) * frame.y.std() + frame.y.mean())
    average = LinearAverage(
        LinearScore(wishart, "y"), {Regression("y", ("a", "b")): 1, Regression("y", ("a",)): 1}
    )
    for (mean, deviation), draws in [
        (average.slopes().loc["a"], slopes),
        (average.predict(dict(new)).iloc[0], responses),
    ]:
        assert mean == pytest.approx(np.mean(draws), abs=0.015 * deviation)
        assert deviation == pytest.approx(np.std(draws), rel=0.015)


def test_the_estimates_of_one_regression_list_its_occupied_cells():
    levels = {"x": ["low", "mid", "high"], "y": ["no", "yes"]}
    table = Table.from_codes(levels, np.array([[2, 0, 0], [1, 0, 1]]), np.array([5, 3, 1]))
    score = CountScore(BDeu(table, ess=6), "y")
    cells = estimates(score, Regression("y", ("x",)))
    assert cells["rows"].to_dict() == {"low": 4, "high": 5}
    assert cells["P(yes)"].tolist() == pytest.approx([2 / 6, 6 / 7])
    assert estimates(score, Regression("y")).to_numpy().tolist() == [[9, 6 / 15, 9 / 15]]


def test_new_numbers_fall_in_the_bins_of_the_data():
    frame = measurements(60).assign(
        y=lambda f: np.where(f.a > f.a.median(), "high", "low"), b=lambda f: f.b * 1e-9
    )
    table = read_table(frame)
    score = CountScore(BDeu(table), "y")
    for v in score.candidates:
        name = table.names[v]
        average = CountAverage(score, {Regression("y", (name,)): 1})
        expected = score.predictive([v], table.codes[[v]])
        assert average.predict(frame).to_numpy() == pytest.approx(expected)
        beyond = pd.DataFrame({name: [-(10**6), 10**6, table.levels[v][1]]})
        assert average.predict(beyond).to_numpy() == pytest.approx(
            score.predictive([v], np.array([[0, 2, 1]]))
        )


def test_a_frame_can_be_predicted_in_the_form_it_was_read():
    frame = pd.DataFrame(
        {
            "y": list("ab") * 6,
            "flag": [True, False, False] * 4,
            "code": [1.0, 2.0, None, 2.0] * 3,
            "text": [" u", "v"] * 6,
        }
    )
    table = read_table(frame, missing="level")
    average = CountAverage(CountScore(BDeu(table), "y"), {Regression("y", table.names[1:]): 1})
    assert average.predict(frame).to_numpy() == pytest.approx(
        average.probabilities(average.inputs(table), 12)
    )


def test_a_prediction_names_what_is_wrong_with_the_new_row():
    table, frame = brute.random_table([2, 2]), measurements()
    y, a = table.names
    counted = CountAverage(CountScore(BDeu(table), y), {Regression(y, (a,)): 1})
    model = {Regression("y", ("a",)): 1}
    linear = LinearAverage(LinearScore(Wishart(read_table(frame)), "y"), model)
    bare = LinearAverage(LinearScore(Wishart(Covariance.from_matrix("yabc", frame.cov(), 12)), "y"), model)
    for average, row, message in [
        (counted, {}, f"needs a value of {a}"),
        (counted, {a: 7}, "has no level 7"),
        (counted, {a: math.nan}, "missing"),
        (linear, {"a": "tall"}, "needs a number"),
        (linear, {"a": None}, "needs a number"),
        (bare, {"a": 1.0}, "no means"),
    ]:
        with pytest.raises(EgvizError, match=message):
            average.predict(row)


@pytest.mark.parametrize("name", ["1", "a + b", "x ~ y", 'say "no"', "back\\", " é ", "dag", "two\nlines"])
def test_a_formula_reads_back(name):
    for model in (Regression("y", (name, "z")), Regression(name, ("z",)), Regression(name)):
        assert parse_regression(str(model)) == model


@pytest.mark.parametrize(
    "text", ["", "y", "y ~", "y ~ a +", "y ~ a ~ b", 'y ~ "a', "~ a", "y ~ y", "y ~ + a"]
)
def test_a_bad_formula_is_refused(text):
    with pytest.raises(EgvizError):
        parse_regression(text)
