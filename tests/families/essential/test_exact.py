import math
from itertools import combinations

import numpy as np
import pytest

from egviz import parse_graph, read_table
from egviz.data.covariance import Covariance
from egviz.errors import EgvizError
from egviz.families.essential.exact import Optimum
from egviz.families.essential.space import EssentialSpace
from egviz.families.search import search
from egviz.graphs.knowledge import Knowledge
from egviz.scores.bdeu import BDeu
from egviz.scores.wishart import Wishart
from egviz.searches.run import Run
from tests.brute_knowledge import allowed_classes, random_knowledge
from tests.families.essential.cases import some_score

ROCHDALE = [
    ("A--C; A--G; C--E; C--G; A->D; B->D; B->H; D->H; E->B; E->F; G->B; G->F", -2685.784489),
    ("A--C; A--D; A--G; B--D; B--H; C--G; D--G; D--H; B->E; C->E; E->F; G->E; G->F", -2685.801541),
    ("A--C; A--G; B--E; B--G; C--E; C--G; E--F; E--G; F--G; A->D; B->D; B->H; D->H", -2686.959733),
    ("A--C; A--D; A--G; B--D; B--H; C--G; D--G; D--H; B->E; C->E; E->F; G->F", -2687.195780),
    ("A--C; A--E; A--G; C--E; C--G; A->D; B->D; B->H; D->H; E->B; E->F; G->B; G->F", -2687.308961),
    ("A--C; A--G; C--E; C--G; A->D; B->D; B->H; E->B; E->F; G->B; G->F", -2687.637513),
    ("A--C; A--D; A--G; B--D; B--H; C--G; D--G; B->E; C->E; E->F; G->E; G->F", -2687.654565),
    ("A--C; A--G; B--G; C--G; A->D; B->D; B->E; B->H; C->E; D->H; E->F; G->E; G->F", -2688.011631),
]


@pytest.mark.parametrize("seed", range(12))
def test_the_posterior_equals_a_sum_over_the_allowed_classes(seed):
    score, knowledge = some_score(4, seed), random_knowledge(4, seed) if seed > 2 else Knowledge()
    scores = {graph: score.log_score(graph) for graph in allowed_classes(4, knowledge)}
    evidence = np.logaddexp.reduce(list(scores.values()))
    expected = {graph: math.exp(value - evidence) for graph, value in scores.items()}
    result = search(score, "exact", knowledge=knowledge, edges=True)
    assert result.proven
    assert {kept.model: kept.probability for kept in result.models} == pytest.approx(expected, rel=1e-6)
    for a, b in ("ab", "ca", "dc"):
        edge = result.edges.between(a, b)
        assert edge.probability == pytest.approx(sum(p for g, p in expected.items() if g.edge(a, b)))
        assert edge.forward == pytest.approx(sum(p for g, p in expected.items() if (a, b) in g.arrows))


@pytest.mark.parametrize("seed", range(12))
def test_dynamic_programming_lists_the_whole_window(seed):
    space = EssentialSpace(some_score(5, seed), knowledge=random_knowledge(5, seed) if seed > 2 else None)
    posterior, run = space.enumeration(lambda: None), Run(space, top=1000)
    Optimum(space, run, 4.0).keep_best()
    inside = np.flatnonzero(posterior.log_scores >= posterior.log_scores.max() - 4.0)
    expected = {posterior.model(i): posterior.log_scores[i] for i in inside}
    assert {kept.model: kept.log_score for kept in run.ranked()} == pytest.approx(expected)
    assert all(kept.key == space.key(kept.model) for kept in run.ranked())


def test_rochdale():
    result = search(BDeu(read_table("rochdale")))
    assert result.proven
    assert [(kept.model, round(kept.log_score, 6)) for kept in result.window(0.1)] == [
        (parse_graph(text), value) for text, value in ROCHDALE
    ]


def test_czech_autoworkers():
    result = search(BDeu(read_table("czech")))
    assert len(result.space.enumeration(lambda: None).log_scores) == 1_067_825
    assert result.log_evidence == pytest.approx(-6729.971524, abs=1e-6)
    assert result.best.model == parse_graph("B--C; B--E; D--E; C->A; E->A; F")
    adjacencies = [0.002048, 0.999261, 0.423241, 0.902803, 0.02443, 1.0, 0.001475, 0.659254, 0.156093]
    adjacencies += [0.001149, 0.290536, 0.016215, 0.729613, 0.026124, 0.065029]
    found = [result.edges.between(*pair).probability for pair in combinations("ABCDEF", 2)]
    assert found == pytest.approx(adjacencies, abs=1e-6)


def test_too_many_variables_are_refused():
    with pytest.raises(EgvizError, match="at most 20 variables, and the data has 21"):
        search(Wishart(Covariance(tuple(f"v{k}" for k in range(21)), np.eye(21), 100)), "exact")


@pytest.mark.parametrize(("n", "budget"), [(5, 1000), (9, 500)])
def test_a_budget_that_cuts_the_proof_short_claims_none(n, budget):
    result = search(some_score(n, 1), "exact", max_models=budget)
    assert (result.ending, result.evaluated, result.proven) == ("models", budget, False)
