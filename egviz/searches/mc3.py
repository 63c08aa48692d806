"""MC³ (Madigan and York, 1995): a Metropolis-Hastings chain whose visits follow the posterior over models.

Single moves cross slowly between modes. So where there are several chains, one that is among the best models
known is now and then redrawn from those in proportion to their posterior. That is a Gibbs step, and leaves
the posterior as it is.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from egviz.searches.chain import Places, Stretch, run_stretch
from egviz.searches.edges import EdgeTally
from egviz.searches.ledger import Ledger
from egviz.searches.options import SearchOptions
from egviz.searches.parts import in_parts
from egviz.searches.shortlist import Kept
from egviz.searches.space import M
from egviz.searches.weights import normalised

FIRST_ROUND = 100
BURN_IN = 0.2
MIN_STEPS, MAX_STEPS = 2_000, 200_000
JUMP_TARGETS = 3_000
MAX_DRAWS = 1_000


class Convergence(NamedTuple):
    """How well the chains agree on the probabilities of adjacencies and arrows, after burn-in."""

    chains: int
    steps: int
    """In each chain."""
    acceptance: float
    spread: float
    """The largest difference between two chains."""
    standard_error: float
    """The largest standard error, from the scatter between the halves of all the chains."""
    agree: bool


def mc3(
    ledger: Ledger[M],
    start: M,
    options: SearchOptions,
    rng: np.random.Generator,
    scout: Callable[[Ledger[M], SearchOptions], list[Kept[M]]] | None = None,
) -> Iterator[object]:
    """One chain from `start` and the others from random models, in rounds, until they agree.

    Chains that all miss a mode agree too. So when they first agree, `scout` finds the best models by other
    means. If the chains had missed any that matter, they jump to those as well, and the count starts afresh.
    """
    limit = options.iterations or (math.inf if options.budgeted else MAX_STEPS)
    lasts: list[M | None] = [start, *[None] * (options.chains - 1)]
    rounds: list[list[Stretch[M]]] = []
    places, steps = Places(), 0
    ledger.stage = "Running chains"
    while steps < limit:
        length = int(min(max(FIRST_ROUND, steps // 4), limit - steps))
        seeds = rng.integers(2**63, size=options.chains).tolist()
        targets = ledger.ranked()[:JUMP_TARGETS] if options.jumps and options.chains > 1 else []
        parts = [
            partial(run_stretch, m, length, s, places, targets) for m, s in zip(lasts, seeds, strict=True)
        ]
        stretches: list[Stretch[M]] = []
        yield from in_parts(ledger, parts, stretches)
        rounds.append(stretches)
        lasts, steps = _next_starts(ledger, stretches, options), steps + length
        if options.iterations:
            ledger.fraction = steps / limit
        state = _summarise(ledger, rounds, steps, options)
        if state is not None and state.agree and scout is not None and options.jumps:
            verdict = ledger.edges, ledger.convergence, ledger.draws
            ledger.edges, ledger.convergence, ledger.draws = None, None, []
            missed, scout = _missed_share(ledger, scout(ledger, options)), None
            if missed > options.tolerance:
                rounds, steps = [], 0
                continue
            ledger.edges, ledger.convergence, ledger.draws = verdict
        if state is None or options.iterations:
            continue
        if state.standard_error <= options.tolerance and steps >= MIN_STEPS:
            return
        needed = steps * (state.standard_error / options.tolerance) ** 2
        if steps >= 5 * MIN_STEPS and needed > 25 * limit:
            return


def _next_starts(
    ledger: Ledger[M], stretches: Sequence[Stretch[M]], options: SearchOptions
) -> list[M | None]:
    """A chain trapped in a mode of negligible mass joins the others, if two of them are among the best."""
    at_home = [s.last for s in stretches if ledger.best_score - 1 < s.log_mass < math.inf]
    negligible = ledger.best_score + math.log(options.tolerance / 10)
    rescue = options.jumps and len(at_home) >= 2
    return [at_home[0] if rescue and s.log_mass < negligible else s.last for s in stretches]


def _missed_share(ledger: Ledger[M], scouted: Sequence[Kept[M]]) -> float:
    """Enter the scouted models, and say what share of the known posterior the chains had not met."""
    met = {kept.key for kept in ledger.ranked()}
    for kept in scouted:
        ledger.keep(kept.model, kept.log_score)
    known = ledger.ranked()
    return float(
        normalised([kept.log_score for kept in known])[[kept.key not in met for kept in known]].sum()
    )


def _summarise(
    ledger: Ledger[M], rounds: Sequence[Sequence[Stretch[M]]], steps: int, options: SearchOptions
) -> Convergence | None:
    ends = np.cumsum([stretches[0].tally.total for stretches in rounds])
    first = int(np.abs(ends - BURN_IN * steps).argmin()) + 1
    middle = int(np.abs(ends - (1 + BURN_IN) / 2 * steps).argmin()) + 1
    if not first < middle < len(rounds):
        return None
    chains = list(zip(*rounds, strict=True))
    spans = slice(first, middle), slice(middle, None)
    halves = [EdgeTally.pooled([s.tally for s in chain[span]]) for chain in chains for span in spans]
    wholes = [EdgeTally.pooled(halves[i : i + 2]) for i in range(0, len(halves), 2)]
    error = float(EdgeTally.shares(halves).std(axis=0, ddof=1).max(initial=0.0)) / math.sqrt(len(halves))
    spread = float(np.ptp(EdgeTally.shares(wholes), axis=0).max(initial=0.0))
    agree = len(chains) > 1 and steps >= MIN_STEPS and error <= 2 * options.tolerance
    acceptance = sum(s.accepted for chain in chains for s in chain) / (steps * len(chains))
    ledger.convergence = Convergence(len(chains), steps, acceptance, spread, error, agree)
    ledger.stage = f"Running chains, which differ by up to {spread:.2f} on an edge"
    ledger.edges, ledger.draws = None, []
    if agree:
        ledger.edges = EdgeTally.pooled(wholes).probabilities(ledger.space.names, "chains", error)
        ledger.draws = _thinned([s for chain in chains for s in chain[first:]])
    return ledger.convergence


def _thinned(stretches: Sequence[Stretch[M]]) -> list[M]:
    """Draws at equal intervals of steps, although longer rounds kept fewer per step."""
    draws = [model for stretch in stretches for model in stretch.draws]
    ends = np.cumsum([s.tally.total / len(s.draws) for s in stretches for _ in s.draws])
    return [draws[i] for i in ends.searchsorted((np.arange(MAX_DRAWS) + 0.5) / MAX_DRAWS * ends[-1])]
