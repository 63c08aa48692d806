"""Short pieces of work on many threads, done one after another in the order of their coming."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Turns:
    """Threads that share the interpreter all end late. One that passes `seconds` holds up no other."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._lock = seconds, threading.Lock()
        self._last: tuple[threading.Event, threading.Event] | None = None

    @contextmanager
    def taken(self) -> Iterator[None]:
        begun, ended = own = threading.Event(), threading.Event()
        with self._lock:
            before, self._last = self._last, own
        try:
            if before:
                before[0].wait()
                before[1].wait(self._seconds)
            begun.set()
            yield
        finally:
            begun.set()
            ended.set()
