"""All that a user can decide about how a file becomes a table."""

import codecs
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from egviz.checked import Checked
from egviz.data.reading import Role, Scale
from egviz.errors import EgvizError, listing

MAX_BINS = 100
MISSING_LEVEL = "missing"
# "None" and "null" are absent on purpose: each is a real level in published tables.
_MISSING = "NA na N/A N/a n/a N.A. n.a. NaN nan NAN ? * . ./. NULL <NA>"
MISSING_VALUES = (*_MISSING.split(), "#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!")
ENCODINGS = {
    "utf-8": "Unicode",
    "utf-16le": "Unicode",
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp949": "Korean",
    "iso-8859-1": "Western European",
    "iso-8859-2": "Central European",
    "koi8-r": "Cyrillic",
    "macintosh": "Western European",
    "cp850": "Western European",
}
PER_COLUMN = ("roles", "scales", "bins", "merges", "levels", "missing_in")


class Binning(Checked):
    """How to cut a measurement: into `count` bins, or at `cuts`, each of which closes its bin.

    :param method: "quantiles" (equal frequency), "width", or "cuts", the default if there are any.

    >>> egviz.read_table("heads", binning=egviz.Binning(cuts=[185])).levels[0]
    ('≤ 185', '> 185')
    """

    count: int = Field(default=3, ge=2, le=MAX_BINS)
    cuts: tuple[float, ...] = Field(default=(), max_length=MAX_BINS - 1)
    method: Literal["quantiles", "width", "cuts"] = Field(
        default_factory=lambda fields: "cuts" if fields.get("cuts") else "quantiles"
    )


class Choices(Checked):
    """What the user has decided about reading a file, leaving the rest to be inferred.

    :param columns: Use only these as variables. A frequency column stays in use.
    :param names: A column's new name. The other choices may call it by either.
    :param roles, numbers: Roles by column, and the role of every numeric variable that they do not name.
    :param infer_order: Whether ratings and small counts become ordered, and long runs of codes categories.
    :param where: Conditions that a row must all meet, such as `age >= 18` or `region in north, south`.
    :param missing, missing_as_level: Keep gaps, drop their rows, or make them a level of all or these.
    :param missing_values: All the cells that mean "missing" in any column, besides empty ones.
    :param missing_in: For a column, further cells that mean "missing" in it alone.
    :param missing_codes: Whether values that look like codes, such as -9 or 999, are missing or real.
    :param scale, scales: How all or these measurements are scored. "auto" takes ranks of skewed ones.
    :param binning, bins: Replace all or these measurements by bins. Others have both values and tertiles.
    :param merges: For a column, the new name of each level. Levels given one name become one.
    :param levels: For a column, all its levels in order, seen or not.
    :param sheet, header, delimiter, decimal: The sheet, whether names head it, and the file's two marks.
    :param encoding, transposed: That of text which is not Unicode, and whether each row is a variable.
    :param plain: Take it for a plain table: look for no survey, matrix, remarks or codes for "missing".
    :param sample_size, seed: The observations behind a covariance matrix, or the rows to draw, and how.

    >>> egviz.read_table("titanic", egviz.Choices(roles={"Age": "omit"})).names
    ('Class', 'Sex', 'Survived')
    """

    columns: tuple[str, ...] | None = None
    names: dict[str, str] = Field(default_factory=dict)
    roles: dict[str, Role] = Field(default_factory=dict)
    numbers: Literal["auto", "category", "ordered", "measurement"] = "auto"
    infer_order: bool = True
    where: tuple[str, ...] = ()

    missing: Literal["keep", "drop", "level"] = "keep"
    missing_as_level: tuple[str, ...] = ()
    missing_values: tuple[str, ...] = MISSING_VALUES
    missing_in: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    missing_codes: Literal["ask", "missing", "real"] = "ask"

    scale: Literal["auto", "none", "log", "ranks"] = "auto"
    scales: dict[str, Scale] = Field(default_factory=dict)
    binning: Binning | None = None
    bins: dict[str, Binning] = Field(default_factory=dict)
    merges: dict[str, dict[str, str]] = Field(default_factory=dict)
    levels: dict[str, tuple[str, ...]] = Field(default_factory=dict)

    sheet: str | None = None
    header: bool | None = None
    delimiter: Literal[",", ";", "\t", "|", " "] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    transposed: bool | None = None
    plain: bool = False

    sample_size: int | None = Field(default=None, ge=1)
    seed: int = Field(default=0, ge=0)

    @field_validator("where", mode="before")
    @classmethod
    def _one_condition(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        if value is None:
            return None
        with suppress(LookupError, ValueError):
            return {codecs.lookup(name).name: name for name in ENCODINGS}[codecs.lookup(value).name]
        raise EgvizError(f"encoding cannot be {value[:40]}: it is one of {listing(ENCODINGS, 30)}.")

    @field_validator("names")
    @classmethod
    def _new_names(cls, names: dict[str, str]) -> dict[str, str]:
        names, first = {old: " ".join(new.split()) for old, new in names.items()}, dict[str, str]()
        for old, new in names.items():
            if not new or not new.isprintable():
                raise EgvizError(f"The new name of {old} is empty, or holds an invisible sign.")
            if first.setdefault(new, old) != old:
                raise EgvizError(f"{first[new]} and {old} cannot both be named {new}.")
        return {old: new for old, new in names.items() if new != old}

    @property
    def headings(self) -> dict[str, str]:
        """What the file calls each column that has a new name."""
        return {new: old for old, new in self.names.items()}

    def by_heading(self) -> Self:
        """The same choices, calling each column as the file does."""
        return self._calling(self.headings)

    def by_name(self) -> Self:
        """The same choices, calling each column by its new name."""
        return self._calling(self.names)

    def _calling(self, other: Mapping[str, str]) -> Self:
        if not other:
            return self
        fields: dict[str, Any] = {
            field: {other.get(name, name): value for name, value in getattr(self, field).items()}
            for field in PER_COLUMN
        }
        for field in "columns", "missing_as_level":
            fields[field] = (names := getattr(self, field)) and [other.get(name, name) for name in names]
        return self.changed(**fields)

    def require_free_names(self, headings: Collection[str]) -> None:
        for old, new in self.names.items():
            if new in headings:
                raise EgvizError(f"{old} cannot be named {new}: the data has a column of that name.")

    @property
    def named(self) -> list[str]:
        """Every column that these choices mention, except in conditions and by giving it a name."""
        each = (getattr(self, field) for field in PER_COLUMN)
        groups = (self.columns or (), self.missing_as_level, *each)
        return list(dict.fromkeys(name for group in groups for name in group))

    def has_missing_level(self, name: str) -> bool:
        return self.missing == "level" or name in self.missing_as_level
