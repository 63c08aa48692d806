"""The race of the slide "Efficiency of MOSS": several searches from one start, with one budget of models."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from egviz.errors import EgvizError
from egviz.runtime.streaming import streamed
from egviz.searches.ledger import COMPILING, REPORT_SECONDS, Ledger, Point, Progress, Signal, Spent
from egviz.searches.methods import method_steps, start_of
from egviz.searches.options import METHODS
from egviz.searches.request import request
from egviz.searches.run import search

if TYPE_CHECKING:
    from egviz.searches.request import Target

MAX_RUNS = 10_000
_FINISHED = "Finished"
# Exact search is tried for this many variables and this long, to draw the true optimum.
EXACT_VARIABLES, EXACT_SECONDS = 14, 10.0


class Runner(NamedTuple):
    """A method and, for essential graphs, its neighbourhood."""

    method: str
    neighbourhood: str | None = None

    def __str__(self) -> str:
        return METHODS[self.method] + (" on Perlman's moves" if self.neighbourhood == "perlman" else "")


class Lane(NamedTuple):
    """How one runner stands. `scores` are those of its best models, best first."""

    runner: Runner
    evaluated: int
    seconds: float
    best_model: str | None
    scores: tuple[float, ...]
    curve: tuple[Point, ...]

    @property
    def median(self) -> float:
        return statistics.median(self.scores)

    @property
    def best_found_at(self) -> int:
        """The models evaluated when it first reached its best score."""
        return next(point.evaluated for point in self.curve if point.top[0] >= self.scores[0] - 1e-6)


class Standings(NamedTuple):
    stage: str
    fraction: float
    max_models: int
    lanes: tuple[Lane, ...]
    optimum: float | None
    """The highest score in the space, where it is known."""

    @property
    def over(self) -> bool:
        return self.stage == _FINISHED

    def ranking(self) -> list[Lane]:
        """The runners that have scored a model: by best score, then by how soon they reached it."""
        started = [lane for lane in self.lanes if lane.scores]
        return sorted(started, key=lambda lane: (-round(lane.scores[0], 6), lane.best_found_at))


class _Entry:
    """A runner under way. It has a space of its own, so that it gains nothing from another's caches."""

    def __init__(self, target: Target, runner: Runner, budget: int, choices: dict[str, Any]) -> None:
        # MOSS starts afresh whenever it ends, so that it evaluates as many models as SSS and MC³ do.
        own = {"moss": {"restarts": min(budget, MAX_RUNS)}, "mc3": {"chains": 1, "iterations": budget}}
        choices = own.get(runner.method, {}) | choices | {"method": runner.method, "max_models": budget}
        if runner.neighbourhood:
            choices["neighbourhood"] = runner.neighbourhood
        space, options = request(target, **choices)
        self.runner = runner
        self.ledger = Ledger(space, options.top, budget)
        self.seconds = 0.0
        self.running = True
        self._steps = method_steps(self.ledger, start_of(space, options), options)

    def advance(self, models: int) -> None:
        goal, began = self.ledger.evaluated + models, self.ledger.elapsed
        try:
            while self.ledger.evaluated < goal:
                next(self._steps)
        except (StopIteration, Spent):
            self.running = False
        self.seconds += self.ledger.elapsed - began

    def lane(self) -> Lane:
        now, scores = self.ledger.progress(), tuple(kept.log_score for kept in self.ledger.ranked())
        return Lane(self.runner, now.evaluated, self.seconds, now.best_model, scores, now.curve)


def race(
    target: Target,
    runners: Sequence[Runner | str] = ("moss", "sss", "mc3"),
    max_models: int = 20_000,
    *,
    optimum: float | None = None,
    progress: Callable[[Standings], object] | None = None,
    stop: Signal | None = None,
    **choices: Any,
) -> Standings:
    """The final standings. The runners take turns, and `choices` are as for `search`."""
    if not runners:
        raise EgvizError("A race needs at least one method.")
    entries = [_Entry(target, Runner(r) if isinstance(r, str) else r, max_models, choices) for r in runners]
    due = 0.0

    def standings(stage: str) -> Standings:
        done = sum(entry.ledger.evaluated / max_models if entry.running else 1 for entry in entries)
        lanes = tuple(entry.lane() for entry in entries)
        return Standings(stage, min(done / len(entries), 1.0), max_models, lanes, optimum)

    def report(stage: str, now: Progress) -> None:
        nonlocal due
        if progress is not None and (time.monotonic() >= due or now.stage == COMPILING):
            progress(standings(COMPILING if now.stage == COMPILING else stage))
            due = time.monotonic() + REPORT_SECONDS

    space = entries[0].ledger.space
    if optimum is None and len(space.names) <= EXACT_VARIABLES:
        optimum = _optimum(target, choices, partial(report, "Finding the true optimum"), stop)
    for entry in entries:
        entry.ledger.stop, entry.ledger.report = stop, partial(report, "Racing")
    while (running := [entry for entry in entries if entry.running]) and not (stop and stop.is_set()):
        min(running, key=lambda entry: entry.ledger.evaluated).advance(max(1, max_models // 200))
    return standings(_FINISHED)


def race_events(
    target: Target, *args: Any, stop: Signal | None = None, **choices: Any
) -> Iterator[Standings]:
    """`race` as a generator of its standings, a few times a second."""
    return streamed(lambda report, halt: race(target, *args, progress=report, stop=halt, **choices), stop)


def _optimum(
    target: Target, choices: dict[str, Any], report: Callable[[Progress], None], stop: Signal | None
) -> float | None:
    exact = choices | {"seconds": EXACT_SECONDS, "finalists": 0, "top": 1}
    try:
        result = search(target, "exact", progress=report, stop=stop, **exact)
    except EgvizError:
        return None
    return result.best.log_score if result.proven else None
