"""The mode oriented stochastic search (Dobra and Massam, 2010).

MOSS keeps a list S of the models within a factor c′ of its best, and explores them one at a time until none
is left. The slides omit c′ and q, without which it would visit the whole space.
"""

import math
from collections import deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Generic

import numpy as np
from numpy.typing import NDArray

from egviz.data.table import Floats
from egviz.searches.ledger import Ledger
from egviz.searches.options import SearchOptions
from egviz.searches.parts import restarted
from egviz.searches.shortlist import MAX_HELD_NEIGHBOURS, Kept
from egviz.searches.space import M, Neighbourhood, Space
from egviz.searches.weights import draw, normalised

DEFAULT_RESTARTS = 5
# Under a flat posterior nearly every model is within c′ of the best.
MAX_LISTED = 10_000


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


def moss_run(
    ledger: Ledger[M], start: M, options: SearchOptions, rng: np.random.Generator
) -> Iterator[MossStep[M]]:
    space, best = ledger.space, ledger.score(start)
    listed = _List(Kept.of(space.key(start), best, start))
    log_c, log_c_prime = math.log(options.c), math.log(min(options.c_prime, options.c))
    recent: deque[tuple[_Explored[M], int]] = deque()
    held = 0
    while listed.unexplored.any():
        current = listed.take(rng)
        explored = _Explored(space, current.model)
        neighbours = explored.neighbours = space.neighbours(current.model)
        scores = ledger.scan(neighbours)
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


def moss(ledger: Ledger[M], start: M, options: SearchOptions, rng: np.random.Generator) -> Iterator[object]:
    """One run from `start` and the others from random models, pooled."""
    return restarted(moss_run, options.restarts or DEFAULT_RESTARTS, ledger, start, options, rng)
