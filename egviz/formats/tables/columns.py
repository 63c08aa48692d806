"""A column of cells, understood as numbers or as labels, and which spellings are one level."""

import math
import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from egviz.data.table import Codes, Floats
from egviz.errors import EgvizError, listing
from egviz.formats.tables.choices import Choices
from egviz.formats.tables.missing import DASHES, is_long_code, may_hold_codes, suspect_numbers, unanswered
from egviz.formats.tables.sheet import (
    QUOTED_NA,
    Sheet,
    decimal_mark,
    is_number,
    number_text,
    parse_number,
    tidy,
)
from egviz.formats.tables.wording import along_scale, on_familiar_scale

MAX_LEVELS = 10_000
FEW_VALUES = 10
_LONG = 100_000
_PLAIN = re.compile(r"[-+.,eE0-9]*")
_DASHES = DASHES | {"null"}
_CAPITALS = re.compile(r"[A-Z]{2}")
_PADDED = re.compile(r"0\d+")
_WITH_UNIT = re.compile(r"([-+]?[0-9][0-9.,]*) ?([^\W\d_]{1,7}(?:/[^\W_]{1,3})?|°[CF]?)")
_OUTLINE = re.compile(r"\d+\.(?:[1-9]|1\d)")
_EXACT = 2**53  # beyond this, neighbouring whole numbers are one float
_SHORT_WORDS = frozenset({"no", "ja", "si", "sí", "ok", "up", "on"})
_INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
_ALLELES = re.compile(r"(?:(.)\1+)+")
_ALLELE_PAIR = re.compile(r"(\w+)[/|]\1")


@dataclass(frozen=True, eq=False)
class Labels:
    """`codes` index `levels`; -1 is missing. `declared` levels count even where no row has them."""

    name: str
    levels: tuple[str, ...]
    codes: Codes
    declared: bool = False
    note: str = ""

    @property
    def absent(self) -> np.typing.NDArray[np.bool_]:
        return self.codes < 0

    @property
    def distinct(self) -> int:
        return len(self.levels)

    def labelled(self) -> Self:
        return self

    def mapped(self, new_names: Sequence[str | None], levels: Sequence[str]) -> Self:
        """Level k renamed `new_names[k]`, which is one of `levels` or None for missing."""
        index: dict[str | None, int] = {level: k for k, level in enumerate(levels)}
        lookup = np.array(
            [*(index.get(name, -1) for name in new_names), -1], np.min_scalar_type(-len(levels) - 1)
        )
        return replace(self, levels=tuple(levels), codes=lookup[self.codes])

    def without(self, missing: Container[str]) -> Self:
        return self.mapped(self.levels, [level for level in self.levels if level not in missing])


@dataclass(frozen=True, eq=False)
class Numbers:
    """NaN is missing. `text` is set when some cells are not numbers, and holds the column as labels."""

    name: str
    values: Floats
    note: str = ""
    text: Labels | None = None
    doubt: str = ""
    """Why the column cannot be used as numbers without the user's word."""

    @property
    def absent(self) -> np.typing.NDArray[np.bool_]:
        return np.isnan(self.values)

    @cached_property
    def _summary(self) -> tuple[int, float, float, bool]:
        seen = np.unique(self.values)
        seen = seen[~np.isnan(seen)]
        if not len(seen):
            return 0, math.nan, math.nan, True
        return len(seen), float(seen[0]), float(seen[-1]), bool((seen == np.floor(seen)).all())

    @property
    def distinct(self) -> int:
        return self._summary[0]

    @property
    def extremes(self) -> tuple[float, float]:
        return self._summary[1:3]

    @property
    def whole(self) -> bool:
        return self._summary[3]

    def labelled(self) -> Labels:
        """One level for each value."""
        if self.text:
            return self.text
        seen = np.unique(self.values)[: self.distinct]
        codes = np.searchsorted(seen, self.values).astype(np.min_scalar_type(-len(seen) - 1))
        codes[self.absent] = -1
        return Labels(self.name, tuple(map(number_text, seen.tolist())), codes)


Column = Labels | Numbers


def read_columns(sheet: Sheet, choices: Choices) -> list[Column]:
    reader = _Reader(sheet, choices)

    def read(name: str, cells: pa.Array) -> Column:
        own = choices.missing_in.get(name)
        return (copy(reader).marking([*reader.markers, *own]) if own else reader).read(name, cells)

    if sheet.length < _LONG:
        return list(map(read, sheet.names, sheet.cells))
    # Arrow and numpy work on long columns without Python's lock.
    with ThreadPoolExecutor(min(pa.cpu_count(), 4)) as pool:
        return list(pool.map(read, sheet.names, sheet.cells))


