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
    """A step of some `kind`, such as "Aα" or "Insert", from the essential graph `source` to its `result`.

    :param statements: One for each edge that it removes or adds, as bit sets. `tests` has them by name.
    :param edit: What builds the result on demand, since most moves are only scored.

    >>> [(move.kind, move.result) for move in egviz.perlman_moves(egviz.parse_graph("a -- b"))]
    [('Aα', parse_graph('a; b'))]
    """

    kind: str
    source: MixedGraph = field(repr=False)
    statements: tuple[Statement, ...]
    edit: Callable[["Move"], MixedGraph] = field(repr=False)

    @cached_property
    def result(self) -> MixedGraph:
        return self.edit(self)

    @property
    def removes(self) -> bool:
        return self.kind in REMOVALS

    @property
    def tests(self) -> tuple[Independence, ...]:
        """The statements that the move asserts or drops."""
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
    """An illegal edit, by `kind` and `description`, with the graph it would `attempt` and its `violation`.

    >>> print(egviz.perlman_moves_at(egviz.FIGURE_1["G"], "b", "c")[1][0].violation)
    a – b – d – c – a is a cycle of 4 lines with no chord.
    """

    kind: str
    description: str
    attempt: MixedGraph
    violation: Violation

    def __str__(self) -> str:
        return f"{self.description} is blocked: afterwards, {self.violation}"
