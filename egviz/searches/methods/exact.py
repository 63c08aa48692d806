"""Exact search of a small space, and the automatic choice between that and MOSS."""

from collections.abc import Sized
from typing import Any, ClassVar

import numpy as np
from scipy.special import logsumexp

from egviz.errors import EgvizError, counted
from egviz.searches.method import Findings, Method, SearchOptions, Steps
from egviz.searches.methods.moss import Moss, MossOptions
from egviz.searches.posterior import Posterior
from egviz.searches.run import Run
from egviz.searches.space import Enumeration, M


class Exact(Method):
    key, title = "exact", "Exact"
    description = "Finds the best model for certain. Only for few variables."

    def run(self, run: Run[Any], start: Any, options: Any, rng: np.random.Generator) -> Any:
        return enumerate_space(run)


class Auto(Method):
    key, title = "auto", "Automatic"
    Options: ClassVar[type[SearchOptions]] = MossOptions
    description = (
        "Proves the best model where that is quick, and otherwise runs the family's strongest search."
    )

    def run(self, run: Run[Any], start: Any, options: Any, rng: np.random.Generator) -> Any:
        return (Exact if run.space.enumerable else Moss)().run(run, start, options, rng)


def enumerate_space(run: Run[M]) -> Steps[Findings]:
    """Score every model. This is where every exact posterior comes from."""
    space = run.space
    run.stage = "Scoring every model"
    if (every := space.enumeration(run.spend)) is not None:
        afforded, model = every.log_scores[: int(min(run.remaining, len(every.log_scores)))], every.model
        run.keep_batch(afforded, every.key or (lambda i: space.key(model(i))), model)
        run.spend(len(afforded))
    elif (listed := space.every_model()) is not None:
        models, scores = [], []
        for each in listed:
            models.append(each)
            scores.append(run.score(each))
            run.fraction = len(models) / len(listed) if isinstance(listed, Sized) else None
            yield each
        every = Enumeration(np.array(scores), models.__getitem__)
    else:
        raise EgvizError(
            f"The {space.family} family cannot list all its models on {len(space.names):,} variables; "
            "use the method auto."
        )
    if unscored := int(np.sum(every.log_scores == -np.inf)):
        return Findings(notes=[f"{counted(unscored, 'model')} could not be fitted, and had no weight."])
    return Findings(True, float(logsumexp(every.log_scores)), Posterior.exact(space, every))
