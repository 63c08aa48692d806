"""Setting and marking homework. If a frozen example fails, old hand-ins can no longer be marked."""

import csv
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from egviz.cli import main
from egviz.teaching.course.homework import Paper, hand_in_text
from egviz.teaching.course.parsing import read_course
from egviz.teaching.exercises import catalogue
from egviz.teaching.exercises.draws import Dice
from tests.teaching.students import hand_in

FROZEN, EXAMPLE = Path(__file__).parent / "frozen", Path(__file__).parents[2] / "examples/assignment.md"
COURSE = read_course(EXAMPLE)


def fields(student, wrong=()):
    return json.loads(hand_in_text(hand_in(Paper(COURSE, student), wrong)))


@pytest.fixture
def mark(tmp_path, capsys):
    """Gives the exit status, the rows by student, and what was said."""

    def marking(files, assignment=EXAMPLE):
        (folder := tmp_path / "in").mkdir(exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )
        status = main(["mark", str(assignment), str(folder)])
        out, said = capsys.readouterr()
        return status, {row["student"]: row for row in csv.DictReader(out.splitlines())}, said

    return marking


def test_frozen_hand_ins_keep_their_marks_under_another_hash_seed():
    files = ["assignment-1.md", "hand-in-1-zoe.json", "hand-in-1-number.json"]
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": str(FROZEN.parents[2])}
    done = subprocess.run(
        [sys.executable, "-m", "egviz", "mark", *files], cwd=FROZEN, env=environment, capture_output=True
    )
    assert done.stdout.decode().splitlines()[1:] == [
        "0042,9,18.5,0,1,0,1,0,1,0,0,2,0,2,0,2,hand-in-1-number.json,",
        "Zoë O’Neill,9.5,18.5,0.5,0,1,0,1,0,1,2,0,2,0,2,0,hand-in-1-zoe.json,",
    ], done.stderr


def test_twenty_students_keep_their_own_questions():
    course, drawn = read_course(FROZEN / "assignment-1.md"), set()
    for student, *digests in map(str.split, (FROZEN / "questions-1.txt").read_text().splitlines()):
        paper = Paper(course, student)
        assert [paper.digest(question) for question in course.questions[1:7]] == digests
        drawn.add(tuple(paper.exercise(question) for question in course.questions[1:3]))
    assert len(drawn) == 20


def test_the_dice_are_fair():
    dice = Dice("any")
    counts = Counter("".join(dice.sample("abc", 2)) for _ in range(6000))
    assert len(counts) == 6 and all(900 < count < 1100 for count in counts.values())


def test_a_changed_generator_is_named_and_gives_no_mark(mark, monkeypatch):
    files, generate = {"ada.json": fields("Ada")}, catalogue.Complete.generate
    monkeypatch.setattr(catalogue.Complete, "generate", lambda dice, n: generate(Dice("changed"), n))
    status, rows, said = mark(files)
    assert (status, rows["Ada"]["mark"], rows["Ada"]["Q3"], rows["Ada"]["Q2"]) == (1, "", "", "1")
    assert "No mark for Q3" in said


def test_prose_points_order_and_the_key_may_be_corrected_afterwards(mark, tmp_path):
    top, first, *rest = EXAMPLE.read_text("utf-8").split("\n## ")
    first = first.replace("stained", "yellow").replace("[x] E", "[ ] E").replace("[ ] Smo", "[x] Smo")
    text = "\n## ".join([top, *rest[::-1], first]).replace("(3 points)", "(10 points)")
    (edited := tmp_path / "edited.md").write_text(text, "utf-8")
    status, rows, _ = mark({"ada.json": fields("Ada")}, edited)
    assert (status, *(rows["Ada"][key] for key in ("mark", "out of", "Q1", "Q7"))) == (
        0,
        "18",
        "19",
        "10",
        "0",
    )


