"""A logarithm that knows how well it is known."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from egviz.errors import EgvizError

METHOD_NAMES = {
    "exact": "exact",
    "bridge": "Monte Carlo estimate",
    "monte carlo": "Monte Carlo estimate",
    "corrected": "corrected Laplace approximation",
    "laplace": "plain Laplace approximation",
}


@dataclass(frozen=True)
class Estimate:
    """A log marginal likelihood, constant or Bayes factor. Sums take their terms to be independent.

    :param value: The natural logarithm.
    :param standard_error: 0 if it is exact, and None for an approximation whose error is unknown.
    :param method: `exact`, `bridge`, `monte carlo`, `corrected`, `laplace` or other words. A sum has the
        method of its least accurate term.
    :param effective_draws: The least effective sample size behind it, where that is known.

    >>> print(egviz.Estimate(-3.5, 0.03) - egviz.Estimate(-4.0, 0.04))
    0.50 ± 0.05 (Monte Carlo estimate)
    """

    value: float
    standard_error: float | None = 0.0
    method: str = ""
    effective_draws: float = math.inf

    def __post_init__(self) -> None:
        if not self.method:
            method = "exact" if self.exact else "monte carlo" if self.standard_error else "approximate"
            object.__setattr__(self, "method", method)

    @property
    def exact(self) -> bool:
        return self.standard_error == 0

    def __add__(self, other: Estimate) -> Estimate:
        a, b = self.standard_error, other.standard_error
        weaker = self if a is None or (b is not None and a >= b) else other
        error = None if a is None or b is None else math.hypot(a, b)
        draws = min(self.effective_draws, other.effective_draws)
        return Estimate(self.value + other.value, error, weaker.method, draws)

    def __mul__(self, power: int) -> Estimate:
        error = self.standard_error and self.standard_error * abs(power)
        return replace(self, value=self.value * power, standard_error=error)

    def __sub__(self, other: Estimate) -> Estimate:
        return self + other * -1

    def __float__(self) -> float:
        return self.value

    def __iter__(self) -> Iterator[float | None]:
        return iter((self.value, self.standard_error))

    @property
    def accuracy(self) -> str:
        """How it was found, in words."""
        return METHOD_NAMES.get(self.method, self.method)

    def figure(self, style: str = "z", digits: int = 4) -> str:
        """The number, in a format `style`, with its error. Only an exact one gets more than two `digits`."""
        error = f" ± {max(self.standard_error, 0.01):.2f}" if self.standard_error else ""
        return f"{self.value:{style}.{digits if self.exact else 2}f}{error}"

    def __str__(self) -> str:
        return f"{self.figure()} ({self.accuracy})"


def tails(credibility: float) -> list[float]:
    """The two quantiles that bound an equal-tailed credible interval."""
    if not 0 < credibility < 1:
        raise EgvizError(f"The probability of an interval must lie between 0 and 1, not {credibility:g}.")
    return [(1 - credibility) / 2, (1 + credibility) / 2]
