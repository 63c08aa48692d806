"""How a page reaches the visitor's workspace, and changes it."""

import threading
from collections.abc import Callable
from typing import Any, cast

import streamlit as st

from egviz.errors import EgvizError
from egviz.ui.desks import Desk, Desks
from egviz.workspace.state import Workspace

Change = Callable[[Workspace], Workspace]

DESKS = Desks()
opening: Callable[[], Workspace] = Workspace.figure_1
"""What a new visitor starts with. `egviz FILE...` replaces it."""


def desk() -> Desk:
    return cast(Desk, st.session_state["desk"])


def workspace() -> Workspace:
    return desk().workspace


def update(change: Change) -> None:
    """Make a change. A refused one only leaves a notice."""
    updated(change)


def updated(change: Change) -> bool:
    """`update`, saying whether the change was made."""
    return update_desk(desk(), change)


def update_desk(mine: Desk, change: Change) -> bool:
    with mine.lock:
        try:
            mine.workspace, mine.notice = change(mine.workspace), ""
        except EgvizError as error:
            mine.notice = str(error)
        return not mine.notice


def bound(
    key: str, value: Any, change: Callable[[Workspace, Any], Workspace], typed: bool = False
) -> dict[str, Any]:
    """Arguments that make a widget show `value` and apply `change` to what the user picks.

    Text that was `typed` stays in its box when it is refused, so that it can be corrected.
    """
    instead_of, refused = st.session_state.get(f"{key}:refused", (None, None))
    # Set on every run, or a widget that another page also has would come up empty.
    st.session_state[key] = refused if typed and refused is not None and instead_of == value else value

    def apply() -> None:
        picked = st.session_state[key]
        st.session_state[f"{key}:refused"] = value, None if updated(lambda w: change(w, picked)) else picked

    return {"key": key, "on_change": apply}


def seat(token: str | None) -> None:
    """Give this session the desk that `token` names, or a new one."""
    found = DESKS.find(token or "")
    if found is not None and found is not st.session_state.get("desk"):
        _lease.clear()
        st.session_state["desk"] = found
    elif "desk" not in st.session_state:
        st.session_state["desk"] = Desk(opening())
    _start_sweeping()
    _lease(desk())


# Streamlit releases a session's resources when its tab closes or reloads.
@st.cache_resource(scope="session", on_release=DESKS.leave, show_spinner=False)
def _lease(_desk: Desk) -> Desk:
    return DESKS.attend(_desk)


@st.cache_resource(show_spinner=False)
def _start_sweeping() -> None:
    threading.Thread(target=DESKS.keep_sweeping, daemon=True).start()
