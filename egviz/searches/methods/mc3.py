"""MC³ (Madigan and York, 1995): a Metropolis-Hastings chain whose visits follow the posterior over models.

Single moves cross slowly between modes. So where there are several chains, one that is among the best models
known is now and then redrawn from those in proportion to their posterior. That is a Gibbs step, and leaves
the posterior as it is.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, Generic, NamedTuple

import numpy as np

from egviz.cache import BoundedCache
from egviz.graphs.mixed import Edge
from egviz.searches.chains import run_chains
from egviz.searches.method import Method, SearchOptions, Steps, finished, method_steps, resolved
from egviz.searches.methods.local import StepOptions
from egviz.searches.parts import in_parts
from egviz.searches.posterior import draw, edge_weights, normalised
from egviz.searches.run import Kept, Run
from egviz.searches.space import M, Neighbourhood, Round, Sampler, Tick

FIRST_ROUND, MIN_STEPS, MAX_STEPS = 100, 2_000, 200_000
STEPS_PER_JUMP, JUMP_TARGETS = 10, 3_000
DRAWS_PER_SEGMENT = 50
MAX_CACHED_NEIGHBOURS = 300_000
# A segment says how much mass its region holds if it is this long and met fewer models than that.
MIN_TELLING_STEPS = MAX_COUNTED_MODELS = 500


class Mc3(Method):
    key, title, keeps = "mc3", "MC³", JUMP_TARGETS
    description = (
        "Markov chains whose visits follow the posterior, so they also give each edge's probability."
    )

    class Options(StepOptions):
        samples = True

    def run(self, run: Run[Any], start: Any, options: Options, rng: np.random.Generator) -> Any:
        sampler = Mc3Sampler(run, start, options, rng, math.inf if options.budgeted else MAX_STEPS)
        return run_chains(run, sampler, options.tolerance, options.iterations)

    def racing(self, max_models: int) -> Mapping[str, Any]:
        return {"chains": 1, "iterations": max_models}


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


class _State(NamedTuple, Generic[M]):
    key: Hashable
    model: M
    neighbours: Neighbourhood[M]


States = BoundedCache[Hashable, _State[Any]]
"""The neighbourhoods of recent models, since chains keep returning to the best."""


class _Segment(NamedTuple, Generic[M]):
    """One chain's part of a round."""

    last: M
    edges: Counter[Edge]
    accepted: int
    draws: list[M]
    log_mass: float
    """Of the region it stayed in: its favourite model's posterior over that model's share of the visits."""


