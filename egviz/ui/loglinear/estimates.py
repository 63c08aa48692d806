"""A model's coefficients, logistic regression and fitted counts, and their averages over a posterior."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import streamlit as st

from egviz.errors import counted, listing, number
from egviz.families.loglinear.averaging import implied_regression, term_inclusion
from egviz.families.loglinear.estimates import Coefficients, coefficients, fitted_counts
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.score import LogLinearScore
from egviz.families.loglinear.space import LogLinearSpace
from egviz.families.result import SearchResult
from egviz.formats.csv_out import safe_csv
from egviz.formats.samples import SAMPLES
from egviz.plots.estimates import coefficient_figure, inclusion_figure, residual_figure
from egviz.ui.search.questions import averaging
from egviz.ui.session import remembered, session, workspace
from egviz.ui.widgets import chart, download, reporting, say, say_answer, say_fault, say_note, strong, term
from egviz.workspace.dataset import Bundled

_MOST_ROWS = 60
_MOST_IN_EQUATION = 12
_WORST_CELLS = 200
_WIDEST_TELLING = 20


def coefficients_panel(score: LogLinearScore, model: LogLinearModel) -> None:
    fit = session().memo("loglinear-coefficients", (score, model), lambda: coefficients(score, model))
    interactions = [row for row in fit.rows if len(row.variables) > 1]
    clear = sum(row.lower > 0 or row.upper < 0 for row in interactions)
    if interactions:
        say_answer(
            f"Clearly away from zero: {clear:,} of {counted(len(interactions), 'interaction parameter')}"
        )
    else:
        say_answer("The model has main effects only")
    say_note(
        "Posterior means of ",
        term("θ"),
        " with 95% ",
        term("credible interval", "credible intervals"),
        ". A two-way θ is a log odds ratio against the first levels.",
    )
    _caution(fit)
    above = st.container(gap="xsmall")
    with st.container(horizontal=True, vertical_alignment="center"):
        download("Coefficients (CSV)", lambda: safe_csv(fit.to_pandas(), index=True), "coefficients.csv")
        everything = not interactions or st.toggle("Show main effects", key="loglinear-main-effects")
    with above:
        rows = fit.rows if everything else interactions
        chart(coefficient_figure(rows[:_MOST_ROWS]), "loglinear-coefficients")
        _sampling_note(fit, len(rows))


def regression_panel(score: LogLinearScore, models: LogLinearModel | Mapping[LogLinearModel, float]) -> None:
    """For one model, or averaged over several."""
    single = isinstance(models, LogLinearModel)
    controls = st.container(horizontal=True, vertical_alignment="center")
    with controls:
        response = _response(score.names)
    key = score, models if isinstance(models, LogLinearModel) else tuple(models.items()), response
    found = session().memo(
        f"loglinear-regression-{single}", key, lambda: implied_regression(score, models, response)
    )
    level = next(iter(found.equations))
    with controls:
        if len(found.equations) > 1:
            level = st.selectbox("Level", found.equations, label_visibility="collapsed", width=150)
        if isinstance(models, LogLinearModel):
            blanket_line(models, response)
    fit = found.equations[level]
    intercept, *slopes = fit.rows
    parts = [
        part
        for row in slopes[:_MOST_IN_EQUATION]
        for part in (
            " ",
            strong(f"{'−' if round(row.mean, 2) < 0 else '+'}\u00a0{abs(row.mean):.2f}"),
            f"\u00a0[{row.label}]".replace(" = ", "\u00a0=\u00a0"),
        )
    ]
    more = " + …" if len(slopes) > _MOST_IN_EQUATION else ""
    odds = f"Log odds of {response} = {level} against {found.baseline}: "
    say(odds, strong(number(intercept.mean)), *parts, more)
    _caution(fit)
    if slopes:
        chart(
            coefficient_figure(slopes[:_MOST_ROWS], "change in the log odds"),
            f"loglinear-regression-{single}",
        )
    columns = {"mean": "mean", "sd": "sd", "lower": "2.5%", "upper": "97.5%"}
    columns |= {} if single else {"inclusion": "inclusion"}
    frame = fit.to_pandas()[list(columns)].rename(columns=columns).round(2) + 0.0  # no −0.00
    formats = dict.fromkeys(frame.columns, st.column_config.NumberColumn(format="%.2f"))
    st.dataframe(frame, column_config=formats, height=min(len(frame), 6) * 28 + 40, row_height=28)
    say_note(
        "A bracket is 1 where it holds and 0 elsewhere. Bars are 95% ",
        term("credible interval", "credible intervals"),
        ".",
    )
    _sampling_note(fit, len(slopes))
    download("Regression (CSV)", lambda: safe_csv(found.to_pandas(), index=True), "logistic-regression.csv")


def counts_panel(score: LogLinearScore, model: LogLinearModel) -> None:
    counts = session().memo("loglinear-counts", (score, model), lambda: fitted_counts(score, model))
    sizes = np.abs(counts.residuals)
    cells = counted(len(sizes), "cell" if counts.complete else "occupied cell")
    say_answer(f"Residuals beyond ±2: {(sizes > 2).sum():,} of {cells}")
    df = f" on {counts.df:,} df" if counts.df < 10**12 else ""
    sparse = " Many cells expect under 5, so neither G² nor the residuals follow their usual distributions."
    say_note(
        "At the posterior mode, ",
        term("G²"),
        f" = {number(counts.deviance)}{df}. A ",
        term("Pearson residual"),
        " is the gap in standard deviations." + (sparse if (counts.fitted < 5).mean() > 0.2 else ""),
    )
    chart(residual_figure(counts), "loglinear-residuals")
    worst = np.argsort(-sizes, kind="stable")[:_WORST_CELLS]
    frame = counts.to_pandas().iloc[worst]
    levels = frame.index.to_frame(index=False)
    # A variable may be named like one of our columns.
    levels.columns = pd.Index([f"{name} " if name in frame.columns else name for name in levels.columns])
    formats = {
        "fitted": st.column_config.NumberColumn(format="%.4g"),
        "residual": st.column_config.NumberColumn(format="%.2f"),
    }
    shown = pd.concat([frame.reset_index(drop=True), levels], axis=1)
    st.dataframe(shown, column_config=formats, hide_index=True, height=180, row_height=28)
    with st.container(horizontal=True, vertical_alignment="center"):
        download("All cells (CSV)", lambda: safe_csv(counts.to_pandas(), index=True), "fitted-counts.csv")
        say_note("The table starts with the largest residuals.")


def blanket_line(model: LogLinearModel, name: str) -> None:
    if not (blanket := model.blanket(name)):
        say(strong(name), " has an empty ", term("Markov blanket"), ": it is independent of all the rest.")
        return
    say("The ", term("Markov blanket"), " of ", strong(name), " is ", strong(listing(blanket, 12)), ".")


def _response(names: tuple[str, ...]) -> str:
    """Kept apart from the settings, since a change to those would put a search's result out of date."""
    now = workspace()
    source = now.dataset.source if now.dataset else None
    usual = SAMPLES[source.key].response if isinstance(source, Bundled) else None
    others = [name for name in names if name not in now.settings.explanatory]
    first = next(name for name in (now.settings.response, usual, *others, *names) if name in names)
    st.caption("Response", width="content")
    binding = remembered("loglinear-response", first, names)
    response: str = st.selectbox("Response", names, label_visibility="collapsed", width=170, **binding)
    return response


