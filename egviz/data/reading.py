"""The account of what was read from a file: rows used and dropped, and each column's role."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from egviz.errors import counted, listing

Role = Literal["category", "ordered", "measurement", "frequency", "omit"]
Scale = Literal["none", "log", "ranks"]
BINNED = "binned"
VARIABLE_ROLES: tuple[Role, ...] = ("category", "ordered", "measurement")
ROLE_WORDS: dict[Role, str] = {
    "category": "category",
    "ordered": "ordered",
    "measurement": "measurement",
    "frequency": "frequency",
    "omit": "left out",
}


class Verdict(NamedTuple):
    """A column's role. With a `doubt`, there is no table until the user chooses one."""

    role: Role
    note: str = ""
    doubt: str = ""


@dataclass(frozen=True)
class ColumnReading:
    """How the column of this `name` was read: its `role`, and a `note` that explains that or a change.

    :param numeric, distinct, missing: Whether it holds numbers, and how many values differ or are missing.
    :param levels, found: Its levels in the table, and in the file before any were merged or declared.
    :param scale: Whether a measurement is scored as it is, by its logarithm, or by its ranks' normal scores.
    :param description, heading: The question or label that the file gives it, and its name before renaming.

    >>> egviz.read_table("titanic").reading.column("Survived").levels
    ('No', 'Yes')
    """

    name: str
    role: Role
    numeric: bool
    distinct: int
    missing: int
    note: str = ""
    levels: tuple[str, ...] = ()
    found: tuple[str, ...] = ()
    scale: Scale = "none"
    description: str = ""
    heading: str = ""

    @property
    def details(self) -> str:
        """Its first levels and its note, for a table of the columns."""
        if self.role == "measurement":
            # Automatic bins are only for the models that need counts.
            levels = "   ".join(self.levels[:6]) * self.note.startswith(BINNED)
        elif self.role == "ordered":
            levels = " < ".join(
                self.levels if len(self.levels) < 8 else (*self.levels[:3], "…", self.levels[-1])
            )
        else:
            levels = listing(self.levels)
        return "; ".join(filter(None, [levels, self.note]))


@dataclass(frozen=True)
class Reading:
    """How a table was read: its `columns`, `notes` on the whole file, and whether it is `simulated`.

    :param rows_used, rows_dropped: Observations, so a line of a frequency table stands for several.
    :param costs: The columns whose missing values dropped rows, and how many each, the costliest first.
    :param gaps: The variables with missing cells in the rows used, and how many each, the emptiest first.
    :param where, rows_filtered: The conditions on rows, and how many rows they removed beforehand.

    >>> egviz.parse_data(b"sex,job\\nf,no\\nm,yes\\nf,NA").reading.gaps
    (('job', 1),)
    """

    columns: tuple[ColumnReading, ...]
    rows_used: int
    rows_dropped: int
    costs: tuple[tuple[str, int], ...] = ()
    notes: tuple[str, ...] = ()
    simulated: bool = False
    gaps: tuple[tuple[str, int], ...] = ()
    where: tuple[str, ...] = ()
    rows_filtered: int = 0

    def column(self, name: str) -> ColumnReading:
        return next(column for column in self.columns if column.name == name)

    def having(self, role: Role) -> list[ColumnReading]:
        return [column for column in self.columns if column.role == role]

    @property
    def rows_sentence(self) -> str:
        """The rows that were used, and what became of the others and of missing cells."""
        why = f"for missing values in {_tally(self.costs)}" if self.costs else "for having no values"
        dropped = f"{self.rows_dropped:,} dropped {why}" if self.rows_dropped else "none dropped"
        text = f"{self.rows_used:,} rows used, {dropped}."
        if self.where:
            removed = counted(self.rows_filtered, "row")
            text = f"The filter {' and '.join(self.where)} removed {removed}. {text}"
        if cells := sum(count for _, count in self.gaps):
            missing, kept = ("cell is", "its row is") if cells == 1 else ("cells are", "their rows are")
            text += f" {cells:,} {missing} missing, in {_tally(self.gaps)}; {kept} kept."
        return text

    def sentences(self, most: int = 50) -> list[str]:
        """The whole account, naming at most `most` columns of a kind."""
        groups = {
            "Categories": [f"{c.name} ({len(c.levels)} levels)" for c in self.having("category")],
            "Ordered": [f"{c.name} ({len(c.levels)} levels)" for c in self.having("ordered")],
            "Measurements": [c.name for c in self.having("measurement")],
            "Frequencies": [c.name for c in self.having("frequency")],
            "Left out": [f"{c.name} ({c.note})" for c in self.having("omit")],
        }
        noted = defaultdict(list)
        for column in self.columns:
            if column.role == "ordered" and not _rising(column.levels):
                noted[f"from low to high, {'; '.join(column.levels)}"].append(column.name)
            if column.note and column.role != "omit":
                noted[column.note].append(column.name)
        return [
            self.rows_sentence,
            *(f"{title}: {listing(names, most)}." for title, names in groups.items() if names),
            *(f"{listing(names)}: {note}." for note, names in list(noted.items())[:most]),
            *self.notes,
        ]

    def of_variables(self) -> "Reading":
        """The account without the name of any column that is left out, for others to read."""
        omitted = self.having("omit")
        hidden = [name for column in omitted for name in (column.name, column.heading) if name]

        def tells(text: str) -> bool:
            return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.I) for name in hidden)

        notes = [note for note in self.notes if not tells(note)]
        return replace(
            self,
            columns=tuple(
                replace(c, note="") if tells(c.note) else c for c in self.columns if c.role != "omit"
            ),
            costs=tuple((name, rows) for name, rows in self.costs if name not in hidden),
            notes=(*notes, *[f"Left out: {counted(len(omitted), 'column')}."] * bool(hidden)),
            where=tuple("on a column that is left out" if tells(text) else text for text in self.where),
        )

    def record(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        optional = "description", "heading"
        columns = [{k: v for k, v in vars(c).items() if v or k not in optional} for c in self.columns]
        return {**vars(self), "columns": columns, "costs": dict(self.costs), "gaps": dict(self.gaps)}

    def __str__(self) -> str:
        return "\n".join(self.sentences())


def _rising(levels: tuple[str, ...]) -> bool:
    """Whether the levels are numbers in their own order, which needs no telling."""
    with suppress(ValueError):
        return sorted(levels, key=float) == list(levels)
    return False


def _tally(counts: tuple[tuple[str, int], ...]) -> str:
    return listing((f"{name} ({count:,})" for name, count in counts), 5)
