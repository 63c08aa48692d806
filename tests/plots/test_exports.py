import io
import json
import re

import numpy as np
import pytest
from egviz.plots.png import MAX_SIDE, graph_png
from PIL import Image

from egviz import EgvizError, MixedGraph, parse_graph
from egviz.plots.network import graph_page
from egviz.plots.tikz import graph_tikz

ACROSS = {"a": (0, 0), "b": (300, 0)}


def ink(graph, positions):
    return 255 - np.asarray(Image.open(io.BytesIO(graph_png(parse_graph(graph), positions))), dtype=int)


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
    node = json.loads(re.search(r"const data = (.*);", page)[1])["nodes"][0]
    assert (node["label"], node["x"], node["y"]) == (name, 3, 4)
    assert "<img" not in page and not re.search(r"<(script|link)[^>]*(src|href)=", page)
