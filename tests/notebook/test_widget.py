import sys

import numpy as np
import pytest
from bs4 import BeautifulSoup

import egviz
from egviz.notebook import view


def send(bench, action, **more):
    bench.widget._handle_custom_msg({"action": action, "token": action, **more}, [])
    assert bench.widget.view["answered"] == action


def says(bench, part):
    return BeautifulSoup(bench.widget.view[part], "html.parser").get_text()


def test_a_move_has_the_librarys_evidence_and_undo_takes_it_back():
    start, score = egviz.parse_graph("B; C -- A"), egviz.BDeu("czech", ess=5)
    bench, other = egviz.Workbench(start, "czech", ess=5), egviz.Workbench(start, score)
    move, gain = egviz.ranked_moves(start, score)[2]
    send(bench, "press", key="move-2")
    assert (bench.graph, bench.evidence.log_bayes_factor) == (start, pytest.approx(gain))
    for _ in range(2):
        send(bench, "press", key="apply")
    assert (bench.graph, other.graph) == (move.result, start)
    assert other.evidence.log_bayes_factor == pytest.approx(egviz.ranked_moves(start, score)[0][1])
    bench.graph = egviz.parse_graph("A -> B -> C -> A")
    assert "semi-directed cycle" in says(bench, "moves")
    send(bench, "undo")
    assert bench.graph == move.result
    assert str(move.tests[0]) in says(bench, "evidence")


def test_bad_input_loses_nothing():
    bench = egviz.Workbench("B -- C", "czech")
    with pytest.raises(egviz.EgvizError, match="no variable named Z"):
        bench.graph = "B -- Z"
    send(bench, "text", text="B -- Z")
    assert "no variable named Z" in says(bench, "notice")
    assert (bench.widget.view["canvas"]["text"], str(bench.graph)) == ("B -- Z", "B -- C")
    send(bench, "rename", name="C", to="<i>c")
    assert "no variable named <i>c" in says(bench, "about")
    assert "B ⫫ <i>c" in says(bench, "moves")


def test_a_long_ranking_comes_in_turns(monkeypatch):
    monkeypatch.setattr(view, "_RANKING_SECONDS", -1)
    bench = egviz.Workbench(data="czech")
    assert bench.widget.view["ranking"]
    while bench.widget.view["ranking"]:
        send(bench, "rank")
    assert bench.evidence.log_bayes_factor == pytest.approx(
        egviz.ranked_moves(bench.graph, egviz.BDeu("czech"))[0][1]
    )


def test_the_error_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "egviz.notebook.widget", raising=False)
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(egviz.EgvizError, match=r"egviz\[notebook\]"):
        egviz.Workbench()


def test_results_display_names_as_text():
    name, rng = "<img src=x> $a$", np.random.default_rng(0)
    x = rng.normal(size=80)
    table = egviz.read_table({name: x, "y": x + rng.normal(size=80), "z": rng.choice([name, "no"], 80)})
    graph, bare = egviz.MixedGraph.build("z", arrows=[(name, "y")]), egviz.MixedGraph.build([name, "y", "z"])
    fitted = egviz.fit(graph, table)
    for result in (
        table,
        egviz.Covariance.from_table(table.select([name, "y"])),
        egviz.compare(bare, graph, table),
        egviz.compare(bare, graph),
        egviz.difference(bare, graph),
        fitted,
        fitted.distribution("z"),
        fitted.distribution("y", {name: 1}),
        egviz.effect(graph, table, name, "y"),
    ):
        shown = BeautifulSoup(result._repr_html_(), "html.parser")
        assert name in shown.select_one(".mathjax_ignore").get_text()
        assert not shown.img
