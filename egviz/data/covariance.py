"""The sufficient statistics of measurements: a covariance matrix and its sample size."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from egviz.data.table import Floats, Table
from egviz.displays import displayed, summary, tabulated
from egviz.errors import EgvizError, listing, unknown_variables
from egviz.lazy import pd

MAX_VARIABLES = 2_000
MIN_ROWS, MAX_ROWS = 3, 10**10
# An eigenvalue of a correlation matrix that is smaller than this is rounding error.
_SINGULAR = 1e-11


@dataclass(frozen=True, eq=False)
class Covariance:
    """The sample covariances or correlations of measurements, which the two `from_` methods check.

    :param names, matrix: The variables, and their covariances (divisor n − 1) or correlations.
    :param rows, records: The number of observations, and the table that they came from if there is one.

    >>> egviz.Covariance.from_matrix(["x", "y"], [[4, 3], [3, 9]], rows=20).correlation.tolist()
    [[1.0, 0.5], [0.5, 1.0]]
    """

    names: tuple[str, ...]
    matrix: Floats
    rows: int
    records: Table | None = None

    @classmethod
    def from_table(cls, table: Table) -> Self:
        """Of the numbers as they are scored, in the complete rows. `Wishart` can use the others too."""
        table = table.nearly_complete("A covariance matrix")
        cls.check(table)
        return cls.unchecked(table)._of_full_rank()

    @classmethod
    def unchecked(cls, table: Table) -> Self:
        """Of any complete rows, however few or alike. A constant is given a variance next to nothing."""
        values, size = np.array([table.scored(name) for name in table.names]), len(table.names)
        matrix = (
            np.atleast_2d(np.cov(values, fweights=table.weights))
            if table.rows > 1
            else np.zeros((size, size))
        )
        np.fill_diagonal(matrix, matrix.diagonal().clip(1e-300))
        return cls(table.names, matrix, table.rows, table)

    @staticmethod
    def check(table: Table) -> None:
        """Refuse a table whose columns cannot all be standardised."""
        _check_size(table.names, table.rows)
        table.require_quantities()
        values = np.array([table.scored(name) for name in table.names])
        if len(values) == len(values.T) == table.rows and np.allclose(values, values.T, atol=0):
            raise EgvizError(
                "These rows are a symmetric matrix, not records. Give a covariance or correlation matrix as "
                "CSV, or to Covariance.from_matrix, with its sample size."
            )
        highest, lowest = np.fmax.reduce(values, axis=1), np.fmin.reduce(values, axis=1)
        with np.errstate(over="ignore", invalid="ignore"):
            # Differences that only rounding made do not count as variation.
            varies = highest - lowest > 1e-14 * np.maximum(highest, -lowest)
            squares = np.square(highest - lowest)
            extreme = ~(np.isfinite(squares * table.rows) & (squares > 1e-300 * table.rows))
        if constant := _chosen(table.names, ~varies):
            raise EgvizError(f"A constant column cannot be standardised: leave out {constant}.")
        if names := _chosen(table.names, extreme):
            raise EgvizError(f"The values of {names} are too large or too small to square; change the unit.")

    @classmethod
    def from_matrix(cls, names: Iterable[str], matrix: ArrayLike, rows: int) -> Self:
        names, matrix = tuple(names), np.array(matrix, dtype=np.float64)
        _check_size(names, rows)
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise EgvizError(f"More than one variable of the matrix is named {listing(repeated)}.")
        if matrix.shape != (len(names), len(names)):
            raise EgvizError(f"The matrix must have a row and a column for each of its {len(names)} names.")
        if missing := _chosen(names, ~np.isfinite(matrix).all(axis=1)):
            raise EgvizError(f"The matrix has a missing or infinite entry for {missing}.")
        if constant := _chosen(names, np.diag(matrix) <= 0):
            raise EgvizError(f"The variance of {constant} is not positive; leave out a constant variable.")
        asymmetry = np.abs(cls(names, matrix - matrix.T + np.diag(np.diag(matrix)), rows).correlation)
        if len(uneven := np.argwhere(np.triu(asymmetry, 1) > 1e-6)):
            a, b = uneven[0]
            raise EgvizError(
                f"The matrix is not symmetric: it has both {matrix[a, b]:g} and {matrix[b, a]:g} "
                f"for {names[a]} and {names[b]}."
            )
        return cls(names, (matrix + matrix.T) / 2, rows)._of_full_rank()

    @cached_property
    def deviations(self) -> Floats:
        """Each variable's standard deviation."""
        return np.sqrt(np.diag(self.matrix))

    @cached_property
    def correlation(self) -> Floats:
        correlation: Floats = self.matrix / np.outer(self.deviations, self.deviations)
        np.fill_diagonal(correlation, 1.0)
        return correlation

    def index(self, name: str) -> int:
        if name not in self.names:
            raise unknown_variables([name], self.names)
        return self.names.index(name)

    def select(self, names: Iterable[str]) -> "Covariance":
        """The same observations, with only these variables."""
        names = tuple(names)
        _check_size(names, self.rows)
        chosen = [self.index(name) for name in names]
        records = self.records.select(names) if self.records else None
        return Covariance(names, self.matrix[np.ix_(chosen, chosen)], self.rows, records)

    def to_pandas(self) -> "pd.DataFrame":
        return pd.DataFrame(self.matrix, index=list(self.names), columns=list(self.names))

    def _of_full_rank(self) -> Self:
        """Refuse a matrix that no data could give, or that is more singular than its sample size explains."""
        for a, b in np.argwhere(np.triu(np.abs(self.correlation), 1) > 1 - _SINGULAR)[:1]:
            pair, r = f"{self.names[a]} and {self.names[b]}", self.correlation[a, b]
            if abs(r) > 1 + _SINGULAR:
                raise EgvizError(
                    f"The matrix is not positive definite: {pair} have a correlation of {r:.4g}."
                )
            raise EgvizError(f"{pair} are collinear: one is a linear function of the other. Leave one out.")
        wide = len(self.names) >= self.rows
        if wide and self.records:
            return self
        if culprits := _lowest_set(self.correlation, -_SINGULAR * len(self.names)):
            raise EgvizError(
                "The matrix is not positive definite: no data has these correlations among "
                f"{listing(self.names[v] for v in culprits)}. Look for a mistyped or coarsely rounded entry."
            )
        if not wide and (culprits := _lowest_set(self.correlation, _SINGULAR)):
            raise EgvizError(
                f"{listing(self.names[v] for v in culprits)} are collinear: one is a linear function of "
                "the others. Leave one out."
            )
        return self

    def __str__(self) -> str:
        kind = "correlation" if np.allclose(self.deviations, 1) else "covariance"
        return f"A {kind} matrix of {len(self.names):,} variables, from {self.rows:,} observations."

    def __repr__(self) -> str:
        return f"<Covariance of {self.rows:,} rows: {listing(self.names)}>"

    def _repr_html_(self) -> str:
        return displayed(summary(str(self)), tabulated(self.to_pandas(), index=True))


