"""The standings of a race, for the Race page and for the slides' Gaussian experiment."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from egviz.errors import counted, listing
from egviz.families.race import Standings
from egviz.plots.search import race_figure, top_scores_figure
from egviz.ui.job_panel import live_chart
from egviz.ui.widgets import number, say


def show_standings(standings: Standings, key: str, references: Mapping[str, float] | None = None) -> None:
    """`references` are scores to rule across the charts, by name, besides the true optimum."""
    ranking, live = standings.ranking(), not standings.over
    if not ranking:
        return
    with st.container(gap="xxsmall", key=f"{key}-standings"):
        say(_verdict(standings), style="answer")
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


def _verdict(standings: Standings) -> str:
    first, *others = standings.ranking()
    best = first.scores[0]
    level = [str(lane.runner) for lane in others if lane.scores[0] >= best - 1e-6]
    optimal = standings.optimum is not None and best >= standings.optimum - 1e-6
    goal = f"the true optimum, {number(best)}" if optimal else f"the best score, {number(best)}"
    if not standings.over:
        return f"{first.runner} leads, with {number(best)}"
    if not level:
        return f"{'Only ' if others else ''}{first.runner} reached {goal}"
    rest = listing(level, 3) if len(level) == 1 else f"{len(level)} others"
    return f"{first.runner} was first to {goal}; {rest} got there too"
