import numpy as np
import pandas as pd
import pytest

import egviz
from egviz import EgvizError, effect
from tests.questions.worlds import THEORY, WORLDS, built, measurements, mixed

CONFOUNDERS = ["sex", "race", "age", "education", "smokeintensity", "smokeyrs", "exercise", "active", "wt71"]


@pytest.mark.parametrize("world", WORLDS)
def test_intervals_cover_the_true_effect(world):
    rng, graph, covered = np.random.default_rng(1), egviz.parse_graph(THEORY), 0
    for _ in range(500):
        table, truth = world(rng, 400)
        lower, upper = effect(graph, table, "x", "y").interval
        covered += lower <= truth <= upper
    assert 0.92 <= covered / 500 <= 0.98


def test_quitting_smoking_adds_what_hernan_and_robins_found():
    graph = "qsmk -> wt82_71; " + "; ".join(f"qsmk <- {name} -> wt82_71" for name in CONFOUNDERS)
    found = effect(graph, "nhefs", "qsmk", "wt82_71")
    assert found.alternatives[0].adjust == set(CONFOUNDERS)
    assert found.estimate == pytest.approx(3.4, abs=0.3)
    assert found.interval == pytest.approx((2.5, 4.4), abs=0.3)


def test_measurements_get_the_least_squares_slope_from_rows_or_a_matrix():
    table, _ = measurements(np.random.default_rng(0), 300)
    frame = table.to_pandas()
    design = np.c_[frame[["x", "z", "w"]], np.ones(300)]
    slopes, (squares,), *_ = np.linalg.lstsq(design, frame["y"])
    matrix = egviz.Covariance.from_matrix(frame.columns, frame.cov(), 300)
    assert [effect(THEORY, data, "x", "y").estimate for data in (table, matrix)] == pytest.approx(
        [slopes[0]] * 2
    )
    error = np.sqrt(squares / 296 * np.linalg.inv(design.T @ design)[0, 0])
    assert effect(THEORY, matrix, "x", "y").alternatives[0].standard_error == pytest.approx(error)


def test_counts_are_standardised_stratum_by_stratum_however_they_are_tallied():
    frame = egviz.read_table("titanic").to_pandas()
    shares = (frame["Survived"] == "Yes").groupby([frame["Class"], frame["Sex"]]).mean().unstack()
    expected = (shares["Female"] - shares["Male"]) @ frame["Class"].value_counts(normalize=True)
    graph, found = "Class -> Sex -> Survived <- Class", []
    for data in ("titanic", frame):
        found.append(effect(graph, data, "Sex", "Survived", levels=["male", "Female"]))
        assert found[-1].estimate == pytest.approx(expected)
    assert found[0].interval == pytest.approx(found[1].interval)
    assert effect(
        graph, frame, "Sex", "Survived", levels=["Male", "Female"], level="No"
    ).estimate == pytest.approx(-expected)


def test_a_line_that_decides_is_named_with_each_possible_effect():
    table, _ = measurements(np.random.default_rng(0), 300)
    found = effect("z -- x -- m", table, "x", "m")
    assert (found.identified, found.estimate, list(map(str, found.deciding))) == (False, None, ["m – x"])
    forward, backward = found.alternatives
    assert (forward.estimate, forward.weight) == (
        effect("x -> m", table, "x", "m").estimate,
        pytest.approx(2 / 3),
    )
    assert backward.interval == (0, 0)
    known = egviz.Knowledge(required=[("z", "x")])
    assert effect("z -- x -- m", table, "x", "m", knowledge=known).estimate == forward.estimate


def test_no_number_is_called_an_effect_where_the_back_door_stays_open():
    table, _ = measurements(np.random.default_rng(0), 300)
    hidden = effect(THEORY, table, "x", "y", latent=["z"])
    assert (hidden.identified, hidden.estimate) == (False, None)
    for adjust, valid in (("z", True), ("zm", False), ("zc", False), ("", False)):
        found = effect(THEORY, table, "x", "y", adjust=list(adjust))
        assert (found.identified, "That is not the effect" in found.headline) == (valid, not valid)
    assert effect(THEORY, table, "y", "x").estimate == 0


def test_the_posterior_average_is_that_over_every_dag():
    table = measurements(np.random.default_rng(2), 60)[0].select("zxmy")
    result = egviz.search(table)
    each = [
        (weight / egviz.class_size(graph), effect(dag, table, "x", "y").estimate)
        for graph, weight in result.posterior.items()
        if weight > 1e-4
        for dag in egviz.class_members(graph)
    ]
    found = effect(result, table, "x", "y")
    assert found.estimate == pytest.approx(sum(weight * value for weight, value in each), abs=0.003)
    assert found.no_effect == pytest.approx(sum(weight for weight, value in each if value == 0), abs=0.003)
    assert found.interval[0] <= 0 < found.estimate < found.interval[1]
    assert not found.identified


