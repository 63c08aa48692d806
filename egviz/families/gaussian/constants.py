"""The G-Wishart's normalising constant I_G(δ, D): by Laplace's approximation, and the choice of method."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal, get_args

import numpy as np

from egviz.bits import members
from egviz.errors import EgvizError
from egviz.families.gaussian.gwishart import LOG_2PI, GWishart
from egviz.families.gaussian.monte_carlo import monte_carlo
from egviz.graphs.primes import MAX_CLIQUES, pivot, prime_components, too_many_cliques
from egviz.scores.estimate import Estimate
from egviz.scores.products import log_wishart_constant


def laplace(law: GWishart) -> float:
    """The slides' approximation to log I_G(δ, D). It is far too low when δ is small, as in a prior."""
    mode = law.mode
    peak = (law.delta - 2) * np.linalg.slogdet(mode)[1] - np.vdot(mode, law.scale)
    information = law.information(np.linalg.inv(mode).astype(np.float64))
    return float(peak + len(information) * LOG_2PI - np.linalg.slogdet(information)[1]) / 2


def corrected_laplace(law: GWishart) -> float:
    """Laplace plus its known error on each complete subset, which makes it exact on decomposable graphs."""
    return laplace(law) + clique_sum(law.nb, law.everything, lambda size: laplace_error(law.delta, size))


def complete_laplace(delta: float, size: int) -> float:
    """`laplace` of the complete graph with D = I."""
    excess, parameters = delta - 2, size * (size + 1) / 2
    peak = excess * size * (math.log(excess) - 1)
    return (peak + parameters * (LOG_2PI + math.log(excess)) + size * math.log(2)) / 2


@lru_cache(maxsize=4096)
def laplace_error(delta: float, size: int) -> float:
    """Exact minus Laplace on the complete graph. It does not depend on D."""
    # The error is of order 1/δ, and here would drown in the rounding of two huge terms.
    return 0.0 if delta > 1e8 else log_wishart_constant(delta, size) - complete_laplace(delta, size)


def clique_sum(nb: Sequence[int], within: int, total: Callable[[int], float], held: int = 0) -> float:
    """Σ c(|Q| + held) over all complete subsets Q, with the c for which a complete graph gives total(size).

    So c is the Möbius inverse of `total`. With `held` = 2 and `within` the common neighbours of two vertices,
    this is what joining them adds. Pivoting (Jain and Seshadhri, 2020) avoids listing the subsets.
    """
    found, leaves = 0.0, 0
    stack = [(within, held, 0)]  # each subset has the held vertices, and any of the optional ones
    while stack:
        candidates, held, optional = stack.pop()
        if not candidates & candidates - 1:
            if (leaves := leaves + 1) > 10 * MAX_CLIQUES:
                raise too_many_cliques()
            optional += bool(candidates)
            found += sum(
                (-1) ** (held - k) * math.comb(held, k) * total(optional + k) for k in range(held + 1)
            )
            continue
        u = pivot(nb, candidates, candidates)
        stack.append((candidates & nb[u], held, optional + 1))
        candidates ^= 1 << u
        for v in members(candidates & ~nb[u]):
            candidates ^= 1 << v
            stack.append((candidates & nb[v], held + 1, optional))
    return found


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


def laplace_bound(edges: int, delta: float) -> float:
    """On graphs of 4 to 42 vertices and δ from 3 to 90, corrected Laplace erred by less than this."""
    return edges / (4 * delta)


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
    bound = laplace_bound(len(law.free[0]) - size, law.delta)
    if method == "monte carlo" or (method == "best" and size <= max(_DRAWS)):
        draws = max(draws or next((n for most, n in _DRAWS.items() if size <= most), 600), 24)
        value, error, effective = monte_carlo(law, draws, rng, resample=method == "best")
        if method == "monte carlo" and not effective:
            raise EgvizError("No Monte Carlo draw had any weight: the graph is too large for that method.")
        simulated = Estimate(value, error, "monte carlo", effective)
        if method == "monte carlo" or error < min(bound, _COLLAPSED):
            return simulated
        # Both a collapsed estimate and corrected Laplace fall short, so the higher is the closer.
        if bound > _COLLAPSED and value > corrected_laplace(law):
            return Estimate(value, None, "monte carlo", effective)
    # An error too small to matter should not hide the standard error of the other constants.
    small = bound if bound < 1e-3 else None
    return Estimate(corrected_laplace(law), small, "corrected")
