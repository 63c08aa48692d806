"""The Race page, and the standings that it shares with the slides' Gaussian experiment."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple, cast

import streamlit as st

from egviz.errors import EgvizError, counted, listing, number
from egviz.families.race import Runner, Standings, race
from egviz.plots.search import race_figure, top_scores_figure
from egviz.runtime.worker import streamed
from egviz.searches.method import SearchOptions, methods_of
from egviz.ui.controls import option_control
from egviz.ui.data_bar import needed_data
from egviz.ui.job_panel import STOPPED, caveat, live_chart, watch
from egviz.ui.search.problem import Request, choose_family, choose_start, family_settings, in_force
from egviz.ui.session import remembered, session
from egviz.ui.views import view_of
from egviz.ui.widgets import refusal, reporting, say_answer, say_note, scoring_note

_BUDGETS = (100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000)
_WALKS = ("greedy", "moss", "sss", "mc3")
_MOST_RUNNERS = 7


class Entry(NamedTuple):
    """All that a race was asked."""

    request: Request
    runners: list[Runner]
    budget: int
    start: str
    seed: int


def page() -> None:
    if (dataset := needed_data("A race")) is None:
        return
    with st.container(horizontal=True, vertical_alignment="bottom", key="race-controls"):
        request = choose_family(dataset)
        start = choose_start(request, "race")
        budget = _budget(request)
        with st.popover("Runners", icon=":material/checklist:"):
            runners = _runners(request)
            seed = option_control(SearchOptions.declared()["seed"], "race-seed", 0)
            family_settings(request, "neighbourhood")
        go = st.button("Race", type="primary", icon=":material/flag:", key="race-go")
    entry = Entry(request, runners, budget, start, seed or 0)
    with st.container(gap="xsmall"):
        in_force(request, {"seed": seed}, "neighbourhood")
        if go:
            with reporting(refusal):
                _begin(entry)
    scoring_note(request.space.scoring)
    job = session().jobs.get("race")
    if job and (job.active or cast(Entry, job.tag).request.dataset.origin == dataset.origin):
        watch(job, lambda job: show_standings(job.latest, "race", caveat(job, job.tag != entry)), "race")
        if job.state == "stopped" and not (job.latest and job.latest.ranking()):
            say_answer("The race was stopped before it began.")
    else:
        say_answer("Which method finds good models soonest? Press Race.")
        say_note(
            f"The runners: {', '.join(map(str, runners)) or 'none chosen'}. All have the same start and "
            "the same budget. MOSS starts again at random whenever it ends, and MC³ runs one chain."
        )


def _budget(request: Request) -> int:
    """By default enough for a climb: some dozens of neighbourhoods, each of every pair or every predictor."""
    count = len(request.dataset.data.names)
    needed = min(count, 60) * count**2 if view_of(request.family.key).on_every_variable else 40 * count
    usual = next((budget for budget in _BUDGETS if budget >= max(needed, 10_000)), _BUDGETS[-1])
    budget: int = st.selectbox(
        "Budget each",
        _BUDGETS,
        format_func="{:,} models".format,
        width=190,
        **remembered(f"search-budget-{usual}", usual),
    )
    return budget


def _runners(request: Request) -> list[Runner]:
    choice = request.family.Settings.declared().get("neighbourhood")
    kinds, methods = list(choice.labels) if choice else [None], methods_of(request.family.methods)
    runners = [Runner(name, kind) for kind in kinds for name in _WALKS]
    runners += [Runner(name, kinds[0]) for name in methods if name not in (*_WALKS, "exact")]
    offered = {str(runner): runner for runner in runners}
    usual = list(offered)[: len(_WALKS) + bool(choice)]
    chosen = st.multiselect(
        "Methods",
        offered,
        max_selections=_MOST_RUNNERS,
        width=460,
        help="Unless its name says otherwise, a search of essential graphs uses the inclusion boundary.",
        **remembered(f"search-runners-{request.family.key}", usual),
    )
    return [offered[name] for name in chosen]


def _begin(entry: Entry) -> None:
    request, runners, budget, start, seed = entry
    if not runners:
        raise EgvizError("Choose at least one method under Runners.")
    proven = [found for found in request.results() if found.proven]
    work = partial(
        streamed,
        race,
        request.dataset.data,
        runners,
        budget,
        optimum=proven[0].search_scores[0] if proven else None,
        family=request.family.key,
        settings=request.settings,
        start=request.start(start, seed),
        seed=seed,
    )
    session().jobs.start("race", work, entry)


def show_standings(
    standings: Standings, key: str, caveat: str, references: Mapping[str, float] | None = None
) -> None:
    """`references` are scores to rule across the charts, by name, besides the true optimum."""
    ranking, live = standings.ranking(), not standings.over
    if not ranking:
        return
    with st.container(gap="xxsmall", key=f"{key}-standings"):
        say_answer(caveat, _verdict(standings, stopped=STOPPED in caveat))
        left, right = st.columns([7, 5], gap="medium")
        with left:
            near = st.session_state.get(f"{key}-near", False)
            live_chart(partial(race_figure, standings, 290, references, near), f"{key}-curves", live)
        with right:
            live_chart(partial(top_scores_figure, standings, 290, references), f"{key}-tops", live)
        target = ranking[0].scores[0] if standings.optimum is None else standings.optimum
        rows = [
            {
                "Method": str(lane.runner),
                "Best log score": number(lane.scores[0], 4),
                "Behind" if standings.optimum is None else "Short of the optimum": number(
                    target - lane.scores[0]
                ),
                "Found after": counted(lane.best_found_at, "model"),
                "Median of its top models": number(lane.median),
                "Evaluated": f"{lane.evaluated:,}",
                "Seconds": f"{lane.seconds:.2f}",
            }
            for lane in ranking
        ]
        with st.container(horizontal=True, wrap=False):
            st.table(rows, border="horizontal", hide_index=True)
            st.toggle("Zoom in", key=f"{key}-near", help="Show only the top of the curves.", width=130)


def _verdict(standings: Standings, stopped: bool) -> str:
    first, *others = standings.ranking()
    best = first.scores[0]
    level = [str(lane.runner) for lane in others if lane.scores[0] >= best - 1e-6]
    optimal = standings.optimum is not None and best >= standings.optimum - 1e-6
    goal = f"the true optimum, {number(best)}" if optimal else f"the best score, {number(best)}"
    if stopped or not standings.over:
        return f"{first.runner} {'was ahead' if stopped else 'leads'}, with {number(best)}"
    if not level:
        return f"{'Only ' if others else ''}{first.runner} reached {goal}"
    rest = listing(level, 3) if len(level) == 1 else f"{len(level)} others"
    return f"{first.runner} was first to {goal}; {rest} got there too"
