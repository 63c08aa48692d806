import math

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import gammaln, log_softmax

from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.experiments.rochdale import PUBLISHED
from egviz.families.loglinear import constant, dirichlet
from egviz.families.loglinear.components import TooLarge, dimension
from egviz.families.loglinear.constant import bridge
from egviz.families.loglinear.dirichlet import HyperDirichlet, NotConverged
from egviz.families.loglinear.model import parse_model
from egviz.families.loglinear.path import Path
from egviz.families.loglinear.score import LogLinearScore
from egviz.families.loglinear.terms import canonical
from egviz.formats.data import read_table
from egviz.graphs.essential import essential_graph
from egviz.graphs.text import parse_graph
from egviz.scores.bdeu import BDeu
from tests.families.loglinear.tables import LETTERS, design, random_counts, random_model, table_of

ROCHDALE = LogLinearScore(read_table("rochdale"))


def prior(text, shape, alpha=1.0):
    generators = parse_model(text, LETTERS[: len(shape)]).generators
    return HyperDirichlet(np.full(shape, alpha / math.prod(shape)), generators)


def test_ipf_newton_and_laplace_agree_with_a_general_optimiser():
    shape, model = (2, 3, 4, 2), parse_model("[AB][BC][AC][CD][AD]", "ABCD")
    table = random_counts(shape) + 1 / 48
    x, t = design(shape, model)[0], table.ravel()

    def loss(theta):
        log_p = log_softmax(x @ theta)
        return -t @ log_p, x.T @ (t.sum() * np.exp(log_p) - t)

    best = minimize(loss, np.zeros(x.shape[1]), jac=True, tol=1e-10)
    p = np.exp(log_softmax(x @ best.x))
    hessian = t.sum() * np.cov(x.T, aweights=p, bias=True)
    density = HyperDirichlet(table, model.generators)
    assert dimension(model.generators, shape) == x.shape[1]
    np.testing.assert_allclose(density.ipf().ravel(), p, rtol=1e-5)
    np.testing.assert_allclose(density.mode.theta, best.x, atol=1e-5)
    expected = -best.fun - np.linalg.slogdet(hessian / (2 * np.pi))[1] / 2
    assert density.laplace() == pytest.approx(expected, abs=1e-4)


def test_splitting_over_components_changes_nothing():
    rng, shape = np.random.default_rng(0), (2, 3, 2, 2, 3, 2)
    counts = random_counts(shape)
    score = LogLinearScore(table_of(counts), 2.0)
    for _ in range(60):
        model = random_model(6, rng)
        flat = np.full(shape, 2 / counts.size)
        after, before = (HyperDirichlet(t, model.generators) for t in (counts + flat, flat))
        assert score(model, "laplace").value == pytest.approx(after.laplace() - before.laplace(), abs=1e-5)
        whole = constant.corrected_laplace(after) - constant.corrected_laplace(before)
        # On a decomposable model this says that the correction is exact, with three levels too.
        assert score(model, "corrected").value == pytest.approx(whole, abs=1e-5)
        assert (score(model, "corrected").method == "exact") == model.is_decomposable


def test_a_decomposable_model_scores_as_its_essential_graph():
    table = read_table("titanic")
    a, b, c, d = table.names
    graph = essential_graph(parse_graph(f"{a} -> {b}; {a} -> {d}; {b} -> {d}; {d} -> {c}"))
    found = LogLinearScore(table, 3.0)(graph)
    assert (found.value, found.standard_error) == (pytest.approx(BDeu(table, 3.0)(graph)), 0)


@pytest.mark.parametrize(
    ("family", "laplace", "corrected", "sampled"),
    [
        ("decomposable", -2681.6397, -2695.9565, -2695.9565),
        ("graphical", -2670.7831, -2684.9961, -2685.24),
        ("hierarchical", -2664.3059, -2674.5219, -2675.50),
    ],
)
def test_the_slides_models_of_rochdale(family, laplace, corrected, sampled):
    text = PUBLISHED["Dobra (2008)", family]
    assert ROCHDALE.model(text).family == family
    assert ROCHDALE(text, "laplace").value == pytest.approx(laplace, abs=1e-4)
    assert ROCHDALE(text, "corrected").value == pytest.approx(corrected, abs=1e-4)
    found = ROCHDALE(text)
    assert found.standard_error < 0.04
    assert found.value == pytest.approx(sampled, abs=0.1 if found.standard_error else 1e-4)


@pytest.mark.parametrize(
    ("text", "variables", "alpha", "expected"),
    [
        ("[AB][BC][AC]", 3, 1, 12.202),
        ("[AB][BC][CD][AD]", 4, 1, 16.069),
        ("[AB][AC][AD][BC][BD][CD]", 4, 4, 3.937),
    ],
)
def test_known_prior_constants(text, variables, alpha, expected):
    value, error = constant.sampled(prior(text, (2,) * variables, alpha), 0, 1.0)
    assert abs(value - expected) < 3 * error < 0.08


def test_the_standard_error_is_honest_where_the_answer_is_known():
    exact = gammaln(1 / 6) * 6 + gammaln(1 / 9) * 9 - gammaln(1 / 3) * 3
    runs = [bridge(prior("[AB][BC]", (2, 3, 3)), 1024, np.random.default_rng(seed)) for seed in range(40)]
    z = np.array([(value - exact) / error for value, error in runs])
    assert abs(z.mean()) < 0.6
    assert 0.7 < z.std() < 1.4


