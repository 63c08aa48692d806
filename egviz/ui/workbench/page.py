"""The workbench: the canvas with what it is showing, beside the evidence for the step under discussion."""

from contextlib import suppress
from functools import partial
from importlib import import_module

import streamlit as st

from egviz.errors import EgvizError, IncompleteRows
from egviz.graphs.text import parse_drawing
from egviz.graphs.theory import observed_names
from egviz.panels.essential import score_lines
from egviz.panels.evidence import NOTHING_CHOSEN, on_offer, taken
from egviz.ui.background import still_filling
from egviz.ui.buttons import button, changing, open_one, row, tabs
from egviz.ui.canvas.component import canvas, edit_menu
from egviz.ui.data_bar import asking_about_gaps, bar_shows, data_bar, missing_data, settings_in_force
from egviz.ui.navigation import PANEL
from egviz.ui.session import change_button, session, workspace
from egviz.ui.tab import live, refused_text
from egviz.ui.views import view_of
from egviz.ui.widgets import (
    gathered,
    refusal,
    reporting,
    show,
)
from egviz.ui.workbench.bench import Bench, Offer
from egviz.ui.workbench.history import history_panel
from egviz.workspace.edits import apply_edit
from egviz.workspace.history import Step
from egviz.workspace.steps import drawn_estimate, estimate_of, last_change, model_text
from egviz.workspace.switching import with_data


def page() -> None:
    data_bar(family=True)
    settings_in_force(workspace().step.family, searching=False)
    live(_bench, bar_shows)


@reporting(refusal)
@asking_about_gaps()
def _bench() -> None:
    now = workspace()
    kind: type[Bench] = import_module(f"egviz.ui.workbench.{view_of(now.step.family.key).bench}").BENCH
    panels = "Moves", "History", kind.details
    bench = kind(now, detailed=open_one(PANEL, panels) == kind.details)
    widths = [45, 22, 33] if session().projector else [41, 25, 34]
    left, middle, *right = st.columns(
        [widths[0], sum(widths[1:])] if bench.detailed else widths, gap="medium"
    )
    with (centre := middle.container(gap="xsmall", key="details" if bench.detailed else "moves")):
        filling = still_filling(now)
    with left.container(gap="xsmall", key="drawing"):
        _drawing(kind(with_data(now, None), False) if filling else bench)
    if filling:
        return
    change, offer = last_change(now.history), None
    with centre:
        if (panel := tabs(PANEL, panels)) == "History":
            history_panel(now)
        elif panel == "Moves":
            with suppress(IncompleteRows):
                offer = bench.moves(suggest=change is None)
        else:
            with reporting(), asking_about_gaps():
                bench.show_details()
            return
    with right[0].container(gap="xsmall", key="evidence"), reporting(), asking_about_gaps():
        _evidence(bench, offer, change)
        if now.dataset is None or now.step.unknown:
            missing_data()
        bench.example()


def _drawing(bench: Bench) -> None:
    now, refused = bench.now, refused_text()
    graph, marks = bench.picture()
    canvas(
        graph,
        now.positions,
        None,
        key="canvas",
        marks=marks,
        selection=now.selection,
        hints=now.dataset.meanings if now.dataset else None,
        tools=bench.tools,
        text=bench.text if refused is None else refused,
        placeholder=bench.placeholder,
        height=380,
    )
    edit_menu()
    if refused is not None and now.dataset:
        with suppress(EgvizError):  # the notice says what is wrong with such a text
            if not set(observed_names(parse_drawing(refused)[0])) <= set(now.dataset.names):
                edit = {"action": "text", "text": refused}
                change_button("Draw it anyway, without data", lambda w: apply_edit(with_data(w, None), edit))
    with gathered():
        bench.caption()
        with reporting(), suppress(IncompleteRows):  # the evidence asks what to do about gaps
            if bench.space and model_text(bench.pictured) is not None:
                _score(bench.pictured, previewed=bench.pictured is not now.step)
        bench.remarks()


def _score(step: Step, previewed: bool) -> None:
    key = step.model, step.dataset, step.settings
    found = session().memo("score", key, lambda: estimate_of(step))
    of_drawn = partial(session().memo, "score-drawn", key, lambda: drawn_estimate(step))
    show(score_lines(step, found, of_drawn, previewed))


def _evidence(bench: Bench, offer: Offer | None, change: tuple[int, int] | None) -> None:
    if bench.interjects():
        return
    if offer:
        apply = changing("apply", offer.take, "Apply", look="primary")
        row(on_offer(offer.kind, offer.label or str(offer.move)), apply, look="eg-offer")
        bench.weigh(offer)
    elif change:
        steps, (place, before) = bench.now.history.steps, change
        step = steps[place]
        said = taken(place, step.kind, step.label, None if step.parent == before else before)
        # It keeps its place, to catch a press that comes before the next offer is drawn.
        row(said, button("apply", None, "Apply", look="primary", title="Pick a move first"), look="eg-offer")
        bench.weigh_taken(steps[before])
    else:
        show(NOTHING_CHOSEN)
