"""The Log-linear page: the terms that can be added or dropped, their evidence, and the published models."""

from collections.abc import Callable
from functools import partial
from typing import cast

import streamlit as st

from egviz.errors import counted, listing
from egviz.experiments.rochdale import SLIDES_MODEL, Rival, rochdale_rivals
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.families.loglinear.model import LogLinearModel, parse_model
from egviz.families.loglinear.score import LogLinearScore
from egviz.families.loglinear.space import LogLinearSpace
from egviz.scores.estimate import Estimate
from egviz.ui.canvas.component import selection_picker
from egviz.ui.data_bar import data_bar, missing_data
from egviz.ui.evidence import MoveRow, apply_row, move_list, taken_row, verdict
from egviz.ui.loglinear.drawing import drawing_panel, model_line
from egviz.ui.loglinear.estimates import coefficients_panel, counts_panel, regression_panel
from egviz.ui.session import change_button, session, workspace
from egviz.ui.widgets import figure, number, reporting, say, say_answer, say_note, strong, term
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.loglinear import TermMove, current_model, previous_model, ranked_moves, step_to
from egviz.workspace.state import Workspace

_ROCHDALE = Bundled("rochdale")


def page() -> None:
    data_bar(history=True)
    now = workspace()
    model = current_model(now)
    space = _space(now, model)
    rochdale = now.dataset is not None and now.dataset.source == _ROCHDALE
    panels: dict[str, Callable[[LogLinearScore, LogLinearModel], None]] = {
        "Coefficients": coefficients_panel,
        "Logistic regression": regression_panel,
        "Fitted counts": counts_panel,
    }
    if rochdale and set(model.names) == set("ABCDEFGH"):
        panels["Published models"] = published_panel

    left, right = st.columns([41, 59], gap="medium")
    terms, *tabs = right.tabs(["Terms", *panels], key="loglinear-tabs", on_change="rerun")
    move = offered_move(now, model) if terms.open else None
    with left.container(gap="xsmall", key="loglinear-model"):
        drawing_panel(now, model, move)
        if space:
            with reporting():
                model_line(now, space, model)
        elif now.dataset and not now.unknown() and model.names:
            say_note("A covariance matrix has no counts, so there is a model but no numbers.")
        elif model.names:
            missing_data()
        if not rochdale:
            change_button(
                "Open the slides' Rochdale example", _example, type="tertiary", icon=":material/school:"
            )
    if terms.open:
        with terms:
            terms_panel(now, space, model, move)
    for tab, panel in zip(tabs, panels.values(), strict=True):
        if tab.open:
            with tab.container(gap="xsmall", key="loglinear-estimates"), reporting():
                if space is None:
                    say("Estimates need a table of counts with the model's variables.")
                else:
                    panel(space.score, model)


def _space(now: Workspace, model: LogLinearModel) -> LogLinearSpace | None:
    if now.dataset is None or now.unknown() or not model.names or HIERARCHICAL.objection(now.dataset.data):
        return None
    return cast(LogLinearSpace, now.dataset.space(HIERARCHICAL, now.settings, model.names))


def _example(now: Workspace) -> Workspace:
    now = now.with_data(load(_ROCHDALE))
    model = parse_model(SLIDES_MODEL, current_model(now).names)
    return now.open(step_to(now, model, "The slides' hierarchical model"))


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
            say_answer("A term needs two variables")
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
    say_note(counted(len(ranked), "move"), *(order if scored else "."))
    move_list("term", ranked, describe, _PAGE, (now.history.current, now.selection))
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
            opened = partial(_opened, rival=rival)
            change_button(
                "Shown" if shown else "Open", opened, key=f"rival-{k}", size="small", disabled=shown
            )
    say_note(
        "The slides present plain Laplace, which rewards each extra interaction, and give no α. "
        "Whittaker kept the two-way terms that passed a significance test. "
        "Our models come from a short search made just now; the Search page makes a full one."
    )


def _opened(now: Workspace, rival: Rival) -> Workspace:
    step = step_to(now, rival.model, f"The {rival.family} model of {rival.source}")
    return now.push(step) if now.graph.edges else now.open(step)
