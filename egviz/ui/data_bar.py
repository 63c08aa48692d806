"""The row above a page that works on the data: which data, how much of it, and the prior."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st

from egviz.checked import Option
from egviz.data.table import Table
from egviz.errors import IncompleteRows, counted, listing
from egviz.families.family import EdgePenalty
from egviz.formats.samples import SAMPLES
from egviz.formats.tables.choices import Choices
from egviz.scores.bdeu import BDeu
from egviz.scores.default import SCORE_TITLES, SCORES
from egviz.scores.subset import usual_penalty
from egviz.ui.controls import setting_control
from egviz.ui.navigation import page_of
from egviz.ui.session import bound, change_button, session, tucked, update, workspace
from egviz.ui.widgets import plain, say, say_answer, say_note
from egviz.workspace.dataset import FIGURE_1_DATA, Bundled, Dataset, Simulation, Upload, load
from egviz.workspace.state import Workspace


def data_bar(history: bool = False) -> None:
    """With `history`, it also has Undo and Redo."""
    now = workspace()
    with st.container(horizontal=True, vertical_alignment="center", key="data-bar"):
        _picker(now)
        with st.popover("Upload", icon=":material/upload:"):
            st.file_uploader(
                "A table: CSV, TSV, text, xlsx or Parquet", key="quick-upload", on_change=_uploaded
            )
            st.page_link(page_of("data"), label="Check how it was read, or paste a table")
        summary, details = _summary(now.dataset)
        st.caption(summary, help=details, width="stretch")
        if history:
            at, last = now.history.at, len(now.history.steps) - 1
            change_button("Undo", Workspace.undo, icon=":material/undo:", disabled=at == 0)
            change_button("Redo", Workspace.redo, icon=":material/redo:", disabled=at == last)
        with st.popover("Settings", icon=":material/tune:"):
            _settings(now)


def needed_data(purpose: str) -> Dataset | None:
    """The data bar, and a prompt if there is no data for the `purpose`."""
    data_bar()
    if (dataset := workspace().dataset) is None:
        say_answer(f"{purpose} needs data. Choose a sample above, or upload a table.")
    return dataset


def projector_toggle() -> None:
    mine = session()
    st.session_state["projector"] = mine.projector
    st.toggle(
        "Projector",
        key="projector",
        on_change=lambda: setattr(mine, "projector", st.session_state["projector"]),
        help="Larger graphs, formulas and text, on every page.",
    )


def _picker(now: Workspace) -> None:
    titles = {"figure-1": "Figure 1 (simulated)"} | {key: sample.title for key, sample in SAMPLES.items()}
    source = now.dataset.source if now.dataset else None
    chosen = "upload" if source else "none"
    if isinstance(source, Bundled):
        chosen = source.key
    elif source == FIGURE_1_DATA:
        chosen = "figure-1"
    elif now.dataset and isinstance(source, Simulation):
        chosen, titles["simulation"] = "simulation", now.dataset.title
    if now.upload:
        titles = {"upload": now.upload.title} | titles
    titles["none"] = "No data"
    st.selectbox(
        "Data",
        titles,
        format_func=titles.__getitem__,
        label_visibility="collapsed",
        icon=":material/table:",
        width=290,
        **bound("data-picker", chosen, _switched),
    )


def _switched(now: Workspace, key: str) -> Workspace:
    if key == "figure-1" or key in SAMPLES:
        return now.with_data(load(Bundled(key) if key in SAMPLES else FIGURE_1_DATA))
    return now.with_data({"upload": now.upload, "simulation": now.dataset}.get(key))


def _uploaded() -> None:
    if file := st.session_state["quick-upload"]:
        from egviz.ui.draft import offer  # the table readers, which the first screen does without

        update(lambda now: offer(now, Upload(file.name, file.getvalue())))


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
    """What the bar offers: the settings of the score of essential graphs, and the model prior."""
    kind = type(now.dataset.score(now.settings)) if now.dataset else BDeu
    return {**kind.Settings.declared(), **EdgePenalty.declared()}


def _settings(now: Workspace) -> None:
    if now.dataset:
        data, chosen = now.dataset.data, now.dataset.score(now.settings).key
        if len(suitable := [key for key, kind in SCORES.items() if not kind.objection(data)]) > 1:
            with tucked("setting-score", chosen, Workspace.with_score) as binding:
                title = "Score of essential graphs and regressions"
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
    unknown = workspace().unknown()
    cause = f"The data has no variable named {listing(unknown)}" if unknown else "There is no data"
    say_note(f"{cause}, so there are formulas but no numbers.")
    with st.container(horizontal=True, vertical_alignment="center"):
        change_button("Simulate from this graph", _simulated, size="small")
        if unknown:
            change_button("Use the data's variables", Workspace.on_the_data, size="small")
            st.page_link(page_of("files"), label="Match names")


def _simulated(now: Workspace) -> Workspace:
    return now.with_data(load(Simulation(now.graph, _ROWS)))
