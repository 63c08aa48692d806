"""Background jobs: a library generator runs in a process of its own, a few at a time for the whole server."""

from __future__ import annotations

import inspect
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal

from egviz.errors import EgvizError
from egviz.runtime.pools import cores
from egviz.runtime.worker import Worker, WorkerDied, relay

MAX_EVENTS = 2_000
# How long a job may take to hand in its results after Stop, before its process is ended.
GRACE_SECONDS = {True: 5.0, False: 0.8}
TURN_SECONDS = 300.0

State = Literal["queued", "running", "done", "stopped", "failed"]


class Queue:
    """First come, first served. While others wait, a job is stopped once it has had a long turn."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.waiting: list[Job] = []
        self.running: list[Job] = []
        self.changed = threading.Condition()

    def admit(self, job: Job) -> bool:
        """Wait for the job's turn. False if it is stopped first."""
        with self.changed:
            while not job.stopping and (self.waiting[0] is not job or len(self.running) >= self.size):
                if self.waiting[0] is job and (longest := self.running[0]).seconds > TURN_SECONDS:
                    longest.stop("It was stopped after five minutes, as others were waiting for a turn.")
                self.changed.wait(1.0)
            self.waiting.remove(job)
            if admitted := not job.stopping:
                self.running.append(job)
            self.changed.notify_all()
            return admitted

    def leave(self, job: Job) -> None:
        with self.changed:
            self.running.remove(job)
            self.changed.notify_all()


# One core stays free for the app, where there are enough.
QUEUE = Queue(min(max(2, cores() - 1), 8))


class Job:
    """Starts, or queues, at once. The generator must be importable and its arguments and items picklable.

    A generator with a parameter `stop` is given a signal, and may still yield its results once that is set.
    `tag` is for the page: it says what the job was asked, so that a stale result can be recognised.
    `on_end` gets the last item, on the job's thread, whichever page the visitor is on by then.
    """

    def __init__(
        self,
        generator: Callable[[], Iterable[Any]],
        tag: object = None,
        on_end: Callable[[Any], object] | None = None,
        queue: Queue = QUEUE,
    ) -> None:
        self._on_end = on_end
        self.tag = tag
        self.state: State = "queued"
        self.latest: Any = None
        self.message: str | None = None
        """Why it failed, or was stopped by someone other than its owner."""
        self.stopping = False
        self._events: deque[Any] = deque(maxlen=MAX_EVENTS)
        self._queue = queue
        self._heeds_stop = "stop" in inspect.signature(generator).parameters
        self._worker: Worker | None = None
        self._began: float | None = None
        self._ended: float | None = None
        self._thread = threading.Thread(target=self._run, args=(generator,), daemon=True)
        with queue.changed:
            queue.waiting.append(self)
        self._thread.start()

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def events(self) -> list[Any]:
        """The items so far, or the last 2,000."""
        return list(self._events.copy())

    @property
    def ahead(self) -> int | None:
        """How many jobs wait before this one; None unless it is waiting for a place."""
        with self._queue.changed:
            if self in self._queue.waiting and len(self._queue.running) >= self._queue.size:
                return self._queue.waiting.index(self)
        return None

    @property
    def seconds(self) -> float:
        return 0.0 if self._began is None else (self._ended or time.monotonic()) - self._began

    def stop(self, message: str | None = None) -> None:
        """End the job and keep what it has found."""
        self._end(GRACE_SECONDS[self._heeds_stop and self.latest is not None], message)

    def cancel(self) -> None:
        """End the job at once, when nobody wants its results."""
        self._end(0.0, None)

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the job has ended within that time."""
        self._thread.join(seconds)
        return not self.active

    def _end(self, grace: float, message: str | None) -> None:
        with self._queue.changed:
            if not self.active or (self.stopping and grace):
                return
            self.stopping, self.message = True, message
            self._queue.changed.notify_all()
            worker = self._worker
        if worker is not None:
            # The first would block while the worker is still reading its arguments.
            for timer in (threading.Timer(0.0, worker.stop), threading.Timer(grace, worker.kill)):
                timer.daemon = True
                timer.start()

    def _run(self, generator: Callable[[], Iterable[Any]]) -> None:
        if not self._queue.admit(self):
            self.state = "stopped"
            return
        self._began, self.state = time.monotonic(), "running"
        failure = None
        try:
            with self._queue.changed:
                self._worker = None if self.stopping else Worker()
            if self._worker is not None:
                self._worker.give_way()
                self._worker.call(partial(relay, generator, self._heeds_stop), self._receive)
                if self._on_end is not None:
                    self._on_end(self.latest)
        except WorkerDied as error:
            failure = None if self.stopping else str(error)
        except EgvizError as error:
            failure = str(error)
        except Exception as error:
            failure = f"The job failed with an internal error. {error}"
        if self._worker is not None:
            self._worker.close()
        self._ended, self.message = time.monotonic(), failure or self.message
        self._queue.leave(self)
        self.state = "failed" if failure else "stopped" if self.stopping else "done"

    def _receive(self, event: Any) -> None:
        # A report with a `stage` is progress, which the next report supersedes.
        if self._events and hasattr(event, "stage") and type(self._events[-1]) is type(event):
            self._events[-1] = event
        else:
            self._events.append(event)
        self.latest = event


class Jobs(dict[str, Job]):
    """One visitor's jobs, by name."""

    def start(
        self,
        name: str,
        generator: Callable[[], Iterable[Any]],
        tag: object = None,
        on_end: Callable[[Any], object] | None = None,
    ) -> Job:
        """Start a job in place of any other of that name, which still hands in what it has found."""
        if name in self:
            self[name].stop()
        job = self[name] = Job(generator, tag, on_end)
        return job

    def current(self, name: str, tag: object) -> Job | None:
        """The job of that name, unless it was asked something else; that one is cancelled and forgotten."""
        if name in self and self[name].tag != tag:
            self.discard(name)
        return self.get(name)

    def discard(self, name: str) -> None:
        if (job := self.pop(name, None)) is not None:
            job.cancel()

    def stop_all(self) -> None:
        for job in list(self.values()):
            job.stop()
