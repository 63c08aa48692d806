"""The independences of a graph: d-separation, the paths behind it, and the statements that it implies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations, islice, pairwise

from egviz.bits import mask_of, members, reach, union
from egviz.errors import EgvizError
from egviz.graphs.components import moral_graph
from egviz.graphs.essential import member_dag, topological_order
from egviz.graphs.mixed import Edge, MixedGraph


@dataclass(frozen=True)
class Independence:
    """The elementary statement `a` ⫫ `b` | `given`.

    :param asserted: In a step from one graph to another, whether the step imposes it rather than drops it.

    >>> egviz.Independence("a", "c", frozenset({"b"})).in_words()
    'a and c are independent given b'
    """

    a: str
    b: str
    given: frozenset[str] = frozenset()
    asserted: bool = True

    def __str__(self) -> str:
        return f"{self.a} ⫫ {self.b}" + (f" | {', '.join(sorted(self.given))}" if self.given else "")

    def in_words(self) -> str:
        given = f" given {', '.join(sorted(self.given))}" if self.given else ""
        return f"{self.a} and {self.b} are independent{given}"


def d_separated(graph: MixedGraph, a: str, b: str, given: Iterable[str] = ()) -> bool:
    """Whether every DAG of the class of `graph` implies `a` ⫫ `b` | `given`.

    >>> egviz.d_separated(egviz.parse_graph("a -> c <- b"), "a", "b", given=["c"])
    False
    """
    u, v, conditioned = graph.index(a), graph.index(b), graph.mask(given)
    if u == v or conditioned & (1 << u | 1 << v):
        raise EgvizError("Choose two different vertices, neither of them in the conditioning set.")
    return not d_connected(member_dag(graph), u, conditioned) >> v & 1


def d_connected(dag: MixedGraph, source: int, given: int) -> int:
    """The vertices that an open path joins to `source`."""
    opens_collider = reach(dag.pa, given)
    from_child = new_up = 1 << source
    from_parent = new_down = 0
    while new_up or new_down:
        up = union(dag.pa, new_up & ~given | new_down & opens_collider)
        down = union(dag.ch, (new_up | new_down) & ~given)
        new_up, new_down = up & ~from_child, down & ~from_parent
        from_child |= up
        from_parent |= down
    return (from_child | from_parent) & ~given


MAX_IMPLICATIONS = 2_000_000


def implications(graph: MixedGraph) -> list[Independence]:
    """One statement for each missing edge of a `graph`, given a set from which no vertex can be left out.

    Statements are of observed vertices alone, so a pair that only an unobserved one separates has none.

    >>> print(*egviz.implications(egviz.parse_graph("a -- b -- c")))
    a ⫫ c | b
    """
    count = len(graph.nodes)
    if (missing := (count * (count - 1) - sum(map(int.bit_count, graph.adj))) // 2) > MAX_IMPLICATIONS:
        raise EgvizError(
            f"The graph implies {missing:,} statements, and at most {MAX_IMPLICATIONS:,} are listed."
        )
    dag = member_dag(graph)
    if hidden := graph.mask(graph.roles.unobserved):
        return list(_observable(dag, hidden))
    order, named = topological_order(dag), cache(lambda mask: frozenset(dag.names(mask)))
    given: list[list[frozenset[str] | None]] = [[None] * count for _ in order]
    for k, v in enumerate(order):
        for a, needed in _parents_needed(dag, v, order[:k]).items():
            given[a][v] = given[v][a] = named(needed)
    return [
        Independence(a, b, separator)
        for k, a in enumerate(dag.nodes)
        for b, separator in zip(dag.nodes[k:], given[k][k:], strict=True)
        if separator is not None
    ]


def _observable(dag: MixedGraph, hidden: int) -> Iterator[Independence]:
    """If any observed set separates a pair, their observed ancestors do. Keep those that both ends reach."""
    ancestors, moral = (
        [reach(dag.pa, 1 << v) for v in range(len(dag.nodes))],
        cache(partial(moral_ancestors, dag)),
    )
    for a, b in combinations(members(dag.everything & ~hidden), 2):
        adjacent = moral(kept := ancestors[a] | ancestors[b])
        given = union(adjacent, reach(adjacent, 1 << a, hidden)) & kept & ~hidden & ~(1 << a)
        if not given >> b & 1:
            given &= union(adjacent, reach(adjacent, 1 << b, ~given))
            yield Independence(dag.nodes[a], dag.nodes[b], frozenset(dag.names(given)))


def moral_ancestors(dag: MixedGraph, vertices: int) -> tuple[int, ...]:
    """The adjacencies in the moral graph of some vertices' ancestors, where separation is d-separation."""
    kept = reach(dag.pa, vertices)
    return moral_graph(
        MixedGraph(dag.nodes, tuple(pa * (kept >> v & 1) for v, pa in enumerate(dag.pa)), dag.nb)
    ).adj


def _parents_needed(dag: MixedGraph, v: int, earlier: list[int]) -> dict[int, int]:
    """For each earlier vertex that is not a parent of v, the parents that it takes to separate the two.

    An ancestor needs those that it reaches in the moral graph of v's ancestors, without passing any.
    Any other vertex needs whatever its own parents do.
    """
    parents, needed = dag.pa[v], dict[int, int]()
    ancestors, alike = reach(dag.pa, parents), defaultdict[int, int](int)
    left = ancestors & ~parents
    while left:
        met = new = left & -left
        families = 0
        while new:
            heads = (new | union(dag.ch, new)) & ancestors & ~families
            families |= heads
            joined = heads | union(dag.pa, heads)
            new, met = joined & ~met & ~parents, met | joined
        needed |= dict.fromkeys(members(met & left), met & parents)
        alike[met & parents] |= met & left
        left &= ~met
    for a in earlier:
        if not ancestors >> a & 1:
            own, rest = dag.pa[a] & parents, dag.pa[a] & ~parents
            while rest:
                inherited = needed[rest.bit_length() - 1]
                own, rest = own | inherited, rest & ~alike[inherited]
            needed[a] = own
            alike[own] |= 1 << a
    return needed


