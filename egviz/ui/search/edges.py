"""Edge probabilities: computed when they are asked for, then drawn and tabulated."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from egviz.errors import counted
from egviz.families.result import SearchRecord, SearchResult
from egviz.families.search import recorded
from egviz.formats.csv_out import safe_csv
from egviz.plots.search import FAINTEST_EDGE, MOST_HEATMAP_VARIABLES, edge_drawing, edge_heatmap, wide_layout
from egviz.searches.posterior import EdgeProbabilities, mixture
from egviz.ui.job_panel import watch
from egviz.ui.navigation import go_to
from egviz.ui.search.top_models import drawing
from egviz.ui.session import remembered, session, update_session
from egviz.ui.views import view_of
from egviz.ui.widgets import chart, say
from egviz.workspace.edits import drawable
from egviz.workspace.history import Step
from egviz.workspace.state import Workspace

SECONDS = 60.0


def edges_view(result: SearchResult) -> None:
    if result.edges is not None:
        _shown(result, result.edges)
    else:
        _weighing(result, "How sure is each edge?")


def averaging(result: SearchResult) -> tuple[Mapping[Any, float], str] | None:
    """The weighted models to average over, with a sentence on them; or an offer to find the posterior."""
    if result.posterior:
        return result.posterior, result.posterior.description
    if result.convergence is None and result.bootstrap is None:
        _weighing(result, "An average over models needs their posterior.")
        return None
    window = result.window()
    return mixture(window), (
        f"The chains did not agree, so this is over Occam's window alone: {counted(len(window), 'model')} "
        "found near the best. Its shares are not posterior probabilities."
    )


def _weighing(result: SearchResult, question: str) -> None:
    mine = session()
    job = mine.jobs.current("search-edges", id(result.models))
    if job is not None and job.active:
        watch(job, key="edges")
        return
    say(
        f"{question} The top models alone cannot tell, so egviz sums over every model "
        "where it can, and otherwise runs Markov chains. If those disagree, it gives bootstrap frequencies."
    )
    if job is not None:
        watch(job, key="edges")
        say(" ".join(job.latest.notes if isinstance(job.latest, SearchRecord) else ()), style="note")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        seconds = st.number_input(
            "Time limit in seconds",
            1.0,
            86_400.0,
            format="%g",
            width=190,
            **remembered("search-edge-seconds", SECONDS),
        )
        if st.button("Weigh the edges", type="primary", key="edges-go"):
            work = partial(recorded, result.with_edges, seconds=seconds)

            def keep(last: object) -> None:
                if isinstance(last, SearchRecord) and (last.edges or last.bootstrap):
                    update_session(mine, partial(_replaced, result, last))

            mine.jobs.start("search-edges", work, id(result.models), keep)
            st.rerun()


def _replaced(old: SearchResult, record: SearchRecord, now: Workspace) -> Workspace:
    assert old.space.problem is not None
    new = record.restore(old.space.problem.data)
    return replace(
        now, searches=tuple(replace(k, result=new) if k.result is old else k for k in now.searches)
    )


def _shown(result: SearchResult, edges: EdgeProbabilities) -> None:
    say(edges.description, *(f" {note}" for note in result.notes if edges.basis == "bootstrap"))
    view = view_of(result.space.family)
    partial_graph = not view.on_every_variable
    left, right = st.columns(2, gap="medium")
    with left.container(gap="xsmall"):
        median = edges.median_graph()
        name = "Majority graph" if edges.basis == "bootstrap" else "Median-probability graph"
        with st.container(horizontal=True, vertical_alignment="center"):
            kind = st.segmented_control(
                "Drawing",
                ["Likely edges", name],
                default="Likely edges",
                required=True,
                label_visibility="collapsed",
            )
            if kind == name and view.page and view.step and st.button("Open", key="open-median"):
                go_to(view.page.path, lambda now: now.open(Step(drawable(median), name)))
        graph, marks = edge_drawing(edges, 0.5 if kind == name else FAINTEST_EDGE)
        if partial_graph:
            graph = graph.induced(dict.fromkeys(end for edge in graph.edges for end in edge[:2]))
        drawing(graph, wide_layout(graph if partial_graph else result.best.graph), marks, height=290)
        if kind == name:
            say(
                "The edges above a half, each in its likeliest form. It need not be a legal model.",
                style="note",
            )
        else:
            say(
                f"Edges above {FAINTEST_EDGE:g}; dashed up to a half, and labelled below 0.95.",
                style="note",
            )
    with right.container(gap="xsmall"):
        kinds = ["Table"] if partial_graph else ["Adjacent", *["Arrows"] * view.directed, "Table"]
        with st.container(horizontal=True, vertical_alignment="center"):
            shown = st.segmented_control(
                "Map", kinds, default=kinds[0], required=True, label_visibility="collapsed"
            )
            st.download_button(
                "CSV",
                lambda: safe_csv(edges.to_pandas()),
                "edges.csv",
                icon=":material/download:",
                on_click="ignore",
            )
        if shown == "Table":
            table = edges.to_pandas().head(1000).round(3)
            st.dataframe(table if view.directed else table.iloc[:, :3], hide_index=True, height=330)
            return
        chart(edge_heatmap(edges, shown == "Arrows", 330), "search-heatmap")
        if len(edges.names) > MOST_HEATMAP_VARIABLES:
            say(f"The {MOST_HEATMAP_VARIABLES} variables with the likeliest edges.", style="note")
