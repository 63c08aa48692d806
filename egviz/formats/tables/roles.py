"""What each column is for: a category, a measurement, the frequencies, or nothing."""

import re
from collections.abc import Sequence

import numpy as np

from egviz.data.reading import Role, Verdict
from egviz.formats.tables.choices import Choices
from egviz.formats.tables.columns import FEW_VALUES, Column, Labels, Numbers
from egviz.formats.tables.frequencies import frequency_verdicts
from egviz.formats.tables.sheet import Sheet, number_text

MOST_CODES = 20
MOST_INFERRED_LEVELS = 1000

_ROW_NAMES = re.compile(r"row[ ._]?names?|unnamed: 0|__index_level_0__|\.\.\.1", re.IGNORECASE)
_UNIT = "row|obs|case|subject|respondent|participant|patient|record|serial|sample|student|person"
_IDENTIFIER = re.compile(
    rf"(?i:(.*[ ._-])?(id|uuid|identifier|no\.|nr\.?)|id[ ._-].*|#|index|name|seqn|[psu]id"
    rf"|({_UNIT})[ ._-]?(id|no|num|number)?)|.*[a-z](Id|ID)"
)
_EVENLY_SPACED = re.compile(r"age|year|time|day|week|month|dose", re.IGNORECASE)
_DATE = re.compile(r"(\d{1,4}([-/.]\w{1,3}[-/.]| [^\W\d]{3,9} )|[^\W\d]{3,9} \d\d?, )\d{1,4}([\W_T].*)?")
_SENTINELS = (-9999, -999, -99, 999, 9999, 99999)


def assign_roles(sheet: Sheet, columns: Sequence[Column], choices: Choices) -> dict[str, Verdict]:
    """The user's word where there is one. The rest is inferred from whole columns, in any order."""
    verdicts = {column.name: _inferred(column, sheet, choices) for column in columns}
    if not sheet.simulated or "frequency" in choices.roles.values():
        verdicts |= frequency_verdicts(sheet, columns, verdicts, choices)
    numbers = "measurement" if sheet.measurements and choices.numbers == "auto" else choices.numbers
    wanted = None if choices.columns is None else set(choices.columns)
    for column in columns:
        name, role = column.name, verdicts[column.name].role
        if name in choices.roles:
            role = choices.roles[name]
            if role != "frequency":
                verdicts[name] = Verdict(role, "by choice" if role == "omit" else "")
        elif name in choices.bins or name in choices.scales:
            verdicts[name] = Verdict("measurement")
        elif name in choices.levels or name in choices.merges:
            verdicts[name] = Verdict("category")
        elif role == "omit" and wanted and name in wanted and column.distinct > 1:
            verdicts[name] = Verdict(_kind(column))
        elif role in ("category", "measurement") and isinstance(column, Numbers) and numbers != "auto":
            verdicts[name] = Verdict(numbers)
        if wanted is not None and name not in wanted and role != "frequency":
            verdicts[name] = Verdict("omit", "not chosen")
    return verdicts


def _inferred(column: Column, sheet: Sheet, choices: Choices) -> Verdict:
    if sheet.simulated:
        return Verdict("category")
    name, absent = column.name, int(column.absent.sum())
    if not choices.roles and _names_the_columns(column, sheet):
        doubt = (
            f"{name} lists the other columns, so this is a matrix and not records. Put the names down its "
            f"left side and give it nothing else, or choose the role of {name}."
        )
        return Verdict("omit", "row names", doubt)
    if _ROW_NAMES.fullmatch(name) or (name in sheet.unnamed and name == sheet.names[0] and column.distinct):
        return Verdict("omit", "row names")
    if absent == sheet.length:
        return Verdict("omit", "empty")
    if name in sheet.unnamed:
        return Verdict("omit", "no name")
    if column.distinct + (absent > 0 and choices.has_missing_level(name)) == 1:
        return Verdict("omit", "constant")
    if reason := _identifies(column, sheet.length - absent):
        return Verdict("omit", reason)
    kind = _kind(column)
    return Verdict(kind, doubt=_sentinel(column) if kind == "measurement" else "")


def _names_the_columns(column: Column, sheet: Sheet) -> bool:
    square = isinstance(column, Labels) and 2 < column.distinct == sheet.length < len(sheet.names)
    return square and set(sheet.names).issuperset(column.labelled().levels)


def _sentinel(column: Column) -> str:
    """Statistics packages write a value such as -999 for "missing". Taken as a number, it spoils a score."""
    if isinstance(column, Numbers) and column.distinct > FEW_VALUES:
        for code in (extreme for extreme in column.extremes if extreme in _SENTINELS):
            rest = column.values[column.values != code]
            if 4 * np.nanmax(np.abs(rest)) < abs(code) or code < 0 <= np.nanmin(rest):
                return (
                    f"{column.name} holds {number_text(code)}, far from its other values. List it as a "
                    "missing value or, if it is real, choose the role of measurement."
                )
    return ""


def _identifies(column: Column, rows: int) -> str:
    """Why the column names rows rather than describing them, if it does."""
    distinct = column.distinct
    if isinstance(column, Labels) and column.declared and distinct <= MOST_CODES:
        return ""
    if isinstance(column, Numbers) and not column.whole:
        return ""
    if _IDENTIFIER.fullmatch(column.name) and (
        distinct == rows > 2 or distinct > MOST_CODES or _kind(column) == "measurement"
    ):
        return "identifier"
    if isinstance(column, Numbers):
        low, high = column.extremes
        numbered = distinct == rows == high - low + 1 > FEW_VALUES and not _EVENLY_SPACED.fullmatch(
            column.name
        )
        return "identifier" if numbered else ""
    if distinct > MOST_CODES and all(map(_DATE.fullmatch, column.levels[:MOST_CODES])):
        return "dates"
    if distinct == rows and 5 * rows < len(column.codes):
        return "occasional remarks"
    if distinct == rows > FEW_VALUES // 2:
        return "identifier"
    if distinct > MOST_INFERRED_LEVELS or (distinct > MOST_CODES and 2 * distinct > rows):
        return f"{distinct:,} different texts"
    return ""


def _kind(column: Column) -> Role:
    """Numbers are codes when there are few of them, and they repeat or count up from 0 or 1."""
    if isinstance(column, Labels) or column.distinct <= 2:
        return "category"
    distinct, (low, high) = column.distinct, column.extremes
    repeats = int((~column.absent).sum()) / distinct
    if not column.whole:
        return "category" if distinct <= FEW_VALUES // 2 and repeats >= 3 else "measurement"
    few = distinct <= FEW_VALUES and (repeats >= 2 or 0 <= low <= high <= FEW_VALUES)
    if few or distinct > MOST_CODES or repeats < 2:
        return "category" if few else "measurement"
    # Besides a run of codes there may be one or two such as 99, for "don't know".
    beyond = np.unique(column.values[column.values > MOST_CODES])
    return "category" if low in (0, 1) and len(beyond) <= 2 else "measurement"
