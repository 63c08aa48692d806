"""The posterior by the best means to hand: enumeration, independent draws or chains. And the bootstrap."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from egviz.data.covariance import Covariance
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.formats.data import as_covariance
from egviz.graphs.mixed import MixedGraph
from egviz.searches.chains import run_chains
from egviz.searches.method import Findings, SearchOptions, Steps, finished, method_steps, methods_of, resolved
from egviz.searches.methods.exact import enumerate_space
from egviz.searches.methods.mc3 import JUMP_TARGETS, MAX_STEPS, MIN_STEPS, Mc3Sampler
from egviz.searches.parts import in_parts
from egviz.searches.posterior import EdgeProbabilities, edge_weights
from egviz.searches.rescoring import as_accurate, reweighed
from egviz.searches.run import Interrupted, Run
from egviz.searches.space import M

# Unless chains are asked for by name or given a time, MC³ gets about this many seconds' work.
CHAIN_WORK = 30.0
MIN_REPLICATES = 20
MAX_REPLICATE_RUNS = 3


def weigh_edges(
    run: Run[M], found: Findings, best: Iterable[M], options: SearchOptions, seconds: float | None
) -> tuple[Findings, EdgeProbabilities | None, dict[str, Any]]:
    """The findings with their edges; the bootstrap's, if asked for; and options that lead straight there.

    Good models that the chains met are offered to the `run`.
    """
    deadline = math.inf if seconds is None else run.elapsed + seconds
    notes, frequencies, replay = list(found.notes), None, dict[str, Any](edges=False)
    best = list(best)
    if options.edges == "chains" and found.posterior and found.posterior.basis != "chains":
        found = replace(found, posterior=None)
    try:
        if found.posterior is None or options.edges == "bootstrap":
            run.space.prepare(run.load)
        if options.edges is True and found.posterior is None and run.space.enumerable:
            side = run.subrun(seconds=(deadline - run.elapsed) / 2)
            with suppress(Interrupted):
                every = finished(enumerate_space(side))
                every = reweighed(run, every, best[: options.finalists], options.seed)
                found = replace(found, posterior=every.posterior)
        if options.edges != "bootstrap" and found.posterior is None:
            sampled = _sampled(run, best, options, seconds)
            notes += sampled.notes
            found = replace(
                found,
                posterior=sampled.posterior,
                convergence=sampled.convergence,
                unsettled=sampled.unsettled,
            )
        if options.edges == "bootstrap":
            frequencies, replicates = _bootstrap(run, options, deadline, notes)
            replay = {"edges": "bootstrap", "replicates": replicates} if frequencies else replay
    except Interrupted:
        pass
    except EgvizError as error:
        notes.append(str(error))
    state, weighed = found.convergence, found.posterior or found.unsettled
    if weighed and not frequencies:
        replay = {"edges": "chains" if weighed.basis == "chains" else True}
        if state and weighed.basis != "enumeration":
            replay |= {name: getattr(options, name) for name in ("chains", "tolerance", "jumps")}
            replay["chain_steps"] = state.steps
    elif not frequencies:
        if state:
            notes.append(
                f"After {state.steps:,} steps each, it was too soon to tell whether the chains agree."
            )
        notes.append("Edge probabilities were not reached; allow more time, or ask for the bootstrap.")
    return replace(found, notes=notes), frequencies, replay


def _sampled(run: Run[M], best: Sequence[M], options: SearchOptions, seconds: float | None) -> Findings:
    space, rng, most = run.space, np.random.default_rng([options.seed, 1]), MAX_STEPS
    options = options.changed(chains=max(options.chains, 2))
    side = run.subrun(seconds=seconds, top=JUMP_TARGETS)
    if seconds is None and options.edges is True and not options.chain_steps:
        most = min(most, int(CHAIN_WORK / (options.chains * space.step_seconds(best[0]))))
    with suppress(Interrupted):
        sampler = None
        if options.edges is True:
            sampler = space.independent_sampler(
                options.chains, np.random.default_rng([options.seed, 3]), side.load, side.spend
            )
        if (sampler := sampler or space.sampler(best[0], options.chains, rng, side.load)) is None:
            if most < MIN_STEPS:
                return Findings()
            for model in best[:JUMP_TARGETS]:
                side.score(model)
            sampler = Mc3Sampler(side, best[0], options, rng, most)
        found = finished(run_chains(side, sampler, options.tolerance, options.chain_steps))
        for model, log_score in sampler.finds() if found.posterior or found.unsettled else ():
            run.keep(model, log_score)
        if sampler.accurate:
            return as_accurate(space, found)
        return reweighed(run, found, best[: options.finalists], options.seed)
    return Findings()


def _bootstrap(
    run: Run[M], options: SearchOptions, deadline: float, notes: list[str]
) -> tuple[EdgeProbabilities | None, int]:
    _records(run)
    seeds = np.random.default_rng([options.seed, 2]).integers(2**63, size=options.replicates).tolist()
    winners: list[MixedGraph | None] = []
    with suppress(Interrupted):
        side = run.subrun(seconds=deadline - run.elapsed)
        finished(in_parts(side, [partial(_replicate, seed) for seed in seeds], winners, "Resample"))
    graphs = [graph for graph in winners if graph is not None]
    if refused := len(winners) - len(graphs):
        notes.append(f"{refused} resamples were left out, as a column became constant or collinear.")
    if len(graphs) < min(MIN_REPLICATES, options.replicates):
        return None, 0
    shares = {edge: times / len(graphs) for edge, times in edge_weights((g, 1) for g in graphs).items()}
    found, errors = EdgeProbabilities.of(run.space, shares, "bootstrap", len(graphs)), {}
    for edge in found.edges:
        variance = max(p * (1 - p) for p in (edge.weight, edge.forward, edge.backward))
        errors[frozenset(edge[:2])] = math.sqrt(variance / len(graphs))
    return found.with_errors(errors), len(winners)


def _records(run: Run[Any]) -> Table:
    data = run.space.problem.data if run.space.problem else None
    if (records := data.records if isinstance(data, Covariance) else data) is None:
        raise EgvizError("The bootstrap needs the data's records, which this search was not given.")
    return records


def _replicate(seed: int, run: Run[Any]) -> Steps[MixedGraph | None]:
    """The graph of the best model that a quick search finds on a resample of the rows."""
    problem, table = run.space.problem, _records(run)
    assert problem is not None
    table = table.reweighted(np.random.default_rng(seed).multinomial(table.rows, table.weights / table.rows))
    try:
        # As records, a column of 0 and 1 would be scored as a category.
        space = problem.space(table if isinstance(problem.data, Table) else as_covariance(table))
    except EgvizError:
        return None
    quick = resolved(space, method="ges" if "ges" in methods_of(space.methods) else "greedy", seed=seed)
    side = run.subrun(space)
    restarts = min(quick.given().get("restarts", 1), MAX_REPLICATE_RUNS)
    yield from method_steps(side, space.empty(), quick.changed(restarts=restarts))
    run.spend()  # an unfinished search has no winner
    return space.graph(side.best_model)
