"""The generalised hyper Dirichlet distribution of θ, with its mode and Laplace's approximation."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from egviz.data.table import Floats, Ints
from egviz.errors import EgvizError
from egviz.families.loglinear.terms import Generators
from egviz.families.loglinear.theta import Grid, grid, normalised

MAX_NEWTON_STEPS = 200
MAX_IPF_SWEEPS = 20_000


class NotConverged(EgvizError):
    """A fit or a Monte Carlo estimate that cannot be trusted, and so is not reported."""


class Mode(NamedTuple):
    """The free θ at the mode, its flattened log p, and the lower Cholesky factor of minus the Hessian."""

    theta: Floats
    log_p: Floats
    root: Floats


@dataclass(frozen=True, eq=False)
class HyperDirichlet:
    """The density of θ proportional to ∏ p(i)^t(i), for a positive `table` t and generators over its axes.

    The prior's table spreads α evenly over the cells, and the posterior's adds the counts.
    """

    table: Floats
    generators: Generators

    @cached_property
    def grid(self) -> Grid:
        return grid(self.table.shape)

    @cached_property
    def free(self) -> Ints:
        return self.grid.parameters(self.generators)

    @cached_property
    def margins(self) -> list[tuple[tuple[int, ...], Floats]]:
        """For each generator, the axes outside it and the table summed over them."""
        return [
            (axes, self.table.sum(axis=axes, keepdims=True)) for axes in map(self.outside, self.generators)
        ]

    def outside(self, term: int) -> tuple[int, ...]:
        return tuple(v for v in range(self.table.ndim) if not term >> v & 1)

    def log_p(self, theta: Floats) -> Floats:
        """The flattened log p of a vector of free θ, or of each column of a matrix."""
        full = np.zeros((self.table.size, *theta.shape[1:]))
        full[self.free] = theta
        return normalised(self.grid.sums(full))

    def log_kernel(self, log_p: Floats) -> Floats:
        """The slides' h: the log density but for the constant I."""
        return self.table.ravel() @ log_p

    def ipf(self, tolerance: float = 1e-9) -> Floats:
        """p at the mode, by iterative proportional fitting. `tolerance` is relative, on each margin."""
        fitted = np.full(self.table.shape, self.table.mean())
        for _ in range(MAX_IPF_SWEEPS):
            if self._sweep(fitted) < tolerance:
                return np.asarray(fitted / fitted.sum())
        raise NotConverged(
            f"IPF did not converge in {MAX_IPF_SWEEPS:,} sweeps. A larger α helps a sparse table."
        )

    def _sweep(self, fitted: Floats) -> float:
        worst = 0.0
        for axes, margin in self.margins:
            ratio = margin / fitted.sum(axis=axes, keepdims=True)
            fitted *= ratio
            worst = max(worst, float(np.abs(ratio - 1).max()))
        return worst

    @cached_property
    def mode(self) -> Mode:
        """IPF's answer by Newton's method, which stays quick on sparse tables and yields the Hessian too."""
        free, total = self.free, float(self.table.sum())
        shares = self.table.ravel() / total
        theta = self._start()
        log_p = self.log_p(theta)
        joins, target = self.grid.joins(free), self.grid.moments(shares)[free]
        moments, height, last = np.zeros(self.table.size + 1), shares @ log_p, math.inf
        for _ in range(MAX_NEWTON_STEPS):
            moments[:-1] = self.grid.moments(np.exp(log_p))
            mean = moments[free]
            root, failed = dpotrf(moments[joins] - mean[:, None] * mean, lower=1)
            if failed:
                break
            step = dpotrs(root, target - mean, lower=1)[0]
            # The Hessian depends on the smallest cells, so θ itself must settle and not only the density.
            size = float(np.abs(step).max())
            if size < 1e-7 or last <= size < 1e-4:
                return Mode(theta, log_p, root * math.sqrt(total))
            last = size
            step *= min(1.0, 3.0 / size)
            while (reached := shares @ (log_p := self.log_p(theta + step))) < height - 1e-12:
                step /= 2
            theta, height = theta + step, reached
        raise NotConverged(
            "The fit did not converge, so the model has no score. A larger α helps a sparse table."
        )

    def _start(self) -> Floats:
        """The fit of independence, or for a costly Hessian that of a few sweeps of IPF."""
        if len(self.free) > 60:
            fitted = np.ones(self.table.shape)
            for _ in range(3):
                self._sweep(fitted)
            return self.grid.differences(np.log(fitted).ravel())[self.free]
        moments, terms = self.grid.moments(self.table.ravel())[self.free], self.grid.terms[self.free]
        main = terms & (terms - 1) == 0
        baseline = self.table.sum() - (terms[:, None] == terms) @ moments
        return np.where(main, np.log(moments / np.maximum(baseline, self.table.min())), 0.0)

    def laplace(self) -> float:
        return laplace(float(self.log_kernel(self.mode.log_p)), self.mode.root)


def laplace(height: float, root: Floats) -> float:
    """Laplace's approximation to log I: h + (d/2) log 2π - (1/2) log det(-H), from the root of -H."""
    return height + len(root) / 2 * math.log(2 * math.pi) - float(np.log(root.diagonal()).sum())
