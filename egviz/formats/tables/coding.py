"""From cells and the user's choices to a table, with an account of what was done."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from egviz.data.reading import ColumnReading, Reading, Role, Verdict
from egviz.data.table import Codes, Floats, Ints, Table
from egviz.errors import EgvizError, counted, listing
from egviz.formats.tables.choices import MISSING_LEVEL, Binning, Choices
from egviz.formats.tables.columns import MAX_LEVELS, Column, Labels, Numbers, read_columns, require_numbers
from egviz.formats.tables.frequencies import FREQUENCY, filled_down, margins, taken
from egviz.formats.tables.roles import assign_roles
from egviz.formats.tables.sheet import SIMULATED, Sheet, number_text, sheet_of_table, tidy

MAX_ROWS = 10**12
OUTCOME = "outcome"
_TERTILES = Binning()


def code_table(source: Sheet | Table, choices: Choices) -> Table:
    """The table that the choices make of a file's cells, or of a simulated table."""
    if isinstance(source, Sheet):
        return Survey(source, choices).table()
    if choices.named or choices.columns is not None:
        return Survey(sheet_of_table(source), choices).table()
    columns = tuple(
        ColumnReading(name, "category", False, len(levels), 0, levels=levels, found=levels)
        for name, levels in zip(source.names, source.levels, strict=True)
    )
    return replace(source, reading=Reading(columns, source.rows, 0, notes=(SIMULATED,), simulated=True))


