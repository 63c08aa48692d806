import gzip
import re

import numpy as np
import pytest

from egviz import BayesianNetwork, EgvizError, parse_graph
from egviz.formats.graphs.files import read_graph
from egviz.formats.networks import bif_text, parse_bif, read_bif, respelled

VARIABLES = """network "ward" { property note = "a } brace; http://x" ; }
// A comment.
variable Age { type discrete [ 3 ] { <5, 5-12, 12+ }; }
variable Rash { type discrete[2] { None, Asy/Patch }; property position = (1, 2) ; }
variable Sick { type discrete [ 2 ] { not at all, yes }; }
probability ( Age ) { table 0.33, 0.33, 0.33; }
probability ( Rash ) { table 0.9 0.1; }
"""
BY_ROWS = """probability ( Sick | Rash, Age ) {
  (None, <5) 0.1, 0.9; (Asy/Patch, <5) 0.4, 0.6; (None, 5-12) 0.2, 0.8;
  (None, 12+) 0.3, 0.7; /* the rest */ default 0.5, 0.5;
}"""
WHOLE = 'probability ( "Sick" "Rash" "Age" ) { table .1 .2 .3 .4 .5 .5 .9 .8 .7 .6 .5 .5; }'


@pytest.mark.parametrize("sick", [BY_ROWS, WHOLE])
def test_tables_follow_the_order_of_the_vertices_not_of_the_header(sick):
    network = parse_bif(VARIABLES + sick)
    assert network.dag == parse_graph("Age -> Sick <- Rash")
    assert network.levels == (("<5", "5-12", "12+"), ("None", "Asy/Patch"), ("not at all", "yes"))
    assert network.tables[0] == pytest.approx([1 / 3] * 3)
    assert network.tables[2][..., 0] == pytest.approx(np.array([[0.1, 0.4], [0.2, 0.5], [0.3, 0.5]]))


def test_a_gzipped_network_can_be_sampled_or_read_as_a_graph(tmp_path):
    path = tmp_path / "ward.bif.gz"
    path.write_bytes(gzip.compress((VARIABLES + BY_ROWS).encode()))
    counts = read_bif(path).sample(20_000).contingency([0, 1, 2])
    assert counts[2, 0, 0] / counts[2, 0].sum() == pytest.approx(0.3, abs=0.02)
    assert len(read_graph(path).arrows) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.4, 0.6", "0.4, 0.4", "Sick given Rash = Asy/Patch, Age = <5 sum to 0.8"),
        ("default 0.5, 0.5;", "", "Age = 5-12 are missing"),
        ("(None, 12+)", "(None, 13+)", "line 10: 'None, 13\\+' does not give one state each"),
        ("(None, 12+)", "(None, <5)", "second row"),
        ("0.9 0.1", "1.1 -0.1", "expected 2 probabilities"),
        ("| Rash", "| Rush", "no variable named 'Rush'"),
        ("[ 3 ]", "[ 4 ]", "should have 4 different states"),
        ("( Rash ) { table 0.9 0.1;", "( Rash | Sick ) { default 0.9 0.1;", "cycle"),
        (BY_ROWS, "", "no probabilities for Sick"),
        ("0.5;\n}", "0.5;", "expected a whole"),
    ],
)
def test_a_refusal_names_its_cause(old, new, message):
    with pytest.raises(EgvizError, match=message):
        parse_bif((VARIABLES + BY_ROWS).replace(old, new))


def test_a_default_row_cannot_stand_for_a_huge_table():
    names = [f"v{k}" for k in range(28)]
    text = "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}" for name in names)
    with pytest.raises(EgvizError, match="limit of 10,000,000 probabilities"):
        parse_bif(text + f"probability ({' '.join(names)}) {{ default 0.5 0.5; }}")


def test_awkward_names_are_written_as_plain_words_and_come_back():
    names = ("social-class", "âge", "年齢", "a_b$%#}", "table", "1", "Age", "age")
    levels = (("<5", "5-12", "lt5", "a, b", "1.5", "2", "男"),) + (("no", "yes"),) * 7
    dag = parse_graph("0 -> 1; 2; 3; 4; 5; 6; 7").renamed(dict(zip("01234567", names, strict=True)))
    rng = np.random.default_rng(0)
    tables = (rng.dirichlet([1] * 7), rng.dirichlet([1, 1], 7), *rng.dirichlet([1, 1], 6))
    network = BayesianNetwork(dag, levels, tables)
    text = bif_text(network)
    back = parse_bif(text)
    assert (back.dag.nodes, back.dag, back.levels) == (names, dag, levels)
    assert all(np.allclose(a, b, rtol=1e-14) for a, b in zip(back.tables, tables, strict=True))

    as_others_read_it = parse_bif(re.sub(r".*property.*\n", "", text))
    assert as_others_read_it.dag.nodes == (
        "social_class",
        "age_2",
        "v3",
        "a_b",
        "v_table",
        "v_1",
        "Age",
        "age_8",
    )
    assert as_others_read_it.levels[0] == ("lt5_1", "s_5-12", "lt5", "a_b", "s_1.5", "2", "s7")
    assert respelled(network)["年齢"] == "v3" and text.isascii()
