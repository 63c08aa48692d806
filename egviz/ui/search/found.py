"""Which search a page shows: the one under way, the latest that holds, or an earlier one."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from egviz.errors import counted
from egviz.families.family import FAMILIES
from egviz.families.result import SearchRecord, SearchResult
from egviz.searches.run import Progress
from egviz.ui.job_panel import ENDINGS, OUTDATED, caveat, watch
from egviz.ui.jobs import Job
from egviz.ui.search.problem import Request
from egviz.ui.search.top_models import drawing, drawn_layout, score_text, weighed
from egviz.ui.session import change_button, remembered, session, workspace
from egviz.ui.views import view_of
from egviz.ui.widgets import say, say_answer, say_note
from egviz.workspace.state import KeptSearch, Workspace, setting_words
from egviz.workspace.switching import with_data


def show_found(
    request: Request,
    live: Callable[[Job, Progress, str], object],
    ended: Callable[[SearchResult, str], object],
) -> bool:
    """Says whether there was anything. `live` and `ended` also get what their headline must begin with."""
    job, name = request.job(), view_of(request.family.key).job

    def progress(job: Job) -> None:
        if isinstance(job.latest, Progress) and job.latest.best_model is not None:
            live(job, job.latest, caveat(job, job.tag != request))

    searches = [kept for kept in workspace().searches if view_of(kept.result.space.family).job == name]
    unfinished = job is not None and job.tag == request and not isinstance(job.latest, SearchRecord)
    if job is not None and (job.active or unfinished or (job.message and job.tag == request)):
        active = job.active
        watch(job, progress, name)
        if active:
            return True
        if unfinished and job.state == "stopped" and getattr(job.latest, "best_model", None) is None:
            say_answer("The search was stopped before it had found anything.")
    answers = [k for k, kept in enumerate(searches) if request.answered_by(kept)]
    related = [k for k, kept in enumerate(searches) if _related(request, kept)]
    shown = None if unfinished else next(reversed(answers or related), None)
    place = st.container()
    if len(searches) > (shown is not None):
        shown = st.selectbox(
            f"All your searches ({len(searches):,})",
            range(len(searches))[::-1],
            None,
            format_func=partial(_described, searches),
            placeholder="Show an earlier one",
            width=620,
            **remembered(f"{name}-earlier", shown, kept=_choice(name, (request, len(searches), unfinished))),
        )
    if shown is not None:
        kept, now = searches[shown], workspace()
        with place:
            if request.answered_by(kept) or kept.holds(now.dataset, now.settings):
                ended(kept.result, ENDINGS.get(kept.result.ending, ""))
            else:
                _outdated(kept)
    return shown is not None or unfinished


def _choice(name: str, about: object) -> dict[str, object]:
    """An earlier search stays on show only until something is changed or found."""
    return session().memo(f"{name}-choice", about, dict)


def _related(request: Request, kept: KeptSearch) -> bool:
    return (kept.result.space.family, kept.dataset.origin) == (request.family.key, request.dataset.origin)


def _described(searches: list[KeptSearch], k: int) -> str:
    kept, family = searches[k], FAMILIES[searches[k].result.space.family]
    return f"{k + 1}. {kept.dataset.title}, {family.title}: {score_text(kept.result.best)}"


def _outdated(kept: KeptSearch) -> None:
    def restored(now: Workspace) -> Workspace:
        return with_data(now, kept.dataset).restoring(kept)

    result, problem = kept.result, kept.result.space.problem
    with st.container(gap="xsmall", key="search-outdated"):
        size = counted(len(result.best.graph.edges), view_of(result.space.family).part)
        say_answer(OUTDATED, ENDINGS.get(result.ending, ""), f"This earlier search found {size}.")
        settings = [setting_words(name, problem.settings) for name in problem.settings] if problem else []
        variables = counted(len(result.space.names), "variable")
        say(
            f"It was of {kept.dataset.title}, with {variables}. ",
            "; ".join(settings) or "Its settings were the defaults",
            ".",
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            change_button("Return to its data and settings", restored, key="search-restore", size="small")
            say_note("Or search again, for the present ones.")
        drawing(
            result.best.graph,
            drawn_layout(result.space, result.best.graph),
            weighed(result.space, result.best.graph),
            height=280,
        )
