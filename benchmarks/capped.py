"""Run one case in a forked process, under caps on its CPU time and memory. It needs Linux."""

import gc
import os
import pkgutil
import resource
import signal
import time
import traceback
from collections.abc import Callable
from importlib import import_module
from multiprocessing import get_context
from typing import Any, NamedTuple

import psutil

import egviz


class Outcome(NamedTuple):
    """Whether the case returned True, and any `fault`."""

    true: bool
    fault: str
    seconds: float
    megabytes: float


def load_everything() -> None:
    """So that no case pays for imports or for the compiler."""
    for module in pkgutil.walk_packages(egviz.__path__, "egviz."):
        if not module.name.startswith(("egviz.ui", "egviz._")):
            import_module(module.name)
    import_module("scipy.stats")
    for family in egviz.FAMILIES:
        data, more = (
            "heads" if "gaussian" in family else "czech",
            {"response": "A"} if family == "regression" else {},
        )
        egviz.search(data, "greedy", family=family, workers=1, **more)
    gc.freeze()


def capped(prepare: Callable[[], Callable[[], Any]], seconds: float, megabytes: float) -> Outcome:
    """Only what `prepare` returns is timed. The memory is the whole process's."""
    context = get_context("fork")
    reader, writer = context.Pipe(duplex=False)

    def child() -> None:
        value, fault, start = False, "", time.process_time()
        signal.signal(signal.SIGPROF, _out_of_time)
        try:
            case = prepare()
            start = time.process_time()
            signal.setitimer(signal.ITIMER_PROF, seconds)
            # Compiled code hears no signal.
            resource.setrlimit(resource.RLIMIT_CPU, (limit := int(start + seconds) + 3, limit))
            value = case() is True
        except BaseException:
            fault = traceback.format_exc(-8)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        writer.send(Outcome(value, fault, time.process_time() - start, peak))
        os._exit(0)

    (process := context.Process(target=child)).start()
    writer.close()
    try:
        while not reader.poll(0.02):
            if (used := psutil.Process(process.pid).memory_info().rss / 1e6) > megabytes:
                return Outcome(False, f"Over {megabytes:,} MB", 0.0, used)
        outcome: Outcome = reader.recv()
        return outcome
    except EOFError:
        process.join()
        return Outcome(False, f"Ended with status {process.exitcode}", seconds, 0.0)
    finally:
        process.kill()
        process.join()


def _out_of_time(*_: object) -> None:
    raise SystemExit("Out of time")
