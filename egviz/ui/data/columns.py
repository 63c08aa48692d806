"""Every column at a glance, beside the one being edited: its distribution, role, and bins or levels."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal

import pandas as pd
import streamlit as st

from egviz.data.reading import ROLE_WORDS, VARIABLE_ROLES, ColumnReading, Scale
from egviz.data.table import Table
from egviz.errors import counted
from egviz.formats.tables.choices import MAX_BINS, Binning, Choices
from egviz.formats.tables.sheet import number_text, parse_numbers
from egviz.plots.distribution import distribution_figure, heights
from egviz.plots.palette import BLUE
from egviz.ui.draft import choice, column_alone, decimal_mark, entered, revise
from egviz.ui.session import choices as kept_choices
from egviz.ui.session import remembered, session
from egviz.ui.widgets import chart, say_note
from egviz.workspace import choosing

MOST_LISTED = 200
_CHOSEN, _HEADING = "data-column", "data-column-heading"
_METHODS = {"auto": "Automatic", "quantiles": "Quantiles", "width": "Equal width", "cuts": "Own cuts"}
_SCALES = {"auto": "Automatic", "none": "As it is", "log": "Logarithm", "ranks": "Ranks"}
_ROLES_HELP = (
    "A **category** has one level for each value. **Ordered** levels run from low to high, as ratings do. "
    "A **measurement** is a number on a scale. A **frequency** says how many observations its row stands for."
)


def show(
    columns: Sequence[ColumnReading], table: Table | None, choices: Choices, meanings: Mapping[str, str]
) -> None:
    choices = choices.by_name()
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
                **choice(
                    "data-variables", [c.name for c in columns if _is_variable(c)], choosing.with_variables
                ),
            )
    names = [column.name for column in listed]
    kept = kept_choices()
    if kept.get(_CHOSEN) not in names and kept.get(_HEADING) in (
        headings := [c.heading or c.name for c in listed]
    ):
        kept[_CHOSEN] = names[headings.index(kept[_HEADING])]  # it was renamed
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
        kept[_HEADING] = column.heading or column.name
        if not column.levels:
            table = column_alone(column.name, next((c.name for c in columns if c.role == "frequency"), None))
        _edit_column(column, table, choices)


def _is_variable(column: ColumnReading) -> bool:
    return column.role in VARIABLE_ROLES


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
            [c for c in columns if any(part in f"{c.name} {c.description}".casefold() for part in parts)]
            if parts
            else columns
        )
        st.button(
            "Use only these",
            disabled=not (parts and matching),
            on_click=revise,
            args=(lambda old: choosing.with_variables(old, (column.name for column in matching)),),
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
    say_note(f"Showing {len(shown):,} of {counted(len(matching), 'matching column' if parts else 'column')}.")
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
            "Meaning": [meanings.get(column.name, column.description) for column in columns],
            "Levels and notes": [column.details for column in columns],
        }
    )

    def clicked() -> None:
        for row, _ in entered("data-overview").selection.cells:
            kept_choices()[_CHOSEN] = names[row]

    needless = {title: not frame[title].any() for title in ("Meaning", "Missing")} | {
        "Distribution": not table
    }
    st.dataframe(
        frame,
        hide_index=True,
        height="content" if len(frame) < 10 else 350,
        column_order=[title for title in frame.columns if not needless.get(title)],
        column_config={
            "Distribution": st.column_config.BarChartColumn(y_min=0, width=110, color=BLUE),
            "Meaning": st.column_config.TextColumn(width=220),
        },
        placeholder="",
        key="data-overview",
        on_select=clicked,
        selection_mode="single-cell",
    )


def _edit_column(column: ColumnReading, table: Table | None, choices: Choices) -> None:
    name = column.name
    if column.description:
        say_note(column.description[:400])
    st.segmented_control(
        "Role",
        ROLE_WORDS,
        format_func=lambda role: ROLE_WORDS[role].capitalize(),
        required=True,
        help=_ROLES_HELP,
        **choice("data-role", column.role, lambda old, role: choosing.with_role(old, name, role)),
    )
    if column.role == "category" and session().notice.startswith(
        f"{column.heading or name} is to be ordered"
    ):
        _ask_order(column, choices)
    elif table:
        chart(distribution_figure(table, name, 170), "data-distribution")
    facts = [
        f"{counted(column.distinct, 'different value')} before any rows are dropped"
        if table and table.reading and table.reading.rows_dropped
        else counted(column.distinct, "different value"),
        f"{column.missing:,} missing" * bool(column.missing),
    ]
    why = f"Left out: {column.note}." if column.role == "omit" else column.note and f"Note: {column.note}."
    say_note(f"{', '.join(filter(None, facts))}. {why}")
    if column.role == "measurement":
        _scale_and_bins(column, choices)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Rename"):
            _rename(column)
        if column.role in ("category", "ordered") and column.found:
            with st.popover("Merge levels"):
                _merge(column, choices)
            with st.popover("Declare levels"):
                _declare(column, choices)
        with st.popover("Missing codes"):
            st.text_area(
                "Cells of this column that mean “missing”, one to a line",
                width=300,
                **choice(
                    "data-missing-in",
                    "\n".join(choices.missing_in.get(name, ())),
                    lambda old, text: choosing.with_missing_in(old, name, text.splitlines()),
                    typed=True,
                ),
            )
        if (reset := choosing.as_found(choices, name)) != choices:
            st.button("Reset", on_click=revise, args=(lambda _: reset,), help="Read this column as at first.")
    if column.missing and _is_variable(column) and choices.missing != "level":
        st.checkbox(
            "Make “missing” a level of this column",
            **choice(
                "data-missing-level",
                name in choices.missing_as_level,
                lambda old, kept: choosing.with_missing_level(old, name, kept),
            ),
        )


def _scale_and_bins(column: ColumnReading, choices: Choices) -> None:
    name = column.name
    binning = choices.bins.get(name, choices.binning)

    def rescaled(old: Choices, scale: Literal["auto"] | Scale) -> Choices:
        if scale == "auto":
            return choosing.with_scale(old.changed(scale="auto"), name, None)
        return choosing.with_scale(old, name, scale)

    def rebinned(field: str, old: Choices, value: object) -> Choices:
        if value == "auto":
            return choosing.with_binning(old.changed(binning=None), name, None)
        start = binning or Binning()
        if value == "cuts" and not start.cuts:
            # Own cuts start from the present ones, which close the names of the bins.
            ends = (level.rstrip("]").split()[-1] for level in column.levels if level[0] in "≤(")
            start = start.changed(cuts=tuple(map(float, ends)) or (0,))
        return choosing.with_binning(old, name, start.changed(**{field: value}))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not binning:
            st.selectbox(
                "Scale",
                _SCALES,
                format_func=_SCALES.__getitem__,
                help="Ranks are scored as normal scores, so that a long tail or an outlier makes no false "
                "edge. Automatic takes them where a column is clearly skewed or heavy-tailed.",
                **choice("data-column-scale", choices.scales.get(name, choices.scale), rescaled),
            )
        st.selectbox(
            "Bins",
            _METHODS,
            format_func=_METHODS.__getitem__,
            help="Automatic keeps the values, and uses thirds only where a model needs counts. "
            "Any other choice replaces the values by their bins.",
            **choice("data-bin-method", binning.method if binning else "auto", partial(rebinned, "method")),
        )
        if binning and binning.method == "cuts":
            st.text_input(
                "Cuts",
                help="Numbers with spaces between. A value equal to a cut goes in the lower bin.",
                **choice(
                    "data-bin-cuts",
                    " ".join(map(number_text, binning.cuts)).replace(".", mark := decimal_mark()),
                    lambda old, text: rebinned("cuts", old, parse_numbers(text, mark)),
                    typed=True,
                ),
            )
        elif binning:
            count = choice("data-bin-count", binning.count, partial(rebinned, "count"))
            st.number_input("How many", 2, MAX_BINS, **count)


def _rename(column: ColumnReading) -> None:
    def renamed(old: Choices) -> Choices:
        return choosing.with_name(old, column.name, entered("data-name"))

    with st.form("data-rename", border=False, clear_on_submit=True, width=340):
        st.text_input("New name", key="data-name", max_chars=100, placeholder=column.heading or column.name)
        say_note("The graph and your knowledge follow. Leave it empty for the file's own name.")
        st.form_submit_button("Rename", on_click=revise, args=(renamed,), key="data-rename-go")


def _merge(column: ColumnReading, choices: Choices) -> None:
    def merged(old: Choices) -> Choices:
        return choosing.with_merge(old, column, entered("data-merge-levels"), entered("data-merge-name"))

    with st.form("data-merge", border=False, clear_on_submit=True, width=340):
        st.multiselect(
            "Levels to merge, or one to rename",
            choosing.mergeable_levels(choices, column),
            key="data-merge-levels",
        )
        st.text_input("New name", key="data-merge-name", placeholder="By default, their names joined by “or”")
        st.form_submit_button("Merge", on_click=revise, args=(merged,), key="data-merge-go")


def _declare(column: ColumnReading, choices: Choices) -> None:
    levels = choices.levels.get(column.name) or choosing.mergeable_levels(choices, column)
    st.text_area(
        "All the levels, one to a line, in order",
        width=340,
        height=170,
        **choice(
            "data-levels",
            "\n".join(levels),
            lambda old, text: choosing.with_levels(old, column.name, text.splitlines()),
            typed=True,
        ),
    )
    if column.role == "ordered":
        say_note("From the lowest to the highest.")
    else:
        say_note("A level that no row has still takes its share of the prior.")


def _ask_order(column: ColumnReading, choices: Choices) -> None:
    def ordered(old: Choices) -> Choices:
        declared = choosing.with_levels(old, column.name, entered("data-order"))
        return choosing.with_role(declared, column.name, "ordered")

    with st.form("data-ordering", border=False):
        levels = choosing.mergeable_levels(choices, column)
        st.multiselect("Pick every level, from the lowest to the highest", levels, key="data-order")
        st.form_submit_button("Use this order", on_click=revise, args=(ordered,), type="primary")
