from itertools import combinations

import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.stats import chi2, kstest

from egviz import EgvizError, GWishart, MixedGraph, log_constant, parse_graph
from egviz.bits import is_clique
from egviz.families.gaussian.constants import clique_sum


def graph(size, edges):
    return MixedGraph.build(map(str, range(size)), lines=[(str(a), str(b)) for a, b in edges])


def cycle(size):
    return graph(size, [(v, (v + 1) % size) for v in range(size)])


def random_graph(size, density, rng):
    return graph(size, [pair for pair in combinations(range(size), 2) if rng.random() < density])


def decaying(size, r=0.5):
    return toeplitz(r ** np.arange(size))


def on_graph(law):
    return np.array(
        [[a == b or bool(row >> b & 1) for b in range(len(law.nb))] for a, row in enumerate(law.nb)]
    )


@pytest.mark.parametrize("r", [0.0, 0.6, 0.9999])
def test_the_mode_solves_its_defining_equations(r):
    rng = np.random.default_rng(0)
    for _ in range(8):
        law = GWishart.on(random_graph(8, 0.4, rng), 7, (1 - r) * decaying(8) + r)
        free = on_graph(law)
        assert np.all(law.mode[~free] == 0)
        assert np.linalg.inv(law.mode)[free] == pytest.approx(law.scale[free] / 5, rel=1e-7)


@pytest.mark.parametrize("g", [cycle(4), graph(6, [(0, 1), (1, 2), (2, 3), (0, 3), (2, 4), (3, 4)])], ids=str)
def test_prior_draws_have_chi_square_diagonals(g):
    draws = GWishart.on(g).draws(30_000)
    for v, row in enumerate(g.nb):
        df = 3 + row.bit_count()
        assert draws[:, v, v].mean() == pytest.approx(df, abs=0.06)
        assert draws[:, v, v].var() == pytest.approx(2 * df, rel=0.04)
        assert kstest(draws[::10, v, v], chi2(df).cdf).pvalue > 1e-3


@pytest.mark.parametrize("r", [0.5, 0.99])
def test_draws_have_the_known_moments(r):
    g = graph(7, [(0, 1), (1, 2), (2, 3), (3, 4), (0, 4), (3, 5), (4, 5), (5, 6)])
    law = GWishart.on(g, 12, decaying(7, r))
    draws, free = law.draws(10_000), on_graph(law)
    assert np.all(draws[:, ~free] == 0)
    assert np.einsum("dij,ij->d", draws, law.scale).mean() == pytest.approx(7 * 12 + 2 * 8, abs=0.6)
    assert np.linalg.inv(draws).mean(axis=0)[free] == pytest.approx(law.scale[free] / 10, abs=0.003)


def test_complete_and_decomposable_constants_are_exact():
    for size, value in enumerate([0.918939, 3.224171, 7.079599, 12.609004], 1):
        found = log_constant(GWishart.on(graph(size, combinations(range(size), 2))))
        assert found.exact and found.value == pytest.approx(value, abs=1e-6)
    path = GWishart.on(graph(4, [(0, 1), (1, 2), (2, 3)]), 13, decaying(4))
    assert log_constant(path).value == pytest.approx(53.260002, abs=1e-6)
    assert log_constant(path, "laplace").value == pytest.approx(53.006517, abs=1e-6)


@pytest.mark.parametrize("method", ["best", "monte carlo"])
@pytest.mark.parametrize(("size", "value"), [(4, 9.261051), (5, 11.538542), (10, 23.052421)])
def test_cycles_match_quadrature_within_monte_carlo_error(method, size, value):
    found = log_constant(GWishart.on(cycle(size)), method)
    assert abs(found.value - value) < 4 * found.standard_error < 0.015
    assert found.effective_draws > 5_000


def test_the_constants_with_a_general_scale():
    law = GWishart.on(cycle(4), 3, decaying(4))
    assert log_constant(law).value == pytest.approx(11.1042, abs=0.006)
    assert log_constant(law, "laplace").value == pytest.approx(8.548845, abs=1e-6)
    assert log_constant(law, "corrected").value == pytest.approx(11.031974, abs=1e-6)


def test_the_default_stays_accurate_where_plain_monte_carlo_collapses():
    rng = np.random.default_rng(1)
    records = rng.normal(size=(400, 24)) + 2 * rng.normal(size=(400, 4)) @ rng.normal(size=(4, 24))
    g = random_graph(24, 0.4, rng)
    law = GWishart.on(g, 403, np.eye(24) + 400 * np.corrcoef(records.T))
    assert log_constant(law, "monte carlo", 1_200).effective_draws < 10
    assert log_constant(law).value == pytest.approx(log_constant(law, "corrected").value, abs=0.2)


def test_a_collapsed_estimate_claims_no_standard_error():
    law = GWishart.on(random_graph(60, 0.25, np.random.default_rng(0)))
    found = log_constant(law, draws=240)
    assert found.standard_error is None and found.value >= log_constant(law, "corrected").value


def test_monte_carlo_whose_draws_all_overflow_gives_no_number():
    law = GWishart.on(random_graph(100, 0.08, np.random.default_rng(0)))
    with pytest.raises(EgvizError, match="too large for that method"):
        log_constant(law, "monte carlo", draws=24)


def test_resampling_agrees_with_a_long_plain_run():
    law = GWishart.on(graph(9, [(a, b) for a in range(4) for b in range(4, 9)]))
    plain, resampled = log_constant(law, "monte carlo", 200_000), log_constant(law, seed=1)
    assert (
        abs(plain.value - resampled.value)
        < 4 * np.hypot(plain.standard_error, resampled.standard_error)
        < 0.2
    )


def test_clique_sum_adds_a_term_for_each_complete_subset():
    rng = np.random.default_rng(2)
    terms = rng.normal(size=12)

    def total(size):
        return sum(terms[subset.bit_count()] for subset in range(1 << size))

    for _ in range(10):
        nb = random_graph(7, 0.6, rng).nb
        for held in (0, 2):
            listed = sum(terms[s.bit_count() + held] for s in range(128) if is_clique(nb, s))
            assert clique_sum(nb, 127, total, held) == pytest.approx(listed)


@pytest.mark.parametrize(
    ("text", "delta", "scale", "cause"),
    [
        ("a -> b", 3, None, "arrow"),
        ("a -- b", 2, None, "above 2"),
        ("a -- b", 3, [[1, 2], [2, 1]], "positive definite"),
    ],
)
def test_a_bad_distribution_is_refused(text, delta, scale, cause):
    with pytest.raises(EgvizError, match=cause):
        GWishart.on(parse_graph(text), delta, scale)
