"""The true models of the simulations, and records drawn from them."""

from itertools import combinations

import numpy as np
from scipy.linalg import toeplitz

from egviz.data.covariance import Covariance
from egviz.data.table import Floats
from egviz.graphs.mixed import MixedGraph


def yuan_lin_models(size: int) -> dict[str, Floats]:
    """The precision matrices of Yuan and Lin's (2007) eight models."""

    def banded(*lags: float) -> Floats:
        return np.asarray(toeplitz([1.0, *lags, *[0.0] * size][:size]), dtype=np.float64)

    star, circle = np.eye(size), banded(0.5)
    star[0, 1:] = star[1:, 0] = 0.2
    circle[0, -1] = circle[-1, 0] = 0.4
    return {
        "Heterogeneous": np.diag(1 / np.arange(1, size + 1)),
        "AR(1)": banded(0.5),
        "AR(2)": banded(0.5, 0.25),
        "AR(3)": banded(0.4, 0.2, 0.2),
        "AR(4)": banded(0.4, 0.2, 0.2, 0.1),
        "Full": 1 + np.eye(size),
        "Star": star,
        "Circle": circle,
    }


def linked_model(size: int = 25) -> Floats:
    """A decomposable model in which only the first ten vertices have edges.

    The slides do not give their graph. Here each vertex is a regression on one or two that are joined.
    """
    parents = {1: [0], 2: [0, 1], 3: [1, 2], 4: [3], 5: [3, 4], 6: [5], 7: [5, 6], 8: [6, 7], 9: [8]}
    root = np.eye(size)
    for child, given in parents.items():
        root[child, given] = [-0.7, 0.6][: len(given)]
    return root.T @ root


def graph_of(precision: Floats) -> MixedGraph:
    names = _names(len(precision))
    joined = [(a, b) for a, b in combinations(range(len(names)), 2) if precision[a, b]]
    return MixedGraph.build(names, lines=[(names[a], names[b]) for a, b in joined])


def draw_records(precision: Floats, rows: int, rng: np.random.Generator) -> Floats:
    """One row per observation, with mean zero."""
    noise = rng.standard_normal((rows, len(precision)))
    return np.asarray(noise @ np.linalg.inv(np.linalg.cholesky(precision)), dtype=np.float64)


def covariance_of(records: Floats) -> Covariance:
    return Covariance.from_matrix(_names(records.shape[1]), np.cov(records.T), len(records))


def _names(size: int) -> list[str]:
    return [f"x{v + 1}" for v in range(size)]
