import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import egviz
from egviz import BayesianNetwork, EgvizError, MixedGraph, fit
from egviz.bits import members
from tests.brute import random_dag
from tests.brute_causal import enumerated
from tests.questions.worlds import THEORY, measurements


def random_network(dag, rng, sizes):
    tables = (
        rng.dirichlet(np.ones(sizes[v]), [sizes[p] for p in members(pa)]) for v, pa in enumerate(dag.pa)
    )
    return BayesianNetwork(dag, tuple(tuple(map(str, range(size))) for size in sizes), tuple(tables))


def test_queries_equal_enumeration():
    rng = np.random.default_rng(0)
    for seed in range(120):
        network = random_network(random_dag(6, 0.5, seed), rng, rng.choice([1, 2, 3], 6, p=[0.1, 0.6, 0.3]))
        picked = {name: str(rng.choice(network.levels[v])) for v, name in enumerate(network.dag.nodes)}
        kinds = dict(zip("bcdef", rng.integers(4, size=5), strict=True))
        given, do = ({name: picked[name] for name in kinds if kinds[name] == k} for k in (0, 1))
        assert network.query("a", given, do).to_numpy() == pytest.approx(enumerated(network, "a", given, do))


def test_much_evidence_does_not_underflow():
    dag = MixedGraph.build("a", [("a", f"s{k}") for k in range(400)])
    tables = np.array([0.5, 0.5]), *[np.array([[0.01, 0.99], [0.0101, 0.9899]])] * 400
    found = BayesianNetwork(dag, (("0", "1"),) * 401, tables).query("a", dict.fromkeys(dag.nodes[1:], 0))
    assert found["1"] == pytest.approx(expit(400 * np.log(1.01)))


def test_what_cannot_be_answered_is_refused():
    asia, side = egviz.SAMPLES["asia"].network(), range(30)
    arrows = [(f"{i} {j}", f"{i + k} {j + 1 - k}") for i in side for j in side for k in (0, 1)]
    grid = random_network(dag := MixedGraph.build((), arrows), np.random.default_rng(0), [2] * len(dag.nodes))
    for call, message in [
        (
            lambda: asia.query("dysp", {"lung": "yes", "either": "no"}),
            "impossible: .* lung = yes, either = no",
        ),
        (lambda: asia.query("dysp", {"lung": "maybe"}), "lung has no level maybe"),
        (lambda: asia.query("dysp", {"dysp": "no"}), "asked about"),
        (lambda: asia.query("dysp", {"tub": "no"}, {"tub": "no"}), "both given and set"),
        (lambda: grid.query("29 29"), "too densely connected"),
        (lambda: fit("l1 -> b1", "heads").query("b1", {"l1": "long"}), "takes a number"),
        (lambda: fit("l1 -- b1", "heads").query("b1", do={"l1": 190}), "direction of l1 – b1"),
        (
            lambda: fit("l1 -> b1; l1 <-> b1", "heads").query("b1", do={"l1": 190}),
            "shares an unobserved cause",
        ),
        (lambda: fit("l1 <-> b1", "heads").query("U1"), "U1 is unobserved"),
    ]:
        with pytest.raises(EgvizError, match=message):
            call()


def test_a_gaussian_query_is_the_conditional_normal():
    table = measurements(np.random.default_rng(0), 200)[0].select("zxmy")
    frame, fitted = table.to_pandas(), fit("z -> x -> m -> y; z -> {m y}; x -> y", table)
    slopes, (squares,), *_ = np.linalg.lstsq(np.c_[np.ones(200), frame[["z", "y"]]], frame["x"])
    found = fitted.query("x", {"z": 1.5, "y": -2})
    assert found["mean"] == pytest.approx(slopes @ [1, 1.5, -2], abs=0.01)
    assert found["sd"] == pytest.approx(np.sqrt(squares / 197), rel=0.01)
    assert found["97.5%"] == pytest.approx(found["mean"] + 1.959964 * found["sd"])
    assert found.attrs["standard_error"] == 0
    doing = [fitted.query("y", do={"x": x})["mean"] for x in (0, 1)]
    assert doing[1] - doing[0] == pytest.approx(egviz.effect(fitted.dag, table, "x", "y").estimate)
    assert fitted.query("z", do={"x": 9})["mean"] == pytest.approx(frame["z"].mean())


