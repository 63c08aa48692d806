"""Searching, as the library offers it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from egviz.errors import EgvizError
from egviz.families.binding import Target, request
from egviz.families.result import SearchResult
from egviz.graphs.mixed import MixedGraph
from egviz.runtime.streaming import Signal, streamed
from egviz.searches.method import method_steps, start_of
from egviz.searches.result import Report
from egviz.searches.run import Progress, Run


def search(
    target: Target,
    method: str | None = None,
    *,
    progress: Report | None = None,
    stop: Signal | None = None,
    **choices: Any,
) -> SearchResult:
    """Find the best models.

    :param target: Data or anything that `read_data` takes; a score of any family; or a space.
    :param method: The key of one of `METHODS` or of the family's own; by default `auto`.
    :param progress: A function that is given the `Progress` a few times a second.
    :param stop: Such as a `threading.Event`. Once it is set, the search returns what it has.
    :param choices: The `family`, its settings and the method's options, or those whole as `settings` and
        `options`. One that does not apply is refused by name.

    >>> print(egviz.search("rochdale", "greedy", family="regression", response="A").best.model)
    A ~ C + D + G
    """
    return SearchResult.of(*request(target, method=method, **choices), progress, stop)


def search_events(
    target: Target, method: str | None = None, *, stop: Signal | None = None, **choices: Any
) -> Iterator[Progress | SearchResult]:
    """`search`, with the same `target`, `method`, `stop` and `choices`, as a generator of its `Progress`.

    >>> *reports, result = egviz.search_events("heads")
    >>> result.ending
    'finished'
    """
    return streamed(search, target, method, stop=stop, **choices)


def search_steps(target: Target, method: str, **choices: Any) -> Iterator[tuple[Any, Run[Any]]]:
    """Each step of a `method` with its `Run`, one at a time. `target` and `choices` are as for `search`.

    Greedy search and SSS give a ScanStep, MOSS a MossStep and MC³ an Mc3Step. Restarts and chains follow one
    another, without jumps.

    >>> step, run = next(egviz.search_steps("rochdale", "moss", family="decomposable"))
    >>> len(step.neighbours), run.evaluated
    (28, 29)
    """
    space, options = request(target, method=method, **choices)
    run = Run(space, options.top, options.max_models)
    for step in method_steps(
        run, start_of(space, options), options.changed(jumps=choices.get("jumps", False))
    ):
        yield step, run


class Winner(NamedTuple):
    """The best `model` found under a prior of this `size`, as text and as a `graph`.

    :param lead: Its log score minus that of the original winner, both under this prior.
    :param same, proven: Whether it is the original winner, and whether it is proven to be the best.

    >>> next(egviz.prior_sensitivity(egviz.search("heads"), [3])).same
    True
    """

    size: float
    model: str
    graph: MixedGraph
    lead: float
    same: bool
    proven: bool


def prior_sensitivity(
    result: SearchResult, sizes: Sequence[float] | None = None, stop: Signal | None = None
) -> Iterator[Winner]:
    """Repeat the search of a `result` from its winner, under priors of other `sizes`, until told to `stop`.

    >>> [winner.same for winner in egviz.prior_sensitivity(egviz.search("titanic"), [1, 100])]
    [True, False]
    """
    problem, original = result.space.problem, result.best.model
    if problem is None or (prior := problem.prior) is None:
        raise EgvizError("Another prior needs the data, and a score whose prior has a size.")
    own = getattr(problem.settings, prior.name)
    options = result.options.changed(edges=False, part_models=(), start=str(original))
    for size in sorted({*prior.prior_sizes, own}) if sizes is None else sizes:
        space = problem.space(**{prior.name: size})
        again = result if size == own else SearchResult.of(space, options, None, stop)
        if stop is not None and stop.is_set():
            return
        best = again.best.model
        step = space.compare(original, best, options.seed)
        lead = (step.log_bayes_factor or 0.0) + step.log_prior_odds
        if same := lead <= 1e-9:
            best, lead = original, 0.0
        yield Winner(size, str(best), space.graph(best), lead, same, again.proven)


def recorded(
    work: Callable[..., SearchResult], *arguments: Any, stop: Signal | None = None, **choices: Any
) -> Iterator[Any]:
    """A search's progress and then its record, which travels to another process without the data."""
    for event in streamed(work, *arguments, stop=stop, **choices):
        yield event.record() if isinstance(event, SearchResult) else event
