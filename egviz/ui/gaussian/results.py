"""What a search of Gaussian graphs says about the partial correlations."""

from collections import Counter
from dataclasses import replace

import streamlit as st

from egviz.errors import EgvizError, counted
from egviz.families.gaussian.estimates import gaussian_estimates
from egviz.graphs.mixed import MixedGraph
from egviz.plots.gaussian import correlation_marks
from egviz.searches.result import SearchResult
from egviz.searches.spaces.gaussian import GaussianSpace
from egviz.ui.gaussian.estimates import estimates_panel
from egviz.ui.session import desk
from egviz.ui.widgets import picture, say


def show_results(result: SearchResult, space: GaussianSpace) -> None:
    left, right = st.columns([5, 7], gap="medium")
    with left.container(gap="xsmall"):
        average = st.toggle("Average over graphs", key="gaussian-average")
        graphs, note = _averaged(result) if average else ([(result.best.graph, 1.0)], "Under the best graph.")
        say(note, style="note")
        try:
            with st.spinner("Drawing precision matrices"):
                estimates = desk().memo(
                    f"gaussian-results-{average}",
                    (space, tuple(graphs)),
                    lambda: gaussian_estimates(space.score, graphs),
                )
        except EgvizError as error:
            say(str(error), style="witness")
            return
        # The chart beside it has the numbers, which would collide here.
        marks = replace(correlation_marks(result.best.graph, estimates), labels={})
        picture(result.best.graph, marks=marks, height=300)
        say("The best graph's edges are solid green if positive, and dashed red if negative.", style="note")
    with right.container(gap="xsmall", key="gaussian-estimates"):
        estimates_panel(estimates, "gaussian-results")


def _averaged(result: SearchResult) -> tuple[list[tuple[MixedGraph, float]], str]:
    zero = "A graph that lacks an edge counts as a zero there."
    if result.draws:
        counts = [(graph, float(count)) for graph, count in Counter(result.draws).items()]
        return counts, f"Averaged over graphs drawn from the whole posterior. {zero}"
    graphs = [(scored.graph, scored.probability) for scored in result.models]
    reach = "found, which understates the uncertainty"
    if result.log_evidence is not None:
        reach = f"with {sum(weight for _, weight in graphs):.0%} of the posterior"
    return graphs, f"Averaged over the {counted(len(graphs), 'best graph')} {reach}. {zero}"
