"""The methods that only essential graphs have: ges, order, and their own exact and auto."""

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, cast

from numpy.random import Generator, default_rng

from egviz.errors import EgvizError
from egviz.families.essential.boundary import CliquesTooLarge
from egviz.families.essential.exact import MAX_EXACT, Optimum
from egviz.families.essential.ges import WEAK_GAIN, Climber, ges
from egviz.families.essential.kicks import kick_and_climb
from egviz.families.essential.orders import Orders, is_sparing
from egviz.families.essential.space import Boundary, EssentialSpace
from egviz.graphs.mixed import MixedGraph
from egviz.scores.subset import SubsetScore
from egviz.searches.method import Findings, Method, Steps
from egviz.searches.methods.exact import Auto, Exact, enumerate_space
from egviz.searches.methods.local import RestartOptions
from egviz.searches.parts import Climb, restarted
from egviz.searches.run import Interrupted, Run

Graphs = Run[MixedGraph]
# Beyond either of these, auto does not try exact search. The seconds are estimated, not measured.
QUICK_VARIABLES, QUICK_SECONDS = 18, 2.0
# With more variables than this, weak edges would slow every kick, so they are added last.
MANY_VARIABLES = 300
MOST_EXPLORED = 20
# Counts of billions make all variables depend on all others, and a climb would then go on for many minutes.
CROWDED, CROWDED_SECONDS, CROWDED_QUICK_SECONDS = 6, 8.0, 2.0
"""With so many edges for each variable, a default search of counts ends after so much work."""
LARGE_SET_COST = 10
"""How much more the sets of such a graph cost to count than the usual small ones."""


class Ges(Method):
    key, title, Options, ignores = "ges", "GES", RestartOptions, ("neighbourhood",)
    description = (
        "Greedy equivalence search: adds, removes and turns edges. You can replay its path step by step."
    )

    def run(self, run: Graphs, start: MixedGraph, options: RestartOptions, rng: Generator) -> Steps[Findings]:
        path, notes = [start], set[str]()
        _limit_by_default(run, options)
        with suppress(Interrupted):
            climber = _climber(run, start)
            notes = climber.notes
            if ges(climber, path).weak_insertions <= 0:
                notes.add(
                    f"GES stopped adding edges that gain under {WEAK_GAIN:g} in log score, as there were "
                    "very many. That happens when variables determine others; an edge penalty keeps such "
                    "edges out."
                )
            notes = notes.union(*(yield from _further_runs(_ges_run, run, options, rng)))
        return Findings(path=path, notes=sorted(notes))


class EssentialExact(Exact):
    ignores = Ges.ignores

    def run(self, run: Graphs, start: MixedGraph, options: Any, rng: Generator) -> Steps[Findings]:
        space = _space(run)
        if len(space.names) > MAX_EXACT:
            raise EgvizError(
                f"Exact search takes at most {MAX_EXACT} variables, and the data has {len(space.names):,}; "
                "use the method auto."
            )
        # This leaves a good answer if the search is stopped before its proof is complete.
        ges(_climber(run, start), [])
        if space.enumerable:
            return (yield from enumerate_space(run))
        whole = Optimum(space, run, -math.log(options.c)).keep_best()
        with suppress(Interrupted):
            explore_near_best(space, run, options.c)
        gaps = "The best model is proven, but the list of its runners-up may have gaps."
        return Findings(proven=True, notes=[] if whole else [gaps])


class Order(Method):
    key, title, Options, ignores = "order", "Order search", RestartOptions, Ges.ignores
    description = (
        "Moves one variable at a time to its best place in an order. It is at its best in dense graphs."
    )

    def run(self, run: Graphs, start: MixedGraph, options: RestartOptions, rng: Generator) -> Steps[Findings]:
        return _by_orders(_order_run, run, start, options, rng)


class EssentialAuto(Auto):
    Options, ignores = RestartOptions, Ges.ignores

    def run(self, run: Graphs, start: MixedGraph, options: RestartOptions, rng: Generator) -> Steps[Findings]:
        space, count = _space(run), len(start.nodes)
        if space.enumerable or (
            count <= QUICK_VARIABLES and 2**count * space.gains.marginals.subset_cost <= QUICK_SECONDS
        ):
            return EssentialExact().run(run, start, options, rng)
        return _by_orders(_auto_run, run, start, options, rng)


_Begin = Callable[[Graphs, MixedGraph, Generator], Orders]


