"""The terms that can be added or dropped, and the evidence for the one on offer or the step just taken."""

import streamlit as st

from egviz.errors import EgvizError, listing
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.score import LogLinearScore
from egviz.ui.canvas.controls import selection_picker
from egviz.ui.evidence import verdict
from egviz.ui.loglinear.drawing import accuracy
from egviz.ui.session import desk, update
from egviz.ui.widgets import counted, number, plain, say, strong, term
from egviz.workspace.loglinear import TermMove, previous_model, ranked_moves
from egviz.workspace.state import Workspace

_PAGE = 9
_PICKED = "loglinear-move"


def offered_move(now: Workspace, model: LogLinearModel) -> TermMove | None:
    """The move picked from the list, or else the one at the selected pair."""
    history, selection, move = desk().kept.get(_PICKED, (None, None, None))
    if history is now.history and selection == now.selection and move.source == model:
        return TermMove(model, move.term)
    return TermMove(model, model.term(now.selection)) if len(now.selection) == 2 else None


def terms_panel(
    now: Workspace, score: LogLinearScore | None, model: LogLinearModel, move: TermMove | None
) -> None:
    listed, evidence = st.columns([24, 35], gap="medium")
    with listed.container(gap="xsmall"):
        _list(now, score, model, move)
    with evidence.container(gap="xsmall", key="loglinear-evidence"):
        if move:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                say("Preview: ", strong(str(move)))
                st.button("Apply", key="apply-term", type="primary", on_click=update, args=(move.applied,))
            _evidence(now, score, model, move.result)
        elif before := previous_model(now):
            say(f"Step {now.history.at}, taken: ", strong(now.history.current.label))
            _evidence(now, score, before, model)
        else:
            say("Choose a term to weigh it", style="answer")
            say(
                "Pick one from the list, draw on the canvas, or type generators. Click a vertex to see its ",
                term("Markov blanket"),
                ".",
            )


def _list(
    now: Workspace, score: LogLinearScore | None, model: LogLinearModel, offered: TermMove | None
) -> None:
    selection_picker()
    key = model, score, now.selection
    ranked = desk().memo("loglinear-moves", key, lambda: ranked_moves(model, score, now.selection))
    order = (", by log ", term("Bayes factor"), "; ", term("corrected Laplace", "≈"), " is approximate.")
    say(counted(len(ranked), "move"), *(order if score else "."), style="note")
    rows, start = st.container(gap="xxsmall", key="list-terms"), 0
    if len(ranked) > _PAGE:
        pages = -(-len(ranked) // _PAGE)
        start = (st.pagination(pages, max_visible_pages=4, key=f"terms-page-{hash(key)}") - 1) * _PAGE
    for k, (move, found) in enumerate(ranked[start : start + _PAGE]):
        about = "" if found is None or found.method == "exact" else "≈ "
        weight = f"**{about}{number(found.value, signed=True)}** &nbsp; " if found else ""
        rows.button(
            weight + plain(str(move)),
            key=f"term-{k}",
            type="primary" if move == offered else "secondary",
            width="stretch",
            wrap=True,
            on_click=desk().kept.__setitem__,
            args=(_PICKED, (now.history, now.selection, move)),
        )
    if score and (left := sum(found is None for _, found in ranked)):
        say(
            f"{left:,} were too costly to weigh, and may hold the best. Select a vertex to list fewer.",
            style="note",
        )


def _evidence(
    now: Workspace, score: LogLinearScore | None, before: LogLinearModel, after: LogLinearModel
) -> None:
    found = None
    if score:
        try:
            found = score.bayes_factor(before, after, now.settings.marginal)
            verdict(found.value, how=accuracy(found))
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
    if score and found:
        st.latex(r"P(Y \mid \text{model}) = \frac{I(y + s,\ n + \alpha)}{I(s,\ \alpha)}")
        say(
            term("I", "I"),
            " is a product over ",
            term("prime component", "prime components"),
            ", and those that both models share cancel. ",
            *_how(found.method),
            style="note",
        )
        if found.method in ("bridge", "corrected"):
            laplace = number(score.bayes_factor(before, after, "laplace").value, signed=True)
            say(
                term("plain Laplace", "Plain Laplace"),
                f", as in the slides, would give {laplace}.",
                style="note",
            )


def _how(method: str) -> tuple[str, ...]:
    if method == "exact":
        return ("The rest are saturated, so I has a closed form.",)
    if method == "bridge":
        return (
            "The rest are Monte Carlo estimates, by ",
            term("bridge sampling"),
            "; ± is the standard error.",
        )
    return ("The error of this approximation is not known, and can be several units on a large component.",)
