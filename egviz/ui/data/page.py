"""What was read comes first; then the columns, a preview, and the ways to get other data."""

from contextlib import suppress
from functools import partial

import pandas as pd
import streamlit as st

from egviz.data.covariance import Covariance
from egviz.data.reading import ColumnReading, Reading
from egviz.data.table import Table
from egviz.errors import EgvizError, counted
from egviz.formats.files import decode
from egviz.formats.samples import SAMPLES
from egviz.formats.tables.choices import Choices
from egviz.formats.tables.coding import Survey, code_table
from egviz.formats.tables.sheet import Sheet, cell_text
from egviz.graphs.essential import completion
from egviz.ui.data import columns, options
from egviz.ui.data_bar import data_bar
from egviz.ui.draft import Draft, contents, discard, entered, offer, revise, subject
from egviz.ui.session import session, update, workspace
from egviz.ui.widgets import file_box, picture, say, say_answer, say_fault, say_note
from egviz.workspace.choosing import with_layout
from egviz.workspace.dataset import (
    MAX_SIMULATED_ROWS,
    MAX_SIMULATED_VERTICES,
    Bundled,
    Dataset,
    Simulation,
    Upload,
    load,
)
from egviz.workspace.switching import with_data

_PREVIEW_ROWS = 200
_PREVIEW_COLUMNS = 60
TABS = ("Columns", "Preview", "Upload or paste", "Simulate")
TAB_KEY = "data-tab"
_QUESTIONS = {
    "Set missing codes": {
        "They mean “missing”": partial(Choices.changed, missing_codes="missing"),
        "They are real values": partial(Choices.changed, missing_codes="real"),
    },
    "read it sideways": {
        "Each row is a variable": partial(with_layout, sideways=True),
        "Each row is an observation": partial(with_layout, sideways=False),
    },
}


def page() -> None:
    data_bar()
    current = subject()
    with st.container(horizontal=True, vertical_alignment="top"):
        with st.container(gap="xsmall", key="data-answer"):
            _answer(current)
        if current:
            options.reading_options(current)
    listed, preview, bring, simulate = st.tabs(TABS, key=TAB_KEY, on_change="rerun")
    if bring.open or (current is None and not simulate.open):
        with bring if bring.open else listed if listed.open else preview:
            _bring()
    elif simulate.open:
        with simulate:
            _simulate()
    elif current and preview.open:
        with preview:
            _preview(current)
    elif current:
        with listed:
            _columns(current)


def _answer(current: Draft | Dataset | None) -> None:
    if current is None:
        say_answer("There is no data yet.")
        say("Upload or paste a table, pick a sample above, or simulate from your graph.")
    elif isinstance(current, Draft):
        say_answer(f"{current.source.filename} is not in use yet.")
        if session().notice != current.problem:
            say_fault(current.problem)
        with st.container(horizontal=True, vertical_alignment="center"):
            for question, answers in _QUESTIONS.items():
                for label, revision in answers.items() if question in current.problem else ():
                    st.button(label, size="small", type="primary", on_click=revise, args=(revision,))
            st.button("Discard this file", size="small", on_click=_give_up)
            say_note("Or correct how it is read. Until then, your work and earlier data stay as they are.")
    else:
        _account(current)


def _give_up() -> None:
    discard()
    session().notice = ""


def _account(dataset: Dataset) -> None:
    data = dataset.data
    size = f"{counted(data.rows, 'row')} of {counted(len(data.names), 'variable')}"
    if isinstance(data, Covariance):
        say_answer(f"{dataset.title} summarises {size}.")
        say(str(data))
        return
    reading = _reading(data)
    say_answer(f"{dataset.title}: {size}.")
    if data.continuous:
        how = "Every variable is a measurement, so graphs get the Gaussian score."
    elif data.categorical:
        how = "Every variable is an unordered category, so graphs get the score for counts."
    elif data.measurements:
        how = "The variables are of several kinds, so graphs get the mixed score."
    else:
        how = "There are ordered variables, so graphs get the mixed score."
    say(" ".join(filter(None, [reading.rows_sentence, *reading.notes, how])))
    if isinstance(dataset.source, Bundled):
        sample = SAMPLES[dataset.source.key]
        say_note(f"{sample.description} Source: {sample.source}.")
    elif isinstance(dataset.source, Simulation):
        say_note(f"Drawn with seed {dataset.source.seed} from {dataset.source.graph}"[:300])


def _reading(table: Table) -> Reading:
    reading = table.reading or code_table(table, Choices()).reading
    assert reading is not None
    return reading


def _columns(current: Draft | Dataset) -> None:
    if isinstance(current, Draft):
        if found := session().memo("data-survey", current, lambda: _surveyed(current)):
            columns.show(found, None, current.choices, {})
        else:
            _raw_lines(current)
    elif isinstance(current.data, Covariance):
        _correlations(current.data)
    else:
        columns.show(_reading(current.data).columns, current.data, current.choices, current.meanings)


