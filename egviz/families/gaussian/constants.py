"""The G-Wishart's normalising constant I_G(δ, D) by each method, and the choice among them."""

from typing import Literal, get_args

import numpy as np

from egviz.bits import members
from egviz.errors import EgvizError
from egviz.families.gaussian.gwishart import GWishart
from egviz.families.gaussian.laplace import corrected_laplace, laplace
from egviz.families.gaussian.monte_carlo import monte_carlo
from egviz.graphs.primes import prime_components
from egviz.scores.estimate import Estimate
from egviz.scores.wishart import log_wishart_constant

Approximation = Literal["best", "monte carlo", "corrected", "laplace"]

_COLLAPSED = 0.75  # a standard error that means one batch of draws has most of the weight
# Up to so many vertices, so many draws: a constant then takes a fraction of a second.
_DRAWS = {6: 48_000, 12: 12_000, 50: 6_000, 100: 1_800}


def log_constant(
    law: GWishart, method: Approximation = "best", draws: int | None = None, seed: int = 0
) -> Estimate:
    """log I_G(δ, D) of a G-Wishart `law`: the prime components' constants less their separators'.

    :param method: For components with no closed form: `monte carlo`, `corrected` Laplace, or `best`, which
        is resampled Monte Carlo unless the correction is more accurate. Plain `laplace` is used throughout.
    :param draws, seed: For Monte Carlo. By default, larger components get fewer draws.

    >>> print(egviz.log_constant(egviz.GWishart.on(egviz.parse_graph("a -- b -- c -- d"))))
    7.8346 (exact)
    """
    total, rng = Estimate(0.0), np.random.default_rng(seed)
    for prime, separator in prime_components(law.nb, law.everything):
        for part, sign in ((prime, 1), (separator, -1)):
            if part:
                total += prime_constant(law.on_vertices(list(members(part))), method, draws, rng) * sign
    return total


def prime_constant(
    law: GWishart, method: Approximation, draws: int | None, rng: np.random.Generator
) -> Estimate:
    """log I_G(δ, D) of a graph that is not split further."""
    if method not in get_args(Approximation):
        raise EgvizError(
            f"There is no method named {method}. The methods are {', '.join(get_args(Approximation))}."
        )
    size = len(law.nb)
    if method == "laplace":
        return Estimate(laplace(law), None, "laplace")
    if law.complete:
        log_det = float(np.linalg.slogdet(law.scale)[1])
        return Estimate(log_wishart_constant(law.delta, size) - (law.delta + size - 1) / 2 * log_det)
    # On graphs of 4 to 42 vertices and δ from 3 to 90, corrected Laplace erred by less than this.
    laplace_bound = (len(law.free[0]) - size) / (4 * law.delta)
    if method == "monte carlo" or (method == "best" and size <= max(_DRAWS)):
        draws = max(draws or next((n for most, n in _DRAWS.items() if size <= most), 600), 24)
        value, error, effective = monte_carlo(law, draws, rng, resample=method == "best")
        if method == "monte carlo" and not effective:
            raise EgvizError("No Monte Carlo draw had any weight: the graph is too large for that method.")
        simulated = Estimate(value, error, "monte carlo", effective)
        if method == "monte carlo" or error < min(laplace_bound, _COLLAPSED):
            return simulated
        # Both a collapsed estimate and corrected Laplace fall short, so the higher is the closer.
        if laplace_bound > _COLLAPSED and value > corrected_laplace(law):
            return Estimate(value, None, "monte carlo", effective)
    # An error too small to matter should not hide the standard error of the other constants.
    small = laplace_bound if laplace_bound < 1e-3 else None
    return Estimate(corrected_laplace(law), small, "corrected")
