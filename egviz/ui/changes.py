"""How two graphs differ, in words, so that a picture's colours are not the only cue."""

from egviz.errors import counted
from egviz.graphs.mixed import MixedGraph

_MOST_NAMED = 2


def changes_in_words(before: MixedGraph, after: MixedGraph) -> str:
    """What to do to `before` to get `after`.

    >>> changes_in_words(MixedGraph.build("abc", lines=["ab"]), MixedGraph.build(arrows=["ab", "cb"]))
    'Add c → b. Redirect a – b.'
    """
    old, new = ({frozenset(edge[:2]): edge for edge in graph.edges} for graph in (before, after))
    added = [edge for pair, edge in new.items() if pair not in old]
    removed = [edge for pair, edge in old.items() if pair not in new]
    turned = [
        edge
        for pair, edge in old.items()
        if pair in new and new[pair] != edge and (edge.directed or new[pair].directed)
    ]
    return " ".join(
        f"{verb} {', '.join(map(str, edges)) if len(edges) <= _MOST_NAMED else counted(len(edges), 'edge')}."
        for verb, edges in (("Add", added), ("Remove", removed), ("Redirect", turned))
        if edges
    )
