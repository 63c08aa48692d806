"""Work in the background: a worker process with the handle that calls it, and reports as a generator.

The worker is a fresh interpreter, so the caller's script needs no main guard and is never run again. It
exits as soon as its standard input closes, so it cannot outlive its parent. Messages each way are pickles.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any, Protocol

from egviz.errors import EgvizError

# The workers fill the cores between them.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
SERVING = threading.Event()
"""Set in a worker process, which keeps to one core."""


class WorkerDied(EgvizError):
    """The process ended in the middle of a call."""


class Channel(threading.Event):
    """A running function's link to its caller. It is also a stop signal."""

    def __init__(self, out: IO[bytes]) -> None:
        super().__init__()
        self._out = out
        self._lock = threading.Lock()

    def send(self, event: object, kind: str = "event") -> None:
        message = pickle.dumps((kind, event))
        with self._lock:
            self._out.write(message)
            self._out.flush()


class Worker:
    """One process that runs one call at a time."""

    def __init__(self) -> None:
        path = os.pathsep.join(entry or os.curdir for entry in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **ONE_THREAD, "PYTHONPATH": path},
            # Ctrl-C is for the parent, which then stops its workers and collects what they found.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._writing = threading.Lock()

    def call(self, function: Callable[[Channel], Any], on_event: Callable[[Any], object]) -> Any:
        """The value of `function(channel)` in the worker. What it sends on the channel goes to `on_event`."""
        assert self._process.stdout is not None
        self._write(pickle.dumps(function))
        while True:
            try:
                kind, value = pickle.load(self._process.stdout)
            except (EOFError, pickle.UnpicklingError, ValueError):
                self.kill()
                raise WorkerDied(
                    f"A worker process ended unexpectedly (exit code {self._process.returncode}), "
                    "perhaps for lack of memory."
                ) from None
            if kind == "value":
                return value
            if kind == "refused":
                raise EgvizError(value)
            if kind == "failed":
                raise RuntimeError(value)
            on_event(value)

    def give_way(self) -> None:
        """Let pages go first where cores are few. Its own workers inherit this."""
        if sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._process.pid, os.nice(0) + 5)

    def stop(self) -> None:
        """Ask the running call, and any later one, to finish early."""
        self._write(None)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        """End the process, once no call is waiting on it."""
        self.kill()
        for pipe in (self._process.stdin, self._process.stdout):
            assert pipe is not None
            with suppress(OSError):
                pipe.close()

    def _write(self, message: bytes | None) -> None:
        assert self._process.stdin is not None
        # A closed pipe means a dead worker, which `call` reports.
        with self._writing, suppress(OSError, ValueError):
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()


def relay(generator: Callable[..., Iterable[object]], heeds_stop: bool, channel: Channel) -> None:
    """In the worker: send on each item. A generator that takes no stop signal is left at its next item."""
    for item in generator(stop=channel) if heeds_stop else generator():
        channel.send(item)
        if channel.is_set() and not heeds_stop:
            return


def serve() -> None:
    SERVING.set()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Private copies of the pipes: a stray print cannot corrupt them, nor a child process inherit them.
    source, channel = os.fdopen(os.dup(0), "rb"), Channel(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    # On Windows, a library that looks at standard input as it loads would wait behind the listening thread.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                if (message := pickle.load(source)) is None:
                    channel.set()
                else:
                    calls.put(message)
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        message = calls.get()
        try:
            channel.send(pickle.loads(message)(channel), "value")
        except EgvizError as error:
            channel.send(str(error), "refused")
        except BrokenPipeError:
            os._exit(0)
        except Exception as error:
            traceback.print_exc()
            channel.send(f"{type(error).__name__}: {error}", "failed")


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
        while not isinstance(event := _awaited(events), Future):
            yield event
        yield outcome.result()
    finally:
        halt.abandoned = True
        thread.join()


def _awaited(events: queue.SimpleQueue[Any]) -> Any:
    """On Windows, Ctrl-C does not interrupt a wait, so each is short."""
    while True:
        with suppress(queue.Empty):
            return events.get(timeout=0.2)
