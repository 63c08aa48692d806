"""The G-Wishart's normalising constant I_G(δ, D) by each method, and the choice among them."""

import math
from typing import Literal, NamedTuple, get_args

import numpy as np

from egviz.bits import members
from egviz.errors import EgvizError
from egviz.families.gaussian.gwishart import GWishart
from egviz.families.gaussian.laplace import corrected_laplace, laplace
from egviz.families.gaussian.monte_carlo import monte_carlo
from egviz.graphs.primes import prime_components
from egviz.scores.wishart import log_wishart_constant

Method = Literal["best", "monte carlo", "corrected", "laplace"]

EXACT = "exact"
_COLLAPSED = 0.75  # a standard error that means one batch of draws has most of the weight
# Up to so many vertices, so many draws: a constant then takes a fraction of a second.
_DRAWS = {6: 48_000, 12: 12_000, 50: 6_000, 100: 1_800}


class LogValue(NamedTuple):
    """A logarithm, and how it was found. Its standard error is 0 if it is exact, and None if not known.

    `effective_draws` is the effective sample size of its weakest Monte Carlo estimate.
    """

    value: float
    standard_error: float | None = 0.0
    methods: frozenset[str] = frozenset()
    effective_draws: float = math.inf

    @property
    def exact(self) -> bool:
        return not self.methods

    @property
    def method(self) -> str:
        return " and ".join(sorted(self.methods)) or EXACT

    def plus(self, other: "LogValue", sign: int = 1) -> "LogValue":
        """The sum or difference of two independent estimates."""
        a, b = self.standard_error, other.standard_error
        return LogValue(
            self.value + sign * other.value,
            None if a is None or b is None else math.hypot(a, b),
            self.methods | other.methods,
            min(self.effective_draws, other.effective_draws),
        )

    @property
    def accuracy(self) -> str:
        if self.exact:
            return EXACT
        error = "" if self.standard_error is None else f", standard error {self.standard_error:.1g}"
        return f"estimated by {self.method}{error}"

    def __str__(self) -> str:
        return f"{self.value:.4f} ({self.accuracy})"


def log_constant(law: GWishart, method: Method = "best", draws: int | None = None, seed: int = 0) -> LogValue:
    """log I_G(δ, D): the prime components' constants less their separators'.

    Complete components have a closed form, which every method but plain `laplace` uses. For the others,
    `best` takes resampled Monte Carlo, or corrected Laplace where that is the more accurate.

    >>> from egviz.graphs.text import parse_graph
    >>> print(log_constant(GWishart.on(parse_graph("a -- b -- c -- d"))))
    7.8346 (exact)
    """
    total, rng = LogValue(0.0), np.random.default_rng(seed)
    for prime, separator in prime_components(law.nb, law.everything):
        for part, sign in ((prime, 1), (separator, -1)):
            if part:
                total = total.plus(
                    prime_constant(law.on_vertices(list(members(part))), method, draws, rng), sign
                )
    return total


def prime_constant(law: GWishart, method: Method, draws: int | None, rng: np.random.Generator) -> LogValue:
    """log I_G(δ, D) of a graph that is not split further."""
    if method not in get_args(Method):
        raise EgvizError(f"There is no method named {method}. The methods are {', '.join(get_args(Method))}.")
    size = len(law.nb)
    if method == "laplace":
        return LogValue(laplace(law), None, frozenset({"plain Laplace"}))
    if law.complete:
        log_det = float(np.linalg.slogdet(law.scale)[1])
        return LogValue(log_wishart_constant(law.delta, size) - (law.delta + size - 1) / 2 * log_det)
    # On graphs of 4 to 42 vertices and δ from 3 to 90, corrected Laplace erred by less than this.
    laplace_bound = (len(law.free[0]) - size) / (4 * law.delta)
    if method == "monte carlo" or (method == "best" and size <= max(_DRAWS)):
        draws = max(draws or next((n for most, n in _DRAWS.items() if size <= most), 600), 24)
        value, error, effective = monte_carlo(law, draws, rng, resample=method == "best")
        if method == "monte carlo" and not effective:
            raise EgvizError("No Monte Carlo draw had any weight: the graph is too large for that method.")
        simulated = LogValue(value, error, frozenset({"Monte Carlo"}), effective)
        if method == "monte carlo" or error < min(laplace_bound, _COLLAPSED):
            return simulated
        # Both a collapsed estimate and corrected Laplace fall short, so the higher is the closer.
        if laplace_bound > _COLLAPSED and value > corrected_laplace(law):
            return simulated._replace(standard_error=None)
    # An error too small to matter should not hide the standard error of the other constants.
    small = laplace_bound if laplace_bound < 1e-3 else None
    return LogValue(corrected_laplace(law), small, frozenset({"corrected Laplace"}))
