"""The Gibbs sampler in a search of Gaussian graphs: edge probabilities, and starts near the top."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator
from functools import partial
from typing import TYPE_CHECKING, cast

import numpy as np

from egviz.bits import mask_of
from egviz.data.table import Floats
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.runtime import compiling
from egviz.searches.edges import EdgeTally
from egviz.searches.greedy import ROUNDING
from egviz.searches.ledger import Ledger
from egviz.searches.mc3 import BURN_IN, MAX_DRAWS, Convergence
from egviz.searches.moss import moss_run
from egviz.searches.options import SearchOptions

if TYPE_CHECKING:
    from egviz.families.gaussian.sampler import GibbsChain
    from egviz.families.gaussian.space import GaussianSpace

CLIMBS, MIN_ROUNDS = 6, 10
_LEAST_DOUBT = 0.05  # a toggle that the chain gives less chance than this is left for MOSS to try
# Budgets are in work, not time, so that a seed reproduces a run. A unit is about a microsecond.
_ROUND_WORK, _CHAIN_WORK, _CLIMB_WORK, _MOSS_WORK = 30_000, 20_000_000, 15_000_000, 400_000


def edge_chains(
    ledger: Ledger[MixedGraph], start: MixedGraph, options: SearchOptions, rng: np.random.Generator
) -> Iterator[None]:
    """Like `mc3`, it leaves edges and draws in the ledger only if the chains agree. A step is one sweep."""
    space = cast("GaussianSpace", ledger.space)
    chains = _chains(ledger, start, options.chains, rng)
    sweeps, size = _sweeps_per_round(space), len(space.names)
    rounds = max(MIN_ROUNDS, _CHAIN_WORK // (sweeps * _sweep_work(size) * len(chains)))
    rounds = math.ceil(options.iterations / sweeps) if options.iterations else rounds
    totals, graphs = [np.zeros((len(chains), size, size))], []
    ledger.stage = "Running chains"
    try:
        for done in range(1, rounds + 1):
            chances = []
            for chain in chains:
                ledger.spend()
                chances.append(chain.run(sweeps))
                yield
            totals.append(totals[-1] + chances)
            graphs.append([chain.nb for chain in chains])
            if done < max(3, min(MIN_ROUNDS, rounds)):
                continue
            state = ledger.convergence = _convergence(totals, sweeps, options)
            precision = options.tolerance / max(state.standard_error, options.tolerance)
            ledger.stage = f"Running chains, which differ by up to {state.spread:.2f} on an edge"
            ledger.fraction = max(done / rounds, precision**2)
            if precision == 1 and not options.iterations:
                return
    finally:  # also when time runs out
        if ledger.convergence and ledger.convergence.agree:
            first = math.ceil(BURN_IN * len(graphs))
            _publish(
                ledger, (totals[-1] - totals[first]).sum(axis=0) * sweeps, (len(graphs) - first) * sweeps
            )
            kept = [nb for each in graphs[first:] for nb in each]
            ledger.draws = [space.from_adjacency(nb) for nb in kept[:: -(-len(kept) // MAX_DRAWS)]]


def sample_and_climb(
    ledger: Ledger[MixedGraph], start: MixedGraph, options: SearchOptions, rng: np.random.Generator
) -> Iterator[object]:
    """Climb from the median graphs of a few short chains, then let MOSS explore around the best summit."""
    space = cast("GaussianSpace", ledger.space)
    ledger.score(start)
    climbs, work = options.restarts or CLIMBS, 0.0
    limit = math.inf if options.budgeted or options.restarts else _CLIMB_WORK
    for k in range(climbs):
        ledger.begin(f"Climb {k + 1} of {climbs}", k / (climbs + 1))
        (chain,) = _chains(ledger, space.random_model(rng) if k else start, 1, rng)
        chances = np.zeros(1)
        for _ in range(4):  # each round counts as much as all before it, so the start fades
            chances = (chances + chain.run(min(_sweeps_per_round(space), 100))) / 2
            ledger.spend()
        median = space.from_adjacency(tuple(mask_of(np.flatnonzero(row > 0.5).tolist()) for row in chances))
        work += yield from _climb(
            ledger, median if ledger.score(median) > -math.inf else start, chances, limit - work
        )
        if work > limit:
            if not k:
                ledger.notes.append(
                    "The graph is so large that the search ended while still climbing. A time limit lets it "
                    "go on, and a penalty per edge makes it sparser and quicker."
                )
            return
    ledger.begin("Exploring around the best graph", climbs / (climbs + 1))
    steps = _MOSS_WORK // (_fit_work(ledger.best_model) * len(space.free_pairs))
    yield from zip(range(max(steps, 1)), moss_run(ledger, ledger.best_model, options, rng), strict=False)


def _climb(
    ledger: Ledger[MixedGraph], model: MixedGraph, chances: Floats, limit: float
) -> Generator[None, None, int]:
    """Take each toggle that helps, trying first those that the chain most disagrees with. Gives its work."""
    space = cast("GaussianSpace", ledger.space)
    score, neighbours = ledger.score(model), space.neighbours(model)
    work, cost, improved = 0, _fit_work(model), True
    while improved and work <= limit:
        improved = False
        doubt = np.array([abs(chances[a, b] - (model.nb[a] >> b & 1)) for a, b in space.free_pairs])
        for i in np.argsort(doubt, kind="stable")[::-1][: np.sum(doubt >= _LEAST_DOUBT)].tolist():
            if (proposed := ledger.score_neighbour(neighbours, i)) > score + ROUNDING:
                model, score, improved = neighbours.model(i), proposed, True
                neighbours, cost = space.neighbours(model), _fit_work(model)
                yield
            if (work := work + cost) > limit:
                break
    return work


def _chains(
    ledger: Ledger[MixedGraph], start: MixedGraph, count: int, rng: np.random.Generator
) -> list[GibbsChain]:
    """One from `start`, and the others from random graphs."""
    from egviz.families.gaussian.sampler import GibbsChain  # loads numba

    space = cast("GaussianSpace", ledger.space)
    starts = [start, *(space.random_model(rng) for _ in range(count - 1))]
    chains = [GibbsChain(space.score, space.adjacency(graph), space.free_pairs, rng) for graph in starts]
    compiling.load(ledger, partial(chains[0].run, 1))
    return chains


def _convergence(totals: list[Floats], sweeps: int, options: SearchOptions) -> Convergence:
    """`totals[r]` is each chain's sum of edge probabilities over r rounds."""
    last = len(totals) - 1
    first = math.ceil(BURN_IN * last)
    middle = (first + last) // 2
    halves = np.concatenate([(totals[b] - totals[a]) / (b - a) for a, b in ((first, middle), (middle, last))])
    error = float(halves.std(axis=0, ddof=1).max()) / math.sqrt(len(halves))
    spread = float(np.ptp(totals[last] - totals[first], axis=0).max()) / (last - first)
    # Twice what MC³ is allowed: the worst of hundreds of uncertain edges overstates the typical error.
    agree = len(halves) > 2 and error <= 4 * options.tolerance
    return Convergence(len(halves) // 2, last * sweeps, 1.0, spread, error, agree)


def _publish(ledger: Ledger[MixedGraph], weights: Floats, sweeps: int) -> None:
    names, tally, state = ledger.space.names, EdgeTally(), ledger.convergence
    assert state is not None
    tally.total = sweeps * state.chains
    for a, b in np.argwhere(np.triu(weights, 1)):
        tally.weights[Edge(names[a], names[b], False)] = float(weights[a, b])
    ledger.edges = tally.probabilities(names, "chains", state.standard_error)


def _sweep_work(size: int) -> int:
    return 1 + size**2 // 8 + size**4 // 7_000


def _sweeps_per_round(space: GaussianSpace) -> int:
    return min(max(_ROUND_WORK // _sweep_work(len(space.names)), 3), 100)


def _fit_work(graph: MixedGraph) -> int:
    """A fit factorises a matrix with a row for each vertex and edge."""
    rows = len(graph.nb) + sum(map(int.bit_count, graph.nb)) // 2
    return 20 + rows**2 // 60 + rows**3 // 16_000
