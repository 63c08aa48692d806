"""A log-linear model on the canvas, beside the changes on offer and its estimates."""

from collections.abc import Callable
from typing import cast

import streamlit as st

from egviz.errors import EgvizError
from egviz.experiments.rochdale import SLIDES_MODEL
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.score import LogLinearScore
from egviz.families.loglinear.space import LogLinearSpace
from egviz.families.loglinear.text import parse_model
from egviz.ui.data_bar import data_bar
from egviz.ui.loglinear.drawing import drawing_panel, model_line
from egviz.ui.loglinear.estimates import coefficients_panel, counts_panel, regression_panel
from egviz.ui.loglinear.published import published_panel
from egviz.ui.loglinear.terms import offered_move, terms_panel
from egviz.ui.mismatch import missing_data
from egviz.ui.session import update, workspace
from egviz.ui.widgets import say
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.loglinear import current_model, step_to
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
            model_line(now, space, model)
        elif now.dataset and not now.unknown() and model.names:
            say("A covariance matrix has no counts, so there is a model but no numbers.", style="note")
        elif model.names:
            missing_data()
        if not rochdale:
            st.button(
                "Open the slides' Rochdale example",
                type="tertiary",
                icon=":material/school:",
                on_click=update,
                args=(_example,),
            )
    if terms.open:
        with terms:
            terms_panel(now, space, model, move)
    for tab, panel in zip(tabs, panels.values(), strict=True):
        if tab.open:
            with tab.container(gap="xsmall", key="loglinear-estimates"):
                if space is None:
                    say("Estimates need a table of counts with the model's variables.")
                    continue
                try:
                    panel(space.score, model)
                except EgvizError as error:
                    say(str(error), style="witness")


def _space(now: Workspace, model: LogLinearModel) -> LogLinearSpace | None:
    if now.dataset is None or now.unknown() or not model.names or HIERARCHICAL.objection(now.dataset.data):
        return None
    return cast(LogLinearSpace, now.dataset.space(HIERARCHICAL, now.settings, model.names))


def _example(now: Workspace) -> Workspace:
    now = now.with_data(load(_ROCHDALE))
    model = parse_model(SLIDES_MODEL, current_model(now).names)
    return now.open(step_to(now, model, "The slides' hierarchical model"))
