"""This tab's session, and how a page and its widgets change it."""

import atexit
import secrets
import threading
from collections.abc import Callable, Container
from typing import Any, cast

import streamlit as st

from egviz.ui.sessions import Session, Sessions
from egviz.workspace.state import Workspace

Change = Callable[[Workspace], Workspace]
LOOPBACK = ("127.0.0.1", "localhost", "::1")
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")

SESSIONS = Sessions()


def session() -> Session:
    return cast(Session, st.session_state["session"])


def workspace() -> Workspace:
    return session().workspace


def update(change: Change) -> None:
    """Make a change. A refused one only leaves a notice."""
    session().update(change)


def change_button(label: str, change: Change, **options: Any) -> None:
    """A button that makes a change when it is pressed."""
    st.button(label, on_click=update, args=(change,), **options)


def holder() -> str:
    """This connection's name."""
    name: str = st.session_state.setdefault("holder", secrets.token_hex(8))
    return name


def attach(secret: str, token: str = "", held_as: str = "") -> None:
    """Give this connection the work that its tab had, or else its browser's latest."""
    _keep_house()
    if "session" not in st.session_state:
        SESSIONS.room |= reached_by_others()
        turn_to(SESSIONS.arrive(SESSIONS.browser(secret), token, held_as))
    elif (mine := session()).holder != holder():  # another tab took it up while this one slept
        _lease.clear()
        turn_to(SESSIONS.reopen(mine.browser, mine.token))
    _lease(session())


def reached_by_others() -> bool:
    """Whether the server listens beyond this computer, answers to another name, or is behind a proxy."""
    names = {st.get_option("server.address"), *(st.get_option("server.allowedHosts") or "*")}
    return not names.issubset(LOOPBACK) or any(header in st.context.headers for header in _PROXY_HEADERS)


def turn_to(other: Session) -> None:
    """Show other work in this tab. What was on screen stays among the recent work."""
    before: Session | None = st.session_state.get("session")
    if before is not None and before is not other and before.holder == holder():
        other.kept, before.kept, before.notice = before.kept, {}, ""
    other.holder = holder()
    _lease.clear()
    st.session_state["session"] = _lease(other)


# Streamlit releases these resources when its tab closes or reloads.
@st.cache_resource(scope="session", on_release=SESSIONS.leave, show_spinner=False)
def _lease(_session: Session) -> Session:
    return SESSIONS.attend(_session)


@st.cache_resource(show_spinner=False)
def _keep_house() -> None:
    threading.Thread(target=SESSIONS.keep_house, daemon=True).start()
    atexit.register(SESSIONS.save)


def bound(
    key: str,
    value: Any,
    change: Callable[[Workspace, Any], Workspace],
    typed: bool = False,
    labels: object = None,
) -> dict[str, Any]:
    """Arguments that make a widget show `value` and apply `change` to what the user picks.

    A browser sends every widget's value with each click, and may still have the one before. So a value that
    changed elsewhere gets a new widget, and only the user ever changes an old one. Text that was `typed`
    stays in its box when it is refused, so that it can be corrected. The browser knows an option by its
    label, so give any `labels` that may change.
    """
    state = st.session_state
    turn, last, labelled = state.setdefault("bound", {}).get(key, (0, value, labels))
    held = state.get(_numbered(key, turn), last)
    refused = typed and last == value and state.get("refused") == (key, held)
    turn += (held != value and not refused) or labels != labelled
    state["bound"][key], name = (turn, value, labels), _numbered(key, turn)
    # Set on every run, or a widget in a shut popover would come up empty.
    state[name] = held if refused else value

    def apply() -> None:
        picked = state[name]
        state["refused"] = None if session().update(lambda now: change(now, picked)) else (key, picked)

    return {"key": name, "on_change": apply}


def _numbered(key: str, turn: int) -> str:
    return f"{key}--{turn}" if turn else key


def remembered(
    key: str,
    default: Any,
    allowed: Container[Any] | None = None,
    kept: dict[str, Any] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """`bound` for a value that is no part of the work. It is `kept` across pages and refreshes."""
    values = choices() if kept is None else kept

    def remember(workspace: Workspace, value: object) -> Workspace:
        values[key] = value
        return workspace

    value = values.get(key, default)
    return bound(key, value if allowed is None or value in allowed else default, remember, **options)


def choices() -> dict[str, Any]:
    """The values that are `remembered`."""
    values: dict[str, Any] = session().kept.setdefault("widgets", {})
    return values


def forget(key: str) -> None:
    choices().pop(key, None)
