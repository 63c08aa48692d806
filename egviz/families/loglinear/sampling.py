"""Draws by Bayesian IPF (Piccioni, 2000), from many chains at once."""

import math

import numpy as np
from scipy.linalg import solve_triangular

from egviz.data.table import Floats
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.theta import normalised

BURN_IN = 10


def cost(density: HyperDirichlet) -> int:
    """The work of one draw, in cells visited. Runs are sized by this and never by the clock."""
    return (density.table.size + 20) * len(density.generators) + len(density.free) ** 2 // 8


def drifts(values: Floats) -> bool:
    """Whether chains (rows) were still moving one way: their halves differ by four standard errors."""
    early, late = np.array_split(values, 2, axis=1)
    change = late.mean(axis=1) - early.mean(axis=1)
    return bool(abs(change.mean()) > 4 * change.std(ddof=1) / math.sqrt(len(change)))


def agree(values: Floats) -> bool:
    """Whether chains overlap: their means account for under half the variance. Axes: ..., chain, sweep."""
    return bool(np.all(values.mean(axis=-1).var(axis=-1) <= values.var(axis=(-2, -1)) / 2))


class BayesianIPF:
    """Independent Gibbs chains. A step replaces one generator's margin of p with a Dirichlet draw."""

    def __init__(self, density: HyperDirichlet, chains: int, sweeps: int, rng: np.random.Generator) -> None:
        """Burn in for a run of `sweeps`. A saturated model needs none: its draws are independent."""
        self._density, self._rng, self._chains = density, rng, chains
        log_p = np.zeros((density.table.size, chains))
        several = len(density.generators) > 1
        if several:
            # Start from Laplace's normal, drawn in where it overshoots a sparse table's steep side.
            theta, peak, root = density.mode
            noise = solve_triangular(root.T, rng.standard_normal((len(theta), chains)))
            fall = density.log_kernel(peak[:, None] - density.log_p(theta[:, None] + noise))
            log_p = density.log_p(theta[:, None] + noise * len(theta) / np.maximum(fall, len(theta)))
        self._log_p = log_p.reshape(*density.table.shape, chains)
        for _ in range(max(BURN_IN, sweeps // 4) if several else 0):
            self.sweep()

    def sweep(self) -> Floats:
        """The next draw of each chain: flattened log p, one column per chain."""
        for axes, margin in self._density.margins:
            rescale(self._log_p, axes, log_gamma(margin[..., None], self._chains, self._rng))
        return normalised(self._log_p.reshape(-1, self._chains))


def rescale(log_p: Floats, axes: tuple[int, ...], wanted: Floats) -> None:
    """Make the log of the sum over `axes` the `wanted` one, in place."""
    log_p -= log_p.max(axis=axes, keepdims=True)
    log_p += wanted - np.log(np.exp(log_p).sum(axis=axes, keepdims=True))


def log_gamma(shapes: Floats, chains: int, rng: np.random.Generator) -> Floats:
    """Gamma(s) is Gamma(s + 1) × U^(1/s), whose log stays finite however small the shape s."""
    size = (*shapes.shape[:-1], chains)
    return np.log(rng.standard_gamma(shapes + 1, size)) - rng.standard_exponential(size) / shapes
