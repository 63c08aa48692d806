"""The bar that leads through a course or an assignment, and the screen that it is on."""

from functools import partial

import streamlit as st

from egviz.assets import asset
from egviz.errors import clipped
from egviz.teaching.course.handout import handout
from egviz.teaching.course.homework import Paper
from egviz.teaching.course.material import Question, Screen
from egviz.ui.course.homework import desk_for, hand_in_screen, keep_answers, signed_in, student_button
from egviz.ui.course.screen import show_screen
from egviz.ui.data_bar import projector_toggle
from egviz.ui.memory import Address, Memory, clicker
from egviz.ui.session import SESSIONS
from egviz.ui.teaching.prose import load_style
from egviz.ui.widgets import say_note

_LABEL = 60


def page() -> None:
    course = SESSIONS.course
    assert course is not None
    load_style()
    st.html(f"<style>{asset('ui/course/style.css')}</style>")
    memory = Memory("course", course)
    paper = signed_in(course, memory) if course.homework else Paper(course)
    if paper is None:
        return

    def go(at: int) -> None:
        memory.set("screen", at)

    def visit(question: Question) -> None:
        go(course.place_of("", str(question.number)))

    screens, last = course.screens, len(course.screens) - 1 + course.homework

    def follow(page: str = "1", question: str | None = None) -> None:
        go(last if course.homework and page == "hand-in" else course.place_of(page, question))

    address = Address(("page", "question"), lambda query: follow(**query))
    bar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="lesson-bar")
    at = memory.get("screen", 0)
    answers = keep_answers(paper) if course.homework else []
    if at < len(screens):
        number, _, question = screen = screens[at]
        handover = show_screen(screen, desk_for(paper, question) if question else None, course.homework)
        query = {"question": str(question.number)} if question else {"page": str(number)}
    else:
        hand_in_screen(paper, answers, visit)
        handover, query = None, {"page": "hand-in"}
    labels = [*map(_label, screens), "Hand in"][: last + 1]
    with bar:
        clicker("course", at, last, partial(memory.set, "screen"))
        st.selectbox(
            "Page",
            range(last + 1),
            format_func=labels.__getitem__,
            label_visibility="collapsed",
            width=290,
            **memory.widget("screen", 0),
        )
        if course.homework:
            st.button(
                f"Hand in ({sum(map(bool, answers))} of {len(answers)})",
                key="to-hand-in",
                on_click=go,
                args=(last,),
            )
            student_button(paper, memory)
        st.space("stretch")
        if handover:
            handover.button(f"From the {'assignment' if course.homework else 'course'}")
        _handouts(paper)
        address.show(query, "page", offer=not course.homework)
        projector_toggle()


def _label(screen: Screen) -> str:
    """The browser knows an option by its label, so each has a number."""
    number, page, question = screen
    text = f"Question {question.number}: {question.title}" if question else f"Page {number}: {page.title}"
    return clipped(text, _LABEL)


def _handouts(paper: Paper) -> None:
    with st.popover("Handout", icon=":material/print:", key="handout"):
        say_note("One HTML file, to open in a browser and print.")
        kinds = [("Download", False, "html"), ("Download with solutions", True, "solutions.html")]
        for label, solutions, ending in kinds[: 1 if paper.course.homework else 2]:
            st.download_button(
                label,
                partial(handout, paper, solutions),
                paper.filename(ending),
                "text/html",
                key=f"handout-{'solved' if solutions else 'plain'}",
                icon=":material/download:",
                on_click="ignore",
            )
