"""The best distinct models so far. Few of the models that are scored ever need to be built."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Hashable
from typing import Generic

import numpy as np

from egviz.data.table import Floats
from egviz.searches.space import M, Space

MAX_HELD_NEIGHBOURS = 1_000_000


class Kept(Generic[M]):
    """A scored model that is not built until someone looks at it."""

    __slots__ = ("_build", "_index", "_model", "key", "log_score")

    def __init__(self, key: Hashable, log_score: float, build: Callable[[int], M], index: int = 0) -> None:
        self.key = key
        self.log_score = float(log_score)
        self._build: Callable[[int], M] | None = build
        self._index = index

    @staticmethod
    def of(key: Hashable, log_score: float, model: M) -> Kept[M]:
        return Kept(key, log_score, lambda _: model)

    def __reduce__(self) -> tuple[object, ...]:
        return Kept.of, (self.key, self.log_score, self.model)

    @property
    def model(self) -> M:
        if self._build is not None:
            self._model, self._build = self._build(self._index), None
        return self._model


class Shortlist(Generic[M]):
    def __init__(self, space: Space[M], top: int) -> None:
        self.space = space
        self.top = top
        self.threshold = -math.inf
        """The score that a model must beat to be kept."""
        self._best: Kept[M] | None = None
        self._heap: list[tuple[float, int, Kept[M]]] = []
        self._keys: set[Hashable] = set()
        self._entered = self._held = 0

    @property
    def best_score(self) -> float:
        return self._best.log_score if self._best else -math.inf

    @property
    def best_model(self) -> M:
        return self._best.model if self._best else self.space.empty()

    def ranked(self) -> list[Kept[M]]:
        """Best first; of equal scores, the one found first."""
        return [kept for _, _, kept in sorted(self._heap, reverse=True)]

    def keep(self, model: M, log_score: float) -> None:
        """MoveRow a model that is already scored."""
        if log_score > self.threshold:
            self._enter(Kept.of(self.space.key(model), log_score, model), 0)

    def keep_batch(
        self, scores: Floats, key: Callable[[int], Hashable], model: Callable[[int], M], first: int = 0
    ) -> None:
        """MoveRow the distinct models numbered from `first`."""
        good = np.flatnonzero(scores > self.threshold)
        if len(good) > self.top:
            good = np.sort(good[np.argsort(-scores[good], kind="stable")[: self.top]])
        held = len(scores)
        for i, value in zip((good + first).tolist(), scores[good].tolist(), strict=True):
            if value > self.threshold and self._enter(Kept(key(i), value, model, i), held):
                held = 0

    def _enter(self, kept: Kept[M], held: int) -> bool:
        if kept.key in self._keys:
            return False
        self._keys.add(kept.key)
        self._entered += 1
        heapq.heappush(self._heap, (kept.log_score, -self._entered, kept))
        if len(self._heap) > self.top:
            self._keys.remove(heapq.heappop(self._heap)[2].key)
        if len(self._heap) == self.top:
            self.threshold = self._heap[0][0]
        if kept.log_score > self.best_score:
            self._best = kept
        self._held += held
        if self._held > MAX_HELD_NEIGHBOURS:
            # An unbuilt model keeps its whole neighbourhood in memory.
            self._held = 0
            for _, _, entry in self._heap:
                _ = entry.model
        return True
