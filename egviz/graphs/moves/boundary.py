"""The inclusion boundary (section 6.1), listed by Chickering's (2002) Insert and Delete operators."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice

from egviz.bits import is_clique, members, reach
from egviz.errors import EgvizError
from egviz.graphs.conditions import require_essential
from egviz.graphs.essential import essential_graph
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import Move

# A complete component of k vertices alone has k(k - 1) 2^(k - 3) neighbours.
MAX_BOUNDARY = 1_000_000


def boundary_moves(graph: MixedGraph) -> list[Move]:
    """One move for each neighbour in the inclusion boundary of an essential `graph` (Definition 2).

    >>> [str(move.result) for move in egviz.boundary_moves(egviz.parse_graph("a -- b; c"))]
    ['a; b; c', 'a -- b; a -- c', 'b -> a; c -> a', 'a -- b; b -- c', 'a -> b; c -> b']
    """
    require_essential(graph)
    return _listed(each_boundary_move(graph))


def boundary_moves_at(graph: MixedGraph, a: str, b: str) -> list[Move]:
    """The boundary moves of an essential `graph` that remove or add the edge between `a` and `b`.

    >>> [str(move.tests[0]) for move in egviz.boundary_moves_at(egviz.FIGURE_1["G"], "b", "c")]
    ['b ⫫ c | a', 'b ⫫ c | d', 'b ⫫ c']
    """
    require_essential(graph)
    if a == b:
        raise EgvizError("Choose two different vertices.")
    return _listed(each_boundary_move(graph, [(graph.index(a), graph.index(b))]))


def each_boundary_move(graph: MixedGraph, pairs: Iterable[tuple[int, int]] | None = None) -> Iterator[Move]:
    """The boundary moves of a graph known to be essential, at `pairs` or everywhere, one at a time."""
    for a, b in combinations(range(len(graph.nodes)), 2) if pairs is None else pairs:
        adjacent = graph.adj[a] >> b & 1
        seen = set()  # operators with one statement give one neighbour
        for x, y in ((a, b), (b, a)):
            for given in deletions(graph, x, y) if adjacent else insertions(graph, x, y):
                if given not in seen:
                    seen.add(given)
                    yield Move("Delete" if adjacent else "Insert", graph, ((x, y, given),), _completed)


def insertions(graph: MixedGraph, x: int, y: int) -> Iterator[int]:
    """The conditioning set of each valid Insert(x, y, T)."""
    na = graph.nb[y] & graph.adj[x]
    if not graph.pa[y] >> x & 1 and is_clique(graph.nb, na):
        free = graph.nb[y] & ~na
        for v in members(na):
            free &= graph.nb[v]
        for t in complete_subsets(graph.nb, free):
            if not reach(graph.forward, 1 << y, ~(na | t)) >> x & 1:
                yield graph.pa[y] | na | t


def deletions(graph: MixedGraph, x: int, y: int) -> Iterator[int]:
    """The conditioning set of each valid Delete(x, y, H)."""
    if (graph.pa[y] | graph.nb[y]) >> x & 1:
        for kept in complete_subsets(graph.nb, graph.nb[y] & graph.adj[x]):
            yield graph.pa[y] & ~(1 << x) | kept


def complete_subsets(nb: Sequence[int], within: int) -> Iterator[int]:
    """Every complete subset of `within`, a maximal one first and the empty set last."""
    for v in members(within):
        within ^= 1 << v
        for rest in complete_subsets(nb, within & nb[v]):
            yield rest | 1 << v
    yield 0


def apply_operator(graph: MixedGraph, x: int, y: int, given: int) -> MixedGraph:
    """The essential graph after the valid Insert or Delete at (x, y) that has this conditioning set."""
    pa, nb = list(graph.pa), list(graph.nb)

    def direct(tail: int, head: int) -> None:
        if nb[tail] >> head & 1:
            nb[tail] ^= 1 << head
            nb[head] ^= 1 << tail
            pa[head] |= 1 << tail

    if graph.adj[x] >> y & 1:
        direct(x, y)
        pa[y] ^= 1 << x
        for h in members(graph.nb[y] & graph.adj[x] & ~given):
            direct(y, h)
            direct(x, h)
    else:
        pa[y] |= 1 << x
        for t in members(given & ~graph.adj[x]):
            direct(t, y)
    return essential_graph(MixedGraph(graph.nodes, tuple(pa), tuple(nb)))


def _completed(move: Move) -> MixedGraph:
    return apply_operator(move.source, *move.statements[0])


def _listed(moves: Iterator[Move]) -> list[Move]:
    listed = list(islice(moves, MAX_BOUNDARY + 1))
    if len(listed) > MAX_BOUNDARY:
        raise EgvizError(f"The graph has more boundary moves than the limit of {MAX_BOUNDARY:,}.")
    return listed
