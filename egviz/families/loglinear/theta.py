"""The θ parametrisation, in which each variable's first level is the baseline.

θ is a table of the same shape as p. Its entry at a cell belongs to the term made of the variables that are
off their baseline there; the entry at the baseline cell is θ_∅ = log p_∅.
"""

import math
from functools import cached_property, lru_cache, reduce

import numpy as np

from egviz.data.table import Floats, Ints

# Axes are transformed in runs of about this many cells: one small matrix product beats a pass per axis.
_RUN = 32


def theta(log_p: Floats) -> Floats:
    """θ_E = Σ (-1)^|E \\ F| log p_F over F ⊆ E.

    >>> np.exp(theta(np.log([[0.1, 0.2], [0.1, 0.6]]))).round(6).tolist()  # the last is the odds ratio
    [[0.1, 2.0], [1.0, 3.0]]
    """
    return grid(np.shape(log_p)).differences(np.ravel(log_p)).reshape(np.shape(log_p))


def log_probabilities(theta: Floats) -> Floats:
    """The Möbius inverse, log p_E = Σ θ_F over F ⊆ E. θ_∅ is whatever makes p sum to 1."""
    return normalised(grid(np.shape(theta)).sums(np.ravel(theta))).reshape(np.shape(theta))


def normalised(log_p: Floats) -> Floats:
    """Subtract the log of the total along the first axis."""
    shifted: Floats = log_p - log_p.max(axis=0)
    shifted -= np.log(np.exp(shifted).sum(axis=0))
    return shifted


def log_margin(log_p: Floats, axes: tuple[int, ...]) -> Floats:
    """The log of the sum over `axes`, which are kept with length 1."""
    top = log_p.max(axis=axes, keepdims=True)
    return np.asarray(top + np.log(np.exp(log_p - top).sum(axis=axes, keepdims=True)))


class Grid:
    """The transforms for one shape, on flattened tables. A second axis, if any, runs over several tables."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape, self.cells = shape, math.prod(shape)
        self._strides = self.cells // np.cumprod(shape, dtype=np.int64)
        runs: list[list[int]] = [[]]
        for size in shape:
            if runs[-1] and math.prod(runs[-1]) * size > _RUN:
                runs.append([])
            runs[-1].append(size)
        self._sums = [_kronecker(run, 1.0) for run in runs]
        self._differences = [_kronecker(run, -1.0) for run in runs]
        self._moments = [np.ascontiguousarray(matrix.T) for matrix in self._sums]

    def sums(self, theta: Floats) -> Floats:
        return _transform(self._sums, theta)

    def differences(self, log_p: Floats) -> Floats:
        return _transform(self._differences, log_p)

    def moments(self, table: Floats) -> Floats:
        """The slides' y_D: at each cell, the total of the cells that agree with it off the baseline."""
        return _transform(self._moments, table)

    def levels(self, cells: Ints) -> Ints:
        """Each cell's level of each variable, one row per cell."""
        return cells[:, None] // self._strides % self.shape

    @cached_property
    def terms(self) -> Ints:
        """The term to which each cell's θ belongs, as a bit set of axes."""
        bits = [(np.arange(size) > 0) << v for v, size in enumerate(self.shape)]
        return np.ravel(reduce(np.add.outer, bits))

    def parameters(self, generators: tuple[int, ...]) -> Ints:
        """The cells whose θ is free in a model. Each comes after the cells of its term's subsets."""
        free = (self.terms & ~np.array(generators)[:, None] == 0).any(axis=0)
        return np.flatnonzero(free)[1:]

    def joins(self, cells: Ints) -> Ints:
        """For two cells, the one that is off the baseline wherever either is, or -1 if they disagree."""
        levels = self.levels(cells).astype(np.float64)
        shared = ((levels * self._strides) @ np.sign(levels).T).astype(np.int64)
        return np.where(shared == shared.T, cells[:, None] + cells - shared, -1)


@lru_cache(maxsize=32)
def grid(shape: tuple[int, ...]) -> Grid:
    return Grid(shape)


def _kronecker(sizes: list[int], sign: float) -> Floats:
    """The matrix that adds (or subtracts) the baseline slice to the others, along each axis in turn."""
    product: Floats = np.eye(1)
    for size in sizes:
        factor = np.eye(size)
        factor[1:, 0] = sign
        product = np.asarray(np.kron(product, factor), dtype=np.float64)
    return product


def _transform(matrices: list[Floats], tables: Floats) -> Floats:
    shape, done = tables.shape, 1
    for matrix in matrices:
        size = len(matrix)
        if done * size == tables.size:
            tables = tables.reshape(done, size) @ matrix.T
        else:
            tables = matrix @ tables.reshape(done, size, -1)
        done *= size
    return tables.reshape(shape)
