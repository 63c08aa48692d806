"""Fitting a graph to data, and how well that predicts rows which it has not seen."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from egviz.data.table import Table
from egviz.errors import EgvizError, decimals, number
from egviz.families.regression.validation import deal_folds
from egviz.families.search import search
from egviz.formats.data import DataLike, as_data, as_table
from egviz.graphs.knowledge import Knowledge
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.text import as_graph
from egviz.graphs.theory import as_implied, observed_names
from egviz.questions.regressions import FittedRegressions, fit_regressions
from egviz.questions.tables import FittedNetwork, fit_tables


def fit(
    graph: MixedGraph | str,
    data: DataLike,
    ess: float = 1.0,
    knowledge: Knowledge | None = None,
    binned: bool = False,
) -> FittedNetwork | FittedRegressions:
    """The parameters of one DAG of a `graph`: probability tables or, if it has measurements, regressions.

    :param graph: A DAG, which stays as it is, or a graph with lines.
    :param data: Anything that `read_data` takes, or its result.
    :param ess: The size of one Dirichlet prior on the whole table, under which all DAGs of a class agree.
    :param knowledge: What the DAG keeps to, if the class has such a DAG.
    :param binned: Whether to fit tables to the bins of measurements.

    >>> egviz.fit("Sex -> Survived", "titanic").query("Survived", given={"Sex": "Female"}).round(2).to_dict()
    {'No': 0.27, 'Yes': 0.73}
    """
    graph, data = as_graph(graph), as_data(data)
    graph = as_implied(knowledge.directed(graph) if knowledge else graph)
    if isinstance(data, Table) and (binned or data.measurements.keys().isdisjoint(observed_names(graph))):
        return fit_tables(graph, data, ess)
    if not observed_names(graph):
        raise EgvizError("The graph has no observed vertex to fit.")
    return fit_regressions(graph, data)


class Gain(NamedTuple):
    """A mean over rows, in nats."""

    mean: float
    standard_error: float

    def __str__(self) -> str:
        digits = decimals(self.standard_error)
        return f"{number(self.mean, digits, signed=True)} ± {number(self.standard_error, digits)}"


class HeldOut(NamedTuple):
    """How much higher the log density of an unseen row is than under the empty graph, in so many `folds`.

    :param graph, best: For the graph, and for the best graph that a search finds without that row's fold.
    :param shortfall: The second less the first. Each of the three has a `mean` and a `standard_error`.

    >>> egviz.held_out("B -> C", "czech").verdict
    'The graph predicts new rows better than no edges do, and as well as the best graph found.'
    """

    graph: Gain
    best: Gain
    shortfall: Gain
    folds: int

    @property
    def verdict(self) -> str:
        def way(gain: Gain) -> int:
            return int(np.sign(gain.mean) * (abs(gain.mean) > 2 * gain.standard_error + 1e-12))

        empty = ("no better than", "better than", "worse than")[way(self.graph)]
        best = ("as well as", "worse than", "better than")[way(self.shortfall)]
        return f"The graph predicts new rows {empty} no edges do, and {best} the best graph found."

    def __str__(self) -> str:
        return (
            f"{self.verdict} In {self.folds} folds, a row's log density gains {self.graph} over the empty "
            f"graph, and under the best graph {self.best}."
        )


def held_out(
    graph: MixedGraph | str, data: DataLike, folds: int = 5, seed: int = 0, **settings: Any
) -> HeldOut:
    """Cross-validate a `graph` on its variables in `data`, with `folds` dealt by a `seed`.

    `settings` are those of the search for the best graph, and of `fit`. A variable whose parent is a gap in
    some row is predicted there as the empty graph would.

    >>> egviz.held_out("l1 -> b1", "heads").graph.mean > 0
    True
    """
    *_, found = held_out_steps(as_graph(graph), data, folds, seed, **settings)
    assert isinstance(found, HeldOut)
    return found


class Stage(NamedTuple):
    stage: str
    fraction: float


def held_out_steps(
    graph: MixedGraph, data: DataLike, folds: int = 5, seed: int = 0, **settings: Any
) -> Iterator[Stage | HeldOut]:
    table = as_table(data).select(names := observed_names(graph))
    if knowledge := settings.get("knowledge"):
        settings["knowledge"] = knowledge.restricted(names) or None
    fitting = {name: settings[name] for name in ("ess", "knowledge", "binned") if settings.get(name)}
    gains, weights = [], []
    dealt = deal_folds(
        table.weights, np.zeros(len(table.weights), np.int64), folds, np.random.default_rng(seed)
    )
    for done, share in enumerate(dealt):
        yield Stage(f"Predicting fold {done + 1} of {folds}", done / folds)
        seen, unseen = table.reweighted(table.weights - share), table.reweighted(share)
        best = search(seen, "order", top=1, seed=seed, **settings).best.graph
        graphs = MixedGraph.build(names), graph, best
        empty, *others = (fit(each, seen, **fitting).log_densities(unseen) for each in graphs)
        gains.append([np.nansum(each - empty, axis=0) for each in others])
        weights.append(unseen.weights)
    own, found = np.hstack(gains)
    rows = np.concatenate(weights)

    def averaged(values: np.ndarray) -> Gain:
        mean = float(np.average(values, weights=rows))
        return Gain(mean, math.sqrt(np.average((values - mean) ** 2, weights=rows) / (table.rows - 1)))

    yield HeldOut(averaged(own), averaged(found), averaged(found - own), folds)
