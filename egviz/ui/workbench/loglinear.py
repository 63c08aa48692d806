"""Log-linear models on the workbench: terms to add or drop, their evidence, estimates, published models."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import cast

import streamlit as st

from egviz.errors import IncompleteRows, counted, listing, number
from egviz.experiments.rochdale import SLIDES_MODEL, Rival, rochdale_rivals
from egviz.families.loglinear.components import dimension
from egviz.families.loglinear.model import LogLinearModel, parse_model
from egviz.families.loglinear.score import LogLinearScore
from egviz.families.loglinear.space import LogLinearSpace
from egviz.graphs.mixed import MixedGraph
from egviz.plots.marks import Marks, differences
from egviz.scores.estimate import Estimate
from egviz.ui.canvas.component import selection_picker
from egviz.ui.evidence import MoveRow, move_list, verdict
from egviz.ui.loglinear.estimates import blanket_line, coefficients_panel, counts_panel, regression_panel
from egviz.ui.session import change_button, session, update
from egviz.ui.widgets import (
    figure,
    gathered,
    reporting,
    say,
    say_answer,
    say_fault,
    say_note,
    strong,
    switch,
    term,
)
from egviz.ui.workbench.bench import Bench, Offer
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.history import Step
from egviz.workspace.loglinear import TermMove, generators_of, model_of, opened, ranked_moves
from egviz.workspace.state import Workspace
from egviz.workspace.switching import example_settings

_ROCHDALE = Bundled("rochdale")
_PAGE, _MOST_SHADED = 9, 12


class LogLinearBench(Bench):
    placeholder = "[AB][BC], or [age,sex][sex,job]"

    @cached_property
    def model(self) -> LogLinearModel:
        return model_of(self.now.step)

    @property
    def _space(self) -> LogLinearSpace | None:
        return cast(LogLinearSpace | None, self.space)

    @property
    def _rochdale(self) -> bool:
        return self.now.dataset is not None and self.now.dataset.source == _ROCHDALE

    @cached_property
    def _picked(self) -> TermMove | None:
        """The move picked from the list, or else the one at the selected pair."""
        now = self.now
        if self.detailed or not (now.preview or len(now.selection) == 2):
            return None
        return TermMove(self.model, now.preview.term if now.preview else self.model.term(now.selection))

    @property
    def text(self) -> str:
        return str(self.model)

    @cached_property
    def _shown(self) -> LogLinearModel:
        return self._picked.result if self._picked else self.model

    @cached_property
    def pictured(self) -> Step:
        if not self._picked:
            return self.now.step
        return replace(self.now.step, graph=self._shown.graph, generators=generators_of(self._shown))

    def picture(self) -> tuple[MixedGraph, Marks]:
        now, model, shown, move = self.now, self.model, self._shown, self._picked
        graph, drawn = shown.graph.induced(now.graph.nodes), set(now.graph.nodes)
        marks = differences(now.graph, graph)
        if move and move.term.bit_count() > 2:
            marks = marks.plus("removed" if move.drops else "added", model.variables(move.term))
        elif not move and len(now.selection) == 1:
            (name,) = now.selection
            marks = marks.plus(
                "support", model.blanket(name), [(name, other) for other in model.blanket(name)]
            )
        groups = [shown.variables(g) for g in shown.generators if g.bit_count() > 2]
        return graph, replace(marks, shaded=tuple(g for g in groups if drawn.issuperset(g))[:_MOST_SHADED])

    def caption(self) -> None:
        shown, size = self._shown, ""
        with suppress(IncompleteRows):
            if space := self._space:
                d = dimension(shown.generators, space.score.table.sizes)
                size = f", with {counted(d, 'parameter') if d < 10**12 else 'over 10¹² parameters'}"
        shading = any(g.bit_count() > 2 for g in shown.generators)
        shaded = (" Its larger ", term("generator", "generators"), " are shaded.") if shading else ()
        lead = "Preview: a " if self._picked else "A "
        say_note(lead, term(f"{shown.family} model", shown.family), f" model{size}.", *shaded)

    def remarks(self) -> None:
        if len(self.now.selection) == 1:
            blanket_line(self._shown, self.now.selection[0])

    def moves(self, suggest: bool) -> Offer | None:
        now, model, score = self.now, self.model, self._space.score if self._space else None
        key = model, score, now.selection
        ranked = session().memo("loglinear-moves", key, lambda: ranked_moves(model, score, now.selection))
        move = self._picked or (ranked[0][0] if suggest and ranked else None)
        selection_picker()
        with gathered():
            _list(now, ranked, move, scored=score is not None)
        return move and Offer(move, move.applied)

    def weigh(self, offer: Offer) -> None:
        _evidence(self._space, self.model, offer.move.result)

    def weigh_taken(self, before: Step) -> None:
        _evidence(
            self._space,
            model_of(replace(before, dataset=self.now.dataset)).over(self.model.names),
            self.model,
        )

    def interjects(self) -> bool:
        if self.objection:
            say_fault("A covariance matrix has no counts, so there is a model but no numbers.")
        _ = self.space  # which may ask what to do about gaps
        return False

    def show_details(self) -> None:
        if self._space is None:
            say("Estimates need a table of counts with the model's variables.")
            return
        panels: dict[str, Callable[[LogLinearScore, LogLinearModel], None]] = {
            "Coefficients": coefficients_panel,
            "Logistic regression": regression_panel,
            "Fitted counts": counts_panel,
        }
        if self._rochdale and set(self.model.names) == set("ABCDEFGH"):
            panels["Published models"] = published_panel
        panels[switch("Estimate", panels, key=f"loglinear-estimate-{len(panels)}")](
            self._space.score, self.model
        )

    def example(self) -> None:
        if not self._rochdale:
            change_button(
                "Open the slides' Rochdale example", _example, type="tertiary", icon=":material/school:"
            )


BENCH = LogLinearBench


def _example(now: Workspace) -> Workspace:
    dataset = load(_ROCHDALE)
    model = parse_model(SLIDES_MODEL, dataset.names)
    return opened(
        now, model, "The slides' hierarchical model", dataset=dataset, chosen=example_settings(now, dataset)
    )


def _list(
    now: Workspace, ranked: list[tuple[TermMove, Estimate | None]], offered: TermMove | None, scored: bool
) -> None:
    def describe(entry: tuple[TermMove, Estimate | None]) -> MoveRow:
        move, found = entry
        pick = partial(update, lambda w: w.previewing(move if w.step is now.step else None))
        exact = found is None or found.exact
        return MoveRow(str(move), found.value if found else None, move == offered, pick, exact)

    order = (", by log ", term("Bayes factor"), "; ", term("corrected Laplace", "≈"), " is approximate.")
    say_note(counted(len(ranked), "move"), *(order if scored else "."))
    move_list(ranked, describe, _PAGE, (now.step.model, now.selection))
    if scored and (left := sum(found is None for _, found in ranked)):
        say_note(f"{left:,} were too costly to weigh, and may hold the best. Select a vertex to list fewer.")


def _evidence(space: LogLinearSpace | None, before: LogLinearModel, after: LogLinearModel) -> None:
    found = None
    if space:
        with reporting():
            verdict(step := space.compare(before, after))
            found = step.estimate
    for verb, model, other in ("adds", after, before), ("drops", before, after):
        if changed := [model.text(g) for g in model.generators if not other.holds(g)]:
            say(f"It {verb} ", strong(listing(changed)), ".")
    for verb, model, other in ("no longer holds", after, before), ("now holds", before, after):
        if len(lines := model.graph.lines - other.graph.lines) == 1:
            a, b = sorted(next(iter(lines)), key=model.names.index)
            say(strong(f"{a} ⫫ {b} | the rest"), f" {verb}.")
    if before.nb == after.nb:
        say("The graph stays the same, and so do the ", term("⫫", "independences"), ".")
    if after.family != before.family:
        say(
            "The model goes from ",
            term(f"{before.family} model", before.family),
            " to ",
            term(f"{after.family} model", after.family),
            ".",
        )
    if space and found:
        st.latex(r"P(Y \mid \text{model}) = \frac{I(y + s,\ n + \alpha)}{I(s,\ \alpha)}")
        say_note(
            "The ",
            term("I", "normalising constant I"),
            " is a product over ",
            term("prime component", "prime components"),
            ", and those that both models share cancel. ",
            *_how(found.method),
        )
        if found.method in ("bridge", "corrected"):
            laplace = number(space.score.bayes_factor(before, after, "laplace").value, signed=True)
            say_note(term("plain Laplace", "Plain Laplace"), f", as in the slides, would give {laplace}.")


def _how(method: str) -> tuple[str, ...]:
    if method == "exact":
        return ("The rest are saturated, which gives a closed form.",)
    if method == "bridge":
        return (
            "The rest are Monte Carlo estimates, by ",
            term("bridge sampling"),
            "; ± is the standard error.",
        )
    return ("The error of this approximation is not known, and can be several units on a large component.",)


_WIDTHS = [54, 20, 14, 12]


def published_panel(score: LogLinearScore, model: LogLinearModel) -> None:
    with st.spinner("Searching each family and scoring the published models"):
        rivals = session().memo("loglinear-rivals", score, lambda: rochdale_rivals(score))
    say_answer(f"The published models beside our search's, at α = {score.alpha:g}")
    _, best, laplace, _ = st.columns(_WIDTHS, gap="xsmall")
    with best:
        say_note(term("marginal likelihood", "Log marginal likelihood"))
    with laplace:
        say_note(term("plain Laplace", "Plain Laplace"))
    for k, rival in enumerate(rivals):
        name, best, laplace, button = st.columns(_WIDTHS, gap="xsmall", vertical_alignment="center")
        with name.container(gap=None):
            say(strong(rival.source), f", {rival.family}")
            say_note(str(rival.model))
        with best.container(gap=None):
            say(strong(figure(rival.best)))
            say_note(rival.best.accuracy)
        with laplace:
            say(number(rival.laplace.value))
        with button:
            shown = rival.model == model
            change = partial(_opened, rival=rival)
            change_button(
                "Shown" if shown else "Open", change, key=f"rival-{k}", size="small", disabled=shown
            )
    say_note(
        "The slides present plain Laplace, which rewards each extra interaction, and give no α. "
        "Whittaker kept the two-way terms that passed a significance test. "
        "Our models come from a short search made just now; the Search page makes a full one."
    )


def _opened(now: Workspace, rival: Rival) -> Workspace:
    label, model = f"The {rival.family} model of {rival.source}", rival.model
    if now.graph.edges:
        return now.push(model.graph, label, generators=generators_of(model))
    return opened(now, model, label)
