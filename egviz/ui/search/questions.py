"""Further questions of a result: each edge's weight, a Markov blanket, the prior's size and GES's path."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from typing import Any

import streamlit as st

from egviz.errors import counted, listing, number
from egviz.families.essential.ges import step_label
from egviz.families.result import SearchRecord, SearchResult
from egviz.families.search import Winner, prior_sensitivity, recorded
from egviz.formats.csv_out import safe_csv
from egviz.graphs.separation import markov_blanket
from egviz.plots.evidence import history_figure
from egviz.plots.marks import Marks
from egviz.plots.search import (
    FAINTEST_EDGE,
    MOST_HEATMAP_VARIABLES,
    edge_drawing,
    edge_heatmap,
    trace_figure,
    wide_layout,
)
from egviz.searches.posterior import EdgeProbabilities
from egviz.ui.job_panel import watch
from egviz.ui.jobs import Job
from egviz.ui.navigation import go_to
from egviz.ui.search.top_models import KEY, cards, compared, drawing, drawn_layout, open_button
from egviz.ui.session import remembered, session
from egviz.ui.views import view_of
from egviz.ui.widgets import chart, csv_download, say, say_note, strong, switch, term
from egviz.workspace.history import Step, drawable
from egviz.workspace.state import Workspace

SECONDS = 60.0


def edges_view(result: SearchResult) -> None:
    if (edges := result.known_edges) is None:
        _weighing(result, "How sure is each edge?", bootstrap=True)
        return
    _shown(result, edges)
    if edges.doubts or result.bootstrap:
        _weighing(result, "", bootstrap=result.bootstrap is None)


def averaging(result: SearchResult) -> tuple[Mapping[Any, float], str] | None:
    """The weighted models to average over, with a sentence on them; or an offer to find the posterior."""
    if not result.posterior and result.convergence is None:
        _weighing(result, "An average over models needs their posterior.")
        return None
    return result.weighted


def _weighing(result: SearchResult, question: str, bootstrap: bool = False) -> None:
    mine = session()
    job = mine.jobs.current("search-edges", id(result.models))
    if job is not None and job.active:
        watch(job, key="edges")
        return
    if question:
        say(
            f"{question} The top models alone cannot tell, so egviz sums over every model "
            "where it can, and otherwise draws from the posterior. It names any edge left in doubt."
        )
    if job is not None:
        watch(job, key="edges")
        say_note(" ".join(job.latest.notes if isinstance(job.latest, SearchRecord) else ()))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        seconds = st.number_input(
            "Time limit in seconds",
            1.0,
            86_400.0,
            format="%g",
            width=190,
            **remembered("search-edge-seconds", SECONDS),
        )
        weigh = st.button("Weigh the edges", type="primary", key="edges-go")
        why = "How often the best model has each edge when the rows are resampled. That is no probability."
        if (bootstrap and st.button("Bootstrap", key="edges-bootstrap", help=why)) or weigh:
            work = partial(recorded, result.with_edges, seconds=seconds, edges=weigh or "bootstrap")

            def keep(last: object) -> None:
                if isinstance(last, SearchRecord) and (last.edges or last.bootstrap):
                    mine.update(partial(_replaced, result, last))

            mine.jobs.start("search-edges", work, id(result.models), keep)
            st.rerun()


def _replaced(old: SearchResult, record: SearchRecord, now: Workspace) -> Workspace:
    assert old.space.problem is not None
    new = record.restore(old.space.problem.data)
    return replace(
        now, searches=tuple(replace(k, result=new) if k.result is old else k for k in now.searches)
    )


def _shown(result: SearchResult, edges: EdgeProbabilities) -> None:
    say(edges.description, *(f" {note}" for note in result.notes if edges.basis != "enumeration"))
    view = view_of(result.space.family)
    partial_graph = not view.on_every_variable
    left, right = st.columns(2, gap="medium")
    with left.container(gap="xsmall"):
        median = edges.median_graph()
        name = "Majority graph" if edges.basis == "bootstrap" else "Median-probability graph"
        with st.container(horizontal=True, vertical_alignment="center"):
            kind = switch("Drawing", ["Likely edges", name])
            if kind == name and view.drawn_in and st.button("Open", key="open-median"):
                go_to("workbench", lambda now: now.open(drawable(median), name, family=view.drawn_in))
        graph, marks = edge_drawing(edges, 0.5 if kind == name else FAINTEST_EDGE)
        if partial_graph:
            graph = graph.induced(dict.fromkeys(end for edge in graph.edges for end in edge[:2]))
        drawing(graph, drawn_layout(graph if partial_graph else result.best.graph), marks, height=290)
        if kind == name:
            say_note("The edges above a half, each in its likeliest form. It need not be a legal model.")
        else:
            doubts = " The chains disagree on the orange ones." * bool(edges.doubts)
            say_note(f"Edges above {FAINTEST_EDGE:g}; dashed up to a half, and labelled below 0.95.{doubts}")
    with right.container(gap="xsmall"):
        kinds = ["Table"] if partial_graph else ["Adjacent", *["Arrows"] * view.directed, "Table"]
        with st.container(horizontal=True, vertical_alignment="center"):
            shown = switch("Map", kinds + ["Traces"] * bool(edges.traces))
            csv_download(lambda: safe_csv(edges.to_pandas()), "edges.csv")
        if shown == "Table":
            table = edges.to_pandas().head(1000).round(3)
            parts = [] if view.directed else ["a -> b", "b -> a", "a -- b"]
            st.dataframe(table.drop(columns=parts), hide_index=True, height=330)
            return
        if shown == "Traces":
            trace = st.selectbox(
                "Trace", edges.traces, format_func=lambda t: t.label, label_visibility="collapsed"
            )
            chart(trace_figure(trace, 250), "search-trace")
            say_note("The least certain edges are listed first. Chains that mix well run together.")
            return
        chart(edge_heatmap(edges, shown == "Arrows", 330), "search-heatmap")
        if len(edges.names) > MOST_HEATMAP_VARIABLES:
            say_note(f"The {MOST_HEATMAP_VARIABLES} variables with the likeliest edges.")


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
        marks = marks.plus("faint", set(graph.nodes) - inside, outside)
        drawing(graph, drawn_layout(graph), marks, height=340)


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
    for k, (card, group) in enumerate(zip(cards(len(groups)), groups, strict=True)):
        winner, sizes = group[0], ", ".join(f"{winner.size:g}" for winner in group)
        with card:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                say(strong(f"{symbol} {sizes}"))
                model, label = result.space.parse(winner.model), f"The best model at size {winner.size:g}"
                open_button(result.space, model, label, f"open-prior-{k}", brief=True)
            compared(result, winner.graph)
            lead = f"Leads the original by {', '.join(number(each.lead) for each in group)}"
            say_note("The original best model" if winner.same else lead)


def path_view(result: SearchResult) -> None:
    def traced() -> tuple[list[Step], list[float]]:
        steps = [Step(after, step_label(before, after)) for before, after in pairwise(result.path)]
        steps.insert(0, Step(result.path[0], "The start of GES"))
        return steps, [result.space.estimate(step.graph).value for step in steps]

    steps, scores = session().memo("ges-path", (result.search_scores, result.options, id(result)), traced)

    def replayed(now: Workspace) -> Workspace:
        now = now.open(steps[0].graph, steps[0].label, wide_layout(steps[-1].graph), family=steps[0].family)
        first = now.history.at
        for step in steps[1:]:
            now = now.push(step.graph, step.label)
        return now.jump(first).redo()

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
