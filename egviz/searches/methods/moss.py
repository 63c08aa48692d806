"""The mode oriented stochastic search (Dobra and Massam, 2010).

MOSS keeps a list S of the models within a factor c′ of its best, and explores them one at a time until none
is left. The slides omit c′ and q, without which it would visit the whole space.
"""

import math
from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any, Generic, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from egviz.checked import option
from egviz.data.table import Floats
from egviz.errors import EgvizError
from egviz.searches.method import Method
from egviz.searches.methods.local import RestartOptions
from egviz.searches.parts import restarted
from egviz.searches.posterior import draw, normalised
from egviz.searches.run import MAX_HELD_NEIGHBOURS, Kept, Run
from egviz.searches.space import M, Neighbourhood, Space

DEFAULT_RESTARTS = 5
# Under a flat posterior nearly every model is within c′ of the best.
MAX_LISTED = 10_000


class MossOptions(RestartOptions):
    c_prime: float = option(
        1e-4, "c′", "MOSS explores the models within this factor of the best.", gt=0, le=1
    )
    q: float = option(0.1, "q", "The chance, at each step, that MOSS cuts its list down to M(c).", ge=0, le=1)

    @model_validator(mode="after")
    def _nested(self) -> Self:
        if {"c", "c_prime"} <= self.model_fields_set and self.c_prime > self.c:
            raise EgvizError(f"c′ cannot exceed c, but c′ is {self.c_prime:g} and c is {self.c:g}.")
        return self

    def over(self, defaults: Mapping[str, Any]) -> Self:
        """Whichever of c and c′ the user left alone makes room for the other."""
        if "c_prime" in self.model_fields_set:
            return super().over({**defaults, "c": max(self.c, self.c_prime)})
        return super().over({**defaults, "c_prime": min(defaults.get("c_prime", self.c_prime), self.c)})


class Moss(Method):
    key, title, Options = "moss", "MOSS", MossOptions
    description = "Mode oriented stochastic search: explores every model that comes close to the best so far."

    def run(self, run: Run[Any], start: Any, options: MossOptions, rng: np.random.Generator) -> Any:
        return restarted(moss_run, options.restarts or DEFAULT_RESTARTS, run, start, options, rng)

    def racing(self, max_models: int) -> Mapping[str, Any]:
        return {"restarts": min(max_models, 10_000)}


@dataclass(frozen=True)
class MossStep(Generic[M]):
    """`model` was drawn from the list and its neighbours were scored. `listed` is S afterwards."""

    model: M
    log_score: float
    neighbours: Neighbourhood[M]
    scores: Floats
    added: int
    dropped: int
    cut: bool
    """Whether the coin, of chance q, cut the list down to S(c)."""
    listed: tuple[Kept[M], ...]
    unexplored: NDArray[np.bool_]
    """One flag for each of `listed`."""


class _Explored(Generic[M]):
    """Builds the neighbours of an explored model, even after they were forgotten to save memory."""

    def __init__(self, space: Space[M], model: M) -> None:
        self._space = space
        self._model = model
        self.neighbours: Neighbourhood[M] | None = None

    def __call__(self, i: int) -> M:
        return (self.neighbours or self._space.neighbours(self._model)).model(i)


class _List(Generic[M]):
    """S, with its scores and flags as arrays. They are replaced, never changed, so a step can keep them."""

    def __init__(self, first: Kept[M]) -> None:
        self.models: tuple[Kept[M], ...] = (first,)
        self.keys: set[Hashable] = {first.key}
        self.scores = np.array([first.log_score])
        self.unexplored = np.array([True])

    def take(self, rng: np.random.Generator) -> Kept[M]:
        """Draw an unexplored model in proportion to its posterior, and mark it explored."""
        waiting = np.flatnonzero(self.unexplored)
        i = waiting[0] if len(waiting) == 1 else waiting[draw(normalised(self.scores[waiting]).cumsum(), rng)]
        self.unexplored = self.unexplored.copy()
        self.unexplored[i] = False
        return self.models[int(i)]

    def add(self, new: list[Kept[M]]) -> None:
        if new:
            self.models += tuple(new)
            self.keys.update(kept.key for kept in new)
            self.scores = np.append(self.scores, [kept.log_score for kept in new])
            self.unexplored = np.append(self.unexplored, np.ones(len(new), dtype=np.bool_))

    def cut(self, floor: float) -> int:
        """Drop the models below `floor` or beyond the limit, and say how many."""
        stays = self.scores >= floor
        if len(stays) > MAX_LISTED:
            stays[np.argsort(-self.scores, kind="stable")[MAX_LISTED:]] = False
        leaving = np.flatnonzero(~stays).tolist()
        if leaving:
            self.keys.difference_update(self.models[i].key for i in leaving)
            self.models = tuple(compress(self.models, stays.tolist()))
            self.scores, self.unexplored = self.scores[stays], self.unexplored[stays]
        return len(leaving)


def moss_run(run: Run[M], start: M, options: MossOptions, rng: np.random.Generator) -> Iterator[MossStep[M]]:
    space, best = run.space, run.score(start)
    listed = _List(Kept.of(space.key(start), best, start))
    log_c, log_c_prime = math.log(options.c), math.log(options.c_prime)
    recent: deque[tuple[_Explored[M], int]] = deque()
    held = 0
    while listed.unexplored.any():
        current = listed.take(rng)
        explored = _Explored(space, current.model)
        neighbours = explored.neighbours = space.neighbours(current.model)
        scores = run.scan(neighbours)
        best = max(best, float(np.fmax.reduce(scores, initial=-np.inf)))

        floor = listed.scores.min() if len(listed.models) == MAX_LISTED else -np.inf
        good = np.flatnonzero((scores >= best + log_c_prime) & (scores > floor))
        if len(good) > MAX_LISTED:
            good = good[np.argsort(-scores[good], kind="stable")[:MAX_LISTED]]
        keyed = zip(map(neighbours.key, good.tolist()), scores[good].tolist(), good.tolist(), strict=True)
        new = [Kept(key, score, explored, i) for key, score, i in keyed if key not in listed.keys]
        listed.add(new)
        cut = bool(rng.random() < options.q)
        dropped = listed.cut(best + (log_c if cut else log_c_prime))

        if new:
            recent.append((explored, len(neighbours)))
            held += len(neighbours)
        while held > MAX_HELD_NEIGHBOURS and len(recent) > 1:
            oldest, size = recent.popleft()
            oldest.neighbours, held = None, held - size
        state = listed.models, listed.unexplored
        yield MossStep(current.model, current.log_score, neighbours, scores, len(new), dropped, cut, *state)
