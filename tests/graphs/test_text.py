import contextlib
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egviz import EgvizError, MixedGraph, parse_graph
from egviz.graphs.text import parse_drawing


@pytest.mark.parametrize(
    "text",
    [
        "a -- b; b -> c; d",
        "pdag {\r\n a--b\r\n c<-b\r\n d }",
        "a – b, b → c, d",
        "a − b; b ⟶ c; d",
        "1. a --- b\n2. b —> c\n  3) d",
        "- a -- b\n- b -> c\n* d",
        "\ufeffa - b --> c # a comment\nd",
        'dag { bb="0,0,1,1" "d" [latent] a -- b [pos="1,1"] b -> {c} }',
    ],
)
def test_ways_to_type_one_graph(text):
    graph = parse_graph(text)
    assert (set(graph.nodes), graph.arrows, graph.lines) == (set("abcd"), {("b", "c")}, {frozenset("ab")})


def test_positions_belong_to_vertices():
    assert parse_drawing('a [pos="1,-2.5"] a -> b [pos="9,9"]')[1] == {"a": (1, -2.5)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a ->", "column 3: -> needs a vertex"),
        ("a -> ; b", "-> needs a vertex"),
        ("a\nb <-@ c", "line 2, column 3: <-@ is a circle edge"),
        ("a o-> b", "circle edge"),
        ("a ⇒ b", "unexpected '⇒'"),
        ("a @-@ b", "circle edge"),
        ("social-class -> b", "double quotes"),
        ('"a -> b', "never closed"),
        ("dag { a", "never closed"),
        ("a -> a", "join a to itself"),
        ("a -- b; b -> a", "both a line and an arrow"),
        ("{" * 99, "limit of 50"),
    ],
)
def test_bad_text_names_the_cause(text, cause):
    with pytest.raises(EgvizError, match=cause):
        parse_graph(text)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(min_size=1).filter(str.strip) | st.just("dag"), min_size=4, max_size=4, unique=True))
def test_any_names_read_back(names):
    graph = MixedGraph.build(names, [(names[0], names[1])], [names[1:3]])
    assert parse_graph(str(graph)) == graph == pickle.loads(pickle.dumps(graph))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text('ab ->-<{}[]=";\n\\@o', max_size=14))
def test_any_text_gives_a_graph_or_our_error(text):
    with contextlib.suppress(EgvizError):
        graph = parse_graph(text)
        assert parse_graph(str(graph)) == graph
