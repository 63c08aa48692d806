"""Prediction averaged over regressions, each in proportion to its posterior probability."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from numbers import Real
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from egviz.data.table import Floats, Table
from egviz.errors import EgvizError, listing
from egviz.families.regression.linear import LinearScore
from egviz.families.regression.model import Regression
from egviz.families.regression.scores import CountScore
from egviz.formats.tables.choices import MISSING_LEVEL
from egviz.lazy import pd
from egviz.scores.mixed import MixedScore
from egviz.searches.posterior import mixture

S = TypeVar("S", bound=CountScore | LinearScore)
Rows: TypeAlias = "pd.DataFrame | Mapping[str, Any]"
Inputs = Mapping[int, NDArray[Any]]
"""For each predictor, the new rows' codes or numbers."""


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

    @property
    def used(self) -> list[int]:
        """The predictors of any of the regressions."""
        return self.score.numbered(list(self.inclusion))

    def typical(self) -> dict[str, str | float]:
        """The mean of each predictor that is a measurement, and the commonest level of each other."""
        table, found = self._table, dict[str, str | float]()
        for v in self.used:
            if self._measured(name := table.names[v]):
                seen = table.present([v])
                found[name] = float(np.average(table.numbers(name)[seen], weights=table.weights[seen]))
            else:
                found[name] = table.levels[v][int(table.contingency([v]).argmax())]
        return found

    def offered(self, name: str) -> tuple[str, ...] | float:
        """What a prediction takes for a predictor: one of these levels, or a number of about this spread."""
        table = self._table
        return (
            float(np.nanstd(table.numbers(name))) if self._measured(name) else table.levels[table.index(name)]
        )

    def inputs(self, table: Table) -> Inputs:
        """The records of a table like the score's, as new rows."""
        names = {v: self.score.names[v] for v in self.used}
        return {
            v: table.numbers(name) if self._numeric(name) else table.codes[table.index(name)]
            for v, name in names.items()
        }

    @property
    def _table(self) -> Table:
        if (table := self.score.subsets.records) is None:
            raise EgvizError("A covariance matrix has no means, so it cannot predict: use the records.")
        return table

    def _numeric(self, name: str) -> bool:
        """Whether the score takes the variable's numbers, as against its codes."""
        subsets = self.score.subsets
        return subsets.measurements or (isinstance(subsets, MixedScore) and self._table.quantitative(name))

    def _measured(self, name: str) -> bool:
        return self._numeric(name) and name not in self._table.ordered

    def _parsed(self, rows: Rows) -> tuple[pd.Index, Inputs]:
        frame, table, inputs = (
            rows if isinstance(rows, pd.DataFrame) else pd.DataFrame([rows]),
            self._table,
            {},
        )
        if absent := [name for name in self.inclusion if name not in frame.columns]:
            raise EgvizError(f"A prediction needs a value of {listing(absent)}.")
        for v, name in zip(self.used, self.inclusion, strict=True):
            if self._measured(name):
                inputs[v] = pd.to_numeric(frame[name].astype(object), "coerce").to_numpy(float)
                if not np.isfinite(inputs[v]).all():
                    raise EgvizError(f"A prediction needs a number in every row of {name}.")
            else:
                codes = np.array([_code(table, v, value) for value in frame[name].tolist()], np.int64)
                inputs[v] = table.level_numbers(name)[codes] if self._numeric(name) else codes
        return frame.index, inputs


def _code(table: Table, v: int, value: Any) -> int:
    """The code of a value, given as a level or, if the variable was binned, as a number."""
    from egviz.formats.tables.sheet import number_text, tidy  # loads pyarrow

    name, levels = table.names[v], table.levels[v]
    if pd.isna(value):
        if MISSING_LEVEL not in levels:
            raise EgvizError(f"A prediction needs {name}, which is missing in a row.")
        return levels.index(MISSING_LEVEL)
    text = number_text(float(value)) if isinstance(value, float) else tidy(str(value))
    if text in levels:
        return levels.index(text)
    if (cuts := table.cuts.get(name)) and isinstance(value, Real):
        return bisect_left(cuts, float(value))
    raise EgvizError(f"{name} has no level {text}. Its levels are {listing(levels)}.")


