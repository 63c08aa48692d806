"""Whole numbers that only name things, such as 29 regions, as against ages, counts and years."""

import re
from collections.abc import Collection, Iterable, Mapping

import numpy as np
from scipy.special import fdtrc

from egviz.data.table import Floats, Ints
from egviz.formats.tables.columns import Column, Labels, Numbers
from egviz.formats.tables.roles import MOST_INFERRED_LEVELS
from egviz.formats.tables.sample import MOST_COLUMNS, Sample

LEAST_REPEATS = 5
LEAST_ROUGH = 0.5
"""The share of what the levels explain that a smooth curve through their numbers must miss."""
LEAST_TOP = 1 / 3
"""A measurement thins out, so that the top eighth of its values has less than this part of its share."""
_CHANCE, _MOST_BENDS, _MOST_PAIRS = 0.001, 5, 250_000

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_CODES = re.compile(
    r"region|code|type|kind|category|cat|id|site|centre|center|clinic|hospital|state|country|county|city"
    r"|district|province|zone|race|ethnicity|ethnic|religion|marital|occupation|industry|sector|language"
    r"|colou?r|brand|party|department|dept|species|batch|cluster|month"
    r"|zip|zipcode|postcode|store|shop|branch|birthplace"
)
_QUANTITIES = re.compile(
    r"(age|year|yr|month|week|day|hour|minute|time|dose|count|visit|score|size|distance|total)s?|per|in|to|at"
)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def named_as_code(name: str) -> bool:
    """A longer name is a question, such as "I am proud of my country"."""
    words = _words(name)
    return 0 < len(words) <= 3 and bool(_CODES.fullmatch(words[-1]))


def numbered_codes(
    undecided: Collection[str],
    columns: Mapping[str, Column],
    categories: Mapping[str, Labels],
    measurements: Mapping[str, Floats],
    weights: Ints,
) -> dict[str, str]:
    """Those of the `undecided` measurements that are codes, each with the reason."""
    found, tested = {}, []
    for name in undecided:
        column = columns[name]
        if not isinstance(column, Numbers) or not column.whole or column.distinct > MOST_INFERRED_LEVELS:
            continue
        rows = weights @ ~np.isnan(measurements[name])
        if rows < LEAST_REPEATS * column.distinct or any(map(_QUANTITIES.fullmatch, _words(name))):
            continue
        if named_as_code(name):
            found[name] = "a code, by its name"
        elif not _thins_out(measurements[name], weights):
            tested.append(name)
    size = len(categories) + len(measurements)
    if tested and size <= MOST_COLUMNS and len(tested) * size <= _MOST_PAIRS:
        sample = Sample(categories, (), measurements, weights)
        for name in tested:
            if (other := _jumps(sample, name)) and not _describes_groups(columns[name], columns.values()):
                found[name] = f"a code, since {other} differs between its values but follows no curve in them"
    return found


def _thins_out(values: Floats, weights: Ints) -> bool:
    seen = ~np.isnan(values)
    counts = np.bincount(np.unique(values[seen], return_inverse=True)[1], weights[seen])
    return bool(counts[7 * len(counts) // 8 :].mean() < LEAST_TOP * counts.mean())


def _jumps(sample: Sample, name: str) -> str:
    """The column whose means jump most from value to value, if such jumps are most of the dependence."""
    from scipy.sparse import csr_array

    rows = np.flatnonzero(~np.isnan(sample.values[name]))
    level, weights = np.unique(sample.values[name][rows], return_inverse=True)[1], sample.weights[rows]
    counts = np.bincount(level, weights)
    bends = min(len(counts) // 4, _MOST_BENDS)
    if (free := len(counts) - 1 - bends) < 3 or (spare := counts.sum() - len(counts)) < len(counts):
        return ""
    others = sample.owners != name
    directions, root = sample.directions[others].T, np.sqrt(counts)[:, None]
    means = csr_array((weights, (level, rows)), (len(counts), len(directions))) @ directions / root
    # A polynomial in the values' places, so that an uneven spacing needs no more terms.
    curves = np.linalg.qr(root * np.polynomial.legendre.legvander(np.linspace(-1, 1, len(counts)), bends))[0]
    parts, between = (curves.T @ means) ** 2, (means**2).sum(axis=0)
    noise = ((weights @ directions[rows] ** 2 - between) / spare).clip(1e-9)
    smooth, rough = parts[1:].sum(axis=0) / noise, (between - parts.sum(axis=0)).clip(0) / noise
    jumping = fdtrc(free, spare, rough / free) < _CHANCE / max(len(rough), 1)
    excess = (rough - free) * jumping
    if excess.sum() <= LEAST_ROUGH * (excess.sum() + (smooth - 3 * bends).clip(0).sum()):
        return ""
    return str(sample.owners[others][excess.argmax()])


def _describes_groups(column: Column, others: Iterable[Column]) -> bool:
    """Whether another column's groups fix its value, as a patient's visits share a height.

    Its values then stand for those groups, and so explain whatever else a group's rows share.
    """
    own = column.labelled().codes.astype(np.int64)
    for other in others:
        if other is not column and column.distinct <= other.distinct <= (~other.absent).sum() / 2:
            both = ~(column.absent | other.absent)
            groups = other.labelled().codes[both].astype(np.int64)
            if len(np.unique(groups * column.distinct + own[both])) == len(np.unique(groups)) > 1:
                return True
    return False
