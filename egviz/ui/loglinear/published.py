"""Rochdale's published models beside those that a search finds."""

import streamlit as st

from egviz.experiments.rochdale import Rival, rochdale_rivals
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.score import LogLinearScore
from egviz.ui.session import session, update
from egviz.ui.widgets import figure, number, say, strong, term
from egviz.workspace.loglinear import step_to
from egviz.workspace.state import Workspace

_WIDTHS = [54, 20, 14, 12]


def published_panel(score: LogLinearScore, model: LogLinearModel) -> None:
    with st.spinner("Searching each family and scoring the published models"):
        rivals = session().memo("loglinear-rivals", score, lambda: rochdale_rivals(score))
    say(f"The published models beside our search's, at α = {score.alpha:g}", style="answer")
    _, best, laplace, _ = st.columns(_WIDTHS, gap="xsmall")
    with best:
        say(term("marginal likelihood", "Log marginal likelihood"), style="note")
    with laplace:
        say(term("plain Laplace", "Plain Laplace"), style="note")
    for k, rival in enumerate(rivals):
        name, best, laplace, button = st.columns(_WIDTHS, gap="xsmall", vertical_alignment="center")
        with name.container(gap=None):
            say(strong(rival.source), f", {rival.family}")
            say(str(rival.model), style="note")
        with best.container(gap=None):
            say(strong(figure(rival.best)))
            say(rival.best.accuracy, style="note")
        with laplace:
            say(number(rival.laplace.value))
        button.button(
            "Shown" if rival.model == model else "Open",
            key=f"rival-{k}",
            size="small",
            disabled=rival.model == model,
            on_click=update,
            args=(lambda now, rival=rival: _opened(now, rival),),
        )
    say(
        "The slides present plain Laplace, which rewards each extra interaction, and give no α. "
        "Whittaker kept the two-way terms that passed a significance test. "
        "Our models come from a short search made just now; the Search page makes a full one.",
        style="note",
    )


def _opened(now: Workspace, rival: Rival) -> Workspace:
    step = step_to(now, rival.model, f"The {rival.family} model of {rival.source}")
    return now.push(step) if now.graph.edges else now.open(step)
