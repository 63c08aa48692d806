"""Iterative proportional fitting, one margin at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from egviz.data.table import Floats, Table
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.model import LogLinearModel
from egviz.teaching.feedback import Feedback, Options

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