def test_forged_files_are_marked_from_their_answers_or_named(mark):
    boastful = fields("Bo", wrong=(3, 6)) | {"mark": 12, "seed": 1}
    boastful["answers"][2]["right"] = True
    copied, recomputed = fields("Ada") | {"student": "Cy"}, fields("Di")
    for own, hers in zip(recomputed["answers"], copied["answers"], strict=True):
        own["answer"] = hers["answer"]
    hedged, jumped, cut, twice = fields("Ed"), fields("Flo"), fields("Gus"), fields("Hal")
    hedged["answers"][0]["answer"] = list(COURSE.questions[0].task.options)
    del jumped["answers"][4]["answer"][:-1]
    del cut["answers"][1]
    twice["answers"].append(twice["answers"][0] | {"answer": ["Smoking, but not tar"]})
    files = {"Bo": boastful, "Cy": copied, "Di": recomputed, "Ed": hedged, "Flo": jumped, "Gus": cut}
    status, rows, said = mark(files | {"Hal": twice, "renamed.txt": fields("Ada")})
    assert status == 1 and (rows["Di"]["Q1"], rows["Di"]["Q3"], rows["Di"]["Q5"]) == ("1", "0", "0")
    del rows["Di"]
    assert {name: row["mark"] for name, row in rows.items()} == {
        "Ada": "12",
        "Bo": "7",
        "Ed": "11",
        "Flo": "10",
        "Gus": "",
    }
    assert '"mark", "right", "seed"' in rows["Bo"]["note"] and "Q5 has an answer" in rows["Flo"]["note"]
    assert "Cy: Not marked. None of its questions" in said and "Hal: Not marked" in said


def test_damaged_files_are_named_and_the_others_marked(mark):
    good = fields("Ada")
    text = json.dumps(good)
    damaged = {
        "cut": text[:200].encode(),
        "empty": b"",
        "deep": b"[" * 100_000,
        "binary": bytes(range(256)),
        "huge": b" " * 1_000_001,
        "digits": b"9" * 5000,
        "list": [good],
        "later": good | {"version": 2},
        "other": good | {"assignment": "Homework 2"},
        "nameless": good | {"student": " "},
        "half a character": good | {"student": "Ada\ud800"},
        "typeless": good | {"answers": [{"number": 1, "question": "", "answer": 3}]},
    }
    status, rows, said = mark(damaged | {"notepad.json": text.encode("utf-16"), ".DS_Store": b"\0"})
    assert (status, {name: row["mark"] for name, row in rows.items()}) == (1, {"Ada": "12"})
    named = [Path(line.partition(": Not marked.")[0]).name for line in said.splitlines()[:-1]]
    assert named == sorted(damaged)
    assert 'another assignment, "Homework 2"' in said


def test_a_student_has_one_row_however_many_files(mark):
    ada, again = fields("Zoë Li"), fields(" ZOE\u0308  li")
    _, rows, _ = mark({"a": ada, "b": again, "c": fields("Bo"), "d": fields("Bo", wrong=[1])})
    assert {name: row["mark"] for name, row in rows.items()} == {"Zoë Li": "12", "Bo": ""}
    assert "count once" in rows["Zoë Li"]["note"] and "11 for" in rows["Bo"]["note"]


def test_no_answer_scores_nothing_and_a_name_is_no_formula(mark):
    blank = Paper(COURSE, "=cmd()").hand_in([()] * 7)
    status, rows, _ = mark({"a": hand_in_text(blank).encode()})
    assert (status, rows["'=cmd()"]["mark"]) == (0, "0")


def test_marking_writes_over_nothing_unasked(tmp_path, capsys):
    (file := tmp_path / "ada.json").write_text(json.dumps(fields("Ada")))
    command, marks = ["mark", str(EXAMPLE), str(file), "-o"], str(tmp_path / "marks.csv")
    statuses = [
        main([*command, *more]) for more in ([marks], [marks], [marks, "--force"], [str(file), "--force"])
    ]
    assert statuses == [0, 2, 0, 2] and "Ada,12,12" in Path(marks).read_text()
    assert main(["mark", str(FROZEN / "course-1.md"), str(file)]) == 2
    assert "That file is a course" in capsys.readouterr().err