def _surveyed(draft: Draft) -> tuple[ColumnReading, ...]:
    with suppress(EgvizError):
        if isinstance(sheet := contents(draft.source, draft.choices), Sheet):
            return Survey(sheet, draft.choices).columns_found()
    return ()


def _raw_lines(draft: Draft) -> None:
    """The start of a file that did not split into columns, numbered as the message counts its lines."""
    with suppress(EgvizError):
        lines = decode(draft.source.content[:100_000]).splitlines()[:_PREVIEW_ROWS]
        st.code("\n".join(line[:300] for line in lines), language=None, line_numbers=True, height=380)


def _correlations(covariance: Covariance) -> None:
    names = list(covariance.names[:_PREVIEW_COLUMNS])
    say_note("Correlations")
    matrix = covariance.correlation[:_PREVIEW_COLUMNS, :_PREVIEW_COLUMNS].round(3)
    st.dataframe(pd.DataFrame(matrix, names, names), width="content")


def _preview(current: Draft | Dataset) -> None:
    try:
        found = contents(current.source, current.choices)
    except EgvizError:
        if isinstance(current, Draft):
            _raw_lines(current)
        return
    if isinstance(found, Covariance):
        _correlations(found)
        return
    names = found.names[:_PREVIEW_COLUMNS]
    if isinstance(found, Sheet):
        length, starts = found.length, (cells[:_PREVIEW_ROWS].to_pylist() for cells in found.cells)
        cells = [["" if x is None or x != x else cell_text(x) for x in next(starts)] for _ in names]
    else:
        length = found.rows
        texts = ((*levels, "") for levels in found.levels[: len(names)])
        cells = [[text[k] for k in found.codes[v, :_PREVIEW_ROWS]] for v, text in enumerate(texts)]
    frame = pd.DataFrame(dict(zip(names, cells, strict=True)), pd.RangeIndex(1, len(cells[0]) + 1))
    say_note(
        f"As they stand, before any choice: {len(frame):,} of {counted(length, 'row')} and "
        f"{len(names):,} of {counted(len(found.names), 'column')}."
    )
    st.dataframe(frame, height="content" if len(frame) < 12 else 420, width="content")


def _bring() -> None:
    upload, paste = st.columns(2, gap="medium")
    with upload:
        file_box("A file", "data-file", _uploaded)
        say(
            "CSV, TSV, text with spaces, Excel, Parquet, SPSS, Stata or SAS: a row for each observation, "
            "or for each cell of a table with its count. A survey tool's export works as it is."
        )
        say_note("A covariance or correlation matrix works too. From a BIF network, rows are simulated.")
    with paste, st.form("data-paste", border=False):
        st.text_area(
            "Or cells copied from a spreadsheet",
            session().kept.get("data-pasted", ""),
            key="data-pasted",
            height=240,
            placeholder="smoker, cough, count\nyes, yes, 31\nyes, no, 12\nno, yes, 9\nno, no, 48",
        )
        st.form_submit_button("Read the table", type="primary", on_click=_pasted, key="data-paste-go")


def _uploaded(name: str, content: bytes) -> None:
    update(lambda now: offer(now, Upload(name, content)))
    st.session_state[TAB_KEY] = TABS[0]


def _pasted() -> None:
    text = session().kept["data-pasted"] = entered("data-pasted")
    upload = Upload("Pasted table", text.encode(errors="replace"))
    # Refused text stays in view, to be corrected.
    if session().update(lambda now: offer(now, upload)):
        st.session_state[TAB_KEY] = TABS[0]


def _simulate() -> None:
    now = workspace()
    graph = now.graph
    controls, drawing = st.columns(2, gap="medium")
    if 0 < len(graph.nodes) <= MAX_SIMULATED_VERTICES:
        with drawing:
            picture(graph, now.positions, height=320)
    with controls:
        say(
            "Draw yes-or-no data from the graph in the workbench, with every edge a clear dependence. "
            "Then see whether the evidence, or a search, finds that graph again."
        )
        possible = bool(graph.nodes) and completion(graph) is not None
        if not possible:
            say_fault("No DAG has this graph's arrows and lines, so there is nothing to draw from.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.number_input("Rows", 1, MAX_SIMULATED_ROWS, 1000, 500, key="data-simulated-rows", width=170)
            st.number_input("Seed", 0, value=0, key="data-simulated-seed", width=140)
            st.button(
                "Simulate", type="primary", disabled=not possible, on_click=_simulated, key="data-simulate"
            )
        say_note("To draw from probabilities of your own, upload a BIF network.")


def _simulated() -> None:
    rows, seed = entered("data-simulated-rows"), entered("data-simulated-seed")
    if session().update(lambda now: with_data(now, load(Simulation(now.graph, rows, seed)))):
        discard()
        st.session_state[TAB_KEY] = TABS[0]
