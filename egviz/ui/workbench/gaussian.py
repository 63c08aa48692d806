"""Gaussian graphs on the workbench: the evidence for each edge, the estimates and the prime components."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import cast

import streamlit as st

from egviz.data.table import Table
from egviz.errors import EgvizError, counted, listing
from egviz.families.gaussian.estimates import GaussianEstimates, gaussian_estimates
from egviz.families.gaussian.marginal import GaussianMarginal
from egviz.families.gaussian.space import GaussianSpace
from egviz.families.gaussian.toggles import (
    Toggle,
    ranked_toggles,
    toggle_statement,
    toggled_graph,
)
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.text import parse_graph
from egviz.plots.estimates import component_marks, correlation_marks
from egviz.plots.marks import Marks
from egviz.scores.estimate import Estimate
from egviz.ui.canvas.component import selection_picker
from egviz.ui.draft import revise
from egviz.ui.evidence import MoveRow, data_behind, move_list, verdict
from egviz.ui.gaussian.estimates import estimates_panel
from egviz.ui.session import change_button, choices, remembered, session, update
from egviz.ui.widgets import (
    figure,
    gathered,
    plain,
    reporting,
    say,
    say_answer,
    say_fault,
    say_note,
    strong,
    term,
)
from egviz.ui.workbench.bench import Bench, Offer
from egviz.workspace.choosing import with_variables
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.history import Step
from egviz.workspace.state import Workspace
from egviz.workspace.switching import example_settings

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
    ".",
)


_PANELS = "Partial correlations", "Prime components"
_PAGE = 10


class GaussianBench(Bench):
    @property
    def variables(self) -> tuple[str, ...]:
        drawn = set(self.now.graph.nodes)
        return tuple(name for name in super().variables if name in drawn)

    @cached_property
    def _space(self) -> GaussianSpace | None:
        with suppress(EgvizError):  # the evidence says why
            return cast(GaussianSpace | None, self.space)
        return None

    @cached_property
    def graph(self) -> MixedGraph:
        return self.now.graph.over(self.variables)

    def _estimates(self, space: GaussianSpace) -> GaussianEstimates:
        key = space, self.graph
        return session().memo("gaussian-estimates", key, lambda: gaussian_estimates(space.score, self.graph))

    @property
    def _components(self) -> bool:
        return self.detailed and choices().get("gaussian-panel") == _PANELS[1]

    def picture(self) -> tuple[MixedGraph, Marks]:
        graph, marks = self.graph, Marks(shaded=())
        with suppress(EgvizError):
            if self._space and self._components:
                marks = component_marks(graph, self._space.accurate.components(graph))
            elif self._space:
                marks = correlation_marks(graph, self._estimates(self._space))
        if len(self.now.selection) == 2:
            a, b = self.now.selection
            ghosts = () if graph.edge(a, b) else (Edge(a, b, False),)
            marks = replace(marks, ghosts=ghosts).plus("faint" if ghosts else "selected", edges=[(a, b)])
        return graph, marks

    def caption(self) -> None:
        if self._space is None:
            say_note("An undirected graph, as yet without numbers.")
        elif self._components:
            say_note("Edges show their components. Those not complete are shaded.")
        else:
            say_note(*_CORRELATIONS)

    def moves(self, suggest: bool) -> Offer | None:
        now, space, graph = self.now, self._space, self.graph
        if space is None:
            say_note("Edges are ranked once there are measurements for them.")
            return None
        ranked = session().memo(
            "gaussian-toggles", (space, graph), lambda: ranked_toggles(space.accurate, graph)
        )
        pair = now.selection if len(now.selection) == 2 else ranked[0].edge[:2] if suggest and ranked else ()
        selection_picker()
        with gathered():
            _moves(graph, ranked, pair)
        if not pair:
            return None
        a, b = sorted(pair, key=graph.index)
        toggle = Toggle(Edge(a, b, False), graph.edge(a, b) is not None, Estimate(0.0))
        # A double click must not toggle a second edge, or this one back.
        return Offer(
            toggle, lambda w: w.push(toggled_graph(graph, a, b), str(toggle)) if w.step is now.step else w
        )

    def weigh(self, offer: Offer) -> None:
        assert self._space
        _toggle_evidence(self._space, self.graph, *offer.move.edge[:2])

    def weigh_taken(self, before: Step) -> None:
        assert self._space
        graph, earlier = self.graph, before.graph.over(self.graph.nodes)
        if len(changed := earlier.lines ^ graph.lines) == 1:
            _toggle_evidence(self._space, earlier, *sorted(next(iter(changed)), key=graph.index))
        else:
            verdict(self._space.compare(earlier, graph))
            say_note(f"It changed {len(changed)} edges. Pick one to weigh it alone.")

    def interjects(self) -> bool:
        if self._space is None:
            say_answer("Gaussian graphs are for measurements")
            say(
                "A missing edge says that two variables have a ",
                term("partial correlation"),
                " of zero: they are independent given all the others.",
            )
            with reporting():
                self._why_not()
            say("Upload records or a covariance matrix above, or start from an example.")
            for key, (title, _) in _EXAMPLES.items():
                change_button(title, partial(_example, key=key), icon=":material/school:")
        return self._space is None

    def _why_not(self) -> None:
        if self.objection and self.now.dataset and isinstance(table := self.now.dataset.data, Table):
            say_fault("This data has categories, so there are no numbers here yet.")
            if len(names := [name for name in table.names if table.quantitative(name)]) > 1:
                only = partial(with_variables, names=names)
                label = f"Leave them out, and use the other {len(names):,} columns"
                st.button(label, "only-numbers", type="primary", on_click=revise, args=(only,))
        _ = self.space

    def show_details(self) -> None:
        if self.interjects():
            return
        assert self._space
        binding = remembered("gaussian-panel", _PANELS[0])
        st.segmented_control("Estimate", _PANELS, required=True, label_visibility="collapsed", **binding)
        if self._components:
            components_panel(self._space.accurate, self.graph)
        else:
            estimates_panel(self._estimates(self._space), "drawn")


BENCH = GaussianBench


def _example(now: Workspace, key: str) -> Workspace:
    (title, text), dataset = _EXAMPLES[key], load(Bundled(key))
    return now.open(
        parse_graph(text).over(dataset.names), title, dataset=dataset, chosen=example_settings(now, dataset)
    )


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
    move_list(ranked, describe, _PAGE, graph)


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
