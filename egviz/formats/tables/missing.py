"""Cells that stand for "no answer" without being on the list of missing values."""

import re
from collections.abc import Sequence

import numpy as np

from egviz.data.table import Floats

DASHES = frozenset({"-", "--", "–", "—", ".."})
Counts = np.typing.NDArray[np.intp]
_LETTERED = re.compile(r"\.[A-Za-z_]")
_LONG_CODE = re.compile(r"-?(9+[5-9]|([678])\2+|99+\.9+)")
_NO_ANSWER = re.compile(
    r"(?i)\b(do(n['’`]?| no)t know|can(['’`]?| ?no)t (say|choose|tell)|refus(ed|al)|declined"
    r"|no (answer|response|opinion)|not (applicable|answered|asked|stated|ascertained)|does not apply"
    r"|inapplicable|(prefer|rather) not|missing|unknown|skip(ped)?|n/a)\b|^(dk|na|iap|nap)$"
)
_LEAST_EDGE = 8
"""So many rows just past an empty stretch show that the values start abruptly, and have no tail."""


def unanswered(labels: Sequence[str]) -> list[str]:
    """Stata's and SAS's lettered dots, and dashes, unless the other labels show them to be values."""
    dots = [label for label in labels if _LETTERED.fullmatch(label)]
    others = [label for label in labels if label not in DASHES and not _LETTERED.fullmatch(label)]
    if any(label[0] == "." and label[1:].isalpha() for label in others):  # .c beside .py
        dots = []
    # A dash is a sign beside a plus, and "no" beside a single mark such as x.
    signs = len(others) < 2 or any(label[0] in "+±" and label[-1] in "+±-" for label in others)
    return dots + ([] if signs else [label for label in labels if label in DASHES])


def says_no_answer(label: str) -> bool:
    """Such as "Don't know" or "Refused"."""
    return bool(_NO_ANSWER.search(label))


def is_long_code(text: str) -> bool:
    """Such as 99, 998, 777 or -999."""
    return bool(_LONG_CODE.fullmatch(text))


def may_hold_codes(low: float, high: float, distinct: int) -> bool:
    """Most columns are ruled out by their ends, without being sorted again."""
    short = (low in range(-9, 0) and low != -high) or (high == 9 and distinct < 10 - low)
    return short or is_long_code(f"{low:.12g}") or is_long_code(f"{high:.12g}")


def suspect_numbers(values: Floats) -> list[float]:
    """The values at either end that look like codes, and stand apart from the rest."""
    seen, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(seen) < 3:
        return []
    low = _negative(seen, counts) or _far(-seen[::-1], counts[::-1], seen[-1] > 0)
    high = _far(seen[low:], counts[low:]) or _nines(seen[low:], counts[low:])
    return [*seen[:low].tolist(), *seen[len(seen) - high :].tolist()]


def _far(seen: Floats, counts: Counts, mirrored: bool = False) -> int:
    """How many of the highest values are long codes, well beyond the others."""
    found = 0
    for k in range(len(seen) - 1, 1, -1):
        if seen[k] < 0 or not is_long_code(f"{seen[k]:.12g}"):
            break
        # One extreme value may be real, so it must lie farther out than one that recurs.
        reach = seen[k - 1] if mirrored else max(seen[k - 1], -seen[0])
        recurs = counts[k:].sum() > 2
        if (recurs or counts[:k].sum() > _LEAST_EDGE) and seen[k] > (1.5 if recurs else 4) * abs(reach):
            found = len(seen) - k
    return found


def _nines(seen: Floats, counts: Counts) -> int:
    """How many of 7, 8 and 9 follow a short run of codes that ends abruptly."""
    run = int((seen == seen[0] + np.arange(len(seen))).sum())
    if seen[0] not in (0, 1) or seen[-1] != 9 or not 1 < run < len(seen):
        return 0
    return (len(seen) - run) * bool({7, 8, 9} >= set(seen[run:]) and counts[run - 1] >= _LEAST_EDGE)


def _negative(seen: Floats, counts: Counts) -> int:
    """How many values are negative, if all are codes: neither a tail, nor one side of a scale."""
    size = int((seen < 0).sum())
    codes, rest, rows = seen[:size], seen[size:], counts[:size].sum()
    if not 0 < size <= 12 or len(rest) < 2 or np.array_equal(-codes[::-1], rest[rest > 0]):
        return 0
    short = np.isin(codes, -np.arange(1, 10))
    if not all(is_long_code(f"{code:.12g}") for code in codes[~short]):
        return 0
    if {-99, -999, -9999} & set(codes) or (rows > 1 and not short.any()):
        return size
    whole = counts[size:] @ (rest == np.floor(rest)) / counts[size:].sum()
    if whole < 0.9:
        return size * bool(max(whole, 1 / counts.sum()) ** rows < 0.02)
    if rows == 1 and codes[0] not in (-1, -9):
        return 0
    if empty := rest[0] - codes[-1] - 1:
        edge = counts[size:][rest < rest[0] + empty].sum()
        return size * bool(edge >= _LEAST_EDGE or min(rows, empty) > 2)
    # With both -1 and 0, the values must stop short at 0, or pile up at -1.
    below, zero, above = counts[size - 1 : size + 2]
    abrupt = zero > max(3 * below, above / 2, 2 * _LEAST_EDGE) or below > 2 * zero + 2
    return size * bool(abrupt and rows > 1 and rest[-1] > -3 * codes[0])
