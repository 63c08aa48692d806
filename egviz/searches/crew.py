"""Runs the parts of a search side by side, and enters their finds as if they had run one after another."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, NamedTuple

from egviz.errors import EgvizError
from egviz.runtime.pools import Caller, DaskPool, LocalPool, Pool, cores
from egviz.runtime.worker import SERVING, WorkerDied
from egviz.searches.ledger import Ledger, Point, Progress, Spent
from egviz.searches.options import SearchOptions
from egviz.searches.parts import Part, T
from egviz.searches.space import M, Space

# Starting processes takes a second or two, and their caches start empty.
WORTH_STARTING_SECONDS = 6.0
WORTH_SENDING_SECONDS = 0.1
STOP_SECONDS = 0.7


class Return(NamedTuple):
    """What a part brings back from a worker."""

    evaluated: int
    found: list[tuple[Any, float]]
    curve: tuple[Point, ...]
    finished: bool
    outcome: Any


def _work(part: Part[T], top: int, budget: float, space: Space[Any], caller: Caller) -> Return:
    ledger = Ledger(space, top, None if budget == math.inf else int(budget), stop=caller, report=caller.send)
    steps, finished, outcome = part(ledger), False, None
    try:
        space.prepare(ledger)
        while True:
            next(steps)
    except StopIteration as end:
        finished, outcome = True, end.value
    except Spent:
        pass
    found = [(kept.model, kept.log_score) for kept in ledger.ranked()]
    return Return(ledger.evaluated, found, ledger.whole_curve(), finished, outcome)


class Crew:
    """The workers of one search, started when they are first needed."""

    def __init__(self, space: Space[Any], options: SearchOptions) -> None:
        self._space = space
        self._scheduler = options.scheduler
        self._size = options.workers or (1 if SERVING.is_set() else cores())
        self._demanded = options.scheduler is not None or (options.workers or 1) > 1
        if options.scheduler is None and type(space).__module__ == "__main__":
            # A worker cannot import a class that a script or notebook defined.
            self._size, self._demanded = 1, False
        self._pool: Pool | None = DaskPool(space, options.scheduler) if options.scheduler else None

    def pays(self, parts: int, seconds_each: float) -> bool:
        if parts < 2 or self._demanded:
            return parts >= 2
        worth = WORTH_SENDING_SECONDS if self._pool else WORTH_STARTING_SECONDS
        return self._size > 1 and parts * seconds_each > worth

    def run(
        self,
        ledger: Ledger[M],
        parts: Sequence[Part[T]],
        outcomes: list[T],
        shares: list[int],
        label: str | None,
    ) -> Iterator[object]:
        """Run the parts after those whose counts of models are in `shares`."""
        if self._pool is None:
            self._pool = (
                DaskPool(self._space, self._scheduler)
                if self._scheduler
                else LocalPool(self._space, self._size)
            )
        pool, waiting = self._pool, parts[len(shares) :]
        live: dict[int, Progress] = {}
        futures = [
            pool.submit(partial(_work, part, ledger.top, ledger.remaining), partial(live.__setitem__, i))
            for i, part in enumerate(waiting)
        ]
        for i, (part, future) in enumerate(zip(waiting, futures, strict=True)):
            if label:
                ledger.stage = f"{label} {len(shares) + 1:,} of {len(parts):,}, on {pool.size} workers"
                ledger.fraction = len(shares) / len(parts)
            try:
                while not wait([future], 0.05).done:
                    ledger.elsewhere = [progress for j, progress in list(live.items()) if j >= i]
                    ledger.spend()
                returned = _returned(future, ledger)
            except Spent:
                self._wind_up(ledger, futures[i:], shares)
                raise
            finally:
                ledger.elsewhere = []
            if returned.evaluated > ledger.remaining:
                # It went past what the earlier parts left of the budget, so it runs again to that point.
                self.close()
                yield from part(ledger)
            _enter(ledger, returned)
            shares.append(returned.evaluated)
            if returned.finished and ledger.remaining > 0:
                outcomes.append(returned.outcome)
            try:
                ledger.spend()
            except Spent:
                self._wind_up(ledger, futures[i + 1 :], shares)
                raise

    def _wind_up(self, ledger: Ledger[M], futures: Sequence[Future[Return]], shares: list[int]) -> None:
        """Stop the unfinished parts and keep what they found."""
        if self._pool is not None and ledger.remaining > 0:
            self._pool.stop()
            deadline = time.monotonic() + STOP_SECONDS
            for future in futures:
                wait([future], max(0.0, deadline - time.monotonic()))
                came = future.done() and not future.cancelled() and future.exception() is None
                if came and future.result().evaluated <= ledger.remaining:
                    _enter(ledger, future.result())
                    shares.append(future.result().evaluated)
                else:
                    shares.append(0)
            ledger.shares = tuple(shares)
        self.close()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()
            self._pool = None


def _returned(future: Future[Return], ledger: Ledger[M]) -> Return:
    try:
        return future.result()
    except Exception as error:
        lost = isinstance(error, WorkerDied) or type(error).__module__.startswith("distributed")
        if not lost and not future.cancelled():
            raise
        cause = str(error) if isinstance(error, EgvizError) else "The Dask cluster lost a part of the work."
        ledger.notes.append(f"{cause} These are the results up to then.")
        raise Spent("failed") from None


def _enter(ledger: Ledger[M], returned: Return) -> None:
    ledger.extend_curve(returned.curve)
    for model, score in returned.found:
        ledger.keep(model, score)
    ledger.evaluated += returned.evaluated
