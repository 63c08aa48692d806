"""How good Laplace's approximation is: on one coin, and on a model with no closed form."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from egviz.data.table import Floats, Table
from egviz.families.loglinear import constant
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.score import LogLinearScore
from egviz.teaching.feedback import Feedback, Options, signed

NEGLIGIBLE = 0.1


@dataclass(frozen=True)
class Coin:
    """The prior of one binary variable's log odds θ, with α / 2 imaginary observations on each side."""

    alpha: float

    def curves(self, points: int = 201) -> tuple[Floats, Floats, Floats]:
        """θ, the integrand, and the Gaussian with its height and curvature; both are 1 at the mode."""
        theta = np.linspace(-1, 1, points) * (8 / self.alpha + 6 / self.alpha**0.5)
        return theta, np.cosh(theta / 2) ** -self.alpha, np.exp(-self.alpha * theta**2 / 8)

    @property
    def captured(self) -> float:
        """The Gaussian's area as a share of the true one."""
        exact = constant.saturated(np.full(2, self.alpha / 2))
        return float(np.exp(constant.saturated_laplace(np.zeros(0), 2, self.alpha) - exact))


class Estimates(NamedTuple):
    """One logarithm in three ways. `error` is the standard error of `sampled`."""

    laplace: float
    corrected: float
    sampled: float
    error: float


def constants(table: Table, model: LogLinearModel, alpha: float) -> tuple[Estimates, Estimates]:
    """log I of the prior and of the posterior, for a model on all the variables of a small table."""
    counts = table.contingency(range(len(table.names)))

    def estimates(data: Floats) -> Estimates:
        density = HyperDirichlet(data + alpha / counts.size, model.generators)
        sampled = constant.sampled(density, seed=0, effort=0.25)
        return Estimates(density.laplace(), constant.corrected_laplace(density), *sampled)

    return estimates(np.zeros_like(counts)), estimates(counts)


def bias_options(table: Table, smaller: LogLinearModel, larger: LogLinearModel, alpha: float) -> Options:
    """Which way does plain Laplace push the Bayes factor between two nested models?"""
    score = LogLinearScore(table, alpha)
    plain, best = (score.bayes_factor(smaller, larger, way, effort=0.25) for way in ("laplace", "best"))
    bias = plain.value - best.value
    reason = (
        f"For the larger model it gives {signed(plain.value)}, and Monte Carlo {signed(best.value)}. "
        "Each further parameter adds to the prior's integral that Laplace misses, and that is the divisor."
    )
    return {
        "Towards the larger": Feedback(bias > NEGLIGIBLE, reason),
        "Towards the smaller": Feedback(bias < -NEGLIGIBLE, reason),
        f"Neither, to within {NEGLIGIBLE}": Feedback(abs(bias) <= NEGLIGIBLE, reason),
    }
