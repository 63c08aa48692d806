"""What holds of every format: graphs come back as they went, and damage ends in our own error."""

import csv
import io
import os
from functools import partial
from itertools import combinations
from unicodedata import normalize

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egviz import Edge, EgvizError, MixedGraph, member_dag, parse_graph
from egviz.formats.csv_out import safe_csv
from egviz.formats.graphs.files import FORMATS, graph_text, parse_graph_file
from egviz.formats.knowledge import parse_knowledge
from egviz.workspace.opening import kind_of
from tests.formats.test_bif import BY_ROWS, VARIABLES, WHOLE
from tests.formats.test_graph_forms import FORMS
from tests.formats.test_knowledge_file import TEXT
from tests.mutation import mutants, refusals

EFFORT = int(os.environ.get("EFFORT", 1))  # raise it for a longer search
USUAL = ["social-class", "âge", "年齢", "a_b$%#}"]
AWKWARD = [
    *USUAL,
    *["node", "edge", "graph", "dag", "from", "to", "NA", "TRUE", "0", "1", "-1", "1.5", "V1", "n0", "=1+1"],
    *["'=x", "@a", "a;=b", "a,b", "a:b", "a->b", "---", "(a)", "[1,]", "[,1]", "//a", "#a"],
    *["two words", 'say "hi"', "back\\", "\\N", "<b>&amp;", " padded ", "two\nlines", "tab\tbed"],
    "Graph Nodes:",
]
any_name = st.text(min_size=1, max_size=4).map(partial(normalize, "NFC")).filter(str.strip)
names = st.sampled_from(AWKWARD) | any_name


@st.composite
def graphs(draw):
    nodes = draw(st.lists(names, min_size=1, max_size=5, unique=True))
    kinds = [(pair, draw(st.integers(0, 4))) for pair in combinations(nodes, 2)]
    edges = [Edge(*(pair[::-1] if kind == 2 else pair), kind > 0) for pair, kind in kinds if kind < 3]
    return MixedGraph.from_edges(nodes, edges)


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=60 * EFFORT, derandomize=True, deadline=None, database=None)
@given(graphs())
def test_a_graph_comes_back_or_the_name_that_cannot_is_given(format, graph):
    if format == "bnlearn":
        graph = MixedGraph.build(graph.nodes, [sorted(edge[:2]) for edge in graph.edges])
    positions = {name: (1.5 * k, 7.0 - k) for k, name in enumerate(graph.nodes)}
    try:
        text = graph_text(graph, format, positions)
    except EgvizError as error:
        assert any(repr(name) in str(error) for name in graph.nodes)
        return
    back = parse_graph_file(text)
    assert back.graph == graph and kind_of(text.encode()) == "graph"
    assert back.positions == (positions if format in ("dagitty", "dot", "graphml") else {})


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_holds_the_names_that_people_use(format):
    graph = parse_graph("a -- b; b -> c <- d").renamed(dict(zip("abcd", USUAL, strict=True)))
    back = parse_graph_file(graph_text(graph, format).encode(), format).graph
    assert back == (member_dag(graph) if format == "bnlearn" else graph)


@pytest.mark.parametrize("format", ["matrix", "causal-learn", "arcs", "bnlearn"])
def test_opposite_arrows_are_never_written_as_a_line(format):
    with pytest.raises(EgvizError):
        graph_text(parse_graph("a -> b -> a"), format)


@pytest.mark.parametrize(
    "text", [*FORMS.values(), "[A][B|A][C|A:B]", VARIABLES + BY_ROWS, VARIABLES + WHOLE], ids=len
)
def test_a_damaged_graph_ends_in_a_result_or_our_error(text):
    assert refusals(parse_graph_file, mutants(text, 150 * EFFORT)) > 0


def test_damaged_knowledge_ends_in_a_result_or_our_error():
    assert refusals(parse_knowledge, mutants(TEXT, 500 * EFFORT)) > 0


def test_no_cell_of_a_csv_file_begins_like_a_formula():
    labels = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "\t=A1", "\r=A1", "a;=A1", "＝A1"]
    frame = pd.DataFrame({"=name": labels, "effect": -0.5}, index=pd.Index(labels, name="@index"))
    graph = MixedGraph.build(arrows=[(labels[0], label) for label in labels[1:4]])
    for text in (safe_csv(frame, index=True), graph_text(graph, "arcs"), graph_text(graph, "causal-learn")):
        for delimiter in ",;\t":
            cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
            assert {cell for cell in cells if cell.lstrip()[:1] in tuple("=+-@＝")} <= {"-0.5", "-1"}
    assert pd.read_csv(io.StringIO(safe_csv(frame)))["effect"].tolist() == [-0.5] * len(labels)
