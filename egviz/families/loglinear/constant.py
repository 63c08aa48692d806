"""log I of one prime component: in closed form, by corrected Laplace, and by bridge or path sampling.

Multiply the table by s. The mode stays put and the error falls to zero as s grows. Its derivative in s is the
mean of r(p) - r(mode), where r(p) = Σ t log p - Σ μ(A) Σ t_A log p_A, because each term's margin p_A is
Dirichlet. r vanishes on a decomposable model, so it varies little from draw to draw on others.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit, gammaln

from egviz.data.table import Floats
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.sampling import BayesianIPF, agree, cost, drifts
from egviz.families.loglinear.terms import exponents
from egviz.families.loglinear.theta import log_margin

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


CHAINS = 64
DEGREES_OF_FREEDOM = 20
# A draw from the t costs a fraction of a sweep.
PROPOSALS_PER_DRAW = 3
# With fewer draws than this that both densities could have made, the standard error means little.
LEAST_OVERLAP = 10.0


def bridge(density: HyperDirichlet, draws: int, rng: np.random.Generator) -> tuple[float, float]:
    """log I and its standard error, which allows for autocorrelation by comparing whole chains.

    The standard error is infinite if the chains had not settled, or if the two densities hardly overlap.
    """
    chains, sweeps = CHAINS, draws // CHAINS
    sampler = BayesianIPF(density, chains, sweeps, rng)
    thetas, heights = [], []
    for _ in range(sweeps):
        log_p = sampler.sweep()
        thetas.append(density.grid.differences(log_p)[density.free])
        heights.append(density.log_kernel(log_p))
    theta, height = np.stack(thetas, axis=2), np.stack(heights, axis=1)
    if drifts(height) or not agree(theta):
        return math.nan, math.inf

    # Each half of the chains is weighed against a t fitted to the other half, so no draw is used twice.
    own, proposed = [], []
    halves = (slice(None, chains // 2), slice(chains // 2, None))
    for fitted, weighed in (halves, halves[::-1]):
        proposal = _StudentT.fit(theta[:, fitted].reshape(len(theta), -1), density.mode.root)
        log_t = proposal.log_density(theta[:, weighed].reshape(len(theta), -1))
        own.append(height[weighed] - log_t.reshape(-1, sweeps))
        for _ in range(sweeps * PROPOSALS_PER_DRAW // 2):
            points, log_t = proposal.draw(chains, rng)
            proposed.append(density.log_kernel(density.log_p(points)) - log_t)
    return _solve(np.concatenate(own), np.concatenate(proposed))


def _solve(own: Floats, proposed: Floats) -> tuple[float, float]:
    """The optimal bridge's fixed point, from log(kernel / t) at each chain's draws and at the t's."""
    odds, log_constant = math.log(own.size / proposed.size), float(np.median(own))
    for _ in range(500):
        above, below = expit(proposed - log_constant + odds), expit(log_constant - odds - own)
        if not min(above.sum(), below.sum()) > 0:
            break
        step = math.log(above.sum() / below.sum())
        log_constant += step / 2
        if abs(step) < 1e-6:
            if below.sum() < LEAST_OVERLAP:
                break
            by_chain = below.mean(axis=1)
            variance = sum(x.var(ddof=1) / x.mean() ** 2 / len(x) for x in (above, by_chain))
            return log_constant, math.sqrt(variance)
    return math.nan, math.inf


@dataclass(frozen=True)
class _StudentT:
    centre: Floats
    scale: Floats
    unscale: Floats

    @classmethod
    def fit(cls, theta: Floats, root: Floats) -> "_StudentT":
        """Match the draws' mean and covariance, shrinking the correlations that the Hessian leaves over.

        Under the prior those are exactly zero, by symmetry between levels.
        """
        centre, count = theta.mean(axis=1, keepdims=True), theta.shape[1]
        white = root.T @ (theta - centre)
        deviation = white.std(axis=1, keepdims=True)
        white /= deviation
        identity = np.eye(len(theta))
        excess = white @ white.T / count - identity
        noise = (white**2 @ white.T**2 / count * (1 - identity)).sum() / count
        kept = max(0.0, 1 - noise / float((excess**2).sum()))
        lower = deviation * np.linalg.cholesky(identity + kept * excess)
        scale = solve_triangular(root.T, lower) * math.sqrt(1 - 2 / DEGREES_OF_FREEDOM)
        return cls(centre, scale, np.asarray(np.linalg.inv(scale), dtype=np.float64))

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        standard = rng.standard_normal((len(self.centre), count))
        standard /= np.sqrt(rng.chisquare(DEGREES_OF_FREEDOM, count) / DEGREES_OF_FREEDOM)
        return self.centre + self.scale @ standard, self._log_density(standard)

    def log_density(self, theta: Floats) -> Floats:
        return self._log_density(self.unscale @ (theta - self.centre))

    @cached_property
    def _log_peak(self) -> float:
        nu, d = DEGREES_OF_FREEDOM, len(self.centre)
        standard = math.lgamma((nu + d) / 2) - math.lgamma(nu / 2) - d / 2 * math.log(nu * math.pi)
        return standard - float(np.linalg.slogdet(self.scale)[1])

    def _log_density(self, standard: Floats) -> Floats:
        nu, d = DEGREES_OF_FREEDOM, len(self.centre)
        return np.asarray(self._log_peak - (nu + d) / 2 * np.log1p((standard**2).sum(axis=0) / nu))


PATH_CHAINS = 32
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
        sweeps = max(4, int(share * draws / PATH_CHAINS))
        sampler = BayesianIPF(
            HyperDirichlet(density.table * scale, density.generators), PATH_CHAINS, sweeps, rng
        )
        means.append(
            scale * (at_mode - np.mean([_remainder(density, sampler.sweep()) for _ in range(sweeps)], axis=0))
        )
    by_chain = np.array(means)
    return float(weights @ by_chain.mean(axis=1)), math.sqrt(
        weights**2 @ by_chain.var(axis=1, ddof=1) / PATH_CHAINS
    )


def _remainder(density: HyperDirichlet, log_p: Floats) -> Floats:
    total, cells = density.log_kernel(log_p), log_p.reshape(*density.table.shape, -1)
    for term, power in exponents(density.generators).items():
        axes = density.outside(term)
        total -= (
            power * density.table.sum(axis=axes).ravel() @ log_margin(cells, axes).reshape(-1, len(total))
        )
    return total
