"""Conditional probability tables for a DAG of a class, under the Dirichlet prior that BDeu uses."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from egviz.bits import members
from egviz.data.distribution import Distribution, Values
from egviz.data.network import BayesianNetwork
from egviz.data.table import Floats, Table
from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.theory import observed_dag, observed_names
from egviz.lazy import pd
from egviz.questions.fitted import Fitted
from egviz.scores.estimate import tails
from egviz.scores.filling import CountFiller

MAX_FITTED_CELLS = 1_000_000


def fit_tables(graph: MixedGraph, table: Table, ess: float) -> FittedNetwork:
    """Variables that the graph leaves out are isolated."""
    if not (math.isfinite(ess) and ess > 0):
        raise EgvizError("The equivalent sample size must be a positive number.")
    drawn, hidden = observed_names(graph), graph.roles.unobserved
    table.select(drawn)  # refuses a vertex that the data lacks
    table = table.select(name for name in table.names if name not in hidden) if hidden else table
    graph = graph.over([*table.names, *hidden])
    dag = observed_dag(graph)
    families = [[*members(parents), v] for v, parents in enumerate(dag.pa)]
    cells = [table.cells(family) for family in families]
    if sum(cells) > MAX_FITTED_CELLS:
        v = cells.index(max(cells))
        raise EgvizError(
            f"The tables pass the limit of {MAX_FITTED_CELLS:,} probabilities; "
            f"that of {dag.nodes[v]} and its {len(families[v]) - 1} parents alone has {cells[v]:,}."
        )
    counts, filled = tuple(map(table.contingency, families)), _filled(dag, table, drawn)
    return FittedNetwork(dag, table.levels, counts, ess, graph, filled)


def _filled(dag: MixedGraph, table: Table, drawn: Sequence[str]) -> dict[str, Floats]:
    """The counts of each family that has gaps, once they are filled under the DAG."""
    if not (joined := [name for name in drawn if dag.adj[dag.index(name)]]) or not table.select(joined).gaps:
        return {}
    filler = CountFiller(table.select(joined))
    filler.settle(dag.induced(filler.table.names))
    whole = filler.restored()
    families = {name: (*dag.names(dag.pa[dag.index(name)]), name) for name in joined}
    return {
        name: whole.contingency([whole.index(each) for each in family])
        for name, family in families.items()
        if any(each in table.gaps for each in family)
    }


@dataclass(frozen=True, eq=False, repr=False)
class FittedNetwork(Fitted):
    """A `dag` with the `levels` of its variables, fitted under a Dirichlet prior of size `ess`.

    :param counts: For each variable, an axis for each parent and then its own, like a network's table.
    :param graph, filled: The graph as it was given, and any counts that had gaps, once filled.

    >>> egviz.fit(egviz.parse_graph("Sex -> Survived"), "titanic").parents("Survived")
    ('Sex',)
    """

    dag: MixedGraph
    levels: tuple[tuple[str, ...], ...]
    counts: tuple[Floats, ...]
    ess: float
    graph: MixedGraph
    filled: Mapping[str, Floats]

    @cached_property
    def network(self) -> BayesianNetwork:
        """The posterior means."""
        posteriors = map(self._posterior, range(len(self.counts)))
        return BayesianNetwork(self.dag, self.levels, tuple(a / a.sum(-1, keepdims=True) for a in posteriors))

    def table(self, name: str, coverage: float = 0.95) -> pd.DataFrame:
        """One row per probability: its posterior mean and equal-tailed credible interval, exact without gaps.

        `count` rows have the level, out of the `rows` that meet the condition `given`.
        """
        from scipy.special import betaincinv

        v = self.dag.index(name)
        size = len(self.levels[v])
        counts, a = self.counts[v].reshape(-1, size), self._posterior(v).reshape(-1, size)
        # Each component of a Dirichlet is Beta(its own parameter, the sum of the others).
        seen = self._counted(v).reshape(-1, size)
        others = (seen.sum(1, keepdims=True) - seen).clip(0) + (size - 1) * self.ess / counts.size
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

    def _counted(self, v: int) -> Floats:
        """Filling gives the shares, but adds no rows."""
        if (filled := self.filled.get(self.dag.nodes[v])) is None:
            return self.counts[v]
        rows = self.counts[v].sum(-1, keepdims=True)
        counted: Floats = filled * rows / filled.sum(-1, keepdims=True).clip(1)
        return counted

    def _posterior(self, v: int) -> Floats:
        return self._counted(v) + self.ess / self.counts[v].size

    def _distribution(self, name: str, given: Values, do: Values) -> Distribution:
        found = self.network.distribution(name, given, do)
        ends = [network.distribution(name, given, do).probabilities for network in self._extremes]
        return replace(found, leeway=float(np.ptp([found.probabilities, *ends], axis=0).max()))

    @cached_property
    def _extremes(self) -> list[BayesianNetwork]:
        """Where no row meets a condition, nearly all its probability on the first level, or the last."""
        unseen = [counts.sum(-1, keepdims=True) == 0 for counts in self.counts]
        return [
            replace(
                self.network,
                tables=tuple(
                    np.where(
                        empty,
                        0.999 * np.eye(1, table.shape[-1], level % table.shape[-1])[0] + 0.001 * table,
                        table,
                    )
                    for table, empty in zip(self.network.tables, unseen, strict=True)
                ),
            )
            for level in ((0, -1) if any(map(np.any, unseen)) else ())
        ]

    def log_densities(self, table: Table) -> Floats:
        found = np.full((len(self.counts), len(table.weights)), np.nan)
        for v, name in enumerate(self.dag.nodes):
            present = table.present(family := [table.index(each) for each in (*self.parents(name), name)])
            found[v, present] = np.log(self.network.tables[v][tuple(table.codes[family][:, present])])
        return found

    def __repr__(self) -> str:
        return f"<Probability tables of {self.dag}>"
