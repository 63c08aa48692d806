"""One screen of a lesson: the idea and the task on the left, and the live picture on the right."""

from collections.abc import Callable
from functools import cache

import streamlit as st

from egviz.data.table import Table
from egviz.plots.marks import PLAIN, Marks
from egviz.scores.bdeu import BDeu
from egviz.teaching.feedback import Feedback, Options
from egviz.ui.memory import Memory
from egviz.ui.teaching.prose import checked, multiple_choice, prose
from egviz.ui.widgets import say_answer
from egviz.workspace.dataset import Bundled, Source, load


class Slide(Memory):
    """Draw the picture and its controls `with slide.stage`. Text is in the markup of `prose`."""

    def __init__(self, page: str) -> None:
        super().__init__(page)
        left, right = st.columns([36, 64], gap="medium")
        side = left.container(gap="xsmall")
        self._idea = side.container(gap="xsmall", key="idea")
        self._task = side.container(gap="xsmall", key="task")
        self.foot = side.container()
        self.stage = right.container(gap="xsmall", key="stage")
        self.feedback: Feedback | None = None

    def explain(self, idea: str, *paragraphs: str, try_this: str) -> None:
        with self._idea:
            say_answer(idea)
            for paragraph in (*paragraphs, f"*Try it.* {try_this}"):
                prose(paragraph)

    def ask(self, question: str, options: Options) -> None:
        with self._task:
            prose(f"*Your turn.* {question}")
            self.feedback = multiple_choice(self, options, about=question)

    def task(self, task: str, work: object, check: Callable[[], Feedback]) -> None:
        """Something to do on the stage. `work` is what the visitor has made of it so far."""
        with self._task:
            prose(f"*Your turn.* {task}")
            self.feedback = checked(self, work, check)

    def marks(self, otherwise: Marks = PLAIN) -> Marks:
        """What the feedback points at, if there is any and it points at something."""
        return self.feedback.marks if self.feedback and self.feedback.marks != PLAIN else otherwise


def sample_score(key: str, columns: str = "") -> BDeu:
    """The score of a sample, or of some of its one-letter columns."""
    return source_score(Bundled(key), columns)


@cache
def source_score(source: Source, columns: str = "") -> BDeu:
    table = load(source).data
    assert isinstance(table, Table)
    return BDeu(table.select(columns) if columns else table)
