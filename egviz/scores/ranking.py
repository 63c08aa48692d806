"""The legal moves of an essential graph, ranked by their Bayes factors.

Nearly all of them add an immorality (Cβ), so those are scored as arrays and built only when looked at.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from egviz.bits import listed, lowest, union
from egviz.cache import BoundedCache
from egviz.data.table import Floats, Ints
from egviz.errors import EgvizError
from egviz.graphs.conditions import require_essential
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.boundary import each_boundary_move
from egviz.graphs.moves.move import Move
from egviz.graphs.moves.perlman import Site, perlman_moves_at
from egviz.scores.counting import kernels
from egviz.scores.marginals import Marginals
from egviz.scores.subset import SubsetScore

MAX_RANKED_VERTICES = 200
MAX_LISTED_MOVES = 200_000
"""The most that are built one by one."""
_CACHED_CELLS = 20_000_000


class RankedMove(NamedTuple):
    """A `move` with its `log_bayes_factor`, which is None without a score.

    >>> egviz.ranked_moves(egviz.parse_graph("a; b"))[0].log_bayes_factor is None
    True
    """

    move: Move
    log_bayes_factor: float | None


@dataclass(frozen=True, eq=False)
class Ranking(Sequence[RankedMove]):
    """The moves that are weighed so far, best first, out of a `total`.

    `gains` has those of the `listed` moves and then of the `immoralities`, each a head and its two tails.
    """

    site: Site
    listed: Sequence[Move]
    immoralities: NDArray[np.int16]
    gains: Floats
    scored: bool
    total: int
    kinds: Container[str] | None = None

    @property
    def complete(self) -> bool:
        return len(self.gains) == self.total

    @cached_property
    def kinds_found(self) -> set[str]:
        return {move.kind for move in self.listed} | ({"Cβ"} if len(self.immoralities) else set())

    def of_kinds(self, kinds: Container[str]) -> Ranking:
        return replace(self, kinds=kinds)

    @cached_property
    def _order(self) -> Ints:
        # Rounding keeps equal moves in one order, however they were counted.
        order: Ints = np.argsort(-self.gains.round(7), kind="stable")
        if self.kinds is None:
            return order
        wanted = np.full(len(order), "Cβ" in self.kinds)
        wanted[: len(self.listed)] = [move.kind in self.kinds for move in self.listed]
        return order.compress(wanted[order])

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [self[k] for k in range(len(self))[at]]
        if (k := int(self._order[at])) < len(self.listed):
            move = self.listed[k]
        else:
            head, a, b = self.immoralities[k - len(self.listed)].tolist()
            move = self.site.immorality("Cβ", self.site.component[head], a, b)
        return RankedMove(move, float(self.gains[k]) if self.scored else None)


def ranked_moves(
    graph: MixedGraph, score: SubsetScore | None = None, at: tuple[str, str] | None = None
) -> list[RankedMove]:
    """The legal moves of an essential `graph`, best first by `score`: all, or those `at` two vertices.

    A move that is in both neighbourhoods keeps Perlman's name.

    >>> print(egviz.ranked_moves(egviz.parse_graph("B; C; D"), egviz.BDeu("czech"))[0].move)
    Add B – C
    """
    last: Sequence[RankedMove] = ()
    for ranking in (each for each in rankings(graph, score, at) if each is not None):
        if (last := ranking).total > MAX_LISTED_MOVES:
            raise _too_many()
    return list(last)


def rankings(
    graph: MixedGraph, score: SubsetScore | None = None, at: tuple[str, str] | None = None
) -> Iterator[Ranking | None]:
    """Ever fuller rankings, the most promising moves first. None comes between them, as a chance to stop."""
    require_essential(graph)
    if not at and len(graph.nodes) > MAX_RANKED_VERTICES:
        raise EgvizError(
            f"All moves are ranked for up to {MAX_RANKED_VERTICES} vertices. Select two vertices."
        )
    site, moves, gains = Site(graph), [], []
    for move in _distinct(site, at):
        moves.append(move)
        gains.append(score.log_bayes_factor(move) if score else 0.0)
        if len(moves) % 8 == 0:
            yield None
    blocks = [] if at else _immoralities(site, moves, gains)
    total, parts, shown = len(moves) + sum(map(len, blocks)), [np.array(gains)], 0

    def ranking() -> Ranking:
        found = np.concatenate([np.empty((0, 3), np.int16), *blocks[: len(parts) - 1]])
        return Ranking(site, moves, found, np.concatenate(parts), score is not None, total)

    for block in blocks:
        if (weighed := sum(map(len, parts))) > 4 * shown:
            shown = weighed
            yield ranking()
        parts.append(np.zeros(len(block)))
        if score:
            yield from score._scratch.setdefault("pairs", _Pairs()).weigh(score, site, block, parts[-1])
    yield ranking()


def _too_many() -> EgvizError:
    return EgvizError(f"There are more moves than the limit of {MAX_LISTED_MOVES:,} for ranking.")


def _distinct(site: Site, at: tuple[str, str] | None) -> Iterator[Move]:
    """The moves at a pair, or all but Cβ. Only moves of one statement are in both neighbourhoods."""
    graph, seen = site.graph, set()
    if at:
        pair = graph.index(at[0]), graph.index(at[1])
        moves = chain(perlman_moves_at(graph, *at)[0], each_boundary_move(graph, [pair]))
    else:
        moves = chain(site.moves(immoralities=False), each_boundary_move(graph))
    for move in islice(moves, MAX_LISTED_MOVES):
        a, b, given = move.statements[0]
        if len(move.statements) > 1:
            yield move
        elif (key := (1 << a | 1 << b, given)) not in seen:
            seen.add(key)
            yield move
    if next(moves, None):
        raise _too_many()


def _immoralities(site: Site, moves: Sequence[Move], gains: Sequence[float]) -> list[NDArray[np.int16]]:
    """The legal Cβ moves into each component, first those where one edge gains most."""
    graph, blocks = site.graph, []
    promise, apart = (
        dict.fromkeys(site.components, 0.0),
        np.triu(np.ones((len(graph.nodes),) * 2, np.bool_), 1),
    )
    for move, gain in zip(moves, gains, strict=True):
        for v in move.statements[0][:2]:
            promise[site.component[v]] = max(promise[site.component[v]], gain)
    for v, adjacent in enumerate(graph.adj):
        apart[v, listed(adjacent)] = False
    for tau in sorted(promise, key=lambda tau: -promise[tau]):
        tails, legal = site.new_tails(tau), np.zeros_like(apart)
        legal[np.ix_(listed(tails), listed(tails))] = True
        legal &= apart
        for a, b in combinations(listed(tails & site.near[tau]), 2):
            legal[a, b] = legal[a, b] and site.is_legal(site.immorality("Cβ", tau, a, b))
        if len(pairs := np.argwhere(legal)):
            blocks.append(np.insert(pairs, 0, lowest(tau), axis=1).astype(np.int16))
    return blocks


class _Pairs:
    """A score's marginals of a set with any two more vertices. Most outlast a move."""

    def __init__(self) -> None:
        self._squares = BoundedCache[object, Floats](_CACHED_CELLS, weigh=np.size)
        self._bulk: Marginals | None = None

    def weigh(
        self, score: SubsetScore, site: Site, block: NDArray[np.int16], gains: Floats
    ) -> Iterator[None]:
        """Add up the moves' `gains`: each vertex of their component gains the two tails as parents."""
        head, a, b = int(block[0, 0]), block[:, 1], block[:, 2]
        nodes, parents = site.graph.nodes, site.graph.pa[head]
        places = score.numbered(nodes)
        bits = [1 << v for v in places]
        for t, earlier in site.order[site.component[head]]:
            for sign, subset in (1, parents | earlier | 1 << t), (-1, parents | earlier):
                if (square := self._squares.get((nodes, base := union(bits, subset)))) is None:
                    square = self._squares[nodes, base] = np.full((len(nodes),) * 2, np.nan)
                unknown = np.isnan(square[a, b])
                for x in np.unique(a[unknown]).tolist():
                    others = b[unknown & (a == x)].tolist()
                    square[x, others] = self._row(score, base | bits[x], [places[y] for y in others])
                    yield None
                gains += sign * (square[a, b] - score.log_marginal(base))

    def _row(self, score: SubsetScore, subset: int, more: list[int]) -> Sequence[float] | Floats:
        """In bulk where that needs no compiler, or the compiler has been."""
        if self._bulk is None or (self._bulk.load and kernels.cache_info().currsize):
            self._bulk = score.net_marginals()
        if self._bulk.load or len(score.names) > 2 * MAX_RANKED_VERTICES or len(more) * 16 < len(score.names):
            return [score.log_marginal(subset | 1 << y) for y in more]
        return self._bulk.around(subset)[more]
