"""The Bayes factor of one graph against another, the tests inside it, and moves ranked by it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

from egviz.errors import EgvizError
from egviz.graphs.conditions import require_essential
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.boundary import each_boundary_move
from egviz.graphs.moves.chain import statements_between
from egviz.graphs.moves.move import Move
from egviz.graphs.moves.perlman import each_perlman_move, perlman_moves_at
from egviz.graphs.separation import Independence
from egviz.scores.exponents import Exponents, graph_exponents, ratio
from egviz.scores.independence import ClassicalTest
from egviz.scores.subset import SubsetScore

# Their bands are 0, 2, 6 and 10 on twice the natural logarithm.
BANDS = ((0.0, "weak"), (1.0, "positive"), (3.0, "strong"), (5.0, "very strong"))


def strength(log_bayes_factor: float) -> str:
    """The band's name, whichever way the evidence points."""
    return next(name for floor, name in reversed(BANDS) if abs(log_bayes_factor) >= floor)


def odds(log_bayes_factor: float) -> str:
    """How many times likelier the data are under the favoured model, to three figures."""
    size = abs(log_bayes_factor) / math.log(10)
    if size < 6:
        return f"{float(f'{10**size:.3g}'):,g}"
    mantissa, carry = f"{10 ** (size % 1):.1e}".split("e")
    return f"{mantissa} × 10" + str(int(size) + int(carry)).translate(
        str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
    )


@dataclass(frozen=True, eq=False)
class Comparison:
    """h against g, on the same vertices. Without a `score`, only the symbolic part is known."""

    g: MixedGraph
    h: MixedGraph
    score: SubsetScore | None = None
    move: Move | None = None

    @cached_property
    def _exponents(self) -> Exponents:
        return ratio(graph_exponents(self.h), graph_exponents(self.g))

    @property
    def exponents(self) -> dict[frozenset[str], int]:
        """The power of each subset marginal in f(D|h) / f(D|g), after cancelling."""
        return {frozenset(self.g.names(subset)): power for subset, power in self._exponents.items()}

    @cached_property
    def log_bayes_factor(self) -> float | None:
        """log f(D|h) - log f(D|g), exactly; positive values favour h."""
        return None if self.score is None else self._under(self.score)

    @property
    def log_prior_odds(self) -> float:
        return 0.0 if self.score is None else self.score.log_prior(self.h) - self.score.log_prior(self.g)

    @cached_property
    def tests(self) -> tuple[Independence, ...]:
        """Elementary statements whose Bayes factors multiply to this one."""
        return self.move.tests if self.move else statements_between(self.g, self.h)

    @property
    def nested(self) -> bool:
        """Whether one model is the other with further independences."""
        return len({test.asserted for test in self.tests}) == 1

    @cached_property
    def classical_test(self) -> ClassicalTest | None:
        """The test of the smaller model within the larger, if the two are nested and there is data."""
        return self.score.classical_test(self.tests) if self.score and self.nested else None

    @property
    def test_disagrees(self) -> bool:
        """Whether the test rejects the smaller model at 1% although the Bayes factor favours it."""
        test, log_bayes_factor = self.classical_test, self.log_bayes_factor or 0
        return test is not None and test.p_value < 0.01 and (log_bayes_factor > 0) == self.tests[0].asserted

    def by_prior_size(self) -> dict[float, float]:
        """The log Bayes factor under priors of several sizes."""
        if self.score is None:
            raise EgvizError("A Bayes factor needs data: give compare a score.")
        return {size: self._under(self.score.with_prior_size(size)) for size in self.score.prior_sizes()}

    def _under(self, score: SubsetScore) -> float:
        return score.log_product(self._exponents, self.g.nodes)


def compare(g: MixedGraph, h: MixedGraph, score: SubsetScore | None = None) -> Comparison:
    """Weigh h against g (section 6). Variables that either leaves out are isolated in it.

    >>> from egviz.graphs.figure1 import FIGURE_1
    >>> print(*compare(FIGURE_1["G"], FIGURE_1["G1"]).tests)
    b ⫫ c | a
    """
    require_essential(g)
    require_essential(h)
    names = tuple(dict.fromkeys(g.nodes + h.nodes))
    if score:
        score.require_variables(names)
    return Comparison(g.over(names), h.over(names), score)


def weigh_move(move: Move, score: SubsetScore | None = None) -> Comparison:
    """The evidence for a move, with the move's own chain of statements."""
    return Comparison(move.source, move.result, score, move)


# Cβ alone has about n³/2 moves on n vertices.
MAX_RANKED_VERTICES = 50
MAX_RANKED_MOVES = 70_000


class RankedMove(NamedTuple):
    move: Move
    log_bayes_factor: float | None


def ranked_moves(
    graph: MixedGraph, score: SubsetScore | None = None, at: tuple[str, str] | None = None
) -> list[RankedMove]:
    """All legal moves, or those at a pair of vertices. One in both neighbourhoods keeps Perlman's name."""
    require_essential(graph)
    moves: Iterable[Move]
    if at:
        pair = graph.index(at[0]), graph.index(at[1])
        moves = chain(perlman_moves_at(graph, *at)[0], each_boundary_move(graph, [pair]))
    elif len(graph.nodes) <= MAX_RANKED_VERTICES:
        moves = chain(each_perlman_move(graph), each_boundary_move(graph))
    else:
        raise EgvizError(
            f"All moves are ranked for up to {MAX_RANKED_VERTICES} vertices. Select two vertices."
        )
    listed = list(islice(moves, MAX_RANKED_MOVES + 1))
    if len(listed) > MAX_RANKED_MOVES:
        raise EgvizError(f"There are more moves than the limit of {MAX_RANKED_MOVES:,} for ranking.")
    # Only a move of one statement can be in both neighbourhoods.
    distinct: dict[tuple[int, int], Move] = {}
    for move in listed:
        if len(move.statements) == 1:
            a, b, given = move.statements[0]
            distinct.setdefault((1 << a | 1 << b, given), move)
    moves = [*distinct.values(), *(move for move in listed if len(move.statements) > 1)]
    if score is None:
        return [RankedMove(move, None) for move in moves]
    return sorted(map(RankedMove, moves, map(score.log_bayes_factor, moves)), key=itemgetter(1), reverse=True)
