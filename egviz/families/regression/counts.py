"""Regressions for counts: the response has its own distribution in each cell of the predictors."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from numbers import Real

import numpy as np
from scipy.special import gammaln

from egviz.data.choices import MISSING_LEVEL
from egviz.data.sheet import number_text, tidy
from egviz.data.table import Floats, Ints
from egviz.errors import EgvizError, listing
from egviz.families.regression.score import RegressionScore
from egviz.scores.bdeu import BDeu

# Variables are counted in blocks of about this many entries, which stay in the processor's cache.
_BLOCK = 1 << 16
_MAX_CELLS = 1 << 20
_BIN = re.compile(r"(?:≤ |\(\S+, )(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)\]?")


class CountScore(RegressionScore):
    """The prior spreads α observations evenly over the cells of the response and its predictors."""

    def __init__(self, score: BDeu, response: str) -> None:
        super().__init__(score, response)
        self.table, self.alpha = score.table, score.ess
        self.levels = self.table.levels[self.y]
        # A constant would change the score through the prior alone, by dividing it among more cells.
        varies = np.ptp(self.table.codes, axis=1) > 0
        if not varies[self.y]:
            raise EgvizError(f"{response} has the same value in every row, so there is nothing to predict.")
        varies[self.y] = False
        self.candidates = tuple(np.flatnonzero(varies).tolist())
        sizes = np.array(self.table.sizes)
        self._by_size = {int(size): np.flatnonzero(varies & (sizes == size)) for size in set(sizes[varies])}

    def extensions(self, base: Sequence[int]) -> Floats:
        table, outcomes = self.table, len(self.levels)
        occupied, cell = np.unique(table.cell_index(base), return_inverse=True)
        joint = table.codes[self.y].astype(np.int64) * len(occupied) + cell
        scores = np.full(len(self.names), -np.inf)
        for size, variables in self._by_size.items():
            cells = outcomes * len(occupied) * size
            if cells > _MAX_CELLS:
                scores[variables] = [self.log_marginal({*base, v}) for v in variables.tolist()]
                continue
            log_prior = math.log(self.alpha) - math.log(table.cells(base) * size)
            with_y = _cell_term(log_prior - math.log(outcomes), table.rows)
            without_y = _cell_term(log_prior, table.rows)
            width = min(max(_BLOCK // max(cells, len(cell)), 1), len(variables))
            offsets = joint * size + cells * np.arange(width)[:, None]
            weights = None if table.rows == len(cell) else np.tile(table.weights.astype(np.float64), width)
            for first in range(0, len(variables), width):
                block = variables[first : first + width]
                index = (offsets[: len(block)] + table.codes[block]).ravel()
                counts = np.bincount(
                    index, None if weights is None else weights[: len(index)], cells * len(block)
                )
                counts = counts.astype(np.int64, copy=False).reshape(len(block), outcomes, -1)
                scores[block] = with_y(counts).sum(axis=(1, 2)) - without_y(counts.sum(axis=1)).sum(axis=1)
        return scores

    def counts(self, predictors: Sequence[int], cells: Ints) -> Floats:
        """The response's counts in some cells of the predictors, each a column of codes in `cells`."""
        table, outcomes = self.table, len(self.levels)
        records = len(table.weights)
        both = np.hstack([table.codes[list(predictors)], cells])
        cell = np.zeros(both.shape[1], dtype=np.int64)
        for v, codes in zip(predictors, both, strict=True):
            cell = np.unique(cell * table.sizes[v] + codes, return_inverse=True)[1]
        index = cell[:records] * outcomes + table.codes[self.y]
        counts = np.bincount(index, table.weights, (cell.max() + 1) * outcomes).astype(np.float64)
        return counts.reshape(-1, outcomes)[cell[records:]]

    def predictive(self, predictors: Sequence[int], cells: Ints) -> Floats:
        """The posterior probability of each level of the response, for a new row in each of those cells."""
        prior = max(
            math.exp(math.log(self.alpha) - math.log(self.table.cells([self.y, *predictors]))), 1e-300
        )
        posterior = self.counts(predictors, cells) + prior
        posterior /= posterior.sum(axis=1, keepdims=True)
        return posterior

    def coded(self, v: int, values: Iterable[object]) -> Ints:
        """The codes of values, given as levels or, if it was binned, as numbers. None is missing."""
        levels = self.table.levels[v]
        # A bin's name holds its upper bound exactly.
        bounds = [float(match[1]) for level in levels if (match := _BIN.fullmatch(level))]
        binned = f"> {number_text(bounds[-1])}" in levels if bounds else False

        def code(value: object) -> int:
            if value is None:
                if MISSING_LEVEL not in levels:
                    raise EgvizError(f"A prediction needs {self.names[v]}, which is missing in a row.")
                return levels.index(MISSING_LEVEL)
            text = number_text(float(value)) if isinstance(value, float) else tidy(str(value))
            if text in levels:
                return levels.index(text)
            if binned and isinstance(value, Real):
                return bisect_left(bounds, float(value))
            raise EgvizError(f"{self.names[v]} has no level {text}. Its levels are {listing(levels)}.")

        return np.array([code(value) for value in values], dtype=np.int64)


def _cell_term(log_prior: float, rows: int) -> Callable[[Ints], Floats]:
    """n ↦ log Γ(n + a) − log Γ(a) for a cell of prior weight a, by a look-up table where that is small."""
    prior = math.exp(log_prior)

    def term(counts: Ints) -> Floats:
        rising = gammaln(np.maximum(counts, 1) + prior) - math.lgamma(prior + 1) + log_prior
        return np.where(counts > 0, rising, 0.0)

    return term(np.arange(rows + 1)).take if rows < _BLOCK // 16 else term
