"""The one driver of Markov chains, and its rule for when they agree."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Generic

import numpy as np

from egviz.data.table import Floats
from egviz.graphs.mixed import Edge
from egviz.searches.method import Findings, Steps, stepped
from egviz.searches.posterior import (
    LOG_SCORE,
    MAX_MODELS,
    Convergence,
    Doubt,
    EdgeProbabilities,
    Posterior,
    Trace,
    edge_name,
    thinned,
)
from egviz.searches.run import Interrupted, Run
from egviz.searches.space import M, Round, Sampler, Space

BURN_IN = 0.2
TRACED_EDGES, TRACED_CHAINS, TRACED_POINTS = 5, 8, 50


def run_chains(
    run: Run[M], sampler: Sampler[M], tolerance: float, steps: int | None = None
) -> Steps[Findings]:
    """Run for `steps` or, without, until no edge's standard error is above `tolerance`.

    There is a posterior only if the chains agree on every edge. Otherwise, after enough steps, the edges are
    `unsettled`. Being interrupted loses neither.
    """
    rounds, state, checked = _Rounds(sampler), None, False
    run.stage = stage = "Drawing models" if sampler.basis == "draws" else "Running chains"

    def limit() -> float:
        """A sampler may revise its own, as it learns what a step costs."""
        return steps or (math.inf if sampler.uses_time and run.seconds else sampler.most_steps)

    with suppress(Interrupted):
        while (done := rounds.ends[-1]) < limit():
            length = int(min(sampler.round_steps(done), limit() - done))
            rounds.add(length, (yield from stepped(sampler.advance(length, run.spend))))
            state, latest = None, rounds.convergence(tolerance)
            if latest is not None and latest.agree and not checked:
                checked = True
                if sampler.missed_a_mode():
                    rounds, latest = _Rounds(sampler), None
            if (state := latest) is None:
                continue
            excess = (state.standard_error / tolerance) ** 2  # the factor by which it lacks steps
            if sampler.basis == "chains":
                run.stage = f"{stage}, which differ by up to {state.spread:.2f} on an edge"
            run.fraction = max(state.steps / limit(), 0.0 if steps else 1 / max(excess, 1.0))
            hopeless = state.steps >= 5 * sampler.least_steps and state.steps * excess > 25 * limit()
            ample = state.agree and state.steps >= sampler.ample_steps
            if not steps and (hopeless or ample or (excess <= 1 and state.steps >= sampler.least_steps)):
                break
    if state is None or state.chains < 2 or state.steps < sampler.least_steps:
        return Findings(convergence=state)
    edges = rounds.edges(run.space, tolerance)
    if state.agree:
        return Findings(posterior=rounds.posterior(edges), convergence=state, notes=sampler.notes)
    return Findings(convergence=state, notes=sampler.notes, unsettled=edges, _visits=rounds.posterior(edges))


class _Rounds(Generic[M]):
    """The rounds so far. `totals[r]` is each chain's count of steps with each edge, after r rounds."""

    def __init__(self, sampler: Sampler[M]) -> None:
        self._sampler, self.ends, self._moved = sampler, [0], 0.0
        self._totals: list[Floats] = [np.zeros((1, 0))]
        self._draws: list[Sequence[M]] = []
        self._log_scores: list[Floats] = []
        self._pairs: dict[frozenset[str], int] = {}
        self._columns: list[tuple[int, bool]] = []

    def add(self, steps: int, new: Round[M]) -> None:
        for edge in self._sampler.edges[len(self._columns) :]:
            self._columns.append(
                (self._pairs.setdefault(frozenset(edge[:2]), len(self._pairs)), edge.directed)
            )
        self._totals.append(self._total(-1) + steps * new.shares)
        self._draws.append(new.draws)
        self._log_scores += [] if new.log_scores is None else [new.log_scores]
        self._moved += steps * new.acceptance
        self.ends.append(self.ends[-1] + steps)

    def _total(self, r: int) -> Floats:
        lacking = len(self._columns) - self._totals[r].shape[1]
        return np.pad(self._totals[r], ((0, 0), (0, lacking))) if lacking else self._totals[r]

    def _round_at(self, share: float) -> int:
        return int(np.abs(np.array(self.ends[1:]) - share * self.ends[-1]).argmin()) + 1

    def _shares(self, first: int, last: int) -> Floats:
        return (self._total(last) - self._total(first)) / (self.ends[last] - self.ends[first])

    def _watched(self, shares: Floats) -> Floats:
        """Each adjacency, in place of its line, and then each arrow."""
        if not self._columns:
            return shares
        pair, directed = np.array(self._columns).T
        adjacent = np.zeros((*shares.shape[:-1], len(self._pairs)))
        np.add.at(adjacent.T, pair, shares.T)
        return np.concatenate([adjacent, shares[..., directed == 1]], axis=-1)

    def _spans(self) -> tuple[Floats, Floats] | None:
        """What is watched after the burn-in: in each half of each chain, and in each chain."""
        first, middle, last = self._round_at(BURN_IN), self._round_at((1 + BURN_IN) / 2), len(self._draws)
        if not first < middle < last:
            return None
        spans = ((first, middle), (middle, last), (first, last))
        watched = self._watched(np.array([self._shares(*span) for span in spans]))
        return np.concatenate(watched[:2]), watched[2]

    def convergence(self, tolerance: float) -> Convergence | None:
        if (spans := self._spans()) is None:
            return None
        (halves, wholes), steps = spans, self.ends[-1]
        error, spread = (
            float(_errors(halves).max(initial=0.0)),
            float(np.ptp(wholes, axis=0).max(initial=0.0)),
        )
        agree = len(wholes) > 1 and steps >= self._sampler.least_steps and error <= 2 * tolerance
        return Convergence(len(wholes), steps, self._moved / steps, spread, error, agree)

    def edges(self, space: Space[M], tolerance: float) -> EdgeProbabilities:
        first, spans = self._round_at(BURN_IN), self._spans()
        assert spans is not None
        (halves, wholes), columns = spans, self._sampler.edges[: len(self._columns)]
        place = {name: k for k, name in enumerate(space.names)}
        pairs = {frozenset(edge[:2]): sorted(edge[:2], key=place.__getitem__) for edge in columns}
        watched = [*(Edge(a, b, False) for a, b in pairs.values()), *(e for e in columns if e.directed)]
        errors = _errors(halves)
        # The halves of a chain that is stuck are no two witnesses.
        doubtful = errors > 2 * tolerance
        errors[doubtful] = np.maximum(errors, _errors(wholes))[doubtful]
        # A pair is shown by its adjacency if that is in doubt, and otherwise by what is least certain.
        largest, shown = dict[frozenset[str], float](), dict[frozenset[str], int]()
        for k in np.argsort(-errors, kind="stable").tolist():
            largest.setdefault(pair := frozenset(watched[k][:2]), errors.item(k))
            if pair not in shown or (doubtful[k] and not watched[k].directed):
                shown[pair] = k
        low, high = halves.min(axis=0).tolist(), halves.max(axis=0).tolist()
        shares = dict(zip(columns, self._shares(first, len(self._draws)).mean(axis=0).tolist(), strict=True))
        counted = (self.ends[-1] - self.ends[first]) * len(wholes)
        traced = {k: edge_name(*watched[k]) for k in list(shown.values())[:TRACED_EDGES]}
        return replace(
            EdgeProbabilities.of(space, shares, self._sampler.basis, counted).with_errors(largest),
            doubts=tuple(Doubt(*watched[k], low[k], high[k]) for k in shown.values() if doubtful[k]),
            traces=self._traces(traced) if self._sampler.basis == "chains" else (),
        )

    def _traces(self, labels: Mapping[int, str]) -> tuple[Trace, ...]:
        marks = np.unique(np.linspace(0, len(self._draws), TRACED_POINTS + 1).astype(int)).tolist()
        spans = list(pairwise(marks))
        means = np.array(
            [self._watched(self._shares(*span)[:TRACED_CHAINS])[:, list(labels)] for span in spans]
        )
        courses = list(zip(labels.values(), means.T, strict=True))
        if self._log_scores:
            scores = np.array([np.mean(self._log_scores[a:b], axis=0)[:TRACED_CHAINS] for a, b in spans])
            courses.insert(0, (LOG_SCORE, scores.T))
        steps = tuple(self.ends[r] for r in marks[1:])
        return tuple(
            Trace(label, steps, tuple(map(tuple, each.round(4).tolist()))) for label, each in courses
        )

    def posterior(self, edges: EdgeProbabilities) -> Posterior[M]:
        first = self._round_at(BURN_IN)
        # A longer round keeps fewer draws per step.
        kept = zip(self._draws[first:], np.diff(self.ends[first:]).tolist(), strict=True)
        models, weights = zip(*((m, steps / len(draws)) for draws, steps in kept for m in draws), strict=True)
        return Posterior(edges.basis, lambda: thinned(models.__getitem__, weights, MAX_MODELS), lambda: edges)


def _errors(runs: Floats) -> Floats:
    """The standard error of the mean of each column."""
    errors: Floats = runs.std(axis=0, ddof=1) / math.sqrt(len(runs))
    return errors
