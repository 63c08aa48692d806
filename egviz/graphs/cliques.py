"""The cliques and separators of an essential graph's chain components, as in Theorem 2."""

from dataclasses import dataclass

from egviz.bits import union
from egviz.graphs.chordal import perfect_cliques
from egviz.graphs.components import ordered_components
from egviz.graphs.conditions import require_essential
from egviz.graphs.mixed import MixedGraph


@dataclass(frozen=True)
class ChainComponent:
    """τ with pa(τ) and its cliques in a perfect order. `separators[i]` belongs to `cliques[i + 1]`."""

    nodes: tuple[str, ...]
    parents: tuple[str, ...]
    cliques: tuple[tuple[str, ...], ...]
    separators: tuple[tuple[str, ...], ...]


def chain_components(graph: MixedGraph) -> list[ChainComponent]:
    """The chain components of an essential graph, parents first.

    >>> g = MixedGraph.build("abc", lines=["ab", "bc"])
    >>> chain_components(g)[0].separators
    (('b',),)
    """
    require_essential(graph)
    found = []
    for tau in ordered_components(graph) or ():
        cliques, separators = zip(*perfect_cliques(graph.nb, tau), strict=True)
        found.append(
            ChainComponent(
                graph.names(tau),
                graph.names(union(graph.pa, tau)),
                tuple(map(graph.names, cliques)),
                tuple(map(graph.names, separators[1:])),
            )
        )
    return found
