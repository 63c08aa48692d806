"""The accounts of one search: its budget, the best models so far, and the curve of its progress."""

from __future__ import annotations

import heapq
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

import numpy as np

from egviz.data.table import Floats
from egviz.searches.shortlist import Kept, Shortlist
from egviz.searches.space import M, Neighbourhood, Space

if TYPE_CHECKING:
    from egviz.searches.crew import Crew
    from egviz.searches.edges import EdgeProbabilities
    from egviz.searches.mc3 import Convergence

COMPILING = "Compiling the kernels, which happens once"
REPORT_SECONDS = 0.2
CURVE_RANKS = 10
MAX_CURVE_POINTS = 300

Ending = Literal["finished", "models", "seconds", "stopped", "failed"]


class Signal(Protocol):
    """Such as a threading.Event."""

    def is_set(self) -> bool: ...


class Spent(Exception):
    """Unwinds a search whose budget is gone, or that was told to stop. The ledger keeps what it found."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending


class Point(NamedTuple):
    """The best few log scores, best first, after this many models."""

    evaluated: int
    top: tuple[float, ...]


class Progress(NamedTuple):
    stage: str
    evaluated: int
    seconds: float
    fraction: float | None
    """How much of the stage or budget is done, if that is known."""
    best_score: float
    best_model: str | None
    curve: tuple[Point, ...]


class Ledger(Shortlist[M]):
    """Every score passes through here. Whichever call finds the budget gone raises Spent."""

    def __init__(
        self,
        space: Space[M],
        top: int = 250,
        max_models: int | None = None,
        seconds: float | None = None,
        stop: Signal | None = None,
        report: Callable[[Progress], object] | None = None,
    ) -> None:
        super().__init__(space, top)
        self.max_models = max_models
        self.seconds = seconds
        self.stop = stop
        self.report = report
        self.crew: Crew | None = None
        self.elsewhere: list[Progress] = []
        """The latest word from the parts that workers are still running."""
        self._parent: Ledger[M] | None = None

        self.evaluated = 0
        self._stage = "Searching"
        self.fraction: float | None = None
        self.curve: list[Point] = []

        self.proven = False
        """Whether the best model kept is the best of the whole space."""
        self.log_evidence: float | None = None
        """The log of the sum of exp(log_score) over the whole space."""
        self.path: list[M] = []
        self.edges: EdgeProbabilities | None = None
        self.convergence: Convergence | None = None
        self.draws: list[M] = []
        self.shares: tuple[int, ...] = ()
        self.replicates = 0
        self.notes: list[str] = []

        self._plotted = 0
        self._began = self._due = time.monotonic()
        self._paused_at: float | None = None

    @property
    def remaining(self) -> float:
        """The models left in the budget, which may be infinite."""
        return math.inf if self.max_models is None else self.max_models - self.evaluated

    @property
    def stage(self) -> str:
        return self._stage

    @stage.setter
    def stage(self, stage: str) -> None:
        # The clock stands still for the compiler, or the first short search would find nothing.
        elapsed, self._stage = self.elapsed, stage
        self._began, self._paused_at = time.monotonic() - elapsed, elapsed if stage == COMPILING else None
        if stage == COMPILING:
            self.announce()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began if self._paused_at is None else self._paused_at

    def score(self, model: M) -> float:
        value = self.space.log_score(model)
        self.keep(model, value)
        self.spend(1)
        return value

    def score_neighbour(self, neighbours: Neighbourhood[M], i: int) -> float:
        value = neighbours.log_score(i)
        if value > self.threshold:
            self._enter(Kept(neighbours.key(i), value, neighbours.model, i), len(neighbours))
        self.spend(1)
        return value

    def scan(self, neighbours: Neighbourhood[M]) -> Floats:
        """The scores of all the neighbours."""
        scores, done = np.empty(len(neighbours)), 0
        for batch in neighbours.batches():
            if len(batch) > self.remaining:
                batch = batch[: int(self.remaining)]
            scores[done : done + len(batch)] = batch
            if len(batch) > 1 or (len(batch) and batch[0] > self.threshold):
                self.keep_batch(batch, neighbours.key, neighbours.model, done)
            done += len(batch)
            self.spend(len(batch))
        return scores

    def spend(self, models: int = 0) -> None:
        """Count models as evaluated, report progress if it is due, and end the search if it must end."""
        self.evaluated += models
        if self._plotted != self._entered:
            self._plot()
        if self.max_models is not None and self.evaluated >= self.max_models:
            raise Spent("models")
        if self._parent is not None:
            self._parent.spend()
        now = time.monotonic()
        if now >= self._due:
            self._due = now + REPORT_SECONDS
            self.announce()
        if self.stop is not None and self.stop.is_set():
            raise Spent("stopped")
        if self.seconds is not None and self.elapsed >= self.seconds:
            raise Spent("seconds")

    def begin(self, stage: str, fraction: float | None = None) -> None:
        """Say at once what comes next, as it may be a while before the next report."""
        self.stage, self.fraction, self._due = stage, fraction, 0.0
        self.spend()

    @contextmanager
    def aside(
        self, space: Space[M] | None = None, seconds: float | None = None, top: int = 1
    ) -> Iterator[Ledger[M]]:
        """A ledger for side work, which ends quietly when its seconds are up, and also when this one ends."""
        side = Ledger(self.space if space is None else space, top, seconds=seconds)
        side._parent = self
        if space is None:
            side.crew, side.report = self.crew, lambda now: self.begin(now.stage, now.fraction)
        try:
            yield side
        except Spent as spent:
            if spent.ending != "seconds" or seconds is None:
                raise
        finally:
            self.notes += side.notes

    def announce(self) -> None:
        if self.report is not None:
            self.report(self.progress())

    def progress(self) -> Progress:
        evaluated = self.evaluated + sum(part.evaluated for part in self.elsewhere)
        evaluated = min(evaluated, self.max_models or evaluated)
        shares = [self.fraction, self.seconds and self.elapsed / self.seconds]
        shares.append(self.max_models and evaluated / self.max_models)
        fraction = max((min(share, 1.0) for share in shares if share is not None), default=None)
        score, model = self.best_score, str(self._best.model) if self._best else None
        for part in self.elsewhere:
            if part.best_score > score:
                score, model = part.best_score, part.best_model
        return Progress(self.stage, evaluated, self.elapsed, fraction, score, model, self.whole_curve())

    def extend_curve(self, curve: Sequence[Point]) -> None:
        """Add the steps up in the best score of a part that ran elsewhere, before its models are entered."""
        top = self._point().top
        for point in curve:
            if not top or point.top[0] > top[0] + 1e-9:
                top = (point.top[0], *top[: CURVE_RANKS - 1])
                self.curve.append(Point(self.evaluated + point.evaluated, top))

    def whole_curve(self) -> tuple[Point, ...]:
        """The curve up to this moment."""
        if not self._heap:
            return ()
        return (*(point for point in self.curve if point.evaluated < self.evaluated), self._point())

    def _point(self) -> Point:
        return Point(self.evaluated, tuple(heapq.nlargest(CURVE_RANKS, [entry[0] for entry in self._heap])))

    def _plot(self) -> None:
        last = self.curve[-1] if self.curve else None
        if last is None or self.best_score > last.top[0] or self.evaluated > 1.05 * last.evaluated:
            self._plotted = self._entered
            if len(self.curve) >= MAX_CURVE_POINTS:
                del self.curve[1::2]
            self.curve.append(self._point())
