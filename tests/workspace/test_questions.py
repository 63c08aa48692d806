"""A user's own DAG in the workspace, and what is asked of it."""

import html
import re
import runpy
from dataclasses import replace

import pytest

import egviz
from egviz import EgvizError, parse_graph
from egviz.families.gaussian.family import GAUSSIAN
from egviz.workspace.answers import answers
from egviz.workspace.dataset import Bundled, Upload, load
from egviz.workspace.edits import apply_edit
from egviz.workspace.exports import replay_script, report_html
from egviz.workspace.file import parse_workspace, workspace_bytes
from egviz.workspace.link import parse_token, share_token
from egviz.workspace.sharing import without_uploads
from egviz.workspace.state import KeptSearch, Workspace
from egviz.workspace.steps import estimate_of, last_change
from egviz.workspace.switching import with_data
from tests.workspace.examples import FROZEN, theory


def test_moves_keep_the_users_arrows_even_once_the_graph_is_essential():
    now = Workspace.of(parse_graph("A -> B; C [outcome]"), load(Bundled("czech")))
    labels = []
    for wanted in ("A -> B <- C", "A -> B <- C; A -- C", "A -> B <- C"):
        move = next(
            m for m in egviz.boundary_moves(now.step.essential) if now.after(m) == parse_graph(wanted)
        )
        now = now.apply(move)
        labels.append(now.step.label)
        assert now.graph.roles.outcome == ("C",)
    assert labels == ["Add C → B", "Add A – C", "Remove A – C"]
    chain = Workspace.of(parse_graph("A -> B; C"))
    turning = next(m for m in egviz.boundary_moves(chain.step.essential) if ("B", "A") in m.result.arrows)
    with pytest.raises(EgvizError, match="would turn one of your arrows"):
        chain.apply(turning)


def test_an_unobserved_vertex_needs_no_column_and_changes_the_score():
    now = apply_edit(
        Workspace.of(parse_graph("A; B"), load(Bundled("czech"))), {"action": "text", "text": "A <-> B"}
    )
    assert (now.step.unknown, estimate_of(now.step).value) == (
        [],
        pytest.approx(now.score(parse_graph("A -- B"))),
    )
    assert last_change(now.history) == (1, 0)
    assert now.in_family(GAUSSIAN).graph == parse_graph("A -- B")
    seen = apply_edit(now, {"action": "mark", "name": "U1", "role": "unobserved"})
    assert (seen.step.unknown, seen.undo().graph.roles) == (["U1"], now.graph.roles)


@pytest.mark.parametrize(
    "kept",
    [
        lambda now: parse_workspace(workspace_bytes(now))[0],
        lambda now: parse_token(share_token(now)),
        lambda _: parse_token((FROZEN / "link-2-theory.txt").read_text()),
    ],
)
def test_roles_and_questions_are_saved(kept):
    now = theory()
    after = kept(now)
    assert (after.graph.roles, after.asked, after.asked.rival.roles) == (
        now.graph.roles,
        now.asked,
        now.asked.rival.roles,
    )


def test_options_of_an_effect_hold_only_for_their_pair():
    now = theory().marked(["C"], "exposure")
    assert (now.asked.adjust, now.asked.levels, now.undo().asked.adjust) == (None, None, ("A", "F"))


def test_the_report_and_the_script_give_the_pages_answers(tmp_path, capsys):
    now = theory().asking(held_out=True)
    now = now.keep(
        KeptSearch(
            now.dataset, now.settings, egviz.search(now.dataset.data.select("ABCDEF"), "ges", edges=True)
        )
    )
    now = replace(now.push(now.graph.without_edge("U1", "D"), "Delete"), selection=())
    given, refused = answers(now)
    assert (set(given), refused) == (
        {"check", "held_out", "prediction", "effect", "average", "comparison"},
        {},
    )
    (tmp_path / "replay.py").write_text(replay_script(now), "utf-8")
    runpy.run_path(str(tmp_path / "replay.py"), run_name="__main__")
    printed, report = capsys.readouterr().out, html.unescape(report_html(now))
    for words in (
        given["effect"].headline,
        given["average"].headline,
        given["prediction"][0],
        given["held_out"],
        given["comparison"].difference,
    ):
        assert str(words) in printed
        assert str(words) in report
    worst = given["check"].tests[0]
    assert str(worst.statement) in report
    assert re.search(rf"{worst.bayes_factor.value:.6f}"[:6], printed)


def test_evidence_on_an_upload_goes_nowhere_that_the_upload_does_not():
    rows = "a,b\n" + "SECRET,u\nplain,v\nplain,u\n" * 9
    now = Workspace.of(parse_graph("a -> b"), load(Upload("first.csv", rows.encode())))
    now = now.asking(now.asked.observing("a", "SECRET"), target="b")
    assert "SECRET" in report_html(now)
    assert not parse_token(share_token(now)).asked.given
    assert b"SECRET" not in workspace_bytes(without_uploads(now))
    replaced = with_data(now, load(Upload("second.csv", rows.replace("SECRET", "open").encode())))
    assert "SECRET" not in report_html(replaced) + replay_script(replaced)
