"""How two graphs differ, pair by pair."""

from typing import NamedTuple

from egviz.displays import displayed, summary
from egviz.errors import counted, listing
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.text import as_graph


class Difference(NamedTuple):
    """The edges that a second graph has `added`, `removed` and `turned`. The last are as it has them.

    >>> print(egviz.difference("a -> b -> c", "a -- b; a -> c"))
    3 pairs differ: 1 edge added, 1 removed and 1 turned.
    """

    added: tuple[Edge, ...]
    removed: tuple[Edge, ...]
    turned: tuple[Edge, ...]

    @property
    def shd(self) -> int:
        """The structural Hamming distance: the number of pairs whose edge differs."""
        return sum(map(len, self))

    def __str__(self) -> str:
        if not self.shd:
            return "The graphs have the same edges."
        return (
            f"{counted(self.shd, 'pair differs', 'pairs differ')}: {counted(len(self.added), 'edge')} added, "
            f"{len(self.removed):,} removed and {len(self.turned):,} turned."
        )

    def _repr_html_(self) -> str:
        kinds = ((kind, edges) for kind, edges in self._asdict().items() if edges)
        lines = (f"{kind.capitalize()}: {listing(map(str, edges), 30)}" for kind, edges in kinds)
        return displayed(summary(str(self), *lines))


def difference(g: MixedGraph | str, h: MixedGraph | str) -> Difference:
    """What changes from `g` to `h`, as they are drawn. A line that becomes an arrow counts as turned.

    >>> egviz.difference(egviz.FIGURE_1["G"], egviz.FIGURE_1["G1"]).shd
    4
    """
    old, new = ({frozenset(edge[:2]): edge for edge in as_graph(graph).edges} for graph in (g, h))
    shared = ((edge, new[pair]) for pair, edge in old.items() if pair in new)
    return Difference(
        tuple(edge for pair, edge in new.items() if pair not in old),
        tuple(edge for pair, edge in old.items() if pair not in new),
        tuple(now for was, now in shared if was != now and (was.directed or now.directed)),
    )
