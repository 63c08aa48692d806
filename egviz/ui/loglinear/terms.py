"""The terms that can be added or dropped, and the evidence for the one on offer or the step just taken."""

from functools import partial

import streamlit as st

from egviz.errors import EgvizError, counted, listing
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.space import LogLinearSpace
from egviz.scores.estimate import Estimate
from egviz.ui.canvas.controls import selection_picker
from egviz.ui.evidence import verdict
from egviz.ui.move_list import MoveRow, apply_row, move_list, taken_row
from egviz.ui.session import session
from egviz.ui.widgets import number, say, strong, term
from egviz.workspace.loglinear import TermMove, previous_model, ranked_moves
from egviz.workspace.state import Workspace

_PAGE = 9
_PICKED = "loglinear-move"


def offered_move(now: Workspace, model: LogLinearModel) -> TermMove | None:
    """The move picked from the list, or else the one at the selected pair."""
    history, selection, move = session().kept.get(_PICKED, (None, None, None))
    if history is now.history and selection == now.selection and move.source == model:
        return TermMove(model, move.term)
    return TermMove(model, model.term(now.selection)) if len(now.selection) == 2 else None


def terms_panel(
    now: Workspace, space: LogLinearSpace | None, model: LogLinearModel, move: TermMove | None
) -> None:
    key, score = (model, space, now.selection), space.score if space else None
    ranked = session().memo("loglinear-moves", key, lambda: ranked_moves(model, score, now.selection))
    before = previous_model(now)
    if not move and not before and ranked:
        move = ranked[0][0]
    listed, evidence = st.columns([24, 35], gap="medium")
    with listed.container(gap="xsmall"):
        selection_picker()
        _list(now, ranked, move, scored=score is not None)
    with evidence.container(gap="xsmall", key="loglinear-evidence"):
        if move:
            apply_row(str(move), move.applied, "apply-term")
            _evidence(space, model, move.result)
        elif before:
            taken_row(now.history)
            _evidence(space, before, model)
        else:
            say("A term needs two variables", style="answer")
            say("Add a vertex on the canvas, or type generators.")


def _list(
    now: Workspace, ranked: list[tuple[TermMove, Estimate | None]], offered: TermMove | None, scored: bool
) -> None:
    def describe(entry: tuple[TermMove, Estimate | None]) -> MoveRow:
        move, found = entry
        pick = partial(session().kept.__setitem__, _PICKED, (now.history, now.selection, move))
        exact = found is None or found.exact
        return MoveRow(str(move), found.value if found else None, move == offered, pick, exact)

    order = (", by log ", term("Bayes factor"), "; ", term("corrected Laplace", "≈"), " is approximate.")
    say(counted(len(ranked), "move"), *(order if scored else "."), style="note")
    move_list("term", ranked, describe, _PAGE, (now.history.current, now.selection))
    if scored and (left := sum(found is None for _, found in ranked)):
        say(
            f"{left:,} were too costly to weigh, and may hold the best. Select a vertex to list fewer.",
            style="note",
        )


def _evidence(space: LogLinearSpace | None, before: LogLinearModel, after: LogLinearModel) -> None:
    found = None
    if space:
        try:
            verdict(step := space.compare(before, after))
            found = step.estimate
        except EgvizError as error:
            say(str(error), style="witness")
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
        say(
            "The ",
            term("I", "normalising constant I"),
            " is a product over ",
            term("prime component", "prime components"),
            ", and those that both models share cancel. ",
            *_how(found.method),
            style="note",
        )
        if found.method in ("bridge", "corrected"):
            laplace = number(space.score.bayes_factor(before, after, "laplace").value, signed=True)
            say(
                term("plain Laplace", "Plain Laplace"),
                f", as in the slides, would give {laplace}.",
                style="note",
            )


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
