"""log I of one prime component: in closed form, by corrected Laplace, and by Monte Carlo."""

import math

import numpy as np
from scipy.special import gammaln

from egviz.data.table import Floats
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.monte_carlo import bridge, laplace_error
from egviz.families.loglinear.sampling import cost
from egviz.families.loglinear.terms import exponents

TARGET_ERROR = 0.02
PILOT_DRAWS = 1024
# What one constant may cost at an effort of 1, in the units of `sampling.cost`.
WORK = 30_000_000
MAX_DRAWS = 16_384
# Past this standard error, a prior's constant is better estimated along a path.
LONGEST_BRIDGE = 0.15


def saturated(table: Floats) -> float:
    """Dirichlet's integral."""
    return float(gammaln(table).sum() - gammaln(table.sum()))


def saturated_laplace(counts: Floats, cells: int, alpha: float) -> float:
    """Laplace's approximation to it, from the occupied cells' counts and α spread over all the cells."""
    cell, total = alpha / cells, counts.sum() + alpha
    occupied = (counts + cell - 0.5) @ np.log(counts + cell)
    empty = (cells - len(counts)) * (cell - 0.5) * math.log(cell)
    return float(occupied + empty - (total - 0.5) * math.log(total) + (cells - 1) / 2 * math.log(2 * math.pi))


def corrected_laplace(density: HyperDirichlet) -> float:
    """Laplace's approximation plus Σ μ(A) × its known error on the saturated margin A.

    It is exact on a decomposable model, whatever the numbers of levels.
    """
    total = density.laplace()
    for term, power in exponents(density.generators).items():
        margin = density.table.sum(axis=density.outside(term)).ravel()
        floor = float(margin.min())
        laplace = saturated_laplace(margin - floor, len(margin), floor * len(margin))
        total += power * (saturated(margin) - laplace)
    return total


def affordable(density: HyperDirichlet, effort: float) -> bool:
    return cost(density) * PILOT_DRAWS <= 3 * WORK * effort


def sampled(density: HyperDirichlet, seed: int, effort: float) -> tuple[float, float]:
    """log I and its standard error, which is infinite if the sampling did not converge."""
    # Each model, and its prior and posterior, get their own streams, so that errors add in quadrature.
    rng = np.random.default_rng([seed, int(density.table.sum()), *density.table.shape, *density.generators])
    budget = max(PILOT_DRAWS, int(effort * min(WORK // cost(density), MAX_DRAWS)))
    value, error = bridge(density, PILOT_DRAWS, rng)
    needed = PILOT_DRAWS * (error / TARGET_ERROR) ** 2 * effort
    prior = density.table.min() == density.table.max()
    if prior and error * math.sqrt(PILOT_DRAWS / budget) > LONGEST_BRIDGE and len(density.free) > 30:
        correction, error = laplace_error(density, budget, rng)
        return corrected_laplace(density) + correction, error
    if min(needed, budget) > PILOT_DRAWS:
        return bridge(density, int(min(needed, budget)), rng)
    return value, error
