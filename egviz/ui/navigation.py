"""The pages, grouped by task. Each is a module with a `page()` function, imported on its first visit."""

from functools import partial
from importlib import import_module
from typing import NamedTuple

import streamlit as st
from streamlit.navigation.page import Page

from egviz.ui.session import Change, updated


class Entry(NamedTuple):
    group: str
    title: str
    icon: str
    module: str


PAGES = {
    "workbench": Entry("", "Workbench", "schema", "workbench.page"),
    "data": Entry("", "Data", "table", "data.page"),
    "files": Entry("", "Open and save", "folder_open", "files.page"),
    "search": Entry("Search", "Find the best models", "search", "search.page"),
    "race": Entry("Search", "Race the algorithms", "speed", "search.race"),
    "loglinear": Entry("More models", "Log-linear", "grid_on", "loglinear.page"),
    "gaussian": Entry("More models", "Gaussian", "scatter_plot", "gaussian.page"),
    "regression": Entry("More models", "Regression", "target", "regression.page"),
    "figure-1": Entry("Learn", "Figure 1", "compare", "figure1"),
    "lessons": Entry("Learn", "Lessons", "school", "lessons.page"),
    "exercises": Entry("Learn", "Exercises", "quiz", "exercises.page"),
    "atlas": Entry("Learn", "Atlas", "map", "atlas.page"),
    "experiments": Entry("Learn", "Gaussian experiments", "science", "gaussian.experiments"),
}


def page_of(path: str) -> Page:
    entry = PAGES[path]
    run = partial(_run, entry.module)
    icon = f":material/{entry.icon}:"
    return st.Page(run, title=entry.title, icon=icon, url_path=path, default=path == "workbench")


def current_page() -> Page:
    groups: dict[str, list[Page]] = {}
    for path, entry in PAGES.items():
        groups.setdefault(entry.group, []).append(page_of(path))
    return st.navigation(groups, position="top")


def go_to(path: str, change: Change = lambda workspace: workspace) -> None:
    """Make a change and show another page. Call it under `if st.button(...)`, not from a callback."""
    if updated(change):
        st.switch_page(page_of(path))
    st.rerun()


def _run(module: str) -> None:
    import_module(f"egviz.ui.{module}").page()
