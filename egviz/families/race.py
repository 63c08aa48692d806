"""The race of the slide "Efficiency of MOSS": several searches from one start, with one budget of models."""

import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from egviz.errors import EgvizError, inapplicable
from egviz.families.essential.family import NEIGHBOURHOODS
from egviz.families.family import every_method
from egviz.families.search import Target, request, search, space_of
from egviz.runtime.worker import Signal
from egviz.searches.method import method_steps, methods_of, start_of
from egviz.searches.run import REPORT_SECONDS, Point, Progress, Run, first_at_best

# Exact search is tried for this many variables and this long, to draw the true optimum.
EXACT_VARIABLES, EXACT_SECONDS = 14, 10.0


class Runner(NamedTuple):
    """A `method` and, for essential graphs, its `neighbourhood`.

    >>> print(egviz.Runner("greedy", "perlman"))
    Greedy on Perlman's moves
    """

    method: str
    neighbourhood: str | None = None

    def __str__(self) -> str:
        title = next((method.title for method in every_method() if method.key == self.method), self.method)
        return title + (f" on {NEIGHBOURHOODS['perlman']}" if self.neighbourhood == "perlman" else "")


class Lane(NamedTuple):
    """How one `runner` stands after `evaluated` models and so many `seconds`.

    :param best_model, scores, curve: Its best model as text, its best scores, and those along the way.

    >>> egviz.race("heads", ["greedy"]).lanes[0].best_found_at
    35
    """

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
        """The least budget of models with which it reaches its best score."""
        return first_at_best(self.curve).evaluated


class Standings(NamedTuple):
    """The `lanes` of a race of `max_models` each, its `stage` and `fraction` done, and whether it is `over`.

    `optimum` is the highest score in the space, where that is known.

    >>> egviz.race("heads", max_models=100).over
    True
    """

    stage: str
    fraction: float
    max_models: int
    lanes: tuple[Lane, ...]
    optimum: float | None
    over: bool

    def ranking(self) -> list[Lane]:
        """The runners that have scored a model: by best score, then by how soon they reached it."""
        started = [lane for lane in self.lanes if lane.scores]
        return sorted(started, key=lambda lane: (-round(lane.scores[0], 6), lane.best_found_at))


class _Entry:
    """A runner under way. It has a space of its own, so that it gains nothing from another's caches."""

    def __init__(self, target: Target, runner: Runner, budget: int, choices: dict[str, Any]) -> None:
        choices = choices | {"neighbourhood": runner.neighbourhood or choices.get("neighbourhood")}
        space, choices = space_of(target, **choices)
        method = methods_of(space.methods).get(runner.method)
        read = method.Options(method=method.key).in_force(True) if method else choices
        self.unread = choices.keys() - read.keys()
        own = dict(method.racing(budget) if method else {})
        own.update((name, value) for name, value in choices.items() if name in read)
        own.update(method=runner.method, max_models=budget)
        _, options = request(space, **own)
        self.runner, self.run = runner, Run(space, options.top, budget)
        self.seconds, self.running = 0.0, True
        self._steps = method_steps(self.run, start_of(space, options), options)

    def advance(self, models: int) -> None:
        goal, began = self.run.evaluated + models, self.run.elapsed
        try:
            while self.run.evaluated < goal:
                next(self._steps)
        except StopIteration:
            self.running = False
        self.seconds += self.run.elapsed - began

    def lane(self) -> Lane:
        now, scores = self.run.progress(), tuple(kept.log_score for kept in self.run.ranked())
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
    """Let several `runners` take turns, with `max_models` each, and give the final standings.

    :param optimum: The highest score in the space, if it is known. Otherwise a quick exact search is tried.
    :param target, progress, stop, choices: As for `search`. Each runner takes the options that it reads.

    >>> [str(lane.runner) for lane in egviz.race("czech", max_models=500).lanes]
    ['MOSS', 'SSS', 'MC³']
    """
    if not runners:
        raise EgvizError("A race needs at least one method.")
    entries = [_Entry(target, Runner(r) if isinstance(r, str) else r, max_models, choices) for r in runners]
    for name in set.intersection(*(entry.unread for entry in entries)):
        raise inapplicable(name, "any runner of this race")
    due = 0.0

    def standings(stage: str, over: bool = False) -> Standings:
        done = sum(entry.run.evaluated / max_models if entry.running else 1 for entry in entries)
        lanes = tuple(entry.lane() for entry in entries)
        return Standings(stage, min(done / len(entries), 1.0), max_models, lanes, optimum, over)

    def report(stage: str, now: Progress) -> None:
        nonlocal due
        if progress is not None and (time.monotonic() >= due or now.compiling):
            progress(standings(now.stage if now.compiling else stage))
            due = time.monotonic() + REPORT_SECONDS

    if optimum is None and len(entries[0].run.space.names) <= EXACT_VARIABLES:
        with suppress(EgvizError):
            space, _ = space_of(target, **choices)
            quick: dict[str, Any] = {"seconds": EXACT_SECONDS, "finalists": None if space.exact else 0}
            found = search(
                space, "exact", progress=partial(report, "Finding the true optimum"), stop=stop, **quick
            )
            optimum = found.best.log_score if found.proven else None
    for entry in entries:
        entry.run.stop, entry.run.report = stop, partial(report, "Racing")
    while (running := [entry for entry in entries if entry.running]) and not (stop and stop.is_set()):
        min(running, key=lambda entry: entry.run.evaluated).advance(max(1, max_models // 200))
    return standings("Finished", over=True)
