"""The legal moves of an essential graph, ranked by their Bayes factors.

Nearly all of them add an immorality (Cβ), so those are scored as arrays and built only when looked at.
"""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Container, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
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
from egviz.graphs.theory import carried, equivalence_class
from egviz.scores.counting import kernels
from egviz.scores.marginals import MAX_CACHED_SUBSETS, Marginals
from egviz.scores.subset import SubsetScore, move_gain

MAX_RANKED_VERTICES = 200
MAX_LISTED_MOVES = 200_000
"""The most that are built one by one."""
STAGE_SECONDS, _BULK_SECONDS = 0.01, 0.2
_CACHED_CELLS = 10_000_000
_WINDOW = 4096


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
    _windows: dict[int, Ints] = field(default_factory=dict, init=False, repr=False)

    @property
    def complete(self) -> bool:
        return len(self.gains) == self.total

    @cached_property
    def kinds_found(self) -> set[str]:
        return {move.kind for move in self.listed} | ({"Cβ"} if len(self.immoralities) else set())

    def of_kinds(self, kinds: Container[str]) -> Ranking:
        return replace(self, kinds=kinds)

    @cached_property
    def _wanted(self) -> NDArray[np.bool_]:
        wanted = np.full(len(self.gains), self.kinds is None or "Cβ" in self.kinds)
        if self.kinds is not None:
            wanted[: len(self.listed)] = [move.kind in self.kinds for move in self.listed]
        return wanted

    def _window(self, start: int, stop: int) -> Ints:
        """Where the moves of these ranks are. Of millions, a page shows too few to sort them all."""
        # Rounding keeps equal moves in one order, however they were counted.
        losses = self.gains.round(7)
        np.fmin(np.negative(losses, out=losses), np.finfo(float).max, out=losses)
        losses[~self._wanted] = np.inf
        low, high = np.partition(losses, [start, stop - 1])[[start, stop - 1]]
        chosen, better = np.flatnonzero((losses >= low) & (losses <= high)), np.count_nonzero(losses < low)
        return chosen.take(np.argsort(losses[chosen], kind="stable")[start - better : stop - better])

    @cached_property
    def _length(self) -> int:
        return int(np.count_nonzero(self._wanted))

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [self[k] for k in range(len(self))[at]]
        window, place = divmod(range(len(self))[at], _WINDOW)
        if window not in self._windows:
            self._windows[window] = self._window(window * _WINDOW, min((window + 1) * _WINDOW, len(self)))
        if (k := self._windows[window].item(place)) < len(self.listed):
            move = self.listed[k]
        else:
            head, a, b = self.immoralities[k - len(self.listed)].tolist()
            move = self.site.immorality("Cβ", self.site.component[head], a, b)
        return RankedMove(move, float(self.gains[k]) if self.scored else None)


def ranked_moves(
    graph: MixedGraph, score: SubsetScore | None = None, at: tuple[str, str] | None = None
) -> list[RankedMove]:
    """The legal moves of a `graph`, best first by `score`: all, or those `at` two vertices.

    A move that is in both neighbourhoods keeps Perlman's name. A DAG or a partly directed graph gets those
    moves of its class that turn none of its arrows; `apply_move` makes one.

    >>> print(egviz.ranked_moves(egviz.parse_graph("B; C; D"), egviz.BDeu("czech"))[0].move)
    Add B – C
    """
    last: Sequence[RankedMove] = ()
    essential = equivalence_class(graph)
    for ranking in (each for each in rankings(essential, score, at) if each is not None):
        if (last := ranking).total > MAX_LISTED_MOVES:
            raise _too_many()
    return [each for each in last if graph == essential or carried(graph, essential, each.move.result)]


def rankings(
    graph: MixedGraph, score: SubsetScore | None = None, at: tuple[str, str] | None = None
) -> Iterator[Ranking | None]:
    """Ever fuller rankings, the most promising moves first. None comes between them, as a chance to stop."""
    require_essential(graph)
    if not at and len(graph.nodes) > MAX_RANKED_VERTICES:
        raise EgvizError(
            f"All moves are ranked for up to {MAX_RANKED_VERTICES} vertices. Select two vertices."
        )
    due = time.monotonic() + STAGE_SECONDS
    for ranking in _stages(Site(graph), score, at):
        if ranking is not None or time.monotonic() > due:
            yield ranking
            due = time.monotonic() + STAGE_SECONDS


