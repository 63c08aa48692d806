"""The choices that concern the whole table."""

from contextlib import suppress
from typing import Any

import streamlit as st

from egviz.data.covariance import Covariance
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.formats.graphs.files import parse_graph_file
from egviz.formats.samples import SAMPLES
from egviz.formats.tables.choices import ENCODINGS, Binning, Choices
from egviz.formats.tables.sheet import Sheet
from egviz.formats.tables.workbook import sheet_names
from egviz.ui.draft import Draft, choice, contents, entered, revise
from egviz.ui.navigation import go_to
from egviz.ui.session import session
from egviz.ui.widgets import say_note
from egviz.workspace.choosing import with_filter, with_layout, with_variables
from egviz.workspace.dataset import MAX_SIMULATED_ROWS, Bundled, Dataset, Simulation, Upload

_FOUND = "As found"
_LAYOUTS: dict[str, tuple[str, dict[str, Any]]] = {
    "header": ("First row", {_FOUND: None, "Names": True, "Data": False}),
    "delimiter": (
        "Delimiter",
        {_FOUND: None, "Comma": ",", "Semicolon": ";", "Tab": "\t", "Bar": "|", "Spaces": " "},
    ),
    "encoding": ("Encoding", {_FOUND: None} | {f"{use} ({name})": name for name, use in ENCODINGS.items()}),
    "transposed": ("Each row is", {_FOUND: None, "An observation": False, "A variable": True}),
    "plain": ("Surveys, remarks and codes", {"Recognise them": False, "Read a plain table": True}),
}
_MEANINGS: dict[str, tuple[str, dict[str, Any]]] = {
    "decimal": ("Decimal mark", {_FOUND: None, "Point": ".", "Comma": ","}),
    "missing_codes": ("Codes such as −9 or 999", {"Ask": "ask", "Missing": "missing", "Real values": "real"}),
    "numbers": (
        "Columns of numbers",
        {
            _FOUND: "auto",
            "All categories": "category",
            "All ordered": "ordered",
            "All measurements": "measurement",
        },
    ),
    "infer_order": ("Ratings and small counts", {"Ordered, if they seem so": True, "Categories": False}),
    "scale": (
        "Scale of measurements",
        {"Ranks, if skewed": "auto", "As they are": "none", "All logarithms": "log", "All ranks": "ranks"},
    ),
    "binning": (
        "Bins of measurements",
        {_FOUND: None} | {f"All in {n} equal shares": Binning(count=n) for n in (2, 3, 4, 5)},
    ),
}


def reading_options(current: Draft | Dataset) -> None:
    """The controls that this data calls for stand in the open, and the rest behind a button."""
    source, choices = current.source, current.choices
    if isinstance(source, Simulation):
        return
    found = None
    with suppress(EgvizError):
        found = contents(source, choices)
    data = current.data if isinstance(current, Dataset) else None
    with st.container(horizontal=True, vertical_alignment="bottom", width="content"):
        if isinstance(found, Table):
            _drawn(source, choices, found.rows)
        elif isinstance(found, Covariance) or (
            isinstance(current, Draft) and "sample size" in current.problem
        ):
            size = found.rows if isinstance(found, Covariance) else None
            st.number_input("Sample size", 1, width=160, **_field("sample_size", size))
            if isinstance(found, Covariance) and data:
                with st.popover("Variables"):
                    st.multiselect(
                        "Variables in use",
                        [choices.names.get(name, name) for name in found.names],
                        width=400,
                        **choice("data-variables", list(data.names), with_variables),
                    )
        else:
            reading = data.reading if isinstance(data, Table) else None
            if found and (reading is None or any(column.missing for column in reading.columns)):
                labels = {"keep": "Keep as gaps", "drop": "Drop the rows", "level": "Make a level"}
                st.segmented_control(
                    "Missing values",
                    labels,
                    format_func=labels.__getitem__,
                    required=True,
                    help="A gap costs only its own cell. Every model is scored on the same rows.",
                    **_field("missing", choices.missing),
                )
            if found:
                _filter(choices)
            with st.popover("Reading options", icon=":material/rule:"):
                _all_options(source, choices, found)


def _field(name: str, value: object) -> dict[str, Any]:
    return choice(f"data-{name}", value, lambda old, picked: old.changed(**{name: picked}))


def _filter(choices: Choices) -> None:
    with (
        st.popover("Filter rows", icon=":material/filter_alt:"),
        st.form("data-filter", border=False, width=340),
    ):
        st.text_area(
            "Use only the rows that meet every line",
            "\n".join(choices.where),
            key="data-where",
            placeholder="age >= 18\nsex != male\nregion in north, south",
        )
        say_note("A row that lacks the value is left out too. Clear the box to use all the rows.")
        st.form_submit_button(
            "Filter",
            key="data-where-go",
            on_click=revise,
            args=(lambda old: with_filter(old, entered("data-where").splitlines()),),
        )


def _drawn(source: Bundled | Upload, choices: Choices, rows: int) -> None:
    st.number_input(
        "Rows", 1, max(MAX_SIMULATED_ROWS, rows), step=1000, width=150, **_field("sample_size", rows)
    )
    st.number_input("Seed", 0, width=130, **_field("seed", choices.seed))
    known = isinstance(source, Upload) or SAMPLES[source.key].file
    if known and st.button("Open the true graph", help="The DAG that the rows were drawn from."):
        dag = (
            parse_graph_file(source.content).graph
            if isinstance(source, Upload)
            else SAMPLES[source.key].true_graph()
        )
        assert dag is not None
        go_to("workbench", lambda now: now.open(dag.renamed(choices.names), "The true graph"))


def _all_options(source: Bundled | Upload, choices: Choices, found: Sheet | None) -> None:
    if len(tabs := session().memo("data-sheets", source, lambda: _sheets(source))) > 1:
        pick = choice("data-sheet", choices.sheet, lambda old, tab: with_layout(old, sheet=tab))
        st.selectbox("Sheet", tabs, placeholder=_FOUND, **pick)
    rows = [["numbers", "infer_order"], ["scale", "binning"], ["missing_codes"]]
    if isinstance(source, Upload):
        delimited = found is None or bool(found.delimiter)
        rows = [["header", "transposed", *["delimiter"] * delimited], ["encoding", "decimal"], *rows]
        rows[-1].append("plain")
    for row in rows:
        with st.container(horizontal=True, width=480):
            for name in row:
                _select(name, choices)
    st.multiselect(
        "Cells that mean “missing”, besides empty ones",
        list(dict.fromkeys([*Choices().missing_values, *choices.missing_values])),
        accept_new_options=True,
        width=480,
        **_field("missing_values", list(choices.missing_values)),
    )
    st.button(
        "Forget all my choices", disabled=choices == Choices(), on_click=revise, args=(lambda _: Choices(),)
    )


def _sheets(source: Bundled | Upload) -> list[str]:
    with suppress(EgvizError):
        return sheet_names(source.content) if isinstance(source, Upload) else []
    return []


def _select(name: str, choices: Choices) -> None:
    title, values = (_LAYOUTS | _MEANINGS)[name]
    shown = next((label for label, value in values.items() if value == getattr(choices, name)), None)
    change = with_layout if name in _LAYOUTS else Choices.changed
    st.selectbox(
        title,
        values,
        **choice(f"data-{name}", shown, lambda old, label: change(old, **{name: values[label]})),
    )
