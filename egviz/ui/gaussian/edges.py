"""The edges worth adding or removing, and the evidence for one such toggle."""

from functools import partial

import streamlit as st

from egviz.errors import counted
from egviz.families.gaussian.space import GaussianSpace
from egviz.families.gaussian.toggles import (
    Toggle,
    ranked_toggles,
    toggle_label,
    toggle_statement,
    toggled_graph,
)
from egviz.graphs.components import moral_graph
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.plots.evidence import residual_caption, residual_figure
from egviz.ui.canvas.controls import selection_picker
from egviz.ui.evidence import verdict
from egviz.ui.move_list import MoveRow, apply_row, move_list, taken_row
from egviz.ui.session import session, update
from egviz.ui.widgets import chart, say, strong, term
from egviz.workspace.edits import previous_undirected, shown_step, taken_from
from egviz.workspace.history import Step
from egviz.workspace.state import Workspace

_PAGE = 10


def edges_panel(now: Workspace, space: GaussianSpace, graph: MixedGraph) -> None:
    ranked = session().memo("gaussian-toggles", (space, graph), lambda: ranked_toggles(space.accurate, graph))
    before = _previous(now, graph)
    pair = now.selection if len(now.selection) == 2 else ()
    if not pair and before is None and ranked:
        pair = ranked[0].edge[:2]
    moves, evidence = st.columns([24, 35], gap="medium")
    with moves.container(gap="xsmall"):
        selection_picker()
        _moves(graph, ranked, pair)
    with evidence.container(gap="xsmall", key="gaussian-evidence"):
        if pair:
            a, b = sorted(pair, key=graph.index)
            label = toggle_label(Edge(a, b, False), graph.edge(a, b) is not None)
            # A double click must not toggle a second edge, or this one back.
            apply_row(label, lambda w: _toggled(w, a, b) if w.graph == now.graph else w, "gaussian-toggle")
            _toggle_evidence(space, graph, a, b)
        elif before is None:
            say("An edge needs two variables", style="answer")
        elif len(changed := before.lines ^ graph.lines) == 1:
            taken_row(now.history)
            _toggle_evidence(space, before, *sorted(next(iter(changed)), key=graph.index))
        else:
            taken_row(now.history)
            verdict(space.compare(before, graph))
            say(f"It changed {len(changed)} edges. Pick one to weigh it alone.", style="note")


def _moves(graph: MixedGraph, ranked: list[Toggle], offered: tuple[str, ...]) -> None:
    def describe(toggle: Toggle) -> MoveRow:
        gain, pair = toggle.log_bayes_factor, toggle.edge[:2]
        pick = partial(update, lambda w: w.select(pair))
        return MoveRow(str(toggle), gain.value, set(pair) == set(offered), pick, gain.exact)

    some = 2 * len(ranked) < len(graph.nodes) * (len(graph.nodes) - 1)
    count = f"The {len(ranked)} most promising moves" if some else counted(len(ranked), "move")
    exact = all(toggle.log_bayes_factor.exact for toggle in ranked)
    rough = (".",) if exact else ("; ", term("corrected Laplace", "≈"), " is approximate.")
    say(count, ", by log ", term("Bayes factor"), *rough, style="note")
    move_list("toggle", ranked, describe, _PAGE, graph)


def _previous(now: Workspace, graph: MixedGraph) -> MixedGraph | None:
    """The graph of the step before, if it is another one on the same variables."""
    if (before := previous_undirected(now)) is None:
        return None
    before = before.over(graph.nodes)
    return None if before == graph else before


def _toggled(now: Workspace, a: str, b: str) -> Workspace:
    graph = moral_graph(now.graph)
    label = toggle_label(Edge(a, b, False), graph.edge(a, b) is not None)
    after = now.push(Step(toggled_graph(graph, a, b), label))
    return taken_from(now, shown_step(now, undirected=True), after)


def _toggle_evidence(space: GaussianSpace, graph: MixedGraph, a: str, b: str) -> None:
    verdict(space.compare(graph, toggled_graph(graph, a, b)))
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
    score = space.score
    say(term("classical test", "Classical test"), f": {score.classical_test([statement])}.")
    chart(residual_figure(score.data, statement), "gaussian-residuals")
    say(residual_caption(score.data, statement), style="note")
