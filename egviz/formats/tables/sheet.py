"""Named columns of cells as a file holds them, and the numbers that people write in cells."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import pyarrow as pa

from egviz.data.table import Flags, Table
from egviz.errors import EgvizError, counted
from egviz.lazy import pd

MAX_COLUMNS = 50_000
MAX_CELLS = 200_000_000
SIMULATED = "The rows are simulated."
QUOTED_NA = "NA\u2060"
"""NA that the file has in quotation marks. `tidy` drops the invisible mark."""

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\ufeff\u200b\u2060\u00ad]")
_SIGNS = str.maketrans("−–’", "--'", "$€£¥%")
_MARKS = {".": ",", ",": "."}


@dataclass(frozen=True, eq=False)
class Sheet:
    """`cells` holds an Arrow array for each of `names`. A column with no header is in `unnamed`."""

    names: tuple[str, ...]
    cells: tuple[pa.Array, ...]
    unnamed: frozenset[str] = frozenset()
    declared: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The levels of columns that the source itself calls categories."""
    ordered: frozenset[str] = frozenset()
    """Those of them that it calls ordered."""
    suspects: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Those of their levels whose numbers look like codes for "missing"."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    metadata: Mapping[str, str] = field(default_factory=dict)
    """The columns that a survey tool added, each with the reason to leave it out."""
    measurements: bool = False
    """Whether the source calls all its numbers measurements."""
    simulated: bool = False
    delimiter: str | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def build(
        cls, header: Sequence[str], cells: Sequence[pa.Array], descriptions: Sequence[str] = ()
    ) -> Self:
        names = [tidy(name) for name in header]
        if not cells:
            raise EgvizError("The table has no columns.")
        if not len(cells[0]):
            raise EgvizError("The table has column names but no rows.")
        distinct = distinct_names([name or f"column {k + 1}" for k, name in enumerate(names)])
        unnamed = frozenset(new for old, new in zip(names, distinct, strict=True) if not old)
        repeats = len(set(distinct).difference(names, unnamed))
        notes = (f"Numbered {counted(repeats, 'repeated heading')}, from (2) up.",) * bool(repeats)
        texts = zip(distinct, map(tidy, descriptions), strict=False)
        described = {name: text for name, text in texts if text and text != name}
        return cls(tuple(distinct), tuple(cells), unnamed, descriptions=described, notes=notes)

    @property
    def length(self) -> int:
        return len(self.cells[0])


def distinct_names(names: Sequence[str]) -> list[str]:
    """With a number after each that repeats.

    >>> distinct_names(["a", "b", "a", "a (2)"])
    ['a', 'b', 'a (3)', 'a (2)']
    """
    taken, times, found = set(names), Counter[str](), []
    for name in names:
        times[name] += 1
        while times[name] > 1 and f"{name} ({times[name]})" in taken:
            times[name] += 1
        found.append(name if times[name] == 1 else f"{name} ({times[name]})")
    return found


def tidy(text: str) -> str:
    """Text without the differences that no one can see: padding, kinds of space, and composed accents."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def check_size(rows: int, columns: int, most_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS:
        raise EgvizError(f"The table has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows * columns > most_cells:
        raise EgvizError(f"The table spans {rows * columns:,} cells; the limit is {most_cells:,}.")


def sheet_of_frame(frame: "pd.DataFrame") -> Sheet:
    """A named index counts as columns, and a categorical's categories are its declared levels."""
    check_size(*frame.shape)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    header, cells, declared, ordered = [], [], {}, set()
    for k, (label, series) in enumerate(frame.items()):
        header.append(" ".join(map(str, label)) if isinstance(label, tuple) else str(label))
        if isinstance(series.dtype, pd.CategoricalDtype):
            levels = tuple(map(cell_text, series.cat.categories))
            declared[k] = levels
            if series.cat.ordered:
                ordered.add(k)
            cells.append(coded_cells(series.cat.codes.to_numpy(), levels))
        elif series.dtype.kind == "f" or (series.dtype.kind in "iu" and not (series > 2**53).any()):
            cells.append(pa.array(series.to_numpy("float64", na_value=float("nan"))))
        else:
            try:
                codes, values = series.factorize()
            except (TypeError, NotImplementedError):  # lists and other cells that cannot be hashed
                codes, values = series.map(str).factorize()
            cells.append(coded_cells(codes, tuple(map(cell_text, values))))
    sheet = Sheet.build(header, cells)
    return replace(
        sheet,
        declared={sheet.names[k]: levels for k, levels in declared.items()},
        ordered=frozenset(sheet.names[k] for k in ordered),
    )


