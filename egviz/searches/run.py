"""One run of a search: its budget, the best models so far, and the curve of its progress."""

from __future__ import annotations

import heapq
import math
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, Literal, NamedTuple

import numpy as np

from egviz.data.table import Floats
from egviz.runtime.compiling import loading
from egviz.runtime.pools import Workers
from egviz.runtime.worker import Signal
from egviz.searches.space import M, Neighbourhood, Space

MAX_HELD_NEIGHBOURS = 1_000_000
SAME_SCORE = 1e-6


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


class Shortlist(Generic[M]):
    def __init__(self, space: Space[M], top: int) -> None:
        self.space = space
        self.top = top
        self.threshold = -math.inf
        """The score that a model must beat to be kept."""
        self._best: Kept[M] | None = None
        self._heap: list[tuple[float, int, Kept[M]]] = []
        self._keys: set[Hashable] = set()
        self._entered = self._held = 0
        self._until_best: int | None = None
        """The place of a new best in a batch that has not been counted yet."""

    @property
    def best_score(self) -> float:
        return self._best.log_score if self._best else -math.inf

    @property
    def best_model(self) -> M:
        return self._best.model if self._best else self.space.empty()

    def ranked(self) -> list[Kept[M]]:
        """Best first; of equal scores, the one found first."""
        return [kept for _, _, kept in sorted(self._heap, reverse=True)]

    def keep(self, model: M, log_score: float) -> None:
        """Offer a model that is already scored."""
        if log_score > self.threshold:
            self._enter(Kept.of(self.space.key(model), log_score, model), 0)

    def keep_batch(
        self, scores: Floats, key: Callable[[int], Hashable], model: Callable[[int], M], first: int = 0
    ) -> None:
        """Offer the distinct models numbered from `first`."""
        good = np.flatnonzero(scores > self.threshold)
        if len(good) > self.top:
            good = np.sort(good[np.argsort(-scores[good], kind="stable")[: self.top]])
        held, best = len(scores), self.best_score
        for i, value in zip((good + first).tolist(), scores[good].tolist(), strict=True):
            if value > self.threshold and self._enter(Kept(key(i), value, model, i), held):
                held = 0
        if self.best_score > best:
            self._until_best = int((scores >= self.best_score - SAME_SCORE).argmax()) + 1

    def _enter(self, kept: Kept[M], held: int) -> bool:
        if kept.key in self._keys:
            return False
        self._keys.add(kept.key)
        self._entered += 1
        heapq.heappush(self._heap, (kept.log_score, -self._entered, kept))
        if len(self._heap) > self.top:
            self._keys.remove(heapq.heappop(self._heap)[2].key)
        if len(self._heap) == self.top:
            self.threshold = self._heap[0][0]
        if kept.log_score > self.best_score:
            self._best = kept
        self._held += held
        if self._held > MAX_HELD_NEIGHBOURS:
            # An unbuilt model keeps its whole neighbourhood in memory.
            self._held = 0
            for _, _, entry in self._heap:
                _ = entry.model
        return True


REPORT_SECONDS = 0.2
CURVE_RANKS = 10
MAX_CURVE_POINTS = 300

Ending = Literal["finished", "models", "seconds", "work", "stopped", "failed"]


class Interrupted(Exception):
    """Unwinds a search whose budget is gone, or that was told to stop. `Run.ending` says which."""


class Point(NamedTuple):
    """The best few log scores, best first, after this many models."""

    evaluated: int
    top: tuple[float, ...]


class Progress(NamedTuple):
    """A report from a search under way.

    :param stage, fraction: What it is doing, and how much of that or of its budget is done, if known.
    :param evaluated, seconds: The models scored, and the time taken.
    :param best_score, best_model: The best so far, with the model as text.
    :param curve: The ten best scores against the number of models evaluated.
    :param compiling: Whether it is waiting for the compiler, with its clock stopped.

    >>> next(egviz.search_events("heads", "greedy")).evaluated
    1
    """

    stage: str
    evaluated: int
    seconds: float
    fraction: float | None
    best_score: float
    best_model: str | None
    curve: tuple[Point, ...]
    compiling: bool = False


