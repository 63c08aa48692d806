"""Finding the table in rows of cells, among titles, comments, empty rows and footnotes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from egviz.errors import EgvizError, counted, listing
from egviz.formats.tables.choices import MISSING_VALUES, Choices
from egviz.formats.tables.sheet import QUOTED_NA, Sheet, check_size, is_number, tidy
from egviz.formats.tables.surveys import survey_heading

HEAD_ROWS = 200
FOOT_ROWS = 20
_COLUMNS_EXAMINED = 100
_FEWEST_RECORDS = 10
_MISSING = (*MISSING_VALUES, QUOTED_NA)
_RULE = re.compile(r"\s*(```\w*|:?-{3,}[-+:]*|\x1a)\s*")  # what a copy of Markdown, or DOS, leaves behind
_TOTAL = re.compile(
    r"(grand )?totals?:?|sum:?|summe|gesamt|(mean|average|median|sd|std\.?( ?dev\.?)?):?", re.IGNORECASE
)
_FOOTNOTE = re.compile(r"# |\*+ ?\w|(sources?|notes?)\b.|\(?\d+ rows?\b", re.IGNORECASE)


class Row(NamedTuple):
    """A row that is not empty. Its `extent` runs to its last filled cell."""

    line: int
    cells: list[str]
    extent: int

    @property
    def filled(self) -> list[str]:
        return [cell for cell in map(str.strip, self.cells) if cell]


def filled_rows(numbered: Iterable[tuple[int, list[str]]]) -> Iterable[Row]:
    for line, cells in numbered:
        extent = len(cells)
        while extent and not cells[extent - 1].strip():
            extent -= 1
        if extent and not all(_RULE.fullmatch(cell) for cell in cells if cell.strip()):
            yield Row(line, cells, extent)


def usual(sizes: Iterable[int]) -> int:
    """The commonest size, and the larger of two equally common."""
    return max(Counter(sizes).items(), key=lambda item: item[::-1])[0]


@dataclass
class Grid:
    """A table being read: its `header`, and the rows from `first_line` on, a block at a time."""

    header: list[str]
    first_line: int
    notes: list[str]
    unit: str
    distinctive: bool = False
    """Whether a row that equals the header must be a copy of it, as where files were joined."""
    descriptions: list[str] = field(default_factory=list)
    blocks: list[list[list[pa.Array]]] = field(default_factory=list)
    length: int = 0

    def add_columns(self, columns: list[list[pa.Array]]) -> None:
        """Each column comes as a list of chunks."""
        self.length += sum(map(len, columns[0]))
        check_size(self.length, len(self.header))
        self.blocks.append(columns)

    def add_rows(self, rows: Iterable[Row], last: bool = False) -> None:
        width = len(self.header)
        body = [row for row in rows if row.line >= self.first_line]
        if last:
            self._drop_footer(body)
        kept = []
        for row in body:
            if len(row.cells) >= width >= row.extent:
                kept.append(row.cells[:width])
            elif not row.cells[0].startswith("#"):
                found = row.extent if row.extent > width else len(row.cells)
                raise EgvizError(
                    f"{self.unit.capitalize()} {row.line:,} has {counted(found, 'field')} where "
                    f"the table has {width:,} columns: {tidy(', '.join(row.cells[:12]))[:60]}"
                )
        if self.distinctive and self.header in kept:
            kept = [cells for cells in kept if cells != self.header]
            self.notes.append("Skipped rows that repeat the header.")
        # One transposition of all the cells is far quicker than an array built for each column.
        count = len(kept)
        flat = pa.array(chain.from_iterable(kept), pa.string(), size=count * width)
        flat = flat.take(np.arange(count * width).reshape(count, width).T.ravel())
        self.add_columns([[flat.slice(k * count, count)] for k in range(width)])

    def _drop_footer(self, body: list[Row]) -> None:
        if len(self.header) == 1:
            return
        end = len(body)
        for k in range(len(body) - 1, max(len(body) - FOOT_ROWS, 0), -1):
            row = body[k]
            if row.extent > 1 and not row.cells[0].startswith("# "):
                break
            apart = row.line > body[k - 1].line + 1 and (k < 2 or body[k - 1].line == body[k - 2].line + 1)
            if _FOOTNOTE.match(row.cells[0].strip()) or (len(row.cells[0].split()) > 2 and apart):
                end = k
        while end > 1 and _is_total(body[end - 1], body[: end - 1]):
            end -= 1
        if end < len(body):
            self.notes.append(f"Skipped the totals or notes from {self.unit} {body[end].line:,} on.")
            del body[end:]

    def sheet(self) -> Sheet:
        header, cells, descriptions = [], [], []
        texts = chain(self.descriptions, repeat(""))
        for name, text, parts in zip(self.header, texts, zip(*self.blocks, strict=True), strict=False):
            chunks = [chunk for part in parts for chunk in part]
            column = chunks[0] if len(chunks) == 1 else pa.chunked_array(chunks)
            # An empty margin, or the field after a trailing delimiter, is no column at all.
            if name.strip() or any(cell.strip() for cell in column.unique().to_pylist()):
                header.append(name)
                cells.append(column)
                descriptions.append(text)
        sheet = Sheet.build(header, cells, descriptions)
        return replace(sheet, notes=(*dict.fromkeys(self.notes), *sheet.notes))


def _is_total(row: Row, above: Sequence[Row]) -> bool:
    label, *rest = row.filled
    if not _TOTAL.fullmatch(label) or not all(is_number(cell) or _TOTAL.fullmatch(cell) for cell in rest):
        return False
    return not any(label in other.filled for other in above[-HEAD_ROWS:])


def _refuse_second_table(body: Sequence[Row], unit: str) -> None:
    """After an empty row come new headings, and values that the columns above never held."""
    for k in range(3, len(body) - 2):
        if body[k].line == body[k - 1].line + 1 or len(body[k].filled) < 2:
            continue
        columns = [
            [cell.strip() for cell in cells] for cells in zip(*(row.cells for row in body), strict=False)
        ]
        columns = [cells for cells in columns[:_COLUMNS_EXAMINED] if cells[k]]
        headings = all(cells.count(cells[k]) == 1 and not is_number(cells[k]) for cells in columns)
        words = [cells for cells in columns if not all(map(is_number, cells[:k]))]
        settled = len(words) < len(columns) or any(len(set(cells[:k])) < k for cells in words)
        if headings and settled and not any(set(cells[:k]) & set(cells[k:]) for cells in words):
            raise EgvizError(f"A second table starts at {unit} {body[k].line:,}. Keep one table in the file.")


def find_grid(head: Sequence[Row], choices: Choices, unit: str = "line") -> Grid:
    """The header among the first rows of a file."""
    header = False if choices.transposed else choices.header
    if not head:
        raise EgvizError("The file is empty.")
    check_size(0, max(row.extent for row in head))
    if header is not False and not choices.plain and (grid := _survey_grid(head, unit)):
        return grid
    typical = _typical_extent(head)
    start = next((k for k, row in enumerate(head) if not _is_title(row, head[k + 1 :], typical)), 0)
    top, below = head[start], head[start + 1 :]
    notes = [f"Skipped the title above {unit} {top.line:,}."] if start else []
    width = max(top.extent, typical)
    _refuse_second_table([row for row in below if row.cells != top.cells], unit)
    if not (_has_header(top, below) if header is None else header):
        notes.append("The table has no header, so its columns are named V1, V2 and so on.")
        return Grid([f"V{k + 1}" for k in range(width)], top.line, notes, unit)
    names = top.cells[: top.extent]
    if below and all(len(row.cells) == len(top.cells) for row in below[:2]):
        names = top.cells[:width]
    elif typical == top.extent + 1 and _numbers_rows(below):
        names = ["", *names]  # R writes no name above its row names
    echoes = sum(row.cells == top.cells for row in below)
    distinctive = _looks_like_names(top, below) and len(names) > 1 and 3 * echoes < len(below)
    # numpy writes its header as a comment.
    names[0] = re.sub(r"^# (?!of )", "", names[0])
    descriptions = []
    if count := _subheadings(below, len(names)):
        descriptions = below[0].cells
        top = below[count - 1]
        notes.append(f"Skipped the subheadings down to {unit} {top.line:,}.")
    return Grid(names, top.line + 1, notes, unit, distinctive, descriptions)


def _survey_grid(head: Sequence[Row], unit: str) -> Grid | None:
    """Skipped questions leave so many gaps that the rows' lengths say nothing about such a heading."""
    start = next((k for k, row in enumerate(head) if row.extent > 1), 0)
    top, below = head[start], head[start + 1 :]
    if not (found := survey_heading(top.cells, [row.cells for row in below])):
        return None
    last = below[found.rows - 1]
    notes = [f"Skipped the title above {unit} {top.line:,}."] * bool(start)
    notes.append(f"The survey's heading runs down to {unit} {last.line:,}.")
    width = max(top.extent, last.extent)
    return Grid(found.names[:width], last.line + 1, notes, unit, descriptions=found.descriptions)


