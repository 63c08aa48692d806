"""Shortest paths of moves between two essential graphs."""

from collections.abc import Callable
from itertools import pairwise

from egviz.errors import EgvizError, listing
from egviz.graphs.conditions import require_essential
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.boundary import boundary_moves
from egviz.graphs.moves.move import Move
from egviz.graphs.moves.perlman import perlman_moves

MAX_ROUTE_VERTICES = 5
MOVES: dict[str, Callable[[MixedGraph], list[Move]]] = {"perlman": perlman_moves, "boundary": boundary_moves}

_Tree = dict[MixedGraph, MixedGraph | None]


def moves_of(neighbourhood: str) -> Callable[[MixedGraph], list[Move]]:
    if neighbourhood not in MOVES:
        raise EgvizError(f"The neighbourhood must be boundary or perlman, not {neighbourhood}.")
    return MOVES[neighbourhood]


def shortest_route(start: MixedGraph, end: MixedGraph, neighbourhood: str = "perlman") -> list[Move]:
    """The fewest moves from the essential graph `start` to `end`; vertices that one lacks are isolated.

    :param neighbourhood: The moves allowed: "perlman" or "boundary".

    >>> [m.kind for m in egviz.shortest_route(egviz.parse_graph("a -- b"), egviz.parse_graph("a -> b <- c"))]
    ['Aα', 'Cβ']
    """
    moves, names = moves_of(neighbourhood), tuple(dict.fromkeys(start.nodes + end.nodes))
    if len(names) > MAX_ROUTE_VERTICES:
        raise EgvizError(
            f"Shortest paths are found on up to {MAX_ROUTE_VERTICES} vertices, "
            f"and these graphs have {len(names):,}: {listing(names)}."
        )
    require_essential(start)
    require_essential(end)
    # Every move has an inverse, so the search can grow from both ends and meet in the middle.
    fronts = [[start.over(names)], [end.over(names)]]
    trees: list[_Tree] = [{front[0]: None} for front in fronts]
    met = fronts[0][0] if fronts[0] == fronts[1] else None
    while met is None:
        side = len(fronts[1]) < len(fronts[0])
        assert fronts[side], "both kinds of move connect all graphs of this size"
        reached = {m.result: g for g in fronts[side] for m in moves(g) if m.result not in trees[side]}
        trees[side].update(reached)
        fronts[side] = list(reached)
        met = next((graph for graph in reached if graph in trees[not side]), None)
    graphs = _to_root(trees[0], met)[::-1] + _to_root(trees[1], met)[1:]
    return [next(move for move in moves(g) if move.result == h) for g, h in pairwise(graphs)]


def _to_root(tree: _Tree, graph: MixedGraph) -> list[MixedGraph]:
    path = [graph]
    while (parent := tree[path[-1]]) is not None:
        path.append(parent)
    return path
