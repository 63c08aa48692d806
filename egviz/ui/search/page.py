"""The Search page: choose a family and a method, watch the scores climb, and look at what was found."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import streamlit as st

from egviz.errors import counted
from egviz.families.result import SearchResult
from egviz.plots.search import progress_figure
from egviz.runtime.compiling import warm_in_background
from egviz.scores.counting import KERNELS
from egviz.searches.method import methods_of
from egviz.searches.run import Point, Progress
from egviz.searches.space import Space
from egviz.ui.data_bar import needed_data
from egviz.ui.job_panel import live_chart, watch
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
from egviz.ui.search.questions import blanket_view, edges_view, path_view, prior_view
from egviz.ui.search.top_models import (
    MOST_ON_A_CARD,
    drawing,
    drawn_layout,
    open_button,
    score_text,
    top_models_view,
    unmarked,
)
from egviz.ui.session import forget, remembered, workspace
from egviz.ui.views import view_of
from egviz.ui.widgets import (
    number,
    plain,
    refusal,
    reporting,
    say,
    say_answer,
    say_note,
    scoring_note,
    strong,
    term,
)


def page() -> None:
    if (dataset := needed_data("A search")) is None:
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
            with reporting(refusal):
                begin_search(request, start=request.start(start, choices["seed"]), **choices)
    compiling = warm_in_background(KERNELS)
    job = request.job()
    _ = request.space  # Raises if this family cannot be searched, once the controls to change that are shown.
    unfinished = job is not None and (job.active or _found_only_progress(job))
    if job is not None and (unfinished or job.message):
        watch(job, partial(_live, request), "search")
    if unfinished:
        return
    if results := request.results():
        show_result(results[0])
    else:
        say_answer(f"Press Search to find the best models for {dataset.title}.")
        say(strong(f"{request.family.title}. "), request.family.description)
        say(strong(f"{methods[method].title}. "), methods[method].description)
        if compiling:
            say_note("The first search of a large table waits a few seconds for the compiler.")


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


_MOST_STEADY = 10


def show_progress(space: Space[Any], progress: Progress, running: bool) -> None:
    best = number(progress.best_score, 4)
    say_answer(f"Best log score so far: {best}, after {counted(progress.evaluated, 'model')}")
    model = space.parse(str(progress.best_model))
    graph, known = space.graph(model), workspace().positions
    left, right = st.columns([5, 7], gap="medium")
    with left.container(horizontal_alignment="center", gap="xsmall"):
        # A small graph takes the canvas's positions, so that vertices stay put while the edges change.
        steady = running and len(graph.nodes) <= _MOST_STEADY and all(name in known for name in graph.nodes)
        drawing(graph, known if steady else None, unmarked(space), height=330)
        if not running:
            open_button(space, model, "The best model of an unfinished search", "open-unfinished")
    with right:
        _curves(progress.curve, running)


def show_result(result: SearchResult) -> None:
    view = view_of(result.space.family)
    with st.container(gap="xxsmall", key="search-result"):
        best = result.best
        kind = term("marginal likelihood", "log marginal likelihood")
        found = "The best model" if result.proven else "The best model found"
        size = counted(len(best.graph.edges), view.part)
        say_answer(f"{found} has {size} and ", kind, f" {score_text(best, 4)}")
        say_note(result.summary)
        scoring_note(result.scoring)
        if result.ending == "failed":
            st.error(plain(" ".join(result.notes)))
    views: dict[str, Callable[[SearchResult], None]] = {
        "Best model": _best_view,
        "Top models": top_models_view,
        "Edge probabilities": edges_view,
    }
    if view.on_every_variable:
        views["Markov blanket"] = blanket_view
    if result.space.problem and result.space.problem.prior:
        views["Prior size"] = prior_view
    if len(result.path) > 1:
        views["GES path"] = path_view
    if view.estimates:
        views["Estimates"] = lambda found: import_module(f"egviz.ui.{view.estimates}").show_results(found)
    shown = st.segmented_control(
        "View",
        views,
        required=True,
        label_visibility="collapsed",
        **remembered("search-view", "Best model", views),
    )
    with st.container(key="search-shown"):
        views[shown](result)


def _best_view(result: SearchResult) -> None:
    best = result.best
    large = len(best.graph.nodes) > MOST_ON_A_CARD
    left, right = st.columns([1, 1] if large else [5, 7], gap="medium")
    with left.container(horizontal_alignment="center", gap="xsmall"):
        positions = drawn_layout(best.graph)
        drawing(best.graph, positions, unmarked(result.space), height=400 if large else 300)
        open_button(result.space, best.model, "The best model of a search", "open-best", positions)
        with st.container(height=80, border=False):
            say_note(str(best.model))
    with right.container(gap="xsmall"):
        _curves(result.curve)
        if state := result.convergence:
            say_note(
                f"{counted(state.chains, 'chain')} of {state.steps:,} steps accepted "
                f"{state.acceptance:.0%} of proposals and differ by at most {state.spread:.3f} on an edge: "
                + ("they agree." if state.agree else "that is not enough to call them converged.")
            )
        for note in (*result.space.notes, *result.notes):
            say_note(note)


def _curves(curve: Sequence[Point], live: bool = False) -> None:
    for column, near in zip(st.columns(2), (False, True), strict=True):
        with column.container(gap=None):
            say_note("The top of the climb" if near else "The whole search")
            live_chart(partial(progress_figure, curve, 330, near), f"search-curve-{near}", live)
