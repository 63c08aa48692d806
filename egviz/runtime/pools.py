"""Where tasks run: local processes, or a Dask cluster. Each worker receives their common context once."""

import os
import pickle
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from importlib import import_module
from importlib.metadata import version
from typing import Any, Protocol, TypeVar

from egviz.errors import EgvizError, listing
from egviz.runtime.worker import SERVING, Channel, Signal, Worker, WorkerDied

T = TypeVar("T")
CONNECT_SECONDS = 5
# Starting processes takes a second or two, and their caches start empty.
WORTH_STARTING_SECONDS, WORTH_SENDING_SECONDS = 6.0, 0.1


class Caller(Signal, Protocol):
    """What a task sees of the process that sent it."""

    def send(self, event: object) -> None: ...


Task = Callable[[Any, Caller], T]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalPool:
    """A thread executor, each of whose threads waits on a process of its own."""

    def __init__(self, context: object, size: int) -> None:
        self.size = size
        self._context = context
        self._executor = ThreadPoolExecutor(size)
        self._own = threading.local()
        self._workers: list[Worker] = []
        self._lock = threading.Lock()
        self._stopped = False

    def submit(self, task: Task[T], on_event: Callable[[Any], object]) -> Future[T]:
        return self._executor.submit(self._call, task, on_event)

    def _call(self, task: Task[T], on_event: Callable[[Any], object]) -> Any:
        new = not hasattr(self._own, "worker")
        with self._lock:
            if self._stopped:
                raise WorkerDied("The search was stopped.")
            if new:
                self._own.worker = Worker()
                self._workers.append(self._own.worker)
        return self._own.worker.call(partial(_with_context, task, self._context if new else None), on_event)

    def stop(self) -> None:
        """Ask every task to return early."""
        with self._lock:
            self._stopped = True
        for worker in self._workers:
            # A worker that is still starting does not read its pipe.
            threading.Thread(target=worker.stop, daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._stopped = True
        for worker in self._workers:
            worker.kill()
        self._executor.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()


_received: list[object] = []


def _with_context(task: Task[T], context: object, channel: Channel) -> T:
    if context is not None:
        _received.append(context)
    return task(_received[0], channel)


class DaskPool:
    """The cluster's scheduler and workers need the same version of egviz."""

    def __init__(self, context: object, address: str) -> None:
        try:
            dask = import_module("distributed")
        except ImportError:
            raise EgvizError('A scheduler needs Dask: pip install "egviz[dask]".') from None
        try:
            self._client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise EgvizError(f"No Dask scheduler answers at {address}.") from None
        self.size = sum(self._client.nthreads().values())
        if fault := self._fault():
            self._client.close()
            raise EgvizError(f"The Dask cluster at {address} {fault}.")
        self._name = f"egviz-{uuid.uuid4().hex}"
        self._stopped = dask.Event(self._name, self._client)
        # As a task, not scattered data, the context survives the loss of the worker that holds it.
        self._context = self._client.submit(bytes, pickle.dumps(context), pure=False)
        self._executor = self._client.get_executor(pure=False)

    def _fault(self) -> str:
        if not self.size:
            return "has no workers"
        # The question is a function of the standard library, which a machine without egviz can answer.
        own, found = version("egviz"), self._client.run(version, "egviz", on_error="return")
        try:
            found["the scheduler"] = self._client.run_on_scheduler(version, "egviz")
        except ImportError as error:
            found["the scheduler"] = error
        lacking = [
            f"{where} has {v if isinstance(v, str) else 'none'}" for where, v in found.items() if v != own
        ]
        return f"needs egviz {own} installed throughout, but {listing(lacking, 3)}" if lacking else ""

    def submit(self, task: Task[T], on_event: Callable[[Any], object]) -> Future[T]:
        future: Future[T] = self._executor.submit(_on_cluster, pickle.dumps(task), self._context, self._name)
        return future

    def stop(self) -> None:
        self._stopped.set()

    def close(self) -> None:
        self.stop()
        self._executor.shutdown(wait=False)
        self._client.close()


class _ClusterCaller:
    """Asks the scheduler about the stop signal a few times a second. A task reports only when it ends."""

    def __init__(self, name: str) -> None:
        self._stopped = import_module("distributed").Event(name)
        self._due = 0.0

    def is_set(self) -> bool:
        if time.monotonic() < self._due:
            return False
        self._due = time.monotonic() + 0.2
        return bool(self._stopped.is_set())

    def send(self, event: object) -> None:
        pass


def _on_cluster(task: bytes, context: bytes, name: str) -> Any:
    # Each task has its own copy, as a worker's threads must not share a context's caches.
    return pickle.loads(task)(pickle.loads(context), _ClusterCaller(name))


class Workers:
    """A pool that is started when it is first needed. `size` is by default one process per core."""

    def __init__(self, context: object, size: int | None, scheduler: str | None) -> None:
        self._context, self._scheduler = context, scheduler
        self._size = size or (1 if SERVING.is_set() else cores())
        self._demanded = scheduler is not None or (size or 1) > 1
        self._pool: LocalPool | DaskPool | None = DaskPool(context, scheduler) if scheduler else None

    def pays(self, tasks: int, seconds_each: float) -> bool:
        if tasks < 2 or self._demanded:
            return tasks >= 2
        worth = WORTH_SENDING_SECONDS if self._pool else WORTH_STARTING_SECONDS
        return self._size > 1 and tasks * seconds_each > worth

    def pool(self) -> LocalPool | DaskPool:
        if self._pool is None:
            context, address = self._context, self._scheduler
            self._pool = DaskPool(context, address) if address else LocalPool(context, self._size)
        return self._pool

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()
            self._pool = None
