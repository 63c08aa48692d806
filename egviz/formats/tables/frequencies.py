"""Tables of counts: finding the frequency columns, and the totals and blanks of a pivot table."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from egviz.data.reading import Verdict
from egviz.data.table import Codes, Ints
from egviz.errors import listing
from egviz.formats.tables.choices import Choices
from egviz.formats.tables.columns import FEW_VALUES, Column, Labels, Numbers
from egviz.formats.tables.sheet import Sheet

MARGIN = re.compile(r"(grand |sub-?|.+ )?totals?:?|sum:?|summe|gesamt|\(?all\)?", re.IGNORECASE)


def distinct_rows(codes: Sequence[Codes]) -> bool:
    return len({row.tobytes() for row in np.column_stack(codes)}) == len(codes[0])


def taken(column: Column, rows: Ints) -> Column:
    """These rows of a column, in this order."""
    if isinstance(column, Labels):
        return replace(column, codes=column.codes[rows])
    text = column.text and replace(column.text, codes=column.text.codes[rows])
    return replace(column, values=column.values[rows], text=text)


def filled_down(side: Sequence[Column]) -> list[Column]:
    """The columns left of the counts, with each blank taking the label above it, if that is what it means.

    It does where blanks lie only to the left of labels, and filling them makes all the rows distinct.
    """
    first = next((k for k, column in enumerate(side) if column.absent.any()), len(side))
    if len(nested := side[first:]) < 2:
        return list(side)
    blank = np.array([column.absent for column in nested])
    if blank[:, 0].any() or blank[-1].any() or (blank[1:] & ~blank[:-1]).any():
        return list(side)
    above = np.maximum.accumulate(np.where(blank, 0, np.arange(blank.shape[1])), axis=1)
    filled = list(map(taken, nested, above))
    before, after = (distinct_rows([c.labelled().codes for c in columns]) for columns in (nested, filled))
    # With a single group of each kind, as in a tally that counts missing values too, a blank is a value.
    if not after or (before and not blank[0, 1]):
        return list(side)
    note = "a blank repeats the label above"
    return [
        *side[:first],
        *(replace(c, note=note) if b.any() else c for c, b in zip(filled, blank, strict=True)),
    ]


def margins(side: Sequence[Column], counts: Ints) -> NDArray[np.bool_]:
    """The rows that only add up others: they are labelled as totals, or not at all, and the sums agree."""
    found, unlabelled = np.zeros(len(counts), dtype=bool), np.ones(len(counts), dtype=bool)
    totals = []
    for column in side:
        levels = column.levels if isinstance(column, Labels) else ()
        named = [k for k, level in enumerate(levels) if MARGIN.fullmatch(level)]
        marked = np.isin(column.labelled().codes, named) if named else np.zeros_like(found)
        unlabelled &= marked | column.absent
        # A level called Total beside a single other, such as Partial, is a level.
        if named and len(levels) - len(named) > 1:
            totals.append(marked)
    marks = np.sum(totals, axis=0)
    whole = counts[(marks == 0) & ~unlabelled].sum()
    for marked in totals:
        if counts[marked & (marks == 1) & ~unlabelled].sum() == whole:
            found |= marked
    if len(side) > 1 or totals:
        found |= unlabelled & (counts == whole)
    return found


MOST_TWO_WAY_ROWS = 12
MOST_CROSSED_ROWS = 64

FREQUENCY = re.compile(
    r"([(_.]*|(cell|total|observed)[ ._]?)(counts?|freqs?|frequency|frequencies|cnt|tally|n\(\)|anzahl"
    r"|häufigkeit|effectifs?|fréquence|frecuencia|frequenza|aantal)[)_.]*( ?\((n|\*)\)|star)?",
    re.IGNORECASE,
)
_PERHAPS_FREQUENCY = re.compile(
    r"n|(n[ ._]?)?obs|num|number|cases|total|observed|weights?|wt|count of .+", re.IGNORECASE
)
_DERIVED = re.compile(
    r"(.*[ ._])?(%|per ?cent(age)?|pct|prop(ortion)?|share|cum(ulative)?|expected)([ ._].*)?", re.IGNORECASE
)
_OPPOSITES = ({"yes", "no"}, {"true", "false"}, {"male", "female"})
_PERSON = re.compile(r"name|id", re.IGNORECASE)

Verdicts = dict[str, Verdict]


def frequency_verdicts(
    sheet: Sheet, columns: Sequence[Column], verdicts: Verdicts, choices: Choices
) -> Verdicts:
    """The verdicts that change if the table holds counts. Where its form cannot tell, one has a doubt."""
    if chosen := [column for column in columns if choices.roles.get(column.name) == "frequency"]:
        return _counted_by(chosen, columns, verdicts)
    free = [column for column in columns if column.name not in choices.roles]
    sure = [column for column in free if FREQUENCY.fullmatch(column.name)]
    if not sure and (found := _two_way(columns, verdicts, choices)):
        return found
    candidates = sure or [column for column in free if _PERHAPS_FREQUENCY.fullmatch(column.name)]
    if not candidates:
        return _unnamed_counts(columns, verdicts)
    found = {}
    for column in candidates:
        changed = _counted_by([column], columns, verdicts)
        roles = verdicts | changed
        others = [c for c in columns if c not in candidates and roles[c.name].role != "omit"]
        verdict = _judged(column, others, verdicts, sheet, bool(sure))
        found |= changed if verdict.role == "frequency" else {column.name: verdict}
    if len(both := [name for name, verdict in found.items() if verdict.role == "frequency"]) > 1:
        doubt = f"Each of {listing(both)} could hold the frequencies. Choose the role of one."
        return {name: verdicts[name]._replace(doubt=doubt) for name in both}
    return found


def tallied(columns: Sequence[Column], verdicts: Verdicts) -> Column | None:
    """The one column of a one-way tally. It has each value once, as an identifier would."""
    counts = [column for column in columns if FREQUENCY.fullmatch(column.name) and _is_count(column)]
    rest = [
        column
        for column in (columns if len(counts) == 1 else ())
        if column is not counts[0]
        and not _DERIVED.fullmatch(column.name)
        and (verdicts[column.name].role != "omit" or verdicts[column.name].note == "identifier")
    ]
    lone = len(rest) == 1 and verdicts[rest[0].name].note == "identifier"
    return rest[0] if lone and not _PERSON.fullmatch(rest[0].name) else None


def _judged(column: Column, others: list[Column], verdicts: Verdicts, sheet: Sheet, sure: bool) -> Verdict:
    """The role of a column whose name is `sure`, or only likely, to mean frequencies."""
    otherwise = verdicts[column.name]

    def variable(objection: str) -> Verdict:
        stated = sure and otherwise.role != "omit" and isinstance(column, Numbers)
        return otherwise._replace(note=f"not read as frequencies, since {objection}") if stated else otherwise

    measured = [c for c in others if isinstance(c, Numbers) and verdicts[c.name].role == "measurement"]
    crossed = len(others) > 1 and 2 * sheet.length > math.prod(c.distinct for c in others)
    if not others or (not (sure and crossed) and any(not (sure and c.whole) for c in measured)):
        return variable("the other columns are not categories")
    if not (distinct_rows([c.labelled().codes for c in others]) or _distinct_as_written(others, sheet)):
        return variable("rows of the other columns repeat")
    if not _is_count(column):
        # As frequencies, the cell at fault is refused by name.
        spoilt = sure and crossed and column.distinct > 1 and any(map(_has_digit, column.labelled().levels))
        return Verdict("frequency") if spoilt else variable("not all its values are whole numbers from 0 up")
    assert isinstance(column, Numbers)
    low, high = column.extremes
    if sure:
        return _doubted(column, otherwise) if len(measured) > 1 and not crossed else Verdict("frequency")
    # A variable may be called N or weight too, so such a name also needs a table that looks cross-classified.
    if not crossed:
        # A sparse table leaves out its empty cells, and most of the others hold one observation.
        sparse = low == 1 and 2 * np.count_nonzero(column.values == 1) >= sheet.length
        return Verdict("frequency") if sparse and high > max(c.distinct for c in others) else otherwise
    weighed = column.name.lower().startswith("w") and high < 3 * low
    return _doubted(column, otherwise) if weighed else Verdict("frequency")


def _unnamed_counts(columns: Sequence[Column], verdicts: Verdicts) -> Verdicts:
    """One number for each combination of categories is a count, or the response of an experiment."""
    used = [column for column in columns if verdicts[column.name].role != "omit"]
    measured = [column for column in used if verdicts[column.name].role == "measurement"]
    others = [column for column in used if verdicts[column.name].role == "category"]
    if len(measured) == 1 < len(others) and _is_count(measured[0]) and _is_crossing(others):
        return {measured[0].name: _doubted(measured[0], verdicts[measured[0].name])}
    return {}


def _two_way(columns: Sequence[Column], verdicts: Verdicts, choices: Choices) -> Verdicts:
    """Labels down the side, and nothing but counts beside them. A short list of records looks the same."""
    side = [column for column in columns if isinstance(column, Labels)]
    body = [column for column in columns[len(side) :] if isinstance(column, Numbers) and _is_count(column)]
    if not side or len(side) + len(body) < len(columns):
        return {}
    if any(column.name in choices.roles or _DERIVED.fullmatch(column.name) for column in body):
        return {}
    total = body[-1] if body and _is_total(body[-1], body[:-1]) else None
    counts, rows = [column for column in body if column is not total], len(side[0].codes)
    names = [column.name for column in counts]
    short = rows <= (MOST_TWO_WAY_ROWS if len(side) == 1 else MOST_CROSSED_ROWS)
    # Spreadsheets and pandas call a cross-table's margin Grand Total and All; records have totals too.
    tabulated = (total is not None and total.name in ("Grand Total", "All")) or "\\" in side[-1].name
    opposed = {name.lower() for name in names} in _OPPOSITES
    if len(counts) < 2 or not (short or tabulated or opposed):
        return {}
    if not _is_crossing(side) or _PERSON.fullmatch(side[0].name):
        return {}
    if tabulated or (opposed and short):
        return _counted_by(counts, columns, verdicts)
    if not opposed and max(column.extremes[1] for column in counts) <= FEW_VALUES:
        return {}
    doubt = (
        f"This may be a two-way table. If {listing(names, 4)} hold counts, give each the role of frequency. "
        f"If each row is one observation, make {names[0]} a measurement."
    )
    return {name: verdicts[name]._replace(doubt=doubt) for name in (side[0].name, *names)}


def _counted_by(counts: Sequence[Column], columns: Sequence[Column], verdicts: Verdicts) -> Verdicts:
    """What is worked out from the counts is no variable, and the labels of a two-way table's rows are one."""
    names = listing((column.name for column in counts), 3)
    found = {}
    for column in columns:
        if column in counts:
            note = "a missing count is taken as 0" * bool(column.absent.any())
            found[column.name] = Verdict("frequency", note)
        elif isinstance(column, Labels):
            if len(counts) > 1 and verdicts[column.name].note in ("row names", "identifier"):
                found[column.name] = Verdict("category")
        elif len(counts) > 1 and _is_total(column, counts):
            found[column.name] = Verdict("omit", f"the total of {names}")
        elif _is_share(column, counts[0]) or (_DERIVED.fullmatch(column.name) and _seldom_repeats(column)):
            found[column.name] = Verdict("omit", f"worked out from {names}")
    return found


