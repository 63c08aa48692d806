"""What to adjust for: the generalised adjustment criterion (Perković and others, 2018) and its best set.

Every function takes a graph that is `as_implied`, except the public ones, which see to that.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from math import prod

from egviz.bits import connected_parts, lowest, members, reach, union
from egviz.errors import EgvizError
from egviz.graphs.classes import class_size
from egviz.graphs.essential import completion, meek_closure, member_dag
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.separation import Path, moral_ancestors, open_paths
from egviz.graphs.text import as_graph
from egviz.graphs.theory import as_implied, unobserved

MAX_SETS, MAX_ALTERNATIVES, MOST_PATHS = 10_000, 256, 300


def adjustment_sets(
    graph: MixedGraph | str, x: str | None = None, y: str | None = None, latent: Iterable[str] = ()
) -> list[frozenset[str]]:
    """The minimal sets that give the total effect of `x` on `y` in every DAG of a `graph`.

    The most efficient comes first. There are none if adjusting cannot give the effect, and just the empty set
    if no adjustment is needed.

    :param x, y: By default, the graph's exposure and outcome.
    :param latent: Vertices that cannot be adjusted for, besides those that the graph marks as unobserved.

    >>> [sorted(z) for z in egviz.adjustment_sets("x <- a -> b -> y; x -> y", "x", "y")]
    [['b'], ['a']]
    """
    found = some_minimal_sets(as_graph(graph).marked(latent, "unobserved"), x, y, MAX_SETS + 1)
    if len(found) > MAX_SETS:
        raise EgvizError(
            f"There are more than {MAX_SETS:,} minimal sets. optimal_adjustment gives the best set."
        )
    return list(map(frozenset, found))


def some_minimal_sets(
    graph: MixedGraph, x: str | None, y: str | None, most: int = 10
) -> list[tuple[str, ...]]:
    """The first few of `adjustment_sets`, however many there are."""
    graph, u, v = posed(graph, x, y)
    found = (
        [] if deciding_line(graph, u, 1 << v) else list(islice(BackDoor(graph, u, v).minimal_sets(), most))
    )
    return [graph.names(z) for z in [*found[:1], *sorted(found[1:], key=int.bit_count)]]


def optimal_adjustment(
    graph: MixedGraph | str, x: str | None = None, y: str | None = None, latent: Iterable[str] = ()
) -> frozenset[str] | None:
    """The valid set with the least variance (Henckel and others, 2022), or None if no set is valid.

    `graph`, `x`, `y` and `latent` are as for `adjustment_sets`. Where a vertex is unobserved, it is the best
    of the sets of ancestors (Smucler and others, 2022).

    >>> sorted(egviz.optimal_adjustment("x <- a -> b -> y; x -> y <- c", "x", "y"))
    ['b', 'c']
    """
    graph, u, v = posed(as_graph(graph), x, y, latent)
    best = None if deciding_line(graph, u, 1 << v) else BackDoor(graph, u, v).optimal
    return None if best is None else frozenset(graph.names(best))


def posed(
    graph: MixedGraph, x: str | None, y: str | None, latent: Iterable[str] = ()
) -> tuple[MixedGraph, int, int]:
    """The graph as implied, with the places of the exposure and the outcome."""
    graph = as_implied(graph.marked(latent, "unobserved"))
    ends = []
    for name, role, marked in ((x, "exposure", graph.roles.exposure), (y, "outcome", graph.roles.outcome)):
        if name is None and len(marked) != 1:
            raise EgvizError(f"Name the {role}: the graph marks {'more than one' if marked else 'none'}.")
        if (name := marked[0] if name is None else name) in graph.roles.unobserved:
            raise EgvizError(f"{name} is unobserved, so it cannot be the {role}.")
        ends.append(graph.index(name))
    if ends[0] == ends[1]:
        raise EgvizError("The exposure and the outcome must be two different variables.")
    return graph, ends[0], ends[1]


def deciding_line(graph: MixedGraph, x: int, targets: int) -> int:
    """A neighbour of x, as a set, whose line starts a causal path to a target in some DAGs; else nothing.

    That of the shortest path comes first, which splits the class into fewest parts (Guo and Perković, 2021).
    """
    lengths = ((_steps(_turned(graph, x, n), n, targets), n) for n in members(graph.nb[x]))
    return min(((steps, 1 << n) for steps, n in lengths if steps is not None), default=(0, 0))[1]


def _turned(graph: MixedGraph, tail: int, head: int) -> MixedGraph:
    directed = graph.with_edge(Edge(graph.nodes[tail], graph.nodes[head], True))
    return meek_closure(directed).with_roles(graph.roles)


def _steps(graph: MixedGraph, start: int, targets: int) -> int | None:
    """The length of the shortest path to a target that is causal in some DAG. An unshielded one will do."""
    layer, seen, steps = {(start, start)}, set[tuple[int, int]](), 0
    while layer:
        if any(targets >> v & 1 for _, v in layer):
            return steps
        seen |= layer
        onward = ((v, graph.forward[v] & ~(1 << u) & ~(graph.adj[u] * (u != v))) for u, v in layer)
        layer, steps = {(v, w) for v, ahead in onward for w in members(ahead)} - seen, steps + 1
    return None


def identifying(graph: MixedGraph, x: int, y: int) -> list[tuple[tuple[Edge, ...], MixedGraph]]:
    """The graph's DAGs in groups that have one effect of x on y, each with the arrows that set it apart."""
    found, waiting = [], [(tuple[Edge, ...](), graph)]
    while waiting:
        arrows, part = waiting.pop()
        if not (line := deciding_line(part, x, 1 << y)):
            found.append((arrows, part))
            continue
        if len(found) > MAX_ALTERNATIVES:
            raise EgvizError(
                f"Over {MAX_ALTERNATIVES} effects are possible. Direct some lines at {graph.nodes[x]}."
            )
        for tail, head in ((lowest(line), x), (x, lowest(line))):
            waiting.append(
                ((*arrows, Edge(graph.nodes[tail], graph.nodes[head], True)), _turned(part, tail, head))
            )
    return found


