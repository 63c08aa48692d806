"""Regressions with categories beside measurements, on other scales, and with gaps."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from benchmarks import tables
from egviz import ModelSettings, cross_validate, make_space, read_table, select_predictors
from egviz.families.regression.average import average, estimates
from egviz.scores import mixed


def plots(rows=1500, seed=0):
    """The yield gains 2 for each unit of rain, 3 on clay and −1 on sand."""
    rng = np.random.default_rng(seed)
    soil, rain = rng.choice(["chalk", "clay", "sand"], rows), rng.normal(10, 2, rows)
    frame = pd.DataFrame({"soil": soil, "rain": rain, "damp": rain + rng.normal(size=rows)})
    frame["yield"] = 2 * rain + 3 * (soil == "clay") - (soil == "sand") + rng.normal(0, 2, rows)
    return frame.assign(farm=rng.choice(["north", "east", "west"], rows), noise=rng.normal(size=rows))


def one(data, formula):
    space = make_space("regression", data, ModelSettings(response=formula.split()[0]))
    return space, average(space.score, {space.parse(formula): 1.0})


def test_slopes_and_predictions_are_those_of_least_squares():
    frame = plots()
    space, fitted = one(frame, "yield ~ soil + rain")
    x = pd.get_dummies(frame[["rain", "soil"]], drop_first=True).assign(one=1).to_numpy(float)
    slopes, (squares,), *_ = np.linalg.lstsq(x, frame["yield"])
    errors = np.sqrt(np.linalg.inv(x.T @ x).diagonal() * squares / (len(x) - 4))
    found = fitted.slopes().loc[["rain", "soil: clay against chalk", "soil: sand against chalk"]]
    assert found.to_numpy() == pytest.approx(np.c_[slopes, errors][:3], rel=0.01)
    assert fitted.predict(frame)["mean"].to_numpy() == pytest.approx(x @ slopes, abs=0.02)
    assert space.approximate and "bins" not in str(space.scoring)


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("wide", [False, True])
def test_the_true_predictors_are_chosen_and_neighbours_score_as_they_do_singly(gaps, wide, monkeypatch):
    frame = tables.with_gaps(
        plots(), gaps, 0, columns=["soil", "noise", "farm"] + ["rain", "yield"] * (not wide)
    )
    monkeypatch.setattr(mixed, "MAX_VARIABLES", 3 if wide else 2000)
    found = select_predictors(frame, "yield")
    assert set(found.chosen) == {"soil", "rain"} and found.space.rows == frame["yield"].count()
    assert found.with_slopes().set_index("predictor").loc["rain", "mean"] == pytest.approx(2, abs=0.1)
    around = found.space.neighbours(found.result.best.model)
    singly = [found.space.log_score(around.model(i)) for i in range(len(around))]
    assert np.concatenate(list(around.batches())) == pytest.approx(singly)


@pytest.mark.parametrize("kind", tables.KINDS)
def test_chains_with_gaps_agree_with_the_sum_over_all_regressions(kind):
    frame = {"mixed": plots(150), "measurements": plots(150).select_dtypes("number")}.get(kind)
    frame = plots(300).select_dtypes("number").apply(lambda x: x > x.median()) if frame is None else frame
    frame = tables.with_gaps(frame, 0.4, 0, columns=["rain", "noise"])
    exact, sampled = (select_predictors(frame, "yield", edges=edges).inclusion for edges in (True, "chains"))
    assert [sampled.get(name, 0) for name in exact] == pytest.approx(list(exact.values()), abs=0.03)
    held_out = cross_validate(frame, "yield", folds=3)
    assert (held_out.auc if kind == "counts" else held_out.r_squared) > 0.6


def test_a_category_is_predicted_by_bayes_rule():
    rng = np.random.default_rng(0)
    means, shares = np.array([[0, 0], [1, 0], [2, 1.5]]), [0.5, 0.3, 0.2]
    kind = rng.choice(3, 20_000, p=shares)
    x = means[kind] + rng.normal(size=(20_000, 2))
    frame = pd.DataFrame({"kind": np.array(list("abc"))[kind], "u": x[:, 0], "v": x[:, 1]})
    space, fitted = one(frame, "kind ~ u + v")
    logs = np.log(shares) + np.transpose([stats.multivariate_normal(m).logpdf(x[:50]) for m in means])
    assert fitted.predict(frame[:50]).to_numpy() == pytest.approx(special.softmax(logs, axis=1), abs=0.03)
    assert estimates(space.score, space.parse("kind ~ u + v")).to_numpy() == pytest.approx(
        means[1:].T, abs=0.08
    )


@pytest.mark.parametrize("scale", ["auto", "log"])
def test_a_skewed_response_is_predicted_in_its_own_units(scale):
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    frame = pd.DataFrame({"x": np.exp(x), "pay": np.exp(3 + 0.5 * x + rng.normal(0, 0.5, 20_000))})
    _, fitted = one(read_table(frame, scale=scale), "pay ~ x")
    truth = stats.lognorm(0.5, scale=np.exp(3.5))
    assert fitted.predict({"x": np.e}).iloc[0].tolist() == pytest.approx(
        [truth.mean(), truth.std()], rel=0.05
    )


def test_a_slope_on_a_skewed_cause_that_acts_linearly_is_in_the_datas_units():
    rng = np.random.default_rng(0)
    x, group = rng.gamma(1, 3, 900), rng.integers(2, size=900)
    found = select_predictors({"x": x, "group": group, "y": 7 * x - 4 * group + rng.normal(size=900)}, "y")
    slopes = found.average.slopes()
    assert (
        slopes["mean"].to_dict() == pytest.approx({"x": 7, "group": -4}, rel=0.05) and "scale" not in slopes
    )
    assert "(approximate)" in found.scoring.headline and "proven:" not in found.result.summary


@pytest.mark.parametrize(
    ("scale", "label", "slope"),
    [
        ("log", "log y per log x", 1.5),
        ("ranks", "s.d. of the normal scores of y per s.d. of the normal scores of x", 0.6),
    ],
)
def test_a_slope_on_another_scale_says_so(scale, label, slope):
    rng = np.random.default_rng(0)
    z, noise = rng.normal(size=(2, 4000))
    table = read_table({"x": 50 * np.exp(z / 2), "y": np.exp(0.75 * z + noise)}, scale=scale)
    found = select_predictors(table, "y").with_slopes()
    assert (found["scale"].item(), found["mean"].item()) == (label, pytest.approx(slope, rel=0.05))


def test_rows_without_the_response_are_accounted_for():
    x, noise = np.random.default_rng(0).normal(size=(2, 100))
    found = select_predictors({"x": x, "y": np.where(np.arange(100) < 30, np.nan, x + noise)}, "y")
    assert "Dropped for gaps: 30 rows. A regression always drops" in str(found.scoring)