class Run(Shortlist[M]):
    """A method scores its models here, and whichever call finds the budget gone raises `Interrupted`.

    :param space: The models.
    :param top: How many of the best to keep.
    :param max_models, seconds: The budget.
    :param stop, report: A signal to stop, and a function that hears of `Progress`.

    >>> run = egviz.Run(egviz.make_space("essential", "heads"))
    >>> len(run.scan(run.space.neighbours(run.best_model))), run.evaluated
    (6, 6)
    """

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
        self.max_models, self.seconds, self.stop, self.report = max_models, seconds, stop, report
        self.out_of_work: Callable[[], bool] | None = None
        """A limit on work that only this process can count, so that no part is sent to a worker."""
        self.evaluated, self.stage = 0, "Searching"
        self.fraction: float | None = None
        self.ending: Ending | None = None
        self.failure = ""
        self.workers: Workers | None = None
        self.elsewhere: list[Progress] = []
        """The latest word from the parts that workers are still running."""
        self.part_models: tuple[int, ...] = ()
        self._parent: Run[M] | None = None
        self._curve: list[Point] = []
        self._plotted = 0
        self._began = self._due = time.monotonic()
        self._paused_at: float | None = None

    @property
    def remaining(self) -> float:
        """The models left in the budget, which may be infinite."""
        return math.inf if self.max_models is None else self.max_models - self.evaluated

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began if self._paused_at is None else self._paused_at

    def score(self, model: M) -> float:
        """A model's log score. It is counted, and kept if it is among the best."""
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
            if len(batch) > 1:
                self.keep_batch(batch, neighbours.key, neighbours.model, done)
            elif len(batch) and (value := batch.item()) > self.threshold:  # too few to pay for numpy
                self._enter(Kept(neighbours.key(done), value, neighbours.model, done), 1)
            done += len(batch)
            self.spend(len(batch))
        return scores

    def spend(self, models: int = 0, until_best: int | None = None) -> None:
        """Count models as evaluated, report progress if it is due, and end the search if it must end.

        :param until_best: How many of these it took to reach a new best, where `keep_batch` cannot tell.
        """
        self.evaluated += models
        if self._plotted != self._entered:
            self._plot(max(models - (until_best or self._until_best or models), 0))
            self._until_best = None
        if self.ending or (self.max_models is not None and self.evaluated >= self.max_models):
            self.interrupt("models")
        if self._parent is not None:
            self._parent.spend()
        now = time.monotonic()
        if now >= self._due:
            self._due = now + REPORT_SECONDS
            if self.report is not None:
                self.report(self.progress())
        if self.stop is not None and self.stop.is_set():
            self.interrupt("stopped")
        if self.seconds is not None and self.elapsed >= self.seconds:
            self.interrupt("seconds")
        if self.out_of_work is not None and self.out_of_work():
            self.interrupt("work")

    def interrupt(self, ending: Ending, failure: str = "") -> None:
        """Every later `spend` raises too, so a method may catch this to return what it has."""
        self.ending, self.failure = self.ending or ending, self.failure or failure
        if failure and self._parent is not None:
            self._parent.interrupt(ending, failure)
        raise Interrupted

    def lift_budget(self) -> None:
        self.max_models = self.seconds = self.out_of_work = self.ending = None

    def begin(self, stage: str, fraction: float | None = None) -> None:
        """Say at once what comes next, as it may be a while before the next report."""
        self.stage, self.fraction, self._due = stage, fraction, 0.0
        self.spend()

    def load(self, work: Callable[[], object]) -> None:
        """The clock stands still for the compiler, or the first short search would find nothing."""
        try:
            for compiling in loading(work):
                if compiling and self._paused_at is None:
                    self._paused_at, self._due = self.elapsed, 0.0
                self.spend()
        finally:
            self._began, self._paused_at = time.monotonic() - self.elapsed, None

    def subrun(self, space: Space[M] | None = None, seconds: float | None = None, top: int = 1) -> Run[M]:
        """For side work, outside this run's count of models. It ends when this one does, if not before."""
        side = Run(self.space if space is None else space, top, seconds=seconds)
        side._parent = self
        if space is None:
            side.workers, side.report = self.workers, lambda now: self.begin(now.stage, now.fraction)
        return side

    def progress(self) -> Progress:
        evaluated = self.evaluated + sum(part.evaluated for part in self.elsewhere)
        evaluated = min(evaluated, self.max_models or evaluated)
        parts = [self.fraction, self.seconds and self.elapsed / self.seconds]
        parts.append(self.max_models and evaluated / self.max_models)
        fraction = max((min(done, 1.0) for done in parts if done is not None), default=None)
        score, model = self.best_score, str(self._best.model) if self._best else None
        for part in self.elsewhere:
            if part.best_score > score:
                score, model = part.best_score, part.best_model
        compiling = self._paused_at is not None
        stage = "Compiling the kernels, which happens once" if compiling else self.stage
        return Progress(stage, evaluated, self.elapsed, fraction, score, model, self.whole_curve(), compiling)

    def extend_curve(self, curve: Sequence[Point]) -> None:
        """Add the steps up in the best score of a part that ran elsewhere, before its models are entered."""
        top = self._point().top
        for point in curve:
            if not top or point.top[0] > top[0] + 1e-9:
                top = (point.top[0], *top[: CURVE_RANKS - 1])
                self._curve.append(Point(self.evaluated + point.evaluated, top))

    def whole_curve(self) -> tuple[Point, ...]:
        """The curve up to this moment."""
        if not self._heap:
            return ()
        return (*(point for point in self._curve if point.evaluated < self.evaluated), self._point())

    def _point(self) -> Point:
        return Point(self.evaluated, tuple(heapq.nlargest(CURVE_RANKS, [entry[0] for entry in self._heap])))

    def _plot(self, since_best: int) -> None:
        last = self._curve[-1] if self._curve else None
        rises = last is None or self.best_score > last.top[0]
        if rises or (last and self.evaluated > 1.05 * last.evaluated):
            self._plotted = self._entered
            if len(self._curve) >= MAX_CURVE_POINTS:
                found = first_at_best(self._curve)
                self._curve = [point for k, point in enumerate(self._curve) if not k % 2 or point is found]
            self._curve.append(self._point()._replace(evaluated=self.evaluated - since_best * rises))


def first_at_best(curve: Sequence[Point]) -> Point:
    """Where a curve first has its last best score."""
    return next(point for point in curve if point.top[0] >= curve[-1].top[0] - SAME_SCORE)
