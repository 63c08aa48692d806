"""From cells and the user's choices to a table, with an account of what was done."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from egviz.data.reading import BINNED, VARIABLE_ROLES, ColumnReading, Reading, Role, Scale, Verdict
from egviz.data.table import Codes, Flags, Floats, Ints, Table
from egviz.errors import Ambiguous, EgvizError, counted, listing
from egviz.formats.tables.choices import MISSING_LEVEL, Binning, Choices
from egviz.formats.tables.codes import numbered_codes
from egviz.formats.tables.columns import (
    MAX_LEVELS,
    Column,
    Labels,
    Numbers,
    read_columns,
    require_numbers,
    suspect_codes,
    without,
)
from egviz.formats.tables.conditions import Condition
from egviz.formats.tables.frequencies import FREQUENCY, filled_down, margins, taken
from egviz.formats.tables.order import in_scale_order, inferred_order
from egviz.formats.tables.orientation import is_matrix
from egviz.formats.tables.roles import assign_roles
from egviz.formats.tables.sheet import (
    SIMULATED,
    Sheet,
    coded_cells,
    is_number,
    kept_cells,
    number_text,
    sheet_of_table,
    tidy,
)
from egviz.formats.tables.skew import scales_of
from egviz.formats.tables.wording import told_order

MAX_ROWS = 10**12
MOST_MISSING = 0.5
OUTCOME = "outcome"
_TERTILES = Binning()


def code_table(source: Sheet | Table, choices: Choices) -> Table:
    """The table that the choices make of a file's cells, or of a simulated table."""
    if isinstance(source, Sheet):
        return Survey(source, choices).table()
    if choices.named or choices.names or choices.where or choices.columns is not None:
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
        choices.require_free_names(sheet.names)
        choices = choices.by_heading()
        known = {*sheet.names, *[self._outcome] * (self._outcome in (choices.columns or ()))}
        if unknown := [name for name in (*choices.named, *choices.names) if name not in known]:
            columns = listing(sheet.names, 12)
            raise EgvizError(f"The data has no column named {listing(unknown)}. Its columns are {columns}.")
        self._filtered = 0
        self._known_levels: dict[str, tuple[str, ...]] = {}
        suspects = {}
        if choices.where:
            whole = Survey(sheet, choices.changed(where=()))
            suspects = whole._suspects  # a few rows may be too few to tell a code by
            sheet, self._filtered = whole._meeting(choices.where)
            # A few rows of a frequency table may no longer look like one.
            choices = choices.changed(
                roles=choices.roles | dict.fromkeys(whole._having("frequency"), "frequency")
            )
            self._known_levels = {name: whole.columns[name].labelled().levels for name in choices.merges}
        self.choices = choices
        self.length = sheet.length
        self._sheet = sheet
        self._found: dict[str, tuple[str, ...]] = {}
        found = read_columns(sheet, choices)
        self._filled: list[Column] = []
        self._codes: dict[str, str] = {}
        for k, name in enumerate(sheet.names):
            if choices.roles.get(name, "frequency" * bool(FREQUENCY.fullmatch(name))) == "frequency":
                filled = filled_down(found[:k])
                self._filled = [new for new, old in zip(filled, found, strict=False) if new is not old]
                found[:k] = filled
                break
        self.columns: dict[str, Column] = {column.name: column for column in found}
        self.verdicts = assign_roles(sheet, found, choices)
        self._suspects: dict[str, list[str]] = self._suspect_codes(suspects)
        if self._suspects and choices.missing_codes == "missing":
            self.columns |= {
                name: without(self.columns[name], codes) for name, codes in self._suspects.items()
            }
            self.verdicts = assign_roles(sheet, list(self.columns.values()), choices)
        if choices.missing == "keep":
            with suppress(EgvizError):  # `table` reports it
                self._omit_mostly_empty()

    def _suspect_codes(self, known: dict[str, list[str]]) -> dict[str, list[str]]:
        """To list a column's levels, or call it a category or a measurement, is to call its codes real."""
        choices, asking = self.choices, self.choices.missing_codes == "ask"
        if choices.missing_codes == "real" or (choices.plain and asking) or self._sheet.simulated:
            return {}
        settled = {
            *(name for name, role in choices.roles.items() if role != "ordered"),
            *choices.levels,
            *choices.merges,
        }
        names = (name for name in self._having(*VARIABLE_ROLES) if not (asking and name in settled))
        found = {}
        for name in names:
            column = self.columns[name]
            held = set(known[name]).intersection(column.labelled().levels) if name in known else ()
            if codes := [code for code in known.get(name, ()) if code in held] or suspect_codes(
                column, self._sheet
            ):
                found[name] = codes
        return found

    def _require_answers(self) -> None:
        """Refuse what the file cannot tell, until the user has chosen."""
        for doubt in filter(None, (verdict.doubt for verdict in self.verdicts.values())):
            raise Ambiguous(doubt)
        records = self.choices.plain or self._having("frequency")
        if not records and is_matrix(list(self.columns.values()), self.length):
            raise EgvizError(
                "This is a symmetric matrix, such as one of covariances, and not records. Save the matrix "
                "alone under its names, or give it to Covariance.from_matrix, with its sample size."
            )
        asked = self._having(*VARIABLE_ROLES) if self.choices.missing_codes == "ask" else ()
        if held := [f"{x} holds {' and '.join(self._suspects[x])}" for x in asked if x in self._suspects]:
            others = f"; likewise {listing(held[1:], 3)}" * (len(held) > 1)
            raise Ambiguous(
                f"{held[0]}, which may stand for no answer{others}. Set missing codes to missing or to real, "
                "or settle one column by listing its missing values or its levels.",
                "missing_codes",
            )

    def _meeting(self, where: Sequence[str]) -> tuple[Sheet, int]:
        """The sheet as if it had only the rows that meet the conditions, and how many rows that removes."""
        sheet, lines = self._sheet, np.ones(self.length, dtype=bool)
        counts = np.ones(self.length, dtype=np.int64)
        if headings := self._having("frequency"):
            counts = np.sum([self._counts(name) for name in headings], axis=0)
            lines = ~self._margins(counts)
        before, declared = int(counts[lines].sum()), dict(sheet.declared)
        orders = {name: declared[name] for name in sheet.ordered} | self.choices.levels
        called = {name: name for name in self.columns} | self.choices.headings
        for text in where:
            condition = Condition.parse(text, called)
            condition = replace(condition, name=called[condition.name])
            lines &= condition.holds(column := self.columns[condition.name], orders)
            if not counts[lines].any():
                others = " and the conditions before it" * (text != where[0])
                raise EgvizError(f"No row meets {tidy(text)}{others}.")
            if isinstance(column, Labels) and column.declared:
                met = set(compress(column.levels, condition.levels_met(column, orders)))
                declared[column.name] = tuple(x for x in declared[column.name] if tidy(x) in met)
        filled = {c.name: coded_cells(c.labelled().codes, c.labelled().levels) for c in self._filled}
        cells = tuple(
            kept_cells(filled.get(name, cells), lines)
            for name, cells in zip(sheet.names, sheet.cells, strict=True)
        )
        return replace(sheet, cells=cells, declared=declared), before - int(counts[lines].sum())

    def _omit_mostly_empty(self) -> None:
        columns, weights, _, _ = self._cells()
        rows, named = weights.sum(), set(self.choices.named)
        for name in self._having(*VARIABLE_ROLES):
            if (absent := columns[name].absent).any():
                share = (weights @ absent) / rows
                if share == 1 and name not in self.choices.missing_as_level:
                    self.verdicts[name] = Verdict("omit", "empty")
                elif share > MOST_MISSING and name not in named:
                    self.verdicts[name] = Verdict("omit", f"mostly empty, {min(share, 0.99):.0%} missing")

    def table(self) -> Table:
        """The rows in use. Every model is scored on these same rows, whichever variables it uses."""
        self._require_answers()
        columns, weights, outcome, notes = self._cells()
        variables = [self._variable(columns[name]) for name in self._having(*VARIABLE_ROLES)]
        variables += [outcome] if outcome else []
        usable, costs = self._usable_rows(variables, weights)
        verdicts = dict(self.verdicts)
        coded, measurements, cuts = self._coded(variables, usable, weights, verdicts)
        if len(coded) < len(variables):
            # A row may have had nothing but a constant.
            left = [column for column in variables if column.name in coded]
            if (fewer := usable & self._usable_rows(left, weights)[0]).sum() < usable.sum():
                coded, measurements, cuts = self._coded(left, usable := fewer, weights, verdicts)
        used = weights[usable]
        if found := self._numbered_codes(columns, coded, measurements, used):
            self._codes |= found
            self.verdicts |= {name: Verdict("category", why) for name, why in found.items()}
            return self.table()
        ordered, nominal = self._order(coded, measurements, used, verdicts)
        codes = np.array([_gaps_last(labels) for labels in coded.values()])
        table = Table.from_codes({name: labels.levels for name, labels in coded.items()}, codes, used)
        scales = self._scales(coded, ordered, measurements, used, verdicts)
        if not (occupied := used > 0).all():
            measurements = {name: values[occupied] for name, values in measurements.items()}
        kinds = replace(table, ordered=ordered, nominal=nominal, scales=scales)
        table = replace(kinds, measurements=measurements, cuts=cuts).renamed(new := self.choices.names)
        reading = Reading(
            self._describe(columns, weights, verdicts, coded, scales),
            table.rows,
            int(weights.sum()) - table.rows,
            tuple((new.get(name, name), rows) for name, rows in costs),
            (*self._sheet.notes, *notes),
            self._sheet.simulated,
            tuple(sorted(table.gaps.items(), key=lambda gap: -gap[1])),
            tuple(map(tidy, self.choices.where)),
            self._filtered,
        )
        return replace(table, reading=reading)

    def _numbered_codes(
        self,
        columns: dict[str, Column],
        coded: dict[str, Labels],
        measurements: dict[str, Floats],
        weights: Ints,
    ) -> dict[str, str]:
        choices, sheet = self.choices, self._sheet
        if not choices.infer_order or choices.numbers != "auto" or sheet.measurements or sheet.simulated:
            return {}
        undecided = [
            name for name in measurements if name not in choices.roles and name not in choices.scales
        ]
        return numbered_codes(undecided, columns, _categories(coded, measurements), measurements, weights)

    def _coded(
        self, variables: Sequence[Column], usable: Flags, weights: Ints, verdicts: dict[str, Verdict]
    ) -> tuple[dict[str, Labels], dict[str, Floats], dict[str, list[float]]]:
        """Each variable's levels or bins in the usable rows, and the measurements' values and cuts."""
        kept = slice(None) if usable.all() else usable
        coded, measurements, cuts = {}, {}, {}
        for column in variables:
            name = column.name
            levelled = self.choices.has_missing_level(name)
            if isinstance(column, Numbers):
                values = column.values[kept]
                binning = self.choices.bins.get(name, self.choices.binning)
                bins, codes, cuts[name] = bin_values(values, weights[kept], binning or _TERTILES)
                labels = Labels(name, bins, codes, declared=True)
                if binning or (levelled and labels.absent.any()):
                    verdicts[name] = Verdict("measurement", BINNED)
                else:
                    measurements[name] = values
            else:
                labels = replace(column, codes=column.codes[kept])
            coded[name] = _final_levels(labels, levelled)
            if coded[name].distinct < 2 and name not in self.choices.roles:
                verdicts[name] = Verdict("omit", "constant in the rows used")
                del coded[name]
                measurements.pop(name, None)
        if not coded:
            reasons = (f"{name} ({verdict.note or verdict.role})" for name, verdict in verdicts.items())
            raise EgvizError(f"No column is left to be a variable: {listing(reasons)}.")
        return coded, measurements, cuts

    def _order(
        self,
        coded: dict[str, Labels],
        measurements: dict[str, Floats],
        weights: Ints,
        verdicts: dict[str, Verdict],
    ) -> tuple[frozenset[str], frozenset[str]]:
        """The ordered variables, and the mere codes. This puts levels in order, and settles verdicts."""
        choices, sheet = self.choices, self._sheet
        ordered, undecided = set(), []
        for name in (name for name in self._having("category", "ordered") if name in coded):
            labels, verdict = coded[name], verdicts[name]
            numbers = isinstance(self.columns[name], Numbers)
            free = choices.infer_order and name not in choices.roles and not sheet.simulated
            free = free and not (numbers and choices.numbers != "auto") and name not in self._codes
            fixed = name in choices.levels or name in sheet.ordered
            if verdict.role == "ordered" or (free and name in sheet.ordered):
                if MISSING_LEVEL in labels.levels:
                    verdicts[name] = Verdict("category", "not ordered, since “missing” is a level")
                elif labels.distinct < 3:
                    verdicts[name] = Verdict("category", "two levels need no order" * (name in choices.roles))
                else:
                    coded[name] = labels if fixed else _in_told_order(labels, self.columns[name])
                    verdicts[name] = verdict._replace(role="ordered")
                    ordered.add(name)
            elif free and labels.distinct > 2:
                # Numbers that the source calls categories are so, and levels stay as the user lists them.
                called = name in sheet.declared and all(map(is_number, labels.levels))
                if not called and not (fixed and in_scale_order(labels).levels != labels.levels):
                    undecided.append(name)
        categories = _categories(coded, measurements)
        inferred, codes = inferred_order(categories, undecided, ordered, measurements, weights)
        for name, (labels, why) in inferred.items():
            coded[name] = labels
            verdicts[name] = Verdict("ordered", "; ".join(filter(None, [verdicts[name].note, why])))
            ordered.add(name)
        return frozenset(ordered), frozenset(codes | self._codes.keys())

    def _scales(
        self,
        coded: dict[str, Labels],
        ordered: frozenset[str],
        measurements: dict[str, Floats],
        weights: Ints,
        verdicts: dict[str, Verdict],
    ) -> dict[str, Scale]:
        usual = self.choices.scale
        default: Scale | None = usual if usual != "auto" else "none" if self._sheet.measurements else None
        chosen = {name: self.choices.scales.get(name, default) for name in measurements}
        if not (occupied := weights > 0).all():
            measurements = {name: np.where(occupied, values, np.nan) for name, values in measurements.items()}
        found = scales_of(chosen, measurements, _categories(coded, measurements), ordered, weights)
        for name, (_, why) in found.items():
            verdicts[name] = Verdict("measurement", "; ".join(filter(None, [verdicts[name].note, why])))
        return {name: scale for name, (scale, _) in found.items() if scale != "none"}

    def columns_found(self) -> tuple[ColumnReading, ...]:
        """The columns with their roles, counting each line once."""
        return self._describe(self.columns, np.ones(self.length, dtype=np.int64), self.verdicts, {}, {})

    def _describe(
        self,
        columns: dict[str, Column],
        weights: Ints,
        verdicts: dict[str, Verdict],
        coded: dict[str, Labels],
        scales: dict[str, Scale],
    ) -> tuple[ColumnReading, ...]:
        def described(column: Column) -> ColumnReading:
            role, note, _ = verdicts[column.name]
            numeric = isinstance(column, Numbers)
            if isinstance(column, Numbers) and column.text and role in ("category", "ordered"):
                column = column.text
            note = note if role == "omit" else "; ".join(filter(None, [note, column.note]))
            levels = coded[column.name].levels if column.name in coded else ()
            found = self._found.get(column.name, ())
            missing = int(weights[column.absent].sum())
            scale = scales.get(column.name, "none")
            name = self.choices.names.get(column.name, column.name)
            former = column.name * (name != column.name)
            text = self._sheet.descriptions.get(column.name, former)
            return ColumnReading(
                name, role, numeric, column.distinct, missing, note, levels, found, scale, text, former
            )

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
        rows = np.flatnonzero(~self._margins(counts.sum(axis=0)))
        notes = [f"Skipped {counted(self.length - len(rows), 'row')} of totals."] * (len(rows) < self.length)
        columns = {name: taken(column, np.tile(rows, len(headings))) for name, column in self.columns.items()}
        outcome = None
        if len(headings) > 1:
            outcome = Labels(self._outcome, tuple(headings), np.arange(len(headings)).repeat(len(rows)))
            notes.append(f"Read as a two-way table: {listing(headings)} are the levels of {outcome.name}.")
        return columns, counts[:, rows].ravel(), outcome, notes

    def _margins(self, counts: Ints) -> Flags:
        side = [
            column
            for name, column in self.columns.items()
            if self.verdicts[name].role in ("category", "ordered") or isinstance(column, Labels)
        ]
        return margins(side, counts)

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
        if name not in self.choices.merges and name not in self.choices.levels:
            return labels
        # A level may be listed as missing before it is merged or declared, or after.
        everywhere = () if self.choices.plain or self._sheet.simulated else self.choices.missing_values
        listed = (*everywhere, *self.choices.missing_in.get(name, ()), *self._suspects.get(name, ()))
        missing = set(map(tidy, listed)).difference(labels.levels)
        if merges := self.choices.merges.get(name):
            gone = set(self._known_levels.get(name, ())).difference(labels.levels) | missing
            labels = _merged(labels, {old: new for old, new in merges.items() if old not in gone}).without(
                missing
            )
        if (declared := self.choices.levels.get(name)) is not None:
            labels = _declared(labels, [level for level in map(tidy, declared) if level not in missing])
        return labels

    def _usable_rows(
        self, variables: Sequence[Column], weights: Ints
    ) -> tuple[Flags, tuple[tuple[str, int], ...]]:
        """The rows to use, and how many each column's missing values cost."""
        if self.choices.missing == "keep":
            empty = np.ones(len(weights), dtype=bool)
            for column in variables:
                empty &= column.absent & (not self.choices.has_missing_level(column.name))
                if not empty.any():
                    break
            return ~empty, ()
        complete, lost = np.ones(len(weights), dtype=bool), {}
        for column in variables:
            if not self.choices.has_missing_level(column.name) and (absent := column.absent).any():
                complete &= ~absent
                lost[column.name] = int(weights[absent].sum())
        costs = tuple(sorted((cost for cost in lost.items() if cost[1]), key=lambda cost: -cost[1]))
        if not weights[complete].any():
            raise EgvizError(
                f"No row is complete: values are missing in {listing(f'{n} ({r:,})' for n, r in costs)}. "
                'Keep the rows with their gaps, leave out such columns, or make "missing" a level.'
            )
        return complete, costs


