"""Predicting a new row, and checking by cross-validation whether such predictions can be trusted."""

from functools import partial
from typing import Any

import streamlit as st

from egviz.families.regression.average import CountAverage
from egviz.families.regression.selection import Selection
from egviz.families.regression.validation import CountValidation, LinearValidation, cross_validate
from egviz.plots.regression import held_out_figure, roc_figure
from egviz.runtime.streaming import streamed
from egviz.ui.job_panel import watch
from egviz.ui.jobs import Job
from egviz.ui.session import session
from egviz.ui.widgets import chart, plain, say, term

MOST_BOXES = 6
MOST_LEVELS_SHOWN = 5
FOLDS = 5


def prediction_view(selection: Selection) -> None:
    average, shown = selection.average, st.container(gap="xxsmall", key="regression-prediction")
    row: dict[str, Any] = dict(session().memo("typical", selection, lambda: average.typical()))
    with st.container(horizontal=True):
        for name in list(row)[:MOST_BOXES]:
            key = f"regression-value-{id(selection)}-{name}"
            if isinstance(average, CountAverage):
                table = average.score.table
                levels = table.levels[table.index(name)]
                row[name] = st.selectbox(plain(name), levels, levels.index(row[name]), key=key, width=165)
            else:
                step = float(f"{average.score.data.deviations[average.score.data.index(name)] / 2:.1g}")
                row[name] = st.number_input(
                    plain(name), value=row[name], step=step, format="%.4g", key=key, width=165
                )
    predicted = average.predict(row).iloc[0]
    with shown:
        if isinstance(average, CountAverage):
            (level, chance), *rest = predicted.nlargest(MOST_LEVELS_SHOWN).items()
            say(f"{selection.response} is {level} with probability {chance:.3f}", style="answer")
            say(", ".join(f"{other}: {share:.3f}" for other, share in rest))
        else:
            mean, deviation = predicted
            say(f"{selection.response} is predicted to be {mean:.4g} ± {deviation:.2g}", style="answer")
            say("That is the mean and standard deviation of one new observation.")
    usual = "commonest level" if isinstance(average, CountAverage) else "mean"
    held = f" Every other predictor is held at its {usual}." if len(row) > MOST_BOXES else ""
    say(f"{selection.prediction_note}{held}", style="note")


def validation_view(selection: Selection) -> None:
    jobs, result, problem = session().jobs, selection.result, selection.space.problem
    assert problem is not None
    job = jobs.current("regression-validation", selection)
    if job is None or job.state in ("stopped", "failed"):
        say(
            "A search can fit noise. To find out, hide a fifth of the rows, search the rest from scratch, "
            "predict the hidden rows, and repeat for each fifth."
        )
        if st.button("Cross-validate", type="primary", key="regression-validate"):
            options = result.options.changed(start=None)
            work = partial(
                streamed,
                cross_validate,
                problem.data,
                selection.response,
                folds=min(FOLDS, selection.space.rows),
                settings=problem.settings,
                options=options,
            )
            jobs.start("regression-validation", work, selection)
            st.rerun()
    if job is not None:
        watch(job, partial(_validated, selection.response), "regression-validation")


def _validated(response: str, job: Job) -> None:
    validation = job.latest
    if isinstance(validation, CountValidation):
        before, after = validation.summary.split("AUC", 1)
        say(before, term("AUC"), after)
        chart(roc_figure(validation), "regression-roc")
    elif isinstance(validation, LinearValidation):
        say(validation.summary)
        chart(held_out_figure(validation, response), "regression-held-out")
    else:
        return
    say(f"{validation.folds} folds, each predicted by a new search of the others.", style="note")
