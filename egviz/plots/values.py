"""Numbers on edges, as a user gives them or as the data do."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from egviz.data.table import Floats
from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph
from egviz.scores.exponents import statement_exponents
from egviz.scores.subset import SubsetScore
from egviz.scores.wishart import Wishart

if TYPE_CHECKING:
    import pandas as pd

Pair = frozenset[str]
EdgeValues: TypeAlias = "Mapping[Any, float] | pd.DataFrame"
"""Numbers by pair of names in either order, or a square table with the names on both sides."""
FEW = 12  # vertices, which are readable however they are joined


def dense(graph: MixedGraph) -> bool:
    """Whether it has too many arrows to follow in rows: the average vertex has over four neighbours."""
    return any(graph.pa) and FEW < len(graph.nodes) < len(graph.edges) / 2


def by_pair(values: EdgeValues, graph: MixedGraph, what: str) -> dict[Pair, float]:
    """The number of each edge of the graph, all of which must have one."""
    found = {}
    for edge in graph.edges:
        a, b, _ = edge
        try:
            if isinstance(values, Mapping):
                keys = (a, b), (b, a), frozenset((a, b)), edge
                value: Any = next(values[key] for key in keys if key in values)
            else:
                value = values.at[a, b] or values.at[b, a]
            number = float(value)
        except (StopIteration, KeyError, ValueError, TypeError):
            number = math.nan
        except AttributeError:
            raise EgvizError(f"Give the {what} as a dict by pair of names, or a square DataFrame.") from None
        if not math.isfinite(number):
            raise EgvizError(f"The {what} have no number for {edge}.")
        found[frozenset((a, b))] = number
    return found


def strengths(graph: MixedGraph, score: SubsetScore | None) -> dict[Pair, float] | None:
    """What to lay a graph out by, if anything. Lines among measurements have partial correlations."""
    if score is None or not set(graph.nodes) <= set(score.names):
        return None
    if dense(graph):
        return dependences(graph, score)
    if not isinstance(score, Wishart) or any(graph.pa):
        return None
    columns = [score.data.index(name) for name in graph.nodes]
    precision = np.linalg.inv(score.scale[np.ix_(columns, columns)])
    partial = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    return {frozenset((a, b)): float(partial[graph.index(a), graph.index(b)]) for a, b, _ in graph.edges}


def dependences(graph: MixedGraph, score: SubsetScore) -> dict[Pair, float]:
    """From 0 to 1, on any kind of data: the partial correlation that would give each edge's Bayes factor.

    It is given the other parents of the edge's head, and for a line also the neighbours of both ends.
    """
    found = {}
    for a, b, directed in graph.edges:
        u, v = graph.index(a), graph.index(b)
        given = graph.pa[v] if directed else graph.pa[u] | graph.pa[v] | graph.nb[u] & graph.nb[v]
        statement = u, v, given & ~(1 << u | 1 << v)
        evidence = max(-score.log_product(statement_exponents([statement]), graph.nodes), 0)
        found[frozenset((a, b))] = math.sqrt(1 - math.exp(-2 * evidence / max(score.rows, 1)))
    return found


def edge_weights(weights: EdgeValues | SubsetScore, graph: MixedGraph) -> dict[Pair, float]:
    if isinstance(weights, SubsetScore):
        return dependences(graph, weights)
    return by_pair(weights, graph, "weights")


def relative(sizes: Floats) -> Floats:
    """From 0 to 1. The top tenth all count as 1, so that a few near copies do not dwarf the rest."""
    if not sizes.any():
        return np.ones(len(sizes))
    shares: Floats = np.minimum(sizes / np.quantile(sizes[sizes > 0], 0.9), 1)
    return shares
