"""The steps so far, with the score along the way."""

import streamlit as st

from egviz.graphs.conditions import is_essential
from egviz.plots.evidence import history_figure
from egviz.ui.session import bound, desk
from egviz.ui.widgets import chart, number, plain, say
from egviz.workspace.state import Workspace


def history_panel(now: Workspace) -> None:
    steps = now.history.steps
    scores = desk().memo("history", (steps, now.dataset, now.settings), lambda: _scores(now))
    if any(score is not None for score in scores):
        chart(history_figure(scores, [step.label for step in steps], now.history.at), "history-plot")
    else:
        say("The score appears here once a step has an essential graph and data for it.", style="note")

    def label(k: int) -> str:
        score = scores[k]
        return f"{k}\\. {plain(steps[k].label)}" + ("" if score is None else f" :small[({number(score)})]")

    with st.container(height=320, border=False):
        st.radio(
            "Go to step",
            range(len(steps)),
            format_func=label,
            **bound("history-at", now.history.at, Workspace.jump),
        )


def _scores(now: Workspace) -> list[float | None]:
    score = now.dataset.score(now.settings) if now.dataset else None
    return [
        score(step.graph)
        if score and not step.generators and not now.unknown(step.graph) and is_essential(step.graph)
        else None
        for step in now.history.steps
    ]
