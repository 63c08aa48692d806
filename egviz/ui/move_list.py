"""The changes on offer to a model, and the heading of the evidence for one. Three pages share them."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

import streamlit as st

from egviz.ui.session import Change, update
from egviz.ui.widgets import number, plain, say, strong
from egviz.workspace.history import History

T = TypeVar("T")


class MoveRow(NamedTuple):
    """One row. `weight` is its log Bayes factor, and `notes` go under its label."""

    label: str
    weight: float | None
    chosen: bool
    pick: Callable[[], None]
    exact: bool = True
    notes: Sequence[str] = ()


def move_list(
    name: str, ranked: Sequence[T], describe: Callable[[T], MoveRow], rows: int, version: Hashable
) -> None:
    """A page of buttons. The list starts again from the best whenever `version` changes."""
    listed, start = st.container(gap="xxsmall", key=f"list-{name}s"), 0
    if len(ranked) > rows:
        key = f"{name}s-page-{hash((version, len(ranked)))}"
        start = (st.pagination(-(-len(ranked) // rows), max_visible_pages=4, key=key) - 1) * rows
    for k, row in enumerate(map(describe, ranked[start : start + rows])):
        listed.button(
            _weight(row) + plain(row.label) + "".join(f"  \n:small[{plain(n)}]" for n in row.notes),
            key=f"{name}-{k}",
            type="primary" if row.chosen else "secondary",
            width="stretch",
            wrap=True,
            on_click=row.pick,
        )


def _weight(row: MoveRow) -> str:
    if row.weight is None:
        return ""
    return f"**{'' if row.exact else '≈ '}{number(row.weight, signed=True)}** &nbsp; "


def apply_row(label: str, change: Change, key: str, kind: Sequence[str] = ()) -> None:
    """The heading of a step not yet taken, with the button that takes it."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        say("On offer: ", *kind, strong(label))
        st.button("Apply", key=key, type="primary", on_click=update, args=(change,))


def taken_row(history: History, kind: Sequence[str] = (), back: int = 1) -> None:
    """The heading of the step just taken, which is weighed against the one `back` steps earlier."""
    since = f", against step {history.at - back}" if back > 1 else ""
    say(f"Step {history.at}, taken: ", *kind, strong(history.current.label), since)
