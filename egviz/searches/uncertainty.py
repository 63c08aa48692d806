"""Edge probabilities by the best means to hand: enumeration, chains that agree, or else the bootstrap.

Probabilities renormalised over the models that a search kept are never offered: they overstate the truth.
"""

import math
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.formats.data import as_covariance
from egviz.graphs.mixed import MixedGraph
from egviz.searches.edges import EdgeProbabilities, EdgeTally
from egviz.searches.exact import exact
from egviz.searches.families import Data, Source, make_space
from egviz.searches.ledger import Ledger, Spent
from egviz.searches.mc3 import JUMP_TARGETS, mc3
from egviz.searches.methods import method_steps, methods_of, resolved, scout
from egviz.searches.options import SearchOptions
from egviz.searches.parts import in_parts
from egviz.searches.result import ScoredModel
from egviz.searches.space import M

CHAIN_SECONDS = 30.0
MIN_REPLICATES = 20
MAX_REPLICATE_RUNS = 3


def weigh_edges(
    ledger: Ledger[M], found: Sequence[ScoredModel[M]], options: SearchOptions, seconds: float | None
) -> None:
    """Set `ledger.edges`, or note why there are none, in `seconds` more."""
    deadline = math.inf if seconds is None else ledger.elapsed + seconds
    try:
        ledger.space.prepare(ledger)
        if options.edges is True and ledger.edges is None:
            _enumerate(ledger, deadline)
        if options.edges != "bootstrap" and ledger.edges is None and ledger.convergence is None:
            _run_chains(ledger, found, options, seconds)
        if options.edges == "bootstrap" or (options.edges is True and ledger.edges is None):
            ledger.edges = None
            _bootstrap(ledger, options, deadline)
    except Spent:
        pass
    except EgvizError as error:
        ledger.notes.append(str(error))
    if ledger.convergence and not ledger.convergence.agree:
        ledger.notes.append(
            f"The Markov chains did not agree: after {ledger.convergence.steps:,} steps each, they differ "
            f"by up to {ledger.convergence.spread:.2f} on an edge."
        )
    if ledger.edges is None:
        ledger.notes.append("Edge probabilities were not reached; allow more time.")
    elif ledger.space.approximate():
        ledger.edges = ledger.edges.model_copy(update={"approximate": True})


def _enumerate(ledger: Ledger[M], deadline: float) -> None:
    space = ledger.space
    ledger.begin("Weighing every model")
    if (matrices := space.exact_edges()) is not None:
        ledger.edges = EdgeProbabilities.from_matrices(space.names, *matrices)
    elif space.every_model() is not None:
        with ledger.aside(seconds=(deadline - ledger.elapsed) / 2) as side:
            deque(exact(side, space.empty(), SearchOptions(edges=True), np.random.default_rng(0)), maxlen=0)
            ledger.edges = side.edges


def _run_chains(
    ledger: Ledger[M], found: Sequence[ScoredModel[M]], options: SearchOptions, seconds: float | None
) -> None:
    own = SearchOptions(
        method="mc3", chains=max(options.chains, 2), tolerance=options.tolerance, jumps=options.jumps
    )
    if options.chain_steps:
        own = own.changed(iterations=options.chain_steps)
    if seconds is not None:
        seconds = seconds if options.edges == "chains" else seconds / 2
    elif options.max_models is None and options.edges is True:
        seconds = CHAIN_SECONDS
    with ledger.aside(seconds=seconds, top=JUMP_TARGETS) as side:
        try:
            for scored in found[:JUMP_TARGETS]:
                side.score(scored.model)
            rng = np.random.default_rng([options.seed, 1])
            chains = ledger.space.edge_chains() or partial(mc3, scout=scout)
            deque(chains(side, found[0].model, resolved(ledger.space, own), rng) or (), maxlen=0)
        finally:
            ledger.edges, ledger.convergence, ledger.draws = side.edges, side.convergence, side.draws


def _bootstrap(ledger: Ledger[M], options: SearchOptions, deadline: float) -> None:
    _records(ledger.space.source)
    seeds = np.random.default_rng([options.seed, 2]).integers(2**63, size=options.replicates).tolist()
    winners: list[MixedGraph | None] = []
    with suppress(Spent), ledger.aside(seconds=deadline - ledger.elapsed) as side:
        deque(in_parts(side, [partial(_replicate, seed) for seed in seeds], winners, "Resample"), maxlen=0)
    tally = EdgeTally()
    for graph in winners:
        if graph is not None:
            tally.add(graph)
    if refused := len(winners) - round(tally.total):
        ledger.notes.append(f"{refused} resamples were left out, as a column became constant or collinear.")
    if tally.total >= min(MIN_REPLICATES, options.replicates):
        shares = EdgeTally.shares([tally])
        error = math.sqrt((shares * (1 - shares)).max(initial=0.0) / tally.total)
        ledger.edges = tally.probabilities(ledger.space.names, "bootstrap", error)
        ledger.replicates = len(winners)


def _records(source: Source | None) -> Table:
    records = source and (source.data if isinstance(source.data, Table) else source.data.records)
    if records is None:
        raise EgvizError("The bootstrap needs the data's records, which this search was not given.")
    return records


def _replicate(seed: int, ledger: Ledger[Any]) -> Generator[object, None, MixedGraph | None]:
    """The graph of the best model that a quick search finds on a resample of the rows."""
    source = ledger.space.source
    assert source is not None
    table, rng = _records(source), np.random.default_rng(seed)
    data: Data = table.reweighted(rng.multinomial(table.rows, table.weights / table.rows))
    try:
        if not isinstance(source.data, Table):  # As records, a column of 0 and 1 would be scored as counts.
            data = as_covariance(data)
        space = make_space(source.family, data, source.settings)
    except EgvizError:
        return None
    method = "ges" if "ges" in methods_of(space) else "greedy"
    quick = resolved(space, SearchOptions(method=method, seed=seed))
    quick = quick.changed(restarts=min(quick.restarts or 1, MAX_REPLICATE_RUNS))
    with ledger.aside(space=space) as side:
        yield from method_steps(side, space.empty(), quick)
    return space.graph(side.best_model)
