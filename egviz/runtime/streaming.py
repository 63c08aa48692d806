"""Long work that reports by callback, as a generator."""

import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import TypeVar

from egviz.searches.ledger import Signal

E = TypeVar("E")
T = TypeVar("T")


class _Either:
    def __init__(self, other: Signal | None) -> None:
        self.abandoned = False
        self._other = other

    def is_set(self) -> bool:
        return self.abandoned or (self._other is not None and self._other.is_set())


def streamed(work: Callable[[Callable[[E], object], Signal], T], stop: Signal | None) -> Iterator[E | T]:
    """What `work(report, stop)` reports, then its value. Closing the generator stops the work.

    The work has a thread, so that it can report from deep inside a slow step.
    """
    events: queue.SimpleQueue[E | Future[T]] = queue.SimpleQueue()
    halt, outcome = _Either(stop), Future[T]()

    def run() -> None:
        try:
            outcome.set_result(work(events.put, halt))
        except BaseException as error:
            outcome.set_exception(error)
        events.put(outcome)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        while not isinstance(event := events.get(), Future):
            yield event
        yield outcome.result()
    finally:
        halt.abandoned = True
        thread.join()
