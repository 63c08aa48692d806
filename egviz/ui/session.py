"""Each browser tab's work, held by the server so that it outlives a refresh, and how a page changes it."""

import secrets
import threading
import time
from collections.abc import Callable, Container, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import streamlit as st

from egviz.errors import EgvizError
from egviz.ui.jobs import Jobs
from egviz.workspace.state import Workspace

GRACE_SECONDS = 8.0  # a refresh comes back well within this; a closed tab does not
# On one's own computer a tab that the browser has put to sleep looks closed, and its work must wait for it.
IDLE_SECONDS, IDLE_SECONDS_IN_A_ROOM = 30 * 86_400.0, 2 * 3600.0
MAX_IDLE_SESSIONS = 200

T = TypeVar("T")


@dataclass(eq=False)
class Session:
    """`kept` is for a page's own state. `notice` is the last refusal, until something succeeds."""

    workspace: Workspace
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    jobs: Jobs = field(default_factory=Jobs)
    kept: dict[str, Any] = field(default_factory=dict)
    notice: str = ""
    projector: bool = False
    lock: threading.RLock = field(default_factory=threading.RLock)
    tabs: int = 0
    left_at: float = field(default_factory=time.monotonic)
    _memos: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    def memo(self, name: str, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, remembered under `name` for as long as `key` stays equal."""
        entry = self._memos.get(name)
        if entry is None or entry[0] != key:
            entry = self._memos[name] = key, compute()
        return cast(T, entry[1])

    def rest(self) -> None:
        """Let go of all that can be had again."""
        self._memos.clear()
        self.jobs.stop_all()


class Sessions:
    """All visitors' sessions. Only its random token, which stays in the tab's storage, leads to one."""

    def __init__(self) -> None:
        self.idle_seconds = IDLE_SECONDS
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()

    def find(self, token: str) -> Session | None:
        return self._sessions.get(token)

    def attend(self, session: Session) -> Session:
        with self._lock:
            session.tabs += 1
            self._sessions[session.token] = session
        return session

    def leave(self, session: Session) -> None:
        with self._lock:
            session.tabs -= 1
            session.left_at = time.monotonic()

    def keep_sweeping(self) -> None:
        while True:
            time.sleep(1)
            self.sweep()

    def sweep(self, now: float | None = None) -> None:
        """Stop the jobs of closed tabs, and evict sessions that have been idle too long or are too many."""
        now = now or time.monotonic()
        with self._lock:
            idle = [
                session
                for session in self._sessions.values()
                if not session.tabs and now - session.left_at >= GRACE_SECONDS
            ]
            idle.sort(key=lambda session: -session.left_at)
            for rank, session in enumerate(idle):
                if rank >= MAX_IDLE_SESSIONS or now - session.left_at >= self.idle_seconds:
                    del self._sessions[session.token]
        for session in idle:
            session.rest()


Change = Callable[[Workspace], Workspace]

SESSIONS = Sessions()
opening: Callable[[], Workspace] = Workspace.figure_1
"""What a new visitor starts with. `egviz FILE...` replaces it."""


def session() -> Session:
    return cast(Session, st.session_state["session"])


def workspace() -> Workspace:
    return session().workspace


def update(change: Change) -> None:
    """Make a change. A refused one only leaves a notice."""
    updated(change)


def updated(change: Change) -> bool:
    """`update`, saying whether the change was made."""
    return update_session(session(), change)


def update_session(mine: Session, change: Change) -> bool:
    with mine.lock:
        try:
            mine.workspace, mine.notice = change(mine.workspace), ""
        except EgvizError as error:
            mine.notice = str(error)
        return not mine.notice


def change_button(label: str, change: Change, **options: Any) -> None:
    """A button that makes a change when it is pressed."""
    st.button(label, on_click=update, args=(change,), **options)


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


@contextmanager
def tucked(key: str, value: Any, change: Callable[[Workspace, Any], Workspace]) -> Iterator[dict[str, Any]]:
    """`bound` for a widget in a popover. While that is shut, the browser would go on sending its old value.

    So a value that was changed elsewhere gets a new widget.
    """
    turn = st.session_state.get(f"{key}:turn", 0)
    turn += st.session_state.get(f"{key}-{turn}", value) != value
    st.session_state[f"{key}:turn"] = turn
    with st.container(key=key):
        yield bound(f"{key}-{turn}", value, change)


def attach(token: str | None) -> None:
    """Give this connection the session that `token` names, or a new one."""
    found = SESSIONS.find(token or "")
    if found is not None and found is not st.session_state.get("session"):
        _lease.clear()
        st.session_state["session"] = found
    elif "session" not in st.session_state:
        st.session_state["session"] = Session(opening())
    _start_sweeping()
    _lease(session())


# Streamlit releases these resources when its tab closes or reloads.
@st.cache_resource(scope="session", on_release=SESSIONS.leave, show_spinner=False)
def _lease(_session: Session) -> Session:
    return SESSIONS.attend(_session)


@st.cache_resource(show_spinner=False)
def _start_sweeping() -> None:
    threading.Thread(target=SESSIONS.keep_sweeping, daemon=True).start()


def remembered(
    key: str,
    default: Any,
    allowed: Container[Any] | None = None,
    kept: dict[str, Any] | None = None,
    typed: bool = False,
) -> dict[str, Any]:
    """`bound` for a value that is no part of the workspace. It is `kept` across pages and refreshes."""
    values = session().kept.setdefault("widgets", {}) if kept is None else kept

    def remember(workspace: Workspace, value: object) -> Workspace:
        values[key] = value
        return workspace

    value = values.get(key, default)
    return bound(key, value if allowed is None or value in allowed else default, remember, typed)


def forget(key: str) -> None:
    session().kept.get("widgets", {}).pop(key, None)
