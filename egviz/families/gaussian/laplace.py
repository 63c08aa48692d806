"""The Laplace approximation to the G-Wishart's normalising constant, plain and corrected."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from egviz.bits import members
from egviz.families.gaussian.gwishart import GWishart
from egviz.graphs.primes import MAX_CLIQUES, pivot, too_many_cliques
from egviz.scores.wishart import log_wishart_constant

LOG_2PI = math.log(2 * math.pi)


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
