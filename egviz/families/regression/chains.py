"""Many chains over linear regressions at once, for inclusion probabilities under a flat posterior.

Each chain holds M swept on its predictors. The score of adding or deleting one predictor is then read from
three entries, and making the move is one more sweep.
"""

import numpy as np
from scipy.special import expit

from egviz.data.table import Floats, Ints
from egviz.families.regression.linear import LinearScore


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
        """Offer every candidate once. Returns, for each chain, each one's probability given the others.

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
