"""Random small graphs."""

from itertools import combinations
from random import Random

from egviz.graphs.essential import essential_graph
from egviz.graphs.mixed import MixedGraph


def random_dag(rng: Random, vertices: int) -> MixedGraph:
    """A DAG on a, b, c, ... with about as many arrows as vertices, and no isolated vertex."""
    names = "abcdefgh"[:vertices]
    while True:
        pairs = list(combinations(rng.sample(names, vertices), 2))
        dag = MixedGraph.build(names, rng.sample(pairs, vertices + rng.choice((-1, 0, 1))))
        if all(dag.adj):
            return dag


def random_essential(rng: Random, vertices: int) -> MixedGraph:
    return essential_graph(random_dag(rng, vertices))