class Survey:
    """A sheet's columns with their roles. These can be shown and corrected even when no table results."""

    def __init__(self, sheet: Sheet, choices: Choices) -> None:
        self._outcome = OUTCOME + "_" * (OUTCOME in sheet.names)
        known = {*sheet.names, *[self._outcome] * (self._outcome in (choices.columns or ()))}
        if unknown := [name for name in choices.named if name not in known]:
            columns = listing(sheet.names, 12)
            raise EgvizError(f"The data has no column named {listing(unknown)}. Its columns are {columns}.")
        self.choices = choices
        self.length = sheet.length
        self.notes, self._simulated = sheet.notes, sheet.simulated
        self._found: dict[str, tuple[str, ...]] = {}
        found = read_columns(sheet, choices)
        for k, name in enumerate(sheet.names):
            if choices.roles.get(name, "frequency" * bool(FREQUENCY.fullmatch(name))) == "frequency":
                found[:k] = filled_down(found[:k])
                break
        self.columns = {column.name: column for column in found}
        self.verdicts = assign_roles(sheet, found, choices)

    def table(self) -> Table:
        """The complete rows. Every model is scored on these same rows, whichever variables it uses."""
        for doubt in filter(None, (verdict.doubt for verdict in self.verdicts.values())):
            raise EgvizError(doubt)
        columns, weights, outcome, notes = self._cells()
        variables = [self._variable(columns[name]) for name in self._having("category", "measurement")]
        variables += [outcome] if outcome else []
        complete, costs = self._complete_rows(variables, weights)
        kept = slice(None) if complete.all() else complete
        coded, measurements, cuts, verdicts = {}, {}, {}, dict(self.verdicts)
        for column in variables:
            name = column.name
            if isinstance(column, Numbers):
                values = column.values[kept]
                binning = self.choices.bins.get(name, self.choices.binning)
                bins, codes, cuts[name] = bin_values(values, weights[kept], binning or _TERTILES)
                labels = Labels(name, bins, codes, declared=True)
                if binning or labels.absent.any():
                    verdicts[name] = Verdict("measurement", "binned")
                else:
                    measurements[name] = values
            else:
                labels = replace(column, codes=column.codes[kept])
            coded[name] = _final_levels(labels)
            if coded[name].distinct < 2 and name not in self.choices.roles:
                verdicts[name] = Verdict("omit", "constant in the rows used")
                del coded[name]
                measurements.pop(name, None)
        if not coded:
            reasons = (f"{name} ({verdict.note or verdict.role})" for name, verdict in verdicts.items())
            raise EgvizError(f"No column is left to be a variable: {listing(reasons)}.")
        used = int(weights[kept].sum())
        described = self._describe(columns, weights, verdicts, coded)
        dropped = int(weights.sum()) - used
        reading = Reading(described, used, dropped, costs, (*self.notes, *notes), self._simulated)
        levels = {name: labels.levels for name, labels in coded.items()}
        table = Table.from_codes(levels, np.array([c.codes for c in coded.values()]), weights[kept])
        if not (occupied := weights[kept] > 0).all():
            measurements = {name: values[occupied] for name, values in measurements.items()}
        return replace(table, measurements=measurements, reading=reading, cuts=cuts)

    def columns_found(self) -> tuple[ColumnReading, ...]:
        """The columns with their roles, counting each line once."""
        return self._describe(self.columns, np.ones(self.length, dtype=np.int64), self.verdicts, {})

    def _describe(
        self,
        columns: dict[str, Column],
        weights: Ints,
        verdicts: dict[str, Verdict],
        coded: dict[str, Labels],
    ) -> tuple[ColumnReading, ...]:
        def described(column: Column) -> ColumnReading:
            role, note, _ = verdicts[column.name]
            numeric = isinstance(column, Numbers)
            if isinstance(column, Numbers) and column.text and role == "category":
                column = column.text
            note = note if role == "omit" else "; ".join(filter(None, [note, column.note]))
            levels = coded[column.name].levels if column.name in coded else ()
            found = self._found.get(column.name, ())
            missing = int(weights[column.absent].sum())
            return ColumnReading(column.name, role, numeric, column.distinct, missing, note, levels, found)

        return tuple(map(described, columns.values()))

    def _having(self, *roles: Role) -> list[str]:
        return [name for name, verdict in self.verdicts.items() if verdict.role in roles]

    def _cells(self) -> tuple[dict[str, Column], Ints, Labels | None, list[str]]:
        """The columns with a row for each count, the counts, a two-way table's variable across, and notes."""
        if not (headings := self._having("frequency")):
            return self.columns, np.ones(self.length, dtype=np.int64), None, []
        counts = np.array([self._counts(name) for name in headings])
        if not counts.any():
            raise EgvizError(f"Every frequency in {listing(headings)} is zero, so the table has no rows.")
        side = [
            column
            for name, column in self.columns.items()
            if self.verdicts[name].role == "category" or isinstance(column, Labels)
        ]
        rows = np.flatnonzero(~margins(side, counts.sum(axis=0)))
        notes = [f"Skipped {counted(self.length - len(rows), 'row')} of totals."] * (len(rows) < self.length)
        columns = {name: taken(column, np.tile(rows, len(headings))) for name, column in self.columns.items()}
        outcome = None
        if len(headings) > 1:
            outcome = Labels(self._outcome, tuple(headings), np.arange(len(headings)).repeat(len(rows)))
            notes.append(f"Read as a two-way table: {listing(headings)} are the levels of {outcome.name}.")
        return columns, counts[:, rows].ravel(), outcome, notes

    def _counts(self, name: str) -> Ints:
        # A pivot table leaves its zeros blank.
        counts = np.nan_to_num(require_numbers(self.columns[name], "frequency").values)
        if (bad := (counts < 0) | (counts != np.floor(counts))).any():
            row = int(bad.argmax())
            raise EgvizError(
                f"Frequencies are whole numbers from 0 up, but row {row + 1:,} of {name} has "
                f"{number_text(counts[row])}. Correct it, or choose the decimal mark or another role."
            )
        if counts.max() > MAX_ROWS or counts.sum() > MAX_ROWS:
            raise EgvizError(f"The frequencies in {name} add up to more than the limit of {MAX_ROWS:,}.")
        return counts.astype(np.int64)

    def _variable(self, column: Column) -> Column:
        name = column.name
        if self.verdicts[name].role == "measurement":
            return require_numbers(column, "measurement")
        if column.distinct > MAX_LEVELS:
            raise EgvizError(f"{name} has {column.distinct:,} levels; the limit is {MAX_LEVELS:,}.")
        labels = column.labelled()
        self._found[name] = labels.levels
        if merges := self.choices.merges.get(name):
            labels = _merged(labels, merges)
        if (declared := self.choices.levels.get(name)) is not None:
            labels = _declared(labels, [tidy(level) for level in declared])
        return labels

    def _complete_rows(
        self, variables: Sequence[Column], weights: Ints
    ) -> tuple[np.typing.NDArray[np.bool_], tuple[tuple[str, int], ...]]:
        complete, lost = np.ones(len(weights), dtype=bool), {}
        for column in variables:
            if not self.choices.keeps_missing(column.name) and (absent := column.absent).any():
                complete &= ~absent
                lost[column.name] = int(weights[absent].sum())
        costs = tuple(sorted((cost for cost in lost.items() if cost[1]), key=lambda cost: -cost[1]))
        if not weights[complete].any():
            raise EgvizError(
                f"No row is complete: values are missing in {listing(f'{n} ({r:,})' for n, r in costs)}. "
                'Leave out such columns, or make "missing" a level.'
            )
        return complete, costs


