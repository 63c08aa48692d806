import re
from xml.etree import ElementTree

import pytest

import egviz
from egviz import FIGURE_1, MixedGraph, parse_graph
from egviz.plots.evidence import strata_html
from egviz.plots.formulas import (
    abbreviated,
    cancelled_latex,
    cancelled_text,
    factorisation_latex,
    uncancelled_latex,
)
from egviz.plots.marks import differences
from egviz.plots.palette import STROKES
from tests import brute


def test_names_stay_text_in_a_picture():
    names = ["<script>x</script>", "a&b", "年齢"]
    root = ElementTree.fromstring(MixedGraph.build(names, lines=[names[:2]])._repr_svg_())
    assert [text.text for text in root.iterfind("{*}text")] == names


def test_a_preview_marks_each_kind_of_change():
    marks = differences(FIGURE_1["G"], FIGURE_1["G2"])
    roles = {"bc": "removed", "ab": "changed", "ac": "changed"}
    assert marks.edges == {frozenset(pair): STROKES[role] for pair, role in roles.items()}


def test_figure_1s_formulas_in_the_papers_notation():
    step = egviz.compare(FIGURE_1["G"], FIGURE_1["G1"])
    assert cancelled_latex(step, in_full=True) == (
        r"\frac{f_{a,b}(D_{a,b})\, f_{a,c}(D_{a,c})}{f_{a}(D_{a})\, f_{a,b,c}(D_{a,b,c})}"
    )
    tail = r"f(d \mid b,c)\, f(e \mid d)"
    assert uncancelled_latex(step) == rf"\frac{{f(a,b)\, f(c \mid a)\, {tail}}}{{f(a,b,c)\, {tail}}}"


def test_names_stay_text_in_a_formula():
    assert factorisation_latex(MixedGraph.build(["a_b$%#}"])) == r"f(\text{a\_b\$\%\#\}})"


def test_the_bars_are_the_conditional_distributions():
    table = brute.random_table([2, 3, 2], records=100)
    counts = table.contingency([2, 0, 1])
    shares = (counts / counts.sum(axis=2, keepdims=True)).ravel()
    html = strata_html(table, egviz.Independence("a", "b", frozenset("c")))
    heights = [float(height) / 100 for height in re.findall(r"height:([\d.]+)%", html)]
    assert heights == pytest.approx(shares, abs=1e-4)


def test_long_names_get_letters_in_a_formula():
    g, h = (
        parse_graph("education -- occupation -- a -- education"),
        parse_graph("education -- a -- occupation"),
    )
    short, key = abbreviated(egviz.compare(g, h), room=20)
    assert key == {"b": "education", "c": "occupation"}
    assert cancelled_text(short) == "f(b,a) f(c,a) / (f(a) f(b,c,a))"
