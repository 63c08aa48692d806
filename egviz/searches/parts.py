"""Work that falls into independent parts: restarts, chains and bootstrap replicates.

What a search finds is defined by running its parts one after another. Workers only get there sooner.
"""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np

from egviz.searches.ledger import Ledger, Spent
from egviz.searches.options import SearchOptions
from egviz.searches.space import M

T = TypeVar("T")
Part = Callable[[Ledger[Any]], Generator[object, None, T]]
"""Picklable. It yields its steps and returns its outcome."""
Run = Callable[[Ledger[M], M, SearchOptions, np.random.Generator], Iterable[object]]


def in_parts(
    ledger: Ledger[M], parts: Sequence[Part[T]], outcomes: list[T], label: str | None = None
) -> Iterator[object]:
    """Run the parts, adding to `outcomes` in order, and yield the steps of those that run in this process."""
    if ledger.shares and sum(ledger.shares) == ledger.remaining and len(ledger.shares) == len(parts):
        yield from _replayed(ledger, parts)
    shares: list[int] = []
    began = time.monotonic()
    for done, part in enumerate(parts):
        if label:
            ledger.stage, ledger.fraction = f"{label} {done + 1:,} of {len(parts):,}", done / len(parts)
        each = (time.monotonic() - began) / max(done, 1)
        if ledger.crew is not None and ledger.crew.pays(len(parts) - done, each):
            yield from ledger.crew.run(ledger, parts, outcomes, shares, label)
            return
        before = ledger.evaluated
        outcomes.append((yield from part(ledger)))
        shares.append(ledger.evaluated - before)


def _replayed(ledger: Ledger[M], parts: Sequence[Part[T]]) -> Iterator[object]:
    """Take each part as far as it had got when several were stopped at once."""
    for part, share in zip(parts, ledger.shares, strict=True):
        if share:
            ledger.max_models = ledger.evaluated + share
            with suppress(Spent):
                yield from part(ledger)
    ledger.spend()


def restarted(
    run: Run[M], runs: int, ledger: Ledger[M], start: M, options: SearchOptions, rng: np.random.Generator
) -> Iterator[object]:
    """One run from `start`, and the rest from random models."""
    seeds = rng.integers(2**63, size=runs).tolist()
    parts = [partial(_restart, run, None if i else start, options, seed) for i, seed in enumerate(seeds)]
    return in_parts(ledger, parts, [], "Run" if runs > 1 else None)


def _restart(
    run: Run[M], start: M | None, options: SearchOptions, seed: int, ledger: Ledger[M]
) -> Generator[object, None, None]:
    rng = np.random.default_rng(seed)
    yield from run(ledger, ledger.space.random_model(rng) if start is None else start, options, rng)
