"""Marks, worked out afresh from an assignment and the answers that were handed in."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from egviz.errors import EgvizError, listing
from egviz.formats.csv_out import safe_csv
from egviz.formats.files import MEGABYTE, as_text, read_bytes
from egviz.lazy import pd
from egviz.saved.handin1 import Given, HandIn
from egviz.teaching.course.homework import Paper, identity, sets, student_name
from egviz.teaching.course.material import Course
from egviz.teaching.exercises.answers import Answer, is_right

MAX_BYTES = MEGABYTE


@dataclass(frozen=True)
class Marked:
    """One student's row. A mark that cannot be vouched for is None, and the `notes` say why."""

    student: str
    files: tuple[str, ...]
    answers: tuple[Answer | None, ...]
    marks: tuple[float | None, ...]
    notes: tuple[str, ...]

    @property
    def total(self) -> float | None:
        return None if None in self.marks else round(sum(mark or 0 for mark in self.marks), 2)


@dataclass(frozen=True)
class Gradebook:
    """`refused` has each file that gave no row, with the reason."""

    course: Course
    rows: tuple[Marked, ...]
    refused: tuple[tuple[str, str], ...]

    @property
    def problems(self) -> list[str]:
        noted = [
            f"{listing(row.files)} ({row.student}): {' '.join(row.notes)}" for row in self.rows if row.notes
        ]
        return [*(f"{file}: Not marked. {why}" for file, why in self.refused), *noted]

    def csv(self) -> str:
        heads = ["student", "mark", "out of", *(f"Q{each.number}" for each in self.course.questions)]
        rows = [
            [
                row.student,
                *map(_figure, (row.total, self.course.points, *row.marks)),
                "; ".join(row.files),
                " ".join(row.notes),
            ]
            for row in self.rows
        ]
        return safe_csv(pd.DataFrame(rows, columns=[*heads, "file", "note"]))


def _figure(mark: float | None) -> str:
    return "" if mark is None else f"{mark:.2f}".rstrip("0").removesuffix(".")


def mark_files(course: Course, paths: Iterable[Path]) -> Gradebook:
    """A row for each student. A folder stands for all the files under it."""
    if not course.homework:
        raise EgvizError('That file is a course. One that can be marked begins "egviz assignment 1".')
    students, refused = dict[str, list[Marked]](), []
    for path in dict.fromkeys(_files(paths)):
        name = str(path).encode(errors="replace").decode()
        try:
            row = _marked(course, name, read_bytes(path, MAX_BYTES))
        except EgvizError as error:
            refused.append((name, str(error)))
        else:
            students.setdefault(identity(row.student), []).append(row)
    return Gradebook(course, tuple(_merged(students[key]) for key in sorted(students)), tuple(refused))


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        found = (each for each in sorted(path.rglob("*")) if each.is_file())
        yield from (each for each in found if not any(p[0] == "." for p in each.relative_to(path).parts))


def _marked(course: Course, file: str, content: bytes) -> Marked:
    hand_in, foreign = _parsed(content)
    if not sets(course, hand_in):
        raise EgvizError(f'It answers another assignment, "{hand_in.assignment[:80]}".')
    paper = Paper(course, student_name(hand_in.student))
    answers = paper.answers_in(hand_in)
    if all(answer is None for answer in answers):
        raise EgvizError(
            f"None of its questions is one that {paper.student} is set. The name in it was changed, "
            "or else the assignment or egviz has changed."
        )
    notes = [f"The file was edited: {listing(foreign, 4)} in it counted for nothing."] * bool(foreign)
    marks: list[float | None] = []
    for question, answer in zip(course.questions, answers, strict=True):
        try:
            marks.append(
                None if answer is None else question.points * is_right(answer, paper.exercise(question))
            )
        except EgvizError:
            marks.append(0)
            notes.append(f"Q{question.number} has an answer that the page cannot give, and scores 0.")
    if lost := [f"Q{q.number}" for q, mark in zip(course.questions, marks, strict=True) if mark is None]:
        notes.append(
            f"No mark for {listing(lost)}, and so no total: the file does not answer what is now set. "
            "The file, the assignment or egviz has changed."
        )
    return Marked(paper.student, (file,), tuple(answers), tuple(marks), tuple(notes))


def _parsed(content: bytes) -> tuple[HandIn, list[str]]:
    """The hand-in, and the names of any fields that egviz does not write."""
    try:
        fields = json.loads(as_text(content))
    except (ValueError, RecursionError):
        raise EgvizError("It is damaged, or is not the file that the Hand in page gives.") from None
    if not isinstance(fields, dict) or fields.get("format") != "egviz hand-in":
        raise EgvizError("It is not the file that the Hand in page gives.")
    if isinstance(version := fields.get("version"), int) and version > 1:
        raise EgvizError("It was written by a later egviz.")
    try:
        hand_in = HandIn.model_validate(fields, extra="ignore")
    except ValidationError as error:
        raise EgvizError(f"It is damaged at {'.'.join(map(str, error.errors()[0]['loc']))}.") from None
    if len({each.question for each in hand_in.answers}) < len(hand_in.answers):
        raise EgvizError("It answers one question twice.")
    foreign = fields.keys() - HandIn.model_fields.keys()
    foreign.update(name for each in fields["answers"] for name in each if name not in Given.model_fields)
    return hand_in, [json.dumps(name[:20]) for name in sorted(foreign)]


def _merged(rows: list[Marked]) -> Marked:
    """Nothing in a file can be trusted to say which is the later, so the lecturer must choose."""
    first, *others = rows
    if not others:
        return first
    merged = replace(first, files=tuple(row.files[0] for row in rows))
    if all(row.answers == first.answers for row in others):
        notes = dict.fromkeys(note for row in rows for note in row.notes)
        return replace(merged, notes=(*notes, f"{len(rows)} files have the same answers, and count once."))
    totals = ", ".join(f"{_figure(row.total) or 'no total'} for {row.files[0]}" for row in rows)
    note = f"No mark, as {len(rows)} files have different answers: {totals}. Keep one and mark again."
    return replace(merged, marks=(None,) * len(first.marks), notes=(note,))