def _categories(coded: dict[str, Labels], measurements: dict[str, Floats]) -> dict[str, Labels]:
    return {name: labels for name, labels in coded.items() if name not in measurements}


def _in_told_order(labels: Labels, source: Column) -> Labels:
    """The alphabet is no order, so the levels or their source must tell one."""
    listed = labels.declared and list(labels.levels) != sorted(labels.levels)
    merged_numbers = isinstance(source, Numbers) and not source.text
    if (order := told_order(labels.levels)) is None and not (listed or merged_numbers):
        raise EgvizError(
            f"{labels.name} is to be ordered, but its levels do not tell their order: "
            f"{listing(labels.levels, 12)}. Declare its levels, from the lowest to the highest."
        )
    return labels.mapped(labels.levels, order) if order else labels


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


def _gaps_last(labels: Labels) -> NDArray[np.integer[Any]]:
    if labels.codes.min(initial=0) >= 0:
        return labels.codes
    codes = labels.codes.astype(np.min_scalar_type(labels.distinct))
    codes[labels.absent] = labels.distinct
    return codes


def _final_levels(labels: Labels, missing_level: bool) -> Labels:
    """Forget levels that only dropped rows had, as if the file had never had those rows; add "missing"."""
    counts = np.bincount(labels.codes.astype(np.intp) + 1, minlength=labels.distinct + 1)
    if not labels.declared and not counts[1:].all():
        seen = [level for level, count in zip(labels.levels, counts[1:], strict=True) if count]
        labels = labels.mapped(labels.levels, seen)
    if not (missing_level and counts[0]):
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
