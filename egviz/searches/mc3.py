"""MC³ (Madigan and York, 1995): a Metropolis-Hastings chain whose visits follow the posterior over models.

Single moves cross slowly between modes. So where there are several chains, one that is among the best models
known is now and then redrawn from those in proportion to their posterior. That is a Gibbs step, and leaves
the posterior as it is.
"""

import math
from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, Generic, NamedTuple

import numpy as np

from egviz.searches.edges import EdgeTally
from egviz.searches.ledger import Kept, Ledger
from egviz.searches.options import SearchOptions
from egviz.searches.parts import in_parts
from egviz.searches.space import M, Neighbourhood
from egviz.searches.weights import draw, normalised

FIRST_ROUND = 100
BURN_IN = 0.2
MIN_STEPS, MAX_STEPS = 2_000, 200_000
JUMP_TARGETS, STEPS_PER_JUMP = 3_000, 10
MAX_DRAWS = 1_000
DRAWS_PER_ROUND = 50
MAX_CACHED_NEIGHBOURS = 300_000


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


@dataclass(frozen=True)
class Mc3Step(Generic[M]):
    """Neighbour number `proposed` of `model` was proposed, and accepted or not."""

    model: M
    log_score: float
    neighbours: Neighbourhood[M]
    proposed: int
    proposed_score: float
    accepted: bool


def acceptance_chance(log_bayes_factor: float, neighbours_before: int, neighbours_after: int) -> float:
    """min(1, p(M′|D) #nbd(M) / (p(M|D) #nbd(M′))): a proposal is likelier from a small neighbourhood."""
    return math.exp(min(0.0, log_bayes_factor + math.log(neighbours_before / neighbours_after)))


class _Place(NamedTuple, Generic[M]):
    key: Hashable
    model: M
    neighbours: Neighbourhood[M]


class _Places(dict[Hashable, _Place[Any]]):
    """The neighbourhoods of recent models, since chains keep returning to the best. It does not travel."""

    held = 0

    def visit(self, ledger: Ledger[M], key: Hashable, model: M) -> _Place[M]:
        if self.held > MAX_CACHED_NEIGHBOURS:
            self.clear()
            self.held = 0
        place = self[key] = _Place(key, model, ledger.space.neighbours(model))
        self.held += len(place.neighbours)
        return place

    def __reduce__(self) -> tuple[Any, ...]:
        return _Places, ()


def _chain(
    ledger: Ledger[M],
    start: M,
    rng: np.random.Generator,
    places: _Places,
    targets: Sequence[Kept[M]],
) -> Iterator[Mc3Step[M]]:
    """One chain, without end."""
    here, score = places.visit(ledger, ledger.space.key(start), start), ledger.score(start)
    known = {kept.key for kept in targets}
    cumulative = normalised([kept.log_score for kept in targets] or [0.0]).cumsum()
    for step in count(1):
        if step % STEPS_PER_JUMP == 0 and here.key in known:
            to = targets[draw(cumulative, rng)]
            here, score = places.get(to.key) or places.visit(ledger, to.key, to.model), to.log_score
        if not (size := len(neighbours := here.neighbours)):
            return
        i, coin = int(rng.random() * size), rng.random()
        proposed = ledger.score_neighbour(neighbours, i)
        there = None
        # Most proposals would fail even if they had a single neighbour, and so need not be built.
        if proposed > -math.inf and coin < acceptance_chance(proposed - score, size, 1):
            key = neighbours.key(i)
            there = places.get(key) or places.visit(ledger, key, neighbours.model(i))
            if coin >= acceptance_chance(proposed - score, size, max(len(there.neighbours), 1)):
                there = None
        yield Mc3Step(here.model, score, neighbours, i, proposed, there is not None)
        if there is not None:
            here, score = there, proposed


class _Stretch(NamedTuple, Generic[M]):
    """One chain's share of a round."""

    last: M
    tally: EdgeTally
    accepted: int
    draws: list[M]
    log_mass: float
    """Of the region it stayed in: its favourite model's posterior over that model's share of the visits."""


def _stretch(
    start: M | None, steps: int, seed: int, places: _Places, targets: Sequence[Kept[M]], ledger: Ledger[M]
) -> Generator[object, None, _Stretch[M]]:
    rng, space = np.random.default_rng(seed), ledger.space
    model = space.random_model(rng) if start is None else start
    # By identity, as a chain that stays or returns has the same object, and hashing a model is slow.
    models: dict[int, M] = {}
    visits: Counter[int] = Counter()
    draws, accepted, thinning = [], 0, max(1, steps // DRAWS_PER_ROUND)
    tally, log_mass = EdgeTally(), math.inf
    for done, step in zip(range(steps), _chain(ledger, model, rng, places, targets), strict=False):
        models[id(step.model)] = model = step.model
        visits[id(model)] += 1
        accepted += step.accepted
        if done % thinning == 0:
            draws.append(model)
        if done + 1 == steps or len(visits) >= 500:
            favourite, most = visits.most_common(1)[0]
            if not tally.total and done + 1 == steps >= MIN_STEPS // 4:
                log_mass = space.log_score(models[favourite]) - math.log(most / steps)
            for identity, times in visits.items():
                tally.add(space.graph(models[identity]), times)
            models, visits = {}, Counter()
        if done + 1 == steps and step.accepted:
            model = step.neighbours.model(step.proposed)
        yield step
    if not tally.total:
        tally.add(space.graph(model), steps)
    return _Stretch(model, tally, accepted, draws or [model], log_mass)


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
    rounds: list[list[_Stretch[M]]] = []
    places, steps = _Places(), 0
    ledger.stage = "Running chains"
    while steps < limit:
        length = int(min(max(FIRST_ROUND, steps // 4), limit - steps))
        seeds = rng.integers(2**63, size=options.chains).tolist()
        targets = ledger.ranked()[:JUMP_TARGETS] if options.jumps and options.chains > 1 else []
        parts = [partial(_stretch, m, length, s, places, targets) for m, s in zip(lasts, seeds, strict=True)]
        stretches: list[_Stretch[M]] = []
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
    ledger: Ledger[M], stretches: Sequence[_Stretch[M]], options: SearchOptions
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
    ledger: Ledger[M], rounds: Sequence[Sequence[_Stretch[M]]], steps: int, options: SearchOptions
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


def _thinned(stretches: Sequence[_Stretch[M]]) -> list[M]:
    """Draws at equal intervals of steps, although longer rounds kept fewer per step."""
    draws = [model for stretch in stretches for model in stretch.draws]
    ends = np.cumsum([s.tally.total / len(s.draws) for s in stretches for _ in s.draws])
    return [draws[i] for i in ends.searchsorted((np.arange(MAX_DRAWS) + 0.5) / MAX_DRAWS * ends[-1])]