class CountAverage(_Average[CountScore | LinearScore]):
    """For a response that is a category."""

    def predict(self, rows: Rows) -> pd.DataFrame:
        """The probability of each level of the response, for a frame of new rows or for one as a mapping."""
        index, inputs = self._parsed(rows)
        return pd.DataFrame(self.probabilities(inputs, len(index)), index, list(self.score.levels))

    def probabilities(self, inputs: Inputs, rows: int) -> Floats:
        """The same from `inputs`, which may have gaps."""
        score, total = self.score, np.zeros((rows, len(self.score.levels)))
        columns = (
            score.columns(inputs)
            if isinstance(score, LinearScore)
            else {v: x[None] for v, x in inputs.items()}
        )
        for predictors, weight in self._terms:
            total += weight * score.probabilities(predictors, _stacked(columns, predictors, rows))
        return total


class LinearAverage(_Average[LinearScore]):
    """For a response that is a measurement, or is ordered."""

    def predict(self, rows: Rows) -> pd.DataFrame:
        """The predictive mean and standard deviation, for a frame of new rows or for one as a mapping."""
        index, inputs = self._parsed(rows)
        mean, deviation = self.moments(inputs, len(index))
        return pd.DataFrame({"mean": mean, "standard deviation": deviation}, index)

    def moments(self, inputs: Inputs, rows: int) -> tuple[Floats, Floats]:
        """The same from `inputs`, which may have gaps. The deviation includes doubt about the predictors."""
        columns, origin = self.score.columns(inputs), self.score.mean(self.score.y)
        first, second = np.zeros(rows), np.zeros(rows)
        for predictors, weight in self._terms:
            mean, variance = self.score.predictive(predictors, _stacked(columns, predictors, rows))
            first += weight * (mean - origin)
            second += weight * (variance + (mean - origin) ** 2)
        return origin + first, np.sqrt((second - first**2).clip(0))

    def slopes(self) -> pd.DataFrame:
        """Each slope's posterior mean and standard deviation. A regression without it counts as zero.

        A category has one for each level but its first. If any variable is on ranks or logarithms, a
        column `scale` says what each slope is in.
        """
        moments = {label: np.zeros(2) for v in self.used for label in self.score.terms(v)[0]}
        for predictors, weight in self._terms:
            for label, mean, variance in zip(*self.score.coefficients(predictors), strict=True):
                moments[label] += weight * mean, weight * (variance + mean**2)
        first, second = np.array(list(moments.values())).reshape(-1, 2).T
        frame = pd.DataFrame({"mean": first, "standard deviation": np.sqrt(second - first**2)}, list(moments))
        return self.score.with_scales(frame, self.used)


def _stacked(columns: Inputs, predictors: list[int], rows: int) -> NDArray[Any]:
    return np.concatenate([np.empty((0, rows), np.int64), *(columns[v] for v in predictors)])


def average(
    score: CountScore | LinearScore, weights: Mapping[Regression, float] | Iterable[Any]
) -> CountAverage | LinearAverage:
    if isinstance(score, LinearScore) and not score.levels:
        return LinearAverage(score, weights)
    return CountAverage(score, weights)


def estimates(score: CountScore | LinearScore, model: Regression) -> pd.DataFrame:
    """What one regression says: slopes, log odds ratios, or the probabilities in each occupied cell."""
    predictors = score.numbered(model.predictors)
    if isinstance(score, LinearScore):
        if not score.levels:
            return LinearAverage(score, {model: 1.0}).slopes()
        terms, odds = score.log_odds(predictors)
        columns = [f"log odds of {level} against {score.levels[0]}" for level in score.levels[1:]]
        return score.with_scales(pd.DataFrame(odds[:, 1:] - odds[:, :1], terms, columns), predictors)
    table = score.table
    first = np.unique(table.cell_index(predictors), return_index=True)[1]
    cells = table.codes[predictors][:, first].astype(np.int64)
    names = [", ".join(table.levels[v][k] for v, k in zip(predictors, cell, strict=True)) for cell in cells.T]
    columns = [f"P({level})" for level in score.levels]
    frame = pd.DataFrame(score.predictive(predictors, cells), names, columns)
    frame.insert(0, "rows", score.counts(predictors, cells).sum(axis=1).round().astype(np.int64))
    return frame