Data = Table | Covariance


def _check_size(names: Sequence[str], rows: int) -> None:
    if not 1 <= len(names) <= MAX_VARIABLES:
        raise EgvizError(f"A Gaussian model takes 1 to {MAX_VARIABLES:,} variables, not {len(names):,}.")
    if not MIN_ROWS <= rows <= MAX_ROWS:
        raise EgvizError(f"A Gaussian model takes {MIN_ROWS} to {MAX_ROWS:,} observations, not {rows:,}.")


def _chosen(names: Sequence[str], flags: ArrayLike) -> str:
    return listing(names[v] for v in np.flatnonzero(flags).tolist())


def _lowest_set(correlation: Floats, floor: float) -> list[int]:
    """A few variables whose own matrix has an eigenvalue under `floor`, or none if the whole has not."""
    from scipy.linalg.lapack import dpotrf

    shifted = correlation - floor * np.eye(len(correlation))
    found: list[int] = []
    rest = list(range(len(correlation)))
    # Cholesky's method fails at the variable that completes such a set. Put it first, and repeat without
    # those after it. Nine names are more than a message shows.
    while len(found) < 9 and (failed := dpotrf(shifted[np.ix_(found + rest, found + rest)])[1]) > len(found):
        *rest, last = rest[: failed - len(found)]
        found.append(last)
    return sorted(found + rest if len(found) == 9 else found)