def _typical_extent(head: Sequence[Row]) -> int:
    """Titles and comments have no say."""
    rows = [row for row in head if not row.cells[0].startswith("# ")] or head
    wide = [row.extent for row in rows if row.extent > 1]
    return usual(wide) if wide and usual(len(row.cells) for row in rows[len(rows) // 2 :]) > 1 else 1


def _is_title(row: Row, below: Sequence[Row], typical: int) -> bool:
    if not below:
        return False
    following, rest = below[0], below[1:]
    named_below = following.extent >= typical and _looks_like_names(following, rest)
    set_apart = following.line > row.line + 1 and bool(rest) and rest[0].line == following.line + 1
    if row.cells[0].startswith("#") and row.cells[0].strip() != "#":
        return named_below or row.extent != typical or following.cells[0].startswith("# ")
    # Headings over groups of columns leave gaps, which the names below them fill.
    gaps = not all(map(str.strip, row.cells[1 : row.extent]))
    if gaps and named_below and len(rest) > 3 and len(following.filled) >= typical:
        return True
    if row.extent >= typical and 2 * len(row.filled) >= typical:
        return named_below and set_apart and (len(rest) > 3 or len(row.cells) != len(following.cells))
    if following.extent < typical or len(row.filled) == 1 < typical - 1:
        return True
    # Any other short row above names is a title, unless it is R's header with no name for the row names.
    return named_below and (len(rest) > 3 or set_apart or not _numbers_rows(below) or _numeric(rest))


def _numbers_rows(rows: Sequence[Row]) -> bool:
    return len({row.cells[0] for row in rows}) == len(rows)


def _numeric(rows: Sequence[Row]) -> bool:
    return any(is_number(cell) for row in rows[:1] for cell in row.filled[1:_COLUMNS_EXAMINED])


def _recurring(row: Row, below: Sequence[Row]) -> list[bool]:
    """For each filled cell, whether its column holds it again in a different row."""
    others = [other.cells for other in below if other.cells != row.cells]
    return [
        any(k < len(cells) and cells[k] == cell for cells in others)
        for k, cell in enumerate(row.cells[: row.extent][:_COLUMNS_EXAMINED])
        if cell.strip()
    ]


def _looks_like_names(row: Row, below: Sequence[Row]) -> bool:
    return not any(map(is_number, row.filled[:_COLUMNS_EXAMINED])) and not any(_recurring(row, below))


def _has_header(top: Row, below: Sequence[Row]) -> bool:
    cells, recurring = top.filled[:_COLUMNS_EXAMINED], _recurring(top, below)
    numeric = list(map(is_number, cells))
    like_data = [n or r or cell in _MISSING for cell, n, r in zip(cells, numeric, recurring, strict=False)]
    if not below or _names_numbers(top, below):
        return True
    if all(like_data):
        if len(set(cells)) < len(cells) or (any(numeric) and not (all(numeric) and _counts_up(cells))):
            return False
        if any(numeric) and (not any(recurring) or cells[:3] == ["0", "1", "2"]):
            return True
    # A row of data may have a cell that is neither, such as an identifier or a rare level.
    elif 2 * sum(like_data) <= len(cells) or _counts_up(list(filter(is_number, cells))):
        return True
    side = [row.cells[0] for row in (top, *below)]
    if (
        top.extent > max(len(side), 3) + 1
        and len(set(side)) == len(side)
        and not re.search(r"\d", "".join(side))
    ):
        return False  # the names are down the side, and the user is asked about that
    raise EgvizError(
        f"The first row ({listing(map(tidy, cells), 4)}) holds values like those below it. "
        "Choose whether it is a header."
    )


def _counts_up(cells: Sequence[str]) -> bool:
    """Numbers do name columns when they count up, as years, items and pandas' default names do."""
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    numbers = list(map(int, cells))
    steps = {b - a for a, b in pairwise(numbers)}
    years = 1800 <= numbers[0] < numbers[-1] <= 2100
    return min(steps) > 0 and (years or (len(steps) == 1 and (len(cells) > 3 or numbers[1] <= 2)))


def _names_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether a word in the row stands above a column of numbers."""
    for k, cell in enumerate(map(str.strip, row.cells[:_COLUMNS_EXAMINED])):
        if cell and cell not in _MISSING and not is_number(cell):
            column = {other.cells[k].strip() for other in below if k < len(other.cells)}
            if (values := column - {"", *_MISSING}) and all(map(is_number, values)):
                return True
    return False


def _subheadings(below: Sequence[Row], width: int) -> int:
    """How many rows under the names hold units or the wording of questions, as survey tools export them."""
    for count in (2, 1):
        rows, rest = below[:count], below[count:]
        if len(rest) >= _FEWEST_RECORDS and all(
            row.extent == width
            and len(set(row.filled).difference(_MISSING)) > 1
            and _looks_like_names(row, rest)
            and (_names_numbers(row, rest) or any(cell[1:].endswith("?") for cell in row.filled))
            for row in rows
        ):
            return count
    return 0
