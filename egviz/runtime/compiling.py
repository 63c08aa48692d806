"""Loading compiled kernels. The first time on a machine that takes seconds; numba then caches them."""

import atexit
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

_THREAD = "egviz-kernels"
# Loading from the cache takes less than this, and is not worth a mention.
_LOADING_SECONDS = 1.5


def loading(work: Callable[[], object]) -> Iterator[bool]:
    """Do `work` on a thread. Until it ends, say every so often whether it has proved to be compiling."""
    began, pool = time.monotonic(), ThreadPoolExecutor(1, _THREAD)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    while not wait([future], 0.05).done:
        yield time.monotonic() - began > _LOADING_SECONDS
    future.result()


def still_loading() -> bool:
    """Whether a stopped search has left the compiler at work. Python would wait for it before exiting."""
    return any(thread.name.startswith(_THREAD) for thread in threading.enumerate())


@cache
def _warming(module: str) -> tuple[subprocess.Popen[bytes], float]:
    process = subprocess.Popen([sys.executable, "-P", "-c", f"import {module}"], stdin=subprocess.DEVNULL)
    atexit.register(process.terminate)
    return process, time.monotonic()


def warm_in_background(*modules: str) -> bool:
    """Fill numba's cache from another process, started on the first call. True while it is compiling."""
    process, began = _warming(", ".join(modules))
    return process.poll() is None and time.monotonic() - began > _LOADING_SECONDS


@cache
def load_in_background(module: str, load: Callable[[], object]) -> None:
    """Call `load` on a thread, once another process has done any compiling."""

    def when_warm() -> None:
        if _warming(module)[0].wait() == 0:
            load()

    threading.Thread(target=when_warm, daemon=True).start()
