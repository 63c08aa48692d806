"""From log scores to probabilities."""

import numpy as np
from numpy.typing import ArrayLike

from egviz.data.table import Floats


def normalised(log_scores: ArrayLike) -> Floats:
    scores = np.asarray(log_scores, dtype=np.float64)
    weights: Floats = np.exp(scores - scores.max())
    return weights / float(weights.sum())


def draw(cumulative: Floats, rng: np.random.Generator) -> int:
    """An index, from the running totals of the chances."""
    return int(cumulative.searchsorted(rng.random() * cumulative[-1], side="right"))
