"""The smallest example of each of Perlman's moves, legal and blocked, found by enumeration."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations

from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import REMOVALS, BlockedMove, Move
from egviz.graphs.moves.perlman import perlman_moves, perlman_moves_at
from egviz.teaching.atlas import Atlas
from egviz.teaching.feedback import Feedback, Options

PRECONDITIONS = {
    "Aα": "a line",
    "Aβ": "two vertices of one chain component that are not adjacent",
    "Bα": "a parent of a chain component",
    "Bβ": "a directed path from the tail's component to the head's",
    "Bγ": "two components with no directed path between them, and different parents",
    "Bδ": "two components with the same parents",
    "Cα": "two parents of a component that are not adjacent and have no lines",
    "Cβ": "two vertices that have no lines, are not adjacent, and are neither parents nor descendants "
    "of a third component",
}


def _small_graphs() -> Iterator[MixedGraph]:
    yield from (MixedGraph.build("ab"), MixedGraph.build(lines=["ab"]))
    for names in ("abc", "abcd"):
        yield from Atlas(tuple(names)).graphs


@cache
def smallest_move(kind: str) -> Move:
    """A legal move with the fewest vertices and then the fewest edges."""
    return next(move for graph in _small_graphs() for move in perlman_moves(graph) if move.kind == kind)


@cache
def smallest_blocked(kind: str) -> tuple[MixedGraph, BlockedMove]:
    """A small graph in which the move would break chordality or protection, as section 6 warns."""
    return next(
        (graph, blocked)
        for graph in _small_graphs()
        for pair in combinations(graph.nodes, 2)
        for blocked in perlman_moves_at(graph, *pair)[1]
        if blocked.kind == kind and blocked.violation.condition in (2, 4)
    )


def inverse(move: Move) -> Move:
    return next(back for back in perlman_moves(move.result) if back.result == move.source)


def inverse_options(move: Move) -> Options:
    """Which kind of move undoes this one?"""
    back = inverse(move)
    left = PRECONDITIONS[back.kind]
    return {
        kind: Feedback(
            kind == back.kind,
            f"{kind} needs {needs}. {move.kind} leaves behind {'just that' if kind == back.kind else left}.",
        )
        for kind, needs in PRECONDITIONS.items()
        if (kind in REMOVALS) != move.removes
    }
