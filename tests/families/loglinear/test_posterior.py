"""A result's models, edges and terms against an enumeration whose constants are sampled one by one."""

import numpy as np
import pytest
from scipy.special import softmax

from egviz import LogLinearScore, make_space, search, term_inclusion
from egviz.families.loglinear import components
from egviz.families.loglinear.constant import bridge
from egviz.families.loglinear.dirichlet import HyperDirichlet
from tests.families.loglinear.tables import table_of

PAIRS = [("A", "B"), ("A", "C"), ("B", "C")]


@pytest.fixture(scope="module")
def triangle():
    """Four levels, where corrected Laplace gives the triangle ten times its odds; and the true edges."""
    same = np.eye(4)
    chances = softmax(1.5 * same[:, :, None] + 1.5 * same[None] + 0.9 * same[:, None])
    counts, rng = np.round(800 * chances).astype(int), np.random.default_rng(1)
    table = table_of(counts)
    models, score = list(make_space("hierarchical", table).every_model()), LogLinearScore(table)

    def log_marginal(model):
        if model.is_decomposable:
            return score(model).value
        after, before = (HyperDirichlet(t + 1 / 64, model.generators) for t in (counts, 0 * counts))
        return bridge(after, 2048, rng)[0] - bridge(before, 16_384, rng)[0]

    weights = softmax([log_marginal(model) for model in models])
    return table, [weights @ [model.holds(model.term(pair)) for model in models] for pair in PAIRS]


@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"finalists": 1},
        {"method": "mc3"},
        {"method": "greedy", "edges": True},
        {"method": "greedy", "edges": "chains"},
    ],
)
def test_every_route_gives_the_accurate_posterior(triangle, choices):
    table, truth = triangle
    result = search(table, family="hierarchical", workers=1, **choices)
    edges, terms = (
        [result.edges.between(*pair).probability for pair in PAIRS],
        term_inclusion(result.posterior),
    )
    assert 0.2 < truth[1] < 0.6
    assert edges == pytest.approx(truth, abs=0.03) and not result.edges.approximate
    assert [terms[pair] for pair in PAIRS] == pytest.approx(edges, abs=0.01)
    for scored in result.models if result.proven else ():
        assert scored.probability == pytest.approx(result.posterior.get(scored.model, 0))


def test_edges_in_doubt_are_reweighed_too(triangle):
    table, truth = triangle
    choices = {"edges": "chains", "tolerance": 1e-5, "chain_steps": 2_000, "workers": 1}
    edges = search(table, "greedy", family="hierarchical", **choices).edges
    doubt = edges.doubt(*PAIRS[1])
    assert doubt.low < truth[1] < doubt.high and not edges.approximate
    assert edges.between(*PAIRS[1]).probability == pytest.approx(truth[1], abs=0.03)


def test_edges_asked_for_later_are_those_asked_for_at_once(triangle):
    choices = {"family": "hierarchical", "workers": 1}
    later, at_once = (search(triangle[0], "greedy", edges=edges, **choices) for edges in (False, True))
    assert later.edge_probabilities() == at_once.edges == at_once.record().replay(triangle[0]).edges


def test_light_models_are_reweighed_too():
    ones = np.indices((2,) * 4).sum(axis=0)  # every pair has the same modest association
    table = table_of(np.round(200 * softmax(0.35 * (ones - 2) ** 2)).astype(int))
    few, every = (search(table, family="hierarchical", finalists=count).edges for count in (2, 114))
    leaning = search(table, family="hierarchical", marginal="corrected").edges
    gaps = [
        max(abs(e.probability - each.between(e.a, e.b).probability) for e in every.edges)
        for each in (few, leaning)
    ]
    assert gaps[0] < 0.015 < gaps[1]


def test_chains_that_cannot_enter_a_neighbouring_model_give_no_posterior(monkeypatch):
    monkeypatch.setattr(components, "MAX_CELLS", 8)
    same = np.eye(2) * 4 + 1
    path = np.einsum("ab,bc,cd->abcd", same, same, same).astype(int)
    result = search(table_of(path), family="graphical", edges="chains", tolerance=0.05, workers=1)
    assert result.posterior is None and result.edges is None
    assert any("next to the likely ones could not be fitted" in note for note in result.notes)
