"""Exact search of a small space: score every model."""

import math
from collections.abc import Iterator, Sized

import numpy as np

from egviz.errors import EgvizError, counted
from egviz.searches.edges import EdgeTally
from egviz.searches.ledger import Ledger
from egviz.searches.options import SearchOptions
from egviz.searches.space import M

# A model this far below another, in logs, cannot move an edge's probability.
NEGLIGIBLE = 30.0


def exact(ledger: Ledger[M], start: M, options: SearchOptions, rng: np.random.Generator) -> Iterator[M]:
    space = ledger.space
    models = space.every_model()
    if models is None:
        raise EgvizError(
            f"The {space.family} family has too many models on {len(space.names):,} variables to score "
            "them all; use the method auto."
        )
    ledger.stage = "Scoring every model"
    tally, reference, total, unscored = EdgeTally(), -math.inf, 0.0, 0
    for done, model in enumerate(models, 1):
        score = ledger.score(model)
        unscored += score == -math.inf
        if score > reference + NEGLIGIBLE:
            shrink, reference = math.exp(reference - score), score
            tally.scale(shrink)
            total *= shrink
        if score > reference - NEGLIGIBLE:
            total += (weight := math.exp(score - reference))
            if options.edges:
                tally.add(space.graph(model), weight)
        if isinstance(models, Sized):
            ledger.fraction = done / len(models)
        yield model
    if unscored:
        ledger.notes.append(f"{counted(unscored, 'model')} could not be fitted, and had no weight.")
    elif total:
        ledger.proven, ledger.log_evidence = True, reference + math.log(total)
    if total and options.edges:
        ledger.edges = tally.probabilities(space.names, "enumeration")
