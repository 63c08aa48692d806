"""The two neighbourhoods of an essential graph. A neighbour is scored and recognised without being built."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from egviz.bits import mask_of
from egviz.data.table import Floats
from egviz.graphs.mixed import MixedGraph
from egviz.moves.perlman import each_perlman_move
from egviz.searches.essential.editable import Editable
from egviz.searches.essential.groups import allowed, distinct, toggle_groups
from egviz.searches.space import Neighbourhood

if TYPE_CHECKING:
    from egviz.searches.essential.space import EssentialSpace

BATCH_SECONDS = 0.2


class _Around(Neighbourhood[MixedGraph]):
    def __init__(self, space: EssentialSpace, graph: MixedGraph) -> None:
        self._space = space
        self._class = Editable.of(graph)

    @cached_property
    def _key(self) -> int:
        return self._space.fingerprints.of_dag(self._class.parents)

    @cached_property
    def _log_score(self) -> float:
        return self._space.gains.of_dag(self._class.parents)

    def log_scores(self) -> Floats:
        return np.concatenate([np.empty(0), *self.batches()])


class Boundary(_Around):
    """The inclusion boundary, numbered group by group."""

    def __init__(self, space: EssentialSpace, graph: MixedGraph) -> None:
        super().__init__(space, graph)
        groups = toggle_groups(self._class)
        self._groups = allowed(groups, self._class, space.rules) if space.rules else distinct(groups)
        self._starts = [0, *accumulate(xs.bit_count() for _, _, xs in self._groups)]

    def __len__(self) -> int:
        return self._starts[-1]

    def _toggle(self, i: int) -> tuple[int, int, int]:
        group = bisect_right(self._starts, i) - 1
        y, parents, xs = self._groups[group]
        for _ in range(i - self._starts[group]):
            xs &= xs - 1
        return (xs & -xs).bit_length() - 1, y, parents

    def key(self, i: int) -> int:
        return self._space.fingerprints.after_toggle(self._key, *self._toggle(i))

    def log_score(self, i: int) -> float:
        x, y, parents = self._toggle(i)
        gain = self._space.gains.of_statement(x, y, parents & ~(1 << x))
        return self._log_score + (-gain if parents >> x & 1 else gain)

    def model(self, i: int) -> MixedGraph:
        edited = self._class.copy()
        edited.toggle(*self._toggle(i))
        return edited.graph(self._space.names)

    def batches(self) -> Iterator[Floats]:
        gains, count = self._space.gains, len(self._space.names)
        step = max(int(BATCH_SECONDS / (count * gains.marginals.subset_cost)), 1)
        for start in range(0, len(self._groups), step):
            groups = self._groups[start : start + step]
            packed = np.frombuffer(
                b"".join(xs.to_bytes(count // 8 + 1, "little") for _, _, xs in groups), np.uint8
            )
            wanted = np.unpackbits(packed.reshape(len(groups), -1), axis=1, count=count, bitorder="little")
            table = np.array([gains.toggles(y, parents).gains for y, parents, _ in groups])
            yield self._log_score + table[wanted.view(np.bool_)]


class Perlman(_Around):
    """The graphs one of Perlman's eight moves away."""

    def __init__(self, space: EssentialSpace, graph: MixedGraph) -> None:
        super().__init__(space, graph)
        self._moves = list(each_perlman_move(graph))
        if rules := space.rules:
            self._moves = [
                move
                for move in self._moves
                for result in [move.edit(move)]
                if rules.allow(result.pa, result.nb, mask_of(v for s in move.statements for v in s[:2]))
            ]

    def __len__(self) -> int:
        return len(self._moves)

    def key(self, i: int) -> int:
        move = self._moves[i]
        return self._space.fingerprints.after(self._key, move.statements, move.removes)

    def log_score(self, i: int) -> float:
        move = self._moves[i]
        gain = sum(self._space.gains.of_statement(*statement) for statement in move.statements)
        return self._log_score + (-gain if move.removes else gain)

    def model(self, i: int) -> MixedGraph:
        return self._moves[i].result

    def batches(self) -> Iterator[Floats]:
        step = max(int(BATCH_SECONDS / (8 * self._space.gains.marginals.subset_cost + 1e-4)), 1)
        for start in range(0, len(self), step):
            yield np.array([self.log_score(i) for i in range(start, min(start + step, len(self)))])