def decimal_of(sheet: Sheet, choices: Choices) -> str | None:
    """The file's decimal mark, if it was chosen or the first cells show it."""
    texts = (cells for cells in sheet.cells[:200] if not pa.types.is_floating(cells.type))
    heads = (tidy(cell) for cells in texts for cell in cells[:100].to_pylist() if cell)
    return choices.decimal or decimal_mark(heads)


def suspect_codes(column: Column, sheet: Sheet) -> list[str]:
    """The values that look like codes for "missing"."""
    if isinstance(column, Numbers):
        possible = may_hold_codes(*column.extremes, column.distinct)
        labelled = [x for x in sheet.suspects.get(column.name, ()) if float(x) in column.values]
        return list(
            dict.fromkeys([*map(number_text, suspect_numbers(column.values) if possible else ()), *labelled])
        )
    if column.name in sheet.suspects:
        return [level for level in sheet.suspects[column.name] if level in column.levels]
    numbered = [level for level in column.levels if level[-1:].isdigit() and is_number(level)]
    coded = all(is_long_code(level) or re.fullmatch("-[1-9]", level) for level in numbered)
    return numbered if coded and column.distinct > len(numbered) + 1 and not column.declared else []


def without(column: Column, codes: Sequence[str]) -> Column:
    """With these values as missing."""
    if isinstance(column, Labels):
        return _noted(column.without(codes), codes)
    values = np.where(np.isin(column.values, np.array(codes, np.float64)), np.nan, column.values)
    return _noted(replace(column, values=values, text=column.text and column.text.without(codes)), codes)


def _noted(column: Column, missing: Sequence[str]) -> Column:
    note = f"{listing(missing)} counted as missing" * bool(missing)
    return replace(column, note="; ".join(filter(None, [column.note, note]))) if note else column


