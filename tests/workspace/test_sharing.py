"""Nothing leaves in a link, report, script or export that is not on show."""

import base64
import gzip
import io
import re
import zlib

import pandas as pd
import pytest

from egviz import Choices, Knowledge, parse_graph
from egviz.formats.graphs.files import FORMATS, graph_text
from egviz.plots.network import graph_page
from egviz.plots.svg import graph_svg
from egviz.workspace.dataset import Bundled, Simulation, Upload, load
from egviz.workspace.edits import apply_edit
from egviz.workspace.exports import formulas_latex, replay_script, report_html
from egviz.workspace.history import DRAWABLE
from egviz.workspace.link import parse_token, share_token
from egviz.workspace.opening import open_file
from egviz.workspace.saved import digest
from egviz.workspace.sharing import contents, on_show
from egviz.workspace.state import Workspace
from egviz.workspace.switching import with_data
from tests.workspace.examples import searched

ROWS = "u,u,{0}a,{0}{1}\nv,u,{0}b,{0}{1}x\nv,v,{0}a,{0}{1}y\nu,v,,{0}{1}z\n"
MARKED = Upload(
    "MARK.csv", ("x,y,MARKcol,MARKid\n" + "".join(ROWS.format("MARK", k) for k in range(9))).encode()
)
PLAIN = Upload("plain.csv", b"x,y\n" + b"u,u\nv,u\nv,v\n" * 5)
OTHER = Upload("other.csv", b"p,q\n" + b"u,u\nv,u\nv,v\n" * 5)


def everything_shared(now):
    """With whatever is packed in them unpacked."""
    token, script = share_token(now), replay_script(now) if now.dataset else ""
    texts = [zlib.decompress(base64.urlsafe_b64decode(token[2:] + "==")).decode(), script]
    if copy := re.search(r"copy = \((.*?)\)", script, re.DOTALL):
        content = gzip.decompress(base64.b64decode(re.sub(r'[\s"]', "", copy[1])))
        texts += [content.decode("latin-1"), pd.read_parquet(io.BytesIO(content)).to_csv()]
    texts += [report_html(now), formulas_latex(now), *contents(on_show(now))]
    texts += [graph_text(now.graph, format, now.positions) for format in FORMATS]
    return "\n".join([*texts, graph_svg(now.graph, now.positions), graph_page(now.graph, now.positions)])


def worked_on(upload):
    now = with_data(Workspace.figure_1(), load(upload))
    now = apply_edit(
        apply_edit(now, {"action": "line", "names": ["x", "MARKcol"]}),
        {"action": "line", "names": ["x", "y"]},
    )
    knowledge = Knowledge(tiers=[["MARKcol", "x"], ["y"]], forbidden=[("x", "MARKcol")])
    return searched(now.with_settings(knowledge=knowledge, response="MARKcol"), "essential")


def test_the_check_would_notice():
    text = everything_shared(worked_on(MARKED))
    assert all(mark in text for mark in ("MARK.csv", "MARKcol", "MARKa")) and "MARKid" not in text


@pytest.mark.parametrize(
    "replace",
    [
        lambda now: with_data(now, load(Bundled("rochdale"))),
        lambda now: with_data(with_data(now, None), load(Bundled("rochdale"))),
        lambda now: with_data(with_data(with_data(now, None), load(Bundled("czech"))), None),
        lambda now: with_data(now, load(OTHER)),
        lambda now: with_data(now, load(PLAIN)),
        lambda now: now.jump(0),
    ],
)
def test_a_replaced_file(replace):
    assert "MARK" not in everything_shared(replace(worked_on(MARKED)))


@pytest.mark.parametrize("family", DRAWABLE.values())
@pytest.mark.parametrize(
    "how", [{"columns": ["x", "y"]}, {"roles": {"MARKcol": "omit"}, "where": "MARKcol = MARKa"}]
)
def test_a_column_left_out(how, family):
    upload = Upload("mine.csv", MARKED.content)
    now = searched(with_data(worked_on(upload).in_family(family), load(upload, Choices(**how))), "essential")
    assert now.graph == parse_graph("x -- y") and "MARK" not in everything_shared(now)


def test_a_simulated_column_left_out():
    source = Simulation(parse_graph("a -> MARK -> b"), 200)
    now = with_data(Workspace.of(source.graph, load(source)), load(source, Choices(roles={"MARK": "omit"})))
    assert "MARK" not in everything_shared(now)
    assert digest(parse_token(share_token(now)).dataset.data) == digest(now.dataset.data)


def test_an_undone_step():
    undone = apply_edit(Workspace.figure_1(), {"action": "vertex", "name": "MARK"}).undo()
    for now in undone, apply_edit(undone, {"action": "line", "names": ["a", "d"]}):
        assert "MARK" not in everything_shared(now)
    assert len(parse_token(share_token(now)).history.steps) == 2


def test_a_matrix_with_a_variable_left_out():
    upload = Upload("r.txt", b"60\nw x MARK\n1\n.6 1\n-.1 -.5 1\n")
    now = with_data(Workspace.figure_1(), load(upload)).with_settings(
        knowledge=Knowledge(tiers=[["MARK"], ["w"]])
    )
    now = with_data(now, load(upload, Choices(columns=["w", "x"])))
    script = {"__name__": "replay"}
    exec(replay_script(now), script)
    assert "MARK" not in everything_shared(now) and digest(script["load_data"]()) == digest(now.dataset.data)


def test_the_name_of_a_graphs_file():
    assert "MARK" not in everything_shared(
        open_file(Workspace.figure_1(), "MARK.txt", b"a -> b; c").workspace
    )
