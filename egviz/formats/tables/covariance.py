"""A covariance or correlation matrix as text.

Tetrad's form is the sample size, the names and the lower triangle. A spreadsheet's is a header of names over
a square or either triangle, with or without the names down the side. A matrix with a fault is still taken for
one, and refused: read as records, it would give wrong numbers without a word.
"""

import csv
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from egviz.data.covariance import MAX_VARIABLES, Covariance
from egviz.errors import EgvizError
from egviz.formats.tables.sheet import decimal_mark, is_number, parse_number, tidy

_MOST_TITLE_ROWS, _ROWS_EXAMINED, _HEAD = 8, 5, 300_000
_SAMPLE_SIZE = re.compile(r"(?:n\W+)?(\d{1,12}|\d{1,3}(?:[, ]\d{3}){1,3})(?:\.0+)?", re.IGNORECASE)

Cells = list[str]


class _Layout(NamedTuple):
    """`header` is the number of rows above the names, and `labelled` whether each row starts with one."""

    delimiter: str
    header: int
    names: Cells
    labelled: bool
    sample_size: int | None


def is_covariance(text: str) -> bool:
    """Whether the text is laid out like such a matrix, and not like records."""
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
    body = _body(text, layout.delimiter, layout.header, size)
    if len(body) != size:
        found = "more rows than that" if len(body) > size else f"{len(body):,} rows"
        raise EgvizError(f"The matrix names {size:,} variables but has {found}.")
    if layout.labelled:
        body = _by_name(body, names)
    decimal = _decimal([cell for _, cells in body[:100] for cell in cells[:100]], layout.delimiter)
    matrix = np.full((size, size), np.nan)
    for v, (line, cells) in enumerate(body):
        if len(cells) not in (v + 1, size):
            wanted = size if len(cells) > v + 1 else v + 1
            raise EgvizError(f"Line {line} should have {wanted} numbers for {names[v]}, not {len(cells)}.")
        for u, cell in enumerate(cells):
            if (value := parse_number(cell, decimal) if cell else math.nan) is None:
                raise EgvizError(f"Line {line} of the matrix has {cell[:40]} where a number should be.")
            matrix[v, u] = value
    if (rows := layout.sample_size if rows is None else rows) is None:
        raise EgvizError(
            "This is a covariance or correlation matrix, so it needs its sample size. Give that as an "
            "option, or put it on a line of its own above the names."
        )
    return Covariance.from_matrix(names, np.where(np.isnan(matrix), matrix.T, matrix), rows)


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, Cells]]:
    """Each line that is not empty: its number, and its cells without the empty ones at its end."""
    for line, found in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|$)", text), 1):
        content = " ".join(found[1].split()) if delimiter == " " else found[1]
        try:
            cells = list(
                map(tidy, next(csv.reader([content], delimiter=delimiter, skipinitialspace=True), []))
            )
        except csv.Error:  # a field too long to be a name or a number
            return
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _body(text: str, delimiter: str, header: int, size: int) -> list[tuple[int, Cells]]:
    """The rows of numbers under the header, to no more than a few too many. Notes and units are skipped."""
    below = islice(_rows(text, delimiter), header + 1, header + size + 6)
    # A journal's triangle starts with a name and a dash, which deserves its own message.
    return [
        (line, cells)
        for line, cells in below
        if any(map(is_number, cells[:2] + cells[-1:])) or cells[1:] in (["-"], ["–"], ["—"])
    ]


def _by_name(body: list[tuple[int, Cells]], names: Cells) -> list[tuple[int, Cells]]:
    """The rows in the order of the columns, without their names."""
    fold = str.casefold if len(set(map(str.casefold, names))) == len(names) else str
    rows = {fold(cells[0]): (line, cells[1:]) for line, cells in body}
    if missing := [name for name in names if fold(name) not in rows]:
        raise EgvizError(f"The matrix has a column named {missing[0]}, but no row of that name.")
    return [rows[fold(name)] for name in names]


