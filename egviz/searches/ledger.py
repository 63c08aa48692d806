"""The accounts of one search: its budget, the best models so far, and the curve of its progress."""

from __future__ import annotations

import heapq
import math
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Generic, Literal, NamedTuple, Protocol

import numpy as np

from egviz.data.table import Floats
from egviz.searches.space import M, Neighbourhood, Space

if TYPE_CHECKING:
    from egviz.searches.crew import Crew
    from egviz.searches.edges import EdgeProbabilities
    from egviz.searches.mc3 import Convergence

COMPILING = "Compiling the counting kernels, which happens once"
REPORT_SECONDS = 0.2
CURVE_RANKS = 10
MAX_CURVE_POINTS = 300
MAX_HELD_NEIGHBOURS = 1_000_000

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


class Kept(Generic[M]):
    """A scored model that is not built until someone looks at it."""

    __slots__ = ("_build", "_index", "_model", "key", "log_score")

    def __init__(self, key: Hashable, log_score: float, build: Callable[[int], M], index: int = 0) -> None:
        self.key = key
        self.log_score = float(log_score)
        self._build: Callable[[int], M] | None = build
        self._index = index

    @staticmethod
    def of(key: Hashable, log_score: float, model: M) -> Kept[M]:
        return Kept(key, log_score, lambda _: model)

    def __reduce__(self) -> tuple[object, ...]:
        return Kept.of, (self.key, self.log_score, self.model)

    @property
    def model(self) -> M:
        if self._build is not None:
            self._model, self._build = self._build(self._index), None
        return self._model


class Ledger(Generic[M]):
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
        self.space = space
        self.top = top
        self.max_models = max_models
        self.seconds = seconds
        self.stop = stop
        self.report = report
        self.crew: Crew | None = None
        self.elsewhere: list[Progress] = []
        """The latest word from the parts that workers are still running."""
        self._parent: Ledger[M] | None = None

        self.evaluated = 0
        self.threshold = -math.inf
        """The score that a model must beat to be kept."""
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

        self._best: Kept[M] | None = None
        self._heap: list[tuple[float, int, Kept[M]]] = []
        self._keys: set[Hashable] = set()
        self._entered = self._plotted = self._held = 0
        self._began = self._due = time.monotonic()
        self._paused_at: float | None = None

    @property
    def best_score(self) -> float:
        return self._best.log_score if self._best else -math.inf

    @property
    def best_model(self) -> M:
        return self._best.model if self._best else self.space.empty()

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

    def ranked(self) -> list[Kept[M]]:
        """Best first; of equal scores, the one found first."""
        return [kept for _, _, kept in sorted(self._heap, reverse=True)]

    def narrow(self, top: int) -> None:
        """Keep fewer models from now on."""
        self.top = top
        while len(self._heap) > top:
            self._keys.remove(heapq.heappop(self._heap)[2].key)
        if len(self._heap) == top:
            self.threshold = self._heap[0][0]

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

    def keep(self, model: M, log_score: float) -> None:
        """Offer a model without charging for it."""
        if log_score > self.threshold:
            self._enter(Kept.of(self.space.key(model), log_score, model), 0)

    def keep_batch(
        self, scores: Floats, key: Callable[[int], Hashable], model: Callable[[int], M], first: int = 0
    ) -> None:
        """Offer the distinct models numbered from `first` without charging for them."""
        good = np.flatnonzero(scores > self.threshold)
        if len(good) > self.top:
            good = np.sort(good[np.argsort(-scores[good], kind="stable")[: self.top]])
        held = len(scores)
        for i, value in zip((good + first).tolist(), scores[good].tolist(), strict=True):
            if value > self.threshold and self._enter(Kept(key(i), value, model, i), held):
                held = 0

    def _enter(self, kept: Kept[M], held: int) -> bool:
        if kept.key in self._keys:
            return False
        self._keys.add(kept.key)
        self._entered += 1
        heapq.heappush(self._heap, (kept.log_score, -self._entered, kept))
        self.narrow(self.top)
        if kept.log_score > self.best_score:
            self._best = kept
        self._held += held
        if self._held > MAX_HELD_NEIGHBOURS:
            # An unbuilt model keeps its whole neighbourhood in memory.
            self._held = 0
            for _, _, entry in self._heap:
                _ = entry.model
        return True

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