def _doubted(column: Column, otherwise: Verdict) -> Verdict:
    return otherwise._replace(
        doubt=f"{column.name} may count the rows of the other columns, or be a variable itself. "
        "Choose its role: frequency or measurement."
    )


def _is_count(column: Column) -> bool:
    return isinstance(column, Numbers) and column.whole and column.extremes[0] >= 0 and not column.doubt


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _seldom_repeats(column: Numbers) -> bool:
    return 2 * column.distinct > len(column.values)


def _is_crossing(columns: Sequence[Column]) -> bool:
    """Whether there is exactly one row for each combination of levels."""
    cells = math.prod(column.distinct for column in columns)
    return cells == len(columns[0].absent) and distinct_rows([c.labelled().codes for c in columns])


def _distinct_as_written(columns: Sequence[Column], sheet: Sheet) -> bool:
    """Whatever made a tally may have kept `Yes` and `yes`, or NA and a blank, apart."""
    cells = dict(zip(sheet.names, sheet.cells, strict=True))
    written = (pa.chunked_array(cells[c.name].dictionary_encode()).combine_chunks() for c in columns)
    return distinct_rows([np.asarray(column.indices.fill_null(-1)) for column in written])


def _is_total(column: Numbers, counts: Sequence[Column]) -> bool:
    parts = [c.values for c in counts if isinstance(c, Numbers)]
    return bool(MARGIN.fullmatch(column.name)) and np.array_equal(column.values, np.nansum(parts, axis=0))


def _is_share(column: Numbers, counts: Column) -> bool:
    if column.whole or not (isinstance(counts, Numbers) and 0 < counts.extremes[1] < 1e100):
        return False
    share = counts.values / np.nansum(np.abs(counts.values))
    return any(np.allclose(column.values / scale, share, 0, 6e-4) for scale in (1, 100))
