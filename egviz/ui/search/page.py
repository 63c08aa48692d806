"""The Search page: choose a family and a method, watch the scores climb, and look at what was found."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import cast

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from egviz.errors import counted, listing, number
from egviz.families.essential.orders import ORDER_KERNELS
from egviz.families.result import SearchResult
from egviz.plots.search import progress_figure
from egviz.plots.values import dense
from egviz.runtime.compiling import warm_in_background
from egviz.scores.counting import KERNELS
from egviz.searches.method import methods_of
from egviz.searches.run import Point, Progress
from egviz.ui.data_bar import needed_data, offer_matches
from egviz.ui.job_panel import live_chart
from egviz.ui.jobs import Job
from egviz.ui.search.found import show_found
from egviz.ui.search.knowledge import knowledge_editor
from egviz.ui.search.problem import (
    Request,
    begin_search,
    choose_family,
    choose_options,
    choose_start,
    described_choice,
    family_settings,
    in_force,
)
from egviz.ui.search.questions import blanket_view, edges_view, path_view, prior_view
from egviz.ui.search.top_models import (
    downloadable,
    drawing,
    drawn_layout,
    open_button,
    score_text,
    top_models_view,
    unmarked,
    weighed,
)
from egviz.ui.session import forget, remembered, workspace
from egviz.ui.views import view_of
from egviz.ui.widgets import (
    plain,
    refusal,
    reporting,
    say,
    say_answer,
    say_fault,
    say_note,
    scoring_note,
    strong,
    term,
)
from egviz.workspace.history import named_in


def page() -> None:
    if (dataset := needed_data("A search")) is None:
        return
    with st.container(horizontal=True, vertical_alignment="bottom", key="search-controls"):
        request = choose_family(dataset)
        methods = methods_of(request.family.methods)
        method = described_choice("Method", methods, 140, remembered("search-method", "auto", methods))
        start = choose_start(request, "search")
        with st.popover("Options", icon=":material/settings:"):
            choices = choose_options(request, method, "search")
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
    with st.container(gap="xsmall"):
        in_force(request, choices, "knowledge")
        if editing:
            knowledge_editor(dataset)
        if go:
            with reporting(refusal):
                begin_search(request, method=method, start=request.start(start, choices["seed"]), **choices)
    compiling = warm_in_background(KERNELS, *ORDER_KERNELS)
    if names := [name for name in named_in(request.settings) if name not in dataset.names]:
        say_fault(f"Your knowledge or settings name {listing(names)}, which the data lacks.")
        offer_matches()
        return
    _ = request.space  # Raises if this family cannot be searched, once the controls to change that are shown.
    prompt = st.container()
    if show_found(request, _live, show_result):
        return
    with prompt:
        say_answer(f"Press Search to find the best models for {dataset.title}.")
        say(strong(f"{request.family.title}. "), request.family.description)
        say(strong(f"{methods[method].title}. "), methods[method].description)
        if compiling:
            say_note("The first search of a large table waits a few seconds for the compiler.")


def _knowledge_toggle(request: Request) -> bool:
    summary = request.settings.knowledge and request.settings.knowledge.summary
    # The switch only shows the editor, so its label must not suggest that it turns the knowledge off.
    label = f"Edit knowledge (in force: {summary})" if summary else "Add background knowledge"
    return st.toggle(label, **remembered("search-knowledge", False))


_MOST_STEADY = 10


def _live(job: Job, progress: Progress, caveat: str) -> None:
    """The climb leads. A job whose process ended before it could hand in its results stays like this."""
    space, best, running = cast(Request, job.tag).space, number(progress.best_score, 4), job.active
    say_answer(caveat, f"Best log score so far: {best}, after {counted(progress.evaluated, 'model')}")
    model = space.parse(str(progress.best_model))
    graph, known = space.graph(model), workspace().positions
    left, right = st.columns([8, 4], gap="medium")
    with left:
        _curves(progress.curve, st.columns(2), 380, running)
    with right.container(horizontal_alignment="center", gap="xsmall"):
        # A small graph takes the canvas's positions, so that vertices stay put while the edges change.
        steady = running and len(graph.nodes) <= _MOST_STEADY and all(name in known for name in graph.nodes)
        drawing(space.as_known(graph), known if steady else None, unmarked(space), height=280)
        if not running:
            open_button(space, model, "The best model of an unfinished search", "open-unfinished")


def show_result(result: SearchResult, caveat: str) -> None:
    view = view_of(result.space.family)
    with st.container(gap="xxsmall", key="search-result"):
        best = result.best
        kind = term("marginal likelihood", "log marginal likelihood")
        found = "The best model" if result.proven else "The best model found"
        size = counted(len(best.graph.edges), view.part)
        say_answer(caveat, f"{found} has {size} and ", kind, f" {score_text(best, 4)}")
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
    left, right = st.columns([8, 4], gap="medium")
    with left.container(horizontal_alignment="center", gap="xsmall"):
        positions, graph = drawn_layout(result.space, best.graph), result.space.as_known(best.graph)
        height = 420 if dense(graph) else 380 if len(graph.nodes) > 8 else 330
        downloadable(graph, positions, weighed(result.space, best.graph), height, "best-model")
        with st.container(height=60, border=False):
            say_note(str(best.model), ". Your knowledge directs some of its lines." * (graph != best.graph))
    with right.container(gap="xxsmall"):
        open_button(result.space, best.model, "The best model of a search", "open-best", positions)
        _curves(result.curve, [st.container(), st.container()], 160)
        if result.space.edge_penalty:
            say_note("The log score includes the prior over models.")
        if (state := result.convergence) and not (result.edges and result.edges.basis == "draws"):
            say_note(
                f"{counted(state.chains, 'chain')} of {state.steps:,} steps accepted "
                f"{state.acceptance:.0%} of proposals and differ by at most {state.spread:.3f} on an edge: "
                + ("they agree." if state.agree else "that is not enough to call them converged.")
            )
        for note in (*result.space.notes, *result.notes):
            say_note(note)


def _curves(
    curve: Sequence[Point], places: Sequence[DeltaGenerator], height: int, live: bool = False
) -> None:
    for place, near in zip(places, (False, True), strict=True):
        with place.container(gap=None):
            say_note("The top of the climb" if near else "The whole search")
            live_chart(partial(progress_figure, curve, height, near), f"search-curve-{near}", live)
