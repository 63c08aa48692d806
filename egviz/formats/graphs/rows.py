"""The cells of a graph that is written as a table: a matrix or an arc list."""

import csv
import io
import re
from typing import NamedTuple

from egviz.errors import EgvizError
from egviz.formats.csv_out import unguarded

_QUOTED = r'"(?:[^"]++|"")*+"'


class Row(NamedTuple):
    line: int
    cells: list[str]


def split_rows(text: str) -> list[Row]:
    """The rows that are not empty, without spaces around their cells or empty cells at their end."""
    outside = [line for line in re.sub(_QUOTED, "q", text[:200_000]).split("\n") if line.strip()]
    lines_with = {delimiter: sum(delimiter in line.strip(" ") for line in outside) for delimiter in "\t;,"}
    delimiter = max(lines_with, key=lines_with.__getitem__)
    # R labels the rows of a printed matrix [1,] and its columns [,1]; those commas separate nothing.
    printed_by_r = any(re.match(r" *\[(1,|,1)\]", line) for line in outside[:10])
    if 2 * lines_with[delimiter] < len(outside) or printed_by_r:
        delimiter = " "
        text = "\n".join(line.replace("\t", " ").strip() for line in text.split("\n"))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = []
    clean = (lambda cell: unguarded(cell.strip())) if "'" in text else str.strip
    try:
        for cells in reader:
            cells = list(map(clean, cells))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(reader.line_num, cells))
    except csv.Error as error:
        raise EgvizError(f"Line {reader.line_num} cannot be split into cells: {error}.") from None
    return rows


def without_margin(rows: list[Row]) -> list[Row]:
    """The rows without the empty columns to their left."""
    margin = min((next(k for k, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    return [Row(line, cells[margin:]) for line, cells in rows] if margin else rows
