"""Work that a page starts, and leaves to a thread if it is not done at once. Searches have `jobs` instead."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from typing import Generic, TypeVar

import streamlit as st

from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.ui.session import session
from egviz.ui.widgets import say_answer, say_note
from egviz.workspace.state import Workspace
from egviz.workspace.steps import prepared

WAIT_SECONDS, POLL_SECONDS, UNWATCHED_SECONDS = 0.3, 0.5, 3.0
T = TypeVar("T")


class Task(Generic[T]):
    """Runs `stages`, which yields ever better answers and None between them. It rests while nobody looks."""

    def __init__(self, stages: Iterator[T | None], slow: bool = False) -> None:
        """Even the first stage of a `slow` task may be long, so the page waits for it only briefly."""
        self._stages, self._watched = stages, time.monotonic()
        self._error: Exception | None = None
        self._latest: T | None = None
        self._thread: threading.Thread | None = None
        self.done = False
        if slow:
            self._resume().join(WAIT_SECONDS)
            return
        # Others' turns at the processor should not count, or a busy server would leave more to poll for.
        deadline = time.thread_time() + WAIT_SECONDS
        while self._advance() and time.thread_time() < deadline:
            pass

    def _advance(self) -> bool:
        try:
            if (found := next(self._stages)) is not None:
                self._latest = found
        except StopIteration:
            self.done = True
        except Exception as error:  # the page that looks next raises it
            self._error, self.done = error, True
        return not self.done

    def latest(self) -> T | None:
        """The best answer so far. The page is drawn again when there is a better one."""
        done, latest = self.done, self._latest
        if self._error:
            raise self._error.with_traceback(None) if isinstance(self._error, EgvizError) else self._error

        @st.fragment(run_every=POLL_SECONDS)
        def watch() -> None:
            self._watched = time.monotonic()
            if self.done or self._latest is not latest:
                st.rerun()
            self._resume()

        if not done:
            watch()
        return latest

    def _resume(self) -> threading.Thread:
        if not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._go_on, daemon=True)
            self._thread.start()
        return self._thread

    def _go_on(self) -> None:
        while time.monotonic() - self._watched < UNWATCHED_SECONDS and self._advance():
            time.sleep(0)  # a page that is waiting goes first


def awaited(name: str, key: Hashable, compute: Callable[[], T]) -> T | None:
    """`compute()`, remembered for as long as `key` stays equal. It is None until that has ended."""
    return session().memo(name, key, lambda: Task((compute() for _ in range(1)), slow=True)).latest()


def still_filling(now: Workspace) -> bool:
    """Whether the score has yet to fill the data's gaps, which can take many seconds. If so, it says so."""
    data = now.dataset.data if now.dataset and not now.step.unknown else None
    if not (isinstance(data, Table) and data.gaps):
        return False
    step = now.step
    key = step.dataset, step.family, step.settings.changed(knowledge=None), step.variables
    if filling := awaited("filling", key, lambda: prepared(step)) is None:
        say_answer("Allowing for the gaps in the data")
        say_note("That is done once for this table. Meanwhile you can draw.")
    return filling
