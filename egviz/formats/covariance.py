"""A covariance or correlation matrix as text.

Tetrad's form is the sample size, the names and the lower triangle. A spreadsheet's is a header of names over
a square or either triangle, with or without the names down the side.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from egviz.data.covariance import MAX_VARIABLES, Covariance
from egviz.errors import EgvizError

_MOST_TITLE_ROWS, _HEAD = 8, 300_000
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_SAMPLE_SIZE = re.compile(r"(?:n\W+)?(\d+|\d{1,3}(?:[, ]\d{3})+)(?:\.0+)?", re.IGNORECASE)

Row = tuple[int, list[str]]
"""A line's number and its cells, without the empty ones at its end."""


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: int
    names: list[str]
    labelled: bool
    sample_size: int | None


def is_covariance(text: str) -> bool:
    """Whether the text starts like such a matrix, and not like records."""
    return _layout(text) is not None


def parse_covariance(text: str, rows: int | None = None) -> Covariance:
    """The matrix in the text. `rows` is its sample size, which takes the place of one in the text.

    >>> parse_covariance("50\\nx y\\n1\\n.3 1")
    <Covariance of 50 rows: x, y>
    """
    if (layout := _layout(text)) is None:
        raise EgvizError("This is not a covariance matrix: it needs a line of names, then a row for each.")
    names, size = layout.names, len(layout.names)
    if size > MAX_VARIABLES:
        raise EgvizError(f"The matrix has {size:,} variables; the limit is {MAX_VARIABLES:,}.")
    body = list(islice(_rows(text, layout.delimiter), layout.header + 1, layout.header + size + 2))
    if len(body) > size and not any(map(_NUMBER.fullmatch, body[-1][1])):
        body.pop()  # a note under the matrix
    if len(body) != size:
        found = "more rows than that" if len(body) > size else f"{len(body):,} rows"
        raise EgvizError(f"The matrix names {size:,} variables but has {found}.")
    matrix = np.full((size, size), np.nan)
    for v, (line, cells) in enumerate(body):
        if layout.labelled and (name := cells.pop(0)) != names[v]:
            raise EgvizError(
                f"Line {line} of the matrix is named {name}, but its column is named {names[v]}."
            )
        if len(cells) not in (v + 1, size):
            raise EgvizError(
                f"Line {line} should have {size if len(cells) > v + 1 else v + 1} numbers for {names[v]}, "
                f"not {len(cells)}."
            )
        matrix[v, : len(cells)] = [_number(cell, line) for cell in cells]
    if (rows := layout.sample_size if rows is None else rows) is None:
        raise EgvizError(
            "This is a covariance or correlation matrix, so it needs its sample size. Give that as an "
            "option, or put it on a line of its own above the names."
        )
    return Covariance.from_matrix(names, np.where(np.isnan(matrix), matrix.T, matrix), rows)


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    for line, content in enumerate((found[1] for found in re.finditer(r"([^\r\n]*)(?:\r\n?|\n|$)", text)), 1):
        if delimiter == " ":
            content = " ".join(content.split())
        cells = [
            cell.strip()
            for cell in next(csv.reader([content], delimiter=delimiter, skipinitialspace=True), [])
        ]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _number(cell: str, line: int) -> float:
    if cell and not _NUMBER.fullmatch(cell):
        raise EgvizError(f"Line {line} of the matrix has {cell[:40]} where a number should be.")
    return float(cell.replace(",", ".").replace("−", "-") or "nan")


def _layout(text: str) -> _Layout | None:
    for delimiter in "\t;, ":
        with suppress(csv.Error):
            if layout := _layout_by(text, delimiter):
                return layout
    return None


def _layout_by(text: str, delimiter: str) -> _Layout | None:
    head = [cells for _, cells in islice(_rows(text[:_HEAD], delimiter), _MOST_TITLE_ROWS + 5)]
    sample_size = None
    for at, cells in enumerate(head[: _MOST_TITLE_ROWS + 1]):
        if stated := _SAMPLE_SIZE.fullmatch(" ".join(cells)):
            sample_size = int(re.sub(r"\D", "", stated[1]))
            continue
        # The corner above the row names may hold anything, or be left out.
        for names, labelled in ((cells, False), (cells, True), (cells[1:], True)):
            block = head[at + 1 :][: min(len(names), 4)]
            if len(block) < 2 or not all(names) or any(map(_NUMBER.fullmatch, names)):
                continue
            if labelled and [row[0] for row in block[:2]] != names[:2]:
                continue
            block = [row[labelled:] for row in block]
            if not all(_diagonal_is_positive(v, row) for v, row in enumerate(block[:2])):
                continue
            triangle = [len(row) for row in block[:3]] == [1, 2, 3][: len(block)]
            # With a sample size above it, even a faulty matrix is plainly meant as one.
            if (labelled or triangle or _symmetric(block, len(names))) and (
                sample_size is not None or _rows_after(text, delimiter, at, len(names)) == len(names)
            ):
                return _Layout(delimiter, at, names, labelled, sample_size)
        if sum(map(bool, map(_NUMBER.fullmatch, cells))) > 1:
            break  # the records have begun
    return None


def _diagonal_is_positive(v: int, row: list[str]) -> bool:
    return len(row) > v and bool(_NUMBER.fullmatch(row[v])) and _number(row[v], 0) > 0


def _symmetric(block: list[list[str]], size: int) -> bool:
    """A few records of whole numbers can be symmetric by chance, so a fraction is asked for too."""
    if any(len(row) != size for row in block):
        return False
    pairs = [(block[a][b], block[b][a]) for b in range(len(block)) for a in range(b + 1)]
    mirrored = all(_NUMBER.fullmatch(upper) and lower in (upper, "") for upper, lower in pairs)
    return mirrored and any(not _number(upper, 0).is_integer() for upper, _ in pairs)


def _rows_after(text: str, delimiter: str, header: int, size: int) -> int:
    """How many of the lines under the header hold numbers, counting no further than one too many."""
    below = islice(_rows(text, delimiter), header + 1, header + size + 2)
    return sum(any(map(_NUMBER.fullmatch, cells)) for _, cells in below)
