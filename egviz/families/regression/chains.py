"""Chains over regressions, for inclusion probabilities.

Both samplers average each predictor's probability given the others, which errs less than counting visits.
"""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from egviz.cache import BoundedCache
from egviz.data.table import Floats, Ints
from egviz.families.regression.linear import LinearScore
from egviz.families.regression.model import Regression
from egviz.families.regression.scores import RegressionScore
from egviz.graphs.mixed import Edge
from egviz.searches.posterior import draw, normalised
from egviz.searches.space import Round, Sampler, Tick

FLIP_CHAINS, MAX_CANDIDATES = 128, 100
SCANS_PER_ROUND, MIN_ROUNDS, MAX_ROUNDS = 25, 5, 200
FLIP_WORK = 10_000_000  # a scan costs about the cube of the number of candidates
SLOT_SWEEPS, SLOT_WORK = 3, 10.0  # in the shortest round; and roughly in seconds
FAINTEST = 1e-6


class FlipSampler(Sampler[Regression]):
    """Many Metropolis chains over linear regressions, from random sets. A step offers one candidate a flip.

    Each chain holds M swept on its predictors. The score of adding or deleting one is then read from three
    entries, and making the move is one more sweep.
    """

    def __init__(self, score: LinearScore, penalty: float, rng: np.random.Generator) -> None:
        self._score, self._rng = score, rng
        self._penalties = penalty + score.discounts.take(score.candidates)
        variables, count = [*score.candidates, score.y], len(score.candidates)
        self._scale = score.products.scale[np.ix_(variables, variables)]
        self.included = rng.random((FLIP_CHAINS, count)) < rng.random((FLIP_CHAINS, 1))
        self.edges, self.least_steps = _arrows(score), MIN_ROUNDS * SCANS_PER_ROUND * count
        self.most_steps = min(MAX_ROUNDS, max(MIN_ROUNDS, FLIP_WORK // count**3)) * SCANS_PER_ROUND * count

    def round_steps(self, done: int) -> int:
        return SCANS_PER_ROUND * len(self.edges)

    def advance(self, steps: int, tick: Tick) -> Round[Regression]:
        self.refresh()
        scans, total, self._accepted = math.ceil(steps / len(self.edges)), np.zeros(self.included.shape), 0
        for _ in range(scans):
            total += self.scan()
            tick()
        names = np.array([edge.a for edge in self.edges], dtype=object)
        draws = [Regression(self._score.response, tuple(names[included])) for included in self.included]
        return Round(total / scans, draws, self._accepted / (scans * total.size))

    def refresh(self) -> None:
        """Sweep afresh, so that rounding errors do not build up."""
        wanted, self.included = self.included, np.zeros_like(self.included)
        self._swept = np.repeat(self._scale[None], len(wanted), axis=0)
        for j, column in enumerate(wanted.T):
            self._flip(np.flatnonzero(column), j)

    def scan(self) -> Floats:
        """Offer every candidate once. Returns, for each chain, each one's probability given the others."""
        chances, swept, parts = np.empty(self.included.shape), self._swept, self._score.from_parts
        coins = -self._rng.exponential(size=self.included.shape)
        for j in range(self.included.shape[1]):
            size, step = self.included.sum(axis=1), np.where(self.included[:, j], -1, 1)
            pivot, residual = swept[:, j, j], swept[:, -1, -1]
            flipped = parts(size + step, np.log(np.abs(pivot)), residual - swept[:, j, -1] ** 2 / pivot)
            log_odds = flipped - parts(size, 0.0, residual) - self._penalties[j] * step
            chances[:, j] = expit(step * log_odds)
            moving = np.flatnonzero(coins[:, j] < log_odds)
            self._flip(moving, j)
            self._accepted += len(moving)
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


class SlotSampler(Sampler[Regression]):
    """Gibbs chains over regressions of at most so many predictors, held in as many slots.

    A step empties one slot, and draws it again from all the absent candidates and from none.
    """

    def __init__(
        self,
        score: RegressionScore,
        penalty: float,
        slots: int,
        starts: Sequence[Sequence[int]],
        rng: np.random.Generator,
    ) -> None:
        self._score, self._penalty, self._rng, self._size = score, penalty, rng, slots
        self._chains = [deque([*start, *[None] * (slots - len(start))]) for start in starts]
        self._candidates = np.array(score.candidates)
        self._known = BoundedCache[tuple[int, ...], tuple[Floats, Floats]](5_000_000 // len(score.names))
        self.edges, self.least_steps = _arrows(score), SLOT_SWEEPS * 10 * slots
        self.most_steps = max(self.least_steps, int(SLOT_WORK / (len(starts) * score.scan_seconds)))

    def round_steps(self, done: int) -> int:
        return max(SLOT_SWEEPS, done // (4 * self._size)) * self._size

    def advance(self, steps: int, tick: Tick) -> Round[Regression]:
        shares, draws, names = np.zeros((len(self._chains), len(self._candidates))), [], self._score.names
        for slots, total in zip(self._chains, shares, strict=True):
            for step in range(steps):
                slots.popleft()
                base = tuple(sorted(v for v in slots if v is not None))
                inclusion, cumulative = self._known.get(base) or self._conditional(base)
                drawn = draw(cumulative, self._rng)
                slots.append(self._score.candidates[drawn] if drawn < len(total) else None)
                total += inclusion
                if step % max(steps // 50, 1) == 0:
                    held = sorted(v for v in slots if v is not None)
                    draws.append(Regression(self._score.response, tuple(names[v] for v in held)))
                tick()
        return Round(np.where(shares > FAINTEST * steps, shares / steps, 0.0), draws)

    def _conditional(self, base: tuple[int, ...]) -> tuple[Floats, Floats]:
        """Each candidate's chance of being in after the step, and the running totals to draw the slot by."""
        held = self._candidates.searchsorted(base)
        scores = self._score.extensions(base)[self._candidates] - self._penalty
        scores[held] = -np.inf
        # A set with more empty slots can be arranged in fewer ways, and each way must weigh more for that.
        chances = normalised(
            np.append(scores, self._score.log_marginal(base) + math.log(self._size - len(base)))
        )
        cumulative = chances.cumsum()
        chances[held] = 1.0
        found = self._known[base] = chances[:-1], cumulative
        return found


def _arrows(score: RegressionScore) -> list[Edge]:
    return [Edge(score.names[v], score.response, True) for v in score.candidates]
