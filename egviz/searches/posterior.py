"""The posterior over models, and the probability of each edge."""

from __future__ import annotations

import html
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from egviz.data.table import Floats
from egviz.displays import displayed
from egviz.errors import EgvizError, counted, listing, unknown_variables
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.lazy import pd
from egviz.searches.space import Enumeration, M, Space

Basis = Literal["enumeration", "draws", "chains", "bootstrap"]
MAX_MODELS, MOST_NAMED = 1_000, 5
# A model with less of the posterior than this cannot move an edge's probability.
NEGLIGIBLE = math.exp(-30)


def normalised(log_scores: ArrayLike) -> Floats:
    scores = np.asarray(log_scores, dtype=np.float64)
    weights: Floats = np.exp(scores - scores.max())
    return weights / float(weights.sum())


def draw(cumulative: Floats, rng: np.random.Generator) -> int:
    """An index, from the running totals of the chances."""
    return int(cumulative.searchsorted(rng.random() * cumulative[-1], side="right"))


def thinned(model: Callable[[int], M], weights: ArrayLike, most: int) -> dict[M, float]:
    """At most `most` of some numbered models, to stand for them all in an average.

    The heavy ones keep their weights. Evenly spaced marks share out the rest, more exactly than draws would.

    >>> thinned("abcde".__getitem__, [12, 1, 1, 1, 1], 3)
    {'a': 0.75, 'b': 0.125, 'd': 0.125}
    """
    shares = np.asarray(weights, dtype=np.float64) / np.sum(weights)
    heavy = shares > (NEGLIGIBLE if np.sum(shares > NEGLIGIBLE) <= most else 1 / most)
    found: dict[M, float] = defaultdict(float)
    for i in np.flatnonzero(heavy).tolist():
        found[model(i)] += shares.item(i)
    rest, marks = np.where(heavy | (shares <= NEGLIGIBLE), 0, shares).cumsum(), most - int(heavy.sum())
    for i in rest.searchsorted((np.arange(marks) + 0.5) / marks * rest[-1]).tolist() if rest[-1] else ():
        found[model(i)] += rest.item(-1) / marks
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def mixture(models: Mapping[Any, float] | Iterable[Any] | None) -> dict[Any, float]:
    """Weights that sum to 1, from a posterior or other mapping, from pairs, or from a search's models.

    >>> mixture([("a", 3), ("b", 0), ("c", 1)])
    {'a': 0.75, 'c': 0.25}
    """
    if models is None:
        raise EgvizError("The search has no posterior. Pass edges=True to it, or use result.window().")
    pairs: list[Any] = list(models.items() if isinstance(models, Mapping) else models)
    if pairs and hasattr(pairs[0], "log_score"):
        pairs = list(zip((m.model for m in pairs), normalised([m.log_score for m in pairs]), strict=True))
    if any(weight is None for _, weight in pairs):
        raise EgvizError("A model has no weight. Pass result.posterior, or result.window(), as it is.")
    total, found = sum(weight for _, weight in pairs), defaultdict[Any, float](float)
    if not (0 < total < math.inf and all(weight >= 0 for _, weight in pairs)):
        raise EgvizError("An average needs at least one model, with weights not negative and not all zero.")
    for model, weight in pairs:
        if weight > 0:
            found[model] += float(weight / total)
    return dict(found)


def edge_weights(graphs: Iterable[tuple[MixedGraph, float]]) -> dict[Edge, float]:
    """The weight of the graphs that have each line and each arrow."""
    found: dict[Edge, float] = defaultdict(float)
    for graph, weight in graphs:
        for edge in graph.edges:
            found[edge] += weight
    return found


class EdgeProbability(NamedTuple):
    """How sure it is that two variables are adjacent.

    :param a, b: The variables.
    :param probability: The posterior probability, or None after a bootstrap.
    :param forward, backward: The parts of it, or of the frequency, that are a → b and b → a.
    :param frequency: After a bootstrap, the share of resamples whose best model has the edge.
    :param standard_error: The largest Monte Carlo standard error of the adjacency and its two arrows.

    >>> round(egviz.search("heads").edges.between("l1", "b1").probability, 2)
    0.92
    """

    a: str
    b: str
    probability: float | None
    forward: float
    backward: float
    frequency: float | None = None
    standard_error: float = 0.0

    @property
    def weight(self) -> float:
        """The probability or the frequency, whichever there is."""
        return self.probability or self.frequency or 0.0

    @property
    def line(self) -> float:
        return max(0.0, self.weight - self.forward - self.backward)

    @property
    def likeliest(self) -> Edge:
        """The most probable of a – b, a → b and b → a."""
        if self.line >= max(self.forward, self.backward):
            return Edge(self.a, self.b, False)
        return Edge(self.a, self.b, True) if self.forward >= self.backward else Edge(self.b, self.a, True)


