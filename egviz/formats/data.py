"""Reading data: one set of rules for the library, the command line and the app."""

from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from egviz.data.covariance import Covariance, Data
from egviz.data.table import Table
from egviz.errors import EgvizError, listing
from egviz.formats.files import MAX_TABLE_BYTES, read_bytes, require_size
from egviz.formats.samples import SAMPLES
from egviz.formats.tables.choices import Choices
from egviz.lazy import pd

DataLike: TypeAlias = "Data | str | PathLike[str] | pd.DataFrame | np.ndarray[Any, Any] | Mapping[str, Any]"


def read_table(source: DataLike, choices: Choices | None = None, **more: Any) -> Table:
    """Read records or frequencies.

    :param source: A file, a sample's name, a DataFrame, an array, a mapping of columns or a simulated table.
    :param choices: How to read it. What they leave open is inferred.
    :param more: Fields of `Choices`.

    >>> egviz.read_table("titanic", columns=["Sex", "Survived"]).reading.rows_sentence
    '2,201 rows used, none dropped.'
    """
    return as_table(read_data(source, choices, **more))


def read_data(source: DataLike, choices: Choices | None = None, **more: Any) -> Data:
    """As `read_table`, with the same `source`, `choices` and `more`, but a covariance matrix is welcome too.

    >>> egviz.read_data("heads").names
    ('l1', 'b1', 'l2', 'b2')
    """
    from egviz.formats.tables.parsing import apply_choices, frame_source, parse_source  # slow to import

    choices = (choices or Choices()).changed(**more)
    if isinstance(source, Table) and source.reading and not source.reading.simulated:
        raise EgvizError("This table has been read already. Pass its file, or its to_pandas().")
    if isinstance(source, Table | Covariance):
        return apply_choices(source, choices)
    if not isinstance(source, str | PathLike):
        return apply_choices(frame_source(_frame(source), choices), choices)
    if isinstance(source, str) and source.replace("_", "").isalnum() and len(source) < 100:
        if not Path(source).is_file() and source.lower() in SAMPLES:
            return SAMPLES[source.lower()].load(choices)
        if not Path(source).exists():
            raise EgvizError(f"No file or sample is named {source}. The samples are {listing(SAMPLES, 20)}.")
    path = Path(source)
    with suppress(OSError):  # reading reports it
        require_size(path.stat().st_size, MAX_TABLE_BYTES, path.name)
    return apply_choices(parse_source(read_bytes(path, MAX_TABLE_BYTES), path.name, choices), choices)


def parse_data(content: bytes, filename: str = "", choices: Choices | None = None) -> Data:
    """The data in the bytes of an uploaded or pasted file.

    :param content: The bytes, which decide the format.
    :param filename: The file's name, if it has one.
    :param choices: As for `read_table`.

    >>> egviz.parse_data(b"sex,job\\nf,no\\nm,yes\\nf,yes").rows
    3
    """
    from egviz.formats.tables.parsing import apply_choices, parse_source

    choices = choices or Choices()
    return apply_choices(parse_source(content, filename, choices), choices)


def as_data(source: DataLike) -> Data:
    """Data as it is, or anything else read with the default choices."""
    return source if isinstance(source, Table | Covariance) else read_data(source)


def as_table(source: DataLike) -> Table:
    if isinstance(data := as_data(source), Covariance):
        raise EgvizError(
            "This needs rows, and the data is a covariance matrix. Such a file is for read_data."
        )
    return data


def as_covariance(source: DataLike) -> Covariance:
    return data if isinstance(data := as_data(source), Covariance) else Covariance.from_table(data)


def data_lines(data: Data) -> list[str]:
    """What was read, in sentences."""
    if isinstance(data, Covariance):
        return [str(data)]
    if data.reading:
        return data.reading.sentences()
    return [f"{data.rows:,} rows of {len(data.names):,} variables."]


def _frame(source: Any) -> "pd.DataFrame":
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return pd.DataFrame(source).rename(columns=lambda k: f"x{k + 1}")
    if isinstance(source, Mapping):
        with suppress(ValueError):
            return pd.DataFrame(dict(source))
    raise EgvizError(
        "Data is a file, a sample's name, a DataFrame, an array with a row for each record, or a mapping of "
        f"equally long columns. This {type(source).__name__} is none of those."
    )
