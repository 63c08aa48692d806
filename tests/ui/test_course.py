"""The course's page, without a browser."""

from dataclasses import replace
from pathlib import Path

import pytest

from egviz.teaching.course.homework import Paper
from egviz.teaching.course.parsing import read_course
from egviz.teaching.exercises.wording import solution_of
from egviz.ui import navigation
from egviz.ui.session import SESSIONS
from egviz.ui.sessions import Sessions
from egviz.ui.teaching.handover import Handover
from egviz.workspace.state import Workspace
from tests.teaching.students import hand_in
from tests.ui.pages import opened, ran, text

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def serve(monkeypatch):
    def serving(name):
        monkeypatch.setattr(SESSIONS, "course", read_course(EXAMPLES / name))
        return SESSIONS.course

    return serving


def test_the_navigation_has_a_course_only_while_one_is_served(serve):
    assert list(navigation._pages()) == list(navigation.PAGES)
    serve("course.md")
    assert list(navigation._pages()) == ["course", *navigation.PAGES]


def test_a_course_gives_verdicts_and_hands_over_its_graph_and_data(serve, monkeypatch, tmp_path):
    course, handed = serve("course.md"), []
    monkeypatch.setattr(Handover, "button", lambda self, label: handed.append(self))
    app = opened("course", question=1)
    assert "the sprinkler was on" in text(ran(app.button("option-1").click()))
    assert "no page 9" in opened("course", page=9).error[0].value
    opened("course", page=5)
    workspace = handed[-1].apply(Workspace.figure_1(), "From the course")
    assert (workspace.graph, workspace.dataset.data.rows) == (course.pages[4].graph, 600)
    room = Sessions(tmp_path, room=True)
    room.course = course
    assert not room.browser("secret").store.withholds(workspace)


def test_homework_resumes_from_what_was_saved_and_shows_no_verdict(serve):
    paper = Paper(serve("assignment.md"), "Ada")
    app = opened("course")
    assert "is needed" in ran(app.button[0].click()).error[0].value
    session, saved = app.session_state["session"], hand_in(paper, wrong=(2, 3, 6))
    browser = session.browser
    browser.progress = browser.progress.model_copy(update={"homework": (saved,)})
    session.save()
    browser.progress, session.kept = browser.store.progress(), {}
    for question in paper.course.questions:
        shown = text(ran(app) if question.number == 1 else ran(app.button("course-next").click()))
        assert "Your answer is kept" in shown and 'class="eg-verdict' not in shown
        assert solution_of(paper.exercise(question)) not in shown or question.number == 5  # her own moves
        keys = {button.key for button in app.button}
        assert "check" not in keys and ("handover" in keys) == (question.number == 1)
    assert browser.progress.homework == (saved,)
    ran(app.button("other-student").click())
    app.text_input[0].set_value("Bo")
    assert "Not answered yet" in text(ran(app.button[0].click()))
    assert browser.progress.homework == (saved, replace(paper, student="Bo").hand_in([()] * 7))


def test_the_workbench_gets_the_data_as_the_course_reads_it(serve, monkeypatch, tmp_path):
    (tmp_path / "women.md").write_text(
        "egviz course 1\n\n# Women\n\n```data\ntitanic\nwhere: Sex = Female\n```\n"
    )
    serve(tmp_path / "women.md")
    handed = []
    monkeypatch.setattr(Handover, "button", lambda self, label: handed.append(self))
    opened("course", page=1)
    data = handed[-1].apply(Workspace.figure_1(), "From the course").dataset.data
    assert (data.rows, len(data.names)) == (470, 3)
