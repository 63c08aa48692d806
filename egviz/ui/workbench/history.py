"""The workbench's list of steps, each with its own score."""

from contextlib import suppress

import streamlit as st

from egviz.errors import EgvizError, number
from egviz.plots.evidence import history_figure
from egviz.ui.session import bound, session
from egviz.ui.widgets import chart, plain, say_note
from egviz.workspace.history import Step
from egviz.workspace.state import Workspace
from egviz.workspace.steps import estimate_of


def history_panel(now: Workspace) -> None:
    steps, line = now.history.steps, set(now.history.leading_to(now.history.tip))
    known: dict[int, tuple[Step, float | None]] = session().memo("history", now.dataset, dict)
    for k, step in enumerate(steps):
        if step.dataset == now.dataset and (k not in known or known[k][0] is not step):
            known[k] = step, _score(step)
    scores = [known[k][1] if step.dataset == now.dataset else None for k, step in enumerate(steps)]
    # Scores of another family may be of other numbers, such as bins.
    plotted = [x if k in line and steps[k].family is now.step.family else None for k, x in enumerate(scores)]
    if any(score is not None for score in plotted):
        chart(history_figure(plotted, [step.label for step in steps], now.history.at), "history-plot")
    else:
        say_note("The score appears here once a step has a model and data for it.")

    def label(k: int) -> str:
        step, score = steps[k], scores[k]
        notes = [number(score)] if score is not None else []
        if step.dataset and step.dataset != now.dataset and step.dataset.title not in step.label:
            notes.append(step.dataset.title if step.origin != now.step.origin else "another reading")
        notes += ["undone"] * (k not in line)
        return f"{k}\\. {plain(step.label)}" + (f" :small[({plain(', '.join(notes))})]" if notes else "")

    with st.container(height=340, border=False):
        labels = {k: label(k) for k in reversed(range(len(steps)))}
        binding = bound("history-at", now.history.at, Workspace.jump, labels=labels)
        st.radio("Go to step", labels, format_func=labels.__getitem__, **binding)


def _score(step: Step) -> float | None:
    with suppress(EgvizError):
        return estimate_of(step).value
    return None
