"""Every column at a glance, beside the one being edited."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from egviz.data.reading import ROLE_WORDS, ColumnReading
from egviz.data.table import Table
from egviz.errors import counted, listing
from egviz.formats.tables.choices import Choices
from egviz.plots.distribution import heights
from egviz.plots.palette import BLUE
from egviz.ui.data.draft import choice, column_alone, entered, remembered, revise
from egviz.ui.data.editor import edit_column
from egviz.ui.session import session
from egviz.ui.widgets import say
from egviz.workspace.choosing import with_variables

MOST_LISTED = 200
_CHOSEN = "data-column"


def show(
    columns: Sequence[ColumnReading], table: Table | None, choices: Choices, meanings: Mapping[str, str]
) -> None:
    overview, editor = st.columns([3, 2], gap="medium")
    with overview:
        listed = _found(columns, choices) if len(columns) > MOST_LISTED else columns
        if not listed:
            return
        _overview(listed, table, meanings)
        if len(columns) <= MOST_LISTED:
            st.multiselect(
                "Variables in use",
                [column.name for column in columns if column.role != "frequency"],
                **choice("data-variables", [c.name for c in columns if _is_variable(c)], with_variables),
            )
    names = [column.name for column in listed]
    kept = session().kept
    if kept.get(_CHOSEN) not in names:
        # A variable with a note is the likeliest to need attention.
        kept[_CHOSEN] = min(listed, key=lambda column: (not _is_variable(column), not column.note)).name
    with editor, st.container(border=True):
        st.selectbox(
            "Column",
            names,
            label_visibility="collapsed",
            icon=":material/view_column:",
            **remembered(_CHOSEN, names[0]),
        )
        column = listed[names.index(kept[_CHOSEN])]
        if not column.levels:
            table = column_alone(column.name, next((c.name for c in columns if c.role == "frequency"), None))
        edit_column(column, table, choices)


def _is_variable(column: ColumnReading) -> bool:
    return column.role in ("category", "measurement")


def _found(columns: Sequence[ColumnReading], choices: Choices) -> Sequence[ColumnReading]:
    """Of a wide table, the first columns that match a search."""
    with st.container(horizontal=True, vertical_alignment="center"):
        text = st.text_input(
            "Find columns",
            placeholder="Find columns: parts of names, with commas between",
            label_visibility="collapsed",
            icon=":material/search:",
            **remembered("data-find", ""),
        )
        parts = [part for part in map(str.strip, text.casefold().split(",")) if part]
        matching = (
            [c for c in columns if any(part in c.name.casefold() for part in parts)] if parts else columns
        )
        st.button(
            "Use only these",
            disabled=not (parts and matching),
            on_click=revise,
            args=(lambda old: with_variables(old, (column.name for column in matching)),),
        )
        st.button(
            "Use all",
            disabled=choices.columns is None,
            on_click=revise,
            args=(lambda old: old.changed(columns=None),),
        )
    wanted = None if choices.columns is None else set(choices.columns)
    shown = sorted(matching, key=lambda c: wanted is not None and c.name not in wanted and c.role == "omit")
    shown = shown[:MOST_LISTED]
    say(
        f"Showing {len(shown):,} of {counted(len(matching), 'matching column' if parts else 'column')}.",
        style="note",
    )
    return shown


def _overview(columns: Sequence[ColumnReading], table: Table | None, meanings: Mapping[str, str]) -> None:
    def bars() -> list[list[float] | None]:
        return [heights(table, c.name) if table and c.levels else None for c in columns]

    names = tuple(column.name for column in columns)
    frame = pd.DataFrame(
        {
            "Column": names,
            "Role": [ROLE_WORDS[column.role] for column in columns],
            "Distribution": session().memo("data-bars", (table, names), bars),
            "Missing": [column.missing for column in columns],
            "Meaning": [meanings.get(name, "") for name in names],
            "Levels and notes": [_details(column) for column in columns],
        }
    )

    def clicked() -> None:
        for row, _ in entered("data-overview").selection.cells:
            session().kept[_CHOSEN] = names[row]

    needless = {"Meaning": not meanings, "Missing": not frame["Missing"].any(), "Distribution": table is None}
    st.dataframe(
        frame,
        hide_index=True,
        height="content" if len(frame) < 10 else 350,
        column_order=[title for title in frame.columns if not needless.get(title)],
        column_config={"Distribution": st.column_config.BarChartColumn(y_min=0, width=110, color=BLUE)},
        placeholder="",
        key="data-overview",
        on_select=clicked,
        selection_mode="single-cell",
    )


def _details(column: ColumnReading) -> str:
    levels = listing(column.levels, 6) if column.role == "category" else "   ".join(column.levels[:6])
    return "; ".join(filter(None, [levels, column.note]))