def _merged(labels: Labels, merges: dict[str, str]) -> Labels:
    if unknown := [old for old in merges if old not in labels.levels]:
        raise EgvizError(
            f"{labels.name} has no level {listing(unknown)}. Its levels are {listing(labels.levels, 12)}."
        )
    names = [tidy(merges.get(level, level)) for level in labels.levels]
    if "" in names:
        raise EgvizError(f"A merged level of {labels.name} needs a name.")
    return labels.mapped(names, list(dict.fromkeys(names)))


def _declared(labels: Labels, levels: list[str]) -> Labels:
    levels = list(dict.fromkeys(filter(None, levels)))
    seen = np.unique(labels.codes[labels.codes >= 0])
    if extra := [labels.levels[k] for k in seen if labels.levels[k] not in levels]:
        raise EgvizError(f"{labels.name} also holds {listing(extra)}, which its declared levels leave out.")
    return replace(labels.mapped(labels.levels, levels), declared=True)


def _final_levels(labels: Labels) -> Labels:
    """Forget levels that only dropped rows had, as if the file had never had those rows; add "missing"."""
    counts = np.bincount(labels.codes.astype(np.intp) + 1, minlength=labels.distinct + 1)
    if not labels.declared and not counts[1:].all():
        seen = [level for level, count in zip(labels.levels, counts[1:], strict=True) if count]
        labels = labels.mapped(labels.levels, seen)
    if not counts[0]:
        return labels
    levels = tuple(dict.fromkeys([*labels.levels, MISSING_LEVEL]))
    return replace(
        labels, levels=levels, codes=np.where(labels.absent, levels.index(MISSING_LEVEL), labels.codes)
    )


def bin_values(values: Floats, weights: Ints, binning: Binning) -> tuple[tuple[str, ...], Codes, list[float]]:
    """The names of the bins, each value's bin (-1 where it is missing), and the cuts between the bins.

    >>> bin_values(np.array([1.0, 2.5, 4.0, 8.0]), np.ones(4, int), Binning(count=2))
    (('≤ 3', '> 3'), array([0, 0, 1, 1], dtype=int8), [3.0])
    """
    absent = np.isnan(values)
    used = ~absent & (weights > 0)
    cuts = _cuts(values[used], weights[used], binning)
    codes = np.zeros(len(values), np.int8)
    for cut in cuts:
        codes += values > cut
    codes[absent] = -1
    if not cuts:
        return ("all",), codes, cuts
    texts = [number_text(cut) for cut in cuts]
    return (f"≤ {texts[0]}", *(f"({a}, {b}]" for a, b in pairwise(texts)), f"> {texts[-1]}"), codes, cuts


def _cuts(values: Floats, weights: Ints, binning: Binning) -> list[float]:
    if binning.method == "cuts":
        if not binning.cuts:
            raise EgvizError("Binning at your own cuts needs at least one cut.")
        return sorted(set(binning.cuts))
    if not len(values) or (low := float(values.min())) == (high := float(values.max())):
        return []
    shares = np.arange(1, binning.count) / binning.count
    if binning.method == "width":
        return sorted({float(f"{cut:.12g}") for cut in low * (1 - shares) + high * shares})
    if weights.max() == 1:
        seen, counts = np.unique(values, return_counts=True)
    else:
        seen, index = np.unique(values, return_inverse=True)
        counts = np.bincount(index, weights).astype(np.int64)
    gaps = range(len(seen) - 1) if len(seen) <= binning.count else _nearest_gaps(counts, shares)
    return [_round_between(float(seen[gap]), float(seen[gap + 1])) for gap in gaps]


def _nearest_gaps(counts: Ints, shares: Floats) -> list[int]:
    """The gaps between distinct values nearest to each share of the rows. Ties then share a bin."""
    below, targets = counts.cumsum()[:-1], shares * counts.sum()
    right = np.searchsorted(below, targets).clip(max=len(below) - 1)
    left = (right - 1).clip(min=0)
    return sorted(set(np.where(targets - below[left] <= below[right] - targets, left, right).tolist()))


def _round_between(low: float, high: float) -> float:
    """A cut with few digits, from `low` up to but not including `high`, so that a bin's name is exact."""
    middle = low / 2 + high / 2
    digits = -math.floor(math.log10(min(high - low, 1e300))) - 1
    cuts = (round(middle, places) for places in range(digits, digits + 3))
    return next((cut for cut in cuts if low <= cut < high), low)