class Doubt(NamedTuple):
    """An edge on which chains disagree.

    :param a, b, directed: What is in doubt: whether the two are adjacent or, if `directed`, only a → b.
    :param low, high: The least and the greatest probability that half of a chain gave it.

    >>> print(egviz.Doubt("age", "sbp", True, 0.2, 0.65))
    age → sbp (0.20 to 0.65)
    """

    a: str
    b: str
    directed: bool
    low: float
    high: float

    @property
    def range(self) -> str:
        return f"{self.low:.2f} to {self.high:.2f}"

    def __str__(self) -> str:
        return f"{edge_name(self.a, self.b, self.directed)} ({self.range})"


class Trace(NamedTuple):
    """The course of something in each chain. Chains that mix well run together.

    :param label: An adjacency or an arrow, or the log score.
    :param steps, chains: Where each stretch of steps ends, and each chain's means over those stretches.

    >>> trace = egviz.search("heads", "mc3", tolerance=0.05).edges.traces[0]
    >>> len(trace.chains), len(trace.chains[0]) == len(trace.steps)
    (4, True)
    """

    label: str
    steps: tuple[int, ...]
    chains: tuple[tuple[float, ...], ...]


LOG_SCORE = "log score"


def edge_name(a: str, b: str, directed: bool) -> str:
    """An arrow, or an adjacency."""
    return f"{a} {'→' if directed else '–'} {b}"


@dataclass(frozen=True)
class EdgeProbabilities:
    """The weight of every edge.

    :param names, edges: The variables, and every pair that was ever adjacent, likeliest first.
    :param basis: `enumeration`, independent `draws`, `chains` or `bootstrap`.
    :param draws: The draws, the steps of the chains after burn-in, or the resamples.
    :param standard_error: The largest Monte Carlo standard error of any edge.
    :param approximate: Whether the models were weighed by approximate scores, whose error is not in that.
    :param doubts: The edges on which the chains disagree, worst first. Their weights are the chains' means.
    :param traces: How the least certain edges, and the log score if it is known, went in up to eight chains.

    >>> egviz.search("heads").edges.description
    'Posterior probabilities, summed over every model.'
    """

    names: tuple[str, ...]
    edges: tuple[EdgeProbability, ...]
    basis: Basis
    draws: int = 0
    standard_error: float = 0.0
    approximate: bool = False
    doubts: tuple[Doubt, ...] = ()
    traces: tuple[Trace, ...] = ()

    @classmethod
    def of(
        cls, space: Space[Any], shares: Mapping[Edge, float], basis: Basis, draws: int = 0, error: float = 0.0
    ) -> EdgeProbabilities:
        order = {name: v for v, name in enumerate(space.names)}
        pairs: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
        for (a, b, directed), share in shares.items():
            forward = order[a] < order[b]
            pairs[(a, b) if forward else (b, a)][directed * (1 if forward else 2)] += share
        edges = [_edge(a, b, basis, *parts, error=error) for (a, b), parts in pairs.items() if any(parts)]
        edges.sort(key=lambda edge: (-round(edge.weight, 14), order[edge.a], order[edge.b]))
        return cls(space.names, tuple(edges), basis, draws, error, space.approximate or not space.exact)

    def with_errors(self, errors: Mapping[frozenset[str], float]) -> EdgeProbabilities:
        """With the standard error of each pair."""
        edges = tuple(edge._replace(standard_error=errors[frozenset(edge[:2])]) for edge in self.edges)
        largest = max((edge.standard_error for edge in edges), default=0.0)
        return replace(self, edges=edges, standard_error=largest)

    @cached_property
    def _doubts(self) -> dict[frozenset[str], Doubt]:
        return {frozenset(doubt[:2]): doubt for doubt in self.doubts}

    def doubt(self, a: str, b: str) -> Doubt | None:
        """What is in doubt about a pair, or None if it is settled."""
        return self._doubts.get(frozenset((a, b)))

    @property
    def title(self) -> str:
        return "Bootstrap frequency" if self.basis == "bootstrap" else "Posterior probability"

    @property
    def description(self) -> str:
        return self._method + (" Models were weighed by their approximate scores." * self.approximate)

    @property
    def _method(self) -> str:
        error = f"standard errors are at most {self.standard_error:.3f}"
        if self.basis == "enumeration" and self.standard_error:
            return f"Posterior probabilities, summed over every model, with sampled scores; {error}."
        if self.basis == "enumeration":
            return "Posterior probabilities, summed over every model."
        if self.doubts:
            rest = max((e.standard_error for e in self.edges if not self.doubt(e.a, e.b)), default=0.0)
            source = "steps of Markov chains" if self.basis == "chains" else "draws, in batches"
            return (
                f"Posterior probabilities from {self.draws:,} {source} that disagree on "
                f"{counted(len(self.doubts), 'edge')}: {listing(map(str, self.doubts), MOST_NAMED)}. "
                f"They agree on the others, whose standard errors are at most {rest:.3f}."
            )
        if self.basis == "draws":
            return f"Posterior probabilities from {self.draws:,} independent draws; {error}."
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
                return edge._replace(a=a, b=b, forward=edge.backward, backward=edge.forward)
        return _edge(a, b, self.basis, 0.0, 0.0, 0.0)

    def median_graph(self, threshold: float = 0.5) -> MixedGraph:
        """The adjacencies above `threshold`, each in its likeliest form. It need not be a legal model."""
        kept = [edge.likeliest for edge in self.edges if edge.weight > threshold]
        return MixedGraph.from_edges(self.names, kept)

    def to_pandas(self) -> pd.DataFrame:
        amount = "frequency" if self.basis == "bootstrap" else "probability"
        rows = [(e.a, e.b, e.weight, e.forward, e.backward, e.line) for e in self.edges]
        table = pd.DataFrame(rows, columns=["a", "b", amount, "a -> b", "b -> a", "a -- b"])
        if self.standard_error:
            table["standard error"] = [edge.standard_error for edge in self.edges]
        if self.doubts:
            table["in doubt"] = [str(self.doubt(edge.a, edge.b) or "") for edge in self.edges]
        return table

    def _repr_html_(self) -> str:
        table = self.to_pandas().round(3).to_html(max_rows=30)
        return displayed(f"<p>{html.escape(self.description)}</p>{table}")


