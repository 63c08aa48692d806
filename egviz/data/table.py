"""A table of coded observations, and counting over subsets of its variables."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from egviz.data.reading import Reading
from egviz.errors import EgvizError, listing, unknown_variables
from egviz.lazy import pd

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Codes = NDArray[np.signedinteger[Any]]


@dataclass(frozen=True, eq=False)
class Table:
    """Complete records of the variables in `names`, each coded by its `levels`, which need not all be seen.

    :param codes, weights: Record r has level `codes[v, r]` of v, and stands for `weights[r]` > 0 rows.
    :param measurements: Each measurement's values, one per record. `codes` has its bins.
    :param reading: How the table was read from a file, if it was.
    :param cuts: The upper bounds of each binned variable's bins but the last.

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

    @cached_property
    def numeric(self) -> bool:
        """Whether every variable has `numbers`."""
        return all(name in self.measurements or self._level_numbers(name) is not None for name in self.names)

    def numbers(self, name: str) -> Floats:
        """One number per record, for a measurement or a category whose levels are numbers, like 0 and 1."""
        if name in self.measurements:
            return self.measurements[name]
        v, numbers = self.index(name), self._level_numbers(name)
        if numbers is None:
            raise EgvizError(f"{name} does not hold numbers: its levels are {listing(self.levels[v], 4)}.")
        values: Floats = numbers[self.codes[v]]
        return values

    def _level_numbers(self, name: str) -> Floats | None:
        try:
            numbers = np.array(self.levels[self.index(name)], dtype=np.float64)
        except ValueError:
            return None
        return numbers if np.isfinite(numbers).all() else None

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: v for v, name in enumerate(self.names)}

    def index(self, name: str) -> int:
        if name not in self._index:
            raise unknown_variables([name], self.names)
        return self._index[name]

    def select(self, names: Iterable[str]) -> Table:
        """The same rows, with only these variables."""
        names = tuple(names)
        chosen = [self.index(name) for name in names]
        measured = {name: self.measurements[name] for name in names if name in self.measurements}
        levels = tuple(self.levels[v] for v in chosen)
        return Table(names, levels, self.codes[chosen], self.weights, measured, cuts=self.cuts)

    def reweighted(self, weights: Ints) -> Table:
        """The same variables and levels with other weights: a bootstrap replicate or a fold."""
        kept = weights > 0
        measured = {name: values[kept] for name, values in self.measurements.items()}
        codes = np.ascontiguousarray(self.codes[:, kept])
        return Table(self.names, self.levels, codes, weights[kept], measured, cuts=self.cuts)

    def cells(self, variables: Iterable[int]) -> int:
        """q(A), the number of cells of the marginal table, seen or not."""
        return math.prod(self.sizes[v] for v in variables)

    def cell_index(self, variables: Iterable[int]) -> Ints:
        """A number per record, equal for records in one cell, and of the order of the number of records."""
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
        """A full marginal table with one axis per variable. The caller bounds `cells(variables)`."""
        shape = [self.sizes[v] for v in variables]
        if not shape:
            return np.array(float(self.rows))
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
            return pd.Categorical.from_codes(np.repeat(self.codes[v], self.weights), pd.Index(self.levels[v]))

        return pd.DataFrame({name: column(v, name) for v, name in enumerate(self.names)})

    def __repr__(self) -> str:
        return f"<Table of {self.rows:,} rows: {listing(self.names)}>"
