"""The sets of parents that the large moves choose among.

They are only proposals. Moves of single edges reach every other set, so nothing is cut from the posterior.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from egviz.bits import listed
from egviz.data.table import Floats, Ints
from egviz.families.essential.gains import Gains
from egviz.graphs.knowledge import Rules
from egviz.searches.space import Tick

SCREENING_WORK = 0.6  # roughly in seconds
# A set is of no use if one of its subsets scores this much higher.
MARGIN = 7.0
BEST_OF_A_SIZE, BEST_ADDITIONS = 60, 12


class ParentSets:
    """`scores[v]` maps each listed set of parents of v to its log score."""

    def __init__(self, gains: Gains, rules: Rules) -> None:
        self.gains, self.rules, count = gains, rules, gains.marginals.count
        self.row_work = 2e-5 + count * gains.marginals.subset_cost / 8
        """Roughly the seconds to score all the sets one variable away from a set."""
        self.scores: list[dict[int, float]] = [{} for _ in range(count)]
        for v, required in enumerate(rules.required):
            self.add(v, required)

    def allowed(self, v: int, parents: int) -> bool:
        rules = self.rules
        broken = parents & ~rules.may[v] or rules.required[v] & ~parents or parents >> v & 1
        return not broken and parents.bit_count() <= rules.max_parents

    def add(self, v: int, parents: int) -> None:
        if parents not in self.scores[v] and self.allowed(v, parents):
            f = self.gains.marginals.single
            self.scores[v][parents] = (
                f(parents | 1 << v) - f(parents) - self.gains.penalty * parents.bit_count()
            )

    def widen(self, v: int, parents: int) -> None:
        """List the sets with one parent fewer than a listed one, and the best of those with one more."""
        gains, scores = self.gains.toggles(v, parents).gains, self.scores[v]
        inside = listed(parents)
        floor = max([0.0, *(gains.item(u) for u in inside)]) - MARGIN
        good = np.flatnonzero(gains > floor)
        more = (u for u in good[np.argsort(-gains[good], kind="stable")].tolist() if u not in inside)
        for u in (*inside, *[u for u in more if self.rules.may[v] >> u & 1][:BEST_ADDITIONS]):
            if self.allowed(v, parents ^ 1 << u):
                scores.setdefault(parents ^ 1 << u, scores[parents] + gains.item(u))

    def screen(self, tick: Tick) -> None:
        """Score every allowed set, a size at a time while that is affordable, and list the best of each size.

        So parents that tell nothing one by one, as in a parity, are found although no move leads to them.
        """
        marginals, count = self.gains.marginals, len(self.scores)
        best, places = np.empty((0, count)), dict[int, int]()
        for size, level in enumerate(self._levels()):
            scores = np.empty((len(level), count))
            for k, parents in enumerate(level):
                scores[k] = marginals.around(parents) - marginals.single(parents)
                tick()
            scores -= self.gains.penalty * size
            scores[~flags(level.values(), count)] = -np.inf
            for v in (v for v, required in enumerate(self.rules.required) if required):
                scores[[bool(self.rules.required[v] & ~parents) for parents in level], v] = -np.inf
            below, best, sets = best, scores.copy(), list(level)
            for smaller in zip(*([places[s ^ 1 << u] for u in listed(s)] for s in sets), strict=True):
                np.maximum(best, below[list(smaller)], out=best)
            scores[scores < best - MARGIN] = -np.inf
            for v, column in enumerate(scores.T):
                top = np.argsort(-column, kind="stable")[:BEST_OF_A_SIZE]
                self.scores[v].update((sets[k], column.item(k)) for k in top[column[top] > -np.inf].tolist())
            places = {parents: k for k, parents in enumerate(sets)}

    def _levels(self) -> Iterator[dict[int, int]]:
        """For each size, the sets of parents and the vertices that may have them."""
        count, heads = len(self.scores), self.rules.may_point_to
        level, left = {0: (1 << count) - 1}, max(SCREENING_WORK / self.row_work, count)
        for _ in range(self.rules.max_parents):
            yield level
            smaller, level = level, {}
            for parents, owners in smaller.items():
                for u in range(parents.bit_length(), count):
                    if still := owners & heads[u] & ~(1 << u):
                        level[parents | 1 << u] = still
                if len(level) > left:
                    return
            if not level:
                return
            left -= len(level)
        yield level

    def packed(self) -> tuple[list[int], Ints, Floats]:
        """All the sets, vertex by vertex and best first; where each vertex's begin; and their log scores."""
        ranked = [sorted(scores.items(), key=lambda item: -item[1]) for scores in self.scores]
        sets, scores = zip(*(item for items in ranked for item in items), strict=True)
        return list(sets), np.cumsum([0, *map(len, ranked)]), np.array(scores)


def flags(sets: Iterable[int], count: int) -> NDArray[np.bool_]:
    """Bit sets as the rows of a matrix."""
    width = count // 8 + 1
    packed = np.frombuffer(b"".join(each.to_bytes(width, "little") for each in sets), np.uint8)
    return np.unpackbits(packed.reshape(-1, width), axis=1, count=count, bitorder="little").view(np.bool_)
