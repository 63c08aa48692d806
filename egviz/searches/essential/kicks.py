"""Leaving a local optimum: damage the graph around one vertex, climb again, and keep any improvement."""

from collections.abc import Callable

import numpy as np

from egviz.bits import members
from egviz.searches.essential.climber import Climber
from egviz.searches.essential.operators import DELETE, INSERT, TURN, Operator


def kick_and_climb(climber: Climber, rng: np.random.Generator) -> None:
    pass
