"""A regression's marginal likelihood is a ratio of two subset marginals: f(y | A) = f(y and A) / f(A)."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from numbers import Real

import numpy as np
from scipy.special import gammaln

from egviz.bits import mask_of
from egviz.data.table import Floats, Ints
from egviz.errors import EgvizError, listing
from egviz.formats.tables.choices import MISSING_LEVEL
from egviz.scores.bdeu import BDeu
from egviz.scores.subset import SubsetScore
from egviz.scores.wishart import Wishart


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

    @abstractmethod
    def extensions(self, base: Sequence[int]) -> Floats:
        """log f(y | base and v) for each variable v. Only candidates outside `base` are meaningful."""

    def log_marginal(self, predictors: Iterable[int]) -> float:
        # The subset cache would hold 3 kB of bits for each regression on a genome-wide table.
        given, f = mask_of(predictors), self.subsets.compute
        return f(given | 1 << self.y) - (f(given) if given else 0.0)


# Variables are counted in blocks of about this many entries, which stay in the processor's cache.
_BLOCK = 1 << 16
_MAX_CELLS = 1 << 20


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
        self.scan_seconds = 5e-5 + 3e-9 * self.table.codes.size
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
        from egviz.formats.tables.sheet import number_text, tidy  # loads pyarrow

        levels, cuts = self.table.levels[v], self.table.cuts.get(self.names[v])

        def code(value: object) -> int:
            if value is None:
                if MISSING_LEVEL not in levels:
                    raise EgvizError(f"A prediction needs {self.names[v]}, which is missing in a row.")
                return levels.index(MISSING_LEVEL)
            text = number_text(float(value)) if isinstance(value, float) else tidy(str(value))
            if text in levels:
                return levels.index(text)
            if cuts and isinstance(value, Real):
                return bisect_left(cuts, float(value))
            raise EgvizError(f"{self.names[v]} has no level {text}. Its levels are {listing(levels)}.")

        return np.array([code(value) for value in values], dtype=np.int64)


def _cell_term(log_prior: float, rows: int) -> Callable[[Ints], Floats]:
    """n ↦ log Γ(n + a) − log Γ(a) for a cell of prior weight a, by a look-up table where that is small."""
    prior = math.exp(log_prior)

    def term(counts: Ints) -> Floats:
        rising = gammaln(np.maximum(counts, 1) + prior) - math.lgamma(prior + 1) + log_prior
        return np.where(counts > 0, rising, 0.0)

    return term(np.arange(rows + 1)).take if rows < _BLOCK // 16 else term


class LinearScore(RegressionScore):
    """With M = I + U, f(y | A) is a function of det M_AA and the residual M_yy − M_yA M_AA⁻¹ M_Ay."""

    def __init__(self, score: Wishart, response: str) -> None:
        super().__init__(score, response)
        self.data, self.scale = score.data, score.scale
        self.candidates = tuple(v for v in range(len(self.names)) if v != self.y)
        self.scan_seconds = 5e-5 + 1e-7 * len(self.names)
        self._degrees = score.delta + score.df
        self._size_terms = np.diff([score.size_term(size) for size in range(len(self.names) + 2)])
        self._units = self.data.deviations if score.standardise else np.ones(len(self.names))

    def from_parts(self, size: int | Ints, log_det: float | Floats, residual: Floats) -> Floats:
        """log f(y | A) from the number of predictors, log det M_AA and the residual."""
        value: Floats = self._size_terms[size] - (log_det + (self._degrees + size) * np.log(residual)) / 2
        return value

    def extensions(self, base: Sequence[int]) -> Floats:
        rows = self.scale.take(base, 0)
        block = rows.take(base, 1)
        slopes = np.linalg.solve(block, rows)
        variances = self.scale.diagonal() - (rows * slopes).sum(axis=0)
        covariances = self.scale[self.y] - rows[:, self.y] @ slopes
        with np.errstate(divide="ignore", invalid="ignore"):
            log_dets = np.linalg.slogdet(block)[1] + np.log(variances)
            return self.from_parts(len(base) + 1, log_dets, variances[self.y] - covariances**2 / variances)

    def coefficients(self, predictors: Sequence[int]) -> tuple[Floats, Floats]:
        """The posterior means and variances of the slopes, in the data's units."""
        slopes, inverse, noise = self._posterior(predictors)
        units = self._units[self.y] / self._units.take(predictors)
        return slopes * units, noise * inverse.diagonal() * units**2

    def predictive(self, predictors: Sequence[int], centred: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of a new response, less its sample mean, for each column of predictors."""
        slopes, inverse, noise = self._posterior(predictors)
        x = centred / self._units.take(predictors)[:, None]
        leverage = 1 / self.data.rows + (x * (inverse @ x)).sum(axis=0)
        return slopes @ x * self._units[self.y], noise * (1 + leverage) * self._units[self.y] ** 2

    def mean(self, v: int) -> float:
        records = self.data.records
        if records is None:
            raise EgvizError("A covariance matrix has no means, so it cannot predict: use the records.")
        return float(np.average(records.numbers(self.names[v]), weights=records.weights))

    def _posterior(self, predictors: Sequence[int]) -> tuple[Floats, Floats, float]:
        """The mean slopes, M_AA⁻¹, and the mean of the error variance."""
        inverse = np.linalg.inv(self.scale.take(predictors, 0).take(predictors, 1)).astype(np.float64)
        products = self.scale[self.y].take(predictors)
        slopes = inverse @ products
        residual = self.scale[self.y, self.y] - slopes @ products
        return slopes, inverse, float(residual / (self._degrees + len(predictors) - 2))
