"""What the lessons compute, against definitions, closed forms and published values."""

import math
import re

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import trapezoid

from egviz import FIGURE_1, BDeu, MixedGraph, parse_graph, perlman_moves, read_table
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.model import LogLinearModel
from egviz.graphs.separation import Independence
from egviz.teaching import factorisation, independence, moves, searching, validity
from egviz.teaching.atlas import Landscape
from egviz.teaching.feedback import percent
from egviz.teaching.loglinear import Coin, bias_options, constants, ipf_steps, one_sweep_options
from egviz.teaching.moves import Climbs, missed_neighbour_options
from egviz.teaching.prior import CellPrior, check_overturned
from egviz.teaching.searching import walk
from egviz.teaching.validity import check_mended, protection_options
from tests import brute

CYCLE = LogLinearModel.build("ABCE", ["AC", "BC", "BE", "AE"])


@pytest.fixture(scope="module")
def czech():
    return read_table("czech").select("ABCE")


@pytest.fixture(scope="module")
def rochdale():
    return BDeu(read_table("rochdale"))


def right(options):
    return [label for label, feedback in options.items() if feedback.right]


def test_reversals_stay_in_the_class_iff_the_pattern_stays():
    start = parse_graph("a -> {b c}; {b c} -> d")
    for graph in brute.mixed_graphs(4):
        if not graph.lines and graph.skeleton() == start.skeleton():
            same = brute.pattern(graph.arrows) == brute.pattern(start.arrows)
            assert validity.same_class(start, graph).right == same
            assert validity.check_source(start, graph, "c").right == (same and not graph.pa[2])


def test_the_union_of_a_class_is_its_essential_graph():
    for graph, dags in brute.classes(4).items():
        assert validity.union_of([MixedGraph.build("abcd", dag) for dag in dags]) == graph
    assert right(validity.forced_arrow_options(parse_graph("a -> b -> d <- c; d -> e"))) == ["d → e"]


def test_mending_and_protecting():
    flag = parse_graph("a -> b <- c; b -- d")
    mended = [g for g in brute.mixed_graphs(4) if check_mended(flag, g).right]
    assert set(mended) == {g for g in brute.classes(4) if g.skeleton() == flag.skeleton()}
    graph = parse_graph("p -- {q r}; {p q r} -> s -> t; q -> t")
    for arrow, configuration in {"st": 1, "qs": 2, "qt": 3, "ps": 4}.items():
        assert right(protection_options(graph, *arrow)) == [f"Configuration {configuration}"]


def test_a_statement_is_weighed_as_the_removal_of_its_edge():
    table = brute.random_table([2, 3, 2, 2])
    weight = independence.weigh(Independence("d", "b", frozenset("a")), BDeu(table)).log_bayes_factor
    without = [("a", "b"), ("a", "d")]
    assert weight == pytest.approx(brute.bdeu(table, without) - brute.bdeu(table, [*without, ("b", "d")]))


def test_refutation_cannot_be_dodged_by_adding_every_edge():
    score = BDeu(read_table("czech"))

    def check(text):
        return independence.check_unrefuted(parse_graph(text).over(score.names), score, 4)

    assert "B ⫫ E, and the data refute it" in check("A -- C -- B; D -- E").reason
    assert check("A -- C -- B; D -- E -- A").right
    assert "4 are enough" in check("A -- C -- B; D -- E -- {A C}").reason
    assert "No DAG fits" in check("A -- C -- B -- E -- A").reason


@pytest.mark.parametrize("text", ["{a b} -> {c d e}; c -- d -- e", *map(str, FIGURE_1.values())])
def test_the_printed_terms_add_up_to_bdeu(text):
    graph, table = parse_graph(text).over("abcde"), brute.random_table([2, 3, 2, 2, 2])
    expected = brute.bdeu(table, validity.equivalent_dags(graph)[-1].arrows)
    for piece in factorisation.pieces(graph):
        score = factorisation.score_latex(graph, BDeu(table), piece)
        assert "boxed" in score and "boxed" in factorisation.density_latex(graph, piece)
    for latex in (score, factorisation.dag_latex(graph, BDeu(table))):
        *terms, total = map(float, re.findall(r"-\d+\.\d+", latex))
        assert (sum(terms), total) == (pytest.approx(expected, abs=0.03), pytest.approx(expected, abs=0.005))
    assert len(right(factorisation.unused_table_options(graph))) == 1


def test_equation_22_is_the_variance_of_the_plotted_prior(rochdale):
    cell = CellPrior.of_first_cell(rochdale.changed(ess=10), ("A", "B"))
    theta, density = cell.density()
    assert cell.variance == pytest.approx(stats.beta(2.5, 7.5).var())
    assert density == pytest.approx(stats.beta(2.5, 7.5).pdf(theta))
    verdicts = [check_overturned(Independence("A", "B"), rochdale.changed(ess=n)) for n in (0.1, 3, 10)]
    assert [verdict.right for verdict in verdicts] == [False, False, True]