class Mc3Sampler(Sampler[M]):
    """One chain from `start`, and the others from random models."""

    least_steps = MIN_STEPS

    def __init__(
        self, run: Run[M], start: M, options: SearchOptions, rng: np.random.Generator, most_steps: float
    ) -> None:
        self._run, self._options, self._rng, self.most_steps = run, options, rng, most_steps
        self._starts: list[M | None] = [start, *[None] * (options.chains - 1)]
        self._states = States(MAX_CACHED_NEIGHBOURS, weigh=_size)
        self.edges = []

    def round_steps(self, done: int) -> int:
        return max(FIRST_ROUND, done // 4)

    def advance(self, steps: int, tick: Tick) -> Steps[Round[M]]:
        run, options = self._run, self._options
        seeds = self._rng.integers(2**63, size=options.chains).tolist()
        targets = run.ranked()[:JUMP_TARGETS] if options.jumps and options.chains > 1 else []
        chains = zip(self._starts, seeds, strict=True)
        segments: list[_Segment[M]] = []
        yield from in_parts(
            run, [partial(_segment, *c, steps, self._states, targets) for c in chains], segments
        )
        # A chain trapped in a mode of negligible mass joins the others, if two of them are among the best.
        at_home = [s.last for s in segments if run.best_score - 1 < s.log_mass < math.inf]
        negligible = run.best_score + math.log(options.tolerance / 10)
        rescue = options.jumps and len(at_home) >= 2
        self._starts = [at_home[0] if rescue and s.log_mass < negligible else s.last for s in segments]
        self.edges = list(dict.fromkeys([*self.edges, *(edge for s in segments for edge in s.edges)]))
        return Round(
            np.array([[s.edges[edge] for edge in self.edges] for s in segments]) / steps,
            [model for s in segments for model in s.draws],
            sum(s.accepted for s in segments) / (steps * len(segments)),
        )

    def missed_a_mode(self) -> bool:
        """Chains that all miss a mode agree too, so `auto` and the space look for one, outside the budget."""
        run, space = self._run, self._run.space
        if not self._options.jumps:
            return False
        auto, side = resolved(space, seed=self._options.seed), run.subrun(top=Method.keeps)
        side.max_models, side.report = auto.max_models, lambda _: run.begin("Checking for missed modes")
        if not finished(method_steps(side, space.empty(), auto)).proven:
            rng = np.random.default_rng([self._options.seed, 4])
            for model, log_score in space.scouted(side.best_model, rng, run.load, run.spend):
                side.keep(model, log_score)
        run.spend()
        met = {kept.key for kept in run.ranked()}
        for kept in side.ranked():
            run.keep(kept.model, kept.log_score)
        known = run.ranked()
        missed = normalised([kept.log_score for kept in known])[[kept.key not in met for kept in known]]
        return bool(missed.sum() > self._options.tolerance)


def _size(state: _State[Any]) -> int:
    return len(state.neighbours)


def _chain(
    run: Run[M], start: M, rng: np.random.Generator, states: States, targets: Sequence[Kept[M]]
) -> Iterator[Mc3Step[M]]:
    """One chain, without end."""

    def visit(key: Hashable, model: M) -> _State[M]:
        state = states[key] = _State(key, model, run.space.neighbours(model))
        return state

    here, score = visit(run.space.key(start), start), run.score(start)
    known = {kept.key for kept in targets}
    cumulative = normalised([kept.log_score for kept in targets] or [0.0]).cumsum()
    for step in count(1):
        if step % STEPS_PER_JUMP == 0 and here.key in known:
            to = targets[draw(cumulative, rng)]
            here, score = states.get(to.key) or visit(to.key, to.model), to.log_score
        if not (size := len(neighbours := here.neighbours)):
            return
        i, coin = int(rng.random() * size), rng.random()
        proposed = run.score_neighbour(neighbours, i)
        there = None
        # Most proposals would fail even if they had a single neighbour, and so need not be built.
        if proposed > -math.inf and coin < acceptance_chance(proposed - score, size, 1):
            key = neighbours.key(i)
            there = states.get(key) or visit(key, neighbours.model(i))
            if coin >= acceptance_chance(proposed - score, size, max(len(there.neighbours), 1)):
                there = None
        yield Mc3Step(here.model, score, neighbours, i, proposed, there is not None)
        if there is not None:
            here, score = there, proposed


def _segment(
    start: M | None, seed: int, steps: int, states: States, targets: Sequence[Kept[M]], run: Run[M]
) -> Steps[_Segment[M]]:
    rng, space = np.random.default_rng(seed), run.space
    model = space.random_model(rng) if start is None else start
    # By identity, as a chain that stays or returns has the same object, and hashing a model is slow.
    models: dict[int, M] = {}
    visits: Counter[int] = Counter()
    draws, accepted, thinning = [], 0, max(1, steps // DRAWS_PER_SEGMENT)
    edges, tallied, log_mass = Counter[Edge](), False, math.inf
    for done, step in zip(range(steps), _chain(run, model, rng, states, targets), strict=False):
        models[id(step.model)] = model = step.model
        visits[id(model)] += 1
        accepted += step.accepted
        if done % thinning == 0:
            draws.append(model)
        if done + 1 == steps or len(visits) >= MAX_COUNTED_MODELS:
            favourite, most = visits.most_common(1)[0]
            if not tallied and done + 1 == steps >= MIN_TELLING_STEPS:
                log_mass = space.log_score(models[favourite]) - math.log(most / steps)
            edges.update(edge_weights((space.graph(models[i]), times) for i, times in visits.items()))
            models, visits, tallied = {}, Counter(), True
        if done + 1 == steps and step.accepted:
            model = step.neighbours.model(step.proposed)
        yield step
    if not tallied:
        edges.update(edge_weights([(space.graph(model), steps)]))
    return _Segment(model, edges, accepted, draws or [model], log_mass)
