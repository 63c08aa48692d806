"""Tables whose rows are not records: matrices, and tables with a row for each variable."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from egviz.errors import Ambiguous, EgvizError, listing
from egviz.formats.tables.choices import MISSING_VALUES
from egviz.formats.tables.columns import Column, Labels, Numbers
from egviz.formats.tables.roles import UNITS
from egviz.formats.tables.sheet import Sheet, cell_texts, check_size, parse_number

_MOST_BESIDE = 6
"""The columns of means, sizes and the like that may stand beside a matrix."""
_EXAMINED, _FEWEST_RECORDS = 40, 4
_NUMBERED = re.compile(r"(\D*?)[ ._-]?\d+")
_RECORD = re.compile(rf"{UNITS}|[psrv]|id|gsm|", re.IGNORECASE)
_VARIABLE = re.compile(
    r"(variable|var|feature|attribute|measure|gene|probe|snp|marker)s?([ ._]?(name|id))?", re.I
)


def is_matrix(columns: Sequence[Column], rows: int) -> bool:
    """Whether neighbouring columns of numbers are symmetric in the last rows, as covariances are."""
    numbers = [column for column in columns if isinstance(column, Numbers)]
    if abs(len(numbers) - rows) > _MOST_BESIDE:
        return False
    sides = (
        column
        for column in columns
        if isinstance(column, Labels) and column.distinct == (~column.absent).sum()
    )
    labels = {level for column in sides for level in column.levels}
    # Means and sizes may lie above or below the matrix, if its rows bear their names.
    named = sum(column.name in labels for column in numbers)
    if named > 1 and 2 * named > len(numbers) and any(not column.whole for column in numbers):
        return True
    for start in range(len(numbers) - rows + 1 if rows > 1 else 0):
        corner = np.array([column.values[:_EXAMINED] for column in numbers[start : start + rows][:_EXAMINED]])
        upper, lower = (side[np.triu_indices(len(corner), 1)] for side in (corner, corner.T))
        blank = np.isnan(upper).all() != np.isnan(lower).all()
        # A few records of whole numbers can be symmetric by chance.
        telling = (np.nan_to_num(np.fmax(upper, lower)) % 1).any() or len(np.unique(upper)) > 5
        if telling and ((blank and rows > 2) or np.allclose(upper / 2, lower / 2, rtol=1e-6, atol=0)):
            return True
    return False


def require_records(sheet: Sheet) -> None:
    """Ask about a table that reads better across than down."""
    side, *body = (cell_texts(cells[:_EXAMINED]) for cells in sheet.cells[: _EXAMINED + 1])
    if len(body) < _FEWEST_RECORDS or len(set(side)) < len(side):
        return
    corner, *headings = sheet.names[: _EXAMINED + 1]
    wide, named = len(sheet.names) - 1 > sheet.length, all(x and _number(x) is None for x in side)
    listed = named and (len(side) == 1 or _stem(side) is None)
    if _VARIABLE.fullmatch(corner):
        headed = named and (wide or _stem(headings) is not None)
    else:
        headed = wide and listed and _observations(headings)
    rows = [[x for x in row if x and x not in MISSING_VALUES] for row in zip(*body, strict=True)]
    rows = [row for row in rows if len(row) >= _FEWEST_RECORDS]
    if headed or (len(rows) > 1 and (wide or listed) and _rows_differ(rows, wide, listed)):
        names = listing((name[:20] for name in side), 3)
        raise Ambiguous(
            f"The table seems transposed, with a row for each variable ({names}). "
            "Choose whether to read it sideways.",
            "sideways",
        )


def _observations(headings: list[str]) -> bool:
    """Whether headings number observations, or recur as values do. Years may head either."""
    if (stem := _stem(headings)) is not None and _RECORD.fullmatch(stem):
        return not headings[0].startswith(("19", "20"))
    return 2 * len({re.sub(r" \(\d+\)$", "", heading) for heading in headings}) <= len(headings)


def _rows_differ(rows: list[list[str]], wide: bool, listed: bool) -> bool:
    """Whether each row keeps to its own kind of value: words or numbers, its own levels, or its own range."""
    numbers = [[n for cell in row if (n := _number(cell)) is not None] for row in rows]
    if any(0 < len(own) < len(row) for own, row in zip(numbers, rows, strict=True)):
        return False
    words = [set(row) for own, row in zip(numbers, rows, strict=True) if not own]
    if 0 < len(words) < len(rows):
        # Words in the first row alone may be units.
        return wide or len(words) > 1 or bool(numbers[0])
    if words:
        levels = [len(own) for own in words]
        repeats = min(levels) > 1 and 2 * sum(levels) <= sum(map(len, rows))
        return repeats and 3 * len(set.union(*words)) > 2 * sum(levels)
    ranges = sorted((min(own), max(own)) for own in numbers)
    apart = sum(high < low for k, (_, high) in enumerate(ranges) for low, _ in ranges[k + 1 :])
    return wide and listed and 4 * apart >= len(rows) * (len(rows) - 1)


def transposed(sheet: Sheet) -> Sheet:
    """The first column gives the names. A first row that only labels the observations is no variable."""
    check_size(len(sheet.names), sheet.length)
    names, *records = map(cell_texts, sheet.cells)
    if not records:
        raise EgvizError("A transposed table needs a column of names, and then one for each observation.")
    columns = list(zip(*records, strict=True))
    if len(set(first := columns[0])) == len(first) and (_stem(first) or _VARIABLE.fullmatch(names[0])):
        names[0] = ""
    turned = Sheet.build(names, [pa.array(column, pa.string()) for column in columns])
    notes = (note for note in sheet.notes if "no header" not in note)
    return replace(turned, delimiter=sheet.delimiter, notes=(*notes, *turned.notes, "Read transposed."))


def _number(cell: str) -> float | None:
    number = parse_number(cell)
    return parse_number(cell, ",") if number is None else number


def _stem(names: Sequence[str]) -> str | None:
    """What comes before the number in a series such as P1, P2, P3."""
    stems = {found and found[1] for found in (_NUMBERED.fullmatch(name[:60]) for name in names[:_EXAMINED])}
    return stems.pop() if len(stems) == 1 else None
