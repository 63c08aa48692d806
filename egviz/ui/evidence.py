"""The evidence for one step, and what surrounds it: the list of moves, and the checklist of validity."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any, NamedTuple, TypeVar

import streamlit as st

from egviz.errors import counted, number
from egviz.graphs.conditions import CONDITIONS, Violation
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.separation import Independence
from egviz.plots.evidence import (
    prior_size_figure,
)
from egviz.plots.formulas import abbreviated, cancelled_latex, uncancelled_latex
from egviz.plots.statement import data_view
from egviz.scores.comparison import MOST_FACTORS, Comparison, odds, strength
from egviz.scores.default import SCORE_TITLES
from egviz.scores.subset import SubsetScore
from egviz.ui.buttons import button, row, tabs
from egviz.ui.session import session, update
from egviz.ui.widgets import (
    Html,
    chart,
    evidence_scale,
    figure,
    gathered,
    html,
    say,
    say_answer,
    say_fault,
    say_note,
    strong,
    term,
)

_MOST_STATEMENTS = 4


def verdict(step: Comparison, subject: str = "this step", offer: bool = False) -> None:
    """The evidence for `subject`, if there is data. It may `offer` to change the workspace's score."""
    if step.estimate is None:
        return
    log_bayes_factor, how = step.estimate.value, step.estimate.accuracy
    favoured = log_bayes_factor >= 0
    if conflict := step.conflict:
        say_answer(conflict.headline or f"The evidence on {subject} conflicts")
        say(conflict.why)
        if conflict.better and offer:
            better = partial(update, lambda now: now.with_score(conflict.better))
            row(
                button(
                    "better-score",
                    better,
                    f"Use the score that suits this table better: {SCORE_TITLES[conflict.better]}",
                )
            )
    else:
        way = "for" if favoured else "against"
        say_answer(f"{strength(log_bayes_factor).capitalize()} evidence {way} {subject}")
    say(
        "Log ",
        term("Bayes factor"),
        " ",
        strong(figure(step.estimate, "+", 2)),
        f" ({how}): the data are {odds(log_bayes_factor)} times {'more' if favoured else 'less'} likely.",
    )
    evidence_scale(log_bayes_factor, "against", "for")
    if step.log_prior_odds:
        total = number(log_bayes_factor + step.log_prior_odds, signed=True)
        say_note("With the ", term("penalty per edge"), f", the log posterior odds are {total}.")


def same_model(*graphs: MixedGraph) -> None:
    """In place of a verdict, for graphs of one class."""
    if any(graph.roles.unobserved for graph in graphs):
        say_answer("The score is the same")
        say(
            "Without what is unobserved they are scored as one class. "
            "What they imply may still differ: see Check."
        )
    else:
        say_answer("The model is the same")
        say("The two graphs stand for one class of DAGs, so no data can tell them apart.")


def step_evidence(step: Comparison, key: str = "evidence") -> None:
    """All that is known of a step. Without data, that is its statements and its formula."""
    with gathered():
        verdict(step, offer=step.score is session().workspace.score)
        if len(step.exponents) > MOST_FACTORS:
            remaining = counted(len(step.exponents), "factor")
            say_note(f"The graphs are far apart: {remaining} remain after cancelling.")
            return
        statements(step)
    letters = _formula(step)
    with gathered():
        meanings = ", ".join(f"{letter} = {name}" for letter, name in letters.items())
        said = " is the marginal likelihood of those columns.", f" Here {meanings}." * bool(letters)
        say_note("Before and after cancelling. ", term("f", "f(…)"), *said)
        drawn, caption = _plot(step, key) if step.score and step.tests else (None, "")
        if isinstance(drawn, str) or drawn is None:
            _captioned(drawn, caption, key)
            return
    _captioned(drawn, caption, f"{key}-data")


def statements(step: Comparison) -> None:
    """The independences that a step asserts or drops, and their classical test."""
    if len(step.tests) == 1:
        (test,) = step.tests
        say(f"It {_verb(test)} ", strong(str(test)), ", that ", term("⫫", test.in_words()), ".")
    else:
        for asserted in (True, False):
            if tests := [test for test in step.tests if test.asserted == asserted]:
                more = f" and {len(tests) - _MOST_STATEMENTS} more" if len(tests) > _MOST_STATEMENTS else ""
                listed = ";  ".join(map(str, tests[:_MOST_STATEMENTS]))
                say(f"It {_verb(tests[0])} the ", term("⫫", "independences"), " ", strong(listed), f"{more}.")
    if step.classical_test:
        say(term("classical test", "Classical test"), f": {step.classical_test}.")
    elif step.score and step.tests:
        say_note("Neither model lies inside the other, so there is no classical test.")


def _verb(test: Independence) -> str:
    return "asserts" if test.asserted else "drops"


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
    shown = {str(test): test for test in step.tests[:_MOST_STATEMENTS]}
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
        notes = (Html(f"<small>{escape(note)}</small>") for note in move.notes)
        pressed = str(move.chosen).lower()
        html(
            button(
                f"move-{k}", move.pick, _weight(move), move.label, *notes, look="listed", aria_pressed=pressed
            )
        )
    if len(ranked) > rows:

        def turn(name: str, sign: str, to: int) -> Html:
            action = partial(place.update, start=to) if 0 <= to < len(ranked) and to != start else None
            return button(f"moves-{name}", action, sign, look="chip", aria_label=f"{name.title()} page")

        shown = Html(f"<small>{start + 1:,}–{min(start + rows, len(ranked)):,} of {len(ranked):,}</small>")
        back, last = (turn("first", "«", 0), turn("previous", "‹", start - rows)), (len(ranked) - 1) // rows
        row(*back, shown, turn("next", "›", start + rows), turn("last", "»", last * rows))


def _weight(move: MoveRow) -> str:
    return (
        ""
        if move.weight is None
        else strong(f"{'' if move.exact else '≈ '}{number(move.weight, signed=True)} ")
    )


_TERMS = {1: "semi-directed cycle", 2: "chordal", 3: "flag", 4: "strongly protected"}


def checklist(found: Sequence[Violation], explain: bool = True) -> None:
    """The four conditions, and a sentence on the first violation, whose witness the caller lights up."""
    broken = {violation.condition for violation in found}
    items = "".join(
        ('<li class="broken">✗ ' if k in broken else "<li>✓ ") + f"{term(_TERMS[k], name)}</li>"
        for k, name in CONDITIONS.items()
    )
    html(f'<ul class="eg-checks" aria-label="The four conditions of Theorem 1">{items}</ul>')
    if found and explain:
        say_fault(str(found[0]), f" ({len(found) - 1} more to fix.)" if len(found) > 1 else "")
