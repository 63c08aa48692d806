"""One screen of a lesson: the idea and the task on the left, and the live picture on the right."""

from collections.abc import Callable

import streamlit as st

from egviz.plots.marks import PLAIN, Marks
from egviz.teaching.feedback import Feedback, Options
from egviz.ui.teaching.answers import checked, multiple_choice
from egviz.ui.teaching.memory import Memory
from egviz.ui.teaching.prose import prose
from egviz.ui.widgets import say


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
            say(idea, style="answer")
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
