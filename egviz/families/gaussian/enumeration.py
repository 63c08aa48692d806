"""The marginal likelihood of every graph on a few variables at once."""

from itertools import combinations

import numpy as np

from egviz.bits import members
from egviz.data.table import Floats, Ints
from egviz.families.gaussian.quick import QuickMarginal

MAX_VARIABLES = 6


def every_graph(size: int) -> Ints:
    """`nb[v, k]` is vertex v's neighbours in graph k, whose bits are the pairs in lexicographic order."""
    pairs = list(combinations(range(size), 2))
    codes = np.arange(1 << len(pairs))
    nb = np.zeros((size, len(codes)), dtype=np.int64)
    for k, (a, b) in enumerate(pairs):
        joined = codes >> k & 1
        nb[a] |= joined << b
        nb[b] |= joined << a
    return nb


def every_marginal(marginal: QuickMarginal, nb: Ints) -> Floats:
    """`marginal` of each graph of `every_graph`, built up over the subsets of the vertices.

    A vertex whose neighbours are all joined comes off in closed form. Only subgraphs without one are fitted.
    """
    subsets, codes = np.arange(1 << marginal.size), np.arange(nb.shape[1])
    inside = np.zeros_like(subsets)  # the code of the complete graph on each subset
    for k, (a, b) in enumerate(combinations(range(marginal.size), 2)):
        inside |= (subsets >> a & subsets >> b & 1) << k
    complete = np.array([marginal.complete(subset) for subset in subsets.tolist()])
    found = np.zeros((len(subsets), len(codes)))
    for subset in subsets[1:].tolist():
        left = codes[codes & ~inside[subset] == 0]
        for v in members(subset):
            around = nb[v, left]
            simple = left & inside[around] == inside[around]
            done, around, left = left[simple], around[simple], left[~simple]
            rest = subset ^ 1 << v
            found[subset, done] = (
                found[rest, done & inside[rest]] + complete[around | 1 << v] - complete[around]
            )
            if not len(left):
                break
        found[subset, left] = [marginal.whole(rows, subset) for rows in nb[:, left].T.tolist()]
    scores: Floats = found[-1]
    return scores
