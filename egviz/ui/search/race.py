"""The Race page: several methods and neighbourhoods, from one start and with one budget."""

from functools import partial

import streamlit as st

from egviz.errors import EgvizError
from egviz.searches.methods import methods_of
from egviz.searches.race import Runner, race_events
from egviz.searches.settings import NEIGHBOURHOODS
from egviz.ui.data_bar import data_bar
from egviz.ui.job_panel import watch
from egviz.ui.search.knowledge import knowledge_summary
from egviz.ui.search.options import BOXES, family_settings, number_box
from egviz.ui.search.problem import Problem, choose_problem, choose_start, remembered
from egviz.ui.search.race_view import show_standings
from egviz.ui.session import session, workspace
from egviz.ui.widgets import plain, say

_BUDGETS = (100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000)
_WALKS = ("greedy", "moss", "sss", "mc3")
_MOST_RUNNERS = 7


def page() -> None:
    data_bar()
    dataset = workspace().dataset
    if dataset is None:
        say("A race needs data. Choose a sample above, or upload a table.", style="answer")
        return
    with st.container(horizontal=True, vertical_alignment="bottom", key="race-controls"):
        problem = choose_problem(dataset)
        start = choose_start(problem, "race")
        budget = _budget(problem)
        with st.popover("Runners", icon=":material/checklist:"):
            runners = _runners(problem)
            seed = number_box("seed", BOXES["seed"]) or 0
            family_settings(problem, without="neighbourhood")
        go = st.button("Race", type="primary", icon=":material/flag:", key="race-go")
        if summary := knowledge_summary(problem.settings.knowledge):
            st.caption(f"With background knowledge: {summary}")
    with st.container():
        if go:
            try:
                _begin(problem, runners, budget, problem.start(start, seed), seed)
            except EgvizError as error:
                st.error(plain(str(error)), icon=":material/block:")
    _ = problem.space
    if job := session().jobs.current("race", problem):
        watch(job, lambda job: show_standings(job.latest, "race"), "race")
    else:
        say("Which method finds good models soonest? Press Race.", style="answer")
        say(
            f"The runners: {', '.join(map(str, runners)) or 'none chosen'}. All have the same start and "
            "the same budget. MOSS starts again at random whenever it ends, and MC³ runs one chain.",
            style="note",
        )


def _budget(problem: Problem) -> int:
    """By default enough for a climb: some dozens of neighbourhoods, each of every pair or every predictor."""
    count = len(problem.dataset.data.names)
    needed = 40 * count if problem.family == "regression" else min(count, 60) * count**2
    usual = next((budget for budget in _BUDGETS if budget >= max(needed, 10_000)), _BUDGETS[-1])
    budget: int = st.selectbox(
        "Budget each",
        _BUDGETS,
        format_func="{:,} models".format,
        width=190,
        **remembered(f"budget-{usual}", usual),
    )
    return budget


def _runners(problem: Problem) -> list[Runner]:
    try:
        own = [
            Runner(name, "boundary" if problem.family == "essential" else None)
            for name in ("ges", "auto")
            if name in methods_of(problem.space)
        ]
    except EgvizError:
        own = []
    essential = problem.family == "essential"
    kinds = list(NEIGHBOURHOODS) if essential else [None]
    offered = {str(r): r for r in [*(Runner(name, kind) for kind in kinds for name in _WALKS), *own]}
    usual = list(offered)[: 5 if essential else 4]
    chosen = st.multiselect(
        "Methods",
        offered,
        max_selections=_MOST_RUNNERS,
        width=460,
        help="Unless its name says otherwise, a search of essential graphs uses the inclusion boundary.",
        **remembered(f"runners-{int(essential)}", usual),
    )
    return [offered[name] for name in chosen]


def _begin(problem: Problem, runners: list[Runner], budget: int, start: str | None, seed: int) -> None:
    if not runners:
        raise EgvizError("Choose at least one method under Runners.")
    proven = [found for found in workspace().results if found.proven and found.space.family == problem.family]
    work = partial(
        race_events,
        problem.dataset.data,
        runners,
        budget,
        optimum=proven[0].search_scores[0] if proven else None,
        family=problem.family,
        settings=problem.settings,
        start=start,
        seed=seed,
    )
    session().jobs.start("race", work, problem)