def sheet_of_table(table: Table) -> Sheet:
    """A simulated table as cells again, so that the user's choices apply to it as to a file."""
    cells = [
        coded_cells(codes.repeat(table.weights), levels)
        for codes, levels in zip(table.codes, table.levels, strict=True)
    ]
    declared = dict(zip(table.names, table.levels, strict=True))
    return Sheet(table.names, tuple(cells), declared=declared, simulated=True, notes=(SIMULATED,))


def cell_text(value: object) -> str:
    """A typed cell as a CSV file would hold it."""
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def cell_texts(cells: pa.Array) -> list[str]:
    return ["" if cell is None or cell != cell else tidy(cell_text(cell)) for cell in cells.to_pylist()]


def number_text(value: float) -> str:
    """The shortest text that reads back as this number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def coded_cells(codes: pa.Array, labels: Sequence[str]) -> pa.Array:
    indices = pa.array(codes.astype("int32"), mask=codes < 0)
    return pa.DictionaryArray.from_arrays(indices, pa.array(labels, pa.large_string()))


def kept_cells(cells: pa.Array, rows: Flags) -> pa.Array:
    """Only these rows, with no trace of the labels that only other rows had."""
    cells = cells.filter(pa.array(rows))
    if not pa.types.is_dictionary(cells.type):
        return cells
    coded = pa.chunked_array(cells).combine_chunks()
    seen = coded.indices.dictionary_encode()
    return pa.DictionaryArray.from_arrays(seen.indices, coded.dictionary.take(seen.dictionary))


def _pattern(decimal: str) -> re.Pattern[str]:
    mark, group = re.escape(decimal), f"[{_MARKS[decimal]} ']"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d\d)*(?:{group}\d{{3}})+|\d+)"
    return re.compile(rf"[-+]?(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][-+]?\d{{1,3}})?", re.ASCII)


_PATTERNS = {decimal: _pattern(decimal) for decimal in _MARKS}
_TO_PLAIN = {decimal: str.maketrans(decimal, ".", other + " '") for decimal, other in _MARKS.items()}


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The number in a tidied cell, if it holds one.

    >>> parse_number("1.234,5 €", ","), parse_number("(12%)"), parse_number("0/1")
    (1234.5, -12.0, None)
    """
    if len(text) > 64:
        return None
    if not text.isascii():
        text = re.sub("[\uff01-\uff5e]", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    text = text.translate(_SIGNS).strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    elif text.endswith("-") and "." in text.replace(",", "."):
        text = "-" + text[:-1]
    if not _PATTERNS[decimal].fullmatch(text):
        return None
    return float(text.translate(_TO_PLAIN[decimal]))


def parse_numbers(text: str, decimal: str = ".") -> list[float]:
    """Numbers as typed, with spaces between. The file's `decimal` mark settles what they leave open.

    >>> parse_numbers("20,000 50,000"), parse_numbers("2,5 4,5"), parse_numbers("30,60")
    ([20000.0, 50000.0], [2.5, 4.5], [30.0, 60.0])
    """
    parts = list(filter(None, re.split(r",?(?:[\s;]+|$)", text)))
    if len(parts) == 1 and parse_number(parts[0], decimal) is None:
        parts = list(filter(None, parts[0].split(",")))
    mark, numbers = decimal_mark(parts) or decimal, []
    for part in parts:
        if (number := parse_number(part, mark)) is None or re.match(r"0\d", part):
            raise EgvizError(f"{part[:40]} is not a number like the others. Put spaces only between numbers.")
        numbers.append(number)
    return numbers


def is_number(text: str) -> bool:
    return any(parse_number(text, decimal) is not None for decimal in _MARKS)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the cells that can be read only one way, such as 0,5 and unlike 1,234."""
    votes = 0
    for cell in cells:
        if "," in cell or "." in cell:
            votes += (parse_number(cell, ",") is None) - (parse_number(cell, ".") is None)
    return None if votes == 0 else "." if votes > 0 else ","
