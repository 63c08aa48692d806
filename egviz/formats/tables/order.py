"""Which categories are ordered: rating scales and small counts, but not codes that are merely numbered.

A column's numbers are an order if the other columns rise or fall along them. Where the data cannot tell,
the column's shape does. One ordered column takes a table of categories from its exact score to an additive
one, so there the table as a whole must suit that model too.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, chdtrc, chdtri, rel_entr

from egviz.data.table import Floats, Ints
from egviz.formats.tables.choices import MISSING_LEVEL
from egviz.formats.tables.codes import named_as_code
from egviz.formats.tables.columns import FEW_VALUES, Labels
from egviz.formats.tables.sample import Sample
from egviz.formats.tables.sheet import is_number
from egviz.formats.tables.wording import along_scale

LEAST_ITEMS = 3
"""So many columns on one range are a battery."""
LEAST_POINTS, LEAST_LONE_POINTS = 4, 5
"""With fewer levels, a battery or a lone column costs the score for counts too little to leave it."""
LEAST_TREND, LEAST_ITEM_TREND = 0.75, 0.6
"""The share of its dependence that must lie along a column's order, and along that of a battery's item."""
LEAST_MONOTONE, LEAST_ADDITIVE = 2 / 3, 0.85
"""The share of their dependence on one other column, and on two, that straight lines must account for."""
MOST_FIXED = 0.1
"""The share of their cells that two other columns may determine. Rules are for the score for counts."""
LEAST_WEIGHT = 0.4
"""The share of a table's free levels that numbered columns must hold, to take it from the exact score."""
_CHANCE, _RARE_CHANCE, _BEYOND_DOUBT = 0.05, 0.01, 0.001
_FEW_ROWS, _RARE = 5, 0.02
_MOST_COLUMNS, _MOST_LEVELS = 1_000, 100

_NO_ANSWER = frozenset({-99, -98, -9, -8, -7, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999})


@dataclass(frozen=True, eq=False)
class _Candidate:
    """`labels` are from low to high, and a `shape` says why they look ordered. The data tests a `span`."""

    labels: Labels
    shape: str = ""
    span: tuple[float, float] | None = None
    rating: bool = False
    battery: bool = False


def in_scale_order(labels: Labels) -> Labels:
    found = along_scale(labels.levels)
    return labels.mapped(labels.levels, found[0]) if found else labels


def inferred_order(
    categories: Mapping[str, Labels],
    undecided: Collection[str],
    ordered: Collection[str],
    measurements: Mapping[str, Floats],
    weights: Ints,
) -> tuple[dict[str, tuple[Labels, str]], set[str]]:
    """Those of the `undecided` categories that are ordered, each with its levels in order and the reason.

    Then come those whose name or dependence shows that their numbers are no order.
    """
    codes = set(filter(named_as_code, undecided))
    candidates = _candidates([categories[name] for name in sorted(undecided)])
    exact = not (measurements or ordered or _is_survey(candidates))
    if not candidates or (exact and not _worth_leaving(candidates, categories)):
        return {}, codes
    shapes = {name: candidate.shape for name, candidate in candidates.items()}
    sample = None
    tested = exact or any(candidate.span for candidate in candidates.values())
    if tested and len(categories) + len(measurements) <= _MOST_COLUMNS:
        columns = {**categories, **{name: candidate.labels for name, candidate in candidates.items()}}
        sample = _Trends(columns, {*candidates, *ordered}, measurements, weights)
        spans = Counter(candidate.span for candidate in candidates.values())
        for name, candidate in candidates.items():
            least = LEAST_ITEM_TREND if spans[candidate.span] >= LEAST_ITEMS else LEAST_TREND
            if candidate.span and (trend := sample.trend(name, least)) is not None:
                shapes[name] = trend * (candidate.shape or "other columns rise or fall along it")
                codes |= set() if trend else {name}
    kept = {name: candidate for name, candidate in candidates.items() if shapes[name]}
    if exact and not (_worth_leaving(kept, categories) and (not sample or sample.fit(kept).good)):
        return {}, codes
    return {name: (candidate.labels, shapes[name]) for name, candidate in kept.items()}, codes - {*kept}


def _candidates(columns: list[Labels]) -> dict[str, _Candidate]:
    found = {}
    for labels in columns:
        if not 2 < labels.distinct <= _MOST_LEVELS or MISSING_LEVEL in labels.levels:
            continue
        if span := _span(labels.levels):
            if not named_as_code(labels.name):
                sure = _tails_off(labels, span)
                counts = sure or (span[0] == 0 and labels.distinct >= LEAST_LONE_POINTS)
                found[labels.name] = _Candidate(labels, "small counts" * counts, None if sure else span)
        elif scale := along_scale(labels.levels):
            found[labels.name] = _Candidate(in_scale_order(labels), "a scale in words", rating=scale[1])
    worded = Counter(c.labels.levels for c in found.values() if not c.span)
    found |= {
        name: replace(c, battery=True) for name, c in found.items() if worded[c.labels.levels] >= LEAST_ITEMS
    }
    # An item may lack an end of its scale, where answers are few or lopsided.
    spans = Counter(candidate.span for candidate in found.values() if candidate.span)
    scales = {c.span for c in found.values() if c.span and c.labels.distinct >= LEAST_POINTS}
    shared = ([span for span in spans if _nearly(span, whole)] for whole in scales)
    items = {b for near in shared if sum(map(spans.__getitem__, near)) >= LEAST_ITEMS for b in near}
    return {
        name: replace(c, shape="one of several items on one scale", battery=True) if c.span in items else c
        for name, c in found.items()
    }


