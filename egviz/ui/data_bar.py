"""The row above a page that works on the data: which data, how much of it, and the prior."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count

import streamlit as st

from egviz.checked import Option
from egviz.data.table import Table
from egviz.errors import IncompleteRows, counted, listing
from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import SETTINGS, EdgePenalty, Family
from egviz.formats.samples import SAMPLES
from egviz.formats.tables.choices import Choices
from egviz.scores.bdeu import BDeu
from egviz.scores.default import SCORE_TITLES, SCORES
from egviz.scores.subset import usual_penalty
from egviz.ui.controls import setting_control
from egviz.ui.navigation import page_of
from egviz.ui.session import bound, change_button, remembered, session, update, workspace
from egviz.ui.widgets import file_box, plain, say, say_answer, say_note
from egviz.workspace.dataset import FIGURE_1_DATA, Bundled, Dataset, Simulation, Source, Upload, load
from egviz.workspace.history import DRAWABLE
from egviz.workspace.state import FAMILY_NAMES, Workspace, setting_words
from egviz.workspace.switching import latest_reading, on_the_data, with_data

_ONLY_FOR_SEARCHES = "neighbourhood", "explanatory"


def data_bar(family: bool = False) -> None:
    """It may offer a choice of `family`."""
    now = workspace()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="data-bar"):
        _picker(now)
        with st.popover("Upload", icon=":material/upload:"):
            file_box("A table: CSV, text, xlsx, Parquet, SPSS, Stata or SAS", "quick-upload", _uploaded)
            st.page_link(page_of("data"), label="Check how it was read, or paste a table")
        summary, details = _summary(now.dataset)
        st.caption(summary, help=details, width="stretch")
        if family:
            st.selectbox(
                "Family",
                DRAWABLE,
                format_func=lambda key: FAMILY_NAMES[DRAWABLE[key]],
                label_visibility="collapsed",
                width=165,
                **bound("family", now.step.family.key, lambda w, key: w.in_family(DRAWABLE[key])),
            )
        first, last = now.step.parent is None, now.history.following is None
        change_button("Undo", Workspace.undo, key="undo", icon=":material/undo:", disabled=first)
        change_button("Redo", Workspace.redo, key="redo", icon=":material/redo:", disabled=last)
        with (menu := st.popover("Settings", icon=":material/tune:", key="settings", on_change="rerun")):
            if menu.open:
                _settings(now)


def bar_shows() -> object:
    """All that the bar and the settings in force depend on."""
    now = workspace()
    return (
        now.dataset,
        now.step.family,
        now.step.chosen,
        now.step.parent is None,
        now.history.following is None,
    )


def settings_in_force(family: Family, searching: bool = True, *without: str) -> None:
    """Each setting that acts here and is not at its default, as a button that puts it back."""
    now, row = (
        workspace(),
        st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="in-force"),
    )
    if now.dataset is None or not now.settings:
        return
    for name in family.own(now.settings, now.dataset.data):
        hidden = not searching and (
            name in _ONLY_FOR_SEARCHES or (name == "knowledge" and family is not ESSENTIAL)
        )
        if not hidden and name not in without:
            row.button(
                plain(setting_words(name, now.settings)),
                f"reset-{name}",
                help="This is not the default. Click to put it back.",
                icon=":material/close:",
                icon_position="right",
                size="small",
                on_click=update,
                args=(partial(Workspace.with_settings, **{name: SETTINGS[name].default}),),
            )


def needed_data(purpose: str) -> Dataset | None:
    """The data bar, and a prompt if there is no data for the `purpose`."""
    data_bar()
    if (dataset := workspace().dataset) is None:
        say_answer(f"{purpose} needs data. Choose a sample above, or upload a table.")
    return dataset


def projector_toggle() -> None:
    help = "Larger graphs, formulas and text, on every page."
    st.toggle("Projector", help=help, **remembered("projector", False))


def _picker(now: Workspace) -> None:
    own = {each.origin: each for each in now.datasets[::-1] if not isinstance(each.source, Bundled)}
    own = {origin: each for origin, each in own.items() if each.source != FIGURE_1_DATA}
    sources: dict[str, Source] = {origin: each.source for origin, each in reversed(own.items())}
    sources |= {"figure-1": FIGURE_1_DATA} | {key: Bundled(key) for key in SAMPLES}
    titles = {"figure-1": "Figure 1 (simulated)", "none": "No data"} | {
        k: s.title for k, s in SAMPLES.items()
    }
    # Two files may have one name, and the browser knows an option only by its label.
    for origin in dict.fromkeys(each.origin for each in (s.dataset for s in now.history.steps) if each) | own:
        if origin in own:
            labels = (own[origin].title + f" ({k})" * (k > 1) for k in count(1))
            titles[origin] = next(label for label in labels if label not in titles.values())
    chosen = next((key for key in sources if now.dataset and sources[key] == now.dataset.source), "none")

    def switched(now: Workspace, key: str) -> Workspace:
        return with_data(now, latest_reading(now, sources[key]) if key in sources else None)

    st.selectbox(
        "Data",
        [*sources, "none"],
        format_func=titles.__getitem__,
        label_visibility="collapsed",
        icon=":material/table:",
        width=250,
        **bound("data-picker", chosen, switched, labels=titles),
    )


def _uploaded(name: str, content: bytes) -> None:
    from egviz.ui.draft import offer  # the table readers, which the first screen does without

    update(lambda now: offer(now, Upload(name, content)))


def _summary(dataset: Dataset | None) -> tuple[str, str | None]:
    if dataset is None:
        return "Without data you get the moves, formulas and statements, but no numbers.", None
    data = dataset.data
    body = f"{counted(data.rows, 'row')}, {counted(len(data.names), 'variable')}"
    details = [f"{name}: {meaning}" for name, meaning in dataset.meanings.items()]
    if isinstance(dataset.source, Simulation):
        body = f"{dataset.title}: {body}"
        details = [
            f"Binary variables, drawn with seed {dataset.source.seed}. These are not real observations."
        ]
    elif isinstance(dataset.source, Bundled):
        details.insert(0, SAMPLES[dataset.source.key].description)
    elif isinstance(data, Table) and data.reading:
        body += f"; {counted(data.reading.rows_dropped, 'row')} dropped" if data.reading.rows_dropped else ""
        details = str(data.reading).splitlines()
    return plain(body), "  \n".join(map(plain, details[:45] or [listing(data.names, 40)]))


def shown_settings(now: Workspace) -> dict[str, Option]:
    """What the bar offers: the priors of the model on screen, of essential graphs, and over models."""
    kind = type(now.dataset.score(now.settings)) if now.dataset else BDeu
    drawn = now.step.family.Settings.declared().items()
    priors = {name: option for name, option in drawn if option.prior_sizes}
    return {**priors, **kind.Settings.declared(), **EdgePenalty.declared()}


def _settings(now: Workspace) -> None:
    if now.dataset:
        data, chosen = now.dataset.data, now.dataset.score(now.settings).key
        if len(suitable := [key for key, kind in SCORES.items() if not kind.objection(data)]) > 1:
            title, binding = (
                "Score of essential graphs and regressions",
                bound("setting-score", chosen, Workspace.with_score),
            )
            st.selectbox(title, suitable, format_func=SCORE_TITLES.__getitem__, **binding)
    names = now.dataset.data.names if now.dataset else ()
    usual = {"edge_penalty": round(usual_penalty(now.dataset.data), 2) if now.dataset else 0}
    for name, option in shown_settings(now).items():
        if option.in_app:
            setting_control(option, f"setting-{name}", names, usual.get(name, ""))
    projector_toggle()


@contextmanager
def asking_about_gaps() -> Iterator[None]:
    """Where a model would lose many rows to gaps, the block ends and the user is asked."""
    try:
        yield
    except IncompleteRows as question:
        from egviz.ui.draft import revise

        say_answer("What should be done about the gaps?")
        say(question.problem, " Essential graphs, Gaussian graphs and regressions can use every row.")
        with st.container(horizontal=True, vertical_alignment="center"):
            ways = (
                {"drop": f"Use only the {counted(question.complete, 'complete row')}"}
                if question.complete
                else {}
            )
            for way, label in (ways | {"level": "Make “missing” a level"}).items():
                st.button(
                    label, f"gaps-{way}", on_click=revise, args=(partial(Choices.changed, missing=way),)
                )
            st.page_link(page_of("data"), label="Leave out columns")
        say_note("The choice holds for this data on every page, and can be changed on the Data page.")


_ROWS = 1000


def missing_data() -> None:
    """Say why there are no numbers, and offer the ways to get some."""
    unknown = workspace().step.unknown
    cause = f"The data has no variable named {listing(unknown)}" if unknown else "There is no data"
    if left_out := [
        name for name in unknown if (dataset := workspace().dataset) and name in dataset.left_out
    ]:
        cause = f"The graph has {listing(left_out)}, which the data leaves out"
        st.page_link(page_of("data"), label="Bring it back on the Data page")
    say_note(f"{cause}, so there are formulas but no numbers.")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if unknown:
            offer_matches()
        if unknown and len(unknown) < len(workspace().step.observed) / 2 and workspace().graph.arrows:
            label = plain(f"Mark {listing(unknown, 3)} as unobserved")
            change_button(
                label,
                lambda now: now.marked((*now.graph.roles.unobserved, *unknown), "unobserved"),
                size="small",
            )
        change_button("Simulate from this graph", _simulated, size="small")
        if unknown:
            change_button("Use the data's variables", on_the_data, size="small")


def offer_matches() -> None:
    """For names in the graph or the settings that the data spells differently, or lacks."""
    from egviz.workspace.matching import likely_matches, matched, unmatched

    names, variables = unmatched(workspace())
    if proposed := session().memo(
        "matches", (*names, workspace().dataset), lambda: likely_matches(names, variables)
    ):
        label = f"Match {listing((f'{old} to {new}' for old, new in proposed.items()), 3)}"
        change_button(
            plain(label),
            lambda now: matched(now, proposed),
            key="match",
            size="small",
            type="primary",
            wrap=True,
        )
    if len(proposed) < len(names):
        st.page_link(page_of("files"), label="Match names")


def _simulated(now: Workspace) -> Workspace:
    return with_data(now, load(Simulation(now.graph, _ROWS)))
