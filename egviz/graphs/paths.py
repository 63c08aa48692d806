"""The paths between two vertices, each open or blocked: d-separation with its reasons."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from egviz.bits import mask_of, members, reach
from egviz.errors import EgvizError
from egviz.graphs.essential import member_dag
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.separation import d_separated

MAX_PATHS = 10_000


@dataclass(frozen=True)
class Path:
    """A path of a DAG. `blockers` are its inner vertices that stop it, and `reason` says why in words."""

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    blockers: tuple[str, ...]
    reason: str

    @property
    def open(self) -> bool:
        return not self.blockers

    def __str__(self) -> str:
        steps = zip(self.nodes[1:], self.edges, strict=True)
        return self.nodes[0] + "".join(f" {'→' if edge.b == name else '←'} {name}" for name, edge in steps)


def paths_between(graph: MixedGraph, a: str, b: str, given: Iterable[str] = ()) -> list[Path]:
    """Every path from a to b in one DAG of the class, open ones first. a ⫫ b | given iff none is open.

    >>> (path,) = paths_between(MixedGraph.build(arrows=[("a", "c"), ("b", "c")]), "a", "b", ["c"])
    >>> print(path, path.open, path.reason)
    a → c ← b True the collider c is given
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