def _caution(fit: Coefficients) -> None:
    if not fit.mixed:
        say_fault(
            "The chains disagree, so these estimates are rough. A larger prior size helps a sparse table."
        )
    elif any(row.upper - row.lower > _WIDEST_TELLING for row in fit.rows):
        say_note(
            "A very wide interval comes from a combination of levels that never occurs. Its size reflects "
            "the prior more than the data."
        )


def _sampling_note(fit: Coefficients, rows: int) -> None:
    error = max((row.monte_carlo_error for row in fit.rows), default=0.0)
    cut = (
        f" The plot has the first {_MOST_ROWS} of {rows:,}; the download has all."
        if rows > _MOST_ROWS
        else ""
    )
    say_note(
        f"Estimated from {fit.draws:,} draws of ",
        term("Bayesian IPF"),
        f"; the largest Monte Carlo error is {error:.3f}.{cut}",
    )


_MOST_TERMS = 40


def show_results(result: SearchResult) -> None:
    space = result.space
    assert isinstance(space, LogLinearSpace)
    if (weighted := averaging(result)) is None:
        return
    models, note = weighted
    say_note(note)
    left, right = st.columns([5, 7], gap="medium")
    with left.container(gap="xsmall"), reporting():
        _terms(models, result.posterior is not None)
    with right.container(gap="xsmall"), reporting():
        regression_panel(space.score, models)


def _terms(models: Mapping[LogLinearModel, float], posterior: bool) -> None:
    best = next(iter(models))
    terms = {best.text(best.term(names)): p for names, p in term_inclusion(models).items()}
    likely = sum(p > 0.5 for p in terms.values())
    say(
        strong(counted(likely, "interaction")),
        " with ",
        term("term inclusion", "an inclusion probability") if posterior else "a share",
        " above one half",
    )
    if terms:
        chart(inclusion_figure(dict(list(terms.items())[:_MOST_TERMS])), "loglinear-inclusion")
    if len(terms) > _MOST_TERMS:
        say_note(f"These are the likeliest {_MOST_TERMS} of {len(terms):,}.")
