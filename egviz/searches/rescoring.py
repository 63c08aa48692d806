"""From a search's approximate scores to accurate ones: first its finalists, and then its whole posterior.

A model's *shift* is its accurate score less the one that the search gave it.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from egviz.data.table import Floats
from egviz.errors import EgvizError
from egviz.graphs.mixed import Edge
from egviz.scores.estimate import Estimate
from egviz.searches.method import Findings, SearchOptions, resolved
from egviz.searches.posterior import EdgeProbabilities, Posterior, edge_weights, normalised, thinned
from egviz.searches.run import Interrupted, Kept, Run
from egviz.searches.space import M, Space

MIN_FINALISTS = 3
# In rough seconds: a finalist that is slow to rescore, and the most work that a default number of them gets.
SLOW, DEFAULT_WORK = 0.3, 6.0
VAGUE = 0.1  # a standard error that would shuffle the finalists
# Rough estimates that may go into choosing the first finalist, and each one after it.
TRIALS, FEW_TRIALS = (12, 3), (4, 1)
# In each round, so many models stand for the posterior, and get a rough estimate unless they are too light.
ROUNDS, MARKS, LIGHTEST = 3, 40, 2e-4
# The prior standard deviation of a feature's part in the shift, and that of what the features leave over.
FEATURE_SPREAD, RESIDUAL_SPREAD = 2.0, 0.1
BORDER_MODELS = 10


def rescored(
    run: Run[M], ranked: Sequence[Kept[M]], options: SearchOptions, seconds: float | None
) -> list[tuple[Kept[M], Estimate | None]]:
    """Each finalist that there is time for, with its accurate score if it has one. None, after a stop."""
    space, count, trials = run.space, min(options.finalists, len(ranked)), TRIALS
    if space.exact or not count:
        return []
    if (each := space.estimate_seconds(ranked[0].model)) > SLOW:
        trials = FEW_TRIALS
        if options.finalists == resolved(space, method=options.method).finalists:
            count = min(count, max(int(DEFAULT_WORK / each), MIN_FINALISTS))
    deadline = math.inf if seconds is None else run.elapsed + seconds
    found, accurate = list[tuple[Kept[M], Estimate | None]](), _anchored(space, options.seed)
    finalists = _by_rough_score(run, ranked, options.seed, *trials)
    try:
        while len(found) < count and (len(found) < MIN_FINALISTS or run.elapsed <= deadline):
            run.begin(f"Rescoring finalist {len(found) + 1} of {count}", len(found) / count)
            found.append((kept := next(finalists), _attempt(accurate, kept.model)))
    except Interrupted:
        return []
    return found


def _anchored(space: Space[M], seed: int) -> Callable[[M], Estimate]:
    """`estimate`, by way of the first model: a Bayes factor can be far more precise than either score."""
    first: list[tuple[M, Estimate]] = []

    def estimate(model: M) -> Estimate:
        if first and (vague := _error(first[0][1])) > VAGUE:
            step = space.bayes_factor(first[0][0], model, seed)
            if _error(step) < vague / 2:
                return first[0][1] + step
        if math.isfinite((found := space.estimate(model, seed)).value):
            first.append((model, found))
        return found

    return estimate


def _error(estimate: Estimate) -> float:
    return math.inf if estimate.standard_error is None else estimate.standard_error


def _attempt(estimate: Callable[[M], Estimate | None], model: M) -> Estimate | None:
    try:
        found = estimate(model)
    except EgvizError:
        return None
    return found if found and math.isfinite(found.value) else None


def _rough(run: Run[M], model: M, seed: int) -> Estimate | None:
    run.spend()
    return _attempt(lambda m: run.space.rough_estimate(m, seed), model)


def _by_rough_score(
    run: Run[M], ranked: Sequence[Kept[M]], seed: int, first: int, further: int
) -> Iterator[Kept[M]]:
    """Best first. The search's score is seldom too low, so a model is tried only once it could be next."""
    tried: list[tuple[float, int]] = []
    for taken in range(len(ranked)):
        while (k := taken + len(tried)) < min(len(ranked), first + further * taken):
            if tried and -tried[0][0] >= ranked[k].log_score:
                break
            rough = _rough(run, model := ranked[k].model, seed)
            score = rough.value + run.space.log_prior(model) if rough else ranked[k].log_score
            heapq.heappush(tried, (-score, k))
        yield ranked[heapq.heappop(tried)[1]]