class _Reader:
    def __init__(self, sheet: Sheet, choices: Choices) -> None:
        self.declared = sheet.declared
        self.marking(() if sheet.simulated else choices.missing_values)
        self.chosen = choices.decimal
        self.decimal = decimal_of(sheet, choices)
        self.plain, self.listed, self.missing_in = choices.plain, choices.levels, choices.missing_in
        # Spreadsheets separate fields by semicolons exactly where the comma is the decimal mark.
        self.comma_means = {";": ",", ",": "."}.get(sheet.delimiter or "")

    def marking(self, missing: Iterable[str]) -> Self:
        self.markers = {"", *map(tidy, missing)}
        self.marker_array = pa.array(sorted(self.markers))
        self.sentinels = [n for marker in self.markers if (n := parse_number(marker)) is not None]
        return self

    def read(self, name: str, cells: pa.Array) -> Column:
        values = self._plain_numbers(cells)
        if values is not None and not _long_codes(values, cells) and not _outline_codes(values, cells):
            return self._numbers(name, values)
        encoded = cells.dictionary_encode()
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        written = encoded.dictionary.to_pylist()
        labels = list(map(tidy, written))
        indices = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
        raw = Labels(name, tuple(labels), indices.to_numpy())
        if name in self.declared:
            levels = [tidy(level) for level in self.declared[name]]
            return replace(
                raw.mapped(labels, [x for x in dict.fromkeys(levels) if x not in self.markers]), declared=True
            )
        return self._from_text(raw) if self.plain else self._in_context(raw, written)

    def _in_context(self, raw: Labels, written: list[str]) -> Column:
        """Some cells are missing or not according to their neighbours, as a quoted NA is beside EU and AS."""
        present = [label for label in dict.fromkeys(raw.levels) if label not in self.markers]
        abbreviated = len(present) > 1 and all(map(_CAPITALS.fullmatch, present))
        if abbreviated and QUOTED_NA in written and "NA" not in self.missing_in.get(raw.name, ()):
            names = [None if cell == "NA" else x for x, cell in zip(raw.levels, written, strict=True)]
            return replace(raw.mapped(names, in_order({*present, "NA"})), note="a quoted NA is a level")
        marks = sorted(set(unanswered(present)).difference(self.listed.get(raw.name, ())))
        if marks := marks * ("." in self.markers):
            raw = replace(raw, levels=tuple("" if x in marks else x for x in raw.levels))
        return _noted(self._from_text(raw), marks)

    def _plain_numbers(self, cells: pa.Array) -> Floats | None:
        """The quick way, for a column that holds nothing but ordinary numbers and missing values."""
        if pa.types.is_floating(cells.type):
            return np.asarray(cells)
        if pa.types.is_dictionary(cells.type):
            return None
        # A cast that fails is slow, so the first cells decide whether to try one.
        head = [cell for cell in map(str.strip, cells[:8].to_pylist()) if cell not in self.markers]
        if not _PLAIN.fullmatch("".join(head)):
            return None
        cells = pc.ascii_trim_whitespace(cells)
        if self.decimal == ",":
            if pc.any(pc.match_substring(cells, ".")).as_py():
                return None
            cells = pc.replace_substring(cells, ",", ".")
        blank = pc.is_in(cells, self.marker_array)
        with suppress(pa.ArrowInvalid):
            present = pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells
            return np.asarray(pc.cast(present, pa.float64()))
        return None

    def _numbers(self, name: str, values: Floats) -> Numbers:
        if self.sentinels:
            values = np.where(np.isin(values, self.sentinels), np.nan, values)
        if (infinite := np.isinf(values)).any():
            return Numbers(name, np.where(infinite, np.nan, values), "infinite values count as missing")
        return Numbers(name, values)

    def _from_text(self, raw: Labels) -> Column:
        present = [label for label in dict.fromkeys(raw.levels) if label not in self.markers]
        if "**" in present and "*" in raw.levels:  # a rating in stars
            present = list(dict.fromkeys([*present, "*"]))
        if all(len(label) > 15 and label.isdecimal() for label in present) or _is_outline(present):
            return _labels(raw, present)
        if unit := _unit(present):
            bare = {label: label.removesuffix(unit).strip() for label in present}
            column = self._from_text(replace(raw, levels=tuple(bare.get(x, x) for x in raw.levels)))
            return replace(column, note=f"in {unit}")
        # Most labels of a numeric column are numbers, so a sample of them settles the common case.
        if not any(parse_number(label, mark) is not None for label in present[:50] for mark in ".,"):
            return _labels(raw, present)
        mark = self.chosen or decimal_mark(present) or self.decimal
        ambiguous = None if mark else next((x for x in present if "," in x and parse_number(x)), None)
        mark = mark or (ambiguous and self.comma_means) or "."
        numbers = {label: parse_number(label, mark) for label in present}
        strays = [x for x, number in numbers.items() if number is None and x not in _DASHES]
        found = {number for number in numbers.values() if number is not None}
        few = FEW_VALUES if all(map(float.is_integer, found)) else FEW_VALUES // 2
        worded = len(found) <= few or len(found) < 2 * len(strays)
        if not self.plain and any(map(str.isdigit, "".join(strays))):
            # Zeros in front make codes of numbers, and then 17B is one more.
            worded = any(map(_PADDED.fullmatch, present)) or (
                worded and not _slips(raw, present, found, strays)
            )
        if strays and worded:
            return _labels(raw, present)
        lookup = np.array([*(numbers.get(label) for label in raw.levels), None], dtype=np.float64)
        column = self._numbers(raw.name, lookup[raw.codes])
        if ambiguous and not self.comma_means:
            doubt = (
                f"In {raw.name}, {ambiguous} may hold a decimal or a thousands mark. Choose the decimal mark."
            )
            return replace(column, doubt=doubt, text=_labels(raw, present))
        if not strays:
            return column
        doubt = _doubt(raw, strays)
        note = f"{listing(sorted(strays), 3)} {'among' if doubt else 'counted as missing among'} the numbers"
        return replace(column, note=note, text=_labels(raw, present), doubt=doubt)


def _labels(raw: Labels, present: list[str]) -> Labels:
    if len(present) > MAX_LEVELS:
        return raw.mapped(raw.levels, present)
    keys = [_number_key(x, key) for x, key in zip(present, spelling_keys(present), strict=True)]
    if len(set(keys)) == len(keys):
        return raw.mapped(raw.levels, in_order(present))
    exact = raw.mapped(raw.levels, present)
    counts = np.bincount(exact.codes[exact.codes >= 0], minlength=len(present))
    spelling: dict[str, str] = {}
    for _, label, key in sorted(zip(-counts, present, keys, strict=True)):
        spelling.setdefault(key, label)
    merged = exact.mapped([spelling[key] for key in keys], in_order(spelling.values()))
    changes = sorted(f"{x} as {spelling[k]}" for x, k in zip(present, keys, strict=True) if x != spelling[k])
    return replace(merged, note=f"read {listing(changes, 4)}")


