"""The compiled Laplace approximation that searches use. Tests hold it to `constants.laplace`."""

import math

import numpy as np
from numpy.typing import NDArray

from egviz.data.table import Floats, Ints
from egviz.runtime.native import summing_kernel

Indices = NDArray[np.uint32]  # unsigned, so that numba need not check for counting from the end
_SWEEPS, _TOLERANCE, _LONGEST_STRIDE = 500, 1e-8, 1.8


@summing_kernel
def _log_det(matrix: Floats) -> float:
    """It overwrites the lower triangle with its Cholesky factor."""
    log_det = 0.0
    for i in range(len(matrix)):
        for j in range(i + 1):
            total = 0.0
            for k in range(j):
                total += matrix[i, k] * matrix[j, k]
            rest = matrix[i, j] - total
            matrix[i, j] = math.sqrt(rest) if i == j else rest / matrix[j, j]
        log_det += 2 * math.log(matrix[i, i])
    return log_det


@summing_kernel
def _longer(stride: float, rate: float) -> float:
    """Young's over-relaxation factor, from the rate of convergence seen under the present one.

    Any stride below 2 raises the determinant, so a poor estimate costs only time.
    """
    if not (stride - 1) ** 0.75 < rate < 1:
        return stride
    unrelaxed = (rate + stride - 1) ** 2 / (rate * stride**2)
    return min(2 / (1 + math.sqrt(1 - unrelaxed)), _LONGEST_STRIDE)


@summing_kernel
def complete(covariance: Floats, neighbours: Indices, degrees: Ints) -> bool:
    """Change the non-edges until the inverse is zero there, by regressing each vertex on its neighbours."""
    size = len(covariance)
    block, slopes, step = np.empty((size, size)), np.empty(size), np.empty(size)
    change, stride = math.inf, 1.0
    for sweep in range(_SWEEPS):
        change, previous = 0.0, change
        for v in range(size):
            degree, unexplained = degrees[v], covariance[v, v]
            for i in range(degree):
                slopes[i] = covariance[v, neighbours[v, i]]
                for j in range(i + 1):
                    block[i, j] = covariance[neighbours[v, i], neighbours[v, j]]
            for i in range(degree):  # Gaussian elimination
                inverse = 1 / block[i, i]
                for j in range(degree - 1, i, -1):
                    ratio = block[j, i] * inverse
                    slopes[j] -= ratio * slopes[i]
                    for k in range(i + 1, j + 1):
                        block[j, k] -= ratio * block[k, i]
                    block[j, i] = ratio
                unexplained -= slopes[i] ** 2 * inverse
                slopes[i] *= inverse
            for u in range(size):
                step[u] = -covariance[v, u]
            for i in range(degree - 1, -1, -1):
                slope, w = slopes[i], neighbours[v, i]
                for j in range(i):
                    slopes[j] -= block[i, j] * slope
                for u in range(size):
                    step[u] += slope * covariance[w, u]
            step[v], moved = 0.0, 0.0
            for u in range(size):
                moved += step[u] ** 2
                covariance[v, u] = covariance[u, v] = covariance[v, u] + stride * step[u]
            change += moved / unexplained
        if change < _TOLERANCE**2:
            return True
        if sweep % 4 == 2:
            stride = _longer(stride, math.sqrt(change / previous))
    return False


@summing_kernel
def packed_laplace(packed: bytes, delta: float, scale: Floats) -> float:
    """`laplace` on a subgraph, or NaN if its mode was slow to find.

    With p the size of `scale`, bit a·p + b of `packed` is set if a – b is an edge, and bit a·p + a if a is a
    vertex.
    """
    p = len(scale)
    vertices, size = np.empty(p, np.int64), 0
    for v in range(p):
        if packed[(v * p + v) >> 3] >> ((v * p + v) & 7) & 1:
            vertices[size] = v
            size += 1
    neighbours, degrees = np.empty((size, size), np.uint32), np.empty(size, np.int64)
    free, count = np.empty((size * size, 2), np.uint32), 0
    covariance, log_units = np.empty((size, size)), 0.0
    for i in range(size):
        a, degrees[i] = vertices[i], 0
        for j in range(size):
            b = vertices[j]
            covariance[i, j] = scale[a, b] / math.sqrt(scale[a, a] * scale[b, b])
            if packed[(a * p + b) >> 3] >> ((a * p + b) & 7) & 1:
                if j <= i:
                    free[count, 0], free[count, 1] = i, j
                    count += 1
                if j != i:
                    neighbours[i, degrees[i]] = j
                    degrees[i] += 1
        log_units += (delta + degrees[i]) * math.log(scale[a, a] / (delta - 2))
    if not complete(covariance, neighbours, degrees):
        return math.nan
    isserlis = np.empty((count, count))
    for e in range(count):
        by_i, by_j = covariance[free[e, 0]], covariance[free[e, 1]]
        for f in range(e + 1):
            k, m = free[f, 0], free[f, 1]
            isserlis[e, f] = by_i[k] * by_j[m] + by_i[m] * by_j[k]
    peak = -(delta - 2) * (_log_det(covariance) + size)
    width = count * math.log(2 * math.pi / (delta - 2)) + size * math.log(4) - _log_det(isserlis)
    return (peak + width - log_units) / 2
