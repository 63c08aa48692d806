"""Adjustment, separation and queries from their definitions: every DAG, every path, every cell."""

from functools import cache
from itertools import chain, combinations, pairwise, product

import numpy as np

from egviz.bits import members
from tests.brute import pattern


def subsets(names):
    return map(frozenset, chain.from_iterable(combinations(names, k) for k in range(len(names) + 1)))


@cache
def descendants(dag, v):
    return frozenset({v}).union(*(descendants(dag, b) for a, b in dag if a == v))


@cache
def paths(dag, x, y):
    def onward(walk):
        if walk[-1] == y:
            yield walk
            return
        for v in {v for arrow in dag if walk[-1] in arrow for v in arrow} - set(walk):
            yield from onward((*walk, v))

    return list(onward((x,)))


def is_open(dag, path, given):
    return all(
        descendants(dag, v) & given if {(u, v), (w, v)} <= dag else v not in given
        for u, v, w in zip(path, path[1:], path[2:], strict=False)
    )


def is_causal(dag, path):
    return set(pairwise(path)) <= dag


def separated(dag, a, b, given):
    return not any(is_open(dag, path, given) for path in paths(dag, a, b))


def valid(dag, x, y, given):
    """Shpitser, VanderWeele and Robins's adjustment criterion."""
    causal = [path for path in paths(dag, x, y) if is_causal(dag, path)]
    if any(descendants(dag, v) & given for path in causal for v in path[1:]):
        return False
    return not any(is_open(dag, path, given) for path in paths(dag, x, y) if path not in causal)


def dags_of(graph):
    """Every way to direct the lines that makes no cycle and no new immorality."""
    found, lines = [], [sorted(line) for line in graph.lines]
    skeleton = graph.skeleton().lines
    own = {m for m in pattern(graph.arrows)[1] if m[0] not in skeleton}
    for turns in product((1, -1), repeat=len(lines)):
        dag = graph.arrows | {tuple(line[::turn]) for line, turn in zip(lines, turns, strict=True)}
        left = set(dag)
        while sources := {arrow for arrow in left if arrow[0] not in {b for _, b in left}}:
            left -= sources
        if not left and pattern(dag)[1] == own:
            found.append(dag)
    return found


def enumerated(network, target, given, do):
    """By summing the whole joint table."""
    nodes, found = network.dag.nodes, np.zeros(len(network.levels[network.dag.index(target)]))
    for cell in product(*(range(len(levels)) for levels in network.levels)):
        values = {name: levels[k] for name, levels, k in zip(nodes, network.levels, cell, strict=True)}
        if all(values[name] == level for name, level in {**given, **do}.items()):
            found[cell[nodes.index(target)]] += np.prod(
                [
                    table[(*(cell[p] for p in members(network.dag.pa[v])), cell[v])]
                    for v, table in enumerate(network.tables)
                    if nodes[v] not in do
                ]
            )
    return found / found.sum()
