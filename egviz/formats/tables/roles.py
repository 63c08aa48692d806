"""What each column is for: a category, a measurement, the frequencies, or nothing."""

import re
from collections.abc import Sequence

import numpy as np

from egviz.data.reading import Role, Verdict
from egviz.formats.tables.choices import Choices
from egviz.formats.tables.columns import FEW_VALUES, Column, Labels, Numbers
from egviz.formats.tables.frequencies import frequency_verdicts, tallied
from egviz.formats.tables.sheet import Sheet
from egviz.formats.tables.surveys import FREE_TEXT, VISITS
from egviz.formats.tables.wording import along_scale

MOST_CODES = 20
MOST_INFERRED_LEVELS = 1000

_ROW_NAMES = re.compile(r"row[ ._]?names?|unnamed: 0|__index_level_0__|\.\.\.1", re.IGNORECASE)
UNITS = "row|obs|case|subject|respondent|participant|patient|record|serial|sample|student|person"
_IDENTIFIER = re.compile(
    rf"(?i:(.*[ ._-])?(id|uuid|identifier|no\.|nr\.?)|id[ ._-].*|#|index|name|seqn|[psu]id"
    rf"|({UNITS})[ ._-]?(id|no|num|number)?)|.*[a-z](Id|ID)"
)
_EVENLY_SPACED = re.compile(r"age|year|time|day|week|month|dose", re.IGNORECASE)
_DATE = re.compile(r"(\d{1,4}([-/.]\w{1,3}[-/.]| [^\W\d]{3,9} )|[^\W\d]{3,9} \d\d?, )\d{1,4}([\W_T].*)?")
_CLOCK = re.compile(r"(?<!\d)\d\d?:\d\d(?!\d)")
_CONTACT = re.compile(r"(?i:phone|(?<![a-z])(tel|mobile|fax|e-?mail|ssn|username)(?![a-z]))")
_REMARKS = re.compile(
    r"(?i:(?<![a-z])(comments?|remarks?|notes?|feedback|suggestions?|anything else)(?![a-z]))"
)
_RANKS = re.compile(r"rank|place|position|level|grade|score|size|number of|count", re.IGNORECASE)


def assign_roles(sheet: Sheet, columns: Sequence[Column], choices: Choices) -> dict[str, Verdict]:
    """The user's word where there is one. The rest is inferred from whole columns, in any order."""
    verdicts = {column.name: _inferred(column, sheet, choices) for column in columns}
    if not sheet.simulated and not choices.plain:
        lone = tallied(columns, verdicts)
        verdicts |= {c.name: found for c in columns if (found := _second_look(c, verdicts[c.name], sheet))}
        if lone:
            verdicts[lone.name] = Verdict("category" if lone.distinct <= MOST_CODES else _kind(lone))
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
    return Verdict(_kind(column))


def _second_look(column: Column, first: Verdict, sheet: Sheet) -> Verdict | None:
    """What a column's wording and the form of its values show, beyond how many of them differ."""
    if column.name in sheet.metadata and first.note != "empty":
        return Verdict("omit", sheet.metadata[column.name], _revisits(column, first, sheet))
    if first.role == "omit" and first.note != "identifier" and not first.note.endswith("texts"):
        return None
    if isinstance(column, Labels):
        why = "" if column.declared else _dates(column) or _contacts(column) or _remarks(column, sheet)
    elif first.role == "omit" and not _IDENTIFIER.fullmatch(column.name) and not _numbers_rows(column):
        return Verdict("measurement")
    elif first.role == "category" and column.distinct <= FEW_VALUES and column.doubt and column.note:
        return Verdict("measurement")  # which asks about the cells that spoil its numbers
    else:
        why = _long_numbers(column)
    return Verdict("omit", why) if why else None


def _revisits(column: Column, first: Verdict, sheet: Sheet) -> str:
    """REDCap gives each visit a row, and every score takes rows to be independent."""
    if first.note == "constant" or not VISITS.fullmatch(column.name):
        return ""
    if len(sheet.cells[0].unique()) == sheet.length:
        return ""
    return (
        f"A record has a row for each {column.name}, and rows count as independent. Keep one with a filter, "
        f"such as {column.name} = {column.labelled().levels[0]}, or give that column a role to use them all."
    )


def _numbers_rows(run: Numbers) -> bool:
    """Rows are numbered from 0, 1, 101 or the like. Temperatures from 15 to 30 are consecutive too."""
    low, high = run.extremes
    if low <= 1:
        return low >= 0 and not _RANKS.search(run.name)
    return run.distinct > 200 or high > 2100 or (low % 100 < 2 and low < 1800)


def _long_numbers(column: Numbers) -> str:
    """They hardly repeat, and are named as contacts or times, or are all of one length and not rounded."""
    low, high = column.extremes
    if low < 10_000 or 2 * column.distinct <= (~column.absent).sum():
        return ""
    if "timestamp" in column.name.lower():
        return "dates"
    alike = low >= 10**9 and len(f"{low:.0f}") == len(f"{high:.0f}") and column.distinct > FEW_VALUES
    contact = low >= 10**6 and _CONTACT.search(column.name)
    return "identifier" * bool(column.whole and (contact or (alike and np.nanmax(column.values % 100))))


def _varied(column: Labels) -> bool:
    return 2 * column.distinct > (~column.absent).sum() and column.distinct > 2


def _dates(column: Labels) -> str:
    """A few dates that recur are a category, such as the waves of a study."""
    first = column.levels[:MOST_CODES]
    if not all(_DATE.fullmatch(level) or _CLOCK.fullmatch(level[:5].rstrip(": ")) for level in first):
        return ""
    timed = all(_DATE.fullmatch(level) and _CLOCK.search(level) for level in first)
    return "dates" * bool(column.distinct > (2 if timed else FEW_VALUES // 2) and (timed or _varied(column)))


def _contacts(column: Labels) -> str:
    named = _CONTACT.search(column.name) and _varied(column)
    return "identifier" * bool(named and all(re.search(r"@|\d{3}", x) for x in column.levels[:MOST_CODES]))


def _remarks(column: Labels, sheet: Sheet) -> str:
    """A question about feedback has a few answers that recur, and a box for remarks has not."""
    wording = f"{sheet.descriptions.get(column.name, '')} {column.name}"
    if not (
        any(" " in level for level in column.levels) or FREE_TEXT.search(wording) or _REMARKS.search(wording)
    ):
        return ""
    counts = np.bincount(column.codes[~column.absent], minlength=column.distinct)
    once = [column.levels[k] for k in np.flatnonzero(counts == 1)]
    rows, unique = counts.sum(), 2 * len(once) > column.distinct
    sparse = 2 * rows < len(column.codes)
    if FREE_TEXT.search(wording):
        return "remarks" * bool(unique or sparse)
    if sparse and _REMARKS.fullmatch(column.name):
        return "remarks"
    if _REMARKS.search(wording) and unique and len(once) > 2 and not along_scale(column.levels):
        return "remarks"
    # Sentences have words in lower case, where the names of firms and places have not.
    phrases = 2 * sum(sum(map(str.islower, x.split())) > 2 for x in once[:100]) > len(once[:100])
    return "remarks" * bool(
        unique and phrases and (len(once) > 7 or 2 < len(once) == rows < len(column.codes))
    )


def _names_the_columns(column: Column, sheet: Sheet) -> bool:
    square = isinstance(column, Labels) and 2 < column.distinct == sheet.length < len(sheet.names)
    return square and set(sheet.names).issuperset(column.labelled().levels)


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