def test_units_carry_through():
    frame = mixed(np.random.default_rng(0), 300)[0].to_pandas()
    plain, scaled = (
        effect(THEORY, frame.assign(y=frame["y"] * k, z=frame["z"] / k), "x", "y") for k in (1, 1e6)
    )
    assert scaled.interval == pytest.approx([1e6 * end for end in plain.interval])


@pytest.mark.parametrize(
    ("change", "more", "message"),
    [
        (
            lambda f: f.assign(z=f["x"].astype(str)),
            {},
            "is never both 0 and 1 among rows that are alike in w, z",
        ),
        (lambda f: f.assign(y=f["y"].where(f["x"] == "0")), {}, "Only 0 usable rows have x = 1"),
        (lambda f: f, {"levels": ["0", "7"]}, "x has no level 7"),
        (lambda f: f, {"level": "high"}, "y is a measurement"),
        (lambda f: f, {"adjust": ["y"]}, "cannot be adjusted for"),
        (lambda f: f.assign(extra=f["c"] ** 2), {"adjust": ["z", "extra"]}, "extra is not in the graph"),
        (lambda f: f.assign(z=f["z"].where(f["w"] > 0.8)), {}, "The column z was left out"),
        (
            lambda f: f,
            {"knowledge": egviz.Knowledge(tiers=[["y"], ["x"]])},
            "breaks the background knowledge",
        ),
        (lambda f: f.drop(columns="z"), {}, "no variable named z"),
    ],
)
def test_what_the_data_cannot_answer_is_refused(change, more, message):
    frame = pd.DataFrame(change(mixed(np.random.default_rng(0), 200)[0].to_pandas()))
    with pytest.raises(EgvizError, match=message):
        effect(THEORY, egviz.read_table(frame, roles={"y": "measurement"}), "x", "y", **more)


def covers(found, truth):
    return found.interval[0] <= truth <= found.interval[1]


def test_every_level_of_a_confounder_is_adjusted_for():
    rng, site = np.random.default_rng(0), np.arange(90).repeat(20)
    x, y = rng.normal(size=90)[site] + rng.normal(size=(2, 1800)) / 2
    table = egviz.read_table({"z": [f"site {k}" for k in site], "x": x, "y": y}, roles={"z": "category"})
    assert covers(effect("z -> x -> y <- z", table, "x", "y"), 0)
    assert egviz.local_tests("x <- z -> y", table)["p_holm"].item() > 0.05


def test_rows_that_have_only_one_exposure_are_set_aside():
    rng = np.random.default_rng(0)
    z, noise = rng.integers(2, size=2000), rng.normal(size=2000)
    x = np.maximum(z, rng.integers(2, size=2000))
    found = effect("z -> x -> y <- z", {"z": z, "x": x, "y": x * (1 + 3 * z) + noise}, "x", "y")
    assert covers(found, 1)
    assert f"in the {1 - z.mean():.0%} of rows that could have had either" in found.headline
    z = rng.normal(size=2000)
    assert covers(
        effect("z -> x -> y <- z", {"z": z, "x": 1 * (z > 0), "y": np.tanh(3 * z) + noise}, "x", "y"), 0
    )


def test_a_curved_effect_is_given_between_two_values():
    rng = np.random.default_rng(0)
    x = np.exp(rng.normal(size=2000))
    data = {"x": x, "y": np.log(x) + rng.normal(size=2000) / 2}
    found = effect("x -> y", data, "x", "y")
    low, high = map(float, found.contrast.levels)
    assert [low, high] == pytest.approx(np.quantile(x, [0.25, 0.75]), abs=0.01)
    assert covers(found, np.log(high / low))
    assert covers(effect("x -> y", data, "x", "y", levels=[1, 4]), np.log(4))


def test_a_rare_outcome_is_covered_and_a_placebo_is_the_baseline():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(300):
        z = rng.normal(size=200)
        x = 1.0 * (rng.random(200) < 0.3 + 0.2 * (z > 0))
        y = 1.0 * (rng.random(200) < 0.02 + 0.04 * x + 0.04 * (z > 0))
        covered += covers(effect("z -> x -> y <- z", built({"z": z, "x": x, "y": y}, "xy"), "x", "y"), 0.04)
    assert covered >= 0.92 * 300
    trial = {"x": ["drug", "placebo"] * 20, "y": rng.normal(size=40)}
    assert effect("x -> y", trial, "x", "y").contrast.levels == ("placebo", "drug")