def _stages(site: Site, score: SubsetScore | None, at: tuple[str, str] | None) -> Iterator[Ranking | None]:
    moves = []
    for move in _distinct(site, at):
        moves.append(move)
        yield None
    scales = _Scales(score, site.graph.nodes) if score else None
    own = (yield from scales.weigh_moves(moves)) if scales else [0.0] * len(moves)
    blocks = [] if at else (yield from _immoralities(site, moves, own))
    sizes, found = list(map(len, blocks)), np.concatenate([np.empty((0, 3), np.int16), *blocks])
    del blocks
    gains, weighed, shown = np.zeros(len(moves) + len(found)), len(moves), 0
    gains[:weighed] = own
    for size in sizes:
        if weighed > 4 * shown:
            shown = weighed
            yield Ranking(
                site, moves, found[: weighed - len(moves)], gains[:weighed], bool(score), len(gains)
            )
        if scales:
            block = found[weighed - len(moves) :][:size]
            yield from scales.weigh_immoralities(site, block, gains[weighed : weighed + size])
        weighed += size
    yield Ranking(site, moves, found, gains, bool(score), len(gains))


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


def _immoralities(
    site: Site, moves: Sequence[Move], gains: Sequence[float]
) -> Generator[None, None, list[NDArray[np.int16]]]:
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
        yield None
    return blocks


@dataclass
class _Known:
    """A score's marginals of sets of some vertices. Most outlast a move."""

    nodes: tuple[str, ...]
    singles: dict[int, float] = field(default_factory=lambda: BoundedCache(MAX_CACHED_SUBSETS))
    pairs: dict[int, Floats] = field(default_factory=lambda: BoundedCache(_CACHED_CELLS, weigh=np.size))
    """For a set: its marginal with any two more vertices a < b, at b(b − 1)/2 + a."""
    bulk: Marginals | None = None


class _Scales:
    """It weighs moves by counting together the sets that differ in one vertex."""

    def __init__(self, score: SubsetScore, nodes: tuple[str, ...]) -> None:
        self._score, self._places = score, score.numbered(nodes)
        self._bits = [1 << v for v in self._places]
        self._known: _Known = score._scratch.setdefault("ranking", _Known(nodes))
        if self._known.nodes != nodes:
            self._known = score._scratch["ranking"] = _Known(nodes, bulk=self._known.bulk)

    def weigh_moves(self, moves: Sequence[Move]) -> Generator[None, None, list[float]]:
        """Their log Bayes factors."""
        singles, wanted, gains = self._known.singles, defaultdict[int, int](int), []
        for move in moves:
            for a, b, given in move.statements:
                wanted[given] |= 1 << a | 1 << b
                wanted[given | 1 << b] |= 1 << a
            yield None
        for subset, more in wanted.items():
            if others := [x for x in listed(more) if subset | 1 << x not in singles]:
                for x, value in zip(others, (yield from self._with_each(subset, others)), strict=True):
                    singles[subset | 1 << x] = value
        for move in moves:
            gains.append(move_gain(move, self._single))
            yield None
        return gains

    def weigh_immoralities(self, site: Site, block: NDArray[np.int16], gains: Floats) -> Iterator[None]:
        """Add up the moves' `gains`: each vertex of their component gains the two tails as parents."""
        head, a, b = int(block[0, 0]), block[:, 1], block[:, 2].astype(np.int64)
        pairs, parents, places = self._known.pairs, site.graph.pa[head], b * (b - 1) // 2 + a
        for t, earlier in site.order[site.component[head]]:
            for sign, subset in (1, parents | earlier | 1 << t), (-1, parents | earlier):
                if (values := pairs.get(subset)) is None:
                    values = pairs[subset] = np.full(math.comb(len(self._places), 2), np.nan)
                unknown = np.flatnonzero(np.isnan(values[places]))
                for run in np.split(unknown, np.flatnonzero(np.diff(a[unknown])) + 1) if len(unknown) else ():
                    values[places[run]] = yield from self._with_each(
                        subset | 1 << a.item(run[0]), b[run].tolist()
                    )
                gains += sign * (values[places] - self._single(subset))
                yield None

    def _single(self, subset: int) -> float:
        if (value := self._known.singles.get(subset)) is None:
            value = self._known.singles[subset] = self._score.log_marginal(union(self._bits, subset))
        return value

    def _with_each(self, subset: int, more: list[int]) -> Generator[None, None, list[float]]:
        """In bulk where that needs no compiler, or the compiler has been."""
        score, known, found = self._score, self._known, list[float]()
        if known.bulk is None or (known.bulk.load and kernels.cache_info().currsize):
            known.bulk = score.net_marginals()
        base, places = union(self._bits, subset), [self._places[x] for x in more]
        # Preparing every column pays only if the graph has a good share of them.
        singly = known.bulk.load or len(score.names) > 16 * len(self._places)
        step = 1 if singly else max(int(_BULK_SECONDS / known.bulk.subset_cost), 1)
        for start in range(0, len(places), step):
            if singly:
                found.append(score.log_marginal(base | 1 << places[start]))
            else:
                found += known.bulk.with_each(base, places[start : start + step]).tolist()
            yield None
        return found
