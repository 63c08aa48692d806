"""The evidence for one step: in words, on a scale, as a formula, as a test and as a plot."""

import streamlit as st

from egviz.data.table import Table
from egviz.errors import counted
from egviz.graphs.separation import Independence
from egviz.plots.evidence import (
    prior_size_figure,
    residual_caption,
    residual_figure,
    strata_caption,
    strata_html,
)
from egviz.plots.formulas import abbreviated, cancelled_latex, uncancelled_latex
from egviz.scores.comparison import Comparison, odds, strength
from egviz.ui.session import session
from egviz.ui.widgets import chart, evidence_scale, figure, number, plain, say, strong, term

_MOST_STATEMENTS = 4
_MOST_FACTORS = 12


def verdict(step: Comparison, subject: str = "this step") -> None:
    """The direction and strength of the evidence for `subject`, if there is data."""
    if step.estimate is None:
        return
    log_bayes_factor, how = step.estimate.value, step.estimate.accuracy
    favoured = log_bayes_factor >= 0
    say(
        f"{strength(log_bayes_factor).capitalize()} evidence {'for' if favoured else 'against'} {subject}",
        style="answer",
    )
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
        say("With the ", term("penalty per edge"), f", the log posterior odds are {total}.", style="note")


def step_evidence(step: Comparison, key: str = "evidence") -> None:
    """All that is known of a step. Without data, that is its statements and its formula."""
    verdict(step)
    if len(step.exponents) > _MOST_FACTORS:
        say(
            f"The graphs are far apart: {counted(len(step.exponents), 'factor')} remain after cancelling.",
            style="note",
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
        if step.test_disagrees:
            say("The test rejects what the Bayes factor favours. See the effect of the prior.", style="note")
    elif step.score and step.tests:
        say("Neither model lies inside the other, so there is no classical test.", style="note")


def _verb(test: Independence) -> str:
    return "asserts" if test.asserted else "drops"


def _formula(step: Comparison) -> None:
    room = 24 if session().projector else 34
    short, key = abbreviated(step, room)
    before, after = uncancelled_latex(short, 0 if key else room), cancelled_latex(short)
    st.latex(rf"\begin{{aligned}}\text{{BF}} &= {before} \\[6pt] &= {after}\end{{aligned}}")
    meanings = ", ".join(f"{letter} = {name}" for letter, name in key.items())
    say(
        "Before and after cancelling. ",
        term("f", "f(…)"),
        " is the marginal likelihood of those columns.",
        f" Here {meanings}." if key else "",
        style="note",
    )


def stratified(table: Table, statement: Independence) -> None:
    st.html(strata_html(table, statement))
    say(strata_caption(table, statement), style="note")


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
                say("This score has no prior whose size could be varied.", style="note")
        return
    with data.container(gap="xxsmall"):
        test = step.tests[0]
        if len(step.tests) > 1:
            shown = {plain(str(test)): test for test in step.tests[:_MOST_STATEMENTS]}
            first = next(iter(shown))
            test = shown[
                st.pills(
                    "Statement",
                    list(shown),
                    default=first,
                    required=True,
                    size="small",
                    label_visibility="collapsed",
                )
            ]
        if isinstance(score.data, Table):
            stratified(score.data, test)
        else:
            chart(residual_figure(score.data, test), f"{key}-data")
            say(residual_caption(score.data, test), style="note")
