"""The slide "Efficiency of MOSS": MOSS, SSS and MC³ on 25 vertices, of which 10 are linked."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from egviz.data.covariance import Covariance
from egviz.experiments.models import covariance_of, draw_records, graph_of, linked_model
from egviz.families.family import make_space
from egviz.families.gaussian.family import GAUSSIAN_DECOMPOSABLE
from egviz.families.race import Standings, race
from egviz.graphs.mixed import MixedGraph
from egviz.runtime.worker import Signal, streamed

ROWS = 50


class Efficiency(NamedTuple):
    stage: str
    fraction: float
    standings: Standings
    truth: MixedGraph
    true_score: float


def linked_data(seed: int = 0) -> Covariance:
    return covariance_of(draw_records(linked_model(), ROWS, np.random.default_rng(seed)))


def efficiency(
    max_models: int = 20_000,
    family: str = GAUSSIAN_DECOMPOSABLE.key,
    seed: int = 0,
    stop: Signal | None = None,
) -> Iterator[Efficiency]:
    """All three start from one random graph, evaluate `max_models` graphs and keep their best 250."""
    data, truth = linked_data(seed), graph_of(linked_model())
    space = make_space(family, data)
    start = str(space.random_model(np.random.default_rng([seed, 1])))
    true_score = space.log_score(truth)
    for standings in streamed(
        race, data, max_models=max_models, family=family, start=start, seed=seed, stop=stop
    ):
        yield Efficiency(standings.stage, standings.fraction, standings, truth, true_score)
