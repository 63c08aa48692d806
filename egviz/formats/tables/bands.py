"""Levels that are ranges of a number, such as `<20k`, `18–24` and `65 and over`."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

_NUMBER = re.compile(r"((?<![\w%] )(?<![\w%])-)?(\d+(?:\.\d+)?)([km]\b)?")
_THOUSANDS = re.compile(r"(?<=\d)[, ](?=\d{3}\b)")
_ORNAMENTS = re.compile(r"[$€£¥%()\[\]]|\b(?:aged?|from|between|old)\b")
_BELOW = re.compile(r"<=?|≤|\b(?:under|below|up to|at most|(?:or |and )?(?:less|fewer|younger)(?: than)?)\b")
_ABOVE = re.compile(r">=?|≥|\+|\b(?:over|above|at least|plus|up|(?:more|older|greater)(?: than)?)\b")
_JOINS = re.compile(r"[-–—,]|\b(?:to|and|or)\b")
_SIZES = {"": 1, "k": 1e3, "m": 1e6}


def band_places(words: Sequence[str]) -> list[int] | None:
    """Each level's place, if all are numbers or ranges in one unit, and none overlaps another.

    >>> band_places(["20-40k", "<20k", ">100k"])
    [1, 0, 2]
    """
    bands = [band for word in words if (band := _band(word))]
    if len(bands) < len(words) or len({unit for *_, unit in bands} - {""}) > 1:
        return None
    ranges = sorted((low, high) for low, high, _ in bands)
    if all(low == high for low, high in ranges) or any(a == b or a[1] > b[0] for a, b in pairwise(ranges)):
        return None
    return [ranges.index((low, high)) for low, high, _ in bands]


def _band(word: str) -> tuple[float, float, str] | None:
    """Its ends and its unit."""
    word = _ORNAMENTS.sub("", word if word[:1] in "([" else _THOUSANDS.sub("", word))
    numbers = _NUMBER.findall(word)
    rest, below = _BELOW.subn(" ", _NUMBER.sub(" ", word))
    rest, above = _ABOVE.subn(" ", rest)
    unit = _JOINS.sub(" ", rest).strip().removesuffix("s")
    ends = [float(sign + digits) * _SIZES[size] for sign, digits, size in numbers]
    if len(ends) == 2:
        # In 20-40k the thousands belong to both ends, but not in 500-1k.
        scaled = ends[0] * _SIZES["" if numbers[0][2] else numbers[1][2]]
        low = scaled if scaled < ends[1] else ends[0]
        return (low, ends[1], unit) if low < ends[1] else None
    if len(ends) != 1 or (below and above):
        return None
    return -math.inf if below else ends[0], math.inf if above else ends[0], unit
