"""The commands that look at data: `read` and `samples`."""

from typing import Annotated

from typer import Argument

from egviz.cli.reading import DataArgument, ReadingOptions, data_record, statement
from egviz.cli.terminal import AsJson, say, say_json, say_table
from egviz.errors import EgvizError, listing

_MOST_COLUMNS = 200


def read(source: DataArgument, reading: ReadingOptions, as_json: AsJson = False) -> None:
    """Show how data is read: the rows used, and each column's role and levels."""
    from egviz.data.reading import ROLE_WORDS
    from egviz.data.table import Table

    data = reading.load(source)
    if as_json or not isinstance(data, Table) or data.reading is None:
        say(*statement(data), aside=as_json)
        if as_json:
            say_json(data_record(data))
        return
    say(data.reading.rows_sentence, *data.reading.notes, "")
    columns = data.reading.columns
    rows = (
        (c.name, ROLE_WORDS[c.role], f"{c.missing:,}", "; ".join(filter(None, [listing(c.levels), c.note])))
        for c in columns[:_MOST_COLUMNS]
    )
    say_table(("column", "role", "missing", "levels or bins"), rows, left=2)
    if len(columns) > _MOST_COLUMNS:
        say(f"There are {len(columns) - _MOST_COLUMNS:,} more columns; --json lists them.")


def samples(name: Annotated[str | None, Argument(help="A sample to describe.")] = None) -> None:
    """List the bundled samples, or say what one's variables mean."""
    from egviz.formats.samples import SAMPLES

    if name is None:
        say_table(("name", "title", "source"), ((s.key, s.title, s.source) for s in SAMPLES.values()), left=2)
        return
    if (sample := SAMPLES.get(name.lower())) is None:
        raise EgvizError(f"There is no sample named {name}. The samples are {listing(SAMPLES, 20)}.")
    say(sample.title, sample.description, f"Source: {sample.source}.", "")
    say_table(("variable", "meaning"), sample.variables.items(), left=1)
