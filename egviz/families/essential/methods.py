"""The methods that only essential graphs have: ges, exact and auto."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from numpy.random import Generator

from egviz.errors import EgvizError
from egviz.families.essential.boundary import CliquesTooLarge
from egviz.families.essential.exact import MAX_ENUMERATED, MAX_EXACT, Optimum, Posterior
from egviz.families.essential.ges import WEAK_GAIN, Climber, ges
from egviz.families.essential.kicks import kick_and_climb
from egviz.families.essential.space import Boundary
from egviz.graphs.mixed import MixedGraph
from egviz.searches.ledger import Ledger
from egviz.searches.options import SearchOptions
from egviz.searches.parts import Run, restarted

if TYPE_CHECKING:
    from egviz.families.essential.space import EssentialSpace


Graphs = Ledger[MixedGraph]

# Beyond either of these, auto does not try exact search. The seconds are estimated, not measured.
QUICK_VARIABLES, QUICK_SECONDS = 18, 2.0
# With more variables than this, weak edges would slow every kick, so they are added last.
MANY_VARIABLES = 300


def ges_method(ledger: Graphs, start: MixedGraph, options: SearchOptions, rng: Generator) -> Iterator[object]:
    ledger.path.append(start)
    if ges(_climber(ledger, start), ledger.path).weak_insertions <= 0:
        ledger.notes.append(
            f"GES stopped adding edges with a log Bayes factor under {WEAK_GAIN:g}, as there were very many. "
            "That happens when variables determine others; an edge penalty keeps such edges out."
        )
    yield from _further_runs(_ges_run, ledger, options, rng)


def exact_method(ledger: Graphs, start: MixedGraph, options: SearchOptions, rng: Generator) -> None:
    space = _space(ledger)
    if len(space.names) > MAX_EXACT:
        raise EgvizError(
            f"Exact search takes at most {MAX_EXACT} variables, and the data has {len(space.names):,}; "
            "use the method auto."
        )
    # This leaves a good answer if the search is stopped before its proof is complete.
    ges(_climber(ledger, start), [])
    if len(space.names) <= MAX_ENUMERATED:
        ledger.stage = "Scoring every essential graph"
        posterior = Posterior(space, ledger.spend)
        ledger.spend(int(min(len(posterior.log_scores), ledger.remaining)))
        ledger.keep_batch(posterior.log_scores, lambda i: space.key(posterior.graph(i)), posterior.graph)
        ledger.proven, ledger.log_evidence = True, posterior.log_evidence
    else:
        whole = Optimum(space, ledger, -math.log(options.c)).keep_best()
        ledger.proven = True
        if not whole:
            ledger.notes.append("The best model is proven, but the list of its runners-up may have gaps.")
        explore_near_best(space, ledger, options.c)


def auto_method(
    ledger: Graphs, start: MixedGraph, options: SearchOptions, rng: Generator
) -> Iterator[object]:
    space = _space(ledger)
    count = len(space.names)
    if count <= MAX_ENUMERATED or (
        count <= QUICK_VARIABLES and 2**count * space.gains.marginals.subset_cost <= QUICK_SECONDS
    ):
        exact_method(ledger, start, options, rng)
    else:
        yield from _kicked_run(ledger, start, options, rng)
        yield from _further_runs(_kicked_run, ledger, options, rng)
        explore_near_best(space, ledger, options.c)


def _further_runs(
    run: Run[MixedGraph], ledger: Graphs, options: SearchOptions, rng: Generator
) -> Iterator[object]:
    if options.restarts and options.restarts > 1:
        yield from restarted(run, options.restarts - 1, ledger, ledger.space.random_model(rng), options, rng)


def _ges_run(ledger: Graphs, start: MixedGraph, options: SearchOptions, rng: Generator) -> Iterator[None]:
    ges(_climber(ledger, start), [])
    yield


def _kicked_run(ledger: Graphs, start: MixedGraph, options: SearchOptions, rng: Generator) -> Iterator[None]:
    climber = _climber(ledger, start)
    weak_insertions = climber.weak_insertions
    if len(start.nodes) > MANY_VARIABLES:
        climber.weak_insertions = 0
    climber = kick_and_climb(ges(climber, []), rng)
    if climber.weak_insertions <= 0:
        climber.weak_insertions, ledger.fraction = weak_insertions, None
        ges(climber, [])
    yield


def _climber(ledger: Graphs, start: MixedGraph) -> Climber:
    return Climber(_space(ledger), ledger, start, max(len(start.nodes), MANY_VARIABLES))


def _space(ledger: Graphs) -> EssentialSpace:
    return cast("EssentialSpace", ledger.space)


MOST_EXPLORED = 20


def explore_near_best(space: EssentialSpace, ledger: Ledger[MixedGraph], c: float) -> None:
    ledger.stage, ledger.fraction = "Collecting the near-best models", None
    explored: set[Hashable] = set()
    for _ in range(MOST_EXPLORED):
        kept = next((kept for kept in ledger.ranked() if kept.key not in explored), None)
        if kept is None or kept.log_score < ledger.best_score + 2 * math.log(c):
            return
        explored.add(kept.key)
        with suppress(CliquesTooLarge):  # the best model stands without its runners-up
            ledger.scan(Boundary(space, kept.model))
