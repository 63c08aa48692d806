"""Linear regressions, on measurements and on the indicators of categories."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from egviz.bits import mask_of
from egviz.data.table import Floats, Ints
from egviz.errors import EgvizError
from egviz.families.regression.scores import RegressionScore, constant_response
from egviz.lazy import pd
from egviz.scores.design import level_counts
from egviz.scores.gaps import share_informative, shared_rows
from egviz.scores.marginals import Marginals
from egviz.scores.mixed import MixedScore
from egviz.scores.products import WideProducts
from egviz.scores.wishart import Wishart

# Gauss and Hermite's rule, which takes a prediction back from the scale on which it was scored.
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(31)
_NODE_WEIGHTS /= _NODE_WEIGHTS.sum()


class LinearScore(RegressionScore):
    """With M = I + U, f(y | A) is a function of det M_AA and the residual M_yy − M_yA M_AA⁻¹ M_Ay.

    A category is a block of columns, as a predictor and as the response.
    """

    def __init__(self, score: Wishart | MixedScore, response: str) -> None:
        super().__init__(score, response)
        self.table, self.products = score.records, score.products
        widths = self.products.widths
        if not widths[self.y]:
            raise constant_response(response)
        self.candidates = tuple(v for v in np.flatnonzero(widths).tolist() if v != self.y)
        self.scan_seconds = (
            5e-5 + 1e-7 * int(widths.sum()) if self.narrow else 4e-4 + 3e-9 * self.products.scale.size
        )
        self._degrees = score.delta + self.products.df
        self._design, self._centre = score.design, score.centre
        self._contrasts = self._design.contrasts if self._design else {}
        self._units = score.units
        self.levels = self.table.levels[self.y] if self.table and self.y in self._contrasts else ()
        """Those of a response that is a category."""

    @property
    def narrow(self) -> bool:
        """Whether M is held whole, with one column for each variable."""
        return self.products.narrow and not isinstance(self.products, WideProducts)

    @cached_property
    def _marginals(self) -> Marginals:
        """It keeps its rows, and neighbouring models share many."""
        return self.subsets.marginals()

    @cached_property
    def _size_terms(self) -> Floats:
        return np.diff([self.products.size_term(size) for size in range(len(self.names) + 2)])

    def from_parts(self, size: int | Ints, log_det: float | Floats, residual: Floats) -> Floats:
        """Undiscounted, if `narrow`: log f(y | A) from the size of A, log det M_AA and the residual."""
        value: Floats = self._size_terms[size] - (log_det + (self._degrees + size) * np.log(residual)) / 2
        return value

    def _extensions(self, base: Sequence[int]) -> Floats:
        if not self.narrow:
            given, around = mask_of(base), self._marginals.around
            return around(given | 1 << self.y) - around(given)
        scale = self.products.scale
        rows = scale.take(base, 0)
        block = rows.take(base, 1)
        slopes = np.linalg.solve(block, rows)
        variances = scale.diagonal() - (rows * slopes).sum(axis=0)
        covariances = scale[self.y] - rows[:, self.y] @ slopes
        with np.errstate(divide="ignore", invalid="ignore"):
            log_dets = np.linalg.slogdet(block)[1] + np.log(variances)
            return self.from_parts(len(base) + 1, log_dets, variances[self.y] - covariances**2 / variances)

    def terms(self, v: int) -> tuple[list[str], Floats]:
        """The names of a predictor's slopes, and the change in its columns that each is for.

        That is one `unit` or, for a category, the step from its first level to each other.
        """
        name = self.names[v]
        if self.table is None or v not in self._contrasts:
            return [name], np.array([[self._step(v)]])
        first, *others = np.flatnonzero(level_counts(self.table, v)).tolist()
        levels = self.table.levels[v]
        labels = (
            [name]
            if levels == ("0", "1")
            else [f"{name}: {levels[k]} against {levels[first]}" for k in others]
        )
        return labels, self._contrasts[v][others] - self._contrasts[v][first]

    def unit(self, v: int) -> str:
        """What a slope counts a variable in. Normal scores have lost the data's units."""
        name = self.names[v]
        words = {"ranks": f"s.d. of the normal scores of {name}", "log": f"log {name}"}
        return words.get(self.table.scale(name) if self.table else "", name)

    def _step(self, v: int) -> float:
        """One `unit`, in the variable's column."""
        if self.table and self._design and self.table.scale(self.names[v]) == "ranks":
            return float(self._design.units[v] / self._units[v])
        return float(1 / self._units[v])

    def with_scales(self, frame: pd.DataFrame, predictors: Sequence[int]) -> pd.DataFrame:
        """A frame with a row for each of the `terms`, and its scale unless all are in the data's units."""
        if all(self.unit(v) == self.names[v] for v in (self.y, *predictors)):
            return frame
        response = "log odds" if self.levels else self.unit(self.y)
        scales = [
            response if v in self._contrasts else f"{response} per {self.unit(v)}"
            for v in predictors
            for _ in self.terms(v)[0]
        ]
        return frame.assign(scale=scales)

    def coefficients(self, predictors: Sequence[int]) -> tuple[list[str], Floats, Floats]:
        """The `terms`' names, and their slopes' posterior means and variances, in each one's `unit`."""
        slopes, inverse, noise = self._posterior(predictors)
        labels, steps = self._steps(predictors)
        steps = steps / self._step(self.y)
        variances = noise * (steps @ inverse * steps).sum(axis=1)
        return labels, steps @ slopes, variances * self._surplus(predictors)

    def _surplus(self, predictors: Sequence[int]) -> Floats | float:
        """How many times more rows the filled table counts than bear on each slope."""
        if self.table is None or not self.table.gaps or not predictors:
            return 1.0
        variables = np.repeat([*predictors, self.y], self.products.widths[[*predictors, self.y]])
        precision = np.linalg.inv(self.products.square(self.products.columns([*predictors, self.y])))
        share = share_informative(self.table, variables, precision.astype(np.float64))[-1]
        rows = [self._shared[v] * share[variables == v].mean() for v in predictors for _ in self.terms(v)[0]]
        return (self.products.df + 1) / np.array(rows, np.float64)

    @cached_property
    def _shared(self) -> Floats:
        assert self.table is not None
        return shared_rows(self.table, slice(self.y, self.y + 1)).ravel()

    def log_odds(self, predictors: Sequence[int]) -> tuple[list[str], Floats]:
        """The `terms`' names, and what each adds to the log odds of each level of the response."""
        labels, steps = self._steps(predictors)
        return labels, steps @ self._discriminant(predictors)[0]

    def columns(self, values: Mapping[int, NDArray[Any]]) -> dict[int, Floats]:
        """Each variable's centred columns for new rows, from its codes or its own numbers.

        A gap gets its expected value, given the other variables here.
        """
        if self._design is None or self.table is None:
            raise EgvizError("A covariance matrix has no means, so it cannot predict: use the records.")
        found = {}
        for v, given in values.items():
            if v in self._contrasts:
                found[v] = self._contrasts[v].T[:, given]
            else:
                found[v] = (self.table.as_scored(self.names[v], given) - self._design.means[v])[
                    None
                ] / self._units[v]
            found[v] = found[v] - self._centre[self.products.columns([v]), None]
        if found and (absent := np.isnan(x := np.concatenate(list(found.values())))).any():
            precision, x[absent] = (
                np.linalg.inv(self.products.square(self.products.columns(list(found)))),
                0.0,
            )
            for r in np.flatnonzero(absent.any(axis=0)):
                gap = absent[:, r]
                x[gap, r] = -np.linalg.solve(precision[gap][:, gap], precision[gap] @ x[:, r])
            found = dict(
                zip(found, np.split(x, self.products.widths[list(found)].cumsum()[:-1]), strict=True)
            )
        return found

    def predictive(self, predictors: Sequence[int], x: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of a new response, in its own units, for each row's `columns`."""
        assert self.table is not None
        slopes, inverse, noise = self._posterior(predictors)
        leverage = 1 / self.table.rows + (x * (inverse @ x)).sum(axis=0)
        mean = self.mean(self.y) + slopes @ x * self._units[self.y]
        variance = noise * (1 + leverage) * self._units[self.y] ** 2
        if not self.table.scale(self.response):
            return mean, variance
        values = self.table.as_measured(self.response, mean + np.sqrt(variance) * _NODES[:, None])
        mean = _NODE_WEIGHTS @ values
        return mean, _NODE_WEIGHTS @ (values - mean) ** 2

    def probabilities(self, predictors: Sequence[int], x: Floats) -> Floats:
        """The probability of each level of the response, for each row's `columns`."""
        slopes, intercepts = self._discriminant(predictors)
        found: Floats = softmax(x.T @ slopes + intercepts, axis=1)
        return found

    def mean(self, v: int) -> float:
        """Of a measurement or an ordered variable, as it is scored."""
        if self._design is None:
            raise EgvizError("A covariance matrix has no means, so it cannot predict: use the records.")
        return float(self._design.means[v] + self._centre[self.products.starts[v]] * self._units[v])

    def _steps(self, predictors: Sequence[int]) -> tuple[list[str], Floats]:
        from scipy.linalg import block_diag

        terms = list(map(self.terms, predictors))
        return [x for labels, _ in terms for x in labels], block_diag(
            np.empty((0, 0)), *(s for _, s in terms)
        )

    def _posterior(self, predictors: Sequence[int]) -> tuple[Floats, Floats, float]:
        """The mean slopes, M_AA⁻¹, and the mean of the error variance."""
        block = self.products.square(self.products.columns([*predictors, self.y]))
        inverse, products = np.linalg.inv(block[:-1, :-1]).astype(np.float64), block[-1, :-1]
        slopes = inverse @ products
        return slopes, inverse, float((block[-1, -1] - slopes @ products) / (self._degrees + len(slopes) - 2))

    def _discriminant(self, predictors: Sequence[int]) -> tuple[Floats, Floats]:
        """Fisher's: the working model gives each level a mean of the predictors, and all one covariance."""
        assert self.table is not None
        own = self.products.columns([self.y])
        block, k = self.products.square(own + self.products.columns(list(predictors))), len(own)
        pull = np.linalg.solve(block[:k, :k], block[:k, k:])
        means = (self._contrasts[self.y][:-1] - self._centre[own]) @ pull
        slopes = np.linalg.solve(block[k:, k:] - block[k:, :k] @ pull, means.T) * self.products.df
        counts = level_counts(self.table, self.y)
        return slopes, np.log(counts + 1 / len(counts)) - (means.T * slopes).sum(axis=0) / 2
