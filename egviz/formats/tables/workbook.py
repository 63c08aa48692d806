"""Binary tables: a workbook's sheets, and Parquet."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, time
from functools import partial

import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from egviz.data.covariance import Covariance
from egviz.errors import EgvizError, listing
from egviz.formats.tables.choices import Choices
from egviz.formats.tables.covariance import is_covariance, parse_covariance
from egviz.formats.tables.grid import FOOT_ROWS, HEAD_ROWS, filled_rows, find_grid
from egviz.formats.tables.sheet import Sheet, cell_text, check_size, sheet_of_frame, tidy

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_UNZIPPED_BYTES = 1_000_000_000
MAX_WORKBOOK_CELLS = 20_000_000
_ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    RuntimeError,
    EOFError,
    OSError,
    ValueError,
)
_FILLED_CELL = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]{0,200}(?<!/)>""")
_DAMAGED = "The file is not an Excel workbook that egviz can open. It may be damaged or need a password."


def parse_workbook(content: bytes, choices: Choices) -> Sheet | Covariance:
    """The chosen sheet, or else the first that holds a table or a covariance matrix."""
    with _opened(content) as book:
        tabs = _tab_names(book)
        tab = _chosen_tab(book, tabs, choices.sheet)
        cells = _cells(tab)
    rows = list(filled_rows(enumerate(cells, tab.start[0] + 1 if tab.start else 1)))
    if rows and len(rows) <= len(cells[0]) + FOOT_ROWS:
        margin = min(next(k for k, cell in enumerate(row.cells) if cell.strip()) for row in rows)
        text = "\n".join("\t".join(map(tidy, row.cells[margin:])) for row in rows)
        if is_covariance(text):
            return parse_covariance(text, choices.sample_size)
    grid = find_grid(rows[:HEAD_ROWS], choices, "row")
    grid.header += [""] * (len(cells[0]) - len(grid.header))
    grid.add_rows(rows, last=True)
    if others := [name for name in tabs if name != tab.name]:
        grid.notes.insert(0, f"Read the sheet {tab.name}, and not {listing(others)}.")
    return grid.sheet()


def sheet_names(content: bytes) -> list[str]:
    """The sheets of a workbook; none for any other file."""
    if not content.startswith(SIGNATURES):
        return []
    with _opened(content) as book:
        return _tab_names(book)


@contextmanager
def _opened(content: bytes) -> Iterator[CalamineWorkbook]:
    if content.startswith(b"PK"):
        _check_archive(content)
    try:
        yield CalamineWorkbook.from_filelike(io.BytesIO(content))
    except (EgvizError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a damaged file can make the Rust reader panic, which is no Exception
        raise EgvizError(_DAMAGED) from None


def _tab_names(book: CalamineWorkbook) -> list[str]:
    visible_first = sorted(book.sheets_metadata, key=lambda tab: tab.visible != SheetVisibleEnum.Visible)
    return [tab.name for tab in visible_first if tab.typ == SheetTypeEnum.WorkSheet]


def _chosen_tab(book: CalamineWorkbook, tabs: list[str], chosen: str | None) -> CalamineSheet:
    read = partial(book.get_sheet_by_name, load_merged_cells=True)
    if chosen is not None:
        if chosen not in tabs:
            raise EgvizError(f"The workbook has no sheet named {chosen}. Its sheets are {listing(tabs)}.")
        return read(chosen)
    fullest = None
    for tab in map(read, tabs):
        # A cover or a code book usually comes first, and is much shorter than the data.
        if fullest is None or (tab.width > 1 and (fullest.width < 2 or 5 * fullest.height < tab.height)):
            fullest = tab
        if fullest.width > 1 and fullest.height > 20:
            break
    if fullest is None:
        raise EgvizError("The workbook has no sheet of cells.")
    return fullest


def _cells(tab: CalamineSheet) -> list[list[str]]:
    if tab.start is None:
        return []
    cells = [[cell if type(cell) is str else _text(cell) for cell in row] for row in tab.to_python()]
    top, left = tab.start
    # A label merged down a column applies to each of its rows.
    for (first, column), (last, right) in tab.merged_cell_ranges or ():
        if column == right and first > top and 0 <= column - left < tab.width:
            for row in cells[first - top + 1 : last - top + 1]:
                row[column - left] = cells[first - top][column - left]
    return cells


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    text = cell_text(cell)
    # A fourth decimal keeps 1.234 from ever being taken for a number with a thousands mark.
    return text + "0" if isinstance(cell, float) and text[-4:-3] == "." else text


def _check_archive(content: bytes) -> None:
    """Refuse what would fill the memory: a huge archive, or a few cells so far apart as to span billions."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise EgvizError("The file is a zip archive, but of no workbook or single table. Unpack it.")
            if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
                raise EgvizError(
                    f"The workbook unpacks to more than the limit of {MAX_UNZIPPED_BYTES // 10**6:,} MB."
                )
            for member in archive.infolist():
                with archive.open(member) as stream:
                    rows, columns, rest = 0, 0, b""
                    while block := stream.read(1 << 22):
                        if found := _FILLED_CELL.findall(rest + block):
                            rows = max(rows, *map(int, {number for _, number in found}))
                            columns = max(columns, *map(_column_number, {letters for letters, _ in found}))
                            check_size(rows, columns, MAX_WORKBOOK_CELLS)
                        rest = block[-256:]
    except EgvizError:
        raise
    except _ARCHIVE_ERRORS:
        raise EgvizError(_DAMAGED) from None


def archived(content: bytes, limit: int) -> list[bytes]:
    """The one or two files of a zip archive, as survey tools deliver them. A workbook has more."""
    with suppress(*_ARCHIVE_ERRORS), zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = [
            m for m in archive.infolist() if not m.filename.endswith("/") and "__MACOSX" not in m.filename
        ]
        # Other methods unpack all at once, whatever size was stated.
        usual = all(m.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members)
        if usual and len(members) <= 2 and sum(member.file_size for member in members) <= limit:
            return [archive.open(member).read(member.file_size) for member in members]
    return []


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**k for k, letter in enumerate(reversed(letters.upper())))


MAX_UNPACKED_BYTES = 2_000_000_000


def parse_parquet(content: bytes) -> Sheet:
    try:
        file = pyarrow.parquet.ParquetFile(pa.py_buffer(content))
        about, schema = file.metadata, file.schema_arrow
        groups = [about.row_group(k) for k in range(about.num_row_groups)]
        check_size(max(about.num_rows, sum(group.num_rows for group in groups)), about.num_columns)
        if sum(group.total_byte_size for group in groups) > MAX_UNPACKED_BYTES:
            raise EgvizError(
                f"The file unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6:,} MB."
            )
        flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
        # Text stays coded: spelt out for every row, it could be thousands of times the size of the file.
        coded = pyarrow.parquet.ParquetFile(pa.py_buffer(content), read_dictionary=flat)
        frame = coded.read(columns=flat).to_pandas()
    except EgvizError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError, IndexError, SyntaxError):
        raise EgvizError("The file is not a Parquet table that egviz can open. It may be damaged.") from None
    sheet = sheet_of_frame(frame)
    factors = {tidy(field.name): field.type for field in schema if pa.types.is_dictionary(field.type)}
    nested = [field.name for field in schema if pa.types.is_nested(field.type)]
    skipped = (f"Skipped {name}, whose cells hold lists or records." for name in nested)
    return replace(
        sheet,
        declared={name: levels for name, levels in sheet.declared.items() if name in factors},
        ordered=frozenset(name for name in sheet.declared if name in factors and factors[name].ordered),
        notes=(*sheet.notes, *skipped),
    )
