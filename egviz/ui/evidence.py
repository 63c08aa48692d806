"""The evidence for one step, and what surrounds it: the list of moves, and the checklist of validity."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

import streamlit as st

from egviz.errors import counted
from egviz.graphs.conditions import CONDITIONS, Violation
from egviz.graphs.separation import Independence
from egviz.plots.evidence import (
    prior_size_figure,
)
from egviz.plots.formulas import abbreviated, cancelled_latex, uncancelled_latex
from egviz.plots.statement import data_view
from egviz.scores.comparison import MOST_FACTORS, Comparison, odds, strength
from egviz.scores.default import SCORE_TITLES
from egviz.scores.subset import SubsetScore
from egviz.ui.session import change_button, session
from egviz.ui.widgets import (
    chart,
    evidence_scale,
    figure,
    number,
    plain,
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
        say_answer(f"The evidence on {subject} conflicts")
        say(conflict.why)
        if conflict.better and offer:
            change_button(
                f"Use the score that suits this table better: {SCORE_TITLES[conflict.better]}",
                lambda now: now.with_score(conflict.better),
                key="better-score",
                size="small",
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


def step_evidence(step: Comparison, key: str = "evidence") -> None:
    """All that is known of a step. Without data, that is its statements and its formula."""
    verdict(step, offer=step.score is session().workspace.score)
    if len(step.exponents) > MOST_FACTORS:
        say_note(
            f"The graphs are far apart: {counted(len(step.exponents), 'factor')} remain after cancelling."
        )
        return
    statements(step)
    _formula(step)
    if step.score and step.tests:
        _plots(step, key)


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


def _formula(step: Comparison) -> None:
    room = 24 if session().projector else 34
    short, key = abbreviated(step, room)
    before, after = uncancelled_latex(short, 0 if key else room), cancelled_latex(short)
    st.latex(rf"\begin{{aligned}}\text{{BF}} &= {before} \\[6pt] &= {after}\end{{aligned}}")
    meanings = ", ".join(f"{letter} = {name}" for letter, name in key.items())
    say_note(
        "Before and after cancelling. ",
        term("f", "f(…)"),
        " is the marginal likelihood of those columns.",
        f" Here {meanings}." if key else "",
    )


def data_behind(score: SubsetScore, statement: Independence, key: str = "data-behind") -> None:
    """What the data say of a statement: bars of counts, or points in the chart `key`."""
    picture, caption = data_view(score, statement)
    if isinstance(picture, str):
        st.html(picture)
    elif picture is not None:
        chart(picture, key)
    say_note(caption)


def _plots(step: Comparison, key: str) -> None:
    data, prior = st.tabs(
        ["The data behind it", "Effect of the prior"], key=f"{key}-plots", on_change="rerun"
    )
    score = step.score
    assert score
    if prior.open:
        with prior:
            by_size = session().memo(f"{key}-sizes", step, step.by_prior_size)
            if score.prior:
                chart(prior_size_figure(by_size, getattr(score.settings, score.prior.name)), f"{key}-prior")
            else:
                say_note("This score has no prior whose size could be varied.")
        return
    with data.container(gap="xxsmall"):
        test = step.tests[0]
        if len(step.tests) > 1:
            shown = {plain(str(test)): test for test in step.tests[:_MOST_STATEMENTS]}
            first = next(iter(shown))
            picked = st.pills(
                "Statement", shown, default=first, required=True, size="small", label_visibility="collapsed"
            )
            test = shown[picked]
        data_behind(score, test, f"{key}-data")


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
    listed, start = st.container(gap="xxsmall", key="list-moves"), 0
    if len(ranked) > rows:
        key = f"moves-page-{hash((version, len(ranked)))}"
        start = (st.pagination(-(-len(ranked) // rows), max_visible_pages=4, key=key) - 1) * rows
    for k, row in enumerate(map(describe, ranked[start : start + rows])):
        listed.button(
            _weight(row) + plain(row.label) + "".join(f"  \n:small[{plain(n)}]" for n in row.notes),
            key=f"move-{k}",
            type="primary" if row.chosen else "secondary",
            width="stretch",
            wrap=True,
            on_click=row.pick,
        )


def _weight(row: MoveRow) -> str:
    if row.weight is None:
        return ""
    return f"**{'' if row.exact else '≈ '}{number(row.weight, signed=True)}** &nbsp; "


_TERMS = {1: "semi-directed cycle", 2: "chordal", 3: "flag", 4: "strongly protected"}


def checklist(found: Sequence[Violation], explain: bool = True) -> None:
    """The four conditions, and a sentence on the first violation, whose witness the caller lights up."""
    broken = {violation.condition for violation in found}
    items = "".join(
        ('<li class="broken">✗ ' if k in broken else "<li>✓ ") + f"{term(_TERMS[k], name)}</li>"
        for k, name in CONDITIONS.items()
    )
    st.html(f'<ul class="eg-checks" aria-label="The four conditions of Theorem 1">{items}</ul>')
    if found and explain:
        say_fault(str(found[0]), f" ({len(found) - 1} more to fix.)" if len(found) > 1 else "")
