"""Numbers on edges, as a user gives them or as the data do."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph
from egviz.scores.subset import SubsetScore
from egviz.scores.wishart import Wishart

if TYPE_CHECKING:
    import pandas as pd

Pair = frozenset[str]
EdgeValues: TypeAlias = "Mapping[Any, float] | pd.DataFrame"
"""Numbers by pair of names in either order, or a square table with the names on both sides."""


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
    """For laying out measurements: each edge's partial correlation given all the rest, without draws."""
    if not isinstance(score, Wishart) or any(graph.pa) or not set(graph.nodes) <= set(score.names):
        return None
    columns = [score.data.index(name) for name in graph.nodes]
    precision = np.linalg.inv(score.scale[np.ix_(columns, columns)])
    partial = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    return {frozenset((a, b)): float(partial[graph.index(a), graph.index(b)]) for a, b, _ in graph.edges}