MAX_PATHS = 10_000


@dataclass(frozen=True)
class Path:
    """The `nodes` and `edges` of a path in a DAG, the inner `blockers` that stop it, and the `reason`.

    >>> egviz.paths_between(egviz.parse_graph("a -> c <- b"), "a", "b")[0].reason
    'the collider c is not given, nor is any descendant'
    """

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    blockers: tuple[str, ...]
    reason: str

    @property
    def open(self) -> bool:
        return not self.blockers

    @property
    def causal(self) -> bool:
        """Whether every arrow points along it."""
        return all(edge.a == name for name, edge in zip(self.nodes, self.edges, strict=False))

    def __str__(self) -> str:
        steps = zip(self.nodes[1:], self.edges, strict=True)
        return self.nodes[0] + "".join(f" {'→' if edge.b == name else '←'} {name}" for name, edge in steps)


def paths_between(graph: MixedGraph, a: str, b: str, given: Iterable[str] = ()) -> list[Path]:
    """Every path from `a` to `b` in one DAG of `graph`, open first; a ⫫ b | `given` iff none is open.

    >>> [(str(p), p.open) for p in egviz.paths_between(egviz.parse_graph("a -> c <- b"), "a", "b", ["c"])]
    [('a → c ← b', True)]
    """
    given = tuple(given)
    d_separated(graph, a, b, given)  # refuses an ill-formed statement
    dag = member_dag(graph)
    walks = list(islice(_simple_paths(dag, dag.index(a), dag.index(b)), MAX_PATHS + 1))
    if len(walks) > MAX_PATHS:
        raise EgvizError(f"More than {MAX_PATHS:,} paths join {a} and {b}, which is too many to list.")
    paths = [_judged(dag, walk, dag.mask(given)) for walk in walks]
    return sorted(paths, key=lambda path: (not path.open, len(path.nodes)))


def _simple_paths(dag: MixedGraph, start: int, end: int) -> Iterator[list[int]]:
    stack = [[start]]
    while stack:
        walk = stack.pop()
        if walk[-1] == end:
            yield walk
        else:
            # Stepping only where the end can still be reached keeps the work proportional to the output.
            useful = reach(dag.adj, 1 << end, ~mask_of(walk))
            stack += [[*walk, v] for v in members(dag.adj[walk[-1]] & useful)]


def _judged(dag: MixedGraph, walk: list[int], given: int) -> Path:
    blocks: dict[str, str] = {}
    opened = []
    for before, v, after in zip(walk, walk[1:], walk[2:], strict=False):
        name, seen = dag.nodes[v], reach(dag.ch, 1 << v) & given
        if not (dag.pa[v] >> before & 1 and dag.pa[v] >> after & 1):
            if given >> v & 1:
                blocks[name] = f"{name} is given and is not a collider on it"
        elif not seen:
            blocks[name] = f"the collider {name} is not given, nor is any descendant"
        elif given >> v & 1:
            opened.append(f"the collider {name} is given")
        else:
            opened.append(f"{dag.names(seen)[0]}, a descendant of the collider {name}, is given")
    nodes = tuple(dag.nodes[v] for v in walk)
    plain = "it has no collider and nothing on it is given" if len(walk) > 2 else "it is a single edge"
    edges = tuple(edge for pair in pairwise(nodes) if (edge := dag.edge(*pair)))
    return Path(nodes, edges, tuple(blocks), "; ".join(blocks.values() or opened) or plain)


def markov_blanket(graph: MixedGraph, name: str) -> tuple[str, ...]:
    """The fewest variables that make `name` independent of the rest, in an essential or undirected `graph`.

    They are its adjacent vertices and its children's other parents, the same in every DAG of the class.

    >>> egviz.markov_blanket(egviz.parse_graph("a -- b; b -> d; c -> d; d -> e"), "b")
    ('a', 'd', 'c')
    """
    v = graph.index(name)
    return graph.names((graph.adj[v] | union(graph.pa, graph.ch[v])) & ~(1 << v))


_MOST_STEPS = 20_000


def open_paths(dag: MixedGraph, a: str, b: str, given: Iterable[str] = ()) -> Iterator[Path]:
    """The open paths of a DAG, shortest first, for as long as a page can wait."""
    start, end, conditioned = dag.index(a), dag.index(b), dag.mask(given)
    opens, useful = reach(dag.pa, conditioned), d_connected(dag, end, conditioned) | conditioned
    walks = [[start]]
    for walk in islice(walks, _MOST_STEPS):
        if (v := walk[-1]) == end:
            yield _judged(dag, walk, conditioned)
            continue
        ahead = dag.adj[v] * (not conditioned >> v & 1)
        if len(walk) > 1 and dag.pa[v] >> walk[-2] & 1:
            ahead = ahead & dag.ch[v] | dag.pa[v] * (opens >> v & 1)
        walks += [[*walk, w] for w in members(ahead & useful & ~mask_of(walk))]