def test_coefficients_and_their_intervals_are_those_of_least_squares():
    table = measurements(np.random.default_rng(0), 50)[0]
    line, fitted = stats.linregress(table.numbers("z"), table.numbers("x")), fit(THEORY, table)
    half = stats.t.ppf(0.975, 48) * np.array([line.intercept_stderr, line.stderr])
    found = fitted.table("x")
    assert found["estimate"][:2].tolist() == pytest.approx([line.intercept, line.slope])
    assert (found["upper"] - found["estimate"])[:2].tolist() == pytest.approx(half)
    assert fitted.path_coefficients["z", "x"] == pytest.approx(line.rvalue)


def test_a_mixed_query_is_bayes_rule_within_its_stated_error():
    fitted = fit("species -> body_mass_g <- sex", egviz.read_table("penguins", scale="none"))
    frame = fitted.records.to_pandas()
    prior = frame["species"].value_counts(normalize=True, sort=False)
    normals = [fitted.query("body_mass_g", {"species": name, "sex": "male"}) for name in prior.index]
    assert {each.attrs["standard_error"] for each in normals} == {0}
    joint = prior * [stats.norm.pdf(4800, each["mean"], each["sd"]) for each in normals]
    found = fitted.query("species", {"body_mass_g": 4800, "sex": "male"})
    assert 0 < found.attrs["standard_error"] < 0.01
    assert found.tolist() == pytest.approx(joint / joint.sum(), abs=4 * found.attrs["standard_error"])
    far = fit("sex <- bill_length_mm -> body_mass_g", egviz.read_table("penguins", scale="none"))
    with pytest.raises(EgvizError, match="too unlikely"):
        far.query("sex", {"body_mass_g": 1e5})


def test_categories_that_act_together_are_seen_and_a_skewed_outcome_keeps_its_units():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 2000))
    frame = pd.DataFrame({"a": a, "b": b, "y": np.exp(2.0 * (a ^ b) + rng.normal(size=2000) / 2)})
    found = fit("a -> y <- b", egviz.read_table(frame, scales={"y": "log"})).query("y", {"a": 1, "b": 0})
    assert [found["50%"], found["mean"]] == pytest.approx([np.exp(2), np.exp(2.125)], rel=0.06)


@pytest.mark.parametrize("kind", ["measurements", "counts"])
def test_gaps_that_depend_on_a_child_do_not_move_its_parent(kind):
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000) if kind == "measurements" else rng.integers(2, size=4000)
    y = x + rng.normal(size=4000) if kind == "measurements" else x ^ (rng.random(4000) < 0.2)
    seen = pd.Series(x).where((y < 0.5) | (rng.random(4000) < 0.3))
    found = fit("x -> y", pd.DataFrame({"x": seen, "y": y})).query("x")
    assert abs(seen.mean() - x.mean()) > 0.1
    assert found.iloc[0 if kind == "measurements" else 1] == pytest.approx(x.mean(), abs=0.03)


def test_an_unobserved_cause_leaves_its_children_dependent():
    seen, direct = (fit(text, "czech").query("C", {"B": "yes"}) for text in ("B <-> C", "B -> C"))
    assert seen.tolist() == pytest.approx(direct.tolist())


def test_an_answer_that_only_the_prior_gives_says_so():
    fitted = fit("Class -> Survived <- Age", "titanic")
    unseen, seen = (
        fitted.distribution("Survived", {"Class": "Crew", "Age": age}) for age in ("Child", "Adult")
    )
    assert (unseen.leeway, seen.leeway) == pytest.approx((1, 0), abs=0.01)
    assert "only the prior" in unseen.headline
    assert "exact" not in str(unseen)


def test_a_slope_that_is_not_an_arrows_own_is_no_path_coefficient():
    found = [
        set(fit(f"{text}; b1 -> b2", "heads").path_coefficients)
        for text in ("l1 -> b1; l1 <-> b1", "l1 -- b1")
    ]
    assert found == [{("b1", "b2")}] * 2
