"""This browser's recent work: name it, reopen it or forget it."""

import time
from functools import partial

import streamlit as st

from egviz.errors import EgvizError, counted
from egviz.ui.files.link import begin
from egviz.ui.session import SESSIONS, bound, session, turn_to
from egviz.ui.tab import whereabouts
from egviz.ui.widgets import plain, say, say_note, strong
from egviz.workspace.state import Workspace
from egviz.workspace.store import Work

_PAGE = 6


def recent_panel(_: Workspace) -> None:
    mine = session()

    def named(now: Workspace, name: str) -> Workspace:
        mine.rename(name)
        return now

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "Name of the work on screen",
            placeholder="Unnamed",
            max_chars=80,
            **bound("work-name", mine.name, named),
        )
        st.button(
            "Start afresh",
            key="start-afresh",
            icon=":material/add:",
            on_click=begin,
            disabled=not mine.changed,
        )
    works = SESSIONS.recent(mine.browser)
    listed, first = st.container(gap="xsmall", key="recent"), 0
    if len(works) > _PAGE:
        first = (st.pagination(-(-len(works) // _PAGE), key=f"recent-page-{len(works)}") - 1) * _PAGE
    for work in works[first : first + _PAGE]:
        with listed.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            _entry(work, work.token == mine.token)
    if not works:
        say("Nothing yet. Work appears here as soon as you change something.")
    say_note(whereabouts())


def _entry(work: Work, on_screen: bool) -> None:
    elsewhere = not on_screen and any(s.tabs and s.token == work.token for s in session().browser.sessions)
    with st.container(gap=None):
        say(strong(work.name or work.summary))
        say_note(
            f"{work.summary}. " * bool(work.name),
            f"Changed {_ago(time.time() - work.changed)}.",
            " Open in another tab." * elsewhere,
        )
    reopen = partial(_reopen, work.token)
    label = "On screen" if on_screen else "Reopen"
    st.button(label, f"reopen-{work.token}", size="small", disabled=on_screen, on_click=reopen)
    with st.popover("Forget", size="small", key=f"forget-{work.token}", disabled=elsewhere):
        st.markdown(
            plain(f"Delete {work.name or 'this work'} and its copy of the data? This cannot be undone.")
        )
        forget = partial(_forget, work.token)
        st.button("Delete it", f"delete-{work.token}", type="primary", on_click=forget)


def _ago(seconds: float) -> str:
    for size, unit in (86_400, "day"), (3600, "hour"), (60, "minute"):
        if seconds >= size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "just now"


def _reopen(token: str) -> None:
    try:
        turn_to(SESSIONS.reopen(session().browser, token))
    except EgvizError as error:
        session().notice = str(error)


def _forget(token: str) -> None:
    mine = session()
    try:
        SESSIONS.forget(mine.browser, token)
    except EgvizError as error:
        mine.notice = str(error)
        return
    if token == mine.token:
        begin()
