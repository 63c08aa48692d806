import gzip
import math
from itertools import combinations
from pathlib import Path

import pytest

from egviz import EgvizError, Knowledge, parse_graph
from egviz.formats.graphs.files import FORMATS, graph_text
from egviz.workspace.dataset import Upload, load
from egviz.workspace.file import workspace_bytes
from egviz.workspace.link import share_token
from egviz.workspace.matching import in_order, likely_matches, matched, unmatched
from egviz.workspace.opening import kind_of, open_file, open_files, open_text
from egviz.workspace.state import Workspace
from egviz.workspace.switching import with_data
from tests.formats.test_bif import BY_ROWS, VARIABLES
from tests.formats.test_graph_forms import FORMS, MIXED
from tests.workspace.examples import titanic

DATA = b"age,Social class,job\n" + b"old,low,yes\nyoung,high,no\nold,high,no\n" * 3
BIF = (VARIABLES + BY_ROWS).encode()
START = Workspace.figure_1()


def test_every_graph_with_a_header_or_an_edge_mark_is_known_for_one():
    texts = [text for form, text in FORMS.items() if form != "arcs without a header"]
    texts += [graph_text(MIXED, format) for format in FORMATS] + [str(MIXED), "e\nd\na -> b"]
    texts.append("digraph { " + "a -> b; " * 30_000 + "}")
    assert [text for text in texts if kind_of(text.encode()) != "graph"] == []


@pytest.mark.parametrize(
    "text",
    [
        DATA.decode(),
        "a,b\nx,y\ny,z\nz,x",
        "a\nx\ny\nx",
        "a,b,c\n1,0,1\n1,1,0\n0,1,1",
        "parent,child\n70.5,61.7\n68.5,61.7",
        "from,to,n\nred,blue,10\nblue,red,4",
        "source,target\nweb,shop\nweb,shop\nmail,shop",
        "age,mood\n5 - 10,--\n10 - 15,++\n15 – 20,->",
        ",a,b\na,1,0\nb,0,1",
        "[id],[age]\n[1],[2]\n[3],[4]",
        "graph,dag\na,b\nb,a",
    ],
)
def test_a_table_that_resembles_a_graph_is_data(text):
    assert kind_of(text.encode()) == "data"


def test_files_open_together_in_any_order(tmp_path):
    files = {"k": b"/knowledge\nforbiddirect\njob ag*", "g": b"[age][job|age]", "d": gzip.compress(DATA)}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    workspace = open_files([tmp_path / name for name in files])
    assert workspace.graph == parse_graph("age -> job") and len(workspace.history.steps) == 1
    assert workspace.dataset.data.rows == 9 and workspace.settings.knowledge.forbidden == (("job", "age"),)
    with pytest.raises(EgvizError, match="open one of them"):
        open_files([tmp_path / "g", tmp_path / "g"])
    (tmp_path / "w").write_bytes(workspace_bytes(titanic()))
    assert open_files([tmp_path / "w"]).history == titanic().history
    (tmp_path / "w").write_bytes(workspace_bytes(titanic())[:-30])
    with pytest.raises(EgvizError, match="w: The workspace file is cut short"):
        open_files([tmp_path / "w"])


def test_a_samples_name_opens_it_and_the_reading_of_a_matrix_is_told(tmp_path):
    (tmp_path / "m.csv").write_text(",Sex,Survived\nSex,0,1\nSurvived,0,0")
    told = []
    workspace = open_files([tmp_path / "m.csv", Path("titanic")], told.append)
    assert workspace.dataset.data.rows == 2201 and workspace.graph.arrows == {("Sex", "Survived")}
    assert "row → column" in told[0]


def test_a_workspace_opens_gzipped_in_utf_16_or_as_a_pasted_link():
    content = workspace_bytes(titanic())
    for saved in (gzip.compress(content), content.decode().encode("utf-16")):
        assert open_file(START, "w", saved).workspace.history == titanic().history
    pasted = f"http://localhost:8501/?share={share_token(titanic())}\n"
    assert open_text(START, pasted).workspace.history == titanic().history


def test_a_network_brings_its_own_data_but_never_displaces_the_users():
    opened = open_file(START, "ward.bif", BIF).workspace
    assert (
        opened.graph == parse_graph("Age -> Sick <- Rash") and opened.dataset.data.names == opened.graph.nodes
    )
    assert open_file(opened, "next.bif", BIF).workspace.dataset.title == "next.bif"
    own = with_data(START, load(Upload("mine.csv", DATA)))
    assert open_file(own, "ward.bif", BIF).workspace.dataset == own.dataset


def test_a_layout_is_kept_and_enlarged_only_if_names_would_overlap():
    ours = open_text(START.moved({"a": (0, 0)}), graph_text(START.graph, "dot", START.positions)).workspace
    assert ours.positions == START.positions
    text = 'dag { a [pos="0,0"] b [pos="0.2,0"] c [pos="0.2,0.3"] a -> b }'
    at = open_text(START, text).workspace.positions
    assert min(math.dist(at[u], at[v]) for u, v in combinations("abc", 2)) > 60
    assert at["a"][1] == at["b"][1] < at["c"][1] and at["a"][0] < at["b"][0] == at["c"][0]
    at = open_text(START, 'a [pos="1,1"] b [pos="1,1"] a -> b').workspace.positions
    assert at["a"] != at["b"]


def test_names_are_matched_in_the_graph_its_layout_and_the_knowledge():
    now = open_text(
        with_data(START, load(Upload("mine.csv", DATA))), "AGE -> social_class <- hidden"
    ).workspace
    now = now.with_settings(knowledge=Knowledge(tiers=[["AGE", "hidden"], ["Job"]]))
    proposed = likely_matches(*unmatched(now))
    assert proposed == {"AGE": "age", "social_class": "Social class", "Job": "job"}
    after = matched(now, proposed | {"hidden": None})
    assert after.graph == parse_graph('age -> "Social class"') and after.score
    assert after.positions["age"] == now.positions["AGE"]
    assert after.settings.knowledge.tiers == (("age",), ("job",))
    with pytest.raises(EgvizError, match="both be the variable age"):
        matched(now, {"AGE": "age", "hidden": "age"})


def test_an_unlabelled_matrix_is_matched_by_position_and_never_by_likeness():
    now = open_text(with_data(START, load(Upload("mine.csv", DATA))), "0 0 1\n0 0 0\n0 0 0").workspace
    assert matched(now, in_order(now)).graph.arrows == {("age", "job")}
    assert likely_matches(["protein2"], ["protein3"]) == {}