def reweighed(run: Run[M], found: Findings, finalists: Sequence[M], seed: int) -> Findings:
    """The findings of an enumeration or of chains by approximate scores, with the accurate posterior.

    It is importance sampling. The finalists have their accurate scores, and the other models that carry much
    weight get rough ones. A regression on the features gives the shifts of the rest.
    """
    space, posterior, found = run.space, found.posterior or found._visits, replace(found, _visits=None)
    if posterior is None or space.exact:
        return found
    if posterior.basis == "chains" and _borders_on_unscored(run, posterior):
        note = "Some models next to the likely ones could not be fitted, so there is no posterior."
        return replace(found, posterior=None, unsettled=None, notes=[*found.notes, note])
    accurate = _anchored(space, seed)
    known = {model: estimate for model in finalists if (estimate := _attempt(accurate, model))}
    if not known:
        return found
    before = _with_finalists(space, posterior, list(known), found.log_evidence)
    models = list(before)
    with np.errstate(divide="ignore"):
        log_weights = np.log(list(before.values()))
    shifts, errors = _shifts(run, models, log_weights, list(known.values()), seed)
    weights = normalised(log_weights + shifts)
    after = {models[i]: weights.item(i) for i in np.argsort(-weights, kind="stable").tolist() if weights[i]}
    edges = _moved(space, posterior, after, _edge_errors(space, models, weights, errors))
    edges = replace(edges, approximate=any(estimate.standard_error is None for estimate in known.values()))
    if found.unsettled:
        return replace(found, unsettled=edges)
    gain = float(np.logaddexp.reduce(log_weights + shifts))
    return replace(
        found,
        posterior=Posterior(posterior.basis, lambda: after, lambda: edges),
        log_evidence=None if found.log_evidence is None else found.log_evidence + gain,
    )


def as_accurate(space: Space[M], found: Findings) -> Findings:
    """The findings of a sampler that needs no reweighing."""
    if (posterior := found.posterior) is None:
        unsettled = found.unsettled and replace(found.unsettled, approximate=space.approximate)
        return replace(found, unsettled=unsettled, _visits=None)
    edges = replace(posterior.edges, approximate=space.approximate)
    return replace(found, posterior=Posterior(posterior.basis, lambda: dict(posterior), lambda: edges))


def _borders_on_unscored(run: Run[M], posterior: Posterior[M]) -> bool:
    """Chains never enter a model that has no score, whatever its probability."""
    side = run.subrun()
    likely = thinned(list(posterior).__getitem__, list(posterior.values()), BORDER_MODELS)
    return any(-math.inf in side.scan(run.space.neighbours(model)) for model in likely)


def _with_finalists(
    space: Space[M], posterior: Posterior[M], finalists: list[M], log_evidence: float | None
) -> dict[M, float]:
    """The finalists first, in their exact proportions: one that chains seldom met may be the best."""
    scores, chosen = np.array([space.log_score(model) for model in finalists]), set(finalists)
    others = {model: weight for model, weight in posterior.items() if model not in chosen}
    rest = sum(others.values())
    held = max(1 - rest, 0.0) if log_evidence is None else float(np.exp(scores - log_evidence).sum())
    found = dict(zip(finalists, (normalised(scores) * held).tolist(), strict=True))
    return found | {model: weight * max(1 - held, 0.0) / rest for model, weight in others.items()}