def _decimal(cells: Cells, delimiter: str) -> str:
    unclear = next((cell for cell in cells if "," in cell and is_number(cell)), None)
    if (mark := decimal_mark(cells)) is None and unclear and delimiter not in ";,":
        raise EgvizError(f"In {unclear}, the comma may mark decimals or thousands; write it with a point.")
    return mark or ("," if unclear and delimiter == ";" else ".")


def _layout(text: str) -> _Layout | None:
    return next(filter(None, (_layout_by(text, delimiter) for delimiter in "\t;, ")), None)


def _layout_by(text: str, delimiter: str) -> _Layout | None:
    rows = _rows(text[:_HEAD], delimiter)
    head = [cells for _, cells in islice(rows, _MOST_TITLE_ROWS + 1 + _ROWS_EXAMINED)]
    sample_size = None
    for at, cells in enumerate(head[: _MOST_TITLE_ROWS + 1]):
        if stated := _SAMPLE_SIZE.fullmatch(" ".join(cells)):
            sample_size = int(re.sub(r"\D", "", stated[1]))
            continue
        if sum(map(is_number, cells[:20])) > 1:
            break  # the records have begun
        below = head[at + 1 :]
        units = bool(below) and len(below[0]) == len(cells) > 2 and not any(map(is_number, below[0][:20]))
        block = below[units:][: min(len(cells), _ROWS_EXAMINED)]
        if len(block) < 2 or not all(cells[1:]) or any(map(is_number, cells[:20])):
            continue
        labelled = _labelled(block, cells)
        triangle = [len(row) for row in block[:3]] == [1, 2, 3][: len(block)] and is_number(block[0][0])
        if not (labelled or triangle or _symmetric(block, len(cells))):
            continue
        if labelled and sample_size is None and _cross_tabulated(block):
            continue
        body = _body(text, delimiter, at, min(len(cells), MAX_VARIABLES))
        # The corner above the row names may hold anything, or be left out.
        corner = labelled and cells[0].casefold() not in {row[0].casefold() for _, row in body}
        names = cells[corner and (not cells[0] or len(cells) > len(body)) :]
        # Names down the side, a sample size or a larger symmetric block are no accident.
        slack = 2 if labelled or len(names) > 3 else 0
        if sample_size is not None or abs(len(body) - len(names)) <= slack:
            return _Layout(delimiter, at, names, labelled, sample_size)
    return None


def _labelled(block: list[Cells], header: Cells) -> bool:
    """Whether most rows start with a column's name, and the matrix is not a graph's, with a zero diagonal."""
    columns = [name.casefold() for name in header]
    named = {row[0].casefold(): row[1:] for row in block if row[0] and row[0].casefold() in columns}
    hollow = all(row[v + 1 : v + 2] == ["0"] for v, row in enumerate(block) if row[0].casefold() in named)
    numbers = [sum(map(is_number, row[:20])) for row in named.values()]
    return len(named) > max(len(block) // 2, 1) and max(numbers) > 1 and not hollow


def _cross_tabulated(block: list[Cells]) -> bool:
    """A square table of counts, as of fathers' by sons' class, has its names down the side too."""
    counts = [row[1 : len(block) + 1] for row in block]
    whole = all(len(row) == len(block) and all(map(str.isdecimal, row)) for row in counts)
    return whole and counts != [list(column) for column in zip(*counts, strict=True)]


def _symmetric(block: list[Cells], size: int) -> bool:
    """A few records of whole numbers can be symmetric by chance, so a fraction is asked for too."""
    if sum(len(row) == size for row in block) < max(len(block) - 1, 2):
        return False
    mirrored, fraction = [], False
    for a, b in combinations(range(len(block)), 2):
        upper, lower = ("".join(block[i][j : j + 1]) for i, j in ((a, b), (b, a)))
        value, other = _rough(upper), _rough(lower)
        mirrored.append(math.isclose(value, other if lower else value, rel_tol=1e-6))
        fraction |= mirrored[-1] and not value.is_integer() and _rough("".join(block[a][a : a + 1])) > 0
    return fraction and 3 * sum(mirrored) >= 2 * len(mirrored)


def _rough(cell: str) -> float:
    with suppress(ValueError):
        return float(cell.replace(",", ".").replace("−", "-"))
    return math.nan
