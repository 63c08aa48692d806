"""The legal moves of both neighbourhoods in one list, best first."""

from collections.abc import Iterable
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

from egviz.errors import EgvizError
from egviz.graphs.conditions import require_essential
from egviz.graphs.mixed import MixedGraph
from egviz.moves.boundary import each_boundary_move
from egviz.moves.move import Move
from egviz.moves.perlman import each_perlman_move, perlman_moves_at
from egviz.scores.subset import SubsetScore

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
