"""The posterior of up to about ten variables, by a route that shares no step with the library's sampler.

DAGs are drawn layer by layer from a table over (vertices placed, last layer), which has no subtraction, and
each counts as one over the counted size of its class.
"""

from collections import Counter, defaultdict
from functools import cache
from itertools import combinations

import numpy as np
from scipy.special import logsumexp, softmax

from egviz import MixedGraph, class_size, essential_graph

Answer = dict[tuple[str, str], tuple[float, float, float]]
"""For a pair in either order: the probability of its adjacency, of a → b and of b → a."""
NEVER = -1e9


def by_layers(score, draws, seed):
    n, rng = len(score.names), np.random.default_rng(seed)
    sets = np.arange(1 << n)
    marginals, held = (
        np.array([score.log_marginal(s) for s in sets.tolist()]),
        sets[:, None] >> np.arange(n) & 1,
    )
    local = marginals[sets | 1 << np.arange(n)[:, None]] - marginals - score.edge_penalty * held.sum(axis=1)

    def parents_for(placed, last):
        return sets[(sets & ~placed == 0) & ((sets & last != 0) | (last == 0))]

    def next_layers(placed, lasts):
        """For each of some last layers, the weight of each next one."""
        layers, inside = sets[sets & placed == 0][1:], parents_for(placed, 0)
        meets = (inside & lasts[:, None] != 0) | (placed == 0)
        own = logsumexp(np.where(meets[:, None], local[held[placed] == 0][:, inside], NEVER), axis=2)
        return layers, own @ held[layers][:, held[placed] == 0].T + ways[placed | layers, layers]

    ways = np.full((1 << n, 1 << n), NEVER)
    ways[-1] = 0.0
    for placed in sets[-2:0:-1].tolist():
        lasts = parents_for(placed, placed)
        ways[placed, lasts] = logsumexp(next_layers(placed, lasts)[1], axis=1)
    dags, waiting = np.zeros((draws, n), np.int64), defaultdict(list, {(0, 0): [np.arange(draws)]})
    while (state := min(waiting))[0] != sets[-1]:
        who, options = np.concatenate(waiting.pop(state)), parents_for(*state)
        layers, weights = next_layers(state[0], np.array([state[1]]))
        picked = rng.choice(layers, len(who), p=softmax(weights[0]))
        for v in np.flatnonzero(held[picked].any(axis=0)):
            among = who[picked >> v & 1 == 1]
            dags[among, v] = rng.choice(options, len(among), p=softmax(local[v, options]))
        for layer in np.unique(picked).tolist():
            waiting[state[0] | layer, layer].append(who[picked == layer])
    size, shares, total = cache(class_size), Counter(), 0.0
    for dag, times in Counter(map(tuple, dags.tolist())).items():
        graph = essential_graph(MixedGraph(score.names, dag, (0,) * n))
        total += (weight := times / size(graph))
        for a, b, directed in graph.edges:
            shares[frozenset((a, b))] += weight
            shares[a, b] += weight * directed
    return {
        (a, b): (shares[frozenset((a, b))] / total, shares[a, b] / total, shares[b, a] / total)
        for a, b in combinations(score.names, 2)
    }


def joined(answers):
    """One answer from those of separate blocks, which may also be the library's enumerations."""
    whole = {}
    for each in answers:
        whole |= (
            each
            if isinstance(each, dict)
            else {p: each.between(*p)[2:5] for p in combinations(each.names, 2)}
        )
    return whole


def errors(edges, answer):
    """For each pair: how far off its adjacency or one of its arrows is, and its stated standard error."""
    found = [(edges.between(*pair), truth) for pair, truth in answer.items()]
    return [
        (float(np.abs(np.subtract(edge[2:5], truth)).max()), edge.standard_error) for edge, truth in found
    ]
