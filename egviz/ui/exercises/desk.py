"""Where one exercise is worked on: the answer so far, and whether it is told a verdict."""

from collections.abc import Callable

import streamlit as st

from egviz.graphs.moves.move import Move
from egviz.plots.atlas import polygon
from egviz.teaching.exercises.answers import Answer, drawing_in, first_drawing, moves_in
from egviz.teaching.exercises.catalogue import Adjust, Complete, Hidden, Posed, Reach
from egviz.teaching.exercises.wording import solution_of
from egviz.teaching.feedback import Feedback, Options
from egviz.ui.memory import Memory
from egviz.ui.teaching.adjusting import adjusted_for
from egviz.ui.teaching.prose import checked, chosen_option, show_feedback
from egviz.ui.teaching.sketch import Sketch
from egviz.ui.widgets import say, say_note

SIZE = 1.6


class Desk(Memory):
    """Every verdict and solution passes through here, so a `sealed` desk sends none to the browser."""

    def __init__(self, page: str, about: object, exercise: Posed, sealed: bool = False) -> None:
        super().__init__(page, about)
        self.exercise, self.sealed = exercise, sealed

    def choose(self, options: Options) -> Feedback | None:
        chosen = chosen_option(self, options)
        return self.tell(lambda: options.get(chosen))

    def check(self, work: object, check: Callable[[], Feedback]) -> Feedback | None:
        return self.tell(check) if self.sealed else checked(self, work, check)

    def tell(self, verdict: Callable[[], Feedback | None]) -> Feedback | None:
        if not self.sealed:
            return show_feedback(verdict())
        say_note("Your answer is kept. You can still change it." if self.answer else "Not answered yet.")
        return None

    def offer_solution(self) -> None:
        if not self.sealed:
            with st.popover("Show a solution", type="tertiary", key="solution"):
                say(solution_of(self.exercise))

    @property
    def sketch(self) -> Sketch:
        assert isinstance(self.exercise, Complete | Hidden)
        start = first_drawing(self.exercise)
        return Sketch(self, start, polygon(start.nodes, SIZE))

    @property
    def moves(self) -> tuple[Move, ...]:
        return self.get("moves", tuple[Move, ...]())

    @property
    def answer(self) -> Answer:
        match self.exercise:
            case Complete() | Hidden():
                drawn = self.sketch.graph
                return () if drawn == first_drawing(self.exercise) else (str(drawn),)
            case Reach():
                return tuple(str(move.result) for move in self.moves)
            case Adjust():
                return tuple(sorted(adjusted_for(self)))
            case _:
                _, label = self.get("answer", (None, ""))
                return (label,) if label else ()

    def restore(self, answer: Answer) -> None:
        match self.exercise:
            case Complete() | Hidden():
                self.sketch.draw(drawing_in(answer, self.exercise))
            case Reach():
                self.set("moves", moves_in(answer, self.exercise))
            case Adjust():
                self.set("given", list(answer))
            case _:
                self.set("answer", (None, "".join(answer)))
