"""Simulated binary data in which every edge of a graph is clearly visible."""

from itertools import combinations

import numpy as np

from egviz.bits import members, union
from egviz.data.network import BayesianNetwork, draw_levels
from egviz.data.table import Floats, Ints, Table
from egviz.errors import EgvizError
from egviz.graphs.essential import member_dag, topological_order
from egviz.graphs.mixed import MixedGraph

MAX_PARENTS = 16
_PILOT_ROWS = 4000
_CANDIDATES = 12


def simulate(graph: MixedGraph, rows: int, seed: int = 0) -> Table:
    """Forward-sample binary variables from a graph, with parameters that the seed fixes."""
    return dependent_network(graph, seed).sample(rows, seed)


def dependent_network(graph: MixedGraph, seed: int = 0) -> BayesianNetwork:
    """Logistic tables for one DAG of the class, each parent having a log odds ratio of 1.5 to 2.5.

    Strong effects can still cancel along two paths and mimic an independence that the graph lacks. So each
    vertex keeps the candidate table whose weakest dependence, in a pilot sample, is strongest.
    """
    if seed < 0:
        raise EgvizError("The seed cannot be negative.")
    dag, rng = member_dag(graph), np.random.default_rng(seed)
    pilot: dict[int, Ints] = {}
    tables: dict[int, Floats] = {}
    for v in topological_order(dag):
        parents = [pilot[p] for p in members(dag.pa[v])]
        if len(parents) > MAX_PARENTS:
            raise EgvizError(f"{dag.nodes[v]} has {len(parents)} parents; simulation allows {MAX_PARENTS}.")
        behind = [pilot[p] for p in members(union(dag.pa, dag.pa[v]) & ~dag.pa[v])]
        uniforms = rng.random(_PILOT_ROWS)
        candidates = [
            _logistic_table(len(parents), rng) for _ in range(_CANDIDATES if len(parents) > 1 else 1)
        ]
        tables[v] = max(
            candidates, key=lambda t: _weakest_link(draw_levels(t, parents, uniforms), parents, behind)
        )
        pilot[v] = draw_levels(tables[v], parents, uniforms)
    return BayesianNetwork(dag, (("no", "yes"),) * len(tables), tuple(tables[v] for v in sorted(tables)))


def _logistic_table(parents: int, rng: np.random.Generator) -> Floats:
    effects = rng.uniform(1.5, 2.5, parents) * rng.choice([-1, 1], parents)
    log_odds = np.tensordot(effects, np.indices((2,) * parents) - 0.5, 1) + rng.uniform(-0.3, 0.3)
    yes = 1 / (1 + np.exp(-log_odds))
    return np.stack([1 - yes, yes], axis=-1)


def _weakest_link(child: Ints, parents: list[Ints], grandparents: list[Ints]) -> float:
    """The least correlation of the child with a parent, or partial correlation of two parents.

    The latter is given the child and the other parents, both with and without the grandparents.
    """
    count = len(parents)
    if count < 2:
        return 0.0
    r = np.corrcoef([*parents, child, *grandparents])
    links = list(r[count, :count])
    for size in (count + 1, len(r)):
        k = np.linalg.pinv(r[:size, :size])
        links += [k[i, j] / np.sqrt(k[i, i] * k[j, j]) for i, j in combinations(range(count), 2)]
    return float(np.abs(links).min())
