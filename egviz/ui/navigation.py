"""The pages, by what the user wants to do."""

from functools import partial
from importlib import import_module
from typing import NamedTuple

import streamlit as st
from streamlit.navigation import page as navigation

from egviz.ui.session import SESSIONS, Change, session
from egviz.ui.views import LINKED_PATHS, PREDICTORS
from egviz.workspace.state import Workspace


class Page(NamedTuple):
    """An entry of the navigation. Its `module` has a `page()`, and is imported on the first visit."""

    group: str
    title: str
    icon: str
    module: str


PAGES = {
    "workbench": Page("", "Workbench", "schema", "workbench.page"),
    "ask": Page("", "Ask", "help", "ask.page"),
    "data": Page("", "Data", "table", "data.page"),
    "files": Page("", "Open and save", "folder_open", "files.page"),
    "search": Page("Search", "Find the best models", "search", "search.page"),
    PREDICTORS: Page("Search", "Find predictors", "target", "regression.page"),
    "race": Page("Search", "Race the algorithms", "speed", "search.race"),
    "figure-1": Page("Learn", "Figure 1", "compare", "figure1"),
    "lessons": Page("Learn", "Lessons", "school", "lessons.page"),
    "exercises": Page("Learn", "Exercises", "quiz", "exercises.page"),
    "atlas": Page("Learn", "Atlas", "map", "atlas.page"),
    "experiments": Page("Learn", "Gaussian experiments", "science", "experiments"),
}
PANEL = "workbench-panel"
"""The workbench's open tab. Whoever comes from another page starts on the moves."""
DRAFT = "data-draft"
"""A refused table, which waits on the Data page."""


def _pages() -> dict[str, Page]:
    """The first is the one that the app opens on."""
    if (course := SESSIONS.course) is None:
        return PAGES
    title = "Assignment" if course.homework else "Course"
    return {"course": Page("", title, "menu_book", "course.page"), **PAGES}


def page_of(path: str) -> navigation.Page:
    pages = _pages()
    page = pages[path]
    run, icon = partial(_run, page.module), f":material/{page.icon}:"
    return st.Page(run, title=page.title, icon=icon, url_path=path, default=path == next(iter(pages)))


def current_page() -> navigation.Page:
    groups: dict[str, list[navigation.Page]] = {}
    for path, page in _pages().items():
        groups.setdefault(page.group, []).append(page_of(path))
    for path, family in LINKED_PATHS.items():
        turn = partial(go_to, "workbench", partial(Workspace.in_family, family=family))
        groups[""].append(st.Page(turn, title="Workbench", url_path=path, visibility="hidden"))
    shown = st.navigation(groups, position="top")
    # A share link leads to the first page, and is meant for the workbench.
    if SESSIONS.course and not shown.url_path and "share" in st.query_params:
        st.switch_page(page_of("workbench"), query_params=st.query_params.to_dict())
    return shown


def go_to(path: str, change: Change) -> None:
    """Make a change and show another page. Call it under `if st.button(...)`, not from a callback."""
    if session().update(change):
        st.switch_page(page_of(path))
    st.rerun()


def _run(module: str) -> None:
    import_module(f"egviz.ui.{module}").page()