def test_path_and_bridge_agree_that_the_correction_falls_short_with_four_levels():
    density, rng = prior("[AB][BC][AC]", (4, 4, 4)), np.random.default_rng(0)
    bridged, bridge_error = bridge(density, 8192, rng)
    shortfall, path_error = Path(density).error(16, 0.03, 1e9, rng)
    assert 2 < shortfall < 2.8
    assert abs(bridged - constant.corrected_laplace(density) - shortfall) < 3 * math.hypot(
        bridge_error, path_error
    )


@pytest.mark.parametrize("rows", [0, 40])
def test_a_path_on_a_junction_tree_agrees_with_a_bridge_and_knows_its_error(rows):
    flat = prior("[AB][BC][CD][AD][BE][DE]", (2, 3, 2, 3, 3))
    density = HyperDirichlet(flat.table + random_counts(flat.table.shape, rows), flat.generators)
    bridged, bridge_error = bridge(density, 8192, np.random.default_rng(0))
    values, errors = np.transpose([Path(density).error(8, 1, 0, np.random.default_rng(s)) for s in range(25)])
    assert 0.6 < values.std() / errors.mean() < 1.5
    gap = bridged - constant.corrected_laplace(density) - values.mean()
    assert abs(gap) < 3 * math.hypot(bridge_error, errors.mean() / 5) < 0.15


def test_models_that_differ_only_in_their_names_have_one_shape():
    rng = np.random.default_rng(0)
    for _ in range(40):
        sizes, model, order = rng.integers(2, 4, 6), random_model(6, rng), rng.permutation(6)
        renamed = model.over([model.names[v] for v in order])
        shape, generators = canonical(sizes.tolist(), model.generators)
        assert canonical(sizes[order].tolist(), renamed.generators) == (shape, generators)
        assert dimension(generators, shape) == dimension(model.generators, sizes)


def test_the_compiled_fit_on_a_junction_tree_is_the_fit_on_the_whole_table():
    rng = np.random.default_rng(1)
    for rows in 30, 500, 10**7:
        table = table_of(random_counts((2, 3, 2, 4, 2, 3, 2), rows))
        compiled, plain = LogLinearScore(table), LogLinearScore(table)
        for model in (random_model(7, rng) for _ in range(20)):
            found = compiled.quick(model.generators, compiled=True)
            assert found == pytest.approx(plain(model, "corrected").value, abs=1e-5)
        assert compiled.work < plain.work  # so the kernel did not leave it all to Newton's method


def test_many_levels_still_get_a_standard_error():
    found = LogLinearScore(table_of(random_counts((6, 6, 6), 2000)))("[AB][BC][AC]")
    assert found.method == "bridge"
    assert found.standard_error < 0.03


def test_a_shared_component_cancels_from_a_bayes_factor():
    found = ROCHDALE.bayes_factor("[AB][BC][CD][AD]", "[AB][BC][CD][AD][DE]")
    assert found.method == "exact"
    assert found.value == pytest.approx(ROCHDALE("[DE]").value - ROCHDALE("").value)
    # Two squares share their prior constant, and so its Monte Carlo error.
    one, other = "[AB][BC][CD][AD]", "[EF][FG][GH][EH]"
    found = ROCHDALE.bayes_factor(one, other)
    assert found.value == pytest.approx(ROCHDALE(other).value - ROCHDALE(one).value)
    assert 0 < found.standard_error < ROCHDALE(one).standard_error


def test_a_variable_with_one_level_changes_nothing():
    score = LogLinearScore(table_of(random_counts((2, 1, 2, 3))))
    assert score("[AB][BC][CD][AD]") == score("[CD][AD]")


def test_limits_name_the_size_and_spare_saturated_components():
    codes = np.random.default_rng(0).integers(0, 4, (26, 50))
    score = LogLinearScore(Table.from_codes(dict.fromkeys(LETTERS, "wxyz"), codes))
    with pytest.raises(TooLarge, match="1,048,576 cells; the limit is 100,000"):
        score(" -- ".join("ABCDEFGHIJA"))
    with pytest.raises(TooLarge, match="parameters; the limit is 1,500"):
        score("[ABCDE][BCDEF][AF]")
    assert score(f"[{LETTERS}]").method == "exact"
    cycle = " -- ".join("ABCDEFGHA")
    assert score(cycle, effort=0.1).standard_error < 0.1  # 65,536 cells, but its cliques have 64
    assert score(cycle, effort=0.001).standard_error is None  # fitted, but too costly to sample


def test_a_fit_that_does_not_converge_is_no_score(monkeypatch):
    monkeypatch.setattr(dirichlet, "MAX_NEWTON_STEPS", 2)
    monkeypatch.setattr(dirichlet, "MAX_IPF_SWEEPS", 2)
    counts = random_counts((2, 2, 2))
    for method in "best", "bridge", "corrected", "laplace":
        with pytest.raises(NotConverged):
            LogLinearScore(table_of(counts))("[AB][BC][AC]", method)
    with pytest.raises(NotConverged):
        HyperDirichlet(counts + 0.1, (3, 5, 6)).ipf()


def test_sampling_that_does_not_converge_is_not_called_an_estimate(monkeypatch):
    monkeypatch.setattr(constant, "bridge", lambda *_: (math.nan, math.inf))
    monkeypatch.setattr(Path, "error", lambda *_: (math.nan, math.inf))
    monkeypatch.setattr(constant, "_PRIORS", {})
    score = LogLinearScore(table_of(random_counts((2, 2, 2))))
    assert score("[AB][BC][AC]") == score("[AB][BC][AC]", "corrected")
    with pytest.raises(NotConverged):
        score("[AB][BC][AC]", "bridge")


@pytest.mark.parametrize("method", ["exact", "newton"])
def test_a_method_that_does_not_apply_is_refused(method):
    with pytest.raises(EgvizError):
        ROCHDALE("[AB][BC][AC]", method)
