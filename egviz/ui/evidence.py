"""The evidence for one step, and what surrounds it: the list of moves, and the checklist of validity."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import streamlit as st

from egviz.graphs.conditions import Violation
from egviz.graphs.separation import Independence
from egviz.panels.evidence import (
    MOST_STATEMENTS,
    checks,
    conclusion,
    far_apart,
    gain,
    move_label,
    statements,
    under_formula,
    weight,
)
from egviz.plots.evidence import (
    prior_size_figure,
)
from egviz.plots.formulas import abbreviated, cancelled_latex, uncancelled_latex
from egviz.plots.statement import data_view
from egviz.scores.comparison import Comparison
from egviz.scores.default import SCORE_TITLES
from egviz.scores.subset import SubsetScore
from egviz.ui.buttons import button, row, tabs
from egviz.ui.session import session, update
from egviz.ui.widgets import (
    Html,
    chart,
    gathered,
    html,
    say_fault,
    say_note,
    show,
)


def verdict(step: Comparison, subject: str = "this step", offer: bool = False) -> None:
    """The evidence for `subject`, if there is data. It may `offer` to change the workspace's score."""
    show(conclusion(step, subject))
    if offer and step.conflict and (better := step.conflict.better):
        label = f"Use the score that suits this table better: {SCORE_TITLES[better]}"
        row(button("better-score", partial(update, lambda now: now.with_score(better)), label))
    show(weight(step))


def step_evidence(step: Comparison, key: str = "evidence") -> None:
    """All that is known of a step. Without data, that is its statements and its formula."""
    with gathered():
        verdict(step, offer=step.score is session().workspace.score)
        if far := far_apart(step):
            html(far)
            return
        show(statements(step))
    letters = _formula(step)
    with gathered():
        html(under_formula(letters))
        drawn, caption = _plot(step, key) if step.score and step.tests else (None, "")
        if isinstance(drawn, str) or drawn is None:
            _captioned(drawn, caption, key)
            return
    _captioned(drawn, caption, f"{key}-data")


def _formula(step: Comparison) -> Mapping[str, str]:
    """Gives the names that it has shortened to letters."""
    room = 24 if session().projector else 34

    def written() -> tuple[str, Mapping[str, str]]:
        short, key = abbreviated(step, room)
        before, after = uncancelled_latex(short, 0 if key else room), cancelled_latex(short)
        return rf"\begin{{aligned}}\text{{BF}} &= {before} \\[6pt] &= {after}\end{{aligned}}", key

    latex, key = session().memo("formula", (step, room), written)
    st.latex(latex)
    return key


def data_behind(score: SubsetScore, statement: Independence, key: str = "data-behind") -> None:
    """What the data say of a statement: bars of counts, or points in the chart `key`."""
    _captioned(*data_view(score, statement), key)


def _captioned(picture: Any, caption: str, key: str) -> None:
    if isinstance(picture, str):
        html(picture)
    elif picture is not None:
        chart(picture, key)
    if caption:
        say_note(caption)


def _plot(step: Comparison, key: str) -> tuple[Any, str]:
    """Offer the pictures, and give the chosen one with its caption."""
    score = step.score
    assert score
    if tabs(f"{key}-plots", ["The data behind it", "Effect of the prior"]) == "Effect of the prior":
        if not score.prior:
            return None, "This score has no prior whose size could be varied."
        by_size = session().memo(f"{key}-sizes", step, step.by_prior_size)
        return prior_size_figure(by_size, getattr(score.settings, score.prior.name)), ""
    shown = {str(test): test for test in step.tests[:MOST_STATEMENTS]}
    return data_view(
        score, shown[tabs(f"{key}-statement", shown, "chip")] if len(shown) > 1 else step.tests[0]
    )


T = TypeVar("T")


class MoveRow(NamedTuple):
    """One row. `weight` is its log Bayes factor, and `notes` go under its label."""

    label: str
    weight: float | None
    chosen: bool
    pick: Callable[[], None]
    exact: bool = True
    notes: Sequence[str] = ()


def move_list(ranked: Sequence[T], describe: Callable[[T], MoveRow], rows: int, version: Hashable) -> None:
    """A page of buttons. The list starts again from the best whenever `version` changes."""
    place = session().memo("moves-page", (version, len(ranked)), lambda: {"start": 0})
    start = place["start"]
    for k, move in enumerate(map(describe, ranked[start : start + rows])):
        label = move_label(gain(move.weight, move.exact), move.label, move.notes)
        html(button(f"move-{k}", move.pick, label, look="listed", aria_pressed=str(move.chosen).lower()))
    if len(ranked) > rows:

        def turn(name: str, sign: str, to: int) -> Html:
            action = partial(place.update, start=to) if 0 <= to < len(ranked) and to != start else None
            return button(f"moves-{name}", action, sign, look="chip", aria_label=f"{name.title()} page")

        shown = Html(f"<small>{start + 1:,}–{min(start + rows, len(ranked)):,} of {len(ranked):,}</small>")
        back, last = (turn("first", "«", 0), turn("previous", "‹", start - rows)), (len(ranked) - 1) // rows
        row(*back, shown, turn("next", "›", start + rows), turn("last", "»", last * rows))


def checklist(found: Sequence[Violation], explain: bool = True) -> None:
    """The four conditions, and a sentence on the first violation, whose witness the caller lights up."""
    html(checks(found))
    if found and explain:
        say_fault(str(found[0]), f" ({len(found) - 1} more to fix.)" if len(found) > 1 else "")
