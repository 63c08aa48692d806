import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from egviz import EgvizError, MixedGraph, graph_pdf, graph_svg, parse_graph
from egviz.panels.essential import Drawing
from egviz.plots.canvas import canvas_data
from egviz.plots.marks import Marks, weight_marks
from egviz.plots.network import graph_page
from egviz.plots.palette import BLUE, GREEN, VERMILLION
from egviz.plots.printing import MAX_SIDE, graph_png
from egviz.plots.tikz import graph_tikz
from egviz.workspace.state import Workspace

ACROSS = {"a": (0, 0), "b": (300, 0)}


def ink(graph, positions):
    return 255 - np.asarray(
        Image.open(io.BytesIO(graph_png(parse_graph(graph), positions, Marks(shaded=())))).convert("L"),
        dtype=int,
    )


def test_a_png_follows_the_layout_and_puts_the_arrowhead_at_the_head():
    arrow, line = ink("a -> b", ACROSS), ink("a -- b", ACROSS)
    assert arrow.shape[1] > 4 * arrow.shape[0]
    columns = np.flatnonzero((arrow - line > 128).any(axis=0))
    assert columns.size and columns.min() > 0.7 * arrow.shape[1]
    assert max(ink("a -> b", {"a": (0, 0), "b": (0, 1e6)}).shape) == MAX_SIDE


def test_a_png_never_shows_a_box_in_place_of_a_letter():
    with pytest.raises(EgvizError, match="No font here can draw"):
        graph_png(MixedGraph.build(["\U0010fffd"]))
    try:
        assert graph_png(MixedGraph.build(["年齢"])) != graph_png(MixedGraph.build(["性別"]))
    except EgvizError as error:
        assert "年齢" in str(error)


def test_tikz_escapes_names_and_counts_y_upwards():
    graph = MixedGraph.build(arrows=[("a_b$%#}", "年齢")], lines=[("年齢", r"\input{x}")])
    text = graph_tikz(graph, dict(zip(graph.nodes, [(0, 0), (0, 120), (60, 240)], strict=True)))
    nodes = re.findall(r"at \((.*?), (.*?)\) \{(.*)\};", text)
    assert [name for *_, name in nodes] == [r"a\_b\$\%\#\}", "年齢", r"\textbackslash{}input\{x\}"]
    assert float(nodes[0][1]) - float(nodes[1][1]) == pytest.approx(2)
    assert r"\draw[arrow] (v0) -- (v1);" in text and r"\draw[line] (v1) -- (v2);" in text


def test_the_page_holds_names_as_data_only():
    name = '</script><img src=x onerror="alert(1)">{{ 1 + 1 }} 年齢'
    page = graph_page(MixedGraph.build(arrows=[(name, "b")]), {name: (3, 4), "b": (5, 6)})
    node = json.loads(re.search(r"const drawing = (.*);", page)[1])["nodes"][0]
    assert (node["label"], node["x"], node["y"]) == (name, 3, 4)
    assert "<img" not in page and not re.search(r"<(script|link)[^>]*(src|href)=", page)


THEORY = parse_graph("x [exposure]; u [latent]; x -- y -- u -- x")
WEIGHTS = {("x", "y"): 0.5, ("u", "y"): -0.25, ("x", "u"): 0.05}
CHOICES = {"weights": WEIGHTS, "threshold": 0.1, "groups": {"Seen": ["x", "y"]}}


def test_every_format_shows_the_same_choices():
    root, tikz = ElementTree.fromstring(graph_svg(THEORY, **CHOICES)), graph_tikz(THEORY, **CHOICES)
    page = json.loads(re.search(r"const drawing = (.*);", graph_page(THEORY, **CHOICES))[1])
    drawn = {e.get("stroke"): float(e.get("stroke-width")) for e in root.iterfind("{*}path[@class='edge']")}
    assert drawn == {edge["color"]: edge["width"] for edge in page["edges"]} == {GREEN: 7, VERMILLION: 4}
    words = {"0.50", "exposure", "unobserved", "Seen", "Positive weight", "Negative weight"}
    assert {text.text for text in root.iterfind("{*}text")} == words | {"−0.25", *THEORY.nodes}
    assert all(f"{{{word}}};" in tikz for word in words | {"$-$0.25"})
    assert [node.get("fill") for node in page["nodes"]] == [BLUE, None, BLUE]
    assert tikz.count(f"fill=eg{BLUE[1:]}") == 2 and re.search(r"dash pattern.*\{u\};", tikz)
    colours = {rgb for _, rgb in Image.open(io.BytesIO(graph_png(THEORY, **CHOICES))).getcolors(10**6)}
    assert {(*bytes.fromhex(colour[1:]), 255) for colour in drawn} <= colours
    assert graph_pdf(THEORY, **CHOICES).startswith(b"%PDF") and "Seen" not in graph_svg(
        THEORY, legend=False, **CHOICES
    )


def test_a_table_of_probabilities_is_read_by_name_from_either_triangle():
    table = pd.DataFrame([[0, 0.3], [0, 0]], ["b", "a"], ["b", "a"])
    assert ">0.30<" in graph_svg(parse_graph("a -> b"), probabilities=table)


def test_labels_of_crossing_edges_keep_apart_and_are_where_the_canvas_has_them():
    graph, at = parse_graph("a -- b; c -- d"), {"a": (0, 0), "b": (200, 20), "c": (0, 20), "d": (200, 0)}
    marks = weight_marks(dict.fromkeys(graph.lines, 0.5))
    root = ElementTree.fromstring(graph_svg(graph, at, marks))
    one, other = spots = [(float(t.get("x")), float(t.get("y"))) for t in root.iterfind("{*}text[.='0.50']")]
    assert abs(one[0] - other[0]) > 32 or abs(one[1] - other[1]) > 16
    places = [edge["place"] for edge in canvas_data(graph, at, marks=marks)["edges"]]
    assert np.array(spots) - places == pytest.approx(np.array([(100, 15.6)] * 2), abs=0.2)


@pytest.mark.parametrize(
    "choices, message",
    [
        ({"weights": {("x", "y"): 1}}, "no number for"),
        ({"weights": WEIGHTS | {("x", "y"): float("nan")}}, "no number for"),
        ({"weights": np.eye(3)}, "by pair of names"),
        ({"probabilities": WEIGHTS}, "between 0 and 1"),
        ({"weights": WEIGHTS, "probabilities": WEIGHTS}, "not both"),
        ({"threshold": 0.1}, "needs weights"),
        ({"groups": {"x": "Seen"}}, "list of names"),
        ({"groups": {"A": ["x"], "B": ["x"]}}, "two groups"),
        ({"groups": {"A": ["nobody"]}}, "nobody"),
        ({"positions": {"x": (0, float("inf"))}}, "x and y"),
        ({"colour": "red"}, "no choice 'colour'"),
    ],
)
def test_a_bad_choice_is_named(choices, message):
    with pytest.raises(EgvizError, match=message):
        graph_svg(THEORY, **choices)


def test_dashed_arrows_come_with_their_key():
    for text, dashed in (("a -> b", True), ("a -> b <- c", False)):
        graph, marks = Drawing(Workspace.of(parse_graph(text))).picture()
        assert ("Data cannot check the direction" in graph_svg(graph, marks=marks)) == dashed
