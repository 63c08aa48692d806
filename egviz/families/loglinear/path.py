"""Corrected Laplace's error on a prior, by path sampling (Gelman and Meng, 1998), for want of a bridge.

Multiply the table by s. The mode stays put and the error falls to zero as s grows. Its derivative in s is the
mean of r(p) - r(mode), where r(p) = Σ t log p - Σ μ(A) Σ t_A log p_A, because each term's margin p_A is
Dirichlet. r vanishes on a decomposable model, so it varies little from draw to draw on others.
"""

import math

import numpy as np

from egviz.data.table import Floats
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.sampling import BayesianIPF
from egviz.families.loglinear.terms import exponents
from egviz.families.loglinear.theta import log_margin

CHAINS = 32
SPACING = 0.8  # in log s
LAST_CELL = 8.0  # the smallest cell of a generator's margin at the end of the path


def laplace_error(density: HyperDirichlet, draws: int, rng: np.random.Generator) -> tuple[float, float]:
    """log I minus its corrected Laplace approximation, and the standard error of that."""
    smallest = min(margin.min() for _, margin in density.margins)
    length = max(math.log(LAST_CELL / smallest), 2 * SPACING)
    steps = 2 * math.ceil(length / SPACING / 2)
    weights = np.array([1.0, *[4.0, 2.0] * (steps // 2)]) * length / steps / 3  # Simpson's rule
    weights[-1] = weights[0] + 1  # Past the end, the integrand falls as 1 / s.
    scales = np.exp(np.linspace(0, length, steps + 1))
    shares = weights / np.sqrt(1 + scales * smallest)  # roughly as each point adds to the error
    at_mode = _remainder(density, density.mode.log_p[:, None])
    means = []
    for scale, share in zip(scales, shares / shares.sum(), strict=True):
        sweeps = max(4, int(share * draws / CHAINS))
        sampler = BayesianIPF(HyperDirichlet(density.table * scale, density.generators), CHAINS, sweeps, rng)
        means.append(
            scale * (at_mode - np.mean([_remainder(density, sampler.sweep()) for _ in range(sweeps)], axis=0))
        )
    by_chain = np.array(means)
    return float(weights @ by_chain.mean(axis=1)), math.sqrt(
        weights**2 @ by_chain.var(axis=1, ddof=1) / CHAINS
    )


def _remainder(density: HyperDirichlet, log_p: Floats) -> Floats:
    total, cells = density.log_kernel(log_p), log_p.reshape(*density.table.shape, -1)
    for term, power in exponents(density.generators).items():
        axes = density.outside(term)
        total -= (
            power * density.table.sum(axis=axes).ravel() @ log_margin(cells, axes).reshape(-1, len(total))
        )
    return total
