"""What all fitted graphs share: which interventions they can answer."""

from abc import ABC, abstractmethod

from egviz.bits import lowest, reach, union
from egviz.data.distribution import Distribution, Queryable, Values, conditions
from egviz.data.table import Floats, Table
from egviz.displays import displayed, summary, tabulated
from egviz.errors import EgvizError, counted
from egviz.graphs.adjustment import deciding_line
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.theory import unobserved
from egviz.lazy import pd


class Fitted(Queryable, ABC):
    """`dag` is one DAG of the observed vertices of the `graph`."""

    dag: MixedGraph
    graph: MixedGraph

    def parents(self, name: str) -> tuple[str, ...]:
        return self.dag.names(self.dag.pa[self.dag.index(name)])

    @abstractmethod
    def table(self, name: str, coverage: float = 0.95) -> pd.DataFrame:
        """The parameters of one variable given its parents, with intervals."""

    def to_pandas(self, coverage: float = 0.95) -> pd.DataFrame:
        """Every variable's table, one below the other."""
        return pd.concat([self.table(name, coverage) for name in self.dag.nodes], ignore_index=True)

    @property
    def path_coefficients(self) -> dict[tuple[str, str], float]:
        """The standardised slope of each arrow that has just one."""
        return {}

    @abstractmethod
    def log_densities(self, table: Table) -> Floats:
        """Of each variable given its parents, in each record; NaN where one of those is a gap."""

    @abstractmethod
    def _distribution(self, name: str, given: Values, do: Values) -> Distribution: ...

    def distribution(self, name: str, given: Values | None = None, do: Values | None = None) -> Distribution:
        given, do = conditions(name, given, do)
        graph = self.graph
        for hidden in (other for other in (name, *given, *do) if other in graph.roles.unobserved):
            raise EgvizError(f"{hidden} is unobserved, so nothing was fitted for it.")
        for x in map(graph.index, do):
            if line := deciding_line(graph, x, graph.mask([name, *given])):
                edge = graph.edge(graph.nodes[x], graph.nodes[lowest(line)])
                raise EgvizError(
                    f"What setting {graph.nodes[x]} does depends on the direction of {edge}, which the graph "
                    "leaves open. Make that line an arrow."
                )
            if shared := _confounded_with(graph, x):
                raise EgvizError(
                    f"{graph.nodes[x]} shares an unobserved cause with {graph.nodes[lowest(shared)]}, "
                    "so the fitted graph cannot tell what setting it does. Ask for its effect instead."
                )
        return self._distribution(name, given, do)

    def _repr_html_(self) -> str:
        size = f"{counted(len(self.dag.nodes), 'variable')} and {counted(len(self.dag.edges), 'arrow')}"
        lead = summary(f"A fitted graph of {size}", "Each variable given its parents, with 95% intervals.")
        return displayed(lead, tabulated(self.to_pandas()))


def _confounded_with(graph: MixedGraph, x: int) -> int:
    """The observed vertices that share an unobserved cause with x in some DAG."""
    hidden, backward = unobserved(graph), [pa | nb for pa, nb in zip(graph.pa, graph.nb, strict=True)]
    causes = reach(backward, 1 << x, hidden) & hidden
    return union(graph.forward, reach(graph.forward, causes, hidden)) & ~hidden & ~(1 << x)
