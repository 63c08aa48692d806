import json
import re

import numpy as np
import pytest

import egviz
from egviz.cli import main


def given(page):
    return json.loads(re.search('id="given">(.*?)</script>', page)[1])


def test_a_page_holds_nothing_of_rows_or_of_other_columns():
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(["quokka", "wombat"], 300) for name in ("pet", "diagnosis")}
    columns |= {"height": rng.normal(170, 9, 300).round(3), "salary": rng.normal(size=300)}
    table = egviz.read_table(columns, where=["salary > -1"])
    for settings in {}, {"binned": True}:
        page = egviz.explorer_page("pet -- height", table, **settings)
        assert not re.search("quokka|wombat|diagnosis|salary", page)
        assert not re.search(r"1[5-9]\d\.\d", given(page)["words"]["about"])
        assert len(given(page)["marginals"]) == 4


def test_the_marginals_follow_the_settings_and_a_conflict_is_told():
    page = given(egviz.explorer_page("B -- C", "czech", ess=7))
    alone = egviz.BDeu(egviz.read_table("czech", columns=["B", "C"]), ess=7)
    assert page["marginals"][3] == pytest.approx(alone(egviz.parse_graph("B -- C")))
    x = np.random.default_rng(0).normal(size=400)
    x = np.r_[x, -x]
    curved = egviz.read_table({"x": x, "y": x**2 + np.random.default_rng(1).normal(size=800)}, scale="none")
    assert "follows a curve" in given(egviz.explorer_page("x; y", curved))["tests"]["3 0"]["conflict"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["czech", "A; B; C; D; E; F", "out.html"], "2 to 5 variables"),
        (["czech", "A -- Z", "out.html"], "no variable named Z"),
        (["czech", "A <-> B", "out.html"], "no unobserved vertex"),
        (["a -> b -> a", "out.html"], "one edge between a and b"),
        (["czech", "A -- B", "out.html", "--delta", "4"], "--delta does not apply"),
        (["czech", "A -- B", "out.html", "--forbid", "A -> B"], "does not apply to an exported page"),
        (["a -- b", "out.html", "--ess", "2"], "does not apply without data"),
        (["czech", "graph.txt", "--force"], "ends in .html"),
        (["a -- b", "kept.html"], "exists already"),
    ],
)
def test_the_command_refuses_in_one_line(arguments, complaint, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept.html").write_text("mine")
    assert main(["explorer", *arguments]) == 2
    assert complaint in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept.html": "mine"}
