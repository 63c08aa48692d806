"""Work that falls into independent parts: restarts, chains and bootstrap replicates.

What a search finds is defined by running its parts one after another. Workers only get there sooner.
"""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from egviz.runtime.pools import Caller, Workers
from egviz.runtime.worker import WorkerDied
from egviz.searches.method import SearchOptions, Steps, finished, stepped
from egviz.searches.run import Interrupted, Point, Progress, Run
from egviz.searches.space import M, Space

T = TypeVar("T")
Part = Callable[[Run[Any]], Steps[T]]
"""Picklable. It yields its steps and returns its outcome."""
Climb = Callable[[Run[M], M, Any, np.random.Generator], T | Steps[T]]
STOP_SECONDS = 0.7


def in_parts(run: Run[M], parts: Sequence[Part[T]], outcomes: list[T], label: str = "") -> Steps[None]:
    """Run the parts, adding to `outcomes` in order, and yield the steps of those that run in this process."""
    if len(run.part_models) == len(parts) and sum(run.part_models) == run.remaining:
        yield from _replayed(run, parts)
    counts: list[int] = []
    began, workers = time.monotonic(), None if run.out_of_work else run.workers
    for done, part in enumerate(parts):
        if label:
            run.stage, run.fraction = f"{label} {done + 1:,} of {len(parts):,}", done / len(parts)
        if workers and workers.pays(len(parts) - done, (time.monotonic() - began) / max(done, 1)):
            yield from _side_by_side(run, workers, parts, outcomes, counts, label)
            return
        before = run.evaluated
        outcomes.append((yield from part(run)))
        counts.append(run.evaluated - before)


def restarted(
    climb: Climb[M, T], runs: int, run: Run[M], start: M, options: SearchOptions, rng: np.random.Generator
) -> Steps[list[T]]:
    """One climb from `start`, and the rest from random models."""
    seeds = rng.integers(2**63, size=runs).tolist()
    parts = [partial(_restart, climb, None if i else start, options, seed) for i, seed in enumerate(seeds)]
    outcomes: list[T] = []
    yield from in_parts(run, parts, outcomes, "Run" if runs > 1 else "")
    return outcomes


def _restart(climb: Climb[M, T], start: M | None, options: SearchOptions, seed: int, run: Run[M]) -> Steps[T]:
    rng = np.random.default_rng(seed)
    return stepped(climb(run, run.space.random_model(rng) if start is None else start, options, rng))


def _replayed(run: Run[M], parts: Sequence[Part[T]]) -> Steps[None]:
    """Take each part as far as it had got when several were stopped at once."""
    for part, count in zip(parts, run.part_models, strict=True):
        if count and run.ending in (None, "models"):
            run.max_models, run.ending = run.evaluated + count, None
            with suppress(Interrupted):
                yield from part(run)
    run.spend()


class _Return(NamedTuple):
    """What a part brings back from a worker."""

    evaluated: int
    found: list[tuple[Any, float]]
    curve: tuple[Point, ...]
    outcome: list[Any]
    """Empty if the part did not finish."""


def _work(part: Part[T], top: int, budget: float, space: Space[Any], caller: Caller) -> _Return:
    run, outcome = Run(space, top, None if budget == math.inf else int(budget), None, caller, caller.send), []
    with suppress(Interrupted):
        space.prepare(run.load)
        outcome.append(finished(part(run)))
    return _Return(run.evaluated, [(k.model, k.log_score) for k in run.ranked()], run.whole_curve(), outcome)


def _side_by_side(
    run: Run[M], workers: Workers, parts: Sequence[Part[T]], outcomes: list[T], counts: list[int], label: str
) -> Steps[None]:
    """The parts after those whose models are in `counts`. Their finds are entered in order."""
    pool, first = workers.pool(), len(counts)
    live: dict[int, Progress] = {}
    futures = {
        i: pool.submit(partial(_work, parts[i], run.top, run.remaining), partial(live.__setitem__, i))
        for i in range(first, len(parts))
    }
    try:
        for i in range(first, len(parts)):
            if label:
                run.stage = f"{label} {i + 1:,} of {len(parts):,}, on {pool.size} workers"
                run.fraction = i / len(parts)
            while not wait([futures[i]], 0.05).done:
                run.elsewhere = [progress for j, progress in list(live.items()) if j >= i]
                run.spend()
            returned, run.elsewhere = _returned(futures[i], run), []
            if returned.evaluated > run.remaining:
                # It went past what the earlier parts left of the budget, so it runs again to that point.
                workers.close()
                yield from parts[i](run)
            counts.append(_enter(run, returned))
            outcomes += returned.outcome if run.remaining > 0 else []
            run.spend()
    except Interrupted:
        # Stop the unfinished parts, and keep what they found.
        run.elsewhere = []
        if run.remaining > 0:
            pool.stop()
            deadline = time.monotonic() + STOP_SECONDS
            for future in (futures[i] for i in range(len(counts), len(parts))):
                wait([future], max(0.0, deadline - time.monotonic()))
                came = future.done() and not future.cancelled() and future.exception() is None
                fits = came and future.result().evaluated <= run.remaining
                counts.append(_enter(run, future.result()) if fits else 0)
            run.part_models = tuple(counts)
        workers.close()
        raise


def _returned(future: Future[_Return], run: Run[M]) -> _Return:
    try:
        return future.result()
    except Exception as error:
        died = isinstance(error, WorkerDied)
        if died or future.cancelled() or type(error).__module__.startswith("distributed"):
            cause = str(error) if died else "The Dask cluster lost a part of the work."
            run.interrupt("failed", f"{cause} These are the results up to then.")
        raise


def _enter(run: Run[M], returned: _Return) -> int:
    run.extend_curve(returned.curve)
    for model, score in returned.found:
        run.keep(model, score)
    run.evaluated += returned.evaluated
    return returned.evaluated
