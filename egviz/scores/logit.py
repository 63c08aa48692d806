"""Multinomial logistic regression. The first level is the baseline, and `x` has a row for each column."""

from typing import Any, cast

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from egviz.data.table import Floats


def log_chances(slopes: Floats, x: Floats) -> Floats:
    """A row for each level."""
    logs: Floats = log_softmax(np.vstack([np.zeros(x.shape[1]), slopes @ x]), axis=0)
    return logs


def fit_logit(
    x: Floats, response: np.ndarray, weights: Floats, slopes: Floats, ridge: float = 1e-8
) -> tuple[float, Floats]:
    """The largest log likelihood and the curvature there, by Newton's method. It updates `slopes` in place.

    The `ridge` copes with collinear columns, and with a level that they predict perfectly.
    """
    observed = response == np.arange(len(slopes) + 1)[:, None]

    # Indicators of hundreds of levels are nearly all zeros.
    thin = len(x) > 100 and np.count_nonzero(x) < x.size / 20
    columns: Any = sparse.csr_array(x) if thin else x

    def products(by: Floats) -> Floats:
        found = (columns * by) @ columns.T
        return cast(Floats, found.toarray() if thin else found)

    def fit(at: Floats) -> tuple[Floats, float]:
        logs = log_chances(at, columns)
        return np.exp(logs[1:]), float(np.sum((logs * observed) @ weights) - ridge * np.sum(at**2) / 2)

    chances, best = fit(slopes)
    for _ in range(50):
        blocks = {
            (j, k): products(weights * p * ((j == k) - q))
            for j, p in enumerate(chances)
            for k, q in enumerate(chances[: j + 1])
        }
        levels = range(len(slopes))
        curvature = np.block([[blocks[max(j, k), min(j, k)] for k in levels] for j in levels])
        curvature += ridge * np.eye(slopes.size)
        gradient = (((observed[1:] - chances) * weights) @ columns.T - ridge * slopes).ravel()
        step = np.linalg.solve(curvature, gradient)
        if step @ gradient < 1e-5:
            break
        while (trial := fit(slopes + step.reshape(slopes.shape)))[1] < best and step @ gradient > 1e-9:
            step /= 2
        slopes += step.reshape(slopes.shape)
        chances, best = trial
    return best, curvature
