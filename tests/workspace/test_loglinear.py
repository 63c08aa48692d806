import pytest

from egviz.errors import EgvizError
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.families.loglinear.score import LogLinearScore
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.edits import apply_edit as drawn
from egviz.workspace.loglinear import model_of, ranked_moves, typed
from egviz.workspace.state import Workspace
from egviz.workspace.switching import with_data

CZECH = with_data(Workspace.figure_1(), load(Bundled("czech"))).in_family(HIERARCHICAL)


def current_model(now):
    return model_of(now.step)


@pytest.mark.parametrize(
    ("start", "edit", "expected"),
    [
        ("[AB][BC]", {"action": "line", "names": ["A", "C"]}, "[ABC][D][E][F]"),
        ("[AB][BC][AC][CD]", {"action": "line", "names": ["B", "D"]}, "[AB][AC][BC][BD][CD][E][F]"),
        ("[AB][BC][AC][DEF]", {"action": "delete", "names": ["D", "E"]}, "[AB][AC][BC][DF][EF]"),
        ("[AB][BC][AC][DEF]", {"action": "delete", "names": ["D"]}, "[AB][AC][BC][D][EF]"),
        ("[AB][BC][AC]", {"action": "rename", "name": "A", "to": "Z"}, "[ZB][ZC][BC][D][E][F]"),
        ("[AB][BC][AC]", {"action": "clear"}, "[A][B][C][D][E][F]"),
    ],
)
def test_drawing_changes_only_what_was_drawn(start, edit, expected):
    before = typed(CZECH, start)
    after = drawn(before, edit)
    assert str(current_model(after)) == expected
    assert current_model(drawn(after, {"action": "undo"})) == current_model(before)


@pytest.mark.parametrize(
    "edit", [{"action": "line", "names": ["A", "B"]}, {"action": "select", "names": ["A"]}]
)
def test_an_edit_that_changes_no_edge_takes_no_step(edit):
    before = typed(CZECH, "[AB][BC][AC]")
    assert drawn(before, edit).history == before.history


def test_typing_can_bring_in_variables_that_are_not_drawn():
    assert str(current_model(typed(with_data(CZECH, None), "[age,sex][sex,job]"))) == "[age,sex][sex,job]"
    wide = with_data(CZECH, load(Bundled("snps"))).in_family(HIERARCHICAL)
    assert current_model(typed(wide, "[response,sim20000]")).blanket("response") == ("sim20000",)
    with pytest.raises(EgvizError, match="no variable named X"):
        typed(CZECH, "[AX]")


def test_moves_are_ranked_and_apply_once():
    now, score = typed(CZECH, "[ACE][BC]"), LogLinearScore(CZECH.dataset.data)
    model = current_model(now)
    ranked = ranked_moves(model, score, ("A", "C"))
    assert {str(move) for move, _ in ranked} == {"Drop [AC]", "Drop [ACE]"}
    (best, found), (_, worse) = ranked
    assert (
        worse.value < found.value == pytest.approx(score(best.result, "corrected").value - score(model).value)
    )
    after = best.applied(now)
    assert (current_model(after), current_model(after.undo())) == (best.result, model)
    assert best.applied(after) is after
