"""What each column is for: a category, a measurement, the frequencies, or nothing."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from egviz.data.choices import Choices, Role
from egviz.data.columns import FEW_VALUES, Column, Labels, Numbers
from egviz.data.reading import NOT_CHOSEN
from egviz.data.sheet import Sheet
from egviz.errors import EgvizError, listing

MOST_CODES = 20
MOST_INFERRED_LEVELS = 1000

_ROW_NAMES = re.compile(r"row[ ._]?names?|unnamed: 0|__index_level_0__|\.\.\.1", re.IGNORECASE)
_IDENTIFIER = re.compile(
    r"(?i:(.*[ ._-])?(id|uuid|identifier|no\.|nr\.?)|id[ ._-].*|#|index|row|obs|case|subject|respondent"
    r"|participant|patient|record|serial|name)|.*[a-z](Id|ID)"
)
_EVENLY_SPACED = re.compile(r"age|year|time|day|week|month|dose", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}\b.*")
_FREQUENCY = re.compile(
    r"([(_.]*|cell[ ._]?)(counts?|freqs?|frequency|frequencies|cnt)[)_.]*( ?\(n\))?", re.IGNORECASE
)
_PERHAPS_FREQUENCY = re.compile(r"n|n[ ._]?obs|num|number|cases|total|observed|weights?|wt", re.IGNORECASE)


class Verdict(NamedTuple):
    role: Role
    note: str = ""


def assign_roles(sheet: Sheet, columns: Sequence[Column], choices: Choices) -> dict[str, Verdict]:
    """The user's word where there is one. The rest is inferred from whole columns, in any order."""
    verdicts = {column.name: _inferred(column, sheet, choices) for column in columns}
    chosen = [name for name, role in choices.roles.items() if role == "frequency"]
    if len(chosen) > 1:
        raise EgvizError(f"Only one column can hold the frequencies, not {listing(chosen)}.")
    if not chosen and not sheet.simulated:
        verdicts |= _frequencies(columns, verdicts, choices)
    numbers = "measurement" if sheet.measurements and choices.numbers == "auto" else choices.numbers
    wanted = None if choices.columns is None else set(choices.columns)
    for column in columns:
        name, (role, _) = column.name, verdicts[column.name]
        if name in choices.roles:
            role = choices.roles[name]
            verdicts[name] = Verdict(role, "by choice" if role == "omit" else "")
        elif name in choices.bins:
            verdicts[name] = Verdict("measurement")
        elif name in choices.levels or name in choices.merges:
            verdicts[name] = Verdict("category")
        elif role == "omit" and wanted and name in wanted and column.distinct > 1:
            verdicts[name] = Verdict(_kind(column))
        elif role in ("category", "measurement") and isinstance(column, Numbers) and numbers != "auto":
            verdicts[name] = Verdict(numbers)
        if wanted is not None and name not in wanted and role != "frequency":
            verdicts[name] = Verdict("omit", NOT_CHOSEN)
    return verdicts


def _inferred(column: Column, sheet: Sheet, choices: Choices) -> Verdict:
    if sheet.simulated:
        return Verdict("category")
    name, absent = column.name, int(column.absent.sum())
    if _ROW_NAMES.fullmatch(name) or (name in sheet.unnamed and name == sheet.names[0] and column.distinct):
        return Verdict("omit", "row names")
    if absent == sheet.length:
        return Verdict("omit", "empty")
    if name in sheet.unnamed:
        return Verdict("omit", "no name")
    if column.distinct + (absent > 0 and choices.keeps_missing(name)) == 1:
        return Verdict("omit", "constant")
    if reason := _identifies(column, sheet.length - absent):
        return Verdict("omit", reason)
    return Verdict(_kind(column))


def _identifies(column: Column, rows: int) -> str:
    """Why the column names rows rather than describing them, if it does."""
    distinct = column.distinct
    if isinstance(column, Labels) and column.declared and distinct <= MOST_CODES:
        return ""
    if isinstance(column, Numbers) and not column.whole:
        return ""
    if (distinct == rows > 2 or distinct > MOST_CODES) and _IDENTIFIER.fullmatch(column.name):
        return "identifier"
    if isinstance(column, Numbers):
        low, high = column.extremes
        numbered = distinct == rows == high - low + 1 > FEW_VALUES and not _EVENLY_SPACED.fullmatch(
            column.name
        )
        return "identifier" if numbered else ""
    if distinct > MOST_CODES and all(map(_DATE.fullmatch, column.levels[:MOST_CODES])):
        return "dates"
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


def _frequencies(
    columns: Sequence[Column], verdicts: dict[str, Verdict], choices: Choices
) -> dict[str, Verdict]:
    """The column that counts the rows of the others, or why one that is named so does not."""
    free = [column for column in columns if column.name not in choices.roles]
    sure = [column for column in free if _FREQUENCY.fullmatch(column.name)]
    candidates = sure or [column for column in free if _PERHAPS_FREQUENCY.fullmatch(column.name)]
    found = {}
    for column in candidates:
        role = verdicts[column.name].role
        others = [c for c in columns if c not in candidates and verdicts[c.name].role != "omit"]
        # Shares worked out from the counts, such as a percentage, are not variables.
        shares = [c for c in others if _proportional(c, column)]
        objection = _not_frequencies(column, [c for c in others if c not in shares], verdicts, bool(sure))
        if not objection:
            found[column.name] = Verdict(
                "frequency", "a missing count is taken as 0" * bool(column.absent.any())
            )
            found |= {c.name: Verdict("omit", f"a share of {column.name}") for c in shares}
        elif sure and role != "omit" and isinstance(column, Numbers):
            found[column.name] = Verdict(role, f"not read as frequencies, since {objection}")
    if len(both := [name for name, verdict in found.items() if verdict.role == "frequency"]) > 1:
        raise EgvizError(f"Each of {listing(both)} could hold the frequencies. Choose the role of one.")
    return found


def _not_frequencies(column: Column, others: list[Column], verdicts: dict[str, Verdict], sure: bool) -> str:
    if not isinstance(column, Numbers) or not column.whole or not column.extremes[0] >= 0:
        return "not all its values are whole numbers from 0 up"
    measured = [c for c in others if isinstance(c, Numbers) and verdicts[c.name].role == "measurement"]
    if not others or any(not (sure and c.whole) for c in measured):
        return "the other columns are not categories"
    # A variable may be called N or weight too, so such a name also needs a table that looks cross-classified.
    filled = 2 * len(column.values) > math.prod(c.distinct for c in others)
    tallied = column.extremes[0] <= 1 and column.extremes[1] > max(c.distinct for c in others)
    if not (sure or filled or tallied):
        return "it does not look like a tally"
    rows = np.column_stack([c.labelled().codes for c in others])
    return "" if len({row.tobytes() for row in rows}) == len(rows) else "rows of the other columns repeat"


def _proportional(column: Column, counts: Column) -> bool:
    if not (isinstance(column, Numbers) and isinstance(counts, Numbers) and counts.extremes[1] > 0):
        return False
    share = counts.values / np.nansum(np.abs(counts.values))
    return not column.whole and any(np.allclose(column.values / s, share, 0, 6e-4) for s in (1, 100))
