"""Each browser tab's work, held by the server so that it outlives a refresh."""

import secrets
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from egviz.ui.jobs import Jobs
from egviz.workspace.state import Workspace

GRACE_SECONDS = 8.0  # a refresh comes back well within this; a closed tab does not
# On one's own computer a tab that the browser has put to sleep looks closed, and its work must wait for it.
IDLE_SECONDS, IDLE_SECONDS_IN_A_ROOM = 30 * 86_400.0, 2 * 3600.0
MAX_IDLE_DESKS = 200

T = TypeVar("T")


@dataclass(eq=False)
class Desk:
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


class Desks:
    """All visitors' desks. Only its random token, which stays in the tab's storage, leads to one."""

    def __init__(self) -> None:
        self.idle_seconds = IDLE_SECONDS
        self._desks: dict[str, Desk] = {}
        self._lock = threading.Lock()

    def find(self, token: str) -> Desk | None:
        return self._desks.get(token)

    def attend(self, desk: Desk) -> Desk:
        with self._lock:
            desk.tabs += 1
            self._desks[desk.token] = desk
        return desk

    def leave(self, desk: Desk) -> None:
        with self._lock:
            desk.tabs -= 1
            desk.left_at = time.monotonic()

    def keep_sweeping(self) -> None:
        while True:
            time.sleep(1)
            self.sweep()

    def sweep(self, now: float | None = None) -> None:
        """Stop the jobs of closed tabs, and evict desks that have been idle too long or are too many."""
        now = now or time.monotonic()
        with self._lock:
            idle = [
                desk for desk in self._desks.values() if not desk.tabs and now - desk.left_at >= GRACE_SECONDS
            ]
            idle.sort(key=lambda desk: -desk.left_at)
            for rank, desk in enumerate(idle):
                if rank >= MAX_IDLE_DESKS or now - desk.left_at >= self.idle_seconds:
                    del self._desks[desk.token]
        for desk in idle:
            desk.rest()
