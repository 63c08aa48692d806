"""The options that say how to read data, and the commands that look at it: `read` and `samples`."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from egviz.cli.groups import listed
from egviz.cli.terminal import AsJson, say, say_json, say_table
from egviz.errors import EgvizError

if TYPE_CHECKING:
    from egviz.data.covariance import Data
    from egviz.formats.tables.choices import Binning, Choices


DataArgument = Annotated[
    str, Argument(metavar="DATA", help="A file, a sample's name, or - for standard input.")
]
_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
_MARKS = {"point": ".", "comma": ","}

Many = list[str] | None


@dataclass(frozen=True)
class ReadingOptions:
    heading = "Reading the data"

    columns: Annotated[Many, Option(metavar="NAMES", help="Use only these variables.")] = None
    rename: Annotated[Many, Option(metavar="NAME=NEW", help="Give a column a short name.")] = None
    where: Annotated[
        Many, Option(metavar="CONDITION", help='Use only such rows: "age >= 18" or "region in north, south".')
    ] = None
    omit: Annotated[Many, Option(metavar="NAMES", help="Leave these columns out.")] = None
    category: Annotated[Many, Option(metavar="NAMES", help="Read these as categories.")] = None
    ordered: Annotated[Many, Option(metavar="NAMES", help="Read these as ordered levels.")] = None
    measurement: Annotated[Many, Option(metavar="NAMES", help="Read these as measurements.")] = None
    frequency: Annotated[
        Many, Option(metavar="NAMES", help="The counts: one column, or a two-way table's.")
    ] = None
    numbers: Annotated[
        Literal["auto", "category", "ordered", "measurement"],
        Option(help="The role of all other numeric columns."),
    ] = "auto"
    infer_order: Annotated[bool, Option(help="Whether rating scales and small counts become ordered.")] = True
    missing: Annotated[
        Literal["keep", "drop", "level"],
        Option(help='Keep gaps, drop their rows, or make "missing" a level.'),
    ] = "keep"
    missing_level: Annotated[Many, Option(metavar="NAMES", help='Make "missing" a level of these only.')] = (
        None
    )
    missing_value: Annotated[
        Many, Option(metavar="CELLS", help="More cells that mean missing, such as -99.")
    ] = None
    missing_in: Annotated[
        Many, Option(metavar="NAME=CELLS", help="Cells that mean missing in one column alone.")
    ] = None
    missing_codes: Annotated[
        Literal["ask", "missing", "real"],
        Option(help="What values such as -9 or 999 are, far from the rest."),
    ] = "ask"
    not_missing: Annotated[Many, Option(metavar="CELLS", help="Cells, such as NA, that are real values.")] = (
        None
    )
    scale: Annotated[
        Many, Option(metavar="[NAME=]SCALE", help="Score measurements by: auto, none, log or ranks.")
    ] = None
    bins: Annotated[
        Many, Option(metavar="[NAME=]RULE", help="Bin measurements: 4 (quantiles), width:4 or cuts:30,60.")
    ] = None
    merge: Annotated[Many, Option(metavar="NAME=OLD,OLD:NEW", help="Merge or rename levels.")] = None
    levels: Annotated[Many, Option(metavar="NAME=A,B,C", help="Declare all the levels, in order.")] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None
    header: Annotated[bool | None, Option(help="Whether the first row names the columns.")] = None
    delimiter: Annotated[str | None, Option(help="comma, semicolon, tab, bar or space.")] = None
    decimal: Annotated[str | None, Option(help="The decimal mark: point or comma.")] = None
    encoding: Annotated[
        str | None, Option(help="That of text which is not Unicode, such as windows-1250.")
    ] = None
    transposed: Annotated[bool | None, Option(help="Whether each row is a variable.")] = None
    plain: Annotated[
        bool, Option("--plain", help="Look for no survey, matrix, remarks or missing codes.")
    ] = False
    sample_size: Annotated[
        int | None, Option(help="The n of a covariance matrix, or the rows to draw from a network.")
    ] = None
    data_seed: Annotated[int, Option(help="The seed of simulated data.")] = 0

    def load(self, source: str) -> "Data":
        from egviz.formats.data import parse_data, read_data
        from egviz.formats.files import MAX_TABLE_BYTES

        if source == "-":
            return parse_data(sys.stdin.buffer.read(MAX_TABLE_BYTES + 1), "", self._choices())
        return read_data(source, self._choices())

    def _choices(self) -> "Choices":
        from egviz.formats.tables.choices import MISSING_VALUES, Choices

        real = listed(self.not_missing)
        bins = {
            name.strip(): _binning(rule) for name, _, rule in (x.rpartition("=") for x in self.bins or ())
        }
        scales = {
            name.strip(): scale.strip() for name, _, scale in (x.rpartition("=") for x in self.scale or ())
        }
        merges: dict[str, dict[str, str]] = {}
        for name, rule in _assignments(self.merge, "--merge", "colour=pink,rose:red"):
            old, _, new = rule.rpartition(":")
            if not old:
                raise EgvizError(f"--merge {name}={rule} needs a new name, as in colour=pink,rose:red.")
            merges.setdefault(name, {}).update(dict.fromkeys(listed([old]), new))
        missing_in: dict[str, list[str]] = {}
        for name, cells in _assignments(self.missing_in, "--missing-in", "age=98,99"):
            missing_in.setdefault(name, []).extend(listed([cells]))
        declared = _assignments(self.levels, "--levels", "size=small,medium,large")
        return Choices().changed(
            columns=listed(self.columns) if self.columns else None,
            names=dict(_assignments(self.rename, "--rename", "Q1=age", str.rpartition)),
            roles=self._roles(),
            numbers=self.numbers,
            infer_order=self.infer_order,
            where=self.where or (),
            missing=self.missing,
            missing_as_level=listed(self.missing_level),
            missing_values=[x for x in (*MISSING_VALUES, *listed(self.missing_value)) if x not in real],
            missing_in=missing_in,
            missing_codes=self.missing_codes,
            scale=scales.pop("", "auto"),
            scales=scales,
            binning=bins.pop("", None),
            bins=bins,
            merges=merges,
            levels={name: listed([levels]) for name, levels in declared},
            sheet=self.sheet,
            header=self.header,
            delimiter=_DELIMITERS.get(self.delimiter or "", self.delimiter),
            decimal=_MARKS.get(self.decimal or "", self.decimal),
            encoding=self.encoding,
            transposed=self.transposed,
            plain=self.plain,
            sample_size=self.sample_size,
            seed=self.data_seed,
        )

    def _roles(self) -> dict[str, str]:
        roles: dict[str, str] = {}
        for role in ("omit", "category", "ordered", "measurement", "frequency"):
            for name in listed(getattr(self, role)):
                if roles.setdefault(name, role) != role:
                    raise EgvizError(f"{name} is given to both --{roles[name]} and --{role}.")
        return roles


def _assignments(
    values: Many, option: str, example: str, split: Callable[[str, str], tuple[str, str, str]] = str.partition
) -> list[tuple[str, str]]:
    parts = [split(value, "=") for value in values or ()]
    for name, sign, rest in parts:
        if not sign:
            raise EgvizError(f"{option} {name or rest} needs a column's name, as in {option} {example}.")
    return [(name.strip(), rest) for name, _, rest in parts]


def _binning(rule: str) -> "Binning":
    from egviz.formats.tables.choices import Binning
    from egviz.formats.tables.sheet import parse_numbers

    method, _, amount = rule.rpartition(":")
    if method == "cuts":
        # As in every list here, commas separate, unless the numbers have spaces between them.
        spaced = amount if re.search(r"\d[ ;]+-?\d", amount) else amount.replace(",", " ")
        return Binning().changed(method=method, cuts=parse_numbers(spaced))
    if method not in ("", "quantiles", "width") or not amount.strip().isdecimal():
        raise EgvizError(f"--bins takes a rule such as 4, width:4 or cuts:30,60, not {rule}.")
    return Binning().changed(method=method or "quantiles", count=amount)


def data_record(data: "Data") -> dict[str, Any]:
    reading = getattr(data, "reading", None)
    return {"rows": data.rows, "variables": data.names, "reading": reading.record() if reading else None}


_MOST_COLUMNS = 200


def read(source: DataArgument, reading: ReadingOptions, as_json: AsJson = False) -> None:
    """Show how data is read: the rows used, and each column's role and levels."""
    from egviz.data.reading import ROLE_WORDS
    from egviz.data.table import Table
    from egviz.formats.data import data_lines

    data = reading.load(source)
    if as_json or not isinstance(data, Table) or data.reading is None:
        say(*data_lines(data), aside=as_json)
        if as_json:
            say_json(data_record(data))
        return
    say(data.reading.rows_sentence, *data.reading.notes, "")
    columns = data.reading.columns
    rows = ((c.name, ROLE_WORDS[c.role], f"{c.missing:,}", c.details) for c in columns[:_MOST_COLUMNS])
    say_table(("column", "role", "missing", "levels and notes"), rows, left=2)
    if described := [(c.name, c.description) for c in columns if c.description and c.role != "omit"]:
        say("")
        say_table(("variable", "meaning"), described[:_MOST_COLUMNS], left=1)
    if len(columns) > _MOST_COLUMNS:
        say(f"There are {len(columns) - _MOST_COLUMNS:,} more columns; --json lists them.")


def samples(name: Annotated[str | None, Argument(help="A sample to describe.")] = None) -> None:
    """List the bundled samples, or say what one's variables mean."""
    from egviz.formats.samples import SAMPLES, unknown_sample

    if name is None:
        say_table(("name", "title", "source"), ((s.key, s.title, s.source) for s in SAMPLES.values()), left=2)
        return
    if (sample := SAMPLES.get(name.lower())) is None:
        raise unknown_sample(name)
    say(sample.title, sample.description, f"Source: {sample.source}.", "")
    say_table(("variable", "meaning"), sample.variables.items(), left=1)
