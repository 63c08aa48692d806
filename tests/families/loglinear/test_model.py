import pickle
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from egviz.errors import EgvizError
from egviz.families.loglinear.model import LogLinearModel, parse_model
from egviz.families.loglinear.terms import exponents
from egviz.families.loglinear.theta import log_probabilities, theta
from tests.families.loglinear.tables import random_model

AWKWARD = [
    "a",
    "b",
    "ab",
    "a b",
    " a",
    "x,y",
    "[z]",
    'say "no"',
    "back\\",
    "a:b",
    "é",
    "a\nb",
    "+",
    "“q”",
    "1",
]


def test_structure_agrees_with_the_definitions():
    rng = np.random.default_rng(0)
    for _ in range(200):
        model = random_model(6, rng)
        held = {t for t in range(1, 64) if any(t & ~g == 0 for g in model.generators)}
        assert set(model.terms) == held
        duals = [
            t
            for t in range(1, 64)
            if t not in held and all(t ^ 1 << v in held for v in range(6) if t >> v & 1)
        ]
        assert sorted(model.dual_generators) == duals
        mu = {a: sum((-1) ** (d ^ a).bit_count() for d in held if a & ~d == 0) for a in held}
        assert exponents(model.generators) == {a: power for a, power in mu.items() if power}
        graph = nx.Graph(pair for g in model.generators for pair in combinations(model.variables(g), 2))
        graph.add_nodes_from(model.names)
        graphical = sorted(map(model.term, nx.find_cliques(graph))) == list(model.generators)
        assert model.is_graphical == graphical
        assert model.is_decomposable == (graphical and nx.is_chordal(graph))
        assert set(model.blanket("A")) == set(graph["A"])
        for term in duals:
            assert set(model.with_term(term).terms) == held | {term}
        for term in (t for t in held if t.bit_count() > 1):
            assert set(model.without_term(term).terms) == {t for t in held if term & ~t}


@pytest.mark.parametrize(
    "text",
    [
        "[AB][BC]",
        "\ufeff [B A] , [C,B]\r\n[D]",
        "[A:B] + [B*C]",
        '["A", “B”][BC][B][]',
        "A -- B -- C",
        "graph { C -- B; A -- B }",
    ],
)
def test_ways_to_write_a_model(text):
    assert str(parse_model(text, "ABCD")) == "[AB][BC][D]"


def test_awkward_names_survive_text_and_pickle():
    rng = np.random.default_rng(1)
    for names in AWKWARD, ["[", ",", " a", "b"], ["[", ",", '"', "b"]:
        for _ in range(50):
            model = LogLinearModel.build(names, [rng.choice(names, 2).tolist() for _ in range(4)])
            assert parse_model(str(model), names) == model == pickle.loads(pickle.dumps(model))
    assert parse_model("[ab]", AWKWARD) == LogLinearModel.build(AWKWARD)
    assert parse_model("[Age (years), sex]", ["Age (years)", "sex"]).generators == (3,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[AB][BX]", "no variable named X"),
        ("[AB", "never closed"),
        ("[A[B]", "never closed"),
        ('["A]', "quotation mark"),
        ("[AB]BC", "character 5: expected"),
        ("A -> B", "lines only"),
        ("AB", "no variable named AB"),
    ],
)
def test_bad_text_names_its_cause(text, message):
    with pytest.raises(EgvizError, match=message):
        parse_model(text, "ABC")


def test_theta_is_the_moebius_transform_of_log_p():
    shape = (2, 3, 4, 2, 3)
    log_p = np.log(np.random.default_rng(2).dirichlet(np.ones(144))).reshape(shape)
    found = theta(log_p)
    for cell in np.ndindex(*shape):
        below = {tuple(np.multiply(cell, kept)) for kept in np.ndindex(*[2] * 5)}
        signed = [(-1) ** (np.count_nonzero(cell) - np.count_nonzero(f)) * log_p[f] for f in below]
        assert found[cell] == pytest.approx(sum(signed))
    found[0, 0, 0, 0, 0] = 0
    np.testing.assert_allclose(log_probabilities(found), log_p)


@pytest.mark.parametrize(
    ("formula", "model"),
    [
        ("~a.1:b + b * `c d`", "[a.1,b][b,c d]"),
        ("Freq ~ a.1 + b", "[a.1][b][c d]"),
        ("~1", "[a.1][b][c d]"),
        ("~.^2", "[a.1,b][a.1,c d][b,c d]"),
        ("~ .^.", "[a.1,b,c d]"),
    ],
)
def test_a_formula_is_read_as_grim_reads_it(formula, model):
    assert str(parse_model(formula, ["a.1", "b", "c d"])) == model


@pytest.mark.parametrize("formula", ["~(a+b)^2", "~a*b - a:b", "~a +", "a ~ b", "~a:.^2"])
def test_any_other_formula_is_shown_the_brackets(formula):
    with pytest.raises(EgvizError, match=r"\[AB\]\[BC\]"):
        parse_model(formula, "ab")
