"""The difference between two essential graphs as a chain of independence statements."""

from collections import Counter
from itertools import islice

from egviz.bits import lowest, members
from egviz.graphs.essential import member_dag
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.boundary import each_boundary_move
from egviz.graphs.moves.move import Move
from egviz.graphs.moves.perlman import perlman_moves_at
from egviz.graphs.separation import Independence, d_connected

# Large cliques have exponentially many deletions. Stopping early only makes the chain longer.
_DELETIONS_PER_EDGE = 4096


def statements_between(g: MixedGraph, h: MixedGraph) -> tuple[Independence, ...]:
    """The statements that going from g to h asserts and drops. Both have the same `nodes`.

    Edges are deleted from either graph until the two meet. If one model lies inside the other, Meek's
    conjecture always offers a deletion that the smaller one implies, so the statements all go one way.
    """
    if move := _perlman_move_between(g, h):
        return move.tests
    net: Counter[Independence] = Counter()
    while g != h:
        move = _implied_deletion(g, h) or _implied_deletion(h, g) or _disputed_deletion(g, h)
        if move.source is g:
            g = move.result
            net.update(move.tests)
        else:
            h = move.result
            net.subtract(move.tests)
    return tuple(
        Independence(test.a, test.b, test.given, count > 0)
        for test, count in net.items()
        for _ in range(abs(count))
    )


def _perlman_move_between(g: MixedGraph, h: MixedGraph) -> Move | None:
    """A step made by a move reads the same afterwards as it did on offer."""
    changed = [
        (a, lowest(was ^ now)) for a, (was, now) in enumerate(zip(g.adj, h.adj, strict=True)) if was != now
    ]
    legal = perlman_moves_at(g, *(g.nodes[v] for v in changed[0]))[0] if changed else []
    return next((move for move in legal if move.result == h), None)


def _implied_deletion(graph: MixedGraph, other: MixedGraph) -> Move | None:
    """A deletion from `graph` whose statement holds in `other`."""
    dag = member_dag(other)
    for b, adjacent in enumerate(graph.adj):
        for a in members(adjacent & ~other.adj[b] & (1 << b) - 1):
            for move in islice(each_boundary_move(graph, [(a, b)]), _DELETIONS_PER_EDGE):
                if not d_connected(dag, a, move.statements[0][2]) >> b & 1:
                    return move
    return None


def _disputed_deletion(g: MixedGraph, h: MixedGraph) -> Move:
    """A deletion of an edge on which the graphs disagree, a missing one before a redirected one."""
    disputed = [
        (other.edge(edge.a, edge.b) is not None, graph, edge)
        for graph, other in ((g, h), (h, g))
        for edge in graph.edges
        if other.edge(edge.a, edge.b) != edge
    ]
    _, graph, edge = min(disputed, key=lambda entry: entry[0])
    return next(each_boundary_move(graph, [(graph.index(edge.a), graph.index(edge.b))]))
