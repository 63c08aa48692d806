"""A move from one essential graph to another, and a move that is blocked."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from egviz.graphs.conditions import Violation
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.separation import Independence

Statement = tuple[int, int, int]
"""a ⫫ b | S as two vertices and a bit set."""

KINDS = {
    "Aα": "Remove a line",
    "Aβ": "Add a line inside a chain component",
    "Bα": "Remove an arrow bundle",
    "Bβ": "Add an arrow bundle from an earlier component",
    "Bγ": "Add an arrow bundle between non-comparable components",
    "Bδ": "Join two components that have the same parents by a line",
    "Cα": "Remove a collection of immoralities",
    "Cβ": "Add a collection of immoralities",
    "Delete": "Remove one edge and redirect others as needed (inclusion boundary)",
    "Insert": "Add one edge and redirect others as needed (inclusion boundary)",
}
REMOVALS = frozenset({"Aα", "Bα", "Cα", "Delete"})


# Not frozen, which would triple the cost of listing tens of thousands.
@dataclass(eq=False)
class Move:
    """A step from `source` that asserts or drops one statement for each edge it removes or adds."""

    kind: str
    source: MixedGraph = field(repr=False)
    statements: tuple[Statement, ...]
    # Most moves are only scored, so the graph they lead to is built on demand.
    edit: Callable[["Move"], MixedGraph] = field(repr=False)

    @cached_property
    def result(self) -> MixedGraph:
        return self.edit(self)

    @property
    def removes(self) -> bool:
        return self.kind in REMOVALS

    @property
    def tests(self) -> tuple[Independence, ...]:
        nodes = self.source.nodes
        return tuple(
            Independence(
                nodes[min(a, b)], nodes[max(a, b)], frozenset(self.source.names(given)), self.removes
            )
            for a, b, given in self.statements
        )

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The edges that the move removes or adds."""
        graph = self.source if self.removes else self.result
        pairs = ((graph.nodes[a], graph.nodes[b]) for a, b, _ in self.statements)
        return tuple(edge for pair in pairs if (edge := graph.edge(*pair)))

    def __str__(self) -> str:
        return f"{'Remove' if self.removes else 'Add'} {', '.join(map(str, self.edges))}"


@dataclass(frozen=True)
class BlockedMove:
    """An edit that is not allowed. `attempt` is the graph it would give, in which `violation` lies."""

    kind: str
    description: str
    attempt: MixedGraph
    violation: Violation

    def __str__(self) -> str:
        return f"{self.description} is blocked: afterwards, {self.violation}"