def _by_orders(
    begin: _Begin, run: Graphs, start: MixedGraph, options: RestartOptions, rng: Generator
) -> Steps[Findings]:
    """With a budget and no further runs to spend it on, the first goes on until it is gone."""
    notes = set[str]()
    _limit_by_default(run, options)
    with suppress(Interrupted):
        orders = begin(run, start, rng)
        notes |= yield from _improved(orders, run)
        notes = notes.union(*(yield from _further_runs(partial(_another_run, begin), run, options, rng)))
        explore_near_best(_space(run), run, options.c)
        while options.budgeted and (options.restarts or 1) == 1:
            best = orders.best_score
            yield from orders.improve()
            if orders.best_score > best:
                notes |= ges(_climber(run, orders.best()), []).notes
                explore_near_best(_space(run), run, options.c)
    return Findings(notes=sorted(notes))


def _limit_by_default(run: Graphs, options: RestartOptions) -> None:
    if not options.budgeted and (options.restarts or 1) == 1:
        _end_if_crowded(run, CROWDED_SECONDS)


def _end_if_crowded(run: Graphs, seconds: float) -> None:
    """The `seconds` are estimated from the models scored, so that a seed gives one result."""
    if not (marginals := _space(run).gains.marginals).cheap_rows:
        models = seconds / (LARGE_SET_COST * marginals.subset_cost)
        # It is asked at every step, but the best model changes only with the best score.
        crowded = lru_cache(1)(lambda score: is_crowded(run.best_model))
        run.out_of_work = lambda: run.evaluated > models and crowded(run.best_score)


def is_crowded(graph: MixedGraph) -> bool:
    arrows, lines = sum(map(int.bit_count, graph.pa)), sum(map(int.bit_count, graph.nb)) // 2
    return arrows + lines > CROWDED * len(graph.nodes)


def _improved(orders: Orders, run: Graphs) -> Steps[set[str]]:
    """GES has the last word, as it adds the weak edges that the search over orders leaves out."""
    yield from orders.improve()
    return ges(_climber(run, orders.best()), []).notes


def _order_run(run: Graphs, start: MixedGraph, rng: Generator) -> Orders:
    return Orders(_space(run), run, start, rng, weak_edges=len(start.nodes) <= MANY_VARIABLES)


def _auto_run(run: Graphs, start: MixedGraph, rng: Generator) -> Orders:
    """GES puts off directing an edge, and so needs fewer marginals for a good start than orders do."""
    if is_sparing(_space(run)):
        climber = _climber(run, start)
        if len(start.nodes) > MANY_VARIABLES:
            climber.weak_insertions = 0
            start = ges(climber, []).record()
        else:
            start = kick_and_climb(ges(climber, []), rng).record()
    return _order_run(run, start, rng)


def _another_run(
    begin: _Begin, run: Graphs, start: MixedGraph, options: RestartOptions, rng: Generator
) -> Steps[set[str]]:
    return _improved(begin(run, start, rng), run)


def _further_runs(
    climb: Climb[MixedGraph, set[str]], run: Graphs, options: RestartOptions, rng: Generator
) -> Steps[Sequence[set[str]]]:
    if (runs := (options.restarts or 1) - 1) == 0:
        return ()
    return (yield from restarted(climb, runs, run, run.space.random_model(rng), options, rng))


def _ges_run(run: Graphs, start: MixedGraph, options: RestartOptions, rng: Generator) -> set[str]:
    return ges(_climber(run, start), []).notes


def _climber(run: Graphs, start: MixedGraph) -> Climber:
    return Climber(_space(run), run, start, max(len(start.nodes), MANY_VARIABLES))


def _space(run: Graphs) -> EssentialSpace:
    return cast(EssentialSpace, run.space)


def explore_near_best(space: EssentialSpace, run: Run[MixedGraph], c: float) -> None:
    """Score the inclusion boundaries of the best models, best first, to fill the list of runners-up."""
    run.stage, run.fraction = "Collecting the near-best models", None
    explored: set[Hashable] = set()
    for _ in range(MOST_EXPLORED):
        kept = next((kept for kept in run.ranked() if kept.key not in explored), None)
        if kept is None or kept.log_score < run.best_score + 2 * math.log(c):
            return
        explored.add(kept.key)
        with suppress(CliquesTooLarge):  # the best model stands without its runners-up
            run.scan(Boundary(space, kept.model))


def quick_best(score: SubsetScore, start: MixedGraph, kicks: bool) -> MixedGraph:
    """Where GES from `start` ends, with or without `kicks` out of its local optimum."""
    _end_if_crowded(run := Run(EssentialSpace(score), 1), CROWDED_QUICK_SECONDS)
    with suppress(Interrupted):
        climber = ges(_climber(run, start), [])
        return (kick_and_climb(climber, default_rng(0)) if kicks else climber).record()
    return run.best_model
