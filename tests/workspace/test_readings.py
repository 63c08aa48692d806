"""New names in a piece of work, corrected copies, and files of format 1 that are now read differently."""

import gzip
import json
from contextlib import suppress

import pytest

from egviz import Choices, EgvizError, Knowledge, parse_data, parse_graph
from egviz.formats.tables import parsing
from egviz.workspace.choosing import with_name, with_role
from egviz.workspace.dataset import Bundled, Simulation, Upload, load
from egviz.workspace.file import parse_workspace, workspace_bytes
from egviz.workspace.link import parse_token, share_token
from egviz.workspace.opening import open_file
from egviz.workspace.saved import digest
from egviz.workspace.state import Workspace
from egviz.workspace.switching import with_data
from egviz.workspace.uploading import read_upload
from tests.formats.tables.exports import BIKE, answers, as_csv, qualtrics
from tests.workspace.examples import FROZEN
from tests.workspace.test_sharing import everything_shared
from tests.workspace.test_switching import CHOICES, FILE, at_work, table

SAVED = json.loads(gzip.decompress((FROZEN / "format-1-readings.json.gz").read_bytes()))
"""For each kind of table, a file that egviz 0.1 saved, with the rows and the score that it showed."""


@pytest.mark.parametrize("kind", SAVED)
@pytest.mark.parametrize("with_copy", [True, False])
def test_format_1_keeps_its_numbers(kind, with_copy):
    old = SAVED[kind]["file"]
    if not with_copy:  # as for a large table
        old = old | {"data": [data | {"as_read": None} for data in old["data"]]}
    now, notes = parse_workspace(json.dumps(old).encode())
    assert (now.dataset.data.rows, notes) == (SAVED[kind]["rows"], [])
    assert now.score(now.graph) == pytest.approx(SAVED[kind]["score"], abs=1e-9)
    with suppress(EgvizError):
        today = load(now.dataset.source, now.dataset.choices.changed(plain=False))
        assert digest(today.data) != digest(now.dataset.data)


def reread(now, change, *arguments):
    return with_data(now, load(now.dataset.source, change(now.dataset.choices, *arguments)))


def test_the_graph_knowledge_layout_and_filter_follow_a_new_name():
    before = at_work().moved({"age": (3, 4)}).with_settings(response="age")
    after = reread(reread(before, with_name, "age", "years"), with_name, "job", "work")
    assert after.graph == parse_graph("years -- work; town") and after.positions["years"] == (3, 4)
    assert (after.settings.response, after.settings.knowledge.tiers[0]) == ("years", ("years",))
    assert after.score(after.graph) == pytest.approx(before.score(before.graph), abs=1e-9)
    assert after.dataset.meanings == {"years": "age", "work": "job"}
    assert parse_workspace(workspace_bytes(after))[0].dataset.names == ("years", "work", "town")
    copy = open_file(after, "more.csv", table(rows=70)).workspace
    assert (copy.graph, copy.settings, copy.dataset.choices) == (
        after.graph,
        after.settings,
        after.dataset.choices,
    )
    back = reread(reread(after, with_name, "years", ""), with_name, "work", "job")
    assert (back.graph, back.settings, back.dataset) == (before.graph, before.settings, before.dataset)


def test_a_column_renamed_while_left_out_returns_with_its_edges_and_knowledge():
    hidden = reread(reread(at_work(), with_role, "job", "omit"), with_name, "job", "work")
    assert hidden.settings.knowledge.variables == ("age", "town")
    back = with_data(hidden, load(FILE, CHOICES.changed(names={"job": "work"})))
    assert back.graph == parse_graph("age -- work; town")
    assert back.settings.knowledge.forbidden_adjacencies == (("work", "town"),)


def test_questions_are_meanings_and_those_left_out_stay_private():
    columns = qualtrics(answers(30))
    columns[11] = ["MARKcol", "MARK question?", "{}", *["Yes", "No", "Maybe"] * 10]
    choices = Choices(names={"Q1": "bike", "MARKcol": "MARKname"}, where="MARKcol != Maybe")
    now = with_data(Workspace.figure_1(), load(Upload("mine.csv", as_csv(columns)), choices))
    assert now.dataset.meanings["bike"] == BIKE
    assert now.dataset.meanings["MARKname"] == "MARK question?"
    now = reread(
        now.with_settings(knowledge=Knowledge(tiers=[["MARKname"], ["Q3"]])), with_role, "MARKcol", "omit"
    )
    assert "MARK" not in everything_shared(now) + str(now.dataset.meanings)


@pytest.mark.parametrize("source", [Bundled("czech"), Simulation(parse_graph("A -> B -> C"), 50)])
def test_a_link_has_the_new_names_of_variables_only(source):
    dataset = load(source, Choices(names={"A": "MARK", "B": "work"}, roles={"A": "omit"}))
    now = with_data(Workspace.figure_1(), dataset)
    assert "MARK" not in everything_shared(now)
    assert digest(parse_token(share_token(now)).dataset.data) == digest(dataset.data)


def test_a_matrix_takes_new_names():
    dataset = load(
        Upload("r.txt", b"60\nw x y\n1\n.6 1\n-.1 -.5 1\n"), Choices(names={"w": "a"}, columns=["a", "y"])
    )
    assert (dataset.names, dataset.left_out, dataset.data.matrix[0, 1]) == (("a", "y"), {"x"}, -0.1)


@pytest.mark.parametrize("fault", [b"\n1,2", b"\n<5,farm,farm0"])
def test_a_refused_file_is_read_once(fault, monkeypatch):
    now = Workspace.figure_1()
    for rows in 30, 40, 50:
        now = with_data(now, load(Upload("a.csv", table(rows=rows))))
    calls = []
    for name in "parse_source", "apply_choices":
        real = getattr(parsing, name)
        monkeypatch.setattr(parsing, name, lambda *given, real=real: calls.append(real) or real(*given))
    with pytest.raises(EgvizError, match=r"61|62"):
        read_upload(now, Upload("b.csv", table() + fault))
    assert len(calls) == len(set(calls))


def test_a_workspace_is_not_taken_for_a_table():
    with pytest.raises(EgvizError, match="saved workspace"):
        parse_data(workspace_bytes(at_work()))
