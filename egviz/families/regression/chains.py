"""Many chains over linear regressions at once, for inclusion probabilities under a flat posterior.

Each chain holds M swept on its predictors. The score of adding or deleting one predictor is then read from
three entries, and making the move is one more sweep.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from egviz.data.table import Floats, Ints
from egviz.families.regression.model import Regression
from egviz.families.regression.scores import LinearScore
from egviz.graphs.mixed import Edge
from egviz.searches.edges import EdgeTally
from egviz.searches.ledger import Ledger
from egviz.searches.mc3 import BURN_IN, MAX_DRAWS, Convergence
from egviz.searches.options import SearchOptions


class FlipChains:
    """Metropolis chains that offer each candidate in turn to enter or leave. They start at random sets."""

    def __init__(self, score: LinearScore, penalty: float, chains: int, rng: np.random.Generator) -> None:
        self._score, self._penalty, self._rng = score, penalty, rng
        variables = [*score.candidates, score.y]
        self._scale = score.scale[np.ix_(variables, variables)]
        self.included = rng.random((chains, len(score.candidates))) < rng.random((chains, 1))
        self.accepted = 0
        self.refresh()

    def refresh(self) -> None:
        """Sweep afresh, so that rounding errors do not build up."""
        wanted, self.included = self.included, np.zeros_like(self.included)
        self._swept = np.repeat(self._scale[None], len(wanted), axis=0)
        for j, column in enumerate(wanted.T):
            self._flip(np.flatnonzero(column), j)

    def scan(self) -> Floats:
        """MoveRow every candidate once. Returns, for each chain, each one's probability given the others.

        Averaging these has less error than counting visits.
        """
        chances, swept, parts = np.empty(self.included.shape), self._swept, self._score.from_parts
        coins = -self._rng.exponential(size=self.included.shape)
        for j in range(self.included.shape[1]):
            size, step = self.included.sum(axis=1), np.where(self.included[:, j], -1, 1)
            pivot, residual = swept[:, j, j], swept[:, -1, -1]
            flipped = parts(size + step, np.log(np.abs(pivot)), residual - swept[:, j, -1] ** 2 / pivot)
            log_odds = flipped - parts(size, 0.0, residual) - self._penalty * step
            chances[:, j] = expit(step * log_odds)
            moving = np.flatnonzero(coins[:, j] < log_odds)
            self._flip(moving, j)
            self.accepted += len(moving)
        return chances

    def _flip(self, chains: Ints, j: int) -> None:
        swept = self._swept[chains]
        column = swept[:, j].copy()
        ratios = column / column[:, j, None]
        swept -= np.einsum("ci,cj->cij", column, ratios)
        swept[:, j] = swept[:, :, j] = np.where(self.included[chains, j, None], -ratios, ratios)
        swept[:, j, j] = -1 / column[:, j]
        self._swept[chains] = swept
        self.included[chains, j] ^= True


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
