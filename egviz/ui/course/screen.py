"""One screen of a course: a page, a multiple choice beside it, or an exercise."""

import streamlit as st

from egviz.errors import counted, listing
from egviz.graphs.mixed import MixedGraph
from egviz.plots.marks import Marks
from egviz.teaching.course.material import Question, Screen
from egviz.teaching.exercises.catalogue import Choice
from egviz.ui.exercises.desk import Desk
from egviz.ui.exercises.stage import show_exercise
from egviz.ui.teaching.handover import Handover
from egviz.ui.widgets import html, picture, say, say_answer, say_note, strong
from egviz.workspace.history import MAX_DRAWN_VERTICES


def show_screen(screen: Screen, desk: Desk | None, homework: bool) -> Handover | None:
    """Gives what the workbench may open. A homework exercise has nothing: its data names the solution."""
    _, page, question = screen
    if question and desk and not isinstance(desk.exercise, Choice):
        with st.container(key="course-question", gap="xxsmall"):
            _ask(question, homework)
        handover = show_exercise(desk)
        return None if homework else handover
    graph, data = question.graph if question else page.graph, page.data
    if graph:
        left, right = st.columns([46, 54], gap="medium")
        with right.container(key="stage", gap="xsmall"):
            picture(graph, marks=Marks(shaded=()), height=min(150 + 60 * len(graph.nodes), 520))
    with left.container(gap="small") if graph else st.container(width=820):
        with st.container(key="idea", gap="xsmall"):
            say_answer(page.title)
            _prose(page.prose)
            if data:
                say_note(
                    f"Data: {data.title}, with {counted(len(data.names), 'variable')}: {listing(data.names)}."
                )
        if question and desk and isinstance(desk.exercise, Choice):
            with st.container(key="task", gap="xsmall"):
                _ask(question, homework)
                with st.container(key="course-options", gap="xsmall"):
                    desk.choose(desk.exercise.options)
    if data:
        graph = graph or MixedGraph.build(data.names[:MAX_DRAWN_VERTICES])
        return Handover((graph,), data=data.source, reading=data.choices)
    return Handover((graph,)) if graph else None


def _ask(question: Question, homework: bool) -> None:
    say(strong(f"{question.number}. {question.title}"), f" ({question.worth})" * homework)
    _prose(question.prose)


def _prose(markup: str) -> None:
    if markup:
        html(f'<div class="eg-text eg-prose">{markup}</div>')
