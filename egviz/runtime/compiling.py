"""Loading the compiled kernels. The first time on a machine that takes seconds; numba then caches them."""

from __future__ import annotations

import atexit
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from egviz.searches.ledger import Ledger

_MODULE = "egviz.scores.kernels"
_THREAD = "egviz-kernels"
# Loading from the cache takes less than this, and is not worth a mention.
_LOADING_SECONDS = 1.5


@cache
def kernels() -> ModuleType:
    return import_module(_MODULE)


def loaded() -> bool:
    return kernels.cache_info().currsize > 0


def load(ledger: Ledger[Any], work: Callable[[], object]) -> None:
    """Wait for `work` to load kernels, while the search goes on reporting and can still be stopped."""
    from egviz.searches.ledger import COMPILING

    stage, began, pool = ledger.stage, time.monotonic(), ThreadPoolExecutor(1, _THREAD)
    loading = pool.submit(work)
    pool.shutdown(wait=False)
    while not wait([loading], 0.05).done:
        if time.monotonic() - began > _LOADING_SECONDS:
            ledger.stage = COMPILING
        ledger.spend()
    loading.result()
    ledger.stage = stage


def still_loading() -> bool:
    """Whether a stopped search has left the compiler at work. Python would wait for it before exiting."""
    return any(thread.name.startswith(_THREAD) for thread in threading.enumerate())


@cache
def _warming() -> tuple[subprocess.Popen[bytes], float]:
    process = subprocess.Popen([sys.executable, "-P", "-c", f"import {_MODULE}"], stdin=subprocess.DEVNULL)
    atexit.register(process.terminate)
    return process, time.monotonic()


def warm_in_background() -> bool:
    """Fill numba's cache from another process, started on the first call. True while it is compiling."""
    process, began = _warming()
    return process.poll() is None and time.monotonic() - began > _LOADING_SECONDS
