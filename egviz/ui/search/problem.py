"""What both pages ask first: the family to search on the present data, and where to start."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from egviz.errors import EgvizError
from egviz.formats.samples import SAMPLES
from egviz.searches.families import FAMILIES, families_for, make_space
from egviz.searches.methods import resolved
from egviz.searches.options import SearchOptions
from egviz.searches.record import SearchRecord, recorded_search
from egviz.searches.settings import ModelSettings
from egviz.searches.space import Space
from egviz.ui.jobs import Job
from egviz.ui.search.opening import drawn_model
from egviz.ui.session import bound, session, update, update_session, workspace
from egviz.workspace.dataset import Bundled, Dataset
from egviz.workspace.state import KeptSearch, Workspace

_STARTS = {"empty": "No edges", "current": "The current graph", "random": "A random model"}
_MOST_LISTED = 1_000


@dataclass(frozen=True)
class Problem:
    dataset: Dataset
    family: str
    settings: ModelSettings

    @property
    def space(self) -> Space[Any]:
        return session().memo(
            "space", self, lambda: make_space(self.family, self.dataset.data, self.settings)
        )

    @property
    def job_name(self) -> str:
        """A regression has a job of its own, so that a look at its page does not cancel another search."""
        return "regression" if self.family == "regression" else "search"

    def job(self) -> Job | None:
        return session().jobs.current(self.job_name, self)

    def start(self, choice: str, seed: int) -> str | None:
        """The starting model as text."""
        if choice == "empty":
            return None
        if choice == "random":
            return str(self.space.random_model(np.random.default_rng(seed)))
        try:
            return str(self.space.parse(drawn_model(self.family, workspace())))
        except EgvizError as error:
            raise EgvizError(f"The search cannot start from the current graph. {error}") from None


def remembered(name: str, default: Any, allowed: Any = None) -> dict[str, Any]:
    """Arguments that make a widget keep its value while the visitor is on other pages."""
    kept, key = session().kept.setdefault("search", {}), f"search-{name}"
    value = kept.get(name, default)
    st.session_state[key] = value if allowed is None or value in allowed else default
    return {"key": key, "on_change": lambda: kept.update({name: st.session_state[key]})}


def forget(name: str) -> None:
    session().kept.setdefault("search", {}).pop(name, None)


def choose_problem(dataset: Dataset) -> Problem:
    offered = families_for(dataset.data)
    family: str = st.selectbox(
        "Family",
        offered,
        format_func=lambda key: FAMILIES[key].title,
        help="  \n".join(f"**{FAMILIES[key].title}.** {FAMILIES[key].description}" for key in offered),
        width=270,
        **remembered(
            "family", "regression" if len(dataset.data.names) > _MOST_LISTED else "essential", offered
        ),
    )
    if "response" in FAMILIES[family].settings:
        choose_response(dataset)
    return Problem(dataset, family, FAMILIES[family].own(workspace().settings))


def choose_start(problem: Problem, page: str) -> str:
    starts = {
        key: title for key, title in _STARTS.items() if (key, problem.family) != ("current", "regression")
    }
    if problem.family == "regression":
        starts["empty"] = "No predictors"
    choice: str = st.selectbox(
        "Start from",
        starts,
        format_func=starts.__getitem__,
        width=180,
        **remembered(f"{page}-start", "empty", starts),
    )
    return choice


def choose_response(dataset: Dataset) -> None:
    names = dataset.data.names
    if workspace().settings.response is None:
        usual = SAMPLES[dataset.source.key].response if isinstance(dataset.source, Bundled) else None
        update(lambda now: now.with_settings(response=usual if usual in names else names[0]))
    response = workspace().settings.response
    wide = len(names) > _MOST_LISTED

    def change(now: Workspace, name: str) -> Workspace:
        dataset.data.index(name)
        return now.with_settings(response=name)

    st.selectbox(
        "Response",
        dict.fromkeys([*names[:_MOST_LISTED], response]),
        accept_new_options=wide,
        help="Type the name of a column that is not listed." if wide else None,
        width=170,
        **bound("search-response", response, change),
    )


def begin_search(problem: Problem, **choices: Any) -> None:
    """Start the problem's job. Its result joins the workspace, whichever page is showing by then."""
    mine, data, settings = session(), problem.dataset.data, workspace().settings
    options = SearchOptions(**{name: v for name, v in choices.items() if v is not None})
    resolved(problem.space, options)

    def keep(last: object) -> None:
        if isinstance(last, SearchRecord):
            found = KeptSearch(problem.dataset, settings, last.restore(data))
            update_session(mine, lambda now: now.keep(found))

    work = partial(recorded_search, data, family=problem.family, settings=problem.settings, options=options)
    if problem.job_name == "search":
        for follower in ("search-edges", "search-priors"):
            mine.jobs.discard(follower)
    mine.jobs.start(problem.job_name, work, problem, keep)
