"""What a regression search found: inclusion along the columns, predictions, and their cross-validation."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from egviz.data.simulate import planted_snps
from egviz.errors import decimals, listing, number
from egviz.families.regression.average import CountAverage, LinearAverage, estimates
from egviz.families.regression.scores import CountScore
from egviz.families.regression.selection import Selection
from egviz.families.regression.validation import CountValidation, LinearValidation, cross_validate
from egviz.families.result import SearchResult
from egviz.plots.palette import BLUE
from egviz.plots.regression import held_out_figure, inclusion_figure, roc_figure
from egviz.runtime.worker import streamed
from egviz.ui.evidence import verdict
from egviz.ui.job_panel import watch
from egviz.ui.jobs import Job
from egviz.ui.memory import Memory
from egviz.ui.search.questions import averaging
from egviz.ui.search.top_models import OPENED
from egviz.ui.session import session
from egviz.ui.widgets import (
    chart,
    give_or_take,
    open_tab,
    plain,
    reporting,
    say,
    say_answer,
    say_fault,
    say_note,
    scoring_note,
    table_height,
    term,
)

TABLE_HEIGHT = 330
_SCORE_HELP = "The log marginal likelihood of the response y given the predictors A. Higher is better."


def _answer(selection: Selection, caveat: str) -> None:
    with st.container(gap="xxsmall", key="regression-answer"):
        say_answer(caveat, selection.summary)
        space = selection.space
        if len(selection.chosen) == space.max_predictors < len(space.score.candidates):
            say_note(
                f"A regression may hold at most {space.max_predictors}, so others may matter too. "
                "You can raise that limit under Options."
            )
        scoring_note(space.scoring)
        if planted := _planted(selection):
            found = sum(name in selection.chosen for name in planted)
            chance = " The rest fit by chance, as some always will." * (found < len(selection.chosen))
            say(
                f"The data is simulated, with effects planted at {listing(planted)}. "
                f"The search chose {found or 'none'} of those.{chance}"
            )


def show_results(result: SearchResult, caveat: str | None = None) -> None:
    """With a `caveat`, which may be empty, it has a headline of its own."""
    if not result.options.edges and averaging(result) is None:
        return
    selection = session().memo("selection", result, lambda: Selection(result))
    if caveat is not None:
        _answer(selection, caveat)
    left, right = st.columns([11, 9], gap="medium")
    with left.container(gap="xxsmall", key="regression-inclusion"):
        chart(inclusion_figure(selection, _planted(selection), 350), "regression-plot")
        say_note(term("inclusion probability", "Inclusion"), f": {selection.inclusion_note}")
        say_note(" ".join([result.summary, *result.notes]))
    views: dict[str, Callable[[Selection], None]] = {
        "Predictors": _predictors_view,
        "Top regressions": _top_view,
        "One regression": _one_view,
        "Predict": prediction_view,
        "Cross-validate": validation_view,
    }
    if (opened := session().kept.pop(OPENED, None)) is not None:
        st.session_state["regression-views"] = "One regression"
        Memory("formula", result).set("text", opened)
    with (
        right,
        open_tab(views, "regression-views") as view,
        st.container(gap="xsmall", key="regression-view"),
        reporting(lambda message: st.info(plain(message))),
    ):
        view(selection)


def _planted(selection: Selection) -> tuple[str, ...]:
    score = selection.space.score
    return planted_snps(score.table) if isinstance(score, CountScore) and score.y == 0 else ()


def _share(title: str) -> Any:
    return st.column_config.ProgressColumn(title, format="%.3f", min_value=0.0, max_value=1.0, color=BLUE)


def _predictors_view(selection: Selection) -> None:
    frame, average = selection.to_pandas(), selection.average
    if isinstance(average, LinearAverage):
        frame = session().memo("slopes", selection, selection.with_slopes)
    columns = {
        "predictor": "Predictor",
        "inclusion": _share("Inclusion"),
        "mean": st.column_config.NumberColumn("Slope", format="%.3g"),
        "standard deviation": st.column_config.NumberColumn("± s.d.", format="%.2g"),
        "scale": "Scale",
    }
    height = table_height(len(frame), TABLE_HEIGHT)
    st.dataframe(frame, hide_index=True, column_config=columns, height=height, placeholder="")
    if isinstance(average, LinearAverage):
        say_note(
            "Slopes are in the data's units unless a scale is shown, and zero where a predictor is out. "
            f"{selection.prediction_note}"
        )


def _top_view(selection: Selection) -> None:
    models = selection.result.models
    rows = [
        {
            "predictors": ", ".join(m.model.predictors) or "(none)",
            "score": m.log_marginal_likelihood,
            "against": m.log_bayes_factor,
            **({"odds": m.log_score - models[0].log_score} if selection.space.edge_penalty else {}),
            **({} if m.probability is None else {"share": m.probability}),
        }
        for m in models
    ]
    columns = {
        "predictors": st.column_config.TextColumn("Predictors", width=250),
        "score": st.column_config.NumberColumn("log f(y | A)", format="%.3f", help=_SCORE_HELP),
        "against": st.column_config.NumberColumn("Log Bayes factor", format="%.2f", help="Against the best"),
        "odds": st.column_config.NumberColumn("With the prior", format="%.2f", help="Log posterior odds"),
        "share": _share("Probability"),
    }
    st.dataframe(rows, hide_index=True, column_config=columns, height=table_height(len(rows), TABLE_HEIGHT))
    say_note(selection.result.probability_note)


def _one_view(selection: Selection) -> None:
    space, result = selection.space, selection.result
    binding = Memory("formula", result).widget("text", str(result.best.model))
    model = space.parse(st.text_input("Formula", label_visibility="collapsed", **binding) or "")
    value, best = space.estimate(model).value, result.best.log_marginal_likelihood
    step = space.compare(space.empty(), model)
    gain = step.log_bayes_factor or 0.0
    if model.predictors:
        verdict(step, "these predictors over none")
    behind = "" if model == result.best.model else f"; the best found has {number(best, 3)}"
    say_note("Its log ", term("marginal likelihood"), f" is {number(value, 3)}{behind}.")
    if 0 < gain < selection.chance_level:
        say_fault(
            "If you picked it from a search, beware: among so many regressions, luck alone might give "
            f"a log Bayes factor as high as {number(selection.chance_level, 1)}."
        )
    frame = estimates(space.score, model)
    if len(frame):
        formats = {
            name: st.column_config.NumberColumn(format="%.3g")
            for name in frame.columns
            if name not in ("rows", "scale")
        }
        title = ", ".join(model.predictors) if isinstance(space.score, CountScore) else "Effect of"
        st.dataframe(frame, column_config={"_index": title, **formats}, height=table_height(len(frame), 178))


MOST_BOXES = 6
MOST_LEVELS_SHOWN = 5
FOLDS = 5


def prediction_view(selection: Selection) -> None:
    average, shown = selection.average, st.container(gap="xxsmall", key="regression-prediction")
    row: dict[str, Any] = dict(session().memo("typical", selection, lambda: average.typical()))
    with st.container(horizontal=True):
        for name in list(row)[:MOST_BOXES]:
            key = f"regression-value-{id(selection)}-{name}"
            if isinstance(offered := average.offered(name), tuple):
                row[name] = st.selectbox(plain(name), offered, offered.index(row[name]), key=key, width=165)
            else:
                step = float(f"{offered / 2:.1g}")
                row[name] = st.number_input(
                    plain(name), value=row[name], step=step, format=f"%.{decimals(step)}f", key=key, width=165
                )
    predicted = average.predict(row).iloc[0]
    with shown:
        if isinstance(average, CountAverage):
            (level, chance), *rest = predicted.nlargest(MOST_LEVELS_SHOWN).items()
            say_answer(f"{selection.response} is {level} with probability {chance:.3f}")
            say(", ".join(f"{other}: {share:.3f}" for other, share in rest))
        else:
            mean, deviation = predicted
            say_answer(f"{selection.response} is predicted to be {give_or_take(mean, deviation)}")
            say("That is the mean and standard deviation of one new observation.")
    held = " Every other predictor is held at its mean or commonest level." * (len(row) > MOST_BOXES)
    say_note(f"{selection.prediction_note}{held}")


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
    say_note(f"{validation.folds} folds, each predicted by a new search of the others.")
