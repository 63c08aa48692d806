"""The slide on growth determinants: a response's predictors by regression, and its neighbours in a graph."""

from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

from egviz.data.covariance import Data
from egviz.errors import EgvizError
from egviz.families.gaussian.family import GAUSSIAN
from egviz.families.regression.family import REGRESSION
from egviz.families.regression.selection import Selection
from egviz.families.result import SearchResult
from egviz.families.search import search_events

RELEVANT = 0.5
_GRAPH_SEARCH = {
    "family": GAUSSIAN.key,
    "restarts": 3,
    "finalists": 3,
    "edges": "chains",
    "chain_steps": 3_000,
    "tolerance": 0.02,
}


class GraphRun(NamedTuple):
    """One search of all undirected graphs, with chains of its own.

    `neighbours` are the response's in the best graph found, and `adjacency` is each variable's posterior
    probability of being one. That is empty if the run's own chains did not agree.
    """

    log_score: float
    standard_error: float | None
    edges: int
    neighbours: tuple[str, ...]
    adjacency: dict[str, float]


class Growth(NamedTuple):
    """`inclusion` is each predictor's probability of being in the regression, largest first."""

    stage: str
    fraction: float
    inclusion: dict[str, float]
    runs: tuple[GraphRun, ...]

    @property
    def adjacency(self) -> dict[str, float]:
        """The runs' mean, largest first."""
        means = {name: sum(values) / len(values) for name, values in self._by_run().items()}
        return dict(sorted(means.items(), key=lambda item: -item[1]))

    @property
    def disagreement(self) -> float:
        """The largest difference between two runs in the probability of one of the response's edges."""
        return max((max(values) - min(values) for values in self._by_run().values()), default=0.0)

    @property
    def common_neighbours(self) -> list[str]:
        """Those in every run's best graph."""
        return [name for name in self.runs[0].neighbours if all(name in run.neighbours for run in self.runs)]

    def _by_run(self) -> dict[str, list[float]]:
        runs = [run.adjacency for run in self.runs if run.adjacency]
        return {name: [run[name] for run in runs] for name in runs[0]} if runs else {}


def relevant(probabilities: dict[str, float]) -> list[str]:
    return [name for name, probability in probabilities.items() if probability > RELEVANT]


def growth(
    data: Data, response: str = "growth", runs: int = 3, seed: int = 0, **choices: Any
) -> Iterator[Growth]:
    """Both under δ = 3, D = I and a uniform prior over models. `choices` go to every search."""
    state = Growth("Starting", 0.0, {}, ())

    def follow(part: int, title: str, **asked: Any) -> Generator[Growth, None, SearchResult]:
        for event in search_events(data, **asked | choices):
            if isinstance(event, SearchResult):
                return event
            yield state._replace(stage=f"{title}: {event.stage}", fraction=(part + 0.5) / (runs + 1))
        raise EgvizError("The search ended without a result.")

    regression = yield from follow(0, "Regression", family=REGRESSION.key, response=response, seed=seed)
    state = state._replace(inclusion=Selection(regression).inclusion)
    for k in range(runs):
        title = f"Graphs, run {k + 1} of {runs}"
        result = yield from follow(k + 1, title, seed=seed * runs + k, **_GRAPH_SEARCH)
        state = state._replace(runs=(*state.runs, graph_run(result, response)))
    yield state._replace(stage="Finished", fraction=1.0)


def graph_run(result: SearchResult, response: str) -> GraphRun:
    best, edges = result.best, result.edges
    others = [name for name in best.graph.nodes if name != response]
    return GraphRun(
        best.log_score,
        best.standard_error,
        len(best.graph.edges),
        tuple(name for name in others if best.graph.edge(response, name)),
        {name: edges.between(response, name).weight for name in others} if edges else {},
    )
