"""One Metropolis-Hastings chain over models, run a stretch at a time."""

import math
from collections import Counter
from collections.abc import Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Generic, NamedTuple

import numpy as np

from egviz.searches.edges import EdgeTally
from egviz.searches.ledger import Ledger
from egviz.searches.shortlist import Kept
from egviz.searches.space import M, Neighbourhood
from egviz.searches.weights import draw, normalised

STEPS_PER_JUMP = 10
DRAWS_PER_STRETCH = 50
MAX_CACHED_NEIGHBOURS = 300_000
# A stretch says how much mass its region holds if it is this long and met fewer models than that.
MIN_TELLING_STEPS = MAX_COUNTED_MODELS = 500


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


class Places(dict[Hashable, _Place[Any]]):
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
        return Places, ()


def _chain(
    ledger: Ledger[M],
    start: M,
    rng: np.random.Generator,
    places: Places,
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


class Stretch(NamedTuple, Generic[M]):
    """One chain's share of a round."""

    last: M
    tally: EdgeTally
    accepted: int
    draws: list[M]
    log_mass: float
    """Of the region it stayed in: its favourite model's posterior over that model's share of the visits."""


def run_stretch(
    start: M | None, steps: int, seed: int, places: Places, targets: Sequence[Kept[M]], ledger: Ledger[M]
) -> Generator[object, None, Stretch[M]]:
    rng, space = np.random.default_rng(seed), ledger.space
    model = space.random_model(rng) if start is None else start
    # By identity, as a chain that stays or returns has the same object, and hashing a model is slow.
    models: dict[int, M] = {}
    visits: Counter[int] = Counter()
    draws, accepted, thinning = [], 0, max(1, steps // DRAWS_PER_STRETCH)
    tally, log_mass = EdgeTally(), math.inf
    for done, step in zip(range(steps), _chain(ledger, model, rng, places, targets), strict=False):
        models[id(step.model)] = model = step.model
        visits[id(model)] += 1
        accepted += step.accepted
        if done % thinning == 0:
            draws.append(model)
        if done + 1 == steps or len(visits) >= MAX_COUNTED_MODELS:
            favourite, most = visits.most_common(1)[0]
            if not tally.total and done + 1 == steps >= MIN_TELLING_STEPS:
                log_mass = space.log_score(models[favourite]) - math.log(most / steps)
            for identity, times in visits.items():
                tally.add(space.graph(models[identity]), times)
            models, visits = {}, Counter()
        if done + 1 == steps and step.accepted:
            model = step.neighbours.model(step.proposed)
        yield step
    if not tally.total:
        tally.add(space.graph(model), steps)
    return Stretch(model, tally, accepted, draws or [model], log_mass)
