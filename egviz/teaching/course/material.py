"""What a course file holds. All `prose` is HTML in which the lecturer's own tags are text."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph
from egviz.teaching.exercises.catalogue import Assignment, Choice
from egviz.workspace.dataset import Dataset, Upload


@dataclass(frozen=True, eq=False)
class Question:
    """`number` counts through the whole file. In homework, the `task`'s seed is not used."""

    number: int
    title: str
    points: float
    prose: str
    graph: MixedGraph | None
    """Its own, or else its page's. An exercise has none."""
    task: Assignment | Choice
    name: str
    """Tells it from the others, and stays the same when they come, go or move."""

    @property
    def worth(self) -> str:
        return f"{self.points:g} point{'s' * (self.points != 1)}"


@dataclass(frozen=True, eq=False)
class Page:
    title: str
    prose: str
    graph: MixedGraph | None
    data: Dataset | None
    questions: tuple[Question, ...]


class Screen(NamedTuple):
    """A page, by `number`, with one of its questions or none."""

    number: int
    page: Page
    question: Question | None


@dataclass(frozen=True, eq=False)
class Course:
    """In `homework`, each student has their own exercises and is told no verdict."""

    title: str
    homework: bool
    pages: tuple[Page, ...]

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        return tuple(question for page in self.pages for question in page.questions)

    @property
    def points(self) -> float:
        return round(sum(question.points for question in self.questions), 2)

    @property
    def uploads(self) -> list[Upload]:
        return [page.data.source for page in self.pages if page.data and isinstance(page.data.source, Upload)]

    @cached_property
    def screens(self) -> tuple[Screen, ...]:
        """A multiple choice stands beside its page's prose and graph, but an exercise fills the screen."""
        screens = []
        for number, page in enumerate(self.pages, 1):
            first = page.questions[0] if page.questions else None
            beside = first and isinstance(first.task, Choice) and page.graph in (None, first.graph)
            if not first or (not beside and (page.prose or page.graph or page.data)):
                screens.append(Screen(number, page, None))
            screens += [Screen(number, page, question) for question in page.questions]
        return tuple(screens)

    def place_of(self, page: str, question: str | None) -> int:
        """The first screen of a page, or that of a question, by the numbers in a link."""
        for at, screen in enumerate(self.screens):
            number = screen.number if question is None else screen.question and screen.question.number
            if str(number) == (page if question is None else question).strip():
                return at
        what, asked = ("page", page) if question is None else ("question", question)
        raise EgvizError(f"There is no {what} {asked[:40]}.")
