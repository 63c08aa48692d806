"""Conditional probability tables for a DAG of a class, under the Dirichlet prior that BDeu uses."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from egviz.bits import members
from egviz.data.network import BayesianNetwork
from egviz.data.table import Floats
from egviz.errors import EgvizError
from egviz.formats.data import DataLike, as_table
from egviz.graphs.essential import member_dag
from egviz.graphs.knowledge import Knowledge
from egviz.graphs.mixed import MixedGraph
from egviz.lazy import pd
from egviz.scores.estimate import tails

MAX_FITTED_CELLS = 1_000_000


def fit(
    graph: MixedGraph, data: DataLike, ess: float = 1.0, knowledge: Knowledge | None = None
) -> FittedNetwork:
    """The posterior of each conditional probability table of one DAG of a class.

    :param graph: An essential graph, or a DAG, which stays as it is.
    :param data: A table, or anything that `read_table` takes.
    :param ess: The size of one Dirichlet prior on the whole table, under which all DAGs of a class agree.
    :param knowledge: What the DAG keeps to, if the class has such a DAG.

    >>> egviz.fit(egviz.parse_graph("Sex -> Survived"), "titanic").network.tables[1].round(2).tolist()
    [0.79, 0.21]
    """
    if not (math.isfinite(ess) and ess > 0):
        raise EgvizError("The equivalent sample size must be a positive number.")
    table = as_table(data)
    graph = graph.over(table.names)
    dag = member_dag(knowledge.directed(graph) if knowledge else graph)
    families = [[*members(parents), v] for v, parents in enumerate(dag.pa)]
    cells = [table.cells(family) for family in families]
    if sum(cells) > MAX_FITTED_CELLS:
        v = cells.index(max(cells))
        raise EgvizError(
            f"The tables pass the limit of {MAX_FITTED_CELLS:,} probabilities; "
            f"that of {dag.nodes[v]} and its {len(families[v]) - 1} parents alone has {cells[v]:,}."
        )
    return FittedNetwork(dag, table.levels, tuple(map(table.contingency, families)), ess)


@dataclass(frozen=True, eq=False)
class FittedNetwork:
    """A `dag` with the `levels` of its variables, fitted under a Dirichlet prior of size `ess`.

    :param counts: For each variable, an axis for each parent and then its own, like a network's table.

    >>> egviz.fit(egviz.parse_graph("Sex -> Survived"), "titanic").parents("Survived")
    ('Sex',)
    """

    dag: MixedGraph
    levels: tuple[tuple[str, ...], ...]
    counts: tuple[Floats, ...]
    ess: float

    @cached_property
    def network(self) -> BayesianNetwork:
        """The posterior means."""
        posteriors = map(self._posterior, range(len(self.counts)))
        return BayesianNetwork(self.dag, self.levels, tuple(a / a.sum(-1, keepdims=True) for a in posteriors))

    def parents(self, name: str) -> tuple[str, ...]:
        return self.dag.names(self.dag.pa[self.dag.index(name)])

    def table(self, name: str, coverage: float = 0.95) -> pd.DataFrame:
        """One row per probability: its posterior mean and its exact equal-tailed credible interval.

        `count` rows have the level, out of the `rows` that meet the condition `given`.
        """
        from scipy.special import betaincinv

        v = self.dag.index(name)
        size = len(self.levels[v])
        counts, a = self.counts[v].reshape(-1, size), self._posterior(v).reshape(-1, size)
        # Each component of a Dirichlet is Beta(its own parameter, the sum of the others).
        others = counts.sum(1, keepdims=True) - counts + (size - 1) * self.ess / counts.size
        lower, upper = (
            betaincinv(a, others, tail) if size > 1 else np.ones_like(a) for tail in tails(coverage)
        )
        terms = [[f"{p} = {level}" for level in self.levels[self.dag.index(p)]] for p in self.parents(name)]
        return pd.DataFrame(
            {
                "variable": name,
                "given": [given for given in map(", ".join, product(*terms)) for _ in range(size)],
                "level": self.levels[v] * len(counts),
                "probability": self.network.tables[v].ravel(),
                "lower": lower.ravel(),
                "upper": upper.ravel(),
                "count": counts.ravel().astype(np.int64),
                "rows": counts.sum(1).repeat(size).astype(np.int64),
            }
        )

    def to_pandas(self, coverage: float = 0.95) -> pd.DataFrame:
        """Every variable's table, one below the other."""
        return pd.concat([self.table(name, coverage) for name in self.dag.nodes], ignore_index=True)

    def _posterior(self, v: int) -> Floats:
        return self.counts[v] + self.ess / self.counts[v].size
