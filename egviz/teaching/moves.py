"""Questions on Perlman's moves: what each does, the neighbours that they miss, and what that costs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations

from egviz.families.search import search
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.boundary import boundary_moves
from egviz.graphs.moves.move import REMOVALS, BlockedMove, Move
from egviz.graphs.moves.perlman import perlman_moves, perlman_moves_at
from egviz.scores.subset import SubsetScore
from egviz.teaching.atlas import MOVES, Atlas, shortest_route
from egviz.teaching.feedback import Feedback, Options, edge_list
from egviz.teaching.searching import Frame, walk
from egviz.teaching.validity import condition_options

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


def redirected(move: Move) -> int:
    """How many edges a move changes besides those it adds or removes."""
    return len(set(move.source.edges) - set(move.result.edges) - set(move.edges))


def missed_neighbour_options(graph: MixedGraph, others: Iterable[MixedGraph]) -> Options:
    """Which of `others` is in the graph's inclusion boundary but is not one of Perlman's moves away?"""
    boundary, perlman = ({m.result: m for m in moves(graph)} for moves in (boundary_moves, perlman_moves))
    options = {}
    for other in others:
        if other in perlman:
            verdict = Feedback(False, f"Perlman's {perlman[other].kind} reaches it in one move.")
        elif other in boundary:
            move, route = boundary[other], shortest_route(graph, other)
            verdict = Feedback(
                True,
                f"It only {'asserts' if move.removes else 'drops'} {move.tests[0]}, but an edge has to be "
                f"redirected, which Perlman's moves never do. They need a detour: "
                f"{', then '.join(m.kind for m in route)}.",
            )
        else:
            steps = len(shortest_route(graph, other, "boundary"))
            verdict = Feedback(False, f"It is no neighbour at all: it lies {steps} statements away.")
        options[edge_list(other)] = verdict
    return options


@dataclass(frozen=True)
class Climbs:
    """Greedy search from the empty graph in both neighbourhoods, and the proven optimum."""

    score: SubsetScore

    @cached_property
    def frames(self) -> dict[str, list[Frame]]:
        return {neighbourhood: walk(self.score, "greedy", neighbourhood) for neighbourhood in MOVES}

    @cached_property
    def optimum(self) -> float:
        return search(self.score, "exact").best.log_score

    def shortfall(self, frame: Frame) -> float:
        return self.optimum - frame.log_score

    @cached_property
    def escape(self) -> Move:
        """The best move of the inclusion boundary from where Perlman's moves stall."""
        return max(boundary_moves(self.frames["perlman"][-1].graph), key=self.score.log_bayes_factor)

    @cached_property
    def escape_options(self) -> Options:
        """Which condition fails if the escape's edge is removed with nothing redirected?"""
        move, end = self.escape, walk(self.score, "greedy", start=self.escape.result)[-1]
        sequel = (
            f" The boundary's move changes {redirected(move)} other edges too, and the climb goes on "
            f"to {self.shortfall(end):.2f} short."
        )
        options = condition_options(move.source.without_edge(*move.edges[0][:2]))
        return {
            label: replace(v, reason=f"Without {move.edges[0]}, {v.reason}{sequel * v.right}")
            for label, v in options.items()
        }
