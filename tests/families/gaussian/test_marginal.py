import subprocess
import sys

import numpy as np
import pytest

from egviz import GaussianMarginal, MixedGraph, Wishart, gaussian_estimates, parse_graph, read_table
from egviz.experiments.efficiency import linked_data
from egviz.experiments.models import graph_of, linked_model
from egviz.families.gaussian import marginal as marginals
from egviz.families.gaussian.steps import joining_error
from egviz.families.gaussian.toggles import ranked_toggles, toggle_statement, toggled_graph

BUTTERFLY = parse_graph("algebra -- mechanics -- vectors -- algebra -- analysis -- statistics -- algebra")
SQUARE = parse_graph("l1 -- b1 -- b2 -- l2 -- l1")


@pytest.fixture(scope="module")
def marks():
    return Wishart(read_table("marks"))


def test_a_decomposable_graph_scores_as_its_essential_graph(marks):
    found = GaussianMarginal(marks)(BUTTERFLY)
    assert found.exact and found.value == pytest.approx(marks(BUTTERFLY)) == pytest.approx(
        -543.233867, abs=1e-6
    )


def test_rescaling_renaming_and_reordering_change_not_even_the_monte_carlo_error():
    frame = read_table("heads").to_pandas()
    found = GaussianMarginal(Wishart(frame))(SQUARE)
    assert abs(found.value + 114.484446) < 4 * found.standard_error < 0.02
    other = (frame * [1e-3, 25.4, -1, 1e6] + 7)[["b2", "l1", "b1", "l2"]].rename(columns={"l1": "z"})
    assert GaussianMarginal(Wishart(other))(SQUARE.renamed({"l1": "z"})).value == pytest.approx(
        found.value, abs=1e-8
    )


def test_a_bayes_factor_is_exact_when_the_estimated_components_cancel(marks):
    marginal = GaussianMarginal(marks)
    g = parse_graph("mechanics -- vectors -- analysis -- algebra -- mechanics")
    h = parse_graph(f"{g}; algebra -- statistics")
    step = marginal.log_bayes_factor(g, h)
    assert step.exact and not marginal(h).exact
    assert step.value == pytest.approx(marginal(h).value - marginal(g).value)
    assert sum(prime.term.value for prime in marginal.components(h)) == pytest.approx(marginal(h).value)
    assert (
        toggle_statement(h, "algebra", "statistics")[1] and not toggle_statement(h, "algebra", "analysis")[1]
    )


def test_joining_a_path_into_a_square_is_missed_by_the_known_amount():
    found = joining_error((0b0010, 0b0101, 0b1010, 0b0100), 0, 3, 3.0, 0)
    assert abs(found.value - (9.261051 - 9.2209)) < 3 * found.standard_error < 0.04


def test_a_step_between_large_graphs_is_sampled_edge_by_edge(monkeypatch):
    data = linked_data().select(f"x{v}" for v in range(1, 9))
    h = MixedGraph.build(data.names, lines=[(a, b) for a in data.names[:4] for b in data.names[4:]])
    g, marginal = h.without_edge("x1", "x5").without_edge("x2", "x6"), GaussianMarginal(Wishart(data))
    whole, leaning = marginal(h) - marginal(g), marginal.corrected.log_bayes_factor(g, h)
    monkeypatch.setattr(marginals, "_LARGE", 4)
    step = marginal.log_bayes_factor(g, h)
    error = 3 * (step - whole).standard_error
    assert abs(step.value - whole.value) < error < leaning.value - whole.value


def test_the_shortlist_of_a_large_graph_holds_its_best_toggles():
    data = linked_data().select(f"x{v}" for v in range(1, 13))
    marginal = GaussianMarginal(Wishart(data), "corrected")
    g = toggled_graph(toggled_graph(graph_of(linked_model(12)), "x2", "x3"), "x1", "x12")
    pairs = [(a, b) for k, b in enumerate(g.nodes) for a in g.nodes[:k]]
    gains = sorted(marginal.log_bayes_factor(g, toggled_graph(g, *pair)).value for pair in pairs)
    listed = [toggle.log_bayes_factor.value for toggle in ranked_toggles(marginal, g)]
    assert listed[:6] == pytest.approx(gains[::-1][:6])


def test_estimates_under_the_complete_graph_match_the_wishart_mean(marks):
    complete = MixedGraph.build(
        marks.names, lines=[(a, b) for a in marks.names for b in marks.names if a < b]
    )
    found = gaussian_estimates(marks, complete)
    mean = (3 + 87 + 4) * np.linalg.inv(marks.scale)
    units = np.outer(marks.data.deviations, marks.data.deviations)
    assert found.precision * units == pytest.approx(mean, abs=0.02)
    r = -mean[0, 1] / np.sqrt(mean[0, 0] * mean[1, 1])
    fisher = np.tanh(np.arctanh(r) + np.array([-1.96, 1.96]) / np.sqrt(88))
    assert [found.lower[0, 1], found.upper[0, 1]] == pytest.approx(fisher, abs=0.015)


def test_an_average_counts_a_missing_edge_as_zero(marks):
    without = BUTTERFLY.without_edge("analysis", "statistics")
    alone, average = (
        gaussian_estimates(marks, BUTTERFLY),
        gaussian_estimates(marks, [(BUTTERFLY, 1), (without, 3)]),
    )
    assert average.edge_probability[3, 4] == 0.25 and average.edge_probability[0, 3] == 0
    assert average.partial_correlation[3, 4] == pytest.approx(alone.partial_correlation[3, 4] / 4, abs=0.003)
    assert average.lower[3, 4] == 0 < alone.lower[3, 4]


def test_single_graphs_never_wait_for_the_compiler():
    program = f"""
import sys, egviz
from egviz.families.gaussian.toggles import ranked_toggles
score, graph = egviz.Wishart(egviz.read_table("heads")), egviz.parse_graph("{SQUARE}")
ranked_toggles(egviz.GaussianMarginal(score), graph), egviz.gaussian_estimates(score, graph, draws=50)
assert not {{"numba", "sklearn"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", program], check=True)
