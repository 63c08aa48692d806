"""The Search page: choose a family and a method, watch the scores climb, and look at what was found."""

from functools import partial

import streamlit as st

from egviz.errors import EgvizError
from egviz.runtime.compiling import warm_in_background
from egviz.scores.counting import KERNELS
from egviz.searches.method import methods_of
from egviz.searches.run import Progress
from egviz.ui.data_bar import data_bar
from egviz.ui.job_panel import watch
from egviz.ui.jobs import Job
from egviz.ui.search.knowledge import knowledge_editor, knowledge_summary
from egviz.ui.search.problem import (
    Request,
    begin_search,
    choose_family,
    choose_options,
    choose_start,
    described_choice,
    family_settings,
)
from egviz.ui.search.results import show_progress, show_result
from egviz.ui.session import forget, remembered, workspace
from egviz.ui.widgets import plain, say, strong


def page() -> None:
    data_bar()
    dataset = workspace().dataset
    if dataset is None:
        say("A search needs data. Choose a sample above, or upload a table.", style="answer")
        return
    with st.container(horizontal=True, vertical_alignment="bottom", key="search-controls"):
        request = choose_family(dataset)
        methods = methods_of(request.family.methods)
        method = described_choice("Method", methods, 140, remembered("search-method", "auto", methods))
        start = choose_start(request, "search")
        with st.popover("Options", icon=":material/settings:"):
            choices = {"method": method, **choose_options(request, method, "search")}
            family_settings(request)
        # The editor closes, to leave room for the result.
        go = st.button(
            "Search",
            type="primary",
            icon=":material/search:",
            key="search-go",
            on_click=forget,
            args=("search-knowledge",),
        )
        editing = "knowledge" in request.family.Settings.declared() and _knowledge_toggle(request)
    with st.container():
        if editing:
            knowledge_editor(dataset.data.names)
        if go:
            try:
                begin_search(request, start=request.start(start, choices["seed"]), **choices)
            except EgvizError as error:
                st.error(plain(str(error)), icon=":material/block:")
    compiling = warm_in_background(KERNELS)
    job = request.job()
    _ = request.space  # Raises if this family cannot be searched, once the controls to change that are shown.
    unfinished = job is not None and (job.active or _found_only_progress(job))
    if job is not None and (unfinished or job.message):
        watch(job, partial(_live, request), "search")
    result = next((found for found in workspace().results if found.space.family == request.family.key), None)
    if unfinished:
        return
    if result is None:
        say(f"Press Search to find the best models for {dataset.title}.", style="answer")
        say(strong(f"{request.family.title}. "), request.family.description)
        say(strong(f"{methods[method].title}. "), methods[method].description)
        if compiling:
            say("The first search of a large table waits a few seconds for the compiler.", style="note")
    else:
        show_result(result)


def _knowledge_toggle(request: Request) -> bool:
    summary = knowledge_summary(request.settings.knowledge)
    # The switch only shows the editor, so its label must not suggest that it turns the knowledge off.
    label = f"Edit knowledge (in force: {summary})" if summary else "Add background knowledge"
    return st.toggle(label, **remembered("search-knowledge", False))


def _found_only_progress(job: Job) -> bool:
    """Whether the job's process ended before it could hand in more than its best model."""
    return isinstance(job.latest, Progress) and job.latest.best_model is not None


def _live(request: Request, job: Job) -> None:
    if _found_only_progress(job):
        show_progress(request.space, job.latest, job.active)
