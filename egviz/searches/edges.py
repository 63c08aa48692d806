"""How probable each edge is, and where those probabilities came from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from egviz.data.table import Floats
from egviz.errors import unknown_variables
from egviz.graphs.mixed import Edge, MixedGraph

if TYPE_CHECKING:
    import pandas as pd

Basis = Literal["enumeration", "chains", "bootstrap"]


class EdgeProbability(NamedTuple):
    """The probability that a and b are adjacent, and the parts of it that are a → b and b → a."""

    a: str
    b: str
    probability: float
    forward: float
    backward: float

    @property
    def line(self) -> float:
        return max(0.0, self.probability - self.forward - self.backward)

    @property
    def likeliest(self) -> Edge:
        """The most probable of a – b, a → b and b → a."""
        if self.line >= max(self.forward, self.backward):
            return Edge(self.a, self.b, False)
        return Edge(self.a, self.b, True) if self.forward >= self.backward else Edge(self.b, self.a, True)


class EdgeProbabilities(BaseModel):
    """`edges` holds every pair that was ever adjacent, most probable first."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    names: tuple[str, ...]
    edges: tuple[EdgeProbability, ...]
    basis: Basis
    draws: int = 0
    """The steps of the chains after burn-in, or the bootstrap replicates."""
    standard_error: float = 0.0
    """The largest Monte Carlo standard error of any adjacency."""
    approximate: bool = False
    """Whether the models were weighed by Laplace's approximation, whose error no standard error counts."""

    @classmethod
    def from_matrices(cls, names: Sequence[str], adjacent: Floats, arrows: Floats) -> EdgeProbabilities:
        edges = [
            EdgeProbability(names[u], names[v], min(adjacent[u, v], 1.0), arrows[u, v], arrows[v, u])
            for u, v in np.argwhere(np.triu(adjacent, 1) > 0)
        ]
        edges.sort(key=lambda edge: -edge.probability)
        return cls(names=tuple(names), edges=tuple(edges), basis="enumeration")

    @property
    def title(self) -> str:
        return "Bootstrap frequency" if self.basis == "bootstrap" else "Posterior probability"

    @property
    def description(self) -> str:
        return self._method + (" Models were weighed by their approximate scores." * self.approximate)

    @property
    def _method(self) -> str:
        error = f"standard errors are at most {self.standard_error:.3f}"
        if self.basis == "enumeration":
            return "Posterior probabilities, summed over every model."
        if self.basis == "chains":
            return f"Posterior probabilities from {self.draws:,} steps of Markov chains that agree; {error}."
        return (
            f"Bootstrap frequencies, not posterior probabilities: the share of {self.draws:,} resamples "
            f"of the data whose best model has the edge; {error}."
        )

    def between(self, a: str, b: str) -> EdgeProbability:
        if unknown := [name for name in (a, b) if name not in self.names]:
            raise unknown_variables(unknown, self.names)
        for edge in self.edges:
            if edge[:2] == (a, b):
                return edge
            if edge[:2] == (b, a):
                return EdgeProbability(a, b, edge.probability, edge.backward, edge.forward)
        return EdgeProbability(a, b, 0.0, 0.0, 0.0)

    def median_graph(self, threshold: float = 0.5) -> MixedGraph:
        """The adjacencies above `threshold`, each in its likeliest form. It need not be a legal model."""
        kept = [edge.likeliest for edge in self.edges if edge.probability > threshold]
        return MixedGraph.from_edges(self.names, kept)

    def to_pandas(self) -> pd.DataFrame:
        import pandas as pd

        amount = "frequency" if self.basis == "bootstrap" else "probability"
        rows = [(*edge, edge.line) for edge in self.edges]
        return pd.DataFrame(rows, columns=["a", "b", amount, "a -> b", "b -> a", "a -- b"])

    def _repr_html_(self) -> str:
        return f"<p>{self.description}</p>{self.to_pandas().round(3).to_html(max_rows=30)}"


class EdgeTally:
    """The weight of the models that have each edge."""

    def __init__(self) -> None:
        self.weights: defaultdict[Edge, float] = defaultdict(float)
        self.total = 0.0

    def add(self, graph: MixedGraph, weight: float = 1.0) -> None:
        self.total += weight
        for edge in graph.edges:
            self.weights[edge] += weight

    def scale(self, factor: float) -> None:
        self.total *= factor
        for edge in self.weights:
            self.weights[edge] *= factor

    @classmethod
    def pooled(cls, tallies: Sequence[EdgeTally]) -> EdgeTally:
        pool = cls()
        for tally in tallies:
            pool.total += tally.total
            for edge, weight in tally.weights.items():
                pool.weights[edge] += weight
        return pool

    @staticmethod
    def shares(tallies: Sequence[EdgeTally]) -> Floats:
        """A row for each tally, and a column for each adjacency and each arrow that any of them has."""
        columns: dict[object, int] = {}
        cells = [
            (row, columns.setdefault(feature, len(columns)), weight / tally.total)
            for row, tally in enumerate(tallies)
            for edge, weight in tally.weights.items()
            for feature in (frozenset(edge[:2]), *([edge] if edge.directed else []))
        ]
        shares = np.zeros((len(tallies), len(columns)))
        for row, column, share in cells:
            shares[row, column] += share
        return shares

    def probabilities(
        self, names: Sequence[str], basis: Basis, standard_error: float = 0.0
    ) -> EdgeProbabilities:
        order = {name: v for v, name in enumerate(names)}
        shares: defaultdict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
        for (a, b, directed), weight in self.weights.items():
            forward = order[a] < order[b]
            share = shares[(a, b) if forward else (b, a)]
            share[0] = min(share[0] + weight / self.total, 1.0)
            if directed:
                share[1 if forward else 2] += weight / self.total
        edges = [EdgeProbability(a, b, *share) for (a, b), share in shares.items()]
        edges.sort(key=lambda edge: (-edge.probability, order[edge.a], order[edge.b]))
        return EdgeProbabilities(
            names=tuple(names),
            edges=tuple(edges),
            basis=basis,
            draws=0 if basis == "enumeration" else round(self.total),
            standard_error=standard_error,
        )
