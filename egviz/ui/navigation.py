"""The pages, grouped by task."""

from functools import partial
from importlib import import_module

import streamlit as st
from streamlit.navigation import page as navigation

from egviz.ui.session import Change, updated
from egviz.ui.views import VIEWS, WORKBENCH, Page

_PAGES = (
    WORKBENCH,
    Page("data", "", "Data", "table", "data.page"),
    Page("files", "", "Open and save", "folder_open", "files.page"),
    Page("search", "Search", "Find the best models", "search", "search.page"),
    Page("race", "Search", "Race the algorithms", "speed", "search.race"),
    *(view.page for view in VIEWS.values() if view.page),
    Page("figure-1", "Learn", "Figure 1", "compare", "figure1"),
    Page("lessons", "Learn", "Lessons", "school", "lessons.page"),
    Page("exercises", "Learn", "Exercises", "quiz", "exercises.page"),
    Page("atlas", "Learn", "Atlas", "map", "atlas.page"),
    Page("experiments", "Learn", "Gaussian experiments", "science", "experiments"),
)
PAGES = {page.path: page for page in _PAGES}


def page_of(path: str) -> navigation.Page:
    page = PAGES[path]
    run, icon = partial(_run, page.module), f":material/{page.icon}:"
    return st.Page(run, title=page.title, icon=icon, url_path=path, default=page is WORKBENCH)


def current_page() -> navigation.Page:
    groups: dict[str, list[navigation.Page]] = {}
    for path, page in PAGES.items():
        groups.setdefault(page.group, []).append(page_of(path))
    return st.navigation(groups, position="top")


def go_to(path: str, change: Change) -> None:
    """Make a change and show another page. Call it under `if st.button(...)`, not from a callback."""
    if updated(change):
        st.switch_page(page_of(path))
    st.rerun()


def _run(module: str) -> None:
    import_module(f"egviz.ui.{module}").page()