def _tails_off(labels: Labels, span: tuple[float, float]) -> bool:
    """Whether many numbers thin out and skip towards the top, as counts do and codes do not."""
    if not FEW_VALUES < labels.distinct <= span[1] - span[0]:
        return False
    high = np.array(labels.levels, dtype=np.float64) > sum(span) / 2
    return bool(high[labels.codes[~labels.absent]].mean() < _RARE)


def _nearly(span: tuple[float, float], whole: tuple[float, float]) -> bool:
    lacking = span[0] - whole[0], whole[1] - span[1]
    return span == whole or (sorted(lacking) == [0, 1] and whole[1] - whole[0] >= LEAST_POINTS)


@lru_cache(maxsize=1024)
def _span(levels: tuple[str, ...]) -> tuple[float, float] | None:
    """The ends of levels that are numbers in order, unless one is a code for "no answer"."""
    with suppress(ValueError):
        numbers = np.array(levels, dtype=np.float64)
        steps = np.diff(numbers / 4)
        if all(map(is_number, levels)) and ((steps > 0).all() or (steps < 0).all()):
            real = [x for x in numbers.tolist() if x not in _NO_ANSWER]
            if len(real) == len(levels) or np.ptp(steps) == 0 or max(map(abs, real), default=99) > 20:
                return float(numbers.min()), float(numbers.max())
    return None


def _worth_leaving(candidates: Mapping[str, _Candidate], categories: Mapping[str, Labels]) -> bool:
    """Whether these columns are enough of the table to give up the exact score for counts."""
    long = [c for c in candidates.values() if c.labels.distinct >= LEAST_POINTS]
    if sum(c.battery for c in long) < LEAST_ITEMS:
        long = [c for c in long if c.labels.distinct >= LEAST_LONE_POINTS]
    free = sum(labels.distinct - 1 for labels in categories.values())
    return sum(c.labels.distinct - 1 for c in long) >= LEAST_WEIGHT * free


def _is_survey(candidates: Mapping[str, _Candidate]) -> bool:
    """Ratings in words leave no doubt about what the table is."""
    points = [c.labels.distinct for c in candidates.values() if c.rating]
    return (
        sum(k >= LEAST_POINTS for k in points) >= LEAST_ITEMS or max(points, default=0) >= LEAST_LONE_POINTS
    )


class _Fit(NamedTuple):
    """Shares beyond noise, so that none drifts with the number of rows."""

    monotone: float
    additive: float
    fixed: float

    @property
    def good(self) -> bool:
        return (
            self.monotone >= LEAST_MONOTONE and self.additive >= LEAST_ADDITIVE and self.fixed <= MOST_FIXED
        )


_Parts = tuple[float, float, float, int]
"""What a model explains and misses beyond noise; and the chi-squared of the miss, with its freedom."""


