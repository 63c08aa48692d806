"""Prediction averaged over regressions, each in proportion to its posterior probability."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from egviz.data.table import Floats, Ints
from egviz.errors import EgvizError, listing
from egviz.families.regression.model import Regression
from egviz.families.regression.scores import CountScore, LinearScore
from egviz.lazy import pd
from egviz.searches.posterior import mixture

S = TypeVar("S", CountScore, LinearScore)


class _Average(Generic[S]):
    def __init__(self, score: S, weights: Mapping[Regression, float] | Iterable[Any]) -> None:
        self.score: S = score
        self.weights = mixture(weights)
        self._terms = [(score.numbered(model.predictors), weight) for model, weight in self.weights.items()]

    @cached_property
    def inclusion(self) -> dict[str, float]:
        """The weight of the regressions that hold each predictor, largest first."""
        inclusion: defaultdict[str, float] = defaultdict(float)
        for model, weight in self.weights.items():
            for name in model.predictors:
                inclusion[name] = min(inclusion[name] + weight, 1.0)
        return dict(sorted(inclusion.items(), key=lambda pair: -pair[1]))

    def _frame(self, rows: pd.DataFrame | Mapping[str, Any]) -> pd.DataFrame:
        frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame([rows])
        if absent := [name for name in self.inclusion if name not in frame.columns]:
            raise EgvizError(f"A prediction needs a value of {listing(absent)}.")
        return frame


class CountAverage(_Average[CountScore]):
    def predict(self, rows: pd.DataFrame | Mapping[str, Any]) -> pd.DataFrame:
        """The probability of each level of the response, for a frame of new rows or for one as a mapping."""
        frame, codes = self._frame(rows), {}
        for v in self.score.numbered(list(self.inclusion)):
            values = frame[self.score.names[v]].tolist()
            codes[v] = self.score.coded(v, (None if pd.isna(value) else value for value in values))
        return pd.DataFrame(self.probabilities(codes, len(frame)), frame.index, list(self.score.levels))

    def probabilities(self, codes: Mapping[int, Ints] | NDArray[np.integer[Any]], rows: int) -> Floats:
        """The same from `codes[v]`, the new rows' codes of each variable v."""
        total = np.zeros((rows, len(self.score.levels)))
        for predictors, weight in self._terms:
            cells = np.array([codes[v] for v in predictors], dtype=np.int64).reshape(len(predictors), rows)
            total += weight * self.score.predictive(predictors, cells)
        return total

    def typical(self) -> dict[str, str]:
        """The commonest level of each predictor."""
        table, used = self.score.table, self.score.numbered(list(self.inclusion))
        return {table.names[v]: table.levels[v][int(table.contingency([v]).argmax())] for v in used}


class LinearAverage(_Average[LinearScore]):
    def predict(self, rows: pd.DataFrame | Mapping[str, Any]) -> pd.DataFrame:
        """The predictive mean and standard deviation, for a frame of new rows or for one as a mapping."""
        frame = self._frame(rows)
        values = {
            name: pd.to_numeric(frame[name].astype(object), "coerce").to_numpy(float)
            for name in self.inclusion
        }
        if bad := [name for name, column in values.items() if not np.isfinite(column).all()]:
            raise EgvizError(f"A prediction needs a number in every row of {listing(bad)}.")
        mean, deviation = self.moments(values, len(frame))
        return pd.DataFrame({"mean": mean, "standard deviation": deviation}, frame.index)

    def moments(self, values: Mapping[str, Floats], rows: int) -> tuple[Floats, Floats]:
        """The same from the new rows' numbers. The deviation includes doubt about the predictors."""
        score = self.score
        centred = {v: values[score.names[v]] - score.mean(v) for v in score.numbered(list(self.inclusion))}
        first, second = np.zeros(rows), np.zeros(rows)
        for predictors, weight in self._terms:
            x = np.array([centred[v] for v in predictors]).reshape(len(predictors), rows)
            mean, variance = score.predictive(predictors, x)
            first += weight * mean
            second += weight * (variance + mean**2)
        return score.mean(score.y) + first, np.sqrt(second - first**2)

    def slopes(self) -> pd.DataFrame:
        """Each slope's posterior mean and standard deviation. A regression without it counts as zero."""
        first, second = np.zeros((2, len(self.score.names)))
        for predictors, weight in self._terms:
            mean, variance = self.score.coefficients(predictors)
            first[predictors] += weight * mean
            second[predictors] += weight * (variance + mean**2)
        used = self.score.numbered(list(self.inclusion))
        deviation = np.sqrt(second - first**2)
        return pd.DataFrame(
            {"mean": first[used], "standard deviation": deviation[used]}, list(self.inclusion)
        )

    def typical(self) -> dict[str, float]:
        """The mean of each predictor."""
        return {self.score.names[v]: self.score.mean(v) for v in self.score.numbered(list(self.inclusion))}


def estimates(score: CountScore | LinearScore, model: Regression) -> pd.DataFrame:
    """What one regression says: its slopes, or the response's probabilities in each occupied cell."""
    if isinstance(score, LinearScore):
        return LinearAverage(score, {model: 1.0}).slopes()
    predictors, table = score.numbered(model.predictors), score.table
    first = np.unique(table.cell_index(predictors), return_index=True)[1]
    cells = table.codes[predictors][:, first].astype(np.int64)
    names = [", ".join(table.levels[v][k] for v, k in zip(predictors, cell, strict=True)) for cell in cells.T]
    columns = [f"P({level})" for level in score.levels]
    frame = pd.DataFrame(score.predictive(predictors, cells), names, columns)
    frame.insert(0, "rows", score.counts(predictors, cells).sum(axis=1).astype(np.int64))
    return frame
