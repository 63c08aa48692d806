"""The slide "Simulating from the C5-Wishart": K₁₂ under the prior and under two posteriors."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from egviz.data.table import Floats
from egviz.experiments.models import draw_records, graph_of, yuan_lin_models
from egviz.families.gaussian.constants import log_constant
from egviz.families.gaussian.gwishart import GWishart
from egviz.scores.estimate import Estimate

TRUE_K12 = 0.5
_ROUNDS = 5


class FiveCycle(NamedTuple):
    """`draws` and `constants` are by sample size, with 0 for the prior."""

    stage: str
    fraction: float
    draws: dict[int, Floats]
    constants: dict[int, dict[str, Estimate]]


def five_cycle(draws: int = 10_000, sizes: Sequence[int] = (10, 25), seed: int = 0) -> Iterator[FiveCycle]:
    """As on the slide, the mean is known to be zero and the data is not standardised.

    The slide gives only K₁₂ of its true K. This uses Yuan and Lin's circle, which has the same value there.
    """
    rng, precision = np.random.default_rng(seed), yuan_lin_models(5)["Circle"]
    graph, records = graph_of(precision), draw_records(precision, max(sizes), rng)
    laws = {n: GWishart.on(graph, 3 + n, np.eye(5) + records[:n].T @ records[:n]) for n in (0, *sizes)}
    constants = {
        n: {
            method: log_constant(law, method, seed=seed) for method in ("monte carlo", "corrected", "laplace")
        }
        for n, law in laws.items()
    }
    found = {n: np.empty(0) for n in laws}
    for done in range(1, _ROUNDS + 1):
        count = -(-draws * done // _ROUNDS) - len(found[0])
        if count:
            found = {n: np.append(found[n], law.draws(count, rng)[:, 0, 1]) for n, law in laws.items()}
        yield FiveCycle("Drawing by Bayesian IPF", done / _ROUNDS, found, constants)
