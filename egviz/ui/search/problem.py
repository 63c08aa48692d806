"""What the pages that search ask first: the family, its settings, the start and the options."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import streamlit as st

from egviz.errors import EgvizError
from egviz.families.family import FAMILIES, Family, ModelSettings, every_option
from egviz.families.result import SearchRecord, SearchResult
from egviz.families.search import recorded, search
from egviz.formats.samples import SAMPLES
from egviz.searches.method import Method, methods_of, resolved
from egviz.searches.space import Space
from egviz.ui.controls import option_control, setting_control
from egviz.ui.data_bar import settings_in_force, shown_settings
from egviz.ui.jobs import Job
from egviz.ui.session import bound, choices, forget, remembered, session, update, workspace
from egviz.ui.views import usual_family, view_of
from egviz.ui.widgets import plain, say_note, strong
from egviz.workspace.dataset import Bundled, Dataset
from egviz.workspace.state import KeptSearch, option_words

_MOST_LISTED = 1_000
_SHOWN_ELSEWHERE = "knowledge", "response", "score"


@dataclass(frozen=True)
class Request:
    """A problem as the page holds it: equal for as long as the data and the settings are."""

    dataset: Dataset
    family: Family
    settings: ModelSettings

    @classmethod
    def of(cls, dataset: Dataset, family: Family) -> "Request":
        settings = workspace().settings
        if "response" in family.Settings.declared():
            settings = settings.changed(response=_choose_response(dataset))
        return cls(dataset, family, family.own(settings, dataset.data))

    @cached_property
    def space(self) -> Space[Any]:
        return session().memo("space", self, lambda: self.family.space(self.dataset.data, self.settings))

    def job(self) -> Job | None:
        """The latest, which goes on even if it was asked something else."""
        return session().jobs.get(view_of(self.family.key).job)

    def answered_by(self, kept: KeptSearch) -> bool:
        return kept.result.space.family == self.family.key and kept.holds(self.dataset, self.settings)

    def results(self) -> list[SearchResult]:
        """This family's searches that still hold, latest first."""
        return [kept.result for kept in reversed(workspace().searches) if self.answered_by(kept)]

    def start(self, choice: str, seed: int | None) -> str | None:
        """The starting model as text."""
        if choice == "empty":
            return None
        if choice == "random":
            return str(self.space.random_model(np.random.default_rng(seed or 0)))
        try:
            return str(self.space.parse(str(view_of(self.family.key).drawn(workspace()))))
        except EgvizError as error:
            raise EgvizError(f"The search cannot start from the current graph. {error}") from None


def choose_family(dataset: Dataset) -> Request:
    """One that does not suit the data says why, unless it was chosen for other data."""

    def review() -> None:
        if (earlier := FAMILIES.get(choices().get("search-family", ""))) and earlier.objection(dataset.data):
            forget("search-family")

    session().memo("search-family", dataset, review)
    usual = usual_family(wide=len(dataset.data.names) > _MOST_LISTED)
    key = described_choice("Family", dict(FAMILIES), 270, remembered("search-family", usual, FAMILIES))
    if objection := FAMILIES[key].objection(dataset.data):
        raise EgvizError(objection)
    return Request.of(dataset, FAMILIES[key])


def described_choice(
    label: str, offered: dict[str, Family] | dict[str, Method], width: int, binding: dict[str, Any]
) -> str:
    about = "  \n".join(f"**{plain(each.title)}.** {plain(each.description)}" for each in offered.values())
    key: str = st.selectbox(
        label, offered, format_func=lambda k: offered[k].title, help=about, width=width, **binding
    )
    return key


def choose_start(request: Request, page: str) -> str:
    view = view_of(request.family.key)
    starts = {"empty": f"No {view.part}s", "current": "The current graph", "random": "A random model"}
    if not view.on_every_variable:
        del starts["current"]
    binding = remembered(f"search-{page}-start", "empty", starts)
    choice: str = st.selectbox("Start from", starts, format_func=starts.__getitem__, width=180, **binding)
    return choice


def choose_options(request: Request, method: str, page: str) -> dict[str, Any]:
    """Boxes for the options that bear on the method. One left empty takes the family's default."""
    try:
        usual, exact = resolved(request.space, method=method), request.space.exact
    except EgvizError:  # which the page reports, below the controls that can mend it
        usual, exact = methods_of(request.family.methods)[method].Options(), True
    declared = usual.declared()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        return {
            name: option_control(declared[name], f"{page}-{name}", value)
            for name, value in usual.in_force(exact).items()
            if declared[name].in_app
        }


def in_force(request: Request, options: Mapping[str, Any], *without: str) -> None:
    """The settings, and the `options` of this page, that are not at their defaults."""
    settings_in_force(request.family, True, "response", *without)
    declared = every_option()
    if said := [option_words(declared[name], value) for name, value in options.items() if value is not None]:
        say_note(strong("Options on this page. "), "; ".join(said), ".")


def family_settings(request: Request, *without: str) -> None:
    """The settings that the family reads and that the page does not show already."""
    shown = {*shown_settings(workspace()), *_SHOWN_ELSEWHERE, *without}
    for name, option in request.family.reads(request.dataset.data, request.settings).items():
        if option.in_app and name not in shown:
            setting_control(option, f"search-{name}", request.dataset.data.names)


def _choose_response(dataset: Dataset) -> str:
    names, response = dataset.names, workspace().settings.response
    if response not in names:
        usual = SAMPLES[dataset.source.key].response if isinstance(dataset.source, Bundled) else None
        response = usual if usual in names else names[0]
    listed = names[:_MOST_LISTED]
    if len(names) > _MOST_LISTED:
        binding = remembered("response-find", "")
        part = st.text_input(
            "Find a response", placeholder="Part of its name", width=170, **binding
        ).casefold()
        listed = tuple(name for name in names if part in name.casefold())[:_MOST_LISTED]
    binding = bound("search-response", response, lambda now, name: now.with_settings(response=name))
    st.selectbox("Response", dict.fromkeys([*listed, response]), width=170, **binding)
    return str(response)


def begin_search(request: Request, **options: Any) -> None:
    """Start the job. Its result joins the workspace, whichever page is showing by then."""
    if request.settings.response:
        update(lambda now: now.with_settings(response=request.settings.response))
    mine, data, settings = session(), request.dataset.data, workspace().settings
    options = {name: value for name, value in options.items() if value is not None}
    resolved(request.space, **options)  # refuses a bad one before a process starts

    def keep(last: object) -> None:
        if isinstance(last, SearchRecord):
            found = KeptSearch(request.dataset, settings, last.restore(data))
            mine.update(lambda now: now.keep(found))

    work = partial(recorded, search, data, family=request.family.key, settings=request.settings, **options)
    if (job := view_of(request.family.key).job) == "search":
        for follower in ("search-edges", "search-priors"):
            mine.jobs.discard(follower)
    mine.jobs.start(job, work, request, keep)