def _edge(
    a: str, b: str, basis: Basis, line: float, forward: float, backward: float, *, error: float = 0.0
) -> EdgeProbability:
    weight = min(line + forward + backward, 1.0)
    probability, frequency = (None, weight) if basis == "bootstrap" else (weight, None)
    return EdgeProbability(a, b, probability, forward, backward, frequency, error)


class Posterior(Mapping[M, float]):
    """The posterior over a space: the one source of probabilities of edges, terms and predictors.

    It maps up to 1,000 models, heaviest first, to weights that stand for the whole space in any average.
    The `edges` are from all the models, or from all the steps of the chains.

    :param basis: `enumeration`, independent `draws`, or `chains` that agree.
    :param weights, edges: Functions that give those two when they are first wanted.

    >>> posterior = egviz.search("heads").posterior
    >>> posterior.basis, round(posterior.probability(lambda graph: len(graph.edges) > 3), 2)
    ('enumeration', 0.87)
    """

    def __init__(
        self, basis: Basis, weights: Callable[[], Mapping[M, float]], edges: Callable[[], EdgeProbabilities]
    ) -> None:
        self.basis, self._lazy = basis, (weights, edges)

    @classmethod
    def exact(cls, space: Space[M], every: Enumeration[M]) -> Posterior[M]:
        """Equation (7), normalised over every model."""

        def edges() -> EdgeProbabilities:
            weights = normalised(every.log_scores)
            heavy = ((every.model(i), weights.item(i)) for i in np.flatnonzero(weights > NEGLIGIBLE).tolist())
            graphs = ((space.graph(model), weight) for model, weight in heavy)
            shares = every.edges(weights) if every.edges else edge_weights(graphs)
            return EdgeProbabilities.of(space, shares, "enumeration")

        return cls(
            "enumeration", lambda: thinned(every.model, normalised(every.log_scores), MAX_MODELS), edges
        )

    @cached_property
    def _weights(self) -> Mapping[M, float]:
        return self._lazy[0]()

    @cached_property
    def edges(self) -> EdgeProbabilities:
        return self._lazy[1]()

    def probability(self, event: Callable[[M], bool]) -> float:
        """The probability that something is true of the model."""
        return min(sum(weight for model, weight in self.items() if event(model)), 1.0)

    @property
    def description(self) -> str:
        """What an average over it rests on."""
        if (held := sum(self.values())) < 0.995:  # as it was saved in format 1
            return f"Averaged over the {len(self):,} best models, which hold {held:.0%} of the posterior."
        sources = {"enumeration": "every model", "draws": "independent draws"}
        how = sources.get(self.basis, "draws from Markov chains that agree")
        return f"Averaged over the whole posterior, from {how}."

    def __getitem__(self, model: M) -> float:
        return self._weights[model]

    def __iter__(self) -> Iterator[M]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)

    def __bool__(self) -> bool:
        return True

    def __getstate__(self) -> dict[str, Any]:
        return {"basis": self.basis, "_weights": self._weights, "edges": self.edges}

    def __repr__(self) -> str:
        return f"<Posterior by {self.basis}>"


class Convergence(NamedTuple):
    """How well chains agree on the probabilities of adjacencies and arrows, after burn-in.

    :param chains, steps, acceptance: How many chains, the steps in each, and the share that moved.
    :param spread: The largest difference between two chains.
    :param standard_error: The largest standard error, from the scatter between the halves of all the chains.
    :param agree: Whether that is at most twice the tolerance, after enough steps of several chains.

    >>> egviz.search("heads", "mc3", tolerance=0.05).convergence.agree
    True
    """

    chains: int
    steps: int
    acceptance: float
    spread: float
    standard_error: float
    agree: bool