class _Trends(Sample):
    """How the columns depend on one another along their levels' order."""

    @cached_property
    def _squared(self) -> Floats:
        return self.directions**2

    def trend(self, name: str, least: float) -> bool | None:
        """Whether the column's dependence on the others lies along its order, or None if that is unclear."""
        codes = _pooled(self.codes[name], self.weights)
        levels = np.unique(codes[codes >= 0])
        if (free := len(levels) - 1) < 2:
            return None
        indicators = (codes == levels[:, None]) * self.weights.astype(np.float64)
        counts, sums = indicators.sum(axis=1), indicators @ self.directions.T
        rows, mean = counts.sum(), sums.sum(axis=0) / counts.sum()
        sums -= np.outer(counts, mean)
        squares = self._squared @ indicators.sum(axis=0) / rows if (codes < 0).any() else np.ones(len(mean))
        variances = np.maximum(squares - mean**2, 1e-9)
        score = indicators @ self.directions[self.place[name]] / counts
        # Each other direction's chi-squared on the levels, and the one degree of freedom along the order.
        whole = (sums**2 / counts[:, None]).sum(axis=0) / variances
        along = (score @ sums) ** 2 / (counts @ score**2) / variances
        linked = (whole > chdtri(free, _CHANCE / len(whole))) & (self.owners != name)
        if not (links := int(linked.sum())):
            return None
        total, on = float(whole[linked].sum()), float(along[linked].sum())
        # Under a random numbering the share has a beta distribution. With many levels, it is then tiny.
        by_chance = betainc((free - 1) / 2, 0.5, max(1 - on / total, 0))
        if by_chance > _RARE_CHANCE and on - links < least * (total - links * free):
            # The links may all echo one, so their mean is judged.
            return False if chdtrc(free - 1, (total - on) / links) < _CHANCE else None
        return True if by_chance < _CHANCE else None

    def fit(self, ordered: Collection[str]) -> _Fit:
        """How well an additive model explains the ordered columns by their closest others."""
        own = [self.place[name] for name in sorted(ordered) if name in self.place]
        closeness = np.abs((self.directions[own] * self.weights) @ self.directions.T)
        pairs, triples, fixed = np.zeros(4), np.zeros(4), []
        for k, near in zip(own, closeness, strict=True):
            name = str(self.owners[k])
            ranked = dict.fromkeys(self.owners[np.argsort(-near, kind="stable")].tolist())
            if others := [other for other in ranked if other != name][:2]:
                pair, triple = self._crossed(name, others[:1]), self._crossed(name, others)
                pairs += _information(*pair)
                triples += _variation(*triple)
                fixed.append(_fixed(triple[0]))
        return _Fit(_share(*pairs), _share(*triples), float(np.mean(fixed or [0])))

    def _crossed(self, name: str, others: list[str]) -> tuple[Floats, Floats, Floats]:
        """Counts by the others' cells and the column's levels; each level's score; each cell's terms."""
        rows = np.flatnonzero(np.all([self.codes[other] >= 0 for other in (name, *others)], axis=0))
        key = self.codes[others[0]] * (self.codes[others[-1]].max() + 1) + self.codes[others[-1]]
        _, cells, cell = np.unique(key[rows], return_index=True, return_inverse=True)
        _, levels, level = np.unique(self.codes[name][rows], return_index=True, return_inverse=True)
        counts = np.zeros((len(cells), len(levels)))
        np.add.at(counts, (cell, level), self.weights[rows])
        terms = self.directions[np.ix_(np.isin(self.owners, others), rows[cells])]
        return counts, self.directions[self.place[name], rows[levels]], terms


def _pooled(codes: Ints, weights: Ints) -> Ints:
    """Rare levels joined to a neighbour, as a few odd rows would pass for a dependence of their own."""
    counts = np.bincount(codes + 1, weights)[1:]
    least = max(_FEW_ROWS, _RARE * counts.sum())
    groups, group, held = [], 0, 0.0
    for count, later in zip(counts, counts.sum() - counts.cumsum(), strict=True):
        groups.append(group)
        if (held := held + count) >= least <= later:
            group, held = group + 1, 0.0
    pooled: Ints = np.array([*groups, -1])[codes]
    return pooled


def _squares(counts: Floats, scores: Floats, terms: Floats) -> tuple[float, float, float, int]:
    """Sums of squares of the scores: in all, between the cells, and along the terms; and the terms' rank."""
    scores = scores - np.average(scores, weights=counts.sum(axis=0))
    root = np.sqrt(counts.sum(axis=1))
    means, design = counts @ scores / root, np.vstack([terms * root, root]).T
    slopes, _, rank, _ = np.linalg.lstsq(design, means, rcond=1e-8)
    return counts.sum(axis=0) @ scores**2, means @ means, means @ design @ slopes, int(rank) - 1


def _information(counts: Floats, scores: Floats, terms: Floats) -> _Parts:
    """The deviance of independence, split into what a correlation accounts for and the rest."""
    if min(counts.shape) < 2:
        return 0, 0, 0, 0
    total, _, straight, rank = _squares(counts, scores, terms)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    deviance = 2 * rel_entr(counts, expected).sum()
    seen = min(deviance, -counts.sum() * np.log(max(1 - straight / total, 1e-9)))
    free = (len(counts) - 1) * (len(scores) - 1) - rank
    return seen - rank, deviance - seen - free, deviance - seen, free


def _variation(counts: Floats, scores: Floats, terms: Floats) -> _Parts:
    """The variation between cells, split into what straight lines account for and the rest."""
    if min(counts.shape) < 2 or counts.sum() <= len(counts):
        return 0, 0, 0, 0
    total, between, straight, rank = _squares(counts, scores, terms)
    noise, free = max((total - between) / (counts.sum() - len(counts)), 1e-9), len(counts) - 1 - rank
    return straight - rank * noise, between - straight - free * noise, (between - straight) / noise, free


def _share(explained: float, missed: float, statistic: float, free: float) -> float:
    if free < 1 or missed <= 0 or chdtrc(free, max(statistic, 0)) > _BEYOND_DOUBT:
        return 1.0
    return max(explained, 0) / (max(explained, 0) + missed)


def _fixed(counts: Floats) -> float:
    """The share of rows in cells where the column has one value, with hardly any of the usual exceptions."""
    if not counts.size:
        return 0.0
    rows = counts.sum(axis=1)
    usual = rows * (1 - counts.sum(axis=0)[counts.argmax(axis=1)] / rows.sum())
    return float(rows[(usual >= _FEW_ROWS) & (rows - counts.max(axis=1) <= _RARE * usual)].sum() / rows.sum())
