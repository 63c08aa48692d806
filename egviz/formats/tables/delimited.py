"""Text with commas, semicolons, tabs, bars or spaces between its fields."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from egviz.errors import EgvizError
from egviz.formats.tables.choices import Choices
from egviz.formats.tables.grid import FOOT_ROWS, HEAD_ROWS, Grid, Row, filled_rows, find_grid, usual
from egviz.formats.tables.sheet import QUOTED_NA, Sheet

BLOCK = 8_000_000
_BLOCK_ROWS = 4000
_HEAD = 64_000
_HEAD_LINES = 20
_END = "\ud800"  # no decoded text holds a lone surrogate


def parse_delimited(text: str, choices: Choices) -> Sheet:
    """Python's reader handles whatever is irregular, and Arrow's the regular blocks of a long file."""
    if "\n" not in text[:BLOCK]:
        text = text.replace("\r", "\n")
    if not choices.plain:
        text = text.replace('"NA"', f'"{QUOTED_NA}"')
    delimiter: str | None = choices.delimiter
    if hint := re.match(r'"?sep=([^\r\n"])"?[,;]*(?=\r?\n)', text):  # Excel's own note of the delimiter
        delimiter, text = delimiter or hint[1], text[hint.end() :]
    end = _HEAD
    for _ in range(_HEAD_LINES):
        end = text.find("\n", end) + 1 or len(text)
    foot = _foot(text)
    opening = text if end > foot else text[: _block_end(text, 0, end - 1)]
    delimiter = delimiter or _delimiter(opening)
    grid = find_grid(list(islice(_rows(opening, delimiter, 1), HEAD_ROWS)), choices)
    start, line = 0, 1
    while start < len(text):
        end = min(start + max(BLOCK, _BLOCK_ROWS * len(grid.header)), foot) if start else len(opening)
        end = len(text) if start >= foot or end > foot else _block_end(text, start, end - 1)
        block, last = text[start:end], end == len(text)
        if line < grid.first_line or last or not _add_regular(grid, block, delimiter):
            grid.add_rows(_rows(block, delimiter, line), last)
        start, line = end, line + block.count("\n")
    return replace(grid.sheet(), delimiter=delimiter)


def _foot(text: str) -> int:
    """Where the last few lines that are not empty start."""
    tail = text[-BLOCK:]
    start = len(text) - len(tail) + len(tail.rstrip("\r\n\t ,;"))
    for _ in range(FOOT_ROWS):
        start = max(text.rfind("\n", 0, start), 0)
    return start


def _block_end(text: str, start: int, least: int) -> int:
    """The first end of a line, from `least` on, that is outside quotes."""
    end = text.find("\n", least) + 1 or len(text)
    quotes = text.count('"', start, end)
    while quotes % 2 and (quote := text.find('"', end)) >= 0:
        start, end = end, text.find("\n", quote) + 1 or len(text)
        quotes += text.count('"', start, end)
    return end


def _rows(block: str, delimiter: str, first_line: int) -> Iterator[Row]:
    lines: Iterator[str] = io.StringIO(block, newline="")
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(chain(lines, [_END]), delimiter=delimiter, skipinitialspace=True)

    def numbered() -> Iterator[tuple[int, list[str]]]:
        line = first_line
        try:
            for cells in reader:
                if cells == [_END]:
                    return
                if cells and cells[-1].endswith(_END):
                    raise EgvizError(f"A quotation mark on line {line:,} is never closed.")
                yield line, cells
                line = first_line + reader.line_num
        except csv.Error:
            raise EgvizError(
                f"A field on line {line:,} is over the limit of {csv.field_size_limit():,} characters. "
                "Is a quotation mark left open?"
            ) from None

    yield from filled_rows(numbered())


def _delimiter(opening: str) -> str:
    """The delimiter that splits the most lines into equally many fields."""

    def agreement(delimiter: str) -> float:
        if delimiter not in opening:
            return 0
        sizes = []
        try:
            for row in islice(_rows(opening, delimiter, 1), HEAD_ROWS):
                sizes += [len(row.cells)] * (not row.cells[0].startswith("# "))
        except EgvizError:
            sizes.append(1)
        split = [size for size in sizes if size > 1]
        return (split.count(usual(split)) + len(split)) / 2 / len(sizes) if split else 0

    shares = {delimiter: agreement(delimiter) for delimiter in "\t;,|"}
    best = max(shares, key=shares.__getitem__)
    # Commas that stand only between digits may be decimal marks in another format.
    if best == "," and not re.search(r"(?<!\d),|,(?!\d)", opening):
        rival = max([*"\t;|", " "], key=agreement)
        return rival if agreement(rival) >= shares[best] else best
    if shares[best] >= 0.4:
        return " " if best == "\t" and shares[best] < 1 and agreement(" ") == 1 else best
    lines = opening.strip().splitlines()
    words = len(lines) > 1 and len(lines[0].split()) == 1 and lines[1].strip() and len(lines[1].split()) < 3
    return " " if agreement(" ") > 0.7 and not words else best if shares[best] > 0.25 else "\t"


def _add_regular(grid: Grid, block: str, delimiter: str) -> bool:
    """Add a block in which every line is a plain row of the table, or else do nothing."""
    if ' "' in block and (delimiter != " " or '  "' in block):
        return False
    if delimiter == " " and (
        block[0] == " " or any(gap in block for gap in ("  ", "\t", "\n ", " \r", " \n"))
    ):
        return False
    width = len(grid.header)
    trailing = block[: block.find("\n")].count(delimiter) == width and '"' not in block
    names = [str(k) for k in range(width + trailing)]
    content, shares = block.encode(), 4 if width < 1000 and len(block) > BLOCK // 2 else 1
    try:
        columns = pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=shares > 1, block_size=len(content) // shares + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values='"' in block),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns
    except pa.ArrowInvalid:
        return False
    if trailing and columns.pop().unique().to_pylist() != [""]:
        return False
    # Empty rows and repeated headers split into the right number of fields, but are not data.
    suspect = True
    for name, column in zip(grid.header, columns, strict=True):
        cells = pc.utf8_trim_whitespace(column)
        suspect = pc.and_(pc.is_in(cells, pa.array(["", name.strip()])), suspect)
        if not pc.any(suspect).as_py():
            grid.add_columns([column.chunks for column in columns])
            return True
    return False
