"""The workbench: the canvas with what it is showing, beside the evidence for the step under discussion."""

from contextlib import suppress
from functools import partial
from html import escape
from importlib import import_module

import streamlit as st

from egviz.errors import EgvizError, IncompleteRows, counted
from egviz.graphs.moves.move import KINDS
from egviz.graphs.text import parse_drawing
from egviz.graphs.theory import observed_names
from egviz.ui.background import still_filling
from egviz.ui.buttons import button, open_one, row, tabs
from egviz.ui.canvas.component import canvas, edit_menu
from egviz.ui.data_bar import asking_about_gaps, bar_shows, data_bar, missing_data, settings_in_force
from egviz.ui.navigation import PANEL
from egviz.ui.session import change_button, session, update, workspace
from egviz.ui.tab import live, refused_text
from egviz.ui.views import view_of
from egviz.ui.widgets import (
    Html,
    figure,
    gathered,
    joined,
    refusal,
    reporting,
    say,
    say_answer,
    say_note,
    scoring_note,
    strong,
    term,
)
from egviz.ui.workbench.bench import Bench, Offer
from egviz.ui.workbench.history import history_panel
from egviz.workspace.edits import apply_edit
from egviz.workspace.history import Step
from egviz.workspace.steps import drawn_estimate, estimate_of, last_change, model_text, space_of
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
    assert step.dataset
    found = session().memo(
        "score", key := (step.model, step.dataset, step.settings), lambda: estimate_of(step)
    )
    lead = "The preview's log " if previewed else "Log "
    say(lead, term("marginal likelihood"), " ", strong(figure(found)), f" ({found.accuracy}).")
    drawn, every = len(step.observed), len(step.dataset.names)
    if drawn < len(step.variables):
        alone = figure(session().memo("score-drawn", key, lambda: drawn_estimate(step)))
        rest = counted(every - drawn, "variable")
        say_note(f"That counts the {rest} not drawn as independent. The {drawn:,} drawn have {alone}.")
    elif drawn < every:
        say_note(f"That is of the {drawn:,} variables drawn, out of {every:,}.")
    scoring_note(space_of(step).scoring, prior=False)


def _evidence(bench: Bench, offer: Offer | None, change: tuple[int, int] | None) -> None:
    if bench.interjects():
        return
    if offer:
        words = joined("On offer: ", _kind(offer.kind), strong(offer.label or str(offer.move)))
        apply = button("apply", partial(update, offer.take), "Apply", look="primary")
        row(Html(f'<p class="eg-text">{words}</p>'), apply, look="eg-offer")
        bench.weigh(offer)
    elif change:
        steps, (taken, before) = bench.now.history.steps, change
        since = f", against step {before}" if steps[taken].parent != before else ""
        say(f"Step {taken}, taken: ", _kind(steps[taken].kind), strong(steps[taken].label), since)
        bench.weigh_taken(steps[before])
    else:
        say_answer("Choose a move to weigh it")
        say("Pick one under Moves, click an edge or two vertices, or draw on the canvas.")


def _kind(kind: str | None) -> Html:
    return Html(f'<abbr title="{escape(KINDS[kind])}">{kind}</abbr> · ' if kind in KINDS else "")