def dag_count(graph: MixedGraph, within: int) -> int:
    """The ways to direct the lines among some vertices, which must be whole chain components."""
    parts = (part for part in connected_parts(graph.nb, within) if part.bit_count() > 1)
    return prod(_component_count(graph.induced(graph.names(part))) for part in parts)


@lru_cache(maxsize=4096)
def _component_count(graph: MixedGraph) -> int:
    """Without immoralities, each DAG of a connected graph has one source."""
    if not graph.arrows:
        return class_size(graph)
    total = 0
    for v, source in enumerate(graph.nodes):
        edges = [
            Edge(source, e.a if e.b == source else e.b, True) if source in e[:2] else e for e in graph.edges
        ]
        rooted = MixedGraph.from_edges(graph.nodes, edges)
        if not graph.pa[v] and (essential := completion(rooted)) and not essential.arrows:
            total += dag_count(meek_closure(rooted), rooted.everything)
    return total


class BackDoor:
    """The effect of x on y where no line decides it. Any one DAG then answers for all."""

    def __init__(self, graph: MixedGraph, x: int, y: int) -> None:
        self.dag, self.x, self.y = (dag := member_dag(graph)), x, y
        self.causal = reach(dag.ch, dag.ch[x]) & reach(dag.pa, 1 << y)
        """The mediators and y, or nothing if x does not cause y."""
        self.descendants = reach(dag.ch, self.causal)
        self.barred = self.descendants | unobserved(graph) | 1 << x | 1 << y
        parents = tuple(pa & ~((self.causal >> v & 1) << x) for v, pa in enumerate(dag.pa))
        self._graph = MixedGraph(dag.nodes, parents, dag.nb)

    def blocks(self, given: int) -> bool:
        """Whether it is a valid adjustment set."""
        adjacent = self._moral(given)
        return not given & self.barred and not reach(adjacent, 1 << self.x, ~given) >> self.y & 1

    def biasing_paths(self, given: Iterable[str]) -> list[Path]:
        """The shortest of the open paths from x to y that are not causal."""
        found = open_paths(self.dag, self.dag.nodes[self.x], self.dag.nodes[self.y], given)
        return list(islice((path for path in found if not path.causal), MOST_PATHS))

    def objection(self, given: Iterable[str]) -> str | None:
        """Why some variables are no valid set, if they are not."""
        dag, given = self.dag, tuple(given)
        if self.blocks(mask := dag.mask(given)):
            return None
        if mask & self.causal:
            return (
                f"{dag.names(mask & self.causal)[0]} lies on a causal path, "
                "so adjusting for it removes part of the effect."
            )
        if late := dag.names(mask & self.descendants):
            return (
                f"{late[0]} is caused by the outcome or by a mediator, "
                "so adjusting for it distorts the effect."
            )
        paths = self.biasing_paths(given)
        return f"{paths[0]} is open: {paths[0].reason}." if paths else "A biasing path is open."

    def _moral(self, given: int = 0) -> tuple[int, ...]:
        return moral_ancestors(self._graph, given | 1 << self.x | 1 << self.y)

    @cached_property
    def _adjacent(self) -> list[int]:
        """The moral graph of the ancestors, in which paths through barred vertices have become edges."""
        moral, passable = self._moral(), self.barred & ~(1 << self.x | 1 << self.y)
        adjacent = [around & ~passable for around in moral]
        for part in connected_parts(moral, passable):
            for v in members(ends := union(moral, part) & ~passable):
                adjacent[v] |= ends & ~(1 << v)
        return adjacent

    @property
    def optimal(self) -> int | None:
        return None if self._adjacent[self.y] >> self.x & 1 else self._adjacent[self.y]

    def minimal_sets(self) -> Iterator[int]:
        """The minimal separators of x and y, from the nearest to y outwards (Kloks and Kratsch, 1998)."""
        adjacent, x = self._adjacent, self.x

        def beyond(wall: int) -> int:
            side = reach(adjacent, 1 << x, ~wall)
            return union(adjacent, side) & ~side

        found = [] if self.optimal is None else [beyond(self.optimal)]
        seen = set(found)
        for separator in found:
            yield separator
            for v in members(separator & ~adjacent[x]):
                if (further := beyond(separator | adjacent[v])) not in seen:
                    seen.add(further)
                    found.append(further)
