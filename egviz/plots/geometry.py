"""The shapes in a picture of a graph. A point is a complex number, with y downwards."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from egviz.data.table import Floats
from egviz.plots.graphviz import Points

RADIUS = 20
FONT_SIZE = 20
FONT = "Helvetica, Arial, Liberation Sans, sans-serif"
_EMS = dict.fromkeys("mwMW@%—", 0.92) | dict.fromkeys("fijlrtI.,:;'!|()[]/- ", 0.32)
_BARB = 0.92 + 0.39j

Point = tuple[float, float]


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = FONT_SIZE) -> float:
    return size * sum(
        _EMS.get(c) or (1.0 if unicodedata.east_asian_width(c) in "WF" else 0.72 if c.isupper() else 0.57)
        for c in text
    )


def half_width(name: str) -> float:
    """Half the width of the pill that holds a name."""
    return max(RADIUS, text_width(name) / 2 + 10)


def spines(names: Iterable[str]) -> Floats:
    """A pill is all within `RADIUS` of a level segment. These are half the lengths of those segments."""
    return np.array([half_width(name) - RADIUS for name in names], float)


def distances(starts: Points, ends: Points, centres: Points, halves: Floats) -> Floats:
    """From each segment (a row) to each pill's spine (a column)."""
    return _from_segments(starts[:, None] - centres, ends[:, None] - centres, halves)


def near(
    starts: Points, ends: Points, centres: Points, halves: Floats, reach: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows and columns of the `distances` below `reach`. Bounding boxes rule most out at little cost."""
    middles, spans = (starts + ends)[:, None] / 2, (ends - starts)[:, None] / 2
    boxed = np.abs(middles.real - centres.real) < np.abs(spans.real) + reach + halves
    rows, columns = np.nonzero(boxed & (np.abs(middles.imag - centres.imag) < np.abs(spans.imag) + reach))
    at = centres[columns]
    close = _from_segments(starts[rows] - at, ends[rows] - at, halves[columns]) < reach
    return rows[close], columns[close]


def _from_segments(a: Points, b: Points, halves: Floats) -> Floats:
    along = b - a
    square = np.maximum(np.abs(along) ** 2, 1e-12)
    found: Floats = np.minimum(from_spine(a, halves), from_spine(b, halves))
    for tip in (-halves, halves):
        share = np.clip(((tip - a) * along.conj()).real / square, 0, 1)
        found = np.minimum(found, np.abs(a + share * along - tip))
    found[(a.imag * b.imag < 0) & (np.abs((a.conj() * b).imag) <= halves * np.abs(along.imag))] = 0
    return found


def from_spine(offsets: Points, halves: Floats | float) -> Floats:
    return np.hypot(np.maximum(np.abs(offsets.real) - halves, 0), offsets.imag)


def along(path: Points, shares: Floats) -> Points:
    """The points at these shares of a path's length."""
    lengths = np.concatenate([[0], np.abs(np.diff(path)).cumsum()])
    points: Points = np.interp(shares * lengths[-1], lengths, path)
    return points


def trimmed(path: list[complex], first: str, last: str) -> list[complex]:
    """A path between the centres of two vertices, cut back to their rims."""
    return leaving(leaving(path, first)[::-1], last)[::-1]


def leaving(path: list[complex], name: str) -> list[complex]:
    """A path from the centre of a vertex, cut back to its rim."""
    centre, half = path[0], half_width(name) - RADIUS

    def outside(point: complex) -> bool:
        offset = point - centre
        return abs(complex(max(abs(offset.real) - half, 0), offset.imag)) > RADIUS + 1

    k = next((k for k, point in enumerate(path) if outside(point)), 0)
    if not k:
        return path
    inner, outer = path[k - 1], path[k]
    while abs(outer - inner) > 0.2:
        middle = (inner + outer) / 2
        if middle in (inner, outer):
            break
        inner, outer = (inner, middle) if outside(middle) else (middle, outer)
    return [outer, *path[k:]]


def _head_length(width: float) -> float:
    return 13 + 1.5 * width


def head_width(width: float) -> float:
    """Of the arrowhead on a stroke so wide, with a little room beside it."""
    return 2 * _BARB.imag * _head_length(width) + 2


def arrow(path: list[complex], width: float) -> tuple[list[complex], list[complex]]:
    """A path as the shaft, which stops short, and the three corners of the head."""
    tip, size = path[-1], _head_length(width)
    shaft = [path[0], *(point for point in path[1:] if abs(point - tip) > size)]
    back = size * (shaft[-1] - tip) / (abs(shaft[-1] - tip) or 1)
    return [*shaft, tip + 0.9 * back], [tip, tip + back * _BARB, tip + back * _BARB.conjugate()]
