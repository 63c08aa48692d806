"""The graph on the left, the question in the middle and its answer on the right."""

from contextlib import suppress
from functools import partial

import streamlit as st

from egviz.errors import EgvizError
from egviz.families.essential.family import ESSENTIAL
from egviz.graphs.conditions import violations
from egviz.plots.layout import placed
from egviz.plots.marks import PLAIN
from egviz.ui.ask.check import CheckPanel
from egviz.ui.ask.compare import ComparePanel
from egviz.ui.ask.effect import EffectPanel
from egviz.ui.ask.panel import Panel
from egviz.ui.ask.predict import PredictPanel
from egviz.ui.background import still_filling
from egviz.ui.buttons import open_one, tabs
from egviz.ui.canvas.component import canvas
from egviz.ui.data_bar import bar_shows, data_bar, missing_data, settings_in_force
from egviz.ui.navigation import page_of
from egviz.ui.session import change_button, update, workspace
from egviz.ui.tab import live
from egviz.ui.widgets import gathered, refusal, reporting, say, say_answer, say_fault
from egviz.workspace.edits import Edit, apply_edit
from egviz.workspace.state import Workspace

PANELS: dict[str, type[Panel]] = {
    "Check": CheckPanel,
    "Predict": PredictPanel,
    "Effect": EffectPanel,
    "Compare": ComparePanel,
}
_TAB = "ask-panel"


def page() -> None:
    data_bar()
    settings_in_force(ESSENTIAL, searching=False)
    live(_asking, bar_shows)


@reporting(refusal)
def _asking() -> None:
    now = workspace()
    if now.step.family is not ESSENTIAL or now.step.essential is None or not now.graph.edges:
        _no_graph(now)
        return
    panel = PANELS[open_one(_TAB, PANELS)](now)
    left, middle, right = (
        column.container(gap="xsmall", key=key)
        for column, key in zip(
            st.columns([41, 26, 33], gap="medium"), ("drawing", "question", "answer"), strict=True
        )
    )
    with middle:
        tabs(_TAB, PANELS)
    with right:
        lacking = now.dataset is None or bool(now.step.unknown)
        ready = not (still_filling(now) or (lacking and panel.needs_data))
    with left:
        _drawing(panel, ready)
    if ready:
        with middle, reporting():
            panel.question()
        with right, reporting():
            panel.answer()
    if lacking:
        with right:
            missing_data()


def _drawing(panel: Panel, ready: bool) -> None:
    def received(edit: Edit) -> None:
        clicked = edit["action"] == "select"
        update(partial(panel.clicked, names=edit["names"]) if clicked else partial(apply_edit, edit=edit))

    now, graph, marks = panel.now, panel.graph, PLAIN
    with suppress(EgvizError):  # the answer says what is wrong
        graph, marks = panel.picture() if ready else (graph, marks)
    canvas(
        graph,
        placed(graph, now.positions),
        received,
        key="ask-canvas",
        marks=marks,
        tools=("select",),
        hints=now.dataset.meanings if now.dataset else None,
        captions=panel.captions,
        tip=panel.tip,
        height=440,
    )
    if ready:
        with gathered(), suppress(EgvizError):
            panel.legend()
    with st.container(horizontal=True, gap="xsmall"):
        st.page_link(page_of("workbench"), label="Edit the graph")
        st.page_link(page_of("files"), label="Get the report")


def _no_graph(now: Workspace) -> None:
    say_answer("Ask a graph: test it against the data, predict from it, or estimate an effect")
    if now.step.family is not ESSENTIAL:
        say("These questions are for graphs with arrows, and the workbench has an undirected model.")
        change_button("Take it as an essential graph", partial(Workspace.in_family, family=ESSENTIAL))
    elif now.graph.edges:
        say_fault(f"No DAG fits the drawing. {violations(now.graph)[0]}")
    else:
        say("The graph has no edges yet.")
    with st.container(horizontal=True):
        st.page_link(page_of("workbench"), label="Draw or type your theory")
        st.page_link(page_of("files"), label="Open a graph file")
        st.page_link(page_of("search"), label="Search for a graph")
