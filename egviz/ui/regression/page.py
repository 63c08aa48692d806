"""The Regression page: choose a response, and see which of the other variables predict it."""

import streamlit as st

from egviz.errors import counted, number
from egviz.families.family import ModelSettings
from egviz.families.regression.family import REGRESSION
from egviz.families.regression.scores import CountScore
from egviz.families.regression.selection import weighing
from egviz.families.regression.space import RegressionSpace
from egviz.searches.run import Progress
from egviz.ui.data_bar import needed_data
from egviz.ui.jobs import Job
from egviz.ui.regression.results import show_results
from egviz.ui.search.found import show_found
from egviz.ui.search.problem import Request, begin_search, choose_options, family_settings, in_force
from egviz.ui.session import session
from egviz.ui.widgets import refusal, reporting, say, say_answer, say_note, term
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.switching import with_data

EXAMPLES = {
    "snps": "Simulated SNPs: 42 samples, as on the slides",
    "snps300": "Simulated SNPs: 300 samples, enough to find the planted ones",
    "growth": "Growth: which of 41 variables predict it?",
}


def page() -> None:
    if (dataset := needed_data("A regression")) is None:
        _examples()
        return
    with st.container(horizontal=True, vertical_alignment="bottom", key="regression-controls"):
        request = Request.of(dataset, REGRESSION)
        go = st.button("Find predictors", type="primary", icon=":material/search:", key="regression-go")
        with st.popover("Options", icon=":material/settings:"):
            family_settings(request)
            choices = choose_options(request, "auto", "predictors")
        space = request.space
        assert isinstance(space, RegressionSpace)
        with st.container():
            say_note(_scope(space))
    with st.container(gap="xsmall"):
        in_force(request, choices)
        if go or session().kept.pop("regression-example", False):
            with reporting(refusal):
                begin_search(request, **choices, **weighing(space))
    prompt = st.container()
    if show_found(request, _best_so_far, show_results):
        return
    with prompt:
        say_answer(f"Which variables predict {space.score.response}?")
        say(
            "The search weighs sets of the other variables against each other, and gives each its ",
            term("inclusion probability"),
            ". Or run an example:",
        )
        _examples()


def _scope(space: RegressionSpace) -> str:
    score, candidates = space.score, len(space.score.candidates)
    cap = "any" if space.max_predictors == candidates else f"at most {space.max_predictors}"
    scope = f"on {cap} of {counted(candidates, 'variable')}"
    if isinstance(score, CountScore):
        return f"Regressions {scope}; each combination of levels has its own probabilities."
    return f"Linear {'discriminants' if score.levels else 'regressions'} {scope}."


def _best_so_far(_: Job, now: Progress, caveat: str) -> None:
    say_answer(caveat, f"The best of {counted(now.evaluated, 'model')} so far")
    say(f"{now.best_model}, with log score {number(now.best_score)}")


def _examples() -> None:
    def run(key: str) -> None:
        session().kept["regression-example"] = session().update(
            lambda now: with_data(now, load(Bundled(key))).take("Default settings", chosen=ModelSettings())
        )

    with st.container(key="list-regression-examples", gap="xsmall", width=480):
        for key, title in EXAMPLES.items():
            st.button(title, key=f"example-{key}", on_click=run, args=(key,), width="stretch")
