"""Partial correlations with their intervals, under one graph or averaged over a search's posterior."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from egviz.errors import EgvizError, number
from egviz.families.gaussian.estimates import GaussianEstimates, gaussian_estimates
from egviz.families.gaussian.space import GaussianSpace
from egviz.families.result import SearchResult
from egviz.formats.csv_out import safe_csv
from egviz.plots.estimates import MOST_INTERVALS, correlation_marks, interval_figure
from egviz.ui.search.questions import averaging
from egviz.ui.search.top_models import downloadable, drawn_layout
from egviz.ui.session import session
from egviz.ui.widgets import (
    chart,
    csv_download,
    say_answer,
    say_fault,
    say_note,
    switch,
    table_height,
    term,
)


def estimates_panel(estimates: GaussianEstimates, key: str) -> None:
    table = estimates.to_pandas()
    if table.empty:
        say_answer("With no edges, every partial correlation is zero")
    else:
        a, b, r, lower, upper, *_ = table.iloc[0]
        say_answer(f"The strongest link is {a} – {b}: {number(r)} ({number(lower)} to {number(upper)})")
    cut = len(table) > MOST_INTERVALS
    more = f" The chart has the strongest {MOST_INTERVALS} of {len(table):,}." if cut else ""
    say_note(
        "Posterior means and 95% ",
        term("credible interval", "credible intervals"),
        " of each ",
        term("partial correlation"),
        f", estimated from {estimates.draws:,} draws of the ",
        term("precision matrix"),
        f".{more}",
    )
    precision = pd.DataFrame(estimates.precision, list(estimates.names), list(estimates.names))
    with st.container(horizontal=True, vertical_alignment="center"):
        view = switch("Show", ["Chart", "Table", "Precision matrix"], key=f"{key}-view")
        matrix = view == "Precision matrix"
        filename = "precision.csv" if matrix else "partial-correlations.csv"
        csv_download(lambda: safe_csv(precision if matrix else table, index=matrix), filename)
    if matrix:
        st.dataframe(precision.style.format("{:z.3g}"), height=table_height(len(precision), 400))
        say_note("In the data's own units.")
    elif view == "Table":
        shown = table.rename(columns=lambda name: name.replace("_", " ").capitalize())
        st.dataframe(shown.style.format("{:z.3g}", list(shown.columns[2:])), hide_index=True)
    elif not table.empty:
        chart(interval_figure(estimates), f"{key}-intervals")


def show_results(result: SearchResult) -> None:
    space = result.space
    assert isinstance(space, GaussianSpace)
    left, right = st.columns([5, 7], gap="medium")
    with left.container(gap="xsmall"):
        average = st.toggle("Average over graphs", key="gaussian-average")
        if (weighted := averaging(result) if average else ({result.best.graph: 1.0}, "")) is None:
            return
        graphs, note = weighted
        say_note(
            f"{note} A graph that lacks an edge counts as a zero there." if note else "Under the best graph."
        )
        try:
            with st.spinner("Drawing precision matrices"):
                estimates = session().memo(
                    f"gaussian-results-{average}", result, lambda: gaussian_estimates(space.score, graphs)
                )
        except EgvizError as error:
            say_fault(str(error))
            return
        # The chart beside it has the numbers, which would collide here.
        marks = replace(correlation_marks(result.best.graph, estimates), labels={})
        graph = result.best.graph
        downloadable(graph, drawn_layout(space, graph), marks, 300, "partial-correlations")
    with right.container(gap="xsmall", key="gaussian-estimates"):
        estimates_panel(estimates, "gaussian-results")
