"""Small seeded data sets with real structure."""

import numpy as np

from egviz.data.covariance import Covariance
from egviz.data.simulate import simulate
from egviz.graphs.essential import essential_graph, topological_order
from egviz.scores.bdeu import BDeu
from egviz.scores.wishart import Wishart
from tests.brute import random_dag


def counts(n, seed, rows=300, density=0.5):
    return simulate(essential_graph(random_dag(n, density, seed)), rows, seed)


def measurements(n, seed, rows=80, density=0.5):
    dag, rng = random_dag(n, density, seed), np.random.default_rng(seed)
    values = rng.normal(size=(n, rows))
    for v in topological_order(dag):
        values[v] += sum(rng.uniform(-1, 1) * values[u] for u in range(n) if dag.pa[v] >> u & 1)
    return Covariance(dag.nodes, np.cov(values), rows)


def some_score(n, seed):
    """BDeu and Wishart in turn, with and without a penalty."""
    penalty = [0.0, 0.75, -0.5][seed % 3]
    if seed % 2:
        return Wishart(measurements(n, seed), edge_penalty=penalty)
    return BDeu(counts(n, seed), 2.0, penalty)
