"""The methods that only essential graphs have: ges, exact and auto."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from numpy.random import Generator

from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph
from egviz.searches.essential.climber import WEAK_GAIN, Climber
from egviz.searches.essential.dynamic import MAX_EXACT, Optimum
from egviz.searches.essential.enumeration import MAX_ENUMERATED, Posterior
from egviz.searches.essential.ges import ges
from egviz.searches.essential.kicks import kick_and_climb
from egviz.searches.essential.nearby import explore_near_best
from egviz.searches.ledger import Ledger
from egviz.searches.options import SearchOptions
from egviz.searches.parts import Run, restarted

if TYPE_CHECKING:
    from egviz.searches.essential.space import EssentialSpace

Graphs = Ledger[MixedGraph]

# Beyond either of these, auto does not try exact search. The seconds are estimated, not measured.
QUICK_VARIABLES, QUICK_SECONDS = 18, 2.0
# With more variables than this, weak edges would slow every kick, so they are added last.
MANY_VARIABLES = 300


def ges_method(ledger: Graphs, start: MixedGraph, options: SearchOptions, rng: Generator) -> Iterator[object]:
    ledger.path.append(start)
    if ges(_climber(ledger, start), ledger.path).ration <= 0:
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
    ration = climber.ration
    if len(start.nodes) > MANY_VARIABLES:
        climber.ration = 0
    climber = kick_and_climb(ges(climber, []), rng)
    if climber.ration <= 0:
        climber.ration, ledger.fraction = ration, None
        ges(climber, [])
    yield


def _climber(ledger: Graphs, start: MixedGraph) -> Climber:
    return Climber(_space(ledger), ledger, start, max(len(start.nodes), MANY_VARIABLES))


def _space(ledger: Graphs) -> EssentialSpace:
    return cast("EssentialSpace", ledger.space)
