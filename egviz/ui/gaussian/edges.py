"""The edges worth adding or removing, and the evidence for one such toggle."""

import streamlit as st

from egviz.families.gaussian.marginal import GaussianMarginal
from egviz.families.gaussian.toggles import ranked_toggles, toggle_label, toggle_statement, toggled_graph
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.moral import moral_graph
from egviz.plots.residuals import residual_caption, residual_figure
from egviz.ui.canvas.controls import selection_picker
from egviz.ui.evidence import verdict
from egviz.ui.session import desk, update
from egviz.ui.widgets import chart, number, plain, say, strong, term
from egviz.workspace.history import Step
from egviz.workspace.state import Workspace

_PAGE = 9


def edges_panel(now: Workspace, marginal: GaussianMarginal, graph: MixedGraph) -> None:
    offers, evidence = st.columns([25, 34], gap="medium")
    with offers.container(gap="xsmall"):
        selection_picker()
        _offers(now, marginal, graph)
    with evidence.container(gap="xsmall", key="gaussian-evidence"):
        if len(now.selection) == 2:
            a, b = sorted(now.selection, key=graph.index)
            label = toggle_label(Edge(a, b, False), graph.edge(a, b) is not None)
            st.button(
                plain(label),
                type="primary",
                key="gaussian-toggle",
                on_click=update,
                args=(lambda w: _toggled(w, a, b),),
            )
            _toggle_evidence(now, marginal, graph, a, b)
        elif (before := _previous(now, graph)) is None:
            say("Pick an edge, or two vertices", style="answer")
            say("You will see what the data says about joining or parting them, before you do it.")
        elif len(changed := before.lines ^ graph.lines) == 1:
            a, b = sorted(next(iter(changed)), key=graph.index)
            say("Last step: ", strong(toggle_label(Edge(a, b, False), before.edge(a, b) is not None)))
            _toggle_evidence(now, marginal, before, a, b)
        else:
            say("Last step: ", strong(now.history.current.label), f", which changed {len(changed)} edges")
            _weigh(now, marginal, before, graph)
            say("Pick an edge, or two vertices, to weigh that edge alone.", style="note")


def _offers(now: Workspace, marginal: GaussianMarginal, graph: MixedGraph) -> None:
    ranked = desk().memo("gaussian-toggles", (marginal, graph), lambda: ranked_toggles(marginal, graph))
    some = 2 * len(ranked) < len(graph.nodes) * (len(graph.nodes) - 1)
    rough = " ≈ marks an estimate." if any(not toggle.log_bayes_factor.exact for toggle in ranked) else ""
    say("The most promising, by log " if some else "By log ", term("Bayes factor"), f".{rough}", style="note")
    rows, start = st.container(gap="xxsmall", key="list-toggles"), 0
    if len(ranked) > _PAGE + 3:
        pages = -(-len(ranked) // _PAGE)
        start = (st.pagination(pages, max_visible_pages=4, key=f"toggles-page-{hash(graph)}") - 1) * _PAGE
        ranked = ranked[start : start + _PAGE]
    for k, toggle in enumerate(ranked):
        gain, pair = toggle.log_bayes_factor, toggle.edge[:2]
        weight = number(gain.value, signed=True) if gain.exact else f"≈ {number(gain.value, 1, signed=True)}"
        rows.button(
            f"**{weight}** &nbsp; {plain(str(toggle))}",
            key=f"toggle-{k}",
            type="primary" if set(pair) == set(now.selection) else "secondary",
            width="stretch",
            wrap=True,
            on_click=update,
            args=(lambda w, pair=pair: w.select(pair),),
        )


def _previous(now: Workspace, graph: MixedGraph) -> MixedGraph | None:
    """The graph of the step before, if it is another one on the same variables."""
    if not now.history.past or set((before := now.history.past[0].graph).nodes) != set(graph.nodes):
        return None
    before = moral_graph(before).over(graph.nodes)
    return None if before == graph else before


def _toggled(now: Workspace, a: str, b: str) -> Workspace:
    graph = moral_graph(now.graph)
    label = toggle_label(Edge(a, b, False), graph.edge(a, b) is not None)
    return now.push(Step(toggled_graph(graph, a, b), label))


def _weigh(now: Workspace, marginal: GaussianMarginal, before: MixedGraph, after: MixedGraph) -> None:
    found = marginal.log_bayes_factor(before, after)
    verdict(found.value, how=found.accuracy)
    if penalty := now.settings.edge_penalty * (len(after.edges) - len(before.edges)):
        total = number(found.value - penalty, signed=True)
        say("With the ", term("penalty per edge"), f", the log posterior odds are {total}.", style="note")


def _toggle_evidence(now: Workspace, marginal: GaussianMarginal, graph: MixedGraph, a: str, b: str) -> None:
    _weigh(now, marginal, graph, toggled_graph(graph, a, b))
    statement, closed = toggle_statement(graph, a, b)
    shown = (
        strong(str(statement))
        if len(statement.given) <= 6
        else strong(f"{a} ⫫ {b} | {len(statement.given)} others")
    )
    if closed:
        say(
            f"It {'asserts' if statement.asserted else 'drops'} the ",
            term("⫫", "independence"),
            " ",
            shown,
            ".",
        )
    else:
        say(
            "The edge touches a ",
            term("prime component"),
            " that is not complete, so there is no closed form. Without the edge, ",
            shown,
            ".",
        )
    score = marginal.score
    say(term("classical test", "Classical test"), f": {score.classical_test([statement])}.")
    chart(residual_figure(score.data, statement), "gaussian-residuals")
    say(residual_caption(score.data, statement), style="note")
