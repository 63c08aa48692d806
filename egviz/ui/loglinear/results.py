"""What the models in Occam's window agree on: their terms, and the regression of a response."""

import streamlit as st

from egviz.errors import EgvizError, counted
from egviz.families.loglinear.averaging import term_inclusion
from egviz.families.loglinear.model import LogLinearModel
from egviz.plots.loglinear import inclusion_figure
from egviz.searches.result import SearchResult
from egviz.searches.spaces.loglinear import LogLinearSpace
from egviz.ui.loglinear.estimates import regression_panel
from egviz.ui.widgets import chart, say, strong, term

_MOST_TERMS = 40


def show_results(result: SearchResult, space: LogLinearSpace) -> None:
    window = {scored.model: scored.probability for scored in result.window()}
    full = (
        " It holds every model kept, so it may be cut short." if len(window) == len(result.models) > 1 else ""
    )
    say(
        "Averaged over ",
        term("M(c)"),
        f", the {counted(len(window), 'model')} within a factor of {1 / result.options.c:g} of the best.",
        full,
        style="note",
    )
    for column, panel in zip(st.columns([5, 7], gap="medium"), (_terms, _regression), strict=True):
        with column.container(gap="xsmall"):
            try:
                panel(space, window)
            except EgvizError as error:
                say(str(error), style="witness")


def _terms(space: LogLinearSpace, window: dict[LogLinearModel, float]) -> None:
    best = next(iter(window))
    terms = {best.text(best.term(names)): p for names, p in term_inclusion(window).items()}
    likely = sum(p > 0.5 for p in terms.values())
    say(
        strong(counted(likely, "interaction")),
        " with an ",
        term("term inclusion", "inclusion probability"),
        " above one half",
    )
    if terms:
        chart(inclusion_figure(dict(list(terms.items())[:_MOST_TERMS])), "loglinear-inclusion")
    if len(terms) > _MOST_TERMS:
        say(f"These are the likeliest {_MOST_TERMS} of {len(terms):,}.", style="note")


def _regression(space: LogLinearSpace, window: dict[LogLinearModel, float]) -> None:
    regression_panel(space.score, window)
