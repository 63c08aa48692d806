"""Exact probabilities in a network of categories, by variable elimination (Zhang and Poole, 1994)."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from egviz.bits import listed, members, reach
from egviz.data.table import Floats
from egviz.errors import EgvizError

MAX_CELLS, _FEW_CELLS = 50_000_000, 100_000
Factor = tuple[tuple[int, ...], Floats]
"""Some variables, and an array with an axis for each."""


def marginal(
    parents: Sequence[int],
    tables: Sequence[Floats],
    target: int,
    given: Mapping[int, int],
    do: Mapping[int, int],
) -> Floats:
    """The probability of each level of `target`. It is all zeros if the evidence is impossible."""
    sizes = [table.shape[-1] for table in tables]
    fixed = {v: 0 for v, size in enumerate(sizes) if size == 1 and v != target} | {**given, **do}
    # Only ancestors matter, and an intervention cuts a variable off from its own.
    cut = [0 if v in do else pa for v, pa in enumerate(parents)]
    factors: list[Factor] = []
    for v in members(reach(cut, sum(1 << v for v in {target, *given}))):
        if v not in do:
            family = (*listed(parents[v]), v)
            array = np.asarray(tables[v][tuple(fixed.get(u, slice(None)) for u in family)])
            factors.append((tuple(u for u in family if u not in fixed), array))
    order, cells = _order(factors, sizes, target, by_fill=False)
    if cells > _FEW_CELLS:
        order, cells = min(
            (order, cells), _order(factors, sizes, target, by_fill=True), key=lambda each: each[1]
        )
    if cells > MAX_CELLS:
        raise EgvizError(
            "The network is too densely connected for this question: it needs a table of over "
            f"{MAX_CELLS:,} probabilities. Give evidence on fewer variables, or remove edges."
        )
    rank = {v: k for k, v in enumerate(order)}
    buckets: list[list[Factor]] = [[] for _ in order]
    for scope, array in factors:
        axes = sorted(range(len(scope)), key=lambda k: rank[scope[k]])
        buckets[rank[scope[axes[0]]] if scope else -1].append(
            (tuple(scope[k] for k in axes), array.transpose(axes))
        )
    for bucket in buckets[:-1]:
        scope, array = _product(bucket, rank, sizes)
        buckets[rank[scope[1]] if len(scope) > 1 else -1].append((scope[1:], array.sum(axis=0)))
    weights = _product(buckets[-1], rank, sizes)[1]
    found: Floats = weights / (weights.sum() or 1.0)
    return found


def _product(factors: Sequence[Factor], rank: Mapping[int, int], sizes: Sequence[int]) -> Factor:
    """Up to a constant, so that much evidence cannot underflow."""
    scope, total = tuple(sorted({v for own, _ in factors for v in own}, key=rank.__getitem__)), np.ones(())
    for k, (own, array) in enumerate(sorted(factors, key=lambda factor: factor[1].size)):
        shaped = array.reshape([sizes[v] if v in own else 1 for v in scope])
        total = total * shaped if k else shaped
        if k and (k % 4 == 0 or k == len(factors) - 1):
            total /= total.max() or 1.0
    return scope, total


def _order(
    factors: Sequence[Factor], sizes: Sequence[int], target: int, by_fill: bool
) -> tuple[list[int], int]:
    """With its largest table. Each step makes the smallest one or, more slowly, joins the fewest pairs."""
    around: dict[int, set[int]] = {}
    for scope, _ in factors:
        for v in scope:
            around.setdefault(v, set()).update(scope)

    def cost(v: int) -> tuple[int, int]:
        own = around[v]
        joined = sum(sizes[u] * sizes[w] for u in own for w in own - around[u]) if by_fill else 0
        return joined, math.prod(map(sizes.__getitem__, own))

    costs, order, largest = {v: cost(v) for v in around if v != target}, [], 0
    while costs and largest <= MAX_CELLS:
        order.append(v := min(costs, key=costs.__getitem__))
        largest, rest = max(largest, costs.pop(v)[1]), around[v] - {v}
        for u in rest:
            around[u] |= rest
            around[u].remove(v)
        for u in rest - {target}:
            costs[u] = cost(u)
    return [*order, target], largest
