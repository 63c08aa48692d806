"""One student's questions, and the file in which their answers are handed in."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph
from egviz.saved.handin1 import Given, HandIn
from egviz.teaching.course.material import Course, Question
from egviz.teaching.exercises.answers import Answer
from egviz.teaching.exercises.catalogue import (
    KINDS,
    Adjust,
    Choice,
    Complete,
    Hidden,
    NameTheTest,
    Posed,
    Reach,
    Recognise,
)
from egviz.teaching.exercises.draws import Dice

MAX_NAME = 80


def identity(name: str) -> str:
    """The same for a student or a title however it is spaced, capitalised or encoded."""
    letters = (c for c in unicodedata.normalize("NFKC", name).casefold() if unicodedata.category(c) != "Cf")
    return " ".join("".join(letters).replace("’", "'").split())


def student_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not any(map(str.isalnum, name)):
        raise EgvizError("A name or student number is needed.")
    if len(name) > MAX_NAME or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise EgvizError(f"A name or student number is at most {MAX_NAME} printable characters.")
    return name


@dataclass(frozen=True)
class Paper:
    """The questions of a course, or those of an assignment for one `student`."""

    course: Course
    student: str = ""

    @cached_property
    def _drawn(self) -> dict[Question, Posed]:
        return {}

    def exercise(self, question: Question) -> Posed:
        task = question.task
        if isinstance(task, Choice):
            return task
        if not self.course.homework:
            return task.exercise
        # These dice are not those of the practice page, so no link leads to the same draws.
        if question not in self._drawn:
            self._drawn[question] = KINDS[task.kind].generate(Dice(self._seed(question)), task.vertices)
        return self._drawn[question]

    def _seed(self, question: Question) -> str:
        return json.dumps([identity(self.course.title), identity(self.student), question.name])

    def digest(self, question: Question) -> str:
        """Stands for what was asked of whom, and not for which option is right or what it is worth."""
        asked = [self._seed(question), _asked(self.exercise(question), question.graph)]
        return sha256(json.dumps(asked).encode()).hexdigest()[:16]

    def hand_in(self, answers: Sequence[Answer]) -> HandIn:
        given = (
            Given(number=question.number, question=self.digest(question), answer=answer)
            for question, answer in zip(self.course.questions, answers, strict=True)
        )
        return HandIn(
            format="egviz hand-in",
            version=1,
            assignment=self.course.title,
            student=self.student,
            answers=tuple(given),
        )

    def answers_in(self, hand_in: HandIn) -> list[Answer | None]:
        """To each question in turn, or None if the file answers no such question."""
        given = {each.question: each.answer for each in hand_in.answers}
        return [given.get(self.digest(question)) for question in self.course.questions]

    def is_of(self, hand_in: HandIn) -> bool:
        return sets(self.course, hand_in) and identity(hand_in.student) == identity(self.student)

    def own(self, hand_ins: Iterable[HandIn]) -> HandIn | None:
        return next(filter(self.is_of, hand_ins), None)

    def filename(self, ending: str) -> str:
        words = (re.findall(r"\w+", identity(text)[:40]) for text in (self.course.title, self.student))
        return f"{'-'.join(word for each in words for word in each) or 'course'}.{ending}"


def sets(course: Course, hand_in: HandIn) -> bool:
    """Whether the file says that it answers this assignment."""
    return identity(hand_in.assignment) == identity(course.title)


def hand_in_text(hand_in: HandIn) -> str:
    """In ASCII, which survives any editor and any mail."""
    return json.dumps(hand_in.model_dump(mode="json"), indent=1) + "\n"


def _asked(exercise: Posed, graph: MixedGraph | None) -> list[object]:
    """All that the right answer depends on. Hand-ins hold digests of this, so it must not change."""
    match exercise:
        case Choice():
            return [graph and _spelt(graph), sorted(exercise.options)]
        case Recognise() | NameTheTest():
            return [_spelt(exercise.graph), sorted(exercise.options)]
        case Complete():
            return [_spelt(exercise.dag)]
        case Reach():
            return [_spelt(exercise.start), _spelt(exercise.target)]
        case Hidden():
            return [_spelt(exercise.solution), exercise.seed]
        case Adjust():
            return [_spelt(exercise.graph)]


def _spelt(graph: MixedGraph) -> list[object]:
    roles = [sorted(names) for names in graph.roles]
    return [sorted(graph.nodes), sorted(graph.arrows), sorted(map(sorted, graph.lines)), roles]