def _shifts(
    run: Run[M], models: list[M], log_weights: Floats, finalists: list[Estimate], seed: int
) -> tuple[Floats, Floats]:
    """Each model's shift, and the standard error of that. The finalists are the first models."""
    space, design = run.space, _design([list(run.space.features(model)) for model in models])
    design[:, 0] = 1e3  # what all the shifts share is not shrunk
    shifts, errors = np.full(len(models), math.nan), np.full(len(models), RESIDUAL_SPREAD)
    tried = set(range(len(finalists)))

    def record(i: int, found: Estimate | None) -> None:
        if found:
            shifts[i] = found.value + space.log_prior(models[i]) - space.log_score(models[i])
            errors[i] = found.standard_error or 0.0

    def completed() -> Floats:
        seen = ~np.isnan(shifts)
        scaled = design[seen].T / (errors[seen] ** 2 + RESIDUAL_SPREAD**2)
        ridge = np.eye(design.shape[1]) / FEATURE_SPREAD**2
        fitted = design @ np.linalg.solve(scaled @ design[seen] + ridge, scaled @ shifts[seen])
        return np.where(seen, shifts, np.where(closed, 0.0, fitted))

    closed = np.array([space.factorises(model) for model in models])
    for i, found in enumerate(finalists):
        record(i, found)
    for done in range(ROUNDS):
        run.begin("Weighing the models accurately", done / ROUNDS)
        weights = normalised(log_weights + completed())
        marked = thinned(int, np.where(weights >= min(LIGHTEST, weights.max()), weights, 0.0), MARKS)
        for i in sorted(marked.keys() - tried):
            record(i, _rough(run, models[i], seed))
        tried |= marked.keys()
    return completed(), np.where(closed, 0.0, errors)


def _design(features: Sequence[Sequence[object]]) -> Floats:
    """A row for each model, with a spare column and then an indicator for each feature."""
    columns = {feature: k for k, feature in enumerate(dict.fromkeys(f for row in features for f in row), 1)}
    design = np.zeros((len(features), len(columns) + 1))
    for i, row in enumerate(features):
        design[i, [columns[feature] for feature in row]] = 1.0
    return design


def _edge_errors(
    space: Space[M], models: list[M], weights: Floats, errors: Floats
) -> dict[frozenset[str], float]:
    """The standard error that the shifts give each pair. Models share constants, and so some error."""
    adjacent = [[frozenset(edge[:2]) for edge in space.graph(model).edges] for model in models]
    joined = _design(adjacent)[:, 1:]
    chances = weights @ joined
    own = (weights * errors) ** 2 @ (joined - chances) ** 2
    shared = chances * (1 - chances) * (weights**2 @ errors) / (weights @ weights)
    pairs = dict.fromkeys(pair for row in adjacent for pair in row)
    return dict(zip(pairs, np.sqrt(own + shared**2).tolist(), strict=True))


def _moved(
    space: Space[M], posterior: Posterior[M], after: Mapping[M, float], errors: dict[frozenset[str], float]
) -> EdgeProbabilities:
    """The edges rest on more models than a posterior lists, so they move by as much as the list's do."""
    old, shares, errors = posterior.edges, dict[Edge, float](), dict(errors)
    for e in old.edges:
        a, b, pair = e.a, e.b, frozenset(e[:2])
        shares |= {Edge(a, b, False): e.line, Edge(a, b, True): e.forward, Edge(b, a, True): e.backward}
        errors[pair] = math.hypot(errors.get(pair, 0.0), e.standard_error)
    for weights, sign in (after, 1), (posterior, -1):
        for edge, weight in edge_weights((space.graph(m), w) for m, w in weights.items()).items():
            shares[edge] = shares.get(edge, 0.0) + sign * weight
    shares = {edge: share for edge, share in shares.items() if share > 0}
    new, doubts = EdgeProbabilities.of(space, shares, old.basis, old.draws).with_errors(errors), []
    for doubt in old.doubts:
        step = new.between(doubt.a, doubt.b).weight - old.between(doubt.a, doubt.b).weight
        low, high = np.clip([doubt.low + step, doubt.high + step], 0, 1).tolist()
        doubts.append(doubt._replace(low=low, high=high))
    return replace(new, doubts=tuple(doubts), traces=old.traces)
