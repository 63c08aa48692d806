"""Work that a page starts, and leaves to a thread if it is not done at once. Searches have `jobs` instead."""

import threading
import time
from collections.abc import Iterator
from typing import Generic, TypeVar

import streamlit as st

from egviz.errors import EgvizError

WAIT_SECONDS, POLL_SECONDS, UNWATCHED_SECONDS = 0.3, 0.5, 3.0
T = TypeVar("T")


class Task(Generic[T]):
    """Runs `stages`, which yields ever better answers and None between them. It rests while nobody looks."""

    def __init__(self, stages: Iterator[T | None]) -> None:
        self._stages, self._error, self._watched = stages, "", 0.0
        self._latest: T | None = None
        self._thread: threading.Thread | None = None
        self.done = False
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
        except EgvizError as error:
            self._error, self.done = str(error), True
        return not self.done

    def latest(self) -> T | None:
        """The best answer so far. The page is drawn again when there is a better one."""
        done, latest = self.done, self._latest
        if self._error:
            raise EgvizError(self._error)

        @st.fragment(run_every=POLL_SECONDS)
        def watch() -> None:
            self._watched = time.monotonic()
            if self.done or self._latest is not latest:
                st.rerun()
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._go_on, daemon=True)
                self._thread.start()

        if not done:
            watch()
        return latest

    def _go_on(self) -> None:
        while time.monotonic() - self._watched < UNWATCHED_SECONDS and self._advance():
            time.sleep(0)  # a page that is waiting goes first
