import pickle

import pytest

import egviz
from egviz import parse_graph

THEORY = parse_graph("x [exposure]; y [outcome]; u [latent]; u -> {x y}; x -> m -> y")


@pytest.mark.parametrize(
    "keep",
    [
        lambda g: parse_graph(str(g)),
        lambda g: parse_graph(egviz.graph_text(g, "dagitty", {"x": (1, 2)})),
        lambda g: pickle.loads(pickle.dumps(g)),
        lambda g: g.without_edge("x", "m").with_edge(egviz.Edge("x", "y", True)),
        lambda g: g.over([*"myxuz"]).induced("xyu"),
        lambda g: g.renamed({"x": "t"}).renamed({"t": "x"}),
    ],
)
def test_roles_survive(keep):
    assert keep(THEORY).roles == (("x",), ("y",), ("u",))


def test_dagitty_gets_its_own_word_for_unobserved():
    assert "u [latent]" in egviz.graph_text(THEORY, "dagitty")


def test_a_vertex_has_one_role():
    assert THEORY.marked("x", "outcome").marked("u", None).roles == ((), ("y", "x"), ())
    assert THEORY.induced("xm").roles == (("x",), (), ())
    with pytest.raises(egviz.EgvizError, match="no role 'cause'"):
        THEORY.marked("x", "cause")


def test_a_bidirected_edge_is_one_unobserved_cause_with_a_new_name():
    graph = parse_graph("a <-> b; b ↔ a; a -> b; U1 <-> a")
    assert graph == parse_graph("a <- U2 -> b; a -> b; U1 <- U3 -> a")
    assert graph.roles.unobserved == ("U2", "U3")


def test_a_signed_coefficient_and_a_reserved_name_are_read_as_dagitty_reads_them():
    assert parse_graph("dag { x -> y [beta=-.4] z -> y [beta=1e-3] }") == parse_graph("x -> y <- z")
    # DAGitty refuses these two names even in quotes.
    text = egviz.graph_text(graph := parse_graph("node -> graph -> node_"), "dagitty")
    assert "node__ -> graph_" in text and 'graph_ [label="graph"]' in text and parse_graph(text) == graph
