"""The budget and the algorithms' parameters. A box left empty takes the default that suits the family."""

from typing import Any, NamedTuple

import streamlit as st

from egviz.searches.families import FAMILIES
from egviz.searches.settings import NEIGHBOURHOODS
from egviz.ui.glossary import GLOSSARY
from egviz.ui.search.problem import Problem, remembered
from egviz.ui.session import bound, workspace

MARGINALS = {"best": "Most accurate", "corrected": "Corrected Laplace", "laplace": "Plain Laplace"}


class Box(NamedTuple):
    label: str
    low: float
    high: float
    help: str
    methods: tuple[str, ...] = ()
    """Those that read it; all if empty."""


BOXES = {
    "seconds": Box(
        "Time limit in seconds", 0.1, 86_400.0, "Empty means that the method decides when to end."
    ),
    "max_models": Box("Models to evaluate", 1, 10**12, "With a seed, this budget reproduces a run exactly."),
    "seed": Box("Seed", 0, 10**9, "The seed of the random numbers; 0 if empty."),
    "c": Box("c", 1e-12, 1.0, "M(c) holds the models at least c times as probable as the best.", ("moss",)),
    "c_prime": Box("c′", 1e-30, 1.0, "MOSS explores the models within this factor of the best.", ("moss",)),
    "q": Box("q", 0.0, 1.0, "The chance, at each step, of cutting the list down to M(c).", ("moss",)),
    "restarts": Box("Runs", 1, 10_000, "After the first, runs start at random.", ("greedy", "moss", "sss")),
    "temperature": Box("Temperature", 0.01, 1000.0, "Above 1, SSS strays downhill more often.", ("sss",)),
    "iterations": Box(
        "Steps", 1, 10**9, "In each run or chain. Empty runs chains until they agree.", ("sss", "mc3")
    ),
    "chains": Box("Chains", 1, 64, "After the first, chains start at random.", ("mc3",)),
}


def choose_options(method: str) -> dict[str, Any]:
    shown = {name: box for name, box in BOXES.items() if not box.methods or method in box.methods}
    with st.container(horizontal=True):
        return {name: number_box(name, box) for name, box in shown.items()}


def number_box(name: str, box: Box) -> Any:
    return st.number_input(
        box.label,
        box.low,
        box.high,
        value=None,
        format="%g" if isinstance(box.low, float) else "%d",
        placeholder="default",
        help=box.help,
        width=190,
        **remembered(name, None),
    )


def family_settings(problem: Problem, without: str = "") -> None:
    """The settings that only some families read. They belong to the workspace, like the prior."""
    reads, settings = set(FAMILIES[problem.family].settings) - {without}, workspace().settings

    def setting(name: str, value: Any, convert: Any = lambda picked: picked) -> dict[str, Any]:
        return bound(
            f"search-{name}", value, lambda now, picked: now.with_settings(**{name: convert(picked)})
        )

    if "neighbourhood" in reads:
        st.radio(
            "Neighbours",
            NEIGHBOURHOODS,
            format_func=NEIGHBOURHOODS.__getitem__,
            horizontal=True,
            help=f"The inclusion boundary: {GLOSSARY['inclusion boundary']} Perlman's moves reach only some "
            "of these, so a greedy search on them can stall.",
            **setting("neighbourhood", settings.neighbourhood),
        )
    if "marginal" in reads:
        st.radio(
            "Marginal likelihood",
            MARGINALS,
            format_func=MARGINALS.__getitem__,
            horizontal=True,
            help="Most accurate: search with corrected Laplace, then rescore the finalists by Monte Carlo. "
            "Plain Laplace, as on the slides, favours large models.",
            **setting("marginal", settings.marginal),
        )
    if "explanatory" in reads:
        st.multiselect(
            "Explanatory variables",
            problem.dataset.data.names,
            help="Their joint distribution is left unconstrained: every model holds the term of them all.",
            **setting("explanatory", list(settings.explanatory), tuple),
        )
    if "max_predictors" in reads:
        st.number_input(
            "Most predictors",
            1,
            1000,
            value=None,
            placeholder="3 for counts; no limit for measurements",
            **setting("max_predictors", settings.max_predictors),
        )
