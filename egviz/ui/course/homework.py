"""Who is doing the assignment, keeping their answers, and handing them in."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from egviz.errors import clipped, counted, listing
from egviz.teaching.course.homework import MAX_NAME, Paper, hand_in_text, sets, student_name
from egviz.teaching.course.material import Course, Question
from egviz.teaching.exercises.answers import Answer
from egviz.teaching.exercises.wording import answer_in_words
from egviz.ui.exercises.desk import Desk
from egviz.ui.memory import Memory
from egviz.ui.session import session
from egviz.ui.widgets import plain, refusal, reporting, say, say_answer, say_fault, say_note, strong

_MOST_KEPT = 50


def signed_in(course: Course, memory: Memory) -> Paper | None:
    """The student's questions, or else a form that asks who they are. A browser resumes its latest."""
    earlier = [each.student for each in session().browser.progress.homework if sets(course, each)]
    if paper := memory.get("paper", Paper(course, earlier[-1]) if earlier else None):
        return paper
    with st.form("student", border=False, width=560):
        say_answer(course.title)
        say(
            f"It has {counted(len(course.questions), 'question')}, "
            f"marked out of {course.points:g}. At the end you download one file and hand it in."
        )
        typed = st.text_input("Your name or student number", key="student-name", max_chars=MAX_NAME)
        say_note("Your questions depend on it, so type it as your lecturer asked. Capitals do not matter.")
        if st.form_submit_button("Start", type="primary"):
            with reporting(refusal):
                memory.set("paper", Paper(course, student_name(typed)))
                st.rerun()
    return None


def student_button(paper: Paper, memory: Memory) -> None:
    def leave() -> None:
        memory.set("paper", None)
        memory.set("screen", 0)

    with st.popover(plain(clipped(paper.student, 18)), icon=":material/person:", key="student-menu"):
        say("These are the questions of ", strong(paper.student), ".")
        say_note("Another name gets other questions. The answers under this one stay in this browser.")
        st.button("Use another name", key="other-student", on_click=leave)


def desk_for(paper: Paper, question: Question) -> Desk:
    return Desk(f"course-{question.number}", paper, paper.exercise(question), sealed=paper.course.homework)


def keep_answers(paper: Paper) -> list[Answer]:
    """What this tab has changed goes to the browser's saved progress, and the rest comes from there."""
    browser, questions = session().browser, paper.course.questions
    before = paper.own(browser.progress.homework)
    saved = paper.answers_in(before) if before else [None] * len(questions)
    answers = []
    for question, answer in zip(questions, saved, strict=True):
        desk, answer = desk_for(paper, question), answer or ()
        if desk.answer != desk.get("kept", tuple[str, ...]()):
            answer = desk.answer
        elif desk.answer != answer:
            desk.restore(answer)
        desk.set("kept", answer)
        answers.append(answer)
    now, progress = paper.hand_in(answers), browser.progress
    if progress.homework[-1:] != (now,):
        others = [each for each in progress.homework if not paper.is_of(each)]
        browser.progress = progress.model_copy(update={"homework": (*others, now)[-_MOST_KEPT:]})
    return answers


def hand_in_screen(paper: Paper, answers: Sequence[Answer], visit: Callable[[Question], None]) -> None:
    pairs = list(zip(paper.course.questions, answers, strict=True))
    left, right = st.columns([36, 64], gap="medium")
    with left.container(key="idea", gap="small"):
        say_answer("Hand in")
        say(f"{paper.course.title}, by ", strong(paper.student), ".")
        if unanswered := [str(question.number) for question, answer in pairs if not answer]:
            say_fault(f"{counted(len(unanswered), 'question')} not answered: {listing(unanswered, 12)}.")
        else:
            say("Every question has an answer.")
        st.download_button(
            "Download your answers",
            hand_in_text(paper.hand_in(answers)),
            paper.filename("json"),
            "application/json",
            key="hand-in",
            type="primary",
            icon=":material/download:",
            on_click="ignore",
        )
        say_note(
            "Nothing is sent for you: give this file to your lecturer. If you change an answer, download "
            "it again, and hand in only the last."
        )
    with right.container(gap="xsmall", key="your-answers"):
        for question, answer in pairs:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.button(
                    f"Question {question.number}", on_click=partial(visit, question), width=115, size="small"
                )
                words = answer_in_words(answer, paper.exercise(question)) if answer else "No answer"
                say(words, style="text" if answer else "note")
