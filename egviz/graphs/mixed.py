"""A graph with arrows and lines. It need not be essential, or even acyclic."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from egviz.bits import mask_of, members, transpose
from egviz.errors import EgvizError, listing, unknown_variables
from egviz.lazy import pd

if TYPE_CHECKING:
    import networkx as nx
MAX_VERTICES = 50_000
GRAPH_KEYWORDS = frozenset({"dag", "pdag", "mag", "pag", "graph", "digraph"})
_RESERVED = GRAPH_KEYWORDS | {"node", "edge"}

Positions = Mapping[str, tuple[float, float]]
"""Where each vertex is drawn: x grows to the right and y downwards."""


class Edge(NamedTuple):
    """The arrow `a` → `b` if `directed`, else the line a – b.

    >>> print(*egviz.parse_graph("a -- b <- c").edges, sep=", ")
    a – b, c → b
    """

    a: str
    b: str
    directed: bool

    def __str__(self) -> str:
        return f"{self.a} {'→' if self.directed else '–'} {self.b}"


class Roles(NamedTuple):
    """The vertices marked as `exposure`, `outcome` or `unobserved`. Each has at most one role.

    >>> egviz.parse_graph("x [exposure]; x -> y; x <-> y").roles
    Roles(exposure=('x',), outcome=(), unobserved=('U1',))
    """

    exposure: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    unobserved: tuple[str, ...] = ()

    def of(self, name: str) -> str | None:
        return next((role for role, names in zip(self._fields, self, strict=True) if name in names), None)

    def marking(self, names: Iterable[str], role: str | None) -> Roles:
        """With these vertices in this role, or in none."""
        if role not in (None, *self._fields):
            raise EgvizError(f"There is no role {role!r}; choose from {listing(self._fields)}.")
        marked = dict.fromkeys(names)
        return Roles._make(
            (*(name for name in held if name not in marked), *(marked if own == role else ()))
            for own, held in zip(self._fields, self, strict=True)
        )


NO_ROLES = Roles()


@dataclass(frozen=True, eq=False, repr=False)
class MixedGraph:
    """An immutable graph on named `nodes`. Equality ignores their order and their `roles`.

    :param pa, nb: Bit sets over `nodes`: each vertex's parents, and those joined to it by lines. Likewise
        `ch[v]` holds the children of vertex v, and `adj[v]` all three.

    >>> print(egviz.MixedGraph.build("abcd", arrows=[("b", "c")], lines=[("a", "b")]))
    a -- b; b -> c; d
    """

    nodes: tuple[str, ...]
    pa: tuple[int, ...]
    nb: tuple[int, ...]
    roles: Roles = NO_ROLES

    @classmethod
    def build(
        cls,
        nodes: Iterable[str] = (),
        arrows: Iterable[tuple[str, str]] = (),
        lines: Iterable[Iterable[str]] = (),
    ) -> MixedGraph:
        """A graph from names. Vertices that only an edge mentions come after `nodes`."""
        edges = [Edge(a, b, True) for a, b in arrows] + [Edge(a, b, False) for a, b in map(sorted, lines)]
        return cls.from_edges(nodes, edges)

    @classmethod
    def from_edges(cls, nodes: Iterable[str], edges: Iterable[Edge]) -> MixedGraph:
        edges = list(edges)
        names = tuple(dict.fromkeys([*nodes, *(name for edge in edges for name in edge[:2])]))
        if len(names) > MAX_VERTICES:
            raise EgvizError(f"The graph has {len(names):,} vertices; the limit is {MAX_VERTICES:,}.")
        if not all(name.strip() for name in names):
            raise EgvizError("A vertex needs a name.")
        index = {name: v for v, name in enumerate(names)}
        pa, nb = [0] * len(names), [0] * len(names)
        for a, b, directed in edges:
            u, v = index[a], index[b]
            if u == v:
                raise EgvizError(f"An edge cannot join {a} to itself.")
            if directed:
                pa[v] |= 1 << u
            else:
                nb[u] |= 1 << v
                nb[v] |= 1 << u
            if nb[u] >> v & 1 and (pa[v] >> u | pa[u] >> v) & 1:
                raise EgvizError(f"{a} and {b} are joined by both a line and an arrow; keep one.")
        return cls(names, tuple(pa), tuple(nb))

    @cached_property
    def ch(self) -> tuple[int, ...]:
        return tuple(transpose(self.pa))

    @cached_property
    def adj(self) -> tuple[int, ...]:
        return tuple(p | c | n for p, c, n in zip(self.pa, self.ch, self.nb, strict=True))

    @cached_property
    def forward(self) -> tuple[int, ...]:
        """Where a semi-directed path can go next from each vertex: along an arrow or a line."""
        return tuple(c | n for c, n in zip(self.ch, self.nb, strict=True))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: v for v, name in enumerate(self.nodes)}

    @property
    def everything(self) -> int:
        """The bit set of all vertices."""
        return (1 << len(self.nodes)) - 1

    def index(self, name: str) -> int:
        if name not in self._index:
            raise EgvizError(f"The graph has no vertex named {name}.")
        return self._index[name]

    def mask(self, names: Iterable[str]) -> int:
        """The bit set of these vertices, which `names` turns back."""
        return mask_of(map(self.index, names))

    def names(self, mask: int) -> tuple[str, ...]:
        return tuple(self.nodes[v] for v in members(mask))

    @cached_property
    def edges(self) -> tuple[Edge, ...]:
        """The lines and then the arrows, each in the order of `nodes`."""
        nodes = list(enumerate(self.nodes))
        lines = [Edge(a, b, False) for u, a in nodes for b in self.names(self.nb[u] >> u << u)]
        return (*lines, *(Edge(a, b, True) for u, a in nodes for b in self.names(self.ch[u])))

    @cached_property
    def arrows(self) -> frozenset[tuple[str, str]]:
        return frozenset((a, b) for a, b, directed in self.edges if directed)

    @cached_property
    def lines(self) -> frozenset[frozenset[str]]:
        return frozenset(frozenset((a, b)) for a, b, directed in self.edges if not directed)

    def edge(self, a: str, b: str) -> Edge | None:
        """The edge between two vertices, whichever way it points."""
        u, v = self.index(a), self.index(b)
        if self.pa[v] >> u & 1:
            return Edge(a, b, True)
        if self.pa[u] >> v & 1:
            return Edge(b, a, True)
        return Edge(self.nodes[min(u, v)], self.nodes[max(u, v)], False) if self.nb[u] >> v & 1 else None

    def with_edge(self, edge: Edge) -> MixedGraph:
        """This graph with `edge` in place of whatever joined its ends."""
        return self.from_edges(self.nodes, [*self._edges_except(edge.a, edge.b), edge]).with_roles(self.roles)

    def without_edge(self, a: str, b: str) -> MixedGraph:
        return self.from_edges(self.nodes, self._edges_except(a, b)).with_roles(self.roles)

    def with_roles(self, roles: Roles) -> MixedGraph:
        """This graph with those of the `roles` that are of its vertices."""
        if roles == self.roles:
            return self
        kept = Roles._make(tuple(name for name in names if name in self._index) for names in roles)
        return MixedGraph(self.nodes, self.pa, self.nb, kept)

    def marked(self, names: str | Iterable[str], role: str | None) -> MixedGraph:
        """This graph with vertices in a `role`: "exposure", "outcome", "unobserved" or None."""
        chosen = self.names(self.mask([names] if isinstance(names, str) else names))
        return self.with_roles(self.roles.marking(chosen, role))

    def confounded(self, pairs: Iterable[tuple[str, str]]) -> MixedGraph:
        """This graph with an unobserved cause of each pair, which is what a bidirected edge stands for."""
        unused = (name for k in count(1) if (name := f"U{k}") not in self._index)
        causes = dict(zip(unused, {frozenset(pair): pair for pair in pairs}.values(), strict=False))
        if loops := [a for a, b in causes.values() if a == b]:
            raise EgvizError(f"An edge cannot join {loops[0]} to itself.")
        arrows = [Edge(cause, name, True) for cause, pair in causes.items() for name in pair]
        graph = self.from_edges(self.nodes, [*self.edges, *arrows]) if causes else self
        return graph.with_roles(self.roles.marking(causes, "unobserved"))

    def _edges_except(self, a: str, b: str) -> list[Edge]:
        return [edge for edge in self.edges if {edge.a, edge.b} != {a, b}]

    def induced(self, names: Iterable[str]) -> MixedGraph:
        """The subgraph on `names`, in that order."""
        kept = dict.fromkeys(names)
        return self.from_edges(kept, [e for e in self.edges if e.a in kept and e.b in kept]).with_roles(
            self.roles
        )

    def renamed(self, new_names: Mapping[str, str]) -> MixedGraph:
        nodes = [new_names.get(name, name) for name in self.nodes]
        if repeated := [name for name, times in Counter(nodes).items() if times > 1]:
            raise EgvizError(f"Two vertices cannot both be named {repeated[0]}.")
        roles = Roles._make(tuple(new_names.get(name, name) for name in names) for names in self.roles)
        return MixedGraph(self.build(nodes).nodes, self.pa, self.nb, roles)

    def over(self, variables: Sequence[str]) -> MixedGraph:
        """This graph on the data's variables, in their order. Those it leaves out are isolated."""
        if self.nodes == tuple(variables):
            return self
        known = set(variables)
        if unknown := [name for name in self.nodes if name not in known]:
            raise unknown_variables(unknown, variables)
        return self.from_edges(variables, self.edges).with_roles(self.roles)

    def skeleton(self) -> MixedGraph:
        """The same adjacencies, all as lines."""
        return MixedGraph(self.nodes, (0,) * len(self.nodes), self.adj)

    def to_networkx(self) -> nx.DiGraph[str]:
        """A digraph whose edges have a `kind`, "arrow" or "line". A line runs both ways."""
        import networkx as nx

        digraph: nx.DiGraph[str] = nx.DiGraph()
        digraph.add_nodes_from(self.nodes)
        for a, b, directed in self.edges:
            digraph.add_edges_from(
                [(a, b)] if directed else [(a, b), (b, a)], kind="arrow" if directed else "line"
            )
        return digraph

    def to_pandas(self) -> pd.DataFrame:
        """One row per edge: `from`, `to` and `kind`."""
        rows = [(a, b, "arrow" if directed else "line") for a, b, directed in self.edges]
        return pd.DataFrame(rows, columns=["from", "to", "kind"])

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        return frozenset(self.nodes), self.arrows, self.lines

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MixedGraph):
            return NotImplemented
        if self.nodes == other.nodes:
            return self.pa == other.pa and self.nb == other.nb
        return self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[object, ...]:
        # Workers need the fields, not the cached views.
        return MixedGraph, (self.nodes, self.pa, self.nb, self.roles)

    def __str__(self) -> str:
        edges = [f"{quoted(a)} {'->' if directed else '--'} {quoted(b)}" for a, b, directed in self.edges]
        marks = {name: f" [{role}]" for role, names in self.roles._asdict().items() for name in names}
        alone = (
            name for name, adjacent in zip(self.nodes, self.adj, strict=True) if name in marks or not adjacent
        )
        return "; ".join(edges + [quoted(name) + marks.get(name, "") for name in alone])

    def __repr__(self) -> str:
        return f"parse_graph({str(self)!r})"

    def _repr_svg_(self, score: Any = None) -> str:
        from egviz.plots.svg import notebook_svg

        return notebook_svg(self, score)


def quoted(name: str) -> str:
    """A name as DAGitty's syntax writes it."""
    if re.fullmatch(r"[A-Za-z0-9_.]*[A-Za-z0-9_]", name) and name.lower() not in _RESERVED:
        return name
    return in_quotes(name)


def in_quotes(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquoted(text: str) -> str:
    """The name that `in_quotes` wrote, with straight or curly quotation marks."""
    return re.sub(r'\\(["\\])', r"\1", text[1:-1])
