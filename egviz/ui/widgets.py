"""Small pieces that every page uses. Users' text goes through them, and stays text."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

import plotly.graph_objects as go
import streamlit as st

from egviz.errors import EgvizError, decimals, number
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.panels.evidence import scoring_account
from egviz.panels.markup import GLOSSARY as GLOSSARY
from egviz.panels.markup import Html as Html
from egviz.panels.markup import Style, paragraph
from egviz.panels.markup import figure as figure
from egviz.panels.markup import joined as joined
from egviz.panels.markup import strong as strong
from egviz.panels.markup import term as term
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.svg import graph_svg
from egviz.scores.scoring import Scoring

_GATHERING = ContextVar[list[str] | None]("gathering", default=None)

T = TypeVar("T")


def plain(text: str) -> str:
    """Text for anything that reads Markdown: labels, captions, alerts and `help`."""
    # Links, emoji and arrows are found after escapes are undone, so an invisible joiner breaks them up.
    text = re.sub(
        r"(:(?=\S)|@|(?<=www)(?=\.)|[-<>~](?=[-=>]))", "\\1\u2060", " ".join(text.splitlines()), flags=re.I
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def say(*parts: str, style: Style = "text") -> None:
    """One paragraph, from plain strings and `term`s or `strong`s."""
    html(paragraph(*parts, style=style))


def show(parts: Iterable[str]) -> None:
    """The markup that `panels` gives."""
    for part in parts:
        html(part)


def html(markup: str) -> None:
    if (parts := _GATHERING.get()) is None:
        st.html(markup)
    else:
        parts.append(markup)


@contextmanager
def gathered() -> Iterator[None]:
    """The block's `html` becomes one element, as the browser's time for a click grows with their number.

    It must hold nothing else.
    """
    token = _GATHERING.set(parts := list[str]())
    try:
        yield
    finally:
        _GATHERING.reset(token)
        if parts:
            html(f'<div class="eg-stack">{"".join(parts)}</div>')


say_answer = partial(say, style="answer")
say_note = partial(say, style="note")
say_fault = partial(say, style="witness")


def refusal(message: str) -> None:
    """The alert for something that was asked for and cannot be done."""
    st.error(plain(message), icon=":material/block:")


@contextmanager
def reporting(show: Callable[[str], object] = say_fault) -> Iterator[None]:
    """An `EgvizError` ends the block and is shown in its place, and the rest of the page goes on."""
    try:
        yield
    except EgvizError as error:
        show(str(error))


def switch(label: str, options: Collection[str], **more: Any) -> str:
    """One of a row of views, at the start the first. Only a screen reader hears the `label`."""
    picked: str = st.segmented_control(
        label, options, default=next(iter(options)), required=True, label_visibility="collapsed", **more
    )
    return picked


@contextmanager
def open_tab(panels: Mapping[str, T], key: str) -> Iterator[T]:
    """A tab for each of the `panels`. The block runs inside the open one, and gets its panel."""
    tabs = zip(st.tabs(list(panels), key=key, on_change="rerun"), panels.values(), strict=True)
    tab, panel = next((tab, panel) for tab, panel in tabs if tab.open)
    with tab:
        yield panel


def give_or_take(value: float, spread: float) -> str:
    """In ordinary digits, however large.

    >>> give_or_take(434_321.7, 51_230.4), give_or_take(-0.01234, 0.0021)
    ('434,322 ± 51,230', '−0.0123 ± 0.0021')
    """
    return f"{number(value, decimals(spread))} ± {number(spread, decimals(spread))}"


def scoring_note(scoring: Scoring | None, prior: bool = True) -> None:
    """The score and, where it ranks models, the `prior`. What was done to the columns unfolds beneath."""
    if scoring:
        html(scoring_account(scoring, prior))


def picture(
    graph: MixedGraph, positions: Positions | None = None, marks: Marks = PLAIN, height: int = 160
) -> None:
    """A still graph that follows the theme and the projector setting."""
    svg = graph_svg(graph, positions, marks).replace("<svg ", f'<svg style="height:{height / 15:.1f}rem" ', 1)
    # st.html would strip the SVG.
    st.markdown(f'<div class="eg-picture">{svg}</div>', unsafe_allow_html=True)


def chart(figure: go.Figure, key: str, **options: Any) -> Any:
    return st.plotly_chart(figure, key=key, config={"displayModeBar": False}, **options)


def file_box(label: str, key: str, take: Callable[[str, bytes], object], **options: Any) -> None:
    """Passes on a file's name and content. The box then empties, so that the same file can be given again."""
    name = f"{key}--{st.session_state.get(f'{key}:given', 0)}"

    def given() -> None:
        if file := st.session_state[name]:
            st.session_state[f"{key}:given"] = st.session_state.get(f"{key}:given", 0) + 1
            take(file.name, file.getvalue())

    st.file_uploader(label, key=name, on_change=given, **options)


def table_height(rows: int, most: int) -> int:
    """The pixels in which a data frame shows its heading and all its `rows`, but no more than `most`."""
    return min(35 * rows + 38, most)


_TYPES = {
    "csv": "text/csv",
    "html": "text/html",
    "json": "application/json",
    "pdf": "application/pdf",
    "png": "image/png",
    "svg": "image/svg+xml",
}


def download(
    label: str, make: Callable[[], str | bytes], filename: str, primary: bool = False, disabled: bool = False
) -> None:
    st.download_button(
        label,
        make,
        filename,
        _TYPES.get(filename.rpartition(".")[2], "application/octet-stream"),
        key=f"download-{filename.replace('.', '-')}",
        icon=":material/download:",
        type="primary" if primary else "secondary",
        disabled=disabled,
        on_click="ignore",
        width=185,
    )


def csv_download(make: Callable[[], str | bytes], filename: str) -> None:
    """A narrow button, for a row of controls."""
    st.download_button("CSV", make, filename, _TYPES["csv"], icon=":material/download:", on_click="ignore")


def explained_download(
    label: str, make: Callable[[], str | bytes], filename: str, purpose: str, **options: bool
) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        download(label, make, filename, **options)
        say_note(purpose)
