"""An undirected Gaussian graph on the canvas, beside the evidence for each edge and its prime components."""

import math
from dataclasses import replace
from functools import partial
from typing import cast

import streamlit as st

from egviz.errors import EgvizError, counted, listing
from egviz.families.gaussian.estimates import gaussian_estimates
from egviz.families.gaussian.family import GAUSSIAN
from egviz.families.gaussian.marginal import GaussianMarginal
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
from egviz.graphs.text import parse_graph
from egviz.plots.estimates import component_marks, correlation_marks
from egviz.plots.marks import Marks
from egviz.scores.estimate import Estimate
from egviz.ui.canvas.component import UNDIRECTED_TOOLS, graph_text, selection_picker, workspace_canvas
from egviz.ui.data_bar import data_bar
from egviz.ui.evidence import MoveRow, apply_row, data_behind, move_list, taken_row, verdict
from egviz.ui.gaussian.estimates import estimates_panel
from egviz.ui.session import change_button, session, update, workspace
from egviz.ui.widgets import (
    figure,
    plain,
    say,
    say_answer,
    say_fault,
    say_note,
    score_line,
    scoring_note,
    strong,
    term,
)
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.edits import apply_edit, previous_undirected, shown_step, taken_from
from egviz.workspace.state import Step, Workspace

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
    edited = partial(apply_edit, undirected=True)
    workspace_canvas(graph, marks, edited, "canvas-undirected", tools=UNDIRECTED_TOOLS, height=380)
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
    say_note(moral, *legend)
    scoring_note(space.scoring, prior=False)
    assert now.dataset
    if len(graph.nodes) < len(now.dataset.data.names):
        say_note(f"The numbers are of the {len(graph.nodes)} variables drawn, not of all the data.")


def _invitation(now: Workspace, reason: str) -> None:
    say_answer("Gaussian graphs are for measurements")
    say(
        "A missing edge says that two variables have a ",
        term("partial correlation"),
        " of zero: they are independent given all the others.",
    )
    say_fault(reason)
    say("Upload records or a covariance matrix above, or start from an example.")
    with st.container(horizontal=True):
        for key, (title, _) in _EXAMPLES.items():
            change_button(title, partial(_example, key=key), icon=":material/school:")
        if now.unknown():
            change_button("Use the data's variables", Workspace.on_the_data)


def _example(now: Workspace, key: str) -> Workspace:
    (title, text), dataset = _EXAMPLES[key], load(Bundled(key))
    return now.with_data(dataset).open(Step(parse_graph(text).over(dataset.data.names), title))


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
            say_answer("An edge needs two variables")
        elif len(changed := before.lines ^ graph.lines) == 1:
            taken_row(now.history)
            _toggle_evidence(space, before, *sorted(next(iter(changed)), key=graph.index))
        else:
            taken_row(now.history)
            verdict(space.compare(before, graph))
            say_note(f"It changed {len(changed)} edges. Pick one to weigh it alone.")


def _moves(graph: MixedGraph, ranked: list[Toggle], offered: tuple[str, ...]) -> None:
    def describe(toggle: Toggle) -> MoveRow:
        gain, pair = toggle.log_bayes_factor, toggle.edge[:2]
        pick = partial(update, lambda w: w.select(pair))
        return MoveRow(str(toggle), gain.value, set(pair) == set(offered), pick, gain.exact)

    some = 2 * len(ranked) < len(graph.nodes) * (len(graph.nodes) - 1)
    count = f"The {len(ranked)} most promising moves" if some else counted(len(ranked), "move")
    exact = all(toggle.log_bayes_factor.exact for toggle in ranked)
    rough = (".",) if exact else ("; ", term("corrected Laplace", "≈"), " is approximate.")
    say_note(count, ", by log ", term("Bayes factor"), *rough)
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
    given = len(statement.given)
    shown = strong(str(statement) if given <= 6 else f"{a} ⫫ {b} | {given} others")
    if closed:
        verb = "asserts" if statement.asserted else "drops"
        say(f"It {verb} the ", term("⫫", "independence"), " ", shown, ".")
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
    data_behind(score, statement, "gaussian-residuals")


_MOST_ROWS = 50


def components_panel(marginal: GaussianMarginal, graph: MixedGraph) -> None:
    primes = marginal.components(graph)
    if hard := sum(not prime.complete for prime in primes):
        verb = "is" if hard == 1 else "are"
        which = (
            "its only prime component"
            if len(primes) == 1
            else f"{hard} of its {len(primes)} prime components"
        )
        say_answer(f"The graph is not decomposable: {which} {verb} not complete")
    else:
        say_answer(f"The graph is decomposable, with {counted(len(primes), 'clique')}")
    say(
        "The marginal likelihood is a product over the ",
        term("prime component", "prime components"),
        ", each divided by its ",
        term("separator"),
        ". A complete one has a closed form; the others are estimated.",
    )
    st.latex(
        r"f(\text{data} \mid G) = \prod_k \frac{f(P_k)}{f(S_k)}, \qquad "
        r"f(P) = (2\pi)^{-(n-1)|P|/2} \, \frac{I_P(\delta + n - 1,\, I + U)}{I_P(\delta,\, I)}"
    )
    say_note(
        term("G-Wishart constant", "Iₚ"),
        " is the G-Wishart's normalising constant on P, ",
        term("δ"),
        f" is {marginal.score.delta:g}, and ",
        term("U"),
        " holds the data's sums of squares and products.",
    )
    shown = sorted(enumerate(primes, 1), key=lambda entry: -len(entry[1].nodes))[:_MOST_ROWS]
    rows = [
        {
            "k": k,
            "Prime component P": plain(listing(prime.nodes, 6)),
            "Separator S": plain(listing(prime.separator, 4)) or "none",
            "log f(P)/f(S)": figure(prime.term),
            "Found": _how(prime.term),
        }
        for k, prime in sorted(shown, key=lambda entry: entry[0])
    ]
    st.table(rows, border="horizontal", hide_index=True)
    if len(primes) > _MOST_ROWS:
        say_note(f"These are the largest {_MOST_ROWS} of {len(primes):,}.")


def _how(found: Estimate) -> str:
    return found.accuracy + (
        f", {found.effective_draws:,.0f} effective draws" * math.isfinite(found.effective_draws)
    )
