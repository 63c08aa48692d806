"""What every average over models shares."""

import math
from collections.abc import Iterable
from typing import TypeVar

from egviz.errors import EgvizError

M = TypeVar("M")


def mixture(weighted: Iterable[tuple[M, float]]) -> list[tuple[M, float]]:
    """The models that have any weight, with weights that sum to 1.

    >>> mixture([("a", 3), ("b", 0), ("c", 1)])
    [('a', 0.75), ('c', 0.25)]
    """
    pairs = list(weighted)
    total = sum(weight for _, weight in pairs)
    if not (0 < total < math.inf and all(weight >= 0 for _, weight in pairs)):
        raise EgvizError("An average needs at least one model, with weights not negative and not all zero.")
    return [(model, weight / total) for model, weight in pairs if weight > 0]


def tails(credibility: float) -> list[float]:
    """The two quantiles that bound an equal-tailed credible interval."""
    if not 0 < credibility < 1:
        raise EgvizError(f"The credibility of an interval must lie between 0 and 1, not {credibility:g}.")
    return [(1 - credibility) / 2, (1 + credibility) / 2]