def _slips(raw: Labels, present: list[str], found: set[float], strays: list[str]) -> bool:
    """Whether a few cells such as `7 hours` spoil typed numbers, as opposed to a level such as `5+`."""
    if len(found) < 3:
        return False
    counts = np.bincount(raw.mapped(raw.levels, strays).codes.astype(np.intp) + 1)[1:]
    rows = (~raw.mapped(raw.levels, present).absent).sum()
    rare = 4 * counts.sum() <= rows and counts.max() <= max(rows / 50, 1)
    return bool(rare) and not along_scale((*map(number_text, found), *strays))


def _long_codes(values: Floats, cells: pa.Array) -> bool:
    return pa.types.is_string(cells.type) and bool((values[:8] > _EXACT).any())


def _outline_codes(values: Floats, cells: pa.Array) -> bool:
    """`_is_outline`, after ruling out nearly every column by its first values."""
    tenths = np.nan_to_num(values[:50], posinf=0, neginf=0) % 1 * 10
    possible = tenths.any() and np.all((tenths < 2) | (np.abs(tenths - tenths.round()) < 1e-6))
    return bool(possible) and pa.types.is_string(cells.type) and _is_outline(cells.unique().to_pylist())


def _is_outline(labels: Sequence[str | None]) -> bool:
    """In codes such as 1.1, 1.2 and 1.10, the first and the tenth differ."""
    numbered = {label.strip() for label in labels if label and any(map(str.isdigit, label))}
    tenth = any(label.endswith(".10") and label[:-1] in numbered for label in numbered)
    return tenth and all(map(_OUTLINE.fullmatch, numbered))


def _unit(labels: list[str]) -> str:
    """The unit, such as kg, that follows every one of many numbers."""
    first = _WITH_UNIT.fullmatch(labels[0]) if len(labels) > FEW_VALUES else None
    shared = first and all((found := _WITH_UNIT.fullmatch(x)) and found[2] == first[2] for x in labels)
    return first[2] if first and shared else ""


def _number_key(label: str, key: str) -> str:
    """Beside words, too, 1 and 1.0 are one level."""
    return label.removesuffix(".0") if label.endswith(".0") and label[:-2].isdigit() else key


def _doubt(raw: Labels, strays: list[str]) -> str:
    """A word among numbers has no value to lose, but `<5` or `12 kg` has."""
    for stray in strays:
        if any(map(str.isdigit, stray)):
            row = int(np.argmax(raw.codes == raw.levels.index(stray))) + 1
            return (
                f"{raw.name} holds numbers, but row {row:,} has {stray[:40]}"
                f"{', with another decimal mark' if is_number(stray) else ''}. Correct it, "
                "list it as a missing value, or make the column a category or leave it out."
            )
    return ""


def require_numbers(column: Column, role: str) -> Numbers:
    """The column as numbers, for a role that needs them."""
    if isinstance(column, Numbers):
        if column.doubt:
            raise EgvizError(column.doubt)
        return column
    numbers = [parse_number(level) for level in column.levels]
    if None in numbers:
        raise EgvizError(
            f"{column.name} cannot be a {role}: {column.levels[numbers.index(None)][:40]} is not a number."
        )
    return Numbers(column.name, np.array([*numbers, np.nan], dtype=np.float64)[column.codes])


def spelling_keys(labels: list[str]) -> list[str]:
    """A key for each label, equal for `Yes` and `yes` but not for the codes `AA`, `Aa` and `aa`."""
    folded = [_folded(label) for label in labels]
    distinct = set(folded)
    if len(distinct) == len(labels) or distinct in _INITIALS:
        return folded
    return [label if _is_code(fold) else fold for label, fold in zip(labels, folded, strict=True)]


@lru_cache(maxsize=4096)
def _folded(label: str) -> str:
    folded = unicodedata.normalize("NFKC", label).casefold()
    return folded.removesuffix(".") if folded[-3:-1].isalpha() else folded


def _is_code(folded: str) -> bool:
    letters = "".join(filter(str.isalpha, folded))
    genotype = _ALLELES.fullmatch(letters[:32]) or _ALLELE_PAIR.fullmatch(folded[:32])
    return (len(letters) <= 2 and folded not in _SHORT_WORDS) or bool(genotype)


def in_order(levels: Iterable[str]) -> list[str]:
    """Along a familiar scale if the levels lie on one; otherwise alphabetically, with 2 before 10."""
    ordered = sorted(levels, key=_natural)
    return list(on_familiar_scale(ordered) or ordered)


@lru_cache(maxsize=4096)
def _natural(level: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]{1,18})", level.casefold())
    return [int(part) if k % 2 else part for k, part in enumerate(parts)], level