@pytest.mark.parametrize("kind", moves.PRECONDITIONS)
def test_each_example_is_smallest_and_has_an_inverse_and_a_blocked_case(kind):
    move, (graph, blocked) = moves.smallest_move(kind), moves.smallest_blocked(kind)
    sizes = [
        (n, len(g.edges))
        for n in (2, 3, 4)
        for g in brute.classes(n)
        for m in perlman_moves(g)
        if m.kind == kind
    ]
    assert (move.kind, len(move.source.nodes), len(move.source.edges)) == (kind, *min(sizes))
    back = moves.inverse(move)
    assert back.result == move.source and right(moves.inverse_options(move)) == [back.kind]
    classes = brute.classes(len(graph.nodes))
    assert blocked.kind == kind and graph in classes and blocked.attempt not in classes


def test_true_statements_gain_like_log_n_and_false_ones_lose_like_n():
    curves = independence.evidence_curves("G1", 0)
    assert curves["G1"][100_000] - curves["G1"][1000] == pytest.approx(math.log(100), abs=1)
    assert curves["G2"][100_000] / curves["G2"][10_000] == pytest.approx(10, rel=0.1)
    assert right(independence.forecast_options("G1", 0, 1000, 100_000)) == ["A few units more"]
    assert right(independence.statement_options("G2")) == ["G2"]


def test_perlman_stalls_on_rochdale_and_the_boundary_does_not(rochdale):
    climbs = Climbs(rochdale)
    assert climbs.optimum == pytest.approx(-2685.7845, abs=1e-4)
    assert climbs.shortfall(climbs.frames["perlman"][-1]) == pytest.approx(18.11, abs=0.005)
    assert climbs.shortfall(climbs.frames["boundary"][-1]) == pytest.approx(0.017, abs=0.001)
    assert climbs.escape.removes and rochdale.log_bayes_factor(climbs.escape) > 0
    assert right(climbs.escape_options) == ["(iv) An unprotected arrow"]
    options = missed_neighbour_options(parse_graph("a -- b; c"), brute.classes(3))
    assert sorted(right(options)) == ["a → b, c → b", "b → a, c → a"]


def test_the_questions_on_searches(czech):
    landscape = Landscape(BDeu(czech))
    start = landscape.atlas.graphs[landscape.optima[-1]]
    runs = {c: walk(landscape.score, "moss", start=start, c_prime=c, q=0) for c in (0.1, 0.05, 0.001)}
    assert [searching.check_threshold(landscape, runs, c, 0.1).right for c in runs] == [False, True, False]
    assert right(searching.summit_options(landscape)) == ["It moves downhill"]
    proposal = searching.telling_proposal(landscape)
    assert len(proposal.options()) == 3
    assert right(proposal.options()) == [f"{proposal.ratio * proposal.here / proposal.there:.2f}"]


def test_ipf_steps_lead_to_the_maximum_likelihood_fit(czech):
    steps = ipf_steps(czech, CYCLE, 10)
    assert all(m.misfit < 1e-9 for step in steps for m in step.margins if m.names == step.scaled)
    newton = np.exp(HyperDirichlet(czech.contingency(range(4)), CYCLE.generators).mode.log_p)
    assert steps[-1].fitted.ravel() == pytest.approx(czech.rows * newton, rel=1e-6)
    models = {"cycle": CYCLE, "chord": LogLinearModel.build("ABCE", ["ACE", "BCE"])}
    assert right(one_sweep_options(czech, models)) == ["chord"]


@pytest.mark.parametrize("alpha", [0.25, 1, 64])
def test_the_coins_curves_have_the_stated_areas(alpha):
    theta, integrand, bell = Coin(alpha).curves(2001)
    assert trapezoid(bell, theta) / trapezoid(integrand, theta) == pytest.approx(
        Coin(alpha).captured, rel=0.005
    )


def test_laplace_misses_the_prior_of_the_four_cycle(czech):
    prior, posterior = constants(czech, CYCLE, 1.0)
    assert prior.sampled == pytest.approx(16.069, abs=4 * prior.error)
    assert prior.corrected - prior.laplace == pytest.approx(4 * (0.2258 + 0.5574), abs=0.001)
    assert posterior.laplace == pytest.approx(posterior.sampled, abs=0.03)
    chain = CYCLE.without_term(CYCLE.term("BE"))
    assert right(bias_options(czech, chain, CYCLE, 1.0)) == ["Towards the larger"]
    assert right(bias_options(czech, chain, CYCLE, 64.0)) == ["Neither, to within 0.1"]


def test_rounding_claims_no_certainty():
    assert list(map(percent, (0, 1e-9, 0.5, 0.99999, 1))) == [
        "0%",
        "under 0.1%",
        "50.0%",
        "over 99.9%",
        "100%",
    ]
