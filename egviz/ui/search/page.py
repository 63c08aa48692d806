"""The Search page: choose a family and a method, watch the scores climb, and look at what was found."""

from functools import partial

import streamlit as st

from egviz.errors import EgvizError
from egviz.runtime.compiling import warm_in_background
from egviz.searches.families import FAMILIES
from egviz.searches.ledger import Progress
from egviz.searches.methods import methods_of
from egviz.searches.options import METHODS
from egviz.ui.data_bar import data_bar
from egviz.ui.job_panel import watch
from egviz.ui.jobs import Job
from egviz.ui.search.knowledge import knowledge_editor, knowledge_summary
from egviz.ui.search.options import choose_options, family_settings
from egviz.ui.search.problem import Problem, begin_search, choose_problem, choose_start, forget, remembered
from egviz.ui.search.results import show_progress, show_result
from egviz.ui.session import workspace
from egviz.ui.widgets import plain, say, strong

ABOUT = {
    "auto": "Proves the best model where that is quick, and otherwise runs the family's strongest search.",
    "exact": "Finds the best model for certain. Only for few variables.",
    "ges": "Greedy equivalence search: adds, removes and turns edges. You can replay its path step by step.",
    "greedy": "Moves to the best neighbour until none is better.",
    "moss": "Mode oriented stochastic search: explores every model that comes close to the best so far.",
    "sss": "Shotgun stochastic search: scores all the neighbours and moves to one, favouring the better.",
    "mc3": "Markov chains whose visits follow the posterior, so they also give each edge's probability.",
}


def page() -> None:
    data_bar()
    dataset = workspace().dataset
    if dataset is None:
        say("A search needs data. Choose a sample above, or upload a table.", style="answer")
        return
    with st.container(horizontal=True, vertical_alignment="bottom", key="search-controls"):
        problem = choose_problem(dataset)
        method = _method(problem)
        start = choose_start(problem, "search")
        with st.popover("Options", icon=":material/settings:"):
            choices = {"method": method, **choose_options(method)}
            family_settings(problem)
        # The editor closes, to leave room for the result.
        go = st.button(
            "Search",
            type="primary",
            icon=":material/search:",
            key="search-go",
            on_click=forget,
            args=("knowledge",),
        )
        editing = "knowledge" in FAMILIES[problem.family].settings and _knowledge_toggle(problem)
    with st.container():
        if editing:
            knowledge_editor(dataset.data.names)
        if go:
            try:
                begin_search(problem, start=problem.start(start, choices["seed"] or 0), **choices)
            except EgvizError as error:
                st.error(plain(str(error)), icon=":material/block:")
    compiling = problem.family == "essential" and warm_in_background()
    job = problem.job()
    _ = problem.space  # Raises if this family cannot be searched, once the controls to change that are shown.
    unfinished = job is not None and (job.active or _found_only_progress(job))
    if job is not None and (unfinished or job.message):
        watch(job, partial(_live, problem), "search")
    result = next((found for found in workspace().results if found.space.family == problem.family), None)
    if unfinished:
        return
    if result is None:
        say(f"Press Search to find the best {_plural(problem)} for {dataset.title}.", style="answer")
        say(FAMILIES[problem.family].description)
        say(strong(f"{METHODS[method]}. "), ABOUT[method])
        if compiling:
            say("The first search of a large table waits a few seconds for the compiler.", style="note")
    else:
        show_result(result)


def _plural(problem: Problem) -> str:
    title = FAMILIES[problem.family].title
    return title if title.startswith("Gaussian") else title[0].lower() + title[1:]


def _method(problem: Problem) -> str:
    try:
        offered = list(methods_of(problem.space))
    except EgvizError:
        offered = ["auto"]
    method: str = st.selectbox(
        "Method",
        offered,
        format_func=METHODS.__getitem__,
        help="  \n".join(f"**{METHODS[name]}.** {ABOUT[name]}" for name in offered),
        width=140,
        **remembered("method", "auto", offered),
    )
    return method


def _knowledge_toggle(problem: Problem) -> bool:
    summary = knowledge_summary(problem.settings.knowledge)
    # The switch only shows the editor, so its label must not suggest that it turns the knowledge off.
    label = f"Edit knowledge (in force: {summary})" if summary else "Add background knowledge"
    return st.toggle(label, **remembered("knowledge", False))


def _found_only_progress(job: Job) -> bool:
    """Whether the job's process ended before it could hand in more than its best model."""
    return isinstance(job.latest, Progress) and job.latest.best_model is not None


def _live(problem: Problem, job: Job) -> None:
    if _found_only_progress(job):
        show_progress(problem.space, job.latest, job.active)
