"""Why the drawing is not an essential graph, and how to make it one."""

from collections.abc import Sequence

import streamlit as st

from egviz.graphs.conditions import Violation
from egviz.graphs.essential import completion
from egviz.graphs.mixed import MixedGraph
from egviz.ui.navigation import page_of
from egviz.ui.session import update
from egviz.ui.widgets import say, term
from egviz.workspace.history import Step

_MOST_LISTED = 4


def repair_panel(graph: MixedGraph, found: Sequence[Violation]) -> None:
    say("Not an ", term("essential graph"), " yet", style="answer")
    say(str(found[0]), style="witness")
    if completed := completion(graph):
        step = Step(completed, "Complete to the essential graph")
        st.button(
            "Complete it" if graph.lines else "Turn this DAG into its essential graph",
            type="primary",
            help="Keep every adjacency and immorality, and direct exactly the edges that they force.",
            on_click=update,
            args=(lambda now: now.push(step),),
        )
    else:
        say("No DAG has these arrows and immoralities. Change an edge, or undo.")
    if not graph.arrows:
        say("An undirected model may have such a cycle:", style="note")
        st.page_link(page_of("loglinear"), label="Log-linear, for counts")
        st.page_link(page_of("gaussian"), label="Gaussian, for measurements")
    for violation in found[1:_MOST_LISTED]:
        say(f"Also, {violation}", style="note")
    if len(found) > _MOST_LISTED:
        say(f"And {len(found) - _MOST_LISTED:,} more.", style="note")
