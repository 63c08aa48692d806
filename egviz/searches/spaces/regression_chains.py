"""Inclusion probabilities of linear regressions, from chains that run until they agree."""

import math
from collections.abc import Iterator

import numpy as np

from egviz.families.regression.chains import FlipChains
from egviz.families.regression.linear import LinearScore
from egviz.families.regression.model import Regression
from egviz.graphs.mixed import Edge
from egviz.searches.edges import EdgeTally
from egviz.searches.ledger import Ledger
from egviz.searches.mc3 import BURN_IN, MAX_DRAWS, Convergence
from egviz.searches.options import SearchOptions

CHAINS = 128
MAX_CANDIDATES = 100
SCANS_PER_ROUND = 25
MIN_ROUNDS = 5
# A scan costs about the cube of the number of candidates.
MAX_WORK, MAX_ROUNDS = 10_000_000, 200


def inclusion_chains(
    score: LinearScore,
    penalty: float,
    ledger: Ledger[Regression],
    start: Regression,
    options: SearchOptions,
    rng: np.random.Generator,
) -> Iterator[None]:
    """Like `mc3`, it leaves edges and draws in the ledger only if the chains agree. It ranks no models."""
    names = np.array([score.names[v] for v in score.candidates], dtype=object)
    steps = SCANS_PER_ROUND * len(names)
    if options.iterations:
        limit = math.ceil(options.iterations / steps)
    else:
        limit = min(MAX_ROUNDS, max(MIN_ROUNDS, MAX_WORK // len(names) ** 3))
    chains, chances, states = FlipChains(score, penalty, CHAINS, rng), [], []
    ledger.stage = "Running chains for the inclusion probabilities"
    for done in range(1, limit + 1):
        total = np.zeros(chains.included.shape)
        for _ in range(SCANS_PER_ROUND):
            total += chains.scan()
            ledger.spend(total.size)
            yield
        chains.refresh()
        chances.append(total / SCANS_PER_ROUND)
        states.append(chains.included.copy())
        first = math.ceil(BURN_IN * done)
        if first == done:
            continue
        by_chain = np.mean(chances[first:], axis=0)
        error = float(by_chain.std(axis=0, ddof=1).max()) / math.sqrt(CHAINS)
        spread = float(np.ptp(by_chain, axis=0).max())
        agree = done >= MIN_ROUNDS and error <= 2 * options.tolerance
        acceptance = chains.accepted / (done * steps * CHAINS)
        ledger.convergence = Convergence(CHAINS, done * steps, acceptance, spread, error, agree)
        ledger.fraction = max(done / limit, (options.tolerance / max(error, options.tolerance)) ** 2)
        ledger.edges, ledger.draws = None, []
        if not agree:
            continue
        tally = EdgeTally()
        tally.total = (done - first) * steps * CHAINS
        for name, probability in zip(names, by_chain.mean(axis=0).tolist(), strict=True):
            tally.weights[Edge(name, score.response, True)] = probability * tally.total
        ledger.edges = tally.probabilities(score.names, "chains", error)
        recent = np.concatenate(states[first:])[-MAX_DRAWS:]
        ledger.draws = [Regression(score.response, tuple(names[included])) for included in recent]
        if error <= options.tolerance and not options.iterations:
            return
