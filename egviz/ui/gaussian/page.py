"""An undirected Gaussian graph on the canvas, beside the evidence for each edge and its estimates."""

from dataclasses import replace
from typing import cast

import streamlit as st

from egviz.errors import EgvizError
from egviz.families.gaussian.estimates import gaussian_estimates
from egviz.families.gaussian.family import GAUSSIAN
from egviz.families.gaussian.space import GaussianSpace
from egviz.graphs.components import moral_graph
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.text import parse_graph
from egviz.plots.gaussian import component_marks, correlation_marks
from egviz.plots.marks import Marks
from egviz.ui.canvas.component import workspace_canvas
from egviz.ui.canvas.controls import graph_text
from egviz.ui.data_bar import data_bar
from egviz.ui.gaussian.components import components_panel
from egviz.ui.gaussian.edges import edges_panel
from egviz.ui.gaussian.estimates import estimates_panel
from egviz.ui.session import session, update, workspace
from egviz.ui.widgets import say, score_line, term
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.history import Step
from egviz.workspace.state import Workspace

_EXAMPLES = {
    "marks": (
        "The butterfly of exam marks",
        "algebra -- mechanics -- vectors -- algebra -- analysis -- statistics -- algebra",
    ),
    "heads": ("The four-cycle of Frets' heads", "l1 -- b1 -- b2 -- l2 -- l1"),
}
_CORRELATIONS = (
    "An edge is as wide as its ",
    term("partial correlation"),
    ": solid green if positive, dashed red if negative.",
)


def page() -> None:
    data_bar(history=True)
    now = workspace()
    graph = moral_graph(now.graph)
    left, right = st.columns([41, 59], gap="medium")
    try:
        space = _space(now, graph)
        marginal, graph = space.accurate, graph.over(space.names)
        estimates = session().memo(
            "gaussian-estimates", (marginal, graph), lambda: gaussian_estimates(marginal.score, graph)
        )
    except EgvizError as error:
        with left.container(gap="xsmall", key="gaussian-model"):
            _drawing(graph, Marks(shaded=()))
        with right.container(gap="xsmall", key="gaussian-help"):
            _invitation(now, str(error))
        return
    edges, components, table = right.tabs(
        ["Edges", "Prime components", "Estimates"], key="gaussian-tabs", on_change="rerun"
    )
    with left.container(gap="xsmall", key="gaussian-model"):
        if components.open:
            marks = component_marks(graph, marginal.components(graph))
            legend: tuple[str, ...] = ("Edges show their components. Those not complete are shaded.",)
        else:
            marks, legend = correlation_marks(graph, estimates), _CORRELATIONS
        _drawing(graph, _with_selection(now, graph, marks))
        _summary(now, space, graph, legend)
    if edges.open:
        with edges:
            edges_panel(now, space, graph)
    elif components.open:
        with components.container(gap="xsmall", key="gaussian-components"):
            components_panel(marginal, graph)
    else:
        with table.container(gap="xsmall", key="gaussian-estimates"):
            estimates_panel(estimates, "drawn")


def _space(now: Workspace, graph: MixedGraph) -> GaussianSpace:
    """On the variables drawn."""
    if now.dataset is None or GAUSSIAN.objection(data := now.dataset.data):
        source = "This data has categories" if now.dataset else "There is no data"
        raise EgvizError(f"{source}, so there are no numbers here yet.")
    drawn = set(graph.nodes)
    names = tuple(name for name in graph.over(data.names).nodes if name in drawn)
    return cast(GaussianSpace, now.dataset.space(GAUSSIAN, now.settings, names))


def _drawing(graph: MixedGraph, marks: Marks) -> None:
    workspace_canvas(graph, marks, undirected=True, height=380)
    graph_text(graph, undirected=True)


def _with_selection(now: Workspace, graph: MixedGraph, marks: Marks) -> Marks:
    if len(now.selection) == 2:
        a, b = now.selection
        ghosts = () if graph.edge(a, b) else (Edge(a, b, False),)
        marks = replace(marks, ghosts=ghosts).plus("faint" if ghosts else "selected", edges=[(a, b)])
    return marks


def _summary(now: Workspace, space: GaussianSpace, graph: MixedGraph, legend: tuple[str, ...]) -> None:
    score_line(space.estimate(graph))
    moral = "This is the moral graph of the workbench's. " if now.graph.arrows else ""
    say(moral, *legend, style="note")
    assert now.dataset
    if len(graph.nodes) < len(now.dataset.data.names):
        say(f"The numbers are of the {len(graph.nodes)} variables drawn, not of all the data.", style="note")


def _invitation(now: Workspace, reason: str) -> None:
    say("Gaussian graphs are for measurements", style="answer")
    say(
        "A missing edge says that two variables have a ",
        term("partial correlation"),
        " of zero: they are independent given all the others.",
    )
    say(reason, style="witness")
    say("Upload records or a covariance matrix above, or start from an example.")
    with st.container(horizontal=True):
        for key, (title, _) in _EXAMPLES.items():
            st.button(
                title, icon=":material/school:", on_click=update, args=(lambda w, k=key: _example(w, k),)
            )
        if now.unknown():
            st.button("Use the data's variables", on_click=update, args=(Workspace.on_the_data,))


def _example(now: Workspace, key: str) -> Workspace:
    (title, text), dataset = _EXAMPLES[key], load(Bundled(key))
    return now.with_data(dataset).open(Step(parse_graph(text).over(dataset.data.names), title))
