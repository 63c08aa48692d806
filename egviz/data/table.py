"""A table of coded observations, and counting over subsets of its variables."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from egviz.data.reading import Reading, Scale
from egviz.errors import EgvizError, IncompleteRows, listing, unknown_variables
from egviz.lazy import pd

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Codes = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Table:
    """Records of the variables in `names`, each coded by its `levels`, which need not all be seen.

    :param codes, weights: Record r has level `codes[v, r]` of v, and stands for `weights[r]` > 0 rows. A gap
        has the code after the last level's.
    :param measurements: Each measurement's values, one per record, with NaN for a gap. `codes` has its bins.
    :param reading: How the table was read from a file, if it was.
    :param cuts: The upper bounds of each binned variable's bins but the last.
    :param ordered: The variables whose levels are in a meaningful order.
    :param nominal: The categories whose names or dependence show that any numbers of theirs are mere codes.
    :param scales: The measurements that are scored by their logarithms, or by their ranks' normal scores.
    :param uniform_prior: Whether all models are equally likely by default, as in a sample's source.

    >>> egviz.read_table("titanic").select(["Sex", "Survived"]).sizes
    (2, 2)
    """

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    codes: NDArray[np.unsignedinteger[Any]]
    weights: Ints
    measurements: Mapping[str, Floats] = field(default_factory=dict)
    reading: Reading | None = None
    cuts: Mapping[str, Sequence[float]] = field(default_factory=dict)
    ordered: frozenset[str] = frozenset()
    scales: Mapping[str, Scale] = field(default_factory=dict)
    uniform_prior: bool = False
    nominal: frozenset[str] = frozenset()

    @classmethod
    def from_codes(
        cls, levels: Mapping[str, Sequence[str]], codes: NDArray[np.integer[Any]], weights: Ints | None = None
    ) -> Table:
        """A table from one row of codes per variable. Records of weight zero are left out."""
        if weights is None:
            weights = np.ones(codes.shape[1], dtype=np.int64)
        else:
            codes, weights = codes[:, weights > 0], weights[weights > 0]
        dtype = np.min_scalar_type(max(map(len, levels.values()), default=1))
        return cls(
            tuple(levels), tuple(map(tuple, levels.values())), np.ascontiguousarray(codes, dtype), weights
        )

    @cached_property
    def rows(self) -> int:
        """N, the number of observations."""
        return int(self.weights.sum())

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """Each variable's number of declared levels."""
        return tuple(map(len, self.levels))

    @property
    def continuous(self) -> bool:
        """Whether every variable is a measurement."""
        return len(self.measurements) == len(self.names) > 0

    @property
    def categorical(self) -> bool:
        """Whether every variable is an unordered category."""
        return not self.measurements and not self.ordered

    def quantitative(self, name: str) -> bool:
        """Whether a variable is a measurement or is ordered."""
        return name in self.measurements or name in self.ordered

    @cached_property
    def numeric(self) -> bool:
        """Whether every variable has `numbers`."""
        return all(name in self.measurements or self._level_numbers(name) is not None for name in self.names)

    def require_quantities(self) -> None:
        """Refuse variables that a Gaussian model cannot take as numbers."""
        for name in () if self.numeric else self.names:
            self.numbers(name)
        if codes := [name for name in self.names if name in self.nominal]:
            raise EgvizError(
                f"The numbers in {listing(codes)} are codes of unordered categories. Leave such a column "
                "out, give it the role of ordered or measurement, or use the mixed score."
            )

    def numbers(self, name: str) -> Floats:
        """One number per record, with NaN for a gap. Ordered levels that are words count 1, 2, 3 and so on.

        An unordered category has them only if its levels are numbers, like 0 and 1.
        """
        if name in self.measurements:
            return self.measurements[name]
        values: Floats = self.level_numbers(name)[self.codes[self.index(name)]]
        return values

    def level_numbers(self, name: str) -> Floats:
        """The number that each code stands for."""
        if (numbers := self._level_numbers(name)) is None:
            levels = listing(self.levels[self.index(name)], 4)
            raise EgvizError(f"{name} does not hold numbers: its levels are {levels}.")
        return np.append(numbers, np.nan)

    def scale(self, name: str) -> str:
        """`log`, `ranks`, or nothing if the variable's numbers are scored as they are."""
        return "ranks" if name in self.ordered else self.scales.get(name, "")

    def as_scored(self, name: str, values: Floats) -> Floats:
        """Other values of a variable, on the scale of `scored`. Ranks end where the table's values do."""
        if self.scale(name) == "ranks":
            raw, scored = self._steps(name)
            return np.interp(values, raw[order := raw.argsort()], scored[order])
        if self.scale(name) and (values <= 0).any():
            raise EgvizError(f"{name} is scored by its logarithm, so its values must be above 0.")
        return np.log(values) if self.scale(name) else values

    def as_measured(self, name: str, scores: Floats) -> Floats:
        """The reverse of `as_scored`."""
        if self.scale(name) == "ranks":
            raw, scored = self._steps(name)
            return np.interp(scores, scored, raw)
        return np.exp(scores) if self.scale(name) else scores

    def _steps(self, name: str) -> tuple[Floats, Floats]:
        if (key := f"steps of {name}") not in self.derived:
            seen = self.present([self.index(name)])
            scored, first = np.unique(self.scored(name)[seen], return_index=True)
            self.derived[key] = self.numbers(name)[seen][first], scored
        steps: tuple[Floats, Floats] = self.derived[key]
        return steps

    def scored(self, name: str) -> Floats:
        """`numbers` as a score sees them: as they are, as logarithms, or as normal scores."""
        if name not in self._scored:
            values, scale = self.numbers(name), self.scale(name)
            if scale == "ranks":
                order = self.codes[self.index(name)] if name in self.ordered else values
                values = normal_scores(values, order, self.weights)
            self._scored[name] = np.log(values) if scale == "log" else values
        return self._scored[name]

    @cached_property
    def derived(self) -> dict[str, Any]:
        """A place for what is slow to work out from the table, and should live as long as it does."""
        return {}

    @cached_property
    def _scored(self) -> dict[str, Floats]:
        return {}

    def _level_numbers(self, name: str) -> Floats | None:
        levels = self.levels[self.index(name)]
        with suppress(ValueError):
            if np.isfinite(numbers := np.array(levels, dtype=np.float64)).all():
                return numbers
        return np.arange(1.0, len(levels) + 1) if name in self.ordered else None

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: v for v, name in enumerate(self.names)}

    def index(self, name: str) -> int:
        if name not in self._index:
            for column in (
                each for each in (self.reading.columns if self.reading else ()) if each.name == name
            ):
                why = f" ({column.note})" * bool(column.note)
                raise EgvizError(f"The column {name} was left out{why}. Give it a role to bring it back.")
            raise unknown_variables([name], self.names)
        return self._index[name]

    def select(self, names: Iterable[str]) -> Table:
        """The same rows, with only these variables."""
        names = tuple(names)
        chosen = [self.index(name) for name in names]
        measured = {name: self.measurements[name] for name in names if name in self.measurements}
        levels = tuple(self.levels[v] for v in chosen)
        table = replace(
            self,
            names=names,
            levels=levels,
            codes=self.codes[chosen],
            measurements=measured,
            reading=None,
            ordered=self.ordered.intersection(names),
            nominal=self.nominal.intersection(names),
            scales={name: scale for name, scale in self.scales.items() if name in measured},
        )
        table._scored.update((name, self._scored[name]) for name in names if name in self._scored)
        return table

    def renamed(self, new_names: Mapping[str, str]) -> Table:
        """The same rows, with some variables under other names."""
        if not new_names:
            return self
        changes: dict[str, Any] = {
            kind: {new_names.get(name, name): value for name, value in getattr(self, kind).items()}
            for kind in ("measurements", "cuts", "scales")
        }
        for kind, collection in ("names", tuple), ("ordered", frozenset), ("nominal", frozenset):
            changes[kind] = collection(new_names.get(name, name) for name in getattr(self, kind))
        return replace(self, reading=None, **changes)

    def reweighted(self, weights: Ints) -> Table:
        """The same variables and levels with other weights: a bootstrap replicate or a fold."""
        kept = np.flatnonzero(weights > 0)
        return self._records(kept, weights.take(kept))

    def _records(self, kept: Ints, weights: Ints) -> Table:
        measured = {name: values.take(kept) for name, values in self.measurements.items()}
        return replace(
            self, codes=self.codes.take(kept, 1), weights=weights, measurements=measured, reading=None
        )

    @cached_property
    def gaps(self) -> dict[str, int]:
        """For each variable that has gaps, the number of rows that lack it."""
        if not self.codes.size:
            return {}
        gappy = np.flatnonzero(self.codes.max(axis=1) == self.sizes).tolist()
        return {self.names[v]: int(self.weights[~self.present([v])].sum()) for v in gappy}

    def present(self, variables: Iterable[int]) -> Flags:
        """Whether each record has all these variables."""
        found = np.ones(len(self.weights), dtype=np.bool_)
        for v in variables:
            found &= self.codes[v] < self.sizes[v]
        return found

    def complete(self, names: Iterable[str] | None = None) -> Table:
        """All the variables or only these, in the rows that have every one of them."""
        table = self if names is None else self.select(names)
        if not (gappy := [v for v, name in enumerate(table.names) if name in self.gaps]):
            return table
        kept = np.flatnonzero(table.present(gappy))
        whole = table._records(kept, table.weights.take(kept))
        for name, values in table._scored.items():
            if table.scale(name):  # ranks stay those of the whole table
                whole._scored[name] = values.take(kept)
        return whole

    def nearly_complete(self, user: str) -> Table:
        """The complete rows, for a `user` that cannot bear gaps. Losing over a tenth needs a choice."""
        whole = self.complete()
        if 10 * (lost := self.rows - whole.rows) > self.rows:
            worst = sorted(self.gaps, key=lambda name: -self.gaps[name])
            where = listing((f"{name} ({self.gaps[name]:,})" for name in worst), 4)
            problem = f"{user} needs complete rows, and {lost:,} of the {self.rows:,} have gaps, in {where}."
            raise IncompleteRows(problem, whole.rows)
        return whole

    def cells(self, variables: Iterable[int]) -> int:
        """q(A), the number of cells of the marginal table, seen or not."""
        return math.prod(self.sizes[v] for v in variables)

    def cell_index(self, variables: Iterable[int]) -> Ints:
        """A number per record, equal for records in one cell, and of the order of the number of records.

        This and `occupied_counts` are for variables without gaps.
        """
        bound = max(4 * len(self.weights), 1024)
        index, span = np.zeros(len(self.weights), dtype=np.int64), 1
        for v in variables:
            index *= self.sizes[v]
            index += self.codes[v]
            span *= self.sizes[v]
            if span > bound:
                seen, index = np.unique(index, return_inverse=True)
                span = len(seen)
        return index

    def occupied_counts(self, variables: Iterable[int]) -> Floats:
        """The counts of the non-empty cells of a marginal table, which is never allocated."""
        counts = np.bincount(self.cell_index(variables), self._float_weights).astype(np.float64, copy=False)
        return counts[counts > 0]

    def contingency(self, variables: Sequence[int]) -> Floats:
        """A marginal table of the rows that have the variables, an axis for each. Bound `cells` first."""
        shape = [self.sizes[v] for v in variables]
        if not shape:
            return np.array(float(self.rows))
        if any(self.names[v] in self.gaps for v in variables):
            return self.complete(self.names[v] for v in variables).contingency(range(len(shape)))
        index = np.ravel_multi_index(tuple(self.codes[v] for v in variables), shape)
        return np.bincount(index, self._float_weights, math.prod(shape)).astype(np.float64).reshape(shape)

    @cached_property
    def _float_weights(self) -> Floats | None:
        return None if self.rows == len(self.weights) else self.weights.astype(np.float64)

    def to_pandas(self) -> pd.DataFrame:
        """One row per observation: numbers for measurements, categoricals for the rest."""

        def column(v: int, name: str) -> Any:
            if name in self.measurements:
                return np.repeat(self.measurements[name], self.weights)
            codes = np.where(self.present([v]), self.codes[v].astype(np.int32), -1).repeat(self.weights)
            return pd.Categorical.from_codes(codes, pd.Index(self.levels[v]), name in self.ordered)

        return pd.DataFrame({name: column(v, name) for v, name in enumerate(self.names)})

    def __repr__(self) -> str:
        return f"<Table of {self.rows:,} rows: {listing(self.names)}>"


def normal_scores(values: Floats, order: NDArray[Any], weights: Ints) -> Floats:
    """The normal quantile of each middle rank, stretched to the straight line that best fits the values.

    They are then about as large as the values, but a slope on them is not one in the values' units.
    """
    seen = ~np.isnan(values)
    scores, weights = np.full(len(values), np.nan), weights[seen]
    if seen.any():
        rank = np.unique(order[seen], return_inverse=True)[1]
        counts = np.bincount(rank, weights)
        z = ndtri((counts.cumsum() - counts / 2) / counts.sum())[rank]
        z -= np.average(z, weights=weights)
        mean = np.average(values[seen], weights=weights)
        slope = (weights * z) @ (values[seen] - mean) / ((weights * z) @ z) if len(counts) > 1 else 0.0
        scores[seen] = mean + (slope or 1.0) * z
    return scores
