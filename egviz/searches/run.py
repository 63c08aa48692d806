"""Running a search: find the best models, rank them, and weigh the edges if asked to."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

from egviz.errors import EgvizError
from egviz.runtime.streaming import streamed
from egviz.searches.crew import Crew
from egviz.searches.finalists import final_models
from egviz.searches.ledger import Ending, Ledger, Progress, Signal, Spent
from egviz.searches.mc3 import JUMP_TARGETS
from egviz.searches.methods import method_steps, start_of
from egviz.searches.options import SearchOptions
from egviz.searches.request import request
from egviz.searches.result import SearchResult
from egviz.searches.space import M
from egviz.searches.uncertainty import weigh_edges

if TYPE_CHECKING:
    from egviz.searches.request import Target

Report = Callable[[Progress], object]


def search(
    target: Target,
    method: str | None = None,
    *,
    progress: Report | None = None,
    stop: Signal | None = None,
    **choices: Any,
) -> SearchResult:
    """The best models of a score, of a space, or of data with `family=`.

    `choices` are fields of SearchOptions (seed, seconds, max_models, start, edges, ...) and of ModelSettings
    (neighbourhood, knowledge, ess, ...), or those two whole as `options=` and `settings=`. `progress` is
    called a few times a second. Once `stop.is_set()`, the search returns what it has.
    """
    space, options = request(target, method=method, **choices)
    start = start_of(space, options)
    # The later stages need their part of a time limit.
    share = (0.7 if space.approximate() and options.finalists else 1.0) * (0.4 if options.edges else 1.0)
    seconds = options.seconds and options.seconds * share
    top = max(options.top, JUMP_TARGETS) if options.method == "mc3" else options.top
    ledger = Ledger(space, top, options.max_models, seconds, stop, progress)
    ledger.shares = options.shares
    with closing(Crew(space, options)) as ledger.crew:
        ending: Ending = "finished"
        try:
            deque(method_steps(ledger, start, options), maxlen=0)
        except Spent as spent:
            ending = spent.ending
        return _concluded(ledger, start, options, ending)


def search_events(
    target: Target, method: str | None = None, *, stop: Signal | None = None, **choices: Any
) -> Iterator[Progress | SearchResult]:
    """`search` as a generator of its Progress, a few times a second, and last of all its result."""
    return streamed(lambda report, halt: search(target, method, progress=report, stop=halt, **choices), stop)


def search_steps(target: Target, method: str, **choices: Any) -> Iterator[tuple[Any, Ledger[Any]]]:
    """Each step of greedy search or SSS (a ScanStep), MOSS (a MossStep) or MC³ (an Mc3Step), with the ledger.

    Nothing runs until the next step is asked for. Restarts and chains follow one another, without jumps.
    """
    choices.setdefault("jumps", False)
    space, options = request(target, method=method, **choices)
    ledger = Ledger(space, options.top, options.max_models)
    with suppress(Spent):
        for step in method_steps(ledger, start_of(space, options), options):
            yield step, ledger


def with_edges(
    result: SearchResult, *, progress: Report | None = None, stop: Signal | None = None, **choices: Any
) -> SearchResult:
    """The same result with edge probabilities. `choices` may set seconds, edges, replicates and workers."""
    options = result.options.changed(**{"edges": True, "seconds": None} | choices)
    ledger = Ledger(result.space, stop=stop, report=progress)
    if options.method == "mc3":
        ledger.convergence = result.convergence
        ledger.edges = result.edges if result.edges and result.edges.basis == "chains" else None
        ledger.draws = list(result.draws)
    with closing(Crew(result.space, options)) as ledger.crew:
        weigh_edges(ledger, result.models, options, options.seconds)
    changes = {
        "edges": ledger.edges,
        "convergence": ledger.convergence,
        "draws": tuple(ledger.draws),
        "notes": (*result.notes, *ledger.notes),
        "replay_options": result.replay_options.changed(**_edge_replay(ledger, options)),
    }
    return result.model_copy(update=changes)


def _concluded(ledger: Ledger[M], start: M, options: SearchOptions, ending: Ending) -> SearchResult:
    space = ledger.space
    replay: dict[str, Any] = {"seconds": None, "workers": None, "scheduler": None, "shares": ledger.shares}
    if ending != "finished":
        replay["max_models"] = max(ledger.evaluated, 1)
    elif options.seconds is not None:
        replay["max_models"] = ledger.evaluated + 1
    if not ledger.ranked():
        ledger.keep(start, space.log_score(start))
    if not ledger.ranked():
        raise EgvizError("No model that the search met could be scored.")
    ledger.max_models = ledger.seconds = None
    ledger.narrow(options.top)

    def left(share: float) -> float | None:
        return options.seconds and max(options.seconds - ledger.elapsed, 0.0) * share

    models, finalists = final_models(
        ledger, options.finalists, options.seed, left(0.3 if options.edges else 1.0)
    )
    if space.approximate():
        replay["finalists"] = finalists
    if options.edges:
        weigh_edges(ledger, models, options, left(1.0))
        replay |= _edge_replay(ledger, options)
    stopped = ledger.stop is not None and ledger.stop.is_set()
    return SearchResult(
        space=space,
        options=options,
        replay_options=options.changed(**replay),
        models=tuple(models),
        evaluated=ledger.evaluated,
        seconds=ledger.elapsed,
        ending="stopped" if stopped and ending != "failed" else ending,
        proven=ledger.proven,
        log_evidence=ledger.log_evidence,
        rescored=finalists > 0,
        search_scores=tuple(kept.log_score for kept in ledger.ranked()),
        curve=ledger.whole_curve(),
        path=tuple(ledger.path),
        edges=ledger.edges,
        convergence=ledger.convergence,
        draws=tuple(ledger.draws),
        notes=tuple(ledger.notes),
    )


def _edge_replay(ledger: Ledger[M], options: SearchOptions) -> dict[str, Any]:
    """The options that lead straight to the edge probabilities that were reached."""
    if ledger.edges is None or ledger.edges.basis == "enumeration":
        return {"edges": ledger.edges is not None}
    if ledger.edges.basis == "bootstrap":
        return {"edges": "bootstrap", "replicates": ledger.replicates}
    assert ledger.convergence is not None
    steps = {
        "chain_steps": ledger.convergence.steps,
        "chains": options.chains,
        "tolerance": options.tolerance,
    }
    return {"edges": "chains", **steps}
