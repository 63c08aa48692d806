"""The methods that only essential graphs have: ges, exact and auto."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph
from egviz.searches.essential.dynamic import MAX_EXACT, Optimum
from egviz.searches.essential.enumeration import MAX_ENUMERATED, Posterior
from egviz.searches.essential.ges import ges
from egviz.searches.essential.kicks import kick_and_climb
from egviz.searches.essential.nearby import explore_near_best
from egviz.searches.ledger import Ledger
from egviz.searches.options import SearchOptions

if TYPE_CHECKING:
    from egviz.searches.essential.space import EssentialSpace

# Beyond either of these, auto does not try exact search. The seconds are estimated, not measured.
QUICK_VARIABLES, QUICK_SECONDS = 15, 1.0


def ges_method(
    space: EssentialSpace,
    ledger: Ledger[MixedGraph],
    start: MixedGraph,
    options: SearchOptions,
    rng: np.random.Generator,
) -> None:
    ges(space, ledger, start)


def exact_method(
    space: EssentialSpace,
    ledger: Ledger[MixedGraph],
    start: MixedGraph,
    options: SearchOptions,
    rng: np.random.Generator,
) -> None:
    if len(space.names) > MAX_EXACT:
        raise EgvizError(
            f"Exact search takes at most {MAX_EXACT} variables, and the data has {len(space.names):,}; "
            "use the method auto."
        )
    # This leaves a good answer if the search is stopped before its proof is complete.
    ges(space, ledger, start)
    if len(space.names) <= MAX_ENUMERATED:
        _enumerate(space, ledger)
    else:
        _optimise(space, ledger, options)


def auto_method(
    space: EssentialSpace,
    ledger: Ledger[MixedGraph],
    start: MixedGraph,
    options: SearchOptions,
    rng: np.random.Generator,
) -> None:
    count, climber = len(space.names), ges(space, ledger, start)
    if count <= MAX_ENUMERATED:
        _enumerate(space, ledger)
    elif count <= QUICK_VARIABLES and 2**count * space.gains.marginals.subset_cost <= QUICK_SECONDS:
        _optimise(space, ledger, options)
    else:
        kick_and_climb(climber, rng)
        explore_near_best(space, ledger, options.c)


def _enumerate(space: EssentialSpace, ledger: Ledger[MixedGraph]) -> None:
    ledger.stage = "Scoring every essential graph"
    posterior = Posterior(space, ledger.spend)
    ledger.spend(int(min(len(posterior.log_scores), ledger.remaining)))
    ledger.keep_batch(posterior.log_scores, lambda i: space.key(posterior.graph(i)), posterior.graph)
    ledger.proven, ledger.log_evidence = True, posterior.log_evidence


def _optimise(space: EssentialSpace, ledger: Ledger[MixedGraph], options: SearchOptions) -> None:
    Optimum(space, ledger, -math.log(options.c)).keep_best()
    ledger.proven = True
    explore_near_best(space, ledger, options.c)


METHODS = {"ges": ges_method, "exact": exact_method, "auto": auto_method}
