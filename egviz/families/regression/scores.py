"""A regression's marginal likelihood is a ratio of two subset marginals: f(y | A) = f(y and A) / f(A)."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import compress

import numpy as np
from scipy.special import gammaln

from egviz.bits import mask_of
from egviz.data.table import Floats, Ints
from egviz.errors import EgvizError
from egviz.scores.bdeu import BDeu
from egviz.scores.subset import SubsetScore


class RegressionScore(ABC):
    """log f(y | A) for one response y. Variables are numbered as in `names`."""

    candidates: tuple[int, ...]
    """The variables that can be predictors, in increasing order."""
    scan_seconds: float
    """A rough time for `extensions`, which sizes default work without reading the clock."""

    def __init__(self, subsets: SubsetScore, response: str) -> None:
        self.subsets, self.response = subsets, response
        self.names, self.numbered = subsets.names, subsets.numbered
        (self.y,) = self.numbered([response])

    @cached_property
    def discounts(self) -> Floats:
        """What the score takes from the evidence for each predictor."""
        discounts = self.subsets.discounts
        return discounts.row(self.y) if discounts else np.zeros(len(self.names))

    def extensions(self, base: Sequence[int]) -> Floats:
        """log f(y | base and v) for each variable v. Only candidates outside `base` are meaningful."""
        found = self._extensions(base)
        return found - self.discounts - self.discounts.take(base).sum() if self.subsets.discounts else found

    @abstractmethod
    def _extensions(self, base: Sequence[int]) -> Floats:
        """The same before `discounts`."""

    def log_marginal(self, predictors: Collection[int]) -> float:
        return self._undiscounted(predictors) - sum(map(self.discounts.item, predictors))

    def _undiscounted(self, predictors: Iterable[int]) -> float:
        # The subset cache would hold 3 kB of bits for each regression on a genome-wide table.
        given, f = mask_of(predictors), self.subsets.compute
        return f(given | 1 << self.y) - (f(given) if given else 0.0)


def constant_response(response: str) -> EgvizError:
    return EgvizError(f"{response} has the same value in every row, so there is nothing to predict.")


# Variables are counted in blocks of about this many entries, which stay in the processor's cache.
_BLOCK = 1 << 16
_MAX_CELLS = 1 << 20


class CountScore(RegressionScore):
    """The prior spreads α observations evenly over the cells of the response and its predictors."""

    def __init__(self, score: BDeu, response: str) -> None:
        super().__init__(score, response)
        (self.table, self._unit, _), self.alpha = score.counts, score.ess
        self.levels = self.table.levels[self.y]
        # A constant would change the score through the prior alone, by dividing it among more cells.
        varies = np.ptp(self.table.codes, axis=1) > 0
        if not varies[self.y]:
            raise constant_response(response)
        varies[self.y] = False
        self.candidates = tuple(np.flatnonzero(varies).tolist())
        self.scan_seconds = 5e-5 + 3e-9 * self.table.codes.size
        sizes = np.array(self.table.sizes)
        self._by_size = {int(size): np.flatnonzero(varies & (sizes == size)) for size in set(sizes[varies])}

    def _extensions(self, base: Sequence[int]) -> Floats:
        table, outcomes = self.table, len(self.levels)
        occupied, cell = np.unique(table.cell_index(base), return_inverse=True)
        joint = table.codes[self.y].astype(np.int64) * len(occupied) + cell
        scores = np.full(len(self.names), -np.inf)
        for size, variables in self._by_size.items():
            cells = outcomes * len(occupied) * size
            if cells > _MAX_CELLS:
                scores[variables] = [self._undiscounted({*base, v}) for v in variables.tolist()]
                continue
            log_prior = math.log(self.alpha) - math.log(table.cells(base) * size)
            with_y = _cell_term(log_prior - math.log(outcomes), table.rows, self._unit)
            without_y = _cell_term(log_prior, table.rows, self._unit)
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
        return counts.reshape(-1, outcomes)[cell[records:]] * self._unit

    def predictive(self, predictors: Sequence[int], cells: Ints) -> Floats:
        """The posterior probability of each level of the response, for a new row in each of those cells."""
        prior = max(
            math.exp(math.log(self.alpha) - math.log(self.table.cells([self.y, *predictors]))), 1e-300
        )
        posterior = self.counts(predictors, cells) + prior
        posterior /= posterior.sum(axis=1, keepdims=True)
        return posterior

    def probabilities(self, predictors: Sequence[int], cells: Ints) -> Floats:
        """`predictive`, where a row with a gap is predicted from the predictors that it has."""
        present = cells < np.array([self.table.sizes[v] for v in predictors])[:, None]
        if present.all():
            return self.predictive(predictors, cells)
        found, (patterns, kind) = (
            np.empty((cells.shape[1], len(self.levels))),
            np.unique(present, axis=1, return_inverse=True),
        )
        for k, held in enumerate(patterns.T):
            found[kind == k] = self.predictive(list(compress(predictors, held)), cells[held][:, kind == k])
        return found


def _cell_term(log_prior: float, rows: int, unit: float) -> Callable[[Ints], Floats]:
    """n ↦ log Γ(n + a) − log Γ(a) for a cell of prior weight a, by a look-up table where that is small.

    A count of 1 is `unit` rows, as in `log_dirichlet`.
    """
    prior = math.exp(log_prior)

    def term(counts: Ints) -> Floats:
        rising = gammaln(np.maximum(counts * unit, 1) + prior) - math.lgamma(prior + 1)
        found: Floats = rising + np.minimum(counts * unit, 1) * log_prior
        return found

    return term(np.arange(rows + 1)).take if rows < _BLOCK // 16 else term
