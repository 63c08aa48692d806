"""Models with no closed form: fitting one by IPF, and how good Laplace's approximation is."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from egviz.data.table import Floats, Table
from egviz.families.loglinear import constant
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.score import LogLinearScore
from egviz.teaching.feedback import Feedback, Options, signed

# A misfit below this many observations is rounding error.
EXACT = 1e-9


@dataclass(frozen=True)
class Margin:
    """A generator's marginal table, flattened: as observed, and in the fit so far."""

    names: tuple[str, ...]
    observed: Floats
    fitted: Floats

    @property
    def misfit(self) -> float:
        return float(np.abs(self.observed - self.fitted).max())


@dataclass(frozen=True)
class IpfStep:
    """The fitted counts after rescaling to the margin of `scaled`, which is empty at the start."""

    scaled: tuple[str, ...]
    fitted: Floats
    margins: tuple[Margin, ...]

    @property
    def misfit(self) -> float:
        return max(*(margin.misfit for margin in self.margins), EXACT)


def ipf_steps(table: Table, model: LogLinearModel, sweeps: int) -> list[IpfStep]:
    """From the uniform table, for a model on all the variables of a small table with no empty margin."""
    counts = table.contingency(range(len(table.names)))
    margins = HyperDirichlet(counts, model.generators).margins
    targets = list(zip(map(model.variables, model.generators), margins, strict=True))

    def step(scaled: tuple[str, ...], fitted: Floats) -> IpfStep:
        now = (Margin(names, seen.ravel(), fitted.sum(axis=axes).ravel()) for names, (axes, seen) in targets)
        return IpfStep(scaled, fitted, tuple(now))

    steps = [step((), np.full(counts.shape, counts.mean()))]
    for names, (axes, seen) in islice(cycle(targets), sweeps * len(targets)):
        fitted = steps[-1].fitted
        steps.append(step(names, fitted * seen / fitted.sum(axis=axes, keepdims=True)))
    return steps


def one_sweep_options(table: Table, models: Mapping[str, LogLinearModel]) -> Options:
    """Which of these models does a single sweep fit exactly?"""
    options = {}
    for label, model in models.items():
        misfit = ipf_steps(table, model, 1)[-1].misfit
        if misfit <= EXACT:
            reason = f"{model} is {model.family}: its fit is the product (1) of cliques over separators."
        else:
            reason = (
                f"After one sweep a margin of {model} is still off by {misfit:.2f} observations: "
                "its terms form a loop, so the last rescaling disturbs the first."
            )
        options[label] = Feedback(misfit <= EXACT, reason)
    return options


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
