"""A graph with measurements, fitted as a regression for each vertex, and its queries."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from egviz.bits import members, reach
from egviz.data.covariance import Covariance, Data
from egviz.data.distribution import GRID, Distribution, Values, amount_of, level_of
from egviz.data.table import Floats, Table
from egviz.errors import EgvizError
from egviz.graphs.essential import essential_graph, topological_order
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.theory import observed_dag
from egviz.lazy import pd
from egviz.questions.conditionals import Conditional, Linear, conditional
from egviz.questions.fitted import Fitted
from egviz.questions.regressors import Number, columns_of
from egviz.scores.design import Design
from egviz.scores.filling import NormalFiller
from egviz.scores.subset import SCALE_WORDS

BATCH, MOST_BATCHES = 40_000, 10
ENOUGH, TOO_FEW = 10_000, 50
"""Effective draws."""
_FINE = ndtri((np.arange(20_000) + 0.5) / 20_000)


def fit_regressions(graph: MixedGraph, data: Data) -> FittedRegressions:
    dag = observed_dag(graph)
    table = data if isinstance(data, Table) else data.records
    parents = {name: dag.names(pa) for name, pa in zip(dag.nodes, dag.pa, strict=True)}
    if table is not None and not ((own := table.select(dag.nodes)).continuous and own.gaps):
        return FittedRegressions(
            dag, graph, {name: conditional(table, name, each) for name, each in parents.items()}, own
        )
    means, matrix = _moments(dag, data.select(dag.nodes) if table is None else own)
    units = np.sqrt(matrix.diagonal())
    numbers = {name: Number(name, means[v], units[v] or 1.0) for v, name in enumerate(dag.nodes)}
    found: dict[str, Conditional] = {}
    for v, name in enumerate(dag.nodes):
        family, products = [*members(dag.pa[v]), v], np.eye(len(parents[name]) + 2)
        products[1:, 1:] = matrix[np.ix_(family, family)] / np.outer(units[family], units[family]).clip(
            1e-300
        )
        # Filling adds no rows.
        rows = data.rows if table is None else int(own.weights @ own.present(family))
        found[name] = Linear.of(numbers[name], [numbers[each] for each in parents[name]], products, rows)
    return FittedRegressions(dag, graph, found, None if table is None else own)


def _moments(dag: MixedGraph, data: Data) -> tuple[Floats, Floats]:
    """The means and the covariances, with divisor n. Gaps are filled by EM under the DAG."""
    if isinstance(data, Covariance):
        return np.zeros(len(data.names)), data.matrix * (1 - 1 / data.rows)
    Covariance.check(data)
    filler = NormalFiller(design := Design(data, indicators=False))
    filler.settle(essential_graph(dag))
    return design.means + filler.mean * design.units, filler.covariance * np.outer(design.units, design.units)


@dataclass(frozen=True, eq=False, repr=False)
class FittedRegressions(Fitted):
    """One `dag` of a `graph`, with each vertex's regression on its parents in `conditionals`.

    A measurement is normal on the scale that it is scored by, and any other variable is multinomial logistic.
    `records` are the rows. A bare covariance matrix has none, and its variables are taken to have mean 0.

    >>> round(egviz.fit("l1 -> b1", "heads").distribution("b1", given={"l1": 190}).mean, 1)
    153.5
    """

    dag: MixedGraph
    graph: MixedGraph
    conditionals: Mapping[str, Conditional]
    records: Table | None

    def table(self, name: str, coverage: float = 0.95) -> pd.DataFrame:
        """One row per coefficient, with its confidence interval. Those of a category are log odds."""
        self.dag.index(name)
        found = self.conditionals[name]
        rows = [
            (self._scaled(name), level, self._scaled(term), *figures, found.rows)
            for level, term, *figures in found.parameters(coverage)
        ]
        return pd.DataFrame(rows, columns=["variable", "level", "term", "estimate", "lower", "upper", "rows"])

    def _scaled(self, name: str) -> str:
        scale = self.records.scales.get(name) if self.records else None
        return f"{name} ({SCALE_WORDS[scale]})" if scale in SCALE_WORDS else name

    @property
    def path_coefficients(self) -> dict[tuple[str, str], float]:
        found, graph = {}, self.graph
        for name, each in self.conditionals.items():
            # A slope is that of an arrow only if the vertex's causes are known, and all in the regression.
            v = graph.index(name)
            if graph.nb[v] or {*graph.names(graph.pa[v])} != {*self.parents(name)}:
                continue
            places = np.cumsum([1, *(len(term.labels) for term in each.terms)])
            for term, k in zip(each.terms, places, strict=False) if isinstance(each, Linear) else ():
                if isinstance(term, Number):
                    found[term.name, name] = float(each.slopes[k])
                elif self.records and len(term.labels) == len(term.names) == 1:
                    counts = self.records.contingency([self.records.index(term.names[0])])
                    share = counts @ term.groups / counts.sum()
                    found[term.names[0], name] = float(each.slopes[k]) * math.sqrt(share * (1 - share))
        return found

    def log_densities(self, table: Table) -> Floats:
        assert self.records is not None
        columns = dict(columns_of(table.select(self.dag.nodes)))
        columns |= {
            name: self.records.as_scored(name, table.numbers(name)) for name in self.records.measurements
        }
        found = np.full((len(columns), len(table.weights)), np.nan)
        for v, name in enumerate(self.dag.nodes):
            present = table.present(map(table.index, family := (*self.parents(name), name)))
            own = {each: columns[each][present] for each in family}
            found[v, present] = self.conditionals[name].log_density(own, own[name])
        return found

    def _distribution(self, name: str, given: Values, do: Values) -> Distribution:
        dag = self.dag
        fixed = {other: self._read(other, value) for other, value in {**given, **do}.items()}
        given, do = ({other: fixed[other][0] for other in each} for each in (given, do))
        cut = [0 if other in do else pa for other, pa in zip(dag.nodes, dag.pa, strict=True)]
        wanted = reach(cut, dag.mask([name, *given]))
        order = [dag.nodes[v] for v in topological_order(dag) if wanted >> v & 1]
        query = _Query(self, order, name, given, do, {other: value for other, (_, value) in fixed.items()})
        # A category that is seen, and whose parents are all known, says nothing of the rest.
        normal = all(
            isinstance(self.conditionals[each], Linear)
            or each in do
            or (each in given and {*self.parents(each)} <= {*fixed})
            for each in order
        )
        return query.exact() if normal else query.simulated()

    def _read(self, name: str, value: object) -> tuple[str, float]:
        """A value as text, and as the regressions take it."""
        self.dag.index(name)
        if not isinstance(found := self.conditionals[name], Linear):
            return found.levels[code := level_of(name, found.levels, value)], code
        amount = amount_of(name, value)
        if (table := self.records) is None:
            return f"{amount:.10g}", amount
        least, most = np.nanmin(table.numbers(name)), np.nanmax(table.numbers(name))
        if table.scale(name) == "ranks" and not least <= amount <= most:
            raise EgvizError(
                f"{name} is fitted by its ranks, so it takes values from {least:.10g} to {most:.10g}."
            )
        return f"{amount:.10g}", float(table.as_scored(name, np.array([amount]))[0])

    def __repr__(self) -> str:
        return f"<Regressions of {self.dag}>"


@dataclass(frozen=True)
class _Query:
    """`order` has the variables that matter, parents first, and `fixed` the values that are given or set."""

    fitted: FittedRegressions
    order: list[str]
    name: str
    given: Values
    do: Values
    fixed: Mapping[str, float]

    def _measured(self, scores: Floats) -> Floats:
        return self.fitted.records.as_measured(self.name, scores) if self.fitted.records else scores

    def exact(self) -> Distribution:
        """Each measurement is linear in the noises, so setting each noise to 1 gives the covariances."""
        models = self.fitted.conditionals
        free = [each for each in self.order if isinstance(models[each], Linear) and each not in self.do]
        columns = {each: np.full(len(free) + 1, value) for each, value in self.fixed.items()}
        for k, each in enumerate(free, 1):
            model = models[each]
            assert isinstance(model, Linear)
            columns[each] = model.mean(columns, len(free) + 1) + model.spread * (
                np.arange(len(free) + 1) == k
            )
        seen = [each for each in free if each in self.given]
        loadings = np.array([columns[each][1:] - columns[each][0] for each in (self.name, *seen)])
        sizes = np.linalg.norm(loadings[1:], axis=1)
        slopes = np.linalg.lstsq(loadings[1:].T / sizes, loadings[0])[0] / sizes
        mean = columns[self.name][0] + slopes @ [self.fixed[each] - columns[each][0] for each in seen]
        sd = float(np.linalg.norm(loadings[0] - slopes @ loadings[1:]))
        quantiles = self._measured(mean + sd * ndtri(GRID))
        if self.fitted.records and self.fitted.records.scale(self.name):
            mean, sd = (values := self._measured(mean + sd * _FINE)).mean(), float(values.std())
        return Distribution(self.name, self.given, self.do, mean=float(mean), sd=sd, quantiles=quantiles)

    def simulated(self) -> Distribution:
        """By likelihood weighting (Shachter and Peot, 1990), with one seed, so that an answer stays put."""
        rng, batches = np.random.default_rng(0), []
        for _ in range(MOST_BATCHES):
            batches.append(self._batch(rng))
            values, logs = map(np.concatenate, zip(*batches, strict=True))
            weights = np.exp(logs - logs.max())
            weights /= weights.sum()
            if (effective := 1 / (weights @ weights)) >= ENOUGH:
                break
        if not effective >= TOO_FEW:
            raise EgvizError(
                "That evidence is too unlikely under the fitted graph to be simulated. Give less of it."
            )
        if not isinstance(model := self.fitted.conditionals[self.name], Linear):
            shares, squares = (
                np.bincount(values, w, len(model.levels)).astype(np.float64) for w in (weights, weights**2)
            )
            error = math.sqrt(max(squares * (1 - shares) ** 2 + (squares.sum() - squares) * shares**2))
            return Distribution(
                self.name, self.given, self.do, model.levels, shares, standard_error=max(error, 1 / effective)
            )
        values = self._measured(values)
        squares = (values - (mean := float(weights @ values))) ** 2
        quantiles = np.quantile(values, GRID, weights=weights, method="inverted_cdf")
        sd, error = math.sqrt(weights @ squares), math.sqrt(weights**2 @ squares)
        return Distribution(
            self.name, self.given, self.do, mean=mean, sd=sd, quantiles=quantiles, standard_error=error
        )

    def _batch(self, rng: np.random.Generator) -> tuple[np.ndarray, Floats]:
        columns, logs = {each: np.full(BATCH, value) for each, value in self.fixed.items()}, np.zeros(BATCH)
        for each in self.order:
            if each in self.given:
                logs += self.fitted.conditionals[each].log_density(columns, columns[each])
            elif each not in self.do:
                columns[each] = self.fitted.conditionals[each].draw(columns, BATCH, rng)
        return columns[self.name], logs
