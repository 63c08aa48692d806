"""Regressions for measurements: the linear model that the Wishart prior implies."""

from collections.abc import Sequence

import numpy as np

from egviz.data.table import Floats, Ints
from egviz.errors import EgvizError
from egviz.families.regression.score import RegressionScore
from egviz.scores.wishart import Wishart


class LinearScore(RegressionScore):
    """With M = I + U, f(y | A) is a function of det M_AA and the residual M_yy − M_yA M_AA⁻¹ M_Ay."""

    def __init__(self, score: Wishart, response: str) -> None:
        super().__init__(score, response)
        self.data, self.scale = score.data, score.scale
        self.candidates = tuple(v for v in range(len(self.names)) if v != self.y)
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
