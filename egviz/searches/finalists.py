"""The final ranking. Where a search's score is approximate, its best models are scored again accurately."""

import math
from collections.abc import Sequence

import numpy as np

from egviz.errors import EgvizError
from egviz.searches.ledger import Ledger, Spent
from egviz.searches.result import ScoredModel
from egviz.searches.shortlist import Kept
from egviz.searches.space import M
from egviz.searches.weights import normalised

MIN_FINALISTS = 3


def final_models(
    ledger: Ledger[M], finalists: int, seed: int, seconds: float | None
) -> tuple[list[ScoredModel[M]], int]:
    """The models of the result, all of one accuracy, and how many finalists it took to rescore them."""
    space, ranked = ledger.space, ledger.ranked()
    scores = np.array([kept.log_score for kept in ranked])
    shares = normalised(scores) if ledger.log_evidence is None else np.exp(scores - ledger.log_evidence)
    estimates = _rescored(ledger, ranked[:finalists], seed, seconds) if space.approximate() else []
    accurate = sorted((pair for pair in estimates if pair is not None), key=lambda pair: -pair[0].log_score)
    if not accurate:
        error = None if space.approximate() else 0.0
        return [ScoredModel(space, k, p, error) for k, p in zip(ranked, shares.tolist(), strict=True)], 0
    if failed := len(estimates) - len(accurate):
        ledger.notes.append(f"{failed} of the finalists could not be scored accurately and are left out.")
    # The finalists share out the probability that the search gave them together.
    shares = normalised([kept.log_score for kept, _ in accurate]) * shares[: len(estimates)].sum()
    models = [ScoredModel(space, k, p, e) for (k, e), p in zip(accurate, shares.tolist(), strict=True)]
    return models, len(estimates)


def _rescored(
    ledger: Ledger[M], finalists: Sequence[Kept[M]], seed: int, seconds: float | None
) -> list[tuple[Kept[M], float | None] | None]:
    space, deadline = ledger.space, math.inf if seconds is None else ledger.elapsed + seconds
    estimates: list[tuple[Kept[M], float | None] | None] = []
    for done, kept in enumerate(finalists):
        if done >= MIN_FINALISTS and ledger.elapsed > deadline:
            break
        try:
            ledger.begin(f"Rescoring finalist {done + 1} of {len(finalists)}", done / len(finalists))
            value, error = space.estimate(kept.model, seed)
        except Spent:
            return []
        except EgvizError:
            value, error = math.nan, None
        score = value + space.log_prior(kept.model)
        estimates.append((Kept.of(kept.key, score, kept.model), error) if math.isfinite(score) else None)
    return estimates
