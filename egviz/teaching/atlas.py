"""Every essential graph on a few variables, their exact posterior, and the shortest route between two."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from egviz.data.table import Floats
from egviz.errors import EgvizError, listing
from egviz.graphs.conditions import require_essential
from egviz.graphs.knowledge import Knowledge
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.boundary import boundary_moves
from egviz.graphs.moves.move import Move
from egviz.graphs.moves.perlman import perlman_moves
from egviz.scores.subset import SubsetScore
from egviz.searches.methods.local import ROUNDING
from egviz.searches.posterior import normalised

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


ATLAS_SIZES = (3, 4)
Links = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Atlas:
    """Every essential graph on three or four `names`, linked by the `neighbourhood` `boundary` or `perlman`.

    >>> len(egviz.Atlas(("x", "y", "z")).graphs)
    11
    """

    names: tuple[str, ...]
    neighbourhood: str = "boundary"

    def __post_init__(self) -> None:
        moves_of(self.neighbourhood)
        if len(self.names) not in ATLAS_SIZES or len(set(self.names)) < len(self.names):
            raise EgvizError("An atlas takes three or four different variables.")

    @cached_property
    def graphs(self) -> tuple[MixedGraph, ...]:
        return tuple(MixedGraph(self.names, g.pa, g.nb) for g in _lettered(len(self.names)))

    @property
    def links(self) -> Links:
        """The numbers of each graph's neighbours."""
        return _links(len(self.names), self.neighbourhood)

    @property
    def move_count(self) -> int:
        return sum(map(len, self.links))

    @cached_property
    def numbers(self) -> dict[MixedGraph, int]:
        return {graph: k for k, graph in enumerate(self.graphs)}

    def lacking(self) -> list[tuple[int, int]]:
        """The links of the inclusion order that this neighbourhood does not have."""
        inclusion = _links(len(self.names), "boundary")
        return [(i, j) for i, near in enumerate(inclusion) for j in near if i < j and j not in self.links[i]]


@dataclass(frozen=True, eq=False)
class Landscape:
    """The `Atlas` in a `neighbourhood`, under a `score` of exactly its variables.

    A graph that breaks the `knowledge` has the log score -inf.

    >>> round(float(egviz.Landscape(egviz.Wishart("heads")).posterior.max()), 2)
    0.07
    """

    score: SubsetScore
    neighbourhood: str = "boundary"
    knowledge: Knowledge | None = None

    @cached_property
    def atlas(self) -> Atlas:
        return Atlas(self.score.names, self.neighbourhood)

    @cached_property
    def log_scores(self) -> Floats:
        known, graphs = self.knowledge, self.atlas.graphs
        return np.array(
            [-np.inf if known and not known.allows(g) else self.score.log_score(g) for g in graphs]
        )

    @cached_property
    def posterior(self) -> Floats:
        """Equation (7), normalised over every graph."""
        return normalised(self.log_scores)

    @cached_property
    def ranking(self) -> list[int]:
        """The numbers of the allowed graphs, best first."""
        return sorted(np.flatnonzero(self.log_scores > -np.inf).tolist(), key=lambda k: -self.log_scores[k])

    @cached_property
    def optima(self) -> list[int]:
        """The graphs that no neighbour beats, best first."""
        scores, links = self.log_scores, self.atlas.links
        return [k for k in self.ranking if scores[list(links[k])].max() <= scores[k] + ROUNDING]

    def shortfall(self, k: int) -> float:
        """How far a graph's log score lies below the best."""
        return float(self.log_scores.max() - self.log_scores[k])


@cache
def _lettered(size: int) -> tuple[MixedGraph, ...]:
    """Each layer is what one insertion makes of the layer before, by Meek's conjecture."""
    graphs: list[MixedGraph] = []
    layer = [MixedGraph.build("abcd"[:size])]
    while layer:
        graphs += layer
        layer = list(dict.fromkeys(m.result for g in layer for m in boundary_moves(g) if not m.removes))
    return tuple(graphs)


@cache
def _links(size: int, neighbourhood: str) -> Links:
    numbers, moves = {graph: k for k, graph in enumerate(_lettered(size))}, moves_of(neighbourhood)
    return tuple(tuple(numbers[move.result] for move in moves(graph)) for graph in numbers)
