"""Conditional independence statements, and reading them from a graph by d-separation."""

from collections.abc import Iterable
from dataclasses import dataclass

from egviz.bits import reach, union
from egviz.errors import EgvizError
from egviz.graphs.essential import member_dag
from egviz.graphs.mixed import MixedGraph


@dataclass(frozen=True)
class Independence:
    """The elementary statement a ⫫ b | given.

    In a step from one graph to another it is `asserted` if the step imposes it, and not if the step drops it.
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
    """Whether every DAG of the graph's class implies a ⫫ b | given.

    >>> collider = MixedGraph.build(arrows=[("a", "c"), ("b", "c")])
    >>> d_separated(collider, "a", "b"), d_separated(collider, "a", "b", ["c"])
    (True, False)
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
