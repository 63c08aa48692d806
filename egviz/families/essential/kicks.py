"""Leaving a local optimum: damage the graph at one vertex, climb again, and keep any improvement.

Climbing again tries to delete, then to turn, and only then to insert, as in Nazaret and Blei's (2024) XGES.
Inserting first would mostly rebuild what the kick removed. Unlike the search over orders, this needs no
compiler, so gaps can be filled while a page waits.
"""

import numpy as np

from egviz.bits import mask_of
from egviz.families.essential.ges import Climber
from egviz.families.essential.operators import DELETE, INSERT, TURN


def _isolate(climber: Climber, v: int, pick: float) -> None:
    """Remove every edge at v."""
    for u in climber.in_order(climber.state.adj[v]):
        climber.force_removal(u, v)


def _flip(climber: Climber, v: int, pick: float) -> None:
    """Turn one edge at v around, and hold it so."""
    adjacent = climber.in_order(climber.state.adj[v])
    u = adjacent[int(pick * len(adjacent))]
    tail, head = (v, u) if climber.state.pa[u] >> v & 1 else (u, v)
    climber.force_removal(tail, head)
    climber.force_arrow(head, tail)
    climber.barred = {u: 1 << v, v: 1 << u}


def _orphan(climber: Climber, v: int, pick: float) -> None:
    """Take away all that could be parents of v, and allow it none."""
    for u in climber.in_order(climber.state.pa[v] | climber.state.nb[v]):
        climber.force_removal(u, v)
    climber.barred = {v: climber.everything}


def _disown(climber: Climber, v: int, pick: float) -> None:
    """Take away all that could be children of v, and keep v from pointing to them again."""
    children = climber.in_order(climber.state.forward[v])
    for u in children:
        climber.force_removal(v, u)
    climber.barred = dict.fromkeys(children, 1 << v)


KICKS = (_isolate, _flip, _orphan, _disown)
"""The cheapest and most fruitful first."""


def kick_and_climb(climber: Climber, rng: np.random.Generator) -> Climber:
    """Isolate and flip each vertex; orphan each if that helps; try every kick where the graph has changed."""
    run, visited, kicks = climber.run, {climber.key}, len(KICKS) * len(climber.rank)
    run.stage = "Perturbing the graph and climbing again"
    start, everything = climber, climber.everything
    waiting, order = [everything, everything, 0, 0], climber.in_order(everything)
    while any(waiting):
        run.fraction = 1 - sum(map(int.bit_count, waiting)) / kicks
        kind = next(k for k, vertices in enumerate(waiting) if vertices)
        untried = [v for v in order if waiting[kind] >> v & 1]
        v = untried[int(rng.random() * len(untried))]
        waiting[kind] ^= 1 << v
        before, trial = climber, climber.fork()
        if climber.state.adj[v]:
            KICKS[kind](trial, v, rng.random())
        if trial.barred and trial.key != climber.key:
            _climb(trial, {climber.key})
            trial.reconsider(mask_of(trial.barred))
        trial.barred = {}
        _climb(trial, visited)
        climber = _better(climber, trial, waiting)
        if not any(waiting):
            # The climbs above are hasty: they overlook the steps that they unblock far away.
            trial = climber.fork()
            trial.reconsider(everything)
            _climb(trial, set(), thorough=True)
            climber = _better(climber, trial, waiting)
        if before is start and climber is not start:
            waiting[KICKS.index(_orphan)] = everything
        visited.add(climber.key)
    return climber


def _better(climber: Climber, trial: Climber, waiting: list[int]) -> Climber:
    """The better of the two. If that is `trial`, the vertices that it changed wait for every kick again."""
    if trial.key != climber.key:
        trial.record()
    if trial.log_score <= climber.log_score + climber.gains.least:
        return climber
    old, new = climber.state, trial.state
    changed = mask_of(v for v, pa in enumerate(new.pa) if old.pa[v] != pa or old.adj[v] != new.adj[v])
    waiting[:] = [vertices | changed for vertices in waiting]
    return trial


def _climb(climber: Climber, visited: set[int], thorough: bool = False) -> None:
    """Climb to a local optimum, or to a class from which an earlier climb has shown the way."""
    while climber.key not in visited:
        visited.add(climber.key)
        operator = climber.best(DELETE) or climber.best(TURN) or climber.best(INSERT)
        climber.spend()
        if operator is None:
            return
        climber.apply(operator, thorough)
