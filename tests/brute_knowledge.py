"""Background knowledge transcribed from its definition, one DAG at a time."""

import random
from collections import Counter
from itertools import permutations

from egviz.errors import EgvizError
from egviz.graphs.knowledge import Knowledge
from tests.brute import NAMES, classes


def complies(dag, knowledge):
    tier = {name: k for k, names in enumerate(knowledge.tiers) for name in names}
    for a, b in dag:
        if (a, b) in knowledge.forbidden or {a, b} in map(set, knowledge.forbidden_adjacencies):
            return False
        if a in tier and b in tier and tier[a] + (tier[a] in knowledge.closed_tiers) > tier[b]:
            return False
    most = max(Counter(b for _, b in dag).values(), default=0)
    return dag >= set(knowledge.required) and (knowledge.max_parents is None or most <= knowledge.max_parents)


def allowed_classes(n, knowledge):
    return {graph for graph, dags in classes(n).items() if any(complies(dag, knowledge) for dag in dags)}


def random_knowledge(n, seed):
    rng, names = random.Random(seed), NAMES[:n]
    pairs = list(permutations(names, 2))
    while True:
        tier = {name: rng.randrange(3) for name in rng.sample(names, rng.choice([0, 2, 3, n]))}
        try:
            return Knowledge(
                tiers=[[name for name in tier if tier[name] == k] for k in range(3)],
                closed_tiers=rng.sample(range(3), rng.choice([0, 0, 1])),
                required=rng.sample(pairs, rng.choice([0, 0, 1, 2])),
                forbidden=rng.sample(pairs, rng.randrange(n)),
                forbidden_adjacencies=rng.sample(pairs, rng.choice([0, 0, 1])),
                max_parents=rng.choice([None, None, None, 1, 2, 3]),
            )
        except EgvizError:
            continue
