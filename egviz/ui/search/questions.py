"""Further views of a result: a variable's Markov blanket, the prior's size, and the path of GES."""

from functools import partial
from itertools import groupby, pairwise

import streamlit as st

from egviz.errors import counted, listing
from egviz.families.essential.ges import step_label
from egviz.families.result import SearchResult
from egviz.families.search import Winner, prior_sensitivity
from egviz.graphs.separation import markov_blanket
from egviz.plots.evidence import history_figure
from egviz.plots.marks import Marks
from egviz.plots.search import wide_layout
from egviz.ui.job_panel import watch
from egviz.ui.jobs import Job
from egviz.ui.navigation import go_to
from egviz.ui.search.top_models import KEY, compared, drawing, open_button
from egviz.ui.session import remembered, session
from egviz.ui.widgets import chart, number, say, strong, term
from egviz.workspace.history import Step
from egviz.workspace.state import Workspace

_MOST_COMPARED = 50


def blanket_view(result: SearchResult) -> None:
    graph = result.best.graph
    left, right = st.columns([5, 7], gap="medium")
    with right:
        name = st.selectbox(
            "Variable", graph.nodes, width=260, **remembered("search-blanket", graph.nodes[0], graph.nodes)
        )
        blanket = markov_blanket(graph, name)
        if blanket:
            given = strong(listing(blanket, 30))
            say("In the best model, the ", term("Markov blanket"), f" of {name} is ", given, ".")
            say(f"Given those, no other variable tells anything more about {name}.")
        else:
            say(f"In the best model, {name} is independent of all the other variables.")
        window = result.window()[:_MOST_COMPARED]
        blankets = [markov_blanket(scored.graph, name) for scored in window]
        counts = {other: sum(other in found for found in blankets) for other in graph.nodes}
        doubtful = [f"{other} is in {n}" for other, n in counts.items() if 0 < n < len(window)]
        if doubtful:
            say(f"The top {len(window)} models disagree about its blanket: {listing(doubtful, 20)} of them.")
        elif len(window) > 1:
            say(f"The top {len(window)} models all give it this blanket.")
    with left:
        marks = Marks(shaded=()).plus("support", blanket).plus("selected", [name])
        inside = {name, *blanket}
        outside = [edge for edge in graph.edges if not {edge.a, edge.b} <= inside]
        drawing(
            graph, wide_layout(graph), marks.plus("faint", set(graph.nodes) - inside, outside), height=340
        )


def prior_view(result: SearchResult) -> None:
    jobs, tag = session().jobs, (result.search_scores, result.options, result.space.problem)
    job = jobs.current("search-priors", tag)
    if job is None or job.state in ("stopped", "failed"):
        say("Would another prior pick another model? This repeats the search for priors of several sizes.")
        if st.button("Vary the prior", type="primary", key="priors-go"):
            jobs.start("search-priors", partial(prior_sensitivity, result), tag)
            st.rerun()
    if job is not None:
        watch(job, partial(_winners, result), "priors")


def _winners(result: SearchResult, job: Job) -> None:
    winners: list[Winner] = job.events
    assert result.space.problem and result.space.problem.prior
    symbol = "δ" if result.space.problem.prior.name == "delta" else "Size"
    groups = [list(group) for _, group in groupby(winners, lambda winner: winner.model)]
    kept = sum(winner.same for winner in winners)
    say(strong(f"The best model stays best at {kept} of the {len(winners)} sizes tried. "), KEY)
    for first in range(0, len(groups), 4):
        for k, (column, group) in enumerate(zip(st.columns(4, gap="xsmall"), groups[first:], strict=False)):
            winner, sizes = group[0], ", ".join(f"{winner.size:g}" for winner in group)
            with column.container(border=True, gap="xxsmall", height="stretch"):
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    say(strong(f"{symbol} {sizes}"))
                    model, label = result.space.parse(winner.model), f"The best model at size {winner.size:g}"
                    open_button(result.space, model, label, f"open-prior-{first + k}", brief=True)
                compared(result, winner.graph)
                lead = f"Leads the original by {', '.join(number(each.lead) for each in group)}"
                say("The original best model" if winner.same else lead, style="note")


def path_view(result: SearchResult) -> None:
    def traced() -> tuple[list[Step], list[float]]:
        steps = [Step(after, step_label(before, after)) for before, after in pairwise(result.path)]
        steps.insert(0, Step(result.path[0], "The start of GES"))
        return steps, [result.space.estimate(step.graph).value for step in steps]

    steps, scores = session().memo("ges-path", (result.search_scores, result.options, id(result)), traced)

    def replayed(now: Workspace) -> Workspace:
        now = now.open(steps[0], wide_layout(steps[-1].graph))
        first = now.history.at
        for step in steps[1:]:
            now = now.push(step)
        return now.jump(first + 1)

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        short = result.best.log_score - scores[-1] - result.space.log_prior(steps[-1].graph)
        ending = f", {number(short)} short of the best model" if short > 1e-6 else ""
        say(
            f"GES took {counted(len(steps) - 1, 'step')} to reach {number(scores[-1], 4)}{ending}. In the "
            "workbench, Redo takes each step and shows its Bayes factor and test."
        )
        if st.button("Replay in the workbench", type="primary", key="replay-path"):
            go_to("workbench", replayed)
    chart(history_figure(scores, [step.label for step in steps], len(steps) - 1, 320), "search-path")
