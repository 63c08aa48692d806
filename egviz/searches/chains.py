"""The one driver of Markov chains, and its rule for when they agree."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Generic

import numpy as np

from egviz.data.table import Floats
from egviz.graphs.mixed import Edge
from egviz.searches.method import Findings, Steps, stepped
from egviz.searches.posterior import MAX_MODELS, Convergence, EdgeProbabilities, Posterior, thinned
from egviz.searches.run import Interrupted, Run
from egviz.searches.space import M, Round, Sampler, Space

BURN_IN = 0.2


def run_chains(
    run: Run[M], sampler: Sampler[M], tolerance: float, steps: int | None = None
) -> Steps[Findings]:
    """Run for `steps` or, without, until no edge's standard error is above `tolerance`.

    There is a posterior only if the chains agree. Being interrupted does not lose it.
    """
    limit, trace, state, checked = steps or sampler.most_steps, _Trace(sampler), None, False
    run.stage = "Running chains"
    with suppress(Interrupted):
        while (done := trace.ends[-1]) < limit:
            length = int(min(sampler.round_steps(done), limit - done))
            trace.add(length, (yield from stepped(sampler.advance(length, run.spend))))
            state, latest = None, trace.convergence(tolerance)
            if latest is not None and latest.agree and not checked:
                checked = True
                if sampler.missed_a_mode():
                    trace, latest = _Trace(sampler), None
            if (state := latest) is None:
                continue
            excess = (state.standard_error / tolerance) ** 2  # the factor by which it lacks steps
            run.stage = f"Running chains, which differ by up to {state.spread:.2f} on an edge"
            run.fraction = max(state.steps / limit, 0.0 if steps else 1 / max(excess, 1.0))
            hopeless = state.steps >= 5 * sampler.least_steps and state.steps * excess > 25 * limit
            if not steps and (hopeless or (excess <= 1 and state.steps >= sampler.least_steps)):
                break
    agreed = trace.posterior(run.space, state) if state and state.agree else None
    return Findings(posterior=agreed, convergence=state)


class _Trace(Generic[M]):
    """The rounds so far. `totals[r]` is each chain's count of steps with each edge, after r rounds."""

    def __init__(self, sampler: Sampler[M]) -> None:
        self._sampler, self.ends, self._moved = sampler, [0], 0.0
        self._totals: list[Floats] = [np.zeros((1, 0))]
        self._draws: list[Sequence[M]] = []
        self._pairs: dict[frozenset[str], int] = {}
        self._columns: list[tuple[int, bool]] = []

    def add(self, steps: int, new: Round[M]) -> None:
        for edge in self._sampler.edges[len(self._columns) :]:
            self._columns.append(
                (self._pairs.setdefault(frozenset(edge[:2]), len(self._pairs)), edge.directed)
            )
        self._totals.append(self._total(-1) + steps * new.shares)
        self._draws.append(new.draws)
        self._moved += steps * new.acceptance
        self.ends.append(self.ends[-1] + steps)

    def _total(self, r: int) -> Floats:
        lacking = len(self._columns) - self._totals[r].shape[1]
        return np.pad(self._totals[r], ((0, 0), (0, lacking))) if lacking else self._totals[r]

    def _round_at(self, share: float) -> int:
        return int(np.abs(np.array(self.ends[1:]) - share * self.ends[-1]).argmin()) + 1

    def _shares(self, first: int, last: int) -> Floats:
        return (self._total(last) - self._total(first)) / (self.ends[last] - self.ends[first])

    def convergence(self, tolerance: float) -> Convergence | None:
        first, middle, last = self._round_at(BURN_IN), self._round_at((1 + BURN_IN) / 2), len(self._draws)
        if not first < middle < last:
            return None
        spans = np.array([self._shares(*span) for span in ((first, middle), (middle, last), (first, last))])
        if len(self._pairs) < len(self._columns):  # watch each adjacency in place of its line
            pair, directed = np.array(self._columns).T
            adjacent = np.zeros((*spans.shape[:2], len(self._pairs)))
            np.add.at(adjacent.T, pair, spans.T)
            spans = np.concatenate([adjacent, spans[..., directed == 1]], axis=2)
        halves, chains, steps = np.concatenate(spans[:2]), spans.shape[1], self.ends[-1]
        error = float(halves.std(axis=0, ddof=1).max(initial=0.0)) / math.sqrt(len(halves))
        agree = chains > 1 and steps >= self._sampler.least_steps and error <= 2 * tolerance
        spread = float(np.ptp(spans[2], axis=0).max(initial=0.0))
        return Convergence(chains, steps, self._moved / steps, spread, error, agree)

    def posterior(self, space: Space[M], state: Convergence) -> Posterior[M]:
        first, last = self._round_at(BURN_IN), len(self._draws)
        means = self._shares(first, last).mean(axis=0).tolist()
        shares: dict[Edge, float] = dict(zip(self._sampler.edges, means, strict=False))
        counted = (state.steps - self.ends[first]) * state.chains
        edges = EdgeProbabilities.of(space, shares, "chains", counted, state.standard_error)
        # A longer round keeps fewer draws per step.
        rounds = zip(self._draws[first:], np.diff(self.ends[first:]).tolist(), strict=True)
        models, weights = zip(
            *((m, steps / len(draws)) for draws, steps in rounds for m in draws), strict=True
        )
        return Posterior("chains", lambda: thinned(models.__getitem__, weights, MAX_MODELS), lambda: edges)
