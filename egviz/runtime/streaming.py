"""Long work that reports by callback, as a generator."""

import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, Protocol


class Signal(Protocol):
    """Such as a threading.Event."""

    def is_set(self) -> bool: ...


class _Either:
    def __init__(self, other: Signal | None) -> None:
        self.abandoned = False
        self._other = other

    def is_set(self) -> bool:
        return self.abandoned or (self._other is not None and self._other.is_set())


def streamed(
    work: Callable[..., Any], *arguments: Any, stop: Signal | None = None, **keywords: Any
) -> Iterator[Any]:
    """What `work` gives to its `progress`, then its value. Closing the generator tells the work to `stop`.

    The work has a thread, so that it can report from deep inside a slow step.
    """
    events: queue.SimpleQueue[Any] = queue.SimpleQueue()
    halt, outcome = _Either(stop), Future[Any]()

    def run() -> None:
        try:
            outcome.set_result(work(*arguments, progress=events.put, stop=halt, **keywords))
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
