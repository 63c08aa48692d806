"""log I of one prime component: in closed form, by corrected Laplace, and by bridge or path sampling."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit, gammaln

from egviz.cache import BoundedCache
from egviz.data.table import Floats
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.path import Path
from egviz.families.loglinear.sampling import BayesianIPF, agree, cost, drifts
from egviz.families.loglinear.terms import canonical, exponents

TARGET_ERROR = 0.02
PILOT_DRAWS = 1024
# What one constant may cost at an effort of 1, in the units of `sampling.cost`.
WORK = 30_000_000
MAX_DRAWS = 16_384
# Past this standard error, cost of a draw or number of parameters, a path does better than a bridge.
LONGEST_BRIDGE, DEAREST_BRIDGE, WIDEST_BRIDGE = 0.05, 6_000, 40
# What a path may cost at an effort of 1, in the units of `Path.work`. A prior on few variables
# gets more, since the same shape serves many models.
PATH_WORK, SHARED_PATH_WORK, FEW_VARIABLES = 100_000_000, 1_200_000_000, 4
PATH_CHAINS, ROUGH_CHAINS = 16, 6
ROUGH = 0.0
"""The effort of the shortest path, whose error is a few times the target."""

_PRIORS = BoundedCache[object, tuple[float, float]](100_000)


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
    cheap = cost(density) * PILOT_DRAWS <= 3 * WORK * effort
    return cheap or Path(density).work(ROUGH_CHAINS) <= 3 * PATH_WORK * (effort or 1.0)


def sampling_seconds(posterior: HyperDirichlet) -> float:
    """A rough time for it and its prior, roughly and then in full."""
    least = Path(posterior).work(ROUGH_CHAINS)
    return 2e-9 * (4 * least + min(15 * least, 3 * PATH_WORK))


def sampled(density: HyperDirichlet, seed: int, effort: float) -> tuple[float, float]:
    """log I and its standard error, which is infinite if the sampling did not converge."""
    correction, error = laplace_error(density, seed, effort)
    return corrected_laplace(density) + correction, error


def laplace_error(density: HyperDirichlet, seed: int, effort: float) -> tuple[float, float]:
    """log I minus its corrected Laplace approximation, and the standard error of that."""
    if effort and cost(density) <= DEAREST_BRIDGE and len(density.free) <= WIDEST_BRIDGE:
        rng = _stream(density, seed)
        budget = max(PILOT_DRAWS, int(effort * min(WORK // cost(density), MAX_DRAWS)))
        value, error = bridge(density, PILOT_DRAWS, rng)
        if error * math.sqrt(PILOT_DRAWS / budget * min(effort, 1)) <= LONGEST_BRIDGE:
            if (draws := min(PILOT_DRAWS * (error / TARGET_ERROR) ** 2 * effort, budget)) > PILOT_DRAWS:
                value, error = bridge(density, int(draws), rng)
            if math.isfinite(error):
                return value - corrected_laplace(density), error
    if (cell := density.table.min()) < density.table.max():
        return _along_a_path(density, seed, effort, PATH_WORK)
    # A prior's constant depends only on the model's shape, and not on which variable is which.
    shape, generators = canonical(density.table.shape, density.generators)
    if (found := _PRIORS.get(key := (shape, generators, float(cell), seed, effort))) is None:
        prior = HyperDirichlet(np.full(shape, cell), generators)
        work = SHARED_PATH_WORK if len(shape) <= FEW_VARIABLES else 2 * PATH_WORK
        found = _PRIORS[key] = _along_a_path(prior, seed, effort, work)
    return found


def _along_a_path(density: HyperDirichlet, seed: int, effort: float, work: int) -> tuple[float, float]:
    path = Path(density)
    chains = PATH_CHAINS if path.work(PATH_CHAINS) <= work * effort else ROUGH_CHAINS
    return path.error(chains, TARGET_ERROR / math.sqrt(effort or 1.0), work * effort, _stream(density, seed))


def _stream(density: HyperDirichlet, seed: int) -> np.random.Generator:
    """Each model, and its prior and posterior, get their own, so that errors add in quadrature."""
    return np.random.default_rng([seed, int(density.table.sum()), *density.table.shape, *density.generators])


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
