"""Two students do the example assignment, and both are marked."""

import csv
from pathlib import Path

from egviz.cli import main
from egviz.teaching.course.homework import Paper
from egviz.teaching.course.parsing import read_course
from egviz.teaching.exercises.answers import moves_in
from egviz.teaching.exercises.catalogue import Adjust, Complete, Hidden, Reach
from tests.browser.driver import App, serving
from tests.teaching.students import answer_to

ASSIGNMENT = Path(__file__).parents[2] / "examples/assignment.md"


def give(app, exercise, answer):
    match exercise:
        case Complete() | Hidden():
            app.type("typing", answer[0])
        case Reach():
            for move in moves_in(answer, exercise):
                app.click(f"{move.kind} {move}", exact=True)
        case Adjust():
            for name in answer:
                app.tap(name)
        case _:
            app.press(f"option-{list(exercise.options).index(answer[0])}")


def test_two_students_hand_in_and_are_marked(browser, tmp_path, capsys):
    course = read_course(ASSIGNMENT)
    with serving(ASSIGNMENT) as (url, _):
        for name, wrong in (("Ada Lovelace", (2, 6)), ("20260042", (1, 3, 4, 5, 7))):
            app, paper = App(browser, url).open(), Paper(course, name)
            app.part("student-name").locator("input").fill(name)
            app.click("Start")
            for question in course.questions:
                exercise = paper.exercise(question)
                give(app, exercise, answer_to(exercise, question.number not in wrong))
                if refreshed := (name, question.number) == ("Ada Lovelace", 3):
                    app.open("?question=3")
                app.shows("Your answer is kept", "task")
                assert not app.page.locator(".eg-verdict, .st-key-solution, .st-key-link").count()
                if refreshed:  # a key that comes while the page is loading may find no button yet
                    app.press("course-next")
                else:
                    with app.rerun():
                        app.page.keyboard.press("PageDown")
            app.shows("Every question has an answer")
            with app.page.expect_download() as download:
                app.part("hand-in").get_by_role("button").click()
            download.value.save_as(tmp_path / download.value.suggested_filename)
            assert app.problems == []
            app.context.close()
    assert main(["mark", str(ASSIGNMENT), *map(str, tmp_path.iterdir())]) == 0
    assert [row[:10] for row in csv.reader(capsys.readouterr().out.splitlines()[1:])] == [
        ["20260042", "4", "12", "0", "1", "0", "0", "0", "3", "0"],
        ["Ada Lovelace", "8", "12", "1", "0", "2", "1", "2", "0", "2"],
    ]
