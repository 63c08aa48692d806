"""Every control of every lesson, exercise and atlas panel, without a browser."""

from pathlib import Path

import pytest

from egviz.searches.run import Run
from egviz.teaching.exercises.catalogue import KINDS
from egviz.ui.lessons import content
from egviz.ui.lessons.page import lessons
from egviz.ui.teaching.handover import Handover
from egviz.workspace.dataset import Bundled, Upload, load
from egviz.workspace.state import Workspace
from egviz.workspace.switching import with_data
from tests.ui.pages import opened, ran, text

PLACES = [(name, k + 1) for name, lesson in lessons().items() for k in range(len(lesson.parts))]


@pytest.mark.parametrize(("name", "part"), PLACES)
def test_a_lesson_survives_each_of_its_choices_and_hands_over(name, part, monkeypatch):
    handed = []
    monkeypatch.setattr(Handover, "button", lambda self, label: handed.append(self))
    monkeypatch.setattr(Run, "load", lambda *_: pytest.fail("a lesson waited for the compiler"))
    app = opened("lessons", lesson=name, part=part)
    assert "Try it." in text(app) and "Your turn." in text(app)

    def groups():
        return {g.key.partition("--")[0]: g for g in app.get("button_group") if g.key.startswith(name)}

    for key in groups():
        for label in groups()[key].options:
            ran(groups()[key].select(label))
    workspace = handed[-1].apply(Workspace.figure_1().with_settings(ess=77), "From a lesson")
    assert workspace.graph == handed[-1].graphs[-1]
    assert (workspace.score and workspace.dataset.source) == handed[-1].data
    assert workspace.settings.ess == handed[-1].ess
    assert not with_data(workspace, load(Bundled("titanic"))).settings


def test_the_manuals_one_file_adds_a_lesson(tmp_path, monkeypatch, request):
    manual = (Path(__file__).parents[2] / "docs/teaching.md").read_text("utf-8")
    (tmp_path / "l99_flags.py").write_text(manual.split("```python")[1].split("```")[0], "utf-8")
    monkeypatch.setattr(content, "__path__", [*content.__path__, str(tmp_path)])
    request.addfinalizer(lessons.cache_clear)
    lessons.cache_clear()
    app = opened("lessons", lesson="flags")
    assert "✓ Right." in text(ran(app.button("option-3").click()))


@pytest.mark.parametrize(
    ("module", "query", "message"),
    [
        ("lessons", {"lesson": "ten"}, "no lesson named ten"),
        ("lessons", {"lesson": 8, "part": 4}, "parts 1 to 3"),
        ("exercises", {"seed": "x"}, "whole number"),
    ],
)
def test_a_bad_link_is_explained_until_the_visitor_moves_on(module, query, message):
    app = opened(module, **query)
    assert message in ran(app).error[0].value
    assert not ran(app.selectbox[0].select_index(1)).error


@pytest.mark.parametrize("kind", KINDS)
def test_an_exercise_on_five_vertices_opens_from_its_link(kind):
    app = opened("exercises", kind=kind, vertices=5, seed=42)
    assert not app.error and (app.selectbox[0].value, app.number_input[0].value) == (kind, 42)


def test_a_sketch_keeps_its_vertices_and_the_work_so_far():
    app = opened("lessons", lesson="conditions")
    ran(app.text_input[0].set_value("a -> b <- c"))
    ran(app.text_input[0].set_value("a -> z"))
    assert "no vertex named z" in app.session_state["session"].notice
    assert "parted b and d" in text(ran(app.button("check").click()))
    assert app.session_state["session"].workspace.graph == Workspace.figure_1().graph


@pytest.mark.parametrize(
    "source",
    [
        None,
        Bundled("heads"),
        Upload("two.csv", b"x,y\na,b\nb,a\n"),
        Upload("odd.csv", b"<b>,*x*,$\n1,1,a\n2,1,b\n"),
    ],
    ids=["no data", "measurements", "two columns", "odd names and a constant"],
)
def test_the_atlas_takes_any_data(source):
    app = opened("atlas")
    session = app.session_state["session"]
    session.workspace = with_data(session.workspace, source and load(source))
    for panel in ("Search", "Graph", "Shortest path"):
        session.kept["atlas"][1]["atlas-panel"] = panel
        ran(app)
    assert "The fewest moves" in text(app)
    ran(app.text_input[0].set_value("p -> q <- r; q -> s -> t"))
    assert "The fewest moves: 4" in text(ran(app.text_input[1].set_value("p; q; r; s; t")))
    assert "not strongly protected" in text(ran(app.text_input[1].set_value("p -> q")))
    assert "Choose three or four" in text(ran(app.multiselect[0].set_value([])))
